"""The results in an output file."""

import math
import re

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sonotile._plot.grid import Array, Grid, peak_of, scalar
from sonotile._plot.panels import Panel, Quantity, curves, show_image, slices

RESULT = re.compile(
    r"(?P<field>p|u[xyz])(_non_staggered|(?P<kind>_rms|_max|_min|_m.._all|_final))?"
)
PRESSURE, VELOCITY = Quantity("Pressure", "Pa"), Quantity("Velocity", "m/s")
MOST_CUBOIDS = 3
MOST_TRACES = 4
MOST_IMAGE_ROWS = 512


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


def _cuboid_map(file: h5py.File, name: str, quantity: Quantity) -> list[Panel]:
    data, corner = file[name], None
    if "sensor_mask_corners" in file:
        row = file["sensor_mask_corners"][0, int(name.split("/")[1]) - 1]
        corner = tuple(int(index) - 1 for index in row[2::-1])
    title = name if corner else f"{name} (from its corner)"
    return slices(title, quantity, Grid.of(file).cuboid(data.shape, corner), data, peak_of(data))


def _panels_of(file: h5py.File, name: str) -> list[Panel]:
    result = RESULT.fullmatch(name.split("/")[0])
    if result is None or name not in file:
        raise ValueError(f"it has no result {name}; it has {', '.join(_results(file))}")
    data, quantity = file[name], PRESSURE if result["field"] == "p" else VELOCITY
    if isinstance(data, h5py.Group):
        numbers = range(1, min(len(data), MOST_CUBOIDS) + 1)
        return [panel for number in numbers for panel in _panels_of(file, f"{name}/{number}")]
    if result["kind"] is None:
        last, count = scalar(file, "Nt"), data.shape[0 if data.ndim == 4 else 1]
        lag = 0 if quantity is PRESSURE else 0.5
        times = (np.arange(last - count, last) - lag) * scalar(file, "dt") * 1e6
        return _sensor_series(name, quantity, data, times)
    if name.endswith(("_all", "_final")):
        return slices(name, quantity, Grid.of(file), data, peak_of(data))
    if "/" in name:
        return _cuboid_map(file, name, quantity)
    return [curves(name, quantity, "Sensor", np.arange(data.size) + 1, {"": data[0, 0]})]


def _results(file: h5py.File) -> list[str]:
    """Whole-grid results first, so that their slices fill rows."""
    return sorted(filter(RESULT.fullmatch, file), key=lambda n: not n.endswith(("_all", "_final")))


def describe_output(file: h5py.File, names: list[str]) -> list[Panel]:
    """Of the named results, or else of the pressure, or else of all that there are."""
    names = names or [name for name in _results(file) if name[0] == "p"] or _results(file)
    return [panel for name in names for panel in _panels_of(file, name)]
