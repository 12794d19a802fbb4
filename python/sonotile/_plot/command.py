"""`sonotile plot`."""

import argparse
import math
import sys
from pathlib import Path

import h5py
from matplotlib.figure import Figure

from sonotile._plot.grid import Grid, scalar
from sonotile._plot.inputs import describe_input
from sonotile._plot.outputs import describe_output


def draw(path: Path, results: list[str]) -> Figure:
    with h5py.File(path, "r") as file:
        grid = Grid.of(file)
        size = " × ".join(str(n) for n in grid.shape[::-1][: 3 if grid.shape[0] > 1 else 2])
        steps, dt = int(scalar(file, "Nt")), scalar(file, "dt")
        title = f"{path.name}: {size} points, {steps} steps to {steps * dt * 1e6:.4g} µs"
        if "c0" not in file:
            panels = describe_output(file, results)
        elif results:
            raise ValueError("it is an input file, and has no results")
        else:
            panels, notes = describe_input(file)
            title = "\n".join(filter(None, [title, "; ".join(notes)]))
        if not panels:
            raise ValueError("it holds nothing to draw")

        columns = 2 if len(panels) == 4 and grid.shape[0] == 1 else min(3, len(panels))
        rows = math.ceil(len(panels) / columns)
        figure = Figure(figsize=(max(7.5, 5.4 * columns), 3.9 * rows + 0.6), layout="constrained")
        figure.suptitle(title, parse_math=False)
        for number, panel in enumerate(panels, start=1):
            panel(figure.add_subplot(rows, columns, number))
    return figure


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sonotile plot",
        description="Draw an input's medium, sources and sensors, or an output's results.",
    )
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("-o", type=Path, metavar="PNG", help="default: FILE, ending in .png")
    parser.add_argument(
        "--result",
        action="append",
        default=[],
        metavar="NAME",
        help="a result to draw, such as ux_max_all or p/2; may be repeated (default: the pressure)",
    )
    options = parser.parse_args(arguments)
    try:
        if not options.file.is_file():
            raise ValueError("there is no such file")
        picture = options.o or options.file.with_suffix(".png")
        if picture.is_file() and h5py.is_hdf5(picture):
            raise ValueError(f"the picture would replace the HDF5 file '{picture}'")
        figure = draw(options.file, options.result)
        figure.savefig(picture, dpi=100, format=picture.suffix[1:] or "png", bbox_inches="tight")
    except (OSError, ValueError, KeyError) as error:
        print(f"sonotile: error: cannot plot '{options.file}': {error}", file=sys.stderr)
        return 1
    print(picture)
    return 0
