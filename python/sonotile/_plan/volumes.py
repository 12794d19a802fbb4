"""Arrays that lie in world millimetres, and how they are sampled."""

import itertools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, ndimage

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Window = tuple[slice, ...]


def unit(vector: ArrayLike) -> Floats:
    values = np.asarray(vector, float)
    return np.asarray(values / math.hypot(*values))


def transformed(affine: Floats, points: ArrayLike) -> Floats:
    return np.asarray(np.asarray(points) @ affine[:3, :3].T + affine[:3, 3])


def corners_of(low: ArrayLike, high: ArrayLike) -> Floats:
    return np.array(list(itertools.product(*np.transpose([low, high]))), float)


def window_of(mask: Mask) -> Window:
    """The smallest window that holds all of a mask, which must not be empty."""
    spans = [np.flatnonzero(mask.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    return tuple(slice(int(span[0]), int(span[-1]) + 1) for span in spans)


@dataclass(frozen=True)
class Lattice:
    """Points in the world. The affine takes an index to RAS millimetres."""

    shape: tuple[int, ...]
    affine: Floats

    @property
    def corners(self) -> Floats:
        return self.world(corners_of((0, 0, 0), np.subtract(self.shape, 1)))

    def world(self, indices: ArrayLike) -> Floats:
        return transformed(self.affine, indices)

    def indices(self, points: ArrayLike) -> Floats:
        return transformed(np.linalg.inv(self.affine), points)

    def part(self, window: Window) -> "Lattice":
        affine = self.affine.copy()
        affine[:3, 3] = self.world([span.start for span in window])
        return Lattice(tuple(span.stop - span.start for span in window), affine)

    def window_around(self, other: "Lattice") -> Window:
        """The indices that reach at least to every point of `other`, as far as there are any."""
        corners = self.indices(other.corners)
        low = np.clip(np.floor(corners.min(axis=0)), 0, self.shape).astype(int)
        high = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, self.shape).astype(int)
        return tuple(map(slice, low.tolist(), high.tolist()))

    def by_slabs(self, work: Callable[[Window], None], window: Window | None = None) -> None:
        """Shares a window's planes among as many threads as SciPy has workers."""
        planes, *rest = window or tuple(slice(0, n) for n in self.shape)
        step = max(1, 2**18 // max(1, math.prod(span.stop - span.start for span in rest)))
        starts = range(planes.start, planes.stop, step)
        with ThreadPoolExecutor(fft.get_workers()) as pool:
            list(pool.map(work, [(slice(i, min(i + step, planes.stop)), *rest) for i in starts]))


@dataclass(frozen=True)
class Volume:
    values: NDArray[Any]
    affine: Floats

    @property
    def lattice(self) -> Lattice:
        return Lattice(self.values.shape, self.affine)

    def at(self, points: ArrayLike, order: int = 1) -> NDArray[Any]:
        """Trilinear, or with `order` 0 the nearest. The outermost values go on for ever."""
        indices = self.lattice.indices(np.reshape(points, (-1, 3))).T
        return np.asarray(
            ndimage.map_coordinates(self.values, indices, order=order, mode="nearest")
        )

    def on(self, lattice: Lattice, outside: float, order: int = 1) -> NDArray[Any]:
        """Like `at`, but `outside` is the value beyond the outermost points."""
        values = np.full(lattice.shape, outside, self.values.dtype)
        inverse = np.linalg.inv(self.affine)

        def sample(window: Window) -> None:
            part = lattice.part(window)
            # Rounding must not move a point that lies on one of this volume's faces off it.
            matrix = np.round(inverse @ part.affine * 2**30) / 2**30
            if 0 not in part.shape:
                values[window] = ndimage.affine_transform(
                    self.values, matrix, output_shape=part.shape, order=order, cval=outside
                )

        lattice.by_slabs(sample, lattice.window_around(self.lattice))
        return values
