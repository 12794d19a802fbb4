"""The results of the Python interface, whose arrays are indexed (x, y, z)."""

import math
from collections.abc import Mapping
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sonotile import _grid, _medium, _tissue
from sonotile._plot.grid import Array, Grid, Point, peak_of
from sonotile._plot.heat import FIELDS, TEMPERATURE
from sonotile._plot.outputs import MOST_TRACES, WHOLE_GRID, quantity_of
from sonotile._plot.panels import Panel, Quantity, curves, show_image, slices

DECIBEL_RANGE = 40
# The first of these that is a map is outlined.
ANATOMY = ("sound_speed", "density", "thermal_conductivity", "diffusion_coeff")
STEADY = {
    "|p|": Quantity("Pressure amplitude", "Pa"),
    "Q": Quantity("Heating", "W/m³"),
    "intensity": Quantity("Intensity", "W/m²"),
}


def _as_in_a_file(values: Array) -> Array:
    return values.T.reshape((1,) * (3 - values.ndim) + values.shape[::-1])


def _frame_of(grid: _grid.Grid) -> Grid:
    flat = 3 - grid.ndim
    return Grid(
        (1,) * flat + grid.shape[::-1],
        (1.0,) * flat + tuple(1e3 * step for step in grid.spacing[::-1]),
        (0,) * flat + tuple(int(np.abs(axis).argmin()) for axis in grid.axes[::-1]),
        (0,) * flat + (grid.pml[::-1] if grid.padded_shape == grid.shape else (0,) * grid.ndim),
        grid.axisymmetric,
    )


def _shown(name: str, values: Array, db: bool) -> tuple[Quantity, Array]:
    quantity = quantity_of(name) or STEADY.get(name) or FIELDS.get(name) or Quantity(name, "")
    if not db or quantity.unit == "rad" or not values.any():
        return quantity, values
    per_decade = 10 if quantity.unit.startswith("W") else 20
    share = np.maximum(np.abs(values) / np.abs(values).max(), 10 ** (-DECIBEL_RANGE / per_decade))
    return Quantity(quantity.name, "dB"), per_decade * np.log10(share)


def _outline(anatomy: Array, frame: Grid, normal: int, peak: Point, axes: Axes) -> None:
    plane = anatomy.take(peak[normal], normal)
    if min(plane.shape) < 2 or plane.min() == plane.max():
        return
    up, across = (
        [frame.position(axis, index) for index in range(frame.shape[axis])]
        for axis in range(3)
        if axis != normal
    )
    middle = (plane.min() + plane.max()) / 2
    axes.contour(across, up, plane, [middle], colors="0.6", linewidths=0.9)


def _field(
    name: str,
    values: Array,
    strength: Array,
    grid: _grid.Grid,
    medium: _medium.Medium | _tissue.Tissue,
    db: bool,
) -> list[Panel]:
    quantity, values = _shown(name, values, db)
    if grid.ndim == 1:
        return [curves(name, quantity, "x (mm)", 1e3 * grid.axes[0], {"": values})]
    frame, peak = _frame_of(grid), peak_of(_as_in_a_file(strength))
    maps = (getattr(medium, name, None) for name in ANATOMY)
    anatomy = next((_as_in_a_file(m) for m in maps if isinstance(m, np.ndarray)), None)

    def over_anatomy(panel: Panel, normal: int, axes: Axes) -> None:
        panel(axes)
        if anatomy is not None:
            _outline(anatomy, frame, normal, peak, axes)

    planes = slices(name, quantity, frame, _as_in_a_file(values), peak)
    return [partial(over_anatomy, *pair) for pair in zip(planes, frame.normals(), strict=True)]


def _series(name: str, values: Array, t: Array, db: bool) -> Panel:
    quantity, values = _shown(name, values, db)
    if len(values) <= MOST_TRACES or len(t) == 1:
        named = {f"Sensor {row}": trace for row, trace in enumerate(values[:MOST_TRACES])}
        return curves(name, quantity, "Time (µs)", 1e6 * t, named)

    def draw_image(axes: Axes) -> None:
        extent = (1e6 * t[0], 1e6 * t[-1], -0.5, len(values) - 0.5)
        show_image(axes, *quantity.scaled(values), extent=extent, aspect="auto")
        axes.set(title=name, xlabel="Time (µs)", ylabel="Sensor")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))

    return draw_image


def _figure(panels: list[Panel]) -> Figure:
    columns = min(3, len(panels))
    rows = math.ceil(len(panels) / columns)
    figure = plt.figure(figsize=(5.6 * columns, 4.2 * rows), layout="constrained")
    for number, panel in enumerate(panels, start=1):
        panel(figure.add_subplot(rows, columns, number))
    return figure


def draw_field(
    name: str, values: Array, grid: _grid.Grid, medium: _medium.Medium, db: bool
) -> Figure:
    return _figure(_field(name, values, values, grid, medium, db))


def draw_steady(
    fields: Mapping[str, Array], grid: _grid.Grid, medium: _medium.Medium, db: bool
) -> Figure:
    panels = []
    for name, values in fields.items():
        size = np.abs(values)
        panels += _field("|p|" if name == "p" else name, size, size, grid, medium, db)
    return _figure(panels)


def draw_heat(
    results: Mapping[str, Array], t: Array, grid: _grid.Grid, tissue: _tissue.Tissue
) -> Figure:
    """Every slice passes through the hottest point."""
    results = {"lesion_map" if name == "lesion" else name: results[name] for name in results}
    fields = [name for name in FIELDS if name in results]
    panels = []
    for name in fields:
        panels += _field(name, results[name], results[fields[0]], grid, tissue, False)
    if "T" in results:
        hottest = np.argsort(-results["T"].max(axis=1))[:MOST_TRACES]
        named = {f"Sensor {row}": results["T"][row] for row in hottest}
        panels.append(curves("T", TEMPERATURE, "Time (s)", t, named))
    return _figure(panels)


def draw(
    results: Mapping[str, Array], t: Array, grid: _grid.Grid, medium: _medium.Medium, db: bool
) -> Figure:
    panels = []
    # Fields first, so that their slices fill rows.
    for name in sorted(results, key=lambda name: not WHOLE_GRID.search(name)):
        values = results[name]
        if WHOLE_GRID.search(name):
            strength = results.get(name.replace("phase", "amp"), values)
            panels += _field(name, values, strength, grid, medium, db)
        elif values.ndim == 2:
            panels.append(_series(name, values, t, db))
        else:
            quantity, values = _shown(name, values, db)
            panels.append(curves(name, quantity, "Sensor", np.arange(len(values)), {"": values}))
    return _figure(panels)
