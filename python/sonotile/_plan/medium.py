"""The acoustic and thermal properties on a grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import sonotile as st
from sonotile._plan.head import Head
from sonotile._plan.masks import Regions
from sonotile._plan.tissues import DEFAULTS, NEPERS_M_PER_DB_CM, Tissue, bone_from_ct
from sonotile._plan.volumes import Floats, Lattice, Mask, Window

BODY_C = 37.0


def solver_terms(speed: Any, loss: Any, frequency: float) -> tuple[Any, Any]:
    """The speed and `alpha_coeff` with which a power of 2 carries `speed` and `loss`, in Np/m."""
    omega = 2 * math.pi * frequency
    eta = loss * speed / omega
    if np.any(eta >= 1):
        raise ValueError(
            f"a loss of {np.max(loss) / NEPERS_M_PER_DB_CM:.4g} dB/cm is too large for a wave"
        )
    slower = speed * np.sqrt(1 - eta**2) / (1 + eta**2)
    stronger = eta * omega / (slower * (1 - eta**2))
    return slower, stronger / NEPERS_M_PER_DB_CM / (frequency / 1e6) ** 2


def water_medium(water: Tissue, frequency: float) -> "st.Medium":
    speed, alpha = solver_terms(water.sound_speed_m_s, water.loss_np_m(frequency), frequency)
    return st.Medium(speed, water.density_kg_m3, alpha, alpha_power=2)


@dataclass(frozen=True)
class SampledHead:
    """A head on a grid. A property is a list: a value for each tissue, then each point of `bone`.

    `bone` marks the points whose density, speed and loss come from the CT. `hu` is the CT there.
    """

    head: Head
    regions: Regions
    bone: Mask
    hu: Floats

    @classmethod
    def on(cls, head: Head, lattice: Lattice) -> "SampledHead":
        regions = head.region_map.on(lattice)
        if (ct := head.ct) is None:
            return cls(head, regions, np.zeros(lattice.shape, bool), np.zeros(0))
        bone = head.is_kind(regions, "skull")
        return cls(head, regions, bone, ct.at(lattice.world(np.argwhere(bone))))

    def part(self, window: Window) -> "SampledHead":
        inside = np.zeros_like(self.bone)
        inside[window] = True
        hu = self.hu[inside[self.bone]]
        return SampledHead(self.head, self.regions[window], self.bone[window], hu)

    def _listed(self, of_tissues: Sequence[float]) -> Floats:
        values = np.array(of_tissues, float)
        return np.concatenate([values, values[self.regions[self.bone]]])

    def _map(self, listed: Floats) -> Floats:
        count = len(self.head.tissues)
        values = listed[:count].astype(np.float32)[self.regions]
        values[self.bone] = listed[count:]
        return values

    def _acoustics(self, frequency: float) -> tuple[Floats, Floats, Floats]:
        """The density, the speed, and the loss in Np/m."""
        tissues = self.head.tissues
        density, speed, loss = bone_from_ct(self.hu, self.head.scan, frequency)
        return (
            np.concatenate([[tissue.density_kg_m3 for tissue in tissues], density]),
            np.concatenate([[tissue.sound_speed_m_s for tissue in tissues], speed]),
            np.concatenate([[t.loss_np_m(frequency) for t in tissues], NEPERS_M_PER_DB_CM * loss]),
        )

    def medium(self, frequency: float) -> "st.Medium":
        density, *wave = self._acoustics(frequency)
        speed, alpha = solver_terms(wave[0], wave[1], frequency)
        return st.Medium(self._map(speed), self._map(density), self._map(alpha), alpha_power=2)

    def heating(self, frequency: float) -> Floats:
        """The heat that a wave deposits, in W/m³, over its squared amplitude."""
        density, speed, loss = self._acoustics(frequency)
        absorbed = self._listed([tissue.absorbed_fraction for tissue in self.head.tissues])
        return self._map(absorbed * loss / (density * speed))

    def _thermal(self) -> tuple[Floats, Floats, Floats]:
        """The conductivity, the density and the specific heat."""
        tissues = self.head.tissues
        density, _, _ = self._acoustics(frequency=1e6)  # No density depends on the frequency.
        # Air's own heat capacity is so small that the scheme would diverge.
        density[np.flatnonzero([t.kind == "air" for t in tissues])] = DEFAULTS[
            "water"
        ].density_kg_m3
        conductivity = self._listed([tissue.conductivity_w_m_k for tissue in tissues])
        return conductivity, density, self._listed([t.specific_heat_j_kg_k for t in tissues])

    def tissue(self) -> "st.Tissue":
        conductivity, density, specific_heat = self._thermal()
        flow = self._listed([tissue.perfusion_ml_min_kg for tissue in self.head.tissues])
        return st.Tissue(
            self._map(conductivity),
            self._map(density),
            self._map(specific_heat),
            perfusion_coeff=self._map(flow * density / 6e7),
            blood_ambient_temperature=BODY_C,
        )


def largest_diffusivity(head: Head) -> float:
    """In m²/s. Of the bone in a CT, the lightest diffuses the fastest."""
    hu = np.array([head.scan.skull_hu, *(row[0] for row in head.scan.hu_density)])
    lightest_bone = float(bone_from_ct(hu, head.scan, 1e6)[0].min())
    densities = {"air": DEFAULTS["water"].density_kg_m3} | (
        {} if head.ct is None else {"skull": lightest_bone}
    )
    return max(
        t.conductivity_w_m_k / (densities.get(t.kind, t.density_kg_m3) * t.specific_heat_j_kg_k)
        for t in head.tissues
    )
