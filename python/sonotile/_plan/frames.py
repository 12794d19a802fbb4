"""A target's frame, and the grids that lie along it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonotile._plan.schema import Target
from sonotile._plan.volumes import Floats, Lattice, unit

RIGHT, ANTERIOR = [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]


@dataclass(frozen=True)
class Frame:
    """The rows of `axes` are the world directions of x, y and z."""

    origin: Floats
    axes: Floats

    def world(self, points: ArrayLike) -> Floats:
        return np.asarray(self.origin + np.asarray(points) @ self.axes)

    def local(self, points: ArrayLike) -> Floats:
        return np.asarray((np.asarray(points) - self.origin) @ self.axes.T)


def directions_of(target: Target) -> tuple[list[float], list[float]]:
    """`axis` and `x_direction`, with their defaults."""
    if target.target_mm == target.position_mm:
        raise ValueError(f"target_mm and position_mm are both {target.target_mm}")
    axis = target.axis or unit(np.subtract(target.target_mm, target.position_mm)).tolist()
    along_right = abs(unit(axis)[0]) >= math.cos(math.radians(25))
    return axis, target.x_direction or (ANTERIOR if along_right else RIGHT)


def frame_of(target: Target) -> Frame:
    axis, x_direction = directions_of(target)
    z = unit(axis)
    across = unit(x_direction) - (unit(x_direction) @ z) * z
    if np.linalg.norm(across) < 1e-6:
        raise ValueError(f"x_direction is {x_direction}, which has no part across the axis")
    x = unit(across)
    frame = Frame(np.array(target.position_mm), np.array([x, np.cross(z, x), z]))
    if frame.local(target.target_mm)[2] <= 0:
        raise ValueError(f"axis is {axis}, which faces away from target_mm")
    return frame


@dataclass(frozen=True)
class Box:
    """A grid along a frame. Its points lie at whole multiples of `spacing`, in millimetres."""

    frame: Frame
    spacing: float
    first: NDArray[np.int64]
    last: NDArray[np.int64]

    @classmethod
    def holding(cls, frame: Frame, spacing: float, points: ArrayLike) -> "Box":
        """The smallest box that holds points of the frame."""
        cells = np.clip(np.asarray(points) / spacing, -(2.0**60), 2.0**60)
        # Rounding in a frame must not add a plane.
        first, last = np.floor(cells.min(axis=0) + 1e-3), np.ceil(cells.max(axis=0) - 1e-3)
        return cls(frame, spacing, first.astype(np.int64), last.astype(np.int64))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple((self.last - self.first + 1).tolist())

    @property
    def lattice(self) -> Lattice:
        affine = np.eye(4)
        affine[:3, :3] = self.spacing * self.frame.axes.T
        affine[:3, 3] = self.frame.world(self.spacing * self.first)
        return Lattice(self.shape, affine)

    def coordinates(self, axis: int) -> Floats:
        return np.asarray(self.spacing * np.arange(self.first[axis], self.last[axis] + 1))

    def grown(self, before: ArrayLike, after: ArrayLike) -> "Box":
        """A copy with more points before the first and after the last."""
        first, last = self.first - np.asarray(before), self.last + np.asarray(after)
        return Box(self.frame, self.spacing, first, last)
