"""The geometry of a transducer's elements, in millimetres in a target's frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import sonotile as st
from sonotile._plan.volumes import Floats, unit

MM = 1e-3
# A ring of this curvature is flat to under a micron, and the solver has no other flat ring.
FLAT_RADIUS_MM = 1e6


def _midpoints(length: float, step: float) -> Floats:
    """Shares from 0 to 1, which lie at most `step` apart along `length`."""
    count = max(4, math.ceil(length / step))
    return np.linspace(0.5 / count, 1 - 0.5 / count, count)


def _circles(radii: Floats, step: float) -> tuple[Floats, Floats, Floats]:
    """The x and y of points round each circle, and their shares of the circles' total length."""
    angles = 2 * np.pi * _midpoints(2 * np.pi * radii.max(), step)
    x, y = np.outer(radii, np.cos(angles)).ravel(), np.outer(radii, np.sin(angles)).ravel()
    shares = np.repeat(radii, len(angles))
    return x, y, shares / shares.sum()


@dataclass(frozen=True)
class Ring:
    """A ring of a bowl whose apex is the origin, and which faces along z."""

    curvature_radius: float
    inner_diameter: float
    outer_diameter: float

    def _depth(self, radius: float) -> float:
        sphere = self.curvature_radius
        return radius**2 / (sphere + math.sqrt(sphere**2 - radius**2))

    @property
    def area(self) -> float:
        height = self._depth(self.outer_diameter / 2) - self._depth(self.inner_diameter / 2)
        return 2 * math.pi * self.curvature_radius * height

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner of the box that holds the element."""
        inner, outer = self.inner_diameter / 2, self.outer_diameter / 2
        return np.array([[-outer, -outer, self._depth(inner)], [outer, outer, self._depth(outer)]])

    def surface(self, step: float) -> tuple[Floats, Floats]:
        """Points that lie at most `step` apart, and the share of the area that each stands for."""
        sphere = self.curvature_radius
        first, last = (
            math.asin(d / 2 / sphere) for d in (self.inner_diameter, self.outer_diameter)
        )
        angles = first + (last - first) * _midpoints(sphere * (last - first), step)
        x, y, shares = _circles(sphere * np.sin(angles), step)
        depths = 2 * sphere * np.sin(angles / 2) ** 2
        return np.column_stack([x, y, np.repeat(depths, len(x) // len(depths))]), shares

    def placed(self, origin: Floats) -> "st.Element":
        """The solver's element, on a grid in which the frame's origin lies at `origin` mm."""
        sizes = MM * self.curvature_radius, MM * self.inner_diameter, MM * self.outer_diameter
        return st.Annulus(MM * origin, *sizes, focus=MM * origin + (0, 0, 1))


@dataclass(frozen=True)
class Disc:
    centre: Floats
    normal: Floats
    diameter: float

    @property
    def size(self) -> tuple[float, float]:
        return self.diameter, self.diameter

    @property
    def area(self) -> float:
        return math.pi * self.diameter**2 / 4

    @property
    def bounds(self) -> Floats:
        reach = self.diameter / 2 * np.sqrt(np.maximum(0, 1 - self.normal**2))
        return np.array([self.centre - reach, self.centre + reach])

    def surface(self, step: float) -> tuple[Floats, Floats]:
        radius = self.diameter / 2
        x, y, shares = _circles(radius * _midpoints(radius, step), step)
        across = unit(np.cross(self.normal, np.eye(3)[np.argmin(abs(self.normal))]))
        up = np.cross(self.normal, across)
        return self.centre + np.outer(x, across) + np.outer(y, up), shares

    def placed(self, origin: Floats) -> "st.Element":
        return st.Disc(MM * (origin + self.centre), MM * self.diameter, self.normal)


@dataclass(frozen=True)
class Rectangle:
    centre: Floats
    normal: Floats
    width: float
    height: float

    @property
    def size(self) -> tuple[float, float]:
        return self.width, self.height

    @property
    def _up(self) -> Floats:
        return unit(np.eye(3)[1] - self.normal[1] * self.normal)

    @property
    def sides(self) -> Floats:
        return np.array([self.width * np.cross(self._up, self.normal), self.height * self._up])

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def bounds(self) -> Floats:
        reach = abs(self.sides).sum(axis=0) / 2
        return np.array([self.centre - reach, self.centre + reach])

    def surface(self, step: float) -> tuple[Floats, Floats]:
        shares = np.meshgrid(_midpoints(self.width, step), _midpoints(self.height, step))
        points = self.centre + (np.reshape(shares, (2, -1)).T - 0.5) @ self.sides
        return points, np.full(len(points), 1 / len(points))

    def placed(self, origin: Floats) -> "st.Element":
        size = MM * self.width, MM * self.height
        return st.Rectangle(MM * (origin + self.centre), size, self.normal, self._up)


Elements = Sequence[Ring | Disc | Rectangle]


def bounds_of(elements: Elements) -> Floats:
    corners = np.concatenate([element.bounds for element in elements])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def surface_of(elements: Elements, step: float) -> Floats:
    return np.concatenate([element.surface(step)[0] for element in elements])
