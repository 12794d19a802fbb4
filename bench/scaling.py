#!/usr/bin/env python3
"""Measures strong and weak scaling on the `layers` workload.

    scaling.py --counts 1,2,4,8 'sonotile --gpus all --slabs {n}'
    scaling.py --counts 8,16,32 --folder /scratch/me 'srun -n {n} sonotile --decomposition local'

{n} stands for each count. Strong scaling keeps the grid; weak scaling gives each GPU or rank as
many z planes as it has at the first count. Efficiency is relative to the first count.
Needs numpy and h5py.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import h5py
import workloads

PERIOD = 32


@dataclass(frozen=True)
class Timing:
    ms_per_step: float
    waiting_ms: float
    transport: str
    decomposition: str


def write_input(path: Path, grid: workloads.Grid, steps: int) -> None:
    """Repeats a few planes along z, so that a grid too large for this host can be written."""
    nx, ny, nz = grid
    workloads.write(str(path), workloads.WORKLOADS["layers-512"], (nx, ny, PERIOD), steps)
    with h5py.File(path, "r+") as file:
        file["Nz"][...] = nz
        for name in [name for name in file if file[name].shape == (PERIOD, ny, nx)]:
            planes, attributes = file[name][...], dict(file[name].attrs)
            del file[name]
            field = file.create_dataset(name, (nz, ny, nx), planes.dtype)
            field.attrs.update(attributes)
            for z in range(0, nz, PERIOD):
                field[z : z + PERIOD] = planes[: nz - z]


def measure(command: str, count: int, source: Path, steps: int) -> Timing:
    output = source.with_name("output.h5")
    words = [word.replace("{n}", str(count)) for word in shlex.split(command)]
    words += ["-i", str(source), "-o", str(output)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{shlex.join(words)} failed:\n{done.stderr[-2000:]}")
    with h5py.File(output) as file:
        text = {name: value.decode() for name, value in file.attrs.items()}
    if f" {count} slab" not in text["decomposition"]:
        sys.exit(f"{shlex.join(words)} was to use {count} slabs, but ran {text['decomposition']}")

    def per_step(name: str) -> float:
        return 1e3 * float(text[name].strip().rstrip("s")) / steps

    loop, waiting = per_step("simulation_phase_execution_time"), per_step("waiting_time")
    if loop == 0:
        sys.exit("the run was too short to time; give more --steps")
    return Timing(loop, waiting, text["transport"], text["decomposition"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command")
    parser.add_argument(
        "--counts", required=True, type=lambda text: [int(n) for n in text.split(",")]
    )
    parser.add_argument("--grid", type=int, nargs=3, default=[512, 512, 512], metavar="N")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--only", choices=["strong", "weak"])
    parser.add_argument("--folder", default=".", help="for the files; every node must see it")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    args = parser.parse_args()
    if "{n}" not in args.command:
        parser.error("the command has no {n}")
    if args.counts != sorted(args.counts) or min(args.counts[0], args.steps) < 1:
        parser.error("--counts must rise, and they and --steps must be positive")
    if min(args.grid) < PERIOD:
        parser.error(f"--grid needs at least {PERIOD} points along each axis")
    return args


def main() -> None:
    args = parse_arguments()
    nx, ny, nz = args.grid
    rows = []
    print("test    count      Nz   ms/step   waiting  efficiency  transport")
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        source, written = Path(folder, "input.h5").resolve(), 0
        for test in [args.only] if args.only else ["strong", "weak"]:
            costs = []
            for count in args.counts:
                planes = nz if test == "strong" else nz * count // args.counts[0]
                if planes != written:
                    write_input(source, (nx, ny, planes), args.steps)
                    written = planes
                timing = measure(args.command, count, source, args.steps)
                costs.append(timing.ms_per_step * count / planes)
                efficiency = costs[0] / costs[-1]
                print(
                    f"{test:6} {count:6} {planes:7} {timing.ms_per_step:9.3f}"
                    f" {timing.waiting_ms:9.3f} {efficiency:11.0%}  {timing.transport}",
                    flush=True,
                )
                row = {"test": test, "count": count, "grid": [nx, ny, planes]}
                rows.append(row | asdict(timing) | {"efficiency": efficiency})
                if args.json:
                    args.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
