"""The medium, sources and sensors of an input file."""

from functools import partial

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from sonotile._plot.grid import AXIS_NAMES, Array, Grid, peak_of, scalar
from sonotile._plot.panels import Panel, Quantity, frame_plane, slices

# Each property, and the flag without which the solver does not read it.
MEDIUM = {
    "c0": (Quantity("Sound speed", "m/s"), None),
    "rho0": (Quantity("Density", "kg/m³"), None),
    "alpha_coeff": (Quantity("Absorption", "dB/(MHzʸ cm)"), "absorbing_flag"),
    "BonA": (Quantity("B/A", ""), "nonlinear_flag"),
}
# An elastic file has the density only between its points.
ELASTIC_MEDIUM = {
    "lambda": (Quantity("Lamé's λ", "Pa"), None),
    "mu": (Quantity("Shear modulus", "Pa"), None),
    "rho0_sgx": (Quantity("Density", "kg/m³"), None),
    "chi": (Quantity("Viscosity χ", "Pa s"), "absorbing_flag"),
    "eta": (Quantity("Shear viscosity", "Pa s"), "absorbing_flag"),
}
STRESSES = ("sxx", "syy", "szz", "sxy", "sxz", "syz")
COLOURS = {
    "Sensors": "tab:blue",
    "Pressure source": "tab:red",
    "Stress source": "tab:red",
    "Velocity source": "tab:orange",
}


def _shadows_of_points(dataset: h5py.Dataset, grid: Grid) -> list[Array]:
    """The points as seen along each axis."""
    points = np.unravel_index(np.ravel(dataset[()]).astype(np.int64) - 1, grid.shape)
    shadows = [np.zeros(np.delete(grid.shape, normal), bool) for normal in range(3)]
    for normal, shadow in enumerate(shadows):
        shadow[points[:normal] + points[normal + 1 :]] = True
    return shadows


def _shadows_of_cuboids(dataset: h5py.Dataset, grid: Grid) -> list[Array]:
    shadows = [np.zeros(np.delete(grid.shape, normal), bool) for normal in range(3)]
    for x1, y1, z1, x2, y2, z2 in dataset[()].astype(np.int64).reshape(-1, 6):
        box = (slice(z1 - 1, z2), slice(y1 - 1, y2), slice(x1 - 1, x2))
        for normal, shadow in enumerate(shadows):
            shadow[box[:normal] + box[normal + 1 :]] = True
    return shadows


def _markings(file: h5py.File, grid: Grid) -> dict[str, list[Array]]:
    marks = {}
    if scalar(file, "sensor_mask_type", 0) == 1:
        marks["Sensors"] = _shadows_of_cuboids(file["sensor_mask_corners"], grid)
    elif "sensor_mask_index" in file:
        marks["Sensors"] = _shadows_of_points(file["sensor_mask_index"], grid)
    if scalar(file, "p_source_flag", 0):
        marks["Pressure source"] = _shadows_of_points(file["p_source_index"], grid)
    if any(scalar(file, f"{name}_source_flag", 0) for name in ("ux", "uy", "uz", "transducer")):
        marks["Velocity source"] = _shadows_of_points(file["u_source_index"], grid)
    if any(scalar(file, f"{name}_source_flag", 0) for name in STRESSES):
        marks["Stress source"] = _shadows_of_points(file["s_source_index"], grid)
    return marks


def _draw_markings(marks: dict[str, list[Array]], grid: Grid, normal: int, axes: Axes) -> None:
    extent = frame_plane(axes, grid, normal)
    for name, shadows in sorted(marks.items(), key=lambda mark: -mark[1][normal].sum()):
        # Coarsen by blocks, since resampling to the screen would drop lone points.
        shadow = shadows[normal]
        for axis, length in enumerate(shadow.shape):
            starts = np.linspace(0, length, min(length, 128), endpoint=False).astype(int)
            shadow = np.logical_or.reduceat(shadow, starts, axis)
        axes.imshow(
            np.where(shadow, 1.0, np.nan),
            ListedColormap([COLOURS[name]]),
            aspect="equal" if axes.get_aspect() == 1 else "auto",
            interpolation="nearest",
            alpha=0.85,
            origin="lower",
            extent=extent,
        )
    seen = f", seen along {AXIS_NAMES[normal]}" if grid.shape[normal] > 1 else ""
    axes.set_title(f"Sources and sensors{seen}")
    if normal == 0:
        axes.legend(handles=[Patch(color=COLOURS[n], label=n) for n in marks], fontsize="small")


def describe_input(file: h5py.File) -> tuple[list[Panel], list[str]]:
    """The panels, and a note for each property that is the same everywhere."""
    grid = Grid.of(file)
    panels: list[Panel] = []
    notes = []
    if marks := _markings(file, grid):
        panels += [partial(_draw_markings, marks, grid, normal) for normal in grid.normals()]
    elastic = scalar(file, "elastic_flag", 0)
    if scalar(file, "p0_source_flag", 0) and not elastic:
        field = grid.field(file["p0_source_input"])
        panels += slices(
            "Initial pressure", Quantity("Pressure", "Pa"), grid, field, peak_of(field)
        )
    for name, (quantity, flag) in (ELASTIC_MEDIUM if elastic else MEDIUM).items():
        if flag and not scalar(file, flag, 0):
            continue
        if file[name].size == 1:
            notes.append(f"{quantity.name} {scalar(file, name):.4g} {quantity.unit}".strip())
        else:
            panels += slices(quantity.name, quantity, grid, grid.field(file[name]), grid.origin)
    return panels, notes
