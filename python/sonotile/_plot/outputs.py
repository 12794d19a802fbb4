"""The results in an output file."""

import math
import re

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sonotile._plot.grid import Array, Grid, peak_of, scalar
from sonotile._plot.panels import Panel, Quantity, curves, show_image, slices

PRESSURE, VELOCITY = Quantity("Pressure", "Pa"), Quantity("Velocity", "m/s")
SERIES = re.compile("p|u[xyz](_non_staggered)?")
WHOLE_GRID = re.compile("_all|_final")
# The pattern of each result's name.
QUANTITIES = {
    r"p(_rms|_max|_min|_m.._all|_final)?": PRESSURE,
    r"u[xyz](_non_staggered|_rms|_max|_min|_m.._all|_final)?": VELOCITY,
    r"s[xyz]{2}(_rms|_max|_min|_m.._all|_final)?": Quantity("Stress", "Pa"),
    r"p_amp(_all)?(_\d+)?": Quantity("Pressure amplitude", "Pa"),
    r"p_phase(_all)?(_\d+)?": Quantity("Phase", "rad"),
    r"I[xyz]_avg": Quantity("Mean intensity", "W/m²"),
    r"Q_term": Quantity("Heating", "W/m³"),
}
MOST_CUBOIDS = 3
MOST_TRACES = 4
MOST_IMAGE_ROWS = 512


def quantity_of(name: str) -> Quantity | None:
    return next((q for pattern, q in QUANTITIES.items() if re.fullmatch(pattern, name)), None)


def _sensor_series(name: str, quantity: Quantity, data: h5py.Dataset, times: Array) -> list[Panel]:
    """The trace that holds the peak among a few others, and an image of many."""
    in_cuboid = data.ndim == 4
    count = math.prod(data.shape[1:]) if in_cuboid else data.shape[2]
    shown = np.arange(0, count, math.ceil(count / MOST_IMAGE_ROWS))
    # A series may be far larger than memory.
    block = max(1, 2**22 // count)
    peaks, rows = np.zeros(count), []
    for start in range(0, len(times), block):
        steps = slice(start, start + block)
        values = (data[steps] if in_cuboid else data[0, steps]).reshape(-1, count)
        peaks = np.fmax(peaks, np.abs(values).max(axis=0))
        rows.append(values[:, shown])
    traces = np.concatenate(rows).T

    loudest = int(peaks.argmax())
    place = np.unravel_index(loudest, data.shape[1:]) if in_cuboid else ()
    named = {
        f"Sensor {shown[row] + 1}": traces[row]
        for row in np.linspace(0, len(shown) - 1, MOST_TRACES).astype(int)
        if shown[row] != loudest
    }
    named[f"Sensor {loudest + 1} (peak)"] = data[(..., *place)] if place else data[0, :, loudest]

    def draw_image(axes: Axes) -> None:
        half = (shown[1] - shown[0]) / 2
        extent = (times[0], times[-1], 1 - half, shown[-1] + 1 + half)
        show_image(axes, *quantity.scaled(traces), extent=extent, aspect="auto")
        axes.set(title=name, xlabel="Time (µs)", ylabel="Sensor")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))

    panels = [curves(name, quantity, "Time (µs)", times, named)]
    return [*panels, draw_image] if count > MOST_TRACES and len(times) > 1 else panels


def _strength(file: h5py.File, name: str) -> h5py.Dataset:
    """What decides where a result is sliced: for a phase its amplitude, and otherwise itself."""
    return file.get(name.replace("phase", "amp"), file[name])


def _cuboid_map(file: h5py.File, name: str, quantity: Quantity) -> list[Panel]:
    data, corner = file[name], None
    if "sensor_mask_corners" in file:
        row = file["sensor_mask_corners"][0, int(name.split("/")[1]) - 1]
        corner = tuple(int(index) - 1 for index in row[2::-1])
    title = name if corner else f"{name} (from its corner)"
    cuboid = Grid.of(file).cuboid(data.shape, corner)
    return slices(title, quantity, cuboid, data, peak_of(_strength(file, name)))


def _sensor_map(file: h5py.File, name: str, quantity: Quantity) -> list[Panel]:
    """Slices if the sensors are known to fill a rectangle or a box, and otherwise a curve."""
    data, grid = file[name], Grid.of(file)
    if "sensor_mask_index" in file:
        index = np.ravel(file["sensor_mask_index"]).astype(np.int64) - 1
        points = np.array(np.unravel_index(index, grid.shape))
        corner, shape = points.min(axis=1), tuple(map(int, np.ptp(points, axis=1) + 1))
        if shape.count(1) < 2 and len(np.unique(index)) == len(index) == math.prod(shape):
            order = np.argsort(index)
            box, strength = (
                np.ravel(d)[order].reshape(shape) for d in (data, _strength(file, name))
            )
            return slices(name, quantity, grid.cuboid(shape, tuple(corner)), box, peak_of(strength))
    return [curves(name, quantity, "Sensor", np.arange(data.size) + 1, {"": data[0, 0]})]


def _panels_of(file: h5py.File, name: str) -> list[Panel]:
    result = name.split("/")[0]
    quantity = quantity_of(result)
    if quantity is None or name not in file:
        raise ValueError(f"it has no result {name}; it has {', '.join(_results(file))}")
    data = file[name]
    if isinstance(data, h5py.Group):
        numbers = range(1, min(len(data), MOST_CUBOIDS) + 1)
        return [panel for number in numbers for panel in _panels_of(file, f"{name}/{number}")]
    if SERIES.fullmatch(result):
        last, count = scalar(file, "Nt"), data.shape[0 if data.ndim == 4 else 1]
        lag = 0 if quantity is PRESSURE else 0.5
        times = (np.arange(last - count, last) - lag) * scalar(file, "dt") * 1e6
        return _sensor_series(name, quantity, data, times)
    if WHOLE_GRID.search(name):
        return slices(name, quantity, Grid.of(file), data, peak_of(_strength(file, name)))
    return (_cuboid_map if "/" in name else _sensor_map)(file, name, quantity)


def _results(file: h5py.File) -> list[str]:
    """Whole-grid results first, so that their slices fill rows."""
    return sorted(filter(quantity_of, file), key=lambda n: (not WHOLE_GRID.search(n), n[0] != "p"))


def describe_output(file: h5py.File, names: list[str]) -> list[Panel]:
    """Of the named results, or else of all but the velocity, or else of that."""
    names = names or [name for name in _results(file) if name[0] != "u"] or _results(file)
    return [panel for name in names for panel in _panels_of(file, name)]
