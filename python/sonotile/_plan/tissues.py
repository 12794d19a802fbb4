"""The properties of tissues, and those of bone from a CT."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sonotile._plan.schema import DENSITIES_KG_M3, Kind, Scan, TissueChanges
from sonotile._plan.volumes import Floats

NEPERS_M_PER_DB_CM = 100 * math.log(10) / 20
HEAD_KINDS: tuple[Kind, ...] = ("brain", "skull", "skin")
MOST_TISSUES = 250
# What `labels.nii.gz` holds for each kind.
KIND_LABELS: dict[Kind, int] = {"water": 0, "brain": 1, "skull": 4, "skin": 5, "air": 255}


@dataclass(frozen=True)
class Tissue:
    kind: Kind
    sound_speed_m_s: float
    density_kg_m3: float
    alpha_db_cm_mhz: float
    alpha_power: float
    conductivity_w_m_k: float
    specific_heat_j_kg_k: float
    perfusion_ml_min_kg: float
    labels: tuple[int, ...]
    absorbed_fraction: float = 1.0

    def loss_np_m(self, frequency: float) -> float:
        return (
            NEPERS_M_PER_DB_CM * self.alpha_db_cm_mhz * math.pow(frequency / 1e6, self.alpha_power)
        )


# The values are those of PRESTUS, and the labels those of SimNIBS. Air is an insulator.
DEFAULTS = {
    "water": Tissue("water", 1500, 1000, 0, 2, 0.6, 4178, 0, (0,)),
    "air": Tissue("air", 343, 1.2, 0, 2, 0, 4178, 0, (255,)),
    "skin": Tissue("skin", 1610, 1090, 0.4, 1, 0.37, 3391, 106, (5, 6, 10)),
    "brain": Tissue("brain", 1546, 1046, 0.59, 1.2, 0.51, 3630, 559, (1, 2, 3, 9)),
    "skull": Tissue("skull", 2800, 1850, 13.3, 1, 0.32, 1793, 20, (4, 7, 8)),
}
# A map of regions holds a tissue's place in the table, which begins with the defaults.
WATER, AIR, SKIN, BRAIN, SKULL = range(5)


def tissue_table(changes: Mapping[str, TissueChanges]) -> dict[str, Tissue]:
    """The default tissues as the plan changes them, and then its new ones."""
    if len(changes) > MOST_TISSUES:
        raise ValueError(f"'tissues' is too large: {len(changes)}, of at most {MOST_TISSUES}")
    owners = {label: name for name, tissue in DEFAULTS.items() for label in tissue.labels}
    listed: dict[int, str] = {}
    for name, change in changes.items():
        for label in change.labels or ():
            if listed.setdefault(label, name) != name:
                raise ValueError(f"label {label} is used twice: by {listed[label]!r} and {name!r}")
    owners |= listed

    table: dict[str, Tissue] = {}
    for name in DEFAULTS | dict(changes):
        change = changes.get(name, TissueChanges())
        if name in DEFAULTS:
            base = DEFAULTS[name]
            if change.kind not in (None, name):
                raise ValueError(f"'tissues.{name}.kind' is {change.kind!r}; give it a new name")
        elif change.kind and change.labels:
            base = table[change.kind]
        else:
            raise ValueError(
                f"'tissues.{name}.{'labels' if change.kind else 'kind'}' is missing; a tissue that "
                f"is none of {', '.join(DEFAULTS)} needs a kind and labels"
            )
        values = change.model_dump(exclude_none=True)
        values["labels"] = tuple(sorted(label for label, owner in owners.items() if owner == name))
        table[name] = dataclasses.replace(base, **values)
        _check_density(name, table[name])
    return table


def _check_density(name: str, tissue: Tissue) -> None:
    low, high = 0.5 if tissue.kind == "air" else DENSITIES_KG_M3[0], DENSITIES_KG_M3[1]
    if not low <= tissue.density_kg_m3 <= high:
        raise ValueError(
            f"'tissues.{name}.density_kg_m3' is {tissue.density_kg_m3:g}; it must be between "
            f"{low} and {high}, in kg/m³"
        )


def bone_from_ct(hu: Floats, scan: Scan, frequency: float) -> tuple[Floats, Floats, Floats]:
    """The density in kg/m³, the speed in m/s and the loss in dB/cm."""
    mhz, most = frequency / 1e6, scan.hu_max
    h = np.clip(np.asarray(hu, float), scan.skull_hu, most)
    if scan.mapping == "kplan":
        density = np.interp(h, *np.transpose(scan.hu_density))
        return density, 1.33 * density + 167, np.full_like(h, 13.3 * mhz)
    if scan.mapping == "bric":
        porous = np.sqrt((most - h) / (most - scan.skull_hu))
        return 1000 + 900 * h / most, 1500 + 1600 * h / most, (4 + 4.7 * porous) * mhz**1.43
    return 1000 + 1700 * h / most, 1320 + 0.75 * h, 225.8 * mhz**1.3 * np.exp(-0.0016 * h)
