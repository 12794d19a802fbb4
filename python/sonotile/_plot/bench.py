"""What `ferry bench --json` measured."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from sonotile._plot.panels import Panel

Paths = dict[str, list[dict[str, Any]]]
LONGEST_FILE = 2**24  # A damaged HDF5 file must not be read whole.
TOPICS = {"transport": "Transports", "storage": "Storage"}
MEASURES = {"gigabytes_per_second": "Rate (GB/s)", "microseconds": "Time of one transfer (µs)"}


def _spell(size: int) -> str:
    for shift, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if size >= 1 << shift:
            return f"{size / (1 << shift):.4g} {unit}"
    return f"{size} B"


def _draw(topic: str, paths: Paths, measure: str, axes: Axes) -> None:
    for name, rows in paths.items():
        sizes = [row["bytes"] for row in rows]
        least, median, most = (
            [row[measure][k] for row in rows] for k in ("least", "median", "most")
        )
        (line,) = axes.plot(sizes, median, ".-", lw=1.2, label=name)
        axes.fill_between(sizes, least, most, color=line.get_color(), alpha=0.15, lw=0)
    axes.set(title=topic, xlabel="Size", ylabel=MEASURES[measure], xscale="log", yscale="log")
    ticks = sorted({row["bytes"] for rows in paths.values() for row in rows})
    axes.set_xticks(ticks, [_spell(size) for size in ticks])
    axes.set_xticks([], minor=True)
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")


def describe_bench(path: Path) -> tuple[list[Panel], str]:
    """The panels, for a row of rates above a row of times, and a note of what was measured."""
    topics: dict[str, Paths] = defaultdict(lambda: defaultdict(list))
    try:
        with path.open("rb") as file:
            bench = json.loads(file.read(LONGEST_FILE))
        for row in bench["results"]:
            group, name = row["group"], row["path"]
            label = name if group in TOPICS else f"{group}: {name}"
            topics[TOPICS.get(group, "Copies")][label].append(row)
        note = f"{bench['gpu'] or 'no GPU'}\nMedian and range of {bench['samples']} samples"
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError("it is neither HDF5 nor the output of ferry bench --json") from error
    return [
        partial(_draw, *topic, measure) for measure in MEASURES for topic in topics.items()
    ], note
