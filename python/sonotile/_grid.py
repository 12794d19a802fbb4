"""The grid."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonotile import _arguments as argument
from sonotile import _core


class Grid:
    """Points in one, two or three dimensions. Fields on it are indexed `[x, y, z]`.

    Point j of an axis lies at (j - N // 2) * spacing. An absorbing layer, the PML, lies around the
    grid. The medium is continued into it by its edge values, and no result shows it.

    Args:
        shape: The points along each axis.
        spacing: In metres; one value, or one for each axis.
        pml: The layer's points on each side; one value, or one for each axis. `None` takes at least
            10, so that lengths are fast. 0 makes an axis periodic.
        pml_alpha: The layer's absorption, in nepers a point; one value, or one for each axis.
        axisymmetric: In 2D, makes x the axis of symmetry and y the radius, which starts at 0.
        pml_inside: Makes the layer take the grid's own outer points, as k-Wave does by default.
    """

    def __init__(
        self,
        shape: ArrayLike,
        spacing: ArrayLike,
        pml: ArrayLike | None = None,
        pml_alpha: ArrayLike = 2.0,
        axisymmetric: bool = False,
        *,
        pml_inside: bool = False,
    ) -> None:
        self._axisymmetric, self._pml_inside = bool(axisymmetric), bool(pml_inside)
        self._chose_pml = pml is None
        self._core = _core.Grid(
            argument.wholes("shape", shape),
            argument.reals("spacing", spacing),
            [] if pml is None else argument.wholes("pml", pml),
            argument.reals("pml_alpha", pml_alpha),
            self._axisymmetric,
            self._pml_inside,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The points along each axis, without the PML that lies around them."""
        return tuple(self._core.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def spacing(self) -> tuple[float, ...]:
        """In metres, for each axis."""
        return tuple(self._core.spacing)

    @property
    def pml(self) -> tuple[int, ...]:
        """The PML's points on each side, for each axis."""
        return tuple(self._core.pml)

    @property
    def pml_alpha(self) -> tuple[float, ...]:
        """The PML's absorption, for each axis."""
        return tuple(self._core.pml_alpha)

    @property
    def axisymmetric(self) -> bool:
        """Whether y is a radius."""
        return self._axisymmetric

    @property
    def padded_shape(self) -> tuple[int, ...]:
        """The shape that is simulated, with the PML."""
        return tuple(self._core.padded_shape)

    @property
    def interior(self) -> tuple[slice, ...]:
        """Picks this grid's points from an array of the padded shape."""
        starts = map(self._core.padding_before, range(self.ndim))
        return tuple(slice(start, start + n) for start, n in zip(starts, self.shape, strict=True))

    @property
    def axes(self) -> tuple[NDArray[np.float64], ...]:
        """The coordinates of the points along each axis, in metres."""
        return tuple(
            (np.arange(n) + round(self._core.coordinate(axis, 0) / step)) * step
            for axis, (n, step) in enumerate(zip(self.shape, self.spacing, strict=True))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(Grid, axisymmetric=self._axisymmetric, pml_inside=self._pml_inside)
        return make, (
            self.shape,
            self.spacing,
            None if self._chose_pml else self.pml,
            self.pml_alpha,
        )

    def __repr__(self) -> str:
        extras = ", axisymmetric=True" * self._axisymmetric + ", pml_inside=True" * self._pml_inside
        return f"Grid({self.shape}, spacing={self.spacing}, pml={self.pml}{extras})"
