"""The one heat run of all targets."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft

import sonotile as st
from sonotile._plan.elements import MM
from sonotile._plan.focus import index_of_largest
from sonotile._plan.frames import Box
from sonotile._plan.head import Head
from sonotile._plan.medium import BODY_C, SampledHead, largest_diffusivity
from sonotile._plan.memory import require_memory
from sonotile._plan.schedule import Schedule, schedule_of
from sonotile._plan.schema import Kind, Protocol
from sonotile._plan.tissues import HEAD_KINDS
from sonotile._plan.verdict import DOSE_MIN, RISE_C
from sonotile._plan.volumes import Floats, Mask, Volume, Window

# The tissue's maps and the results, and then each target's heat, with the solver's copies.
HEAT_BYTES_A_POINT, BYTES_A_TARGET = 44, 8
# A drawn curve cannot show more pulses than this.
MOST_DRAWN_PULSES = 2000
# Heat from further than this many diffusion lengths does not change a curve.
CURVE_REACH = 5
LATE_COOLING_S, MOST_LATE_COOLINGS = 20, 60


@dataclass(frozen=True)
class Exposure:
    """A target's squared amplitude, in Pa²."""

    box: Box
    squared: Floats
    frequency: float
    protocol: Protocol


@dataclass(frozen=True)
class Heating:
    """`tissues` is the report's `thermal`. `curves` follow their hottest points in time.

    `gaps` say what the run ended too early to show.
    """

    temperature: Volume
    dose: Volume
    tissues: dict[str, dict[str, Any] | None]
    times: Floats
    curves: dict[str, Floats]
    gaps: list[str]


def _diffusion_length_mm(head: Head, protocols: Sequence[Protocol]) -> float:
    return math.sqrt(largest_diffusivity(head) * sum(each.total_s for each in protocols)) / MM


def _fast_length(points: int) -> int:
    return 2 * int(fft.next_fast_len(math.ceil(points / 2), real=True))


def heat_box(boxes: Sequence[Box], protocols: Sequence[Protocol], head: Head) -> Box:
    """Holds all boxes, at the finest of their spacings, and keeps heat off its periodic faces."""
    frame, spacing = boxes[0].frame, min(box.spacing for box in boxes)
    held = frame.local(np.concatenate([box.lattice.corners for box in boxes]))
    padding = 2 * _diffusion_length_mm(head, protocols)
    box = Box.holding(frame, spacing, [held.min(axis=0) - padding, held.max(axis=0) + padding])
    remedy = "shorten the protocol, plan fewer targets at once, or lower points_per_wavelength"
    each = HEAT_BYTES_A_POINT + BYTES_A_TARGET * len(protocols)
    require_memory("the heat's grid", box.shape, each, remedy)
    more = np.array([_fast_length(n) - n for n in box.shape])
    return box.grown(more // 2, more - more // 2)


def _squared_on(box: Box, exposure: Exposure) -> Floats:
    own = exposure.box
    if own.frame is box.frame and own.spacing == box.spacing:
        return np.pad(exposure.squared, np.transpose([own.first - box.first, box.last - own.last]))
    return Volume(exposure.squared, own.lattice.affine).on(box.lattice, outside=0)


class _HeatSolver:
    def __init__(self, spacing: float, hardware: Mapping[str, Any]) -> None:
        self._spacing, self._hardware = spacing, hardware
        self._has_run = False

    def run(
        self, sampled: SampledHead, sources: Sequence[Floats], schedule: Schedule, **options: Any
    ) -> "st.HeatResult":
        grid = st.Grid(sampled.regions.shape, MM * self._spacing, pml=0)
        options = {"T0": BODY_C, "boundary": "periodic", **self._hardware, **options}
        with warnings.catch_warnings():
            # Later runs would only repeat the first one's warnings, with other figures.
            if self._has_run:
                warnings.simplefilter("ignore", st.SonotileWarning)
            self._has_run = True
            return st.heat(grid, sampled.tissue(), list(sources), schedule.protocol(), **options)


def solve_heat(
    box: Box, head: Head, exposures: Sequence[Exposure], hardware: Mapping[str, Any]
) -> Heating:
    sampled, solver = SampledHead.on(head, box.lattice), _HeatSolver(box.spacing, hardware)
    sources = [_squared_on(box, each) * sampled.heating(each.frequency) for each in exposures]
    protocols = [exposure.protocol for exposure in exposures]
    result = solver.run(sampled, sources, schedule_of(protocols))
    temperature, dose = np.ascontiguousarray(result.T_max), np.ascontiguousarray(result.cem43)
    masks = {
        kind: mask for kind in HEAD_KINDS if (mask := head.is_kind(sampled.regions, kind)).any()
    }
    hottest: dict[str, tuple[int, ...]] = {}
    tissues: dict[str, dict[str, Any] | None] = dict.fromkeys(HEAD_KINDS)
    for kind, inside in masks.items():
        hottest[kind] = index = index_of_largest(temperature, inside)
        tissues[kind] = {
            "max_temperature_c": float(temperature[index]),
            "max_rise_c": float(temperature[index]) - BODY_C,
            "max_cem43_min": float(dose[inside].max()),
            "hottest_mm": box.lattice.world(index).tolist(),
        }
    gaps = _late_doses(solver, sampled, masks, result)

    # The hottest points are known only now, so a second, smaller run follows them in time.
    reach = 4 + math.ceil(CURVE_REACH * _diffusion_length_mm(head, protocols) / box.spacing)
    window = _window_around(list(hottest.values()), reach, box.shape)
    sensors = np.zeros(box.shape, bool)
    sensors[tuple(np.transpose(list(hottest.values())))] = True
    series = solver.run(
        sampled.part(window),
        [source[window] for source in sources],
        schedule_of(protocols, MOST_DRAWN_PULSES),
        record="T",
        sensors=sensors[window],
    )
    order = sorted(hottest.values())
    curves = {kind: np.append(BODY_C, series.T[order.index(at)]) for kind, at in hottest.items()}
    affine, times = box.lattice.affine, np.append(0, series.t)
    return Heating(Volume(temperature, affine), Volume(dose, affine), tissues, times, curves, gaps)


def _late_doses(
    solver: _HeatSolver, sampled: SampledHead, masks: Mapping[Kind, Mask], result: "st.HeatResult"
) -> list[str]:
    """Lets a head that is still hot cool on, to find doses that pass their level after the run."""

    def over_level() -> list[Kind]:
        return [kind for kind, mask in masks.items() if result.cem43[mask].max() > DOSE_MIN[kind]]

    cooling = Schedule()
    cooling.span(LATE_COOLING_S, 0, 0)
    if over_level():
        return []
    for _ in range(MOST_LATE_COOLINGS):
        if max(result.T_final[mask].max() for mask in masks.values()) <= BODY_C + RISE_C:
            return []
        result = solver.run(sampled, [], cooling, T0=result.T_final, cem43_initial=result.cem43)
        if kinds := over_level():
            return [f"the {kinds[0]}'s dose passes its level after the run; raise cooling_s"]
    return ["the head stays hot long after the run, and its dose still grows; raise cooling_s"]


def _window_around(points: Sequence[tuple[int, ...]], reach: int, shape: tuple[int, ...]) -> Window:
    spans = []
    for indices, size in zip(zip(*points, strict=True), shape, strict=True):
        length = min(size, _fast_length(max(indices) - min(indices) + 2 * reach + 1))
        start = min(max(0, min(indices) - reach), size - length)
        spans.append(slice(start, start + length))
    return tuple(spans)
