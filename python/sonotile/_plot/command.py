"""`sonotile plot`."""

import argparse
import math
import sys
from pathlib import Path

import h5py
from matplotlib.figure import Figure

from sonotile._plot.bench import describe_bench
from sonotile._plot.grid import Grid, scalar
from sonotile._plot.heat import describe_heat_input, describe_heat_output, is_of_heat
from sonotile._plot.inputs import describe_input
from sonotile._plot.outputs import describe_output
from sonotile._plot.panels import Panel

SAVED_RESULT = (
    "it holds arrays that were saved from Python, and is no file of the solver; draw a result "
    "there, with result.plot().savefig('picture.png')"
)


def _arrange(title: str, panels: list[Panel], columns: int) -> Figure:
    if not panels:
        raise ValueError("it holds nothing to draw")
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(max(7.5, 5.4 * columns), 3.9 * rows + 0.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for number, panel in enumerate(panels, start=1):
        panel(figure.add_subplot(rows, columns, number))
    return figure


def _draw_hdf5(name: str, file: h5py.File, results: list[str]) -> Figure:
    if "Nx" not in file and "x" in file:
        raise ValueError(SAVED_RESULT)
    grid = Grid.of(file)
    size = " × ".join(str(n) for n in grid.shape[::-1][: 3 if grid.shape[0] > 1 else 2])
    points = "points, axisymmetric" if grid.axisymmetric else "points"
    title, heats = f"{name}: {size} {points}", is_of_heat(file)
    if not heats:
        steps, dt = int(scalar(file, "Nt")), scalar(file, "dt")
        title += f", {steps} steps to {steps * dt * 1e6:.4g} µs"
    elif "t_end" in file:
        title += f", {int(scalar(file, 'Nt'))} steps to {scalar(file, 't_end'):.4g} s"
    if not any(name in file for name in ("c0", "lambda", "segment_steps")):
        panels = (describe_heat_output if heats else describe_output)(file, results)
    elif results:
        raise ValueError("it is an input file, and has no results")
    else:
        panels, notes = (describe_heat_input if heats else describe_input)(file)
        title = "\n".join(filter(None, [title, "; ".join(notes)]))
    columns = 2 if len(panels) == 4 and grid.shape[0] == 1 else min(3, len(panels))
    return _arrange(title, panels, columns)


def draw(path: Path, results: list[str]) -> Figure:
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            return _draw_hdf5(path.name, file, results)
    if path.suffix == ".npz":
        raise ValueError(SAVED_RESULT)
    panels, note = describe_bench(path)
    if results:
        raise ValueError("--result is for the solver's output files")
    return _arrange(f"{path.name}: {note}", panels, len(panels) // 2)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sonotile plot",
        description="Draw an input's medium, sources and sensors, an output's results, "
        "or what ferry bench --json printed.",
    )
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("-o", type=Path, metavar="PNG", help="default: FILE, ending in .png")
    parser.add_argument(
        "--result",
        action="append",
        default=[],
        metavar="NAME",
        help="a result to draw, such as ux_max_all or p/2; may be repeated (default: all but the "
        "velocity)",
    )
    options = parser.parse_args(arguments)
    try:
        if not options.file.is_file():
            raise ValueError("there is no such file")
        picture = options.o or options.file.with_suffix(".png")
        if picture.is_file() and (h5py.is_hdf5(picture) or picture.samefile(options.file)):
            raise ValueError(f"the picture would replace the data in '{picture}'")
        figure = draw(options.file, options.result)
        figure.savefig(picture, dpi=100, format=picture.suffix[1:] or "png", bbox_inches="tight")
    except (OSError, ValueError, KeyError, TypeError) as error:
        print(f"sonotile: error: cannot plot '{options.file}': {error}", file=sys.stderr)
        return 1
    print(picture)
    return 0
