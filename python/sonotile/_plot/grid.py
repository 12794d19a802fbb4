"""Where a file's points lie. Arrays are indexed (z, y, x), as in the file."""

from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[int, ...]
AXIS_NAMES = "zyx"


def scalar(file: h5py.File, name: str, default: float | None = None) -> float:
    if name not in file:
        if default is None:
            raise ValueError(f"it has no dataset {name}")
        return default
    return float(np.ravel(file[name][()])[0])


@dataclass(frozen=True)
class Grid:
    shape: Point
    spacing: tuple[float, ...]  # mm
    origin: Point  # The index at which each coordinate is 0.
    pml: Point
    axisymmetric: bool = False

    @staticmethod
    def of(file: h5py.File) -> "Grid":
        """With k-Wave's coordinates, which are 0 at the centre, or on the axis of symmetry."""
        shape = tuple(int(scalar(file, f"N{a}")) for a in AXIS_NAMES)
        flat = shape[0] == 1
        radial = flat and scalar(file, "axisymmetric_flag", 0) != 0
        return Grid(
            shape,
            tuple(1.0 if flat and a == "z" else 1e3 * scalar(file, f"d{a}") for a in AXIS_NAMES),
            (shape[0] // 2, 0 if radial else shape[1] // 2, shape[2] // 2),
            tuple(int(scalar(file, f"pml_{a}_size", 0)) for a in AXIS_NAMES),
            radial,
        )

    def cuboid(self, shape: Point, corner: Point | None) -> "Grid":
        """A part of the grid, measured from its own first point if `corner` is not known."""
        origin = (0, 0, 0) if corner is None else tuple(np.subtract(self.origin, corner))
        return Grid(shape, self.spacing, origin, (0, 0, 0), self.axisymmetric)

    def axis_name(self, axis: int) -> str:
        return "r" if self.axisymmetric and axis == 1 else AXIS_NAMES[axis]

    def position(self, axis: int, index: float) -> float:
        return (index - self.origin[axis]) * self.spacing[axis]

    def span(self, axis: int, margin: int = 0) -> tuple[float, float]:
        low = 0 if self.axisymmetric and axis == 1 else margin
        return self.position(axis, low - 0.5), self.position(axis, self.shape[axis] - margin - 0.5)

    def normals(self) -> list[int]:
        """The axes across which to slice: all three, or the one along which the grid is flat."""
        return [self.shape.index(1)] if 1 in self.shape else [0, 1, 2]

    def field(self, dataset: h5py.Dataset) -> Any:
        """The dataset in the grid's shape, left on disk if it has that shape."""
        return dataset if dataset.shape == self.shape else dataset[()].reshape(self.shape)


def peak_of(field: Any) -> Point:
    """Where the magnitude is largest. It reads one plane at a time."""
    best, peak = -1.0, (0, 0, 0)
    for z in range(field.shape[0]):
        plane = np.nan_to_num(np.abs(field[z]))
        if plane.max() > best:
            y, x = np.unravel_index(plane.argmax(), plane.shape)
            best, peak = plane.max(), (z, int(y), int(x))
    return peak
