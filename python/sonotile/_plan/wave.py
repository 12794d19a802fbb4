"""Solves one target: the calibration in water, and then the wave in the head."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import sonotile as st
from sonotile._plan.elements import MM, Elements, bounds_of
from sonotile._plan.focus import LEVELS, Beam
from sonotile._plan.frames import Box
from sonotile._plan.medium import water_medium
from sonotile._plan.placement import Sonication, require_fit, spelled
from sonotile._plan.rayleigh import Phasors, amplitudes_at, geometric_phases
from sonotile._plan.schema import Drive
from sonotile._plan.tissues import Tissue
from sonotile._plan.volumes import Floats, window_of

# A value is higher than a peak if it passes it by more than the grid can err.
_HIGHER = 1.03


class Solver:
    """A transducer in a medium, on one box."""

    def __init__(
        self, box: Box, medium: "st.Medium", elements: Elements, hardware: Mapping[str, Any]
    ) -> None:
        self._box = box
        # The solver's coordinates are 0 at the grid's middle point.
        self._origin = -box.spacing * (box.first + np.array(box.shape) // 2)
        self._array = st.Array([element.placed(self._origin) for element in elements])
        self._simulation = st.Simulation(st.Grid(box.shape, MM * box.spacing), medium, **hardware)

    def __enter__(self) -> "Solver":
        return self

    def __exit__(self, *_: object) -> None:
        self._simulation.close()

    def reversed_phases(self, sonication: Sonication) -> Floats:
        if len(self._array) == 1:
            return np.zeros(1)
        target = MM * (self._origin + self._box.frame.local(sonication.target_mm))
        phasors = self._simulation.focus(self._array, target, sonication.drive.frequency_hz)
        return _from_first(np.angle(phasors))

    def amplitude(self, drive: Drive, surface_pressure: float, phases: Floats) -> Floats:
        phasors = surface_pressure * _phasors(drive, phases)
        source = st.PressureSource(self._array, phasors)
        # The field's heat and intensity are not needed, so they may stay on a GPU.
        field = self._simulation.steady(source, drive.frequency_hz, output="device")
        return np.ascontiguousarray(np.abs(np.asarray(field.p)))


def _phasors(drive: Drive, phases: Floats) -> Phasors:
    return np.asarray(np.array(drive.weights or 1) * np.exp(1j * phases))


def _from_first(phases: Floats) -> Floats:
    return np.asarray(phases - phases[0], float)


@dataclass(frozen=True)
class FreeField:
    """`phases` are in radians. `is_cut` tells that the grid ends within the -6 dB focus."""

    beam: Beam
    surface_pressure_pa: float
    phases: Floats
    is_cut: bool


def solve_free_field(
    sonication: Sonication,
    elements: Elements,
    water: Tissue,
    box: Box,
    may_grow: bool,
    hardware: Mapping[str, Any],
) -> FreeField:
    drive = sonication.drive
    if isinstance(drive.phases, str):
        target, wavelength = box.frame.local(sonication.target_mm), sonication.wavelength_mm(water)
        phases = _from_first(geometric_phases(elements, target, wavelength))
    else:
        phases = np.radians(drive.phases)
    front = bounds_of(elements)[1, 2] + 1e-2 * box.spacing
    while True:
        with Solver(box, water_medium(water, drive.frequency_hz), elements, hardware) as solver:
            amplitude = solver.amplitude(drive, 1, phases)
        beam = Beam.within(box, amplitude, np.broadcast_to(box.coordinates(2) > front, box.shape))
        window = window_of(beam.focus(LEVELS["focus_6db"]))
        before = np.array([span.start == 0 for span in window])
        after = np.array([span.stop for span in window]) == box.shape
        missed = _higher_peak_beyond(beam, sonication, elements, water, _phasors(drive, phases))
        is_cut = bool(before.any() or after.any() or missed.size)
        if not (is_cut and may_grow):
            break
        more = np.array(box.shape) // (4, 4, 2)
        box = box.grown(before * more, after * more)
        ends = box.spacing * np.array([box.first, box.last])
        box = require_fit(Box.holding(box.frame, box.spacing, np.vstack([ends, 1.3 * missed])))

    surface_pressure = drive.surface_pressure_pa
    if surface_pressure is None:
        _require_true_peak(beam, sonication, missed)
        impedance = water.density_kg_m3 * water.sound_speed_m_s
        intensity = 1e4 * (drive.free_field_isppa_w_cm2 or 0)
        wanted = drive.free_field_pressure_pa or math.sqrt(2 * impedance * intensity)
        surface_pressure = wanted / beam.peak_pa
    beam = dataclasses.replace(beam, amplitude=amplitude * np.float32(surface_pressure))
    return FreeField(beam, surface_pressure, phases, is_cut)


def _higher_peak_beyond(
    beam: Beam, sonication: Sonication, elements: Elements, water: Tissue, drive: Phasors
) -> Floats:
    """A row with the frame's point of a peak past the grid's end, or no row.

    A grid that ends before the focus may hold a whole lobe of the near field, which looks like one.
    """
    box, wavelength = beam.box, sonication.wavelength_mm(water)
    end, width = box.spacing * box.last[2], np.ptp(bounds_of(elements), axis=0).max()
    # No aperture can focus further than this.
    depths = np.geomspace(end, max(2 * end, width**2 / wavelength), 100)
    target = box.frame.local(sonication.target_mm)
    places = np.vstack([np.outer(depths, line) for line in ((0, 0, 1), target / target[2])])
    loss = MM * water.loss_np_m(sonication.drive.frequency_hz)
    found = amplitudes_at(places, elements, drive, complex(2 * np.pi / wavelength, -loss))
    return places[[np.argmax(found)]] if found.max() > _HIGHER * beam.peak_pa else places[:0]


def _require_true_peak(beam: Beam, sonication: Sonication, missed: Floats) -> None:
    if missed.size or any(i in (0, n - 1) for i, n in zip(beam.peak, beam.box.shape, strict=True)):
        place = beam.box.frame.world(missed[0]) if missed.size else beam.peak_mm
        raise ValueError(
            f"the grid ends before the free field's peak, near {spelled(place)}, so it cannot be "
            "calibrated; raise grid.margin_mm and grid.beyond_mm, or leave them out"
        )
    if beam.volume.at(sonication.target_mm)[0] > _HIGHER * beam.peak_pa:
        raise ValueError(
            "the focus lies behind the transducer's rim, where the free field is not measured, so "
            "it cannot be calibrated; give surface_pressure_pa"
        )
