#!/usr/bin/env python3
"""Runs two solvers on grids of random sizes, to show that speed does not depend on lucky ones.

usage: grids.py [--smooth N] [--prime N] [--seed N] [--json FILE] 'BASELINE' 'SONOTILE'

The workload is that of layers-256. A smooth grid has no prime factor above 7, and each of the
others has one axis with a prime factor above 31. Needs numpy and h5py.
"""

import argparse
import json
import math
import os
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import race
import workloads
from workloads import Grid

WORKLOAD = workloads.WORKLOADS["layers-256"]
LENGTHS = range(96, 513)
POINTS = range(4_000_000, 24_000_000)
POINT_STEPS = 5e9  # Long enough for the output's timer, which counts hundredths of a second.


def largest_prime_factor(n: int) -> int:
    factor = next(f for f in range(2, n + 1) if n % f == 0)
    return n if factor == n else largest_prime_factor(n // factor)


def random_grid(rng: random.Random, with_prime: bool) -> Grid:
    smooth = [n for n in LENGTHS if largest_prime_factor(n) <= 7]
    awkward = [n for n in LENGTHS if largest_prime_factor(n) > 31]
    while True:
        lengths = [rng.choice(awkward if with_prime else smooth), *rng.choices(smooth, k=2)]
        rng.shuffle(lengths)
        if math.prod(lengths) in POINTS:
            return lengths[0], lengths[1], lengths[2]


def steps_for(grid: Grid) -> int:
    return round(POINT_STEPS / math.prod(grid))


def prepare(folder: Path, grid: Grid, sonotile: str) -> None:
    """Writes the input, and has the kernels compiled."""
    folder.mkdir()
    source = folder / "input.h5"
    workloads.write(str(source), WORKLOAD, grid, steps_for(grid))
    race.solve(sonotile, source, folder / "1.h5", f"{WORKLOAD.flags} --benchmark 2")


def measure(folder: Path, grid: Grid, solvers: list[str]) -> dict[str, object]:
    results = [folder / "0.h5", folder / "1.h5"]
    times = []
    for solver, result in zip(solvers, results, strict=True):
        race.solve(solver, folder / "input.h5", result, WORKLOAD.flags)
        times.append(race.ms_per_step(result, steps_for(grid)))
    error = race.difference(*results)
    print(
        f"{'x'.join(map(str, grid)):12} {times[0]:8.3f} {times[1]:8.3f} {times[0] / times[1]:6.2f}"
        f" {1e9 * times[1] / math.prod(grid):10.0f}  {error:.1e}",
        flush=True,
    )
    smooth = max(map(largest_prime_factor, grid)) <= 7
    return {"grid": grid, "smooth": smooth, "ms_per_step": times, "difference": error}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("solvers", nargs=2)
    parser.add_argument("--smooth", type=int, default=20)
    parser.add_argument("--prime", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--json")
    args = parser.parse_args()

    rng = random.Random(args.seed)
    grids = [random_grid(rng, n >= args.smooth) for n in range(args.smooth + args.prime)]
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(n)) for n in range(len(grids))]
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            list(pool.map(prepare, folders, grids, [args.solvers[1]] * len(grids)))
        print(f"{'grid':12} {'ms/step':>17}  ratio  ps/point  difference")
        rows = [measure(f, grid, args.solvers) for f, grid in zip(folders, grids, strict=True)]
    if args.json:
        Path(args.json).write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
