"""Elements, and arrays of them. Positions are in metres, and directions may have any length."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonotile import _arguments as argument
from sonotile import _core
from sonotile._arguments import real, reals


class Element:
    """A piece of a transducer, which may lie anywhere in the grid.

    On an axisymmetric grid, a 2D element stands for the surface that its part at y >= 0 sweeps out.
    """

    def __init__(self, core: _core.Element) -> None:
        self._core = core

    @property
    def position(self) -> NDArray[np.float64]:
        """The centre, or the apex of a curved element."""
        return np.array(self._core.position[: self._core.dimensions])


class Point(Element):
    """A point, on a grid of any dimensions. It sends as much as one grid point does."""

    def __init__(self, position: ArrayLike) -> None:
        super().__init__(_core.point(reals("position", position)))


class Disc(Element):
    """A flat, round element in 3D."""

    def __init__(self, position: ArrayLike, diameter: float, normal: ArrayLike) -> None:
        centre = reals("position", position)
        super().__init__(_core.disc(centre, real("diameter", diameter), reals("normal", normal)))


class Rectangle(Element):
    """A flat element in 3D. `size` is its width across, and its height along `up`."""

    def __init__(
        self, position: ArrayLike, size: ArrayLike, normal: ArrayLike, up: ArrayLike
    ) -> None:
        sides = reals("size", size)
        if len(sides) != 2:
            raise ValueError(f"size has {len(sides)} values; it must be (across, along up)")
        centre = reals("position", position)
        super().__init__(_core.rectangle(centre, sides, reals("normal", normal), reals("up", up)))


class Bowl(Element):
    """A spherical cap in 3D.

    `position` is its apex, `radius` that of its curvature, and `focus` any point on its axis in
    front.
    """

    def __init__(
        self, position: ArrayLike, radius: float, diameter: float, focus: ArrayLike
    ) -> None:
        sizes = real("radius", radius), real("diameter", diameter)
        super().__init__(_core.bowl(reals("position", position), *sizes, reals("focus", focus)))


class Annulus(Element):
    """A ring of a `Bowl`. `position` is the apex that the whole bowl would have."""

    def __init__(
        self,
        position: ArrayLike,
        radius: float,
        inner_diameter: float,
        outer_diameter: float,
        focus: ArrayLike,
    ) -> None:
        sizes = (
            real("radius", radius),
            real("inner_diameter", inner_diameter),
            real("outer_diameter", outer_diameter),
        )
        super().__init__(_core.annulus(reals("position", position), *sizes, reals("focus", focus)))


class Line(Element):
    """A straight element in 2D."""

    def __init__(self, start: ArrayLike, end: ArrayLike) -> None:
        super().__init__(_core.line(reals("start", start), reals("end", end)))


class Arc(Element):
    """A curved element in 2D, with the arguments of a `Bowl`."""

    def __init__(
        self, position: ArrayLike, radius: float, diameter: float, focus: ArrayLike
    ) -> None:
        sizes = real("radius", radius), real("diameter", diameter)
        super().__init__(_core.arc(reals("position", position), *sizes, reals("focus", focus)))


class Array:
    """Elements that each send their own signal, and each receive the mean over their surface."""

    def __init__(self, elements: Iterable[Element]) -> None:
        listed = list(elements) if isinstance(elements, Iterable) else [elements]
        for element in listed:
            argument.instance("each of elements", element, Element)
        self._core = _core.Array([element._core for element in listed])

    @cached_property
    def elements(self) -> tuple[Element, ...]:
        """In the order of the rows of signals and series."""
        return tuple(map(Element, self._core.elements()))

    @property
    def positions(self) -> NDArray[np.float64]:
        """A row for each element."""
        return np.array([element.position for element in self.elements])

    def __len__(self) -> int:
        return len(self.elements)

    def __getitem__(self, index: int) -> Element:
        return self.elements[index]

    def delays(self, focus: ArrayLike, sound_speed: float) -> NDArray[np.float64]:
        """In seconds, from 0: the delays with which straight rays meet at `focus`."""
        return np.array(self._core.delays(reals("focus", focus), real("sound_speed", sound_speed)))

    def moved(self, offset: ArrayLike) -> "Array":
        """A copy that lies further by `offset`."""
        return Array(map(Element, self._core.moved(reals("offset", offset)).elements()))

    def rotated(
        self, angle: float, axis: ArrayLike | None = None, centre: ArrayLike | None = None
    ) -> "Array":
        """A copy that is turned by `angle` radians, anticlockwise as seen from the tip of `axis`.

        It turns about `centre`, or the origin. In 2D there is no axis, and x turns towards y.
        """
        turned = self._core.rotated(
            real("angle", angle),
            [] if axis is None else reals("axis", axis),
            [] if centre is None else reals("centre", centre),
        )
        return Array(map(Element, turned.elements()))


def place(name: str, where: Any) -> _core.Place:
    """Of an `Array`, an element or a mask."""
    if isinstance(where, _core.Place):
        return where
    if isinstance(where, Element):
        where = Array([where])
    if isinstance(where, Array):
        return _core.Place.of_array(where._core)
    try:
        mask = argument.host_array(name, where)
    except TypeError:
        raise TypeError(f"{name} must be a sonotile.Array or a boolean mask") from None
    points = np.flatnonzero(mask)
    if mask.dtype != bool and (mask.flat[points] != 1).any():
        raise ValueError(f"{name} must be a sonotile.Array or a boolean mask, but has other values")
    return _core.Place.of_mask(mask.shape, points)


def tone_burst(dt: float, frequency: float, cycles: float) -> NDArray[np.float32]:
    """A sine under a Gaussian envelope of peak 1, as k-Wave's `toneBurst`, of shape (steps,)."""
    sizes = real("dt", dt), real("frequency", frequency), real("cycles", cycles)
    return np.asarray(_core.tone_burst(*sizes))
