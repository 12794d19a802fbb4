"""Where a transducer lies: whether it can be simulated there, and on which grid."""

from dataclasses import dataclass

import numpy as np

from sonotile._plan.elements import Elements, bounds_of, surface_of
from sonotile._plan.frames import Box, Frame
from sonotile._plan.head import Head
from sonotile._plan.memory import require_memory
from sonotile._plan.schema import Drive, Grid, Kind, Protocol
from sonotile._plan.tissues import Tissue
from sonotile._plan.volumes import Floats, Volume

DEFAULT_MARGIN_MM = 10.0
PAST_HEAD_MM, BEYOND_IN_WATER_MM = 10.0, 40.0
# The medium, the solver's results and two amplitudes, on the host.
WAVE_BYTES_A_POINT = 56
_BARRED_KINDS: tuple[Kind, ...] = ("skull", "brain", "air")


@dataclass(frozen=True)
class Sonication:
    """A target, with the frame, the drive and the protocol that apply to it."""

    name: str
    frame: Frame
    target_mm: Floats
    drive: Drive
    protocol: Protocol | None

    def wavelength_mm(self, water: Tissue) -> float:
        return 1e3 * water.sound_speed_m_s / self.drive.frequency_hz


def spelled(point: Floats) -> str:
    return "[" + ", ".join(f"{round(value, 1) + 0:g}" for value in point.tolist()) + "] mm"


def wave_box(
    sonication: Sonication, elements: Elements, grid: Grid, spacing: float, head: Head | None
) -> Box:
    frame, margin = sonication.frame, grid.margin_mm or DEFAULT_MARGIN_MM
    target = frame.local(sonication.target_mm)
    held = np.vstack([bounds_of(elements), target])
    low, high = held.min(axis=0) - margin, held.max(axis=0) + margin
    if grid.beyond_mm:
        end = target[2] + grid.beyond_mm
    elif head is None:
        end = target[2] + BEYOND_IN_WATER_MM
    else:
        outline = frame.local(head.outline)
        in_line = ((outline >= low) & (outline <= high))[:, :2].all(axis=1)
        end = outline[in_line, 2].max(initial=target[2]) + PAST_HEAD_MM
    high[2] = max(end, held[:, 2].max() + 2 * spacing)
    return require_fit(Box.holding(frame, spacing, [low, high]))


def require_fit(box: Box) -> Box:
    remedy = "check that lengths are in mm, or lower points_per_wavelength, margin_mm or beyond_mm"
    require_memory("the wave's grid", box.shape, WAVE_BYTES_A_POINT, remedy)
    return box


def check_placement(sonication: Sonication, elements: Elements, head: Head, step: float) -> None:
    """Tests points of the transducer that lie `step` mm apart."""
    target = sonication.target_mm
    surface = sonication.frame.world(surface_of(elements, step))
    for solid in head.coverage:
        entries = _entries_into(solid, surface, target)
        if (cut := solid.at(entries, order=0)).any():
            raise ValueError(
                f"the beam enters through a cut face of the scan, at {spelled(entries[cut][0])}, "
                "so skull may be missing; use a scan that holds its whole path"
            )
    kind = head.tissues[head.region_map.at(target)[0]].kind
    if kind != "brain":
        place = head.regions.lattice.indices(target)
        if (place < -0.5).any() or (place > np.subtract(head.regions.values.shape, 0.5)).any():
            found = "outside the scan"
        else:
            found = f"in {kind}" + (f", at {head.ct.at(target)[0]:.0f} HU" if head.ct else "")
        raise ValueError(f"target_mm, {spelled(target)}, is not in the brain, but {found}")
    regions = head.region_map.at(surface)
    for kind in _BARRED_KINDS:
        if (inside := head.is_kind(regions, kind)).any():
            raise ValueError(
                f"the transducer cuts the {kind} at {spelled(surface[inside][0])}; move "
                "position_mm, which is its apex, further out"
            )


def _entries_into(volume: Volume, starts: Floats, end: Floats) -> Floats:
    """The points where lines from `starts` to `end` pass into a volume from outside it."""
    first, last = volume.lattice.indices(starts), volume.lattice.indices(end)
    faces = np.array([[-0.5, -0.5, -0.5], np.subtract(volume.values.shape, 0.5)])
    direction = np.where(last == first, 1e-30, last - first)
    crossings = (faces[:, None] - first) / direction
    enter, leave = crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)
    enters = (enter > 0) & (enter <= np.minimum(leave, 1))
    return np.asarray((starts + enter[:, None] * (end - starts))[enters])
