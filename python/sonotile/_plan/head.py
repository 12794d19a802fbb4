"""The head: its tissues at any point of the world."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sonotile._plan.masks import Regions
from sonotile._plan.nifti import Space
from sonotile._plan.schema import Kind, Scan
from sonotile._plan.tissues import DEFAULTS, KIND_LABELS, WATER, Tissue
from sonotile._plan.volumes import Floats, Lattice, Mask, Volume, Window, unit

# A point on an interface belongs to the layer that begins there along the beam, so that a layer
# keeps its thickness. Any other tie goes to the later kind in DEFAULTS, and bone is the last.
_NUDGE_MM = 0.01
_PRECEDENCE = 2e-4
_MIXED = 255


class RegionMap:
    """Gives each point the tissue whose indicator is the largest there. Beyond it lies water."""

    def __init__(self, regions: Volume, tissues: Sequence[Tissue]) -> None:
        affine = regions.affine.copy()
        affine[:3, 3] = regions.lattice.world((-1, -1, -1))
        self._padded = Volume(np.pad(regions.values, 1, constant_values=WATER), affine)
        self._bonus = np.array([_PRECEDENCE * list(DEFAULTS).index(t.kind) for t in tissues])

    @cached_property
    def _interiors(self) -> Volume:
        """The regions, with `_MIXED` on each voxel that touches another tissue."""
        values = self._padded.values
        pure = ndimage.minimum_filter(values, 3) == ndimage.maximum_filter(values, 3)
        return Volume(np.where(pure, values, np.uint8(_MIXED)), self._padded.affine)

    def at(self, points: ArrayLike) -> Regions:
        values = self._padded.values
        indices = self._padded.lattice.indices(np.reshape(points, (-1, 3)))
        indices = np.clip(indices, 0, np.subtract(values.shape, 1))
        low = np.minimum(indices.astype(np.intp), np.subtract(values.shape, 2))
        weights = np.array([low + 1 - indices, indices - low])
        indicators, rows = np.tile(self._bonus, (len(low), 1)), np.arange(len(low))
        for i, j, k in np.ndindex(2, 2, 2):
            corner = values[low[:, 0] + i, low[:, 1] + j, low[:, 2] + k]
            indicators[rows, corner] += weights[i, :, 0] * weights[j, :, 1] * weights[k, :, 2]
        return np.asarray(indicators.argmax(axis=1), np.uint8)

    def on(self, lattice: Lattice, beam: Floats | None = None) -> Regions:
        """`beam` is a world direction, and by default that of the lattice's last axis."""
        affine = lattice.affine.copy()
        affine[:3, 3] += _NUDGE_MM * unit(affine[:3, 2] if beam is None else beam)
        nudged = Lattice(lattice.shape, affine)
        regions: Regions = self._interiors.on(nudged, WATER, order=0)

        def settle(window: Window) -> None:
            mixed = regions[window] == _MIXED
            regions[window][mixed] = self.at(nudged.part(window).world(np.argwhere(mixed)))

        nudged.by_slabs(settle)
        return regions


@dataclass(frozen=True)
class Head:
    """`coverage` tells, on the voxels of each file of the scan, which of them are not water."""

    scan: Scan
    space: Space
    tissues: Sequence[Tissue]
    regions: Volume
    ct: Volume | None
    coverage: Sequence[Volume]

    @cached_property
    def region_map(self) -> RegionMap:
        return RegionMap(self.regions, self.tissues)

    def is_kind(self, regions: Regions, *kinds: Kind) -> Mask:
        return np.array([tissue.kind in kinds for tissue in self.tissues])[regions]

    def labels_of(self, regions: Regions) -> Regions:
        return np.array([KIND_LABELS[tissue.kind] for tissue in self.tissues], np.uint8)[regions]

    @cached_property
    def outline(self) -> Floats:
        """The world positions of the voxels on the head's surface."""
        solid = np.pad(~self.is_kind(self.regions.values, "water"), 1)
        surface = np.zeros_like(solid)
        for axis, shift in np.ndindex(3, 2):
            surface |= solid & ~np.roll(solid, 2 * shift - 1, axis)
        return self.regions.lattice.world(np.argwhere(surface) - 1)
