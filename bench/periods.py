#!/usr/bin/env python3
"""Runs a solver that steps in time and Sonotile's --steady side by side: the time of a period.

usage: periods.py [--grid NX NY NZ] [--steps N] [--tolerance SHARE] [--max_periods N]
                  'BASELINE' 'SONOTILE'

The workload is skull. Each solver is a binary, with flags if it needs any. The baseline runs only
--steps steps. Times come from the output file's simulation_phase_execution_time.
"""

import argparse
import json
import math
import shlex
import subprocess
import tempfile
from pathlib import Path

import h5py
import race
import workloads


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    workload = workloads.WORKLOADS["skull"]
    parser.add_argument("baseline")
    parser.add_argument("sonotile")
    parser.add_argument("--grid", type=int, nargs=3, default=workload.grid)
    parser.add_argument("--steps", type=int, default=workload.steps)
    parser.add_argument("--tolerance", type=float, default=1e-2)
    parser.add_argument("--max_periods", type=int)
    args = parser.parse_args()

    steady = f"--steady --tolerance {args.tolerance}"
    if args.max_periods:
        steady += f" --max_periods {args.max_periods}"
    with tempfile.TemporaryDirectory() as folder:
        source, stepped, settled = (Path(folder, f"{n}.h5") for n in ("in", "stepped", "settled"))
        workloads.write(str(source), workload, args.grid, workload.steps)
        race.solve(args.baseline, source, stepped, f"--p_max --benchmark {args.steps}")
        race.solve(args.sonotile, source, settled, f"--p_max {steady}")
        binary, *flags = shlex.split(f"{args.sonotile} --p_max {steady} --json")
        memory = json.loads(subprocess.check_output([binary, "check", source, *flags]))[
            "bytes_per_gpu"
        ][1]
        with h5py.File(settled) as file:
            periods, error = file["steady_periods"][:].item(), file["steady_error"][:].item()
        theirs = race.ms_per_step(stepped, args.steps) * workloads.STEPS_PER_PERIOD
        ours = race.ms_per_step(settled, periods)
    print(f"A period takes {theirs:.1f} ms and {ours:.2f} ms, a ratio of {theirs / ours:.1f}.")
    print(
        f"{periods} periods took {periods * ours / 1e3:.1f} s, and left an error of {error:.1e}, "
        f"in {memory / math.prod(args.grid):.1f} bytes a point."
    )


if __name__ == "__main__":
    main()
