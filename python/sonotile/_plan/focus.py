"""The peak of a field of amplitudes, and the focus around it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonotile._plan.frames import Box
from sonotile._plan.morphology import parts_of
from sonotile._plan.volumes import Floats, Mask, Volume, window_of

LEVELS = {"focus_3db": math.sqrt(0.5), "focus_6db": 0.5}


def index_of_largest(values: Floats, where: Mask) -> tuple[int, ...]:
    flat = np.argmax(np.where(where, values, -1))
    return tuple(map(int, np.unravel_index(flat, values.shape)))


@dataclass(frozen=True)
class Beam:
    """An amplitude in Pa. `peak` is the index of its largest value within `region`."""

    box: Box
    amplitude: Floats
    region: Mask
    peak: tuple[int, ...]

    @classmethod
    def within(cls, box: Box, amplitude: Floats, region: Mask) -> "Beam":
        return cls(box, amplitude, region, index_of_largest(amplitude, region))

    @property
    def peak_pa(self) -> float:
        return float(self.amplitude[self.peak])

    @property
    def peak_mm(self) -> Floats:
        return self.box.lattice.world(self.peak)

    @property
    def volume(self) -> Volume:
        return Volume(self.amplitude, self.box.lattice.affine)

    def focus(self, share: float) -> Mask:
        """The part of the region that is joined to the peak, and holds `share` of it or more."""
        strong: Mask = self.region & (self.amplitude >= share * self.amplitude[self.peak])
        window = window_of(strong)
        parts = parts_of(strong[window])
        seed = tuple(i - span.start for i, span in zip(self.peak, window, strict=True))
        strong[window] = parts == parts[seed]
        return strong

    def describe_focus(self, share: float) -> dict[str, Any]:
        points = np.argwhere(self.focus(share))
        return {
            "volume_mm3": len(points) * self.box.spacing**3,
            "centre_mm": self.box.lattice.world(points.mean(axis=0)).tolist(),
            "size_mm": [self._length(axis, share * self.peak_pa) for axis in range(3)],
        }

    def _length(self, axis: int, level: float) -> float:
        line = tuple(slice(None) if a == axis else i for a, i in enumerate(self.peak))
        values, region, at = self.amplitude[line], self.region[line], self.peak[axis]
        cells = sum(_reach(values[at::step], region[at::step], level) for step in (1, -1))
        return cells * self.box.spacing


def _reach(values: Floats, region: Mask, level: float) -> float:
    """How many cells from the first value it takes to fall to `level`, or to leave the region."""
    ends = np.flatnonzero((values < level) | ~region)
    if not ends.size:
        return len(values) - 1
    end = int(ends[0])
    before, after = float(values[end - 1]), float(values[end])
    fraction = (before - level) / (before - after) if after < level else 1
    return end - 1 + (fraction if region[end] else min(fraction, 0.5))
