"""The kinds of panel that pictures are made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from sonotile._plot.grid import Array, Grid, Point

Panel = Callable[[Axes], None]


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str

    def scaled(self, values: Array) -> tuple[Array, str]:
        """The values in a unit that suits them, and its label."""
        if self.unit in ("Pa", "W/m²", "W/m³"):
            for factor, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
                if np.abs(values).max() >= factor:
                    return values / factor, f"{self.name} ({prefix}{self.unit})"
        return values, f"{self.name} ({self.unit})" if self.unit else self.name


def show_image(axes: Axes, values: Array, label: str, **options: Any) -> None:
    """With a colour bar: cyclic for angles, and white at zero for values of both signs."""
    low, high = np.nanmin(values), np.nanmax(values)
    limit = max(-low, high)
    if label.endswith("(rad)"):
        options |= {
            "cmap": "twilight",
            "vmin": -np.pi,
            "vmax": np.pi,
            "interpolation_stage": "rgba",
        }
    elif label.endswith("(dB)"):
        options |= {"cmap": "viridis"}
    elif min(-low, high) > 0.02 * limit:
        options |= {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    elif -low > high:
        options |= {"cmap": "viridis_r"}
    image = axes.imshow(values, origin="lower", **options)
    axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=label)


def frame_plane(axes: Axes, grid: Grid, normal: int) -> tuple[float, float, float, float]:
    """Label the axes and dash the PML's inner edge. Returns the plane's extent."""
    up, across = (axis for axis in range(3) if axis != normal)
    (left, right), (bottom, top) = grid.span(across), grid.span(up)
    axes.set(xlabel=f"{grid.axis_name(across)} (mm)", ylabel=f"{grid.axis_name(up)} (mm)")
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.locator_params(nbins=6)
    # A plane that is nearly a line would vanish if drawn to scale.
    axes.set_aspect("equal" if 1 / 6 < (right - left) / (top - bottom) < 6 else "auto")
    if grid.pml[across] or grid.pml[up]:
        (x0, x1), (y0, y1) = grid.span(across, grid.pml[across]), grid.span(up, grid.pml[up])
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, ls="--", ec="0.55"))
    return left, right, bottom, top


def slices(title: str, quantity: Quantity, grid: Grid, field: Any, point: Point) -> list[Panel]:
    """The planes through `point`."""

    def draw(normal: int, axes: Axes) -> None:
        plane = field[tuple(point[a] if a == normal else slice(None) for a in range(3))]
        extent = frame_plane(axes, grid, normal)
        show_image(axes, *quantity.scaled(plane), extent=extent, aspect=axes.get_aspect())
        place = f" at {grid.axis_name(normal)} = {grid.position(normal, point[normal]):.4g} mm"
        axes.set_title(title + (place if grid.shape[normal] > 1 else ""))

    return [partial(draw, normal) for normal in grid.normals()]


def curves(
    title: str, quantity: Quantity, along: str, places: Array, named: Mapping[str, Array]
) -> Panel:
    def draw(axes: Axes) -> None:
        values, label = quantity.scaled(np.array(list(named.values())))
        for name, curve in zip(named, values, strict=True):
            axes.plot(places, curve, ".-" if len(places) < 30 else "-", lw=1.2, label=name)
        axes.set(title=title, xlabel=along, ylabel=label)
        axes.grid(alpha=0.3)
        if any(named):
            axes.legend(fontsize="small")

    return draw
