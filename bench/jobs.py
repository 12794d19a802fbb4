#!/usr/bin/env python3
"""Runs whole jobs side by side: in k-wave-python with a solver's binary, and in Sonotile.

usage: jobs.py [--only NAME,NAME] [--small] [--peer_shots N] SOLVER [SOLVER ...]

A solver is the path of a binary for k-wave-python, or the word sonotile for the Python interface.
Each job is one process, from Python's start to its saved result. Ratios are the first solver's
figure over each other's. Each job begins with an empty kernel cache, so sonotile named twice first
compiles and then does not. job_cases.py defines the jobs.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import job_cases
import numpy as np
from numpy.lib.npyio import NpzFile


def measure(arguments: list[str], cache: Path) -> tuple[float, float]:
    """The seconds and the peak MiB of a job's process, or of its largest child."""
    start = time.perf_counter()
    env = os.environ | {"XDG_CACHE_HOME": str(cache)}
    child = os.posix_spawn(sys.executable, [sys.executable, job_cases.__file__, *arguments], env)
    _, status, usage = os.wait4(child, 0)
    if status != 0:
        sys.exit(f"{' '.join(arguments[:2])} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def shots_in(result: NpzFile) -> job_cases.Array:
    return np.stack([result[name] for name in result if name.startswith("arr_")])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("solvers", nargs="+")
    parser.add_argument("--only", default=",".join(job_cases.JOBS))
    parser.add_argument("--small", action="store_true", help="a few seconds' worth, as a trial")
    parser.add_argument(
        "--peer_shots",
        type=int,
        default=sys.maxsize,
        help="k-wave-python runs only so many, and the time of the others is extrapolated",
    )
    args = parser.parse_args()
    options = [str(args.peer_shots), *["--small"] * args.small]

    print("job    solver   wall s   ratio  stepping  host MiB   ratio  difference")
    for name in args.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{index}.npz") for index in range(len(args.solvers))]
            # All run before any result is loaded, since a child starts with this process's peak.
            figures = [
                measure([name, solver, str(path), *options], Path(folder))
                for solver, path in zip(args.solvers, paths, strict=True)
            ]
            results = [np.load(path) for path in paths]
            expected, baseline = shots_in(results[0]), figures[0][0] + results[0]["left_out"]
            for index, ((wall, memory), result) in enumerate(zip(figures, results, strict=True)):
                gap = [a - b for a, b in zip(shots_in(result), expected, strict=False)]
                error = np.linalg.norm(gap) / np.linalg.norm(expected[: len(gap)])
                whole = wall + result["left_out"]
                print(
                    f"{name:6} {index:6} {whole:8.2f} {baseline / whole:7.1f}"
                    f" {result['stepping'] / wall:9.0%} {memory:9.0f} {figures[0][1] / memory:7.1f}"
                    f"  {error:.1e}" + f"  extrapolated from {wall:.1f} s" * bool(whole > wall),
                    flush=True,
                )


if __name__ == "__main__":
    main()
