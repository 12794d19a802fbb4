#!/usr/bin/env python3
"""Draws what race.py and grids.py wrote with --json.

usage: plot.py RACE.json GRIDS.json PICTURE.png

In the race, the first solver is taken for k-Wave and the last for Sonotile. Needs matplotlib.
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

KWAVE, SONOTILE = "#8c8c8c", "#1f6fb2"
Rows = list[dict[str, Any]]


def draw_race(axes: Axes, rows: Rows) -> None:
    ratios = {row["workload"]: row["ratio"]["ms_per_step"] for row in rows}
    # One workload far ahead of the others would flatten them, so its bar runs off the axes.
    limit = min(max(ratios.values()), 2 * min(ratios.values()))
    axes.barh(list(ratios), list(ratios.values()), color=SONOTILE)
    for name, ratio in ratios.items():
        label = f"{ratio:.2f} " if ratio <= limit else f"{ratio:.1f} → "
        axes.annotate(label, (min(ratio, limit), name), ha="right", va="center", color="white")
    axes.axvline(1, color="white", linewidth=1)
    axes.invert_yaxis()
    axes.set(xlim=(0, limit), xlabel="k-Wave's time for a step, over Sonotile's", title="Workloads")


def draw_grids(axes: Axes, rows: Rows) -> None:
    for solver, (name, colour) in enumerate([("k-Wave", KWAVE), ("Sonotile", SONOTILE)]):
        for smooth, marker, kind in [(True, "o", "factors up to 7"), (False, "^", "a large prime")]:
            chosen = [row for row in rows if row["smooth"] == smooth]
            millions = [math.prod(row["grid"]) / 1e6 for row in chosen]
            times = [row["ms_per_step"][solver] for row in chosen]
            picoseconds = [1e3 * time / size for time, size in zip(times, millions, strict=True)]
            axes.scatter(millions, picoseconds, c=colour, marker=marker, label=f"{name}, {kind}")
    axes.set_ylim(0, 1.2 * axes.get_ylim()[1])
    axes.set(xlabel="Millions of points", ylabel="ps for a point and a step", title="Random grids")
    axes.legend(loc="upper center", ncols=2, fontsize="small")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("race", "grids", "picture"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    draw_race(figure.add_subplot(1, 2, 1), json.loads(args.race.read_text()))
    draw_grids(figure.add_subplot(1, 2, 2), json.loads(args.grids.read_text()))
    figure.savefig(args.picture, dpi=90)


if __name__ == "__main__":
    main()
