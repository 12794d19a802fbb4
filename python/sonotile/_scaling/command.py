"""Checks a split against one GPU, and measures strong and weak scaling.

    sonotile scaling --counts 1,2,4,8 'sonotile --gpus all --slabs {n}'
    sonotile scaling --counts 8,16,32 --folder /scratch/me 'srun -n {n} sonotile'

{n} stands for each count, and for 1 in the check. Strong scaling keeps the grid. Weak scaling
doubles z and y in turn, so that a slab keeps its points. Efficiency is relative to the first count.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from sonotile._files import replacing
from sonotile._scaling.problem import PERIOD, Size, write_input
from sonotile._scaling.report import HEADING, Row, draw
from sonotile._scaling.runs import RunError, final_pressure, time_steps

_CHECK_STEPS = 80
"""Enough for a pulse to cross half a period."""
_EXACT_LIMIT, _LOCAL_LIMIT = 1e-4, 2e-2


def _counts(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sonotile scaling",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command")
    parser.add_argument("--counts", required=True, type=_counts, metavar="N,N")
    parser.add_argument(
        "--grid", type=int, nargs=3, default=[512, 512, 512], metavar="N", help="default: 512 each"
    )
    parser.add_argument("--steps", type=int, default=200, help="default: 200")
    parser.add_argument("--only", choices=["check", "strong", "weak"])
    parser.add_argument("--folder", default=".", help="for the files; every node must see it")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("-o", type=Path, default=Path("scaling.png"), dest="picture")
    args = parser.parse_args(arguments)
    if "{n}" not in args.command:
        parser.error("the command has no {n}")
    if args.counts != sorted(set(args.counts)) or min(args.counts[0], args.steps) < 1:
        parser.error("--counts must rise, and they and --steps must be positive")
    if min(args.grid) < PERIOD:
        parser.error(f"--grid needs at least {PERIOD} points along each axis")
    if not Path(args.folder).is_dir():
        parser.error(f"--folder {args.folder} is no folder")
    for path in filter(None, (args.picture, args.json)):
        if not path.resolve().parent.is_dir():
            parser.error(f"the folder of {path} does not exist")
    return args


def weak_size(size: Size, growth: float) -> Size:
    nx, ny, nz = size
    along_y = 2 ** (int(np.log2(growth)) // 2)
    return nx, ny * along_y, round(nz * growth / along_y)


def _check(command: str, counts: list[int], source: Path) -> None:
    """On a grid that one GPU holds, with a period for each slab."""
    write_input(source, (PERIOD, 2 * PERIOD, PERIOD * max(2, counts[-1])), _CHECK_STEPS)
    expected, _ = final_pressure(command, 1, source)
    for count in (count for count in counts if count > 1):
        actual, is_exact = final_pressure(command, count, source)
        difference = np.abs(actual - expected).max() / np.abs(expected).max()
        kind = "exact" if is_exact else "local"
        found = f"{count} {kind} slabs differ from one by {difference:.1e} of the peak"
        if not difference <= (_EXACT_LIMIT if is_exact else _LOCAL_LIMIT):
            raise RunError(f"{found}, which is too much")
        print(found, flush=True)


def _measure(args: argparse.Namespace, test: str, source: Path) -> Iterator[Row]:
    costs, written = [], None
    for count in args.counts:
        size = weak_size(args.grid, count / args.counts[0] if test == "weak" else 1)
        if size != written:
            write_input(source, written := size, args.steps)
        timing = time_steps(args.command, count, source, args.steps)
        costs.append(timing.ms_per_step * count / np.prod(size, dtype=float))
        yield Row(test, count, size, timing, costs[0] / costs[-1])


def _save(args: argparse.Namespace, rows: list[Row]) -> None:
    with replacing(args.picture) as pending:
        draw(rows).savefig(pending)
    if args.json:
        with replacing(args.json) as pending:
            pending.write_text(json.dumps([asdict(row) for row in rows], indent=1))


def main(arguments: list[str]) -> int:
    args = _parse(arguments)
    rows: list[Row] = []
    try:
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            source = Path(folder, "input.h5").resolve()
            if args.only in (None, "check"):
                _check(args.command, args.counts, source)
            for test in (test for test in ("strong", "weak") if args.only in (None, test)):
                for row in _measure(args, test, source):
                    print(row if rows else f"{HEADING}\n{row}", flush=True)
                    rows.append(row)
                    # A larger count may fail, or outlast the job.
                    _save(args, rows)
    except (RunError, OSError, ValueError) as error:
        print(f"sonotile: error: {error}", file=sys.stderr)
        return 1
    return 0
