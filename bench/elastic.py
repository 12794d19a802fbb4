#!/usr/bin/env python3
"""Times elastic waves in a head of five materials, beside k-Wave's algorithm in plain CuPy.

usage: elastic.py [--grid NX NY NZ] [--steps N] [--numpy] [--keep FOLDER] 'SONOTILE'

SONOTILE is the command of the binary. A first short run compiles its kernels, and gives the result
that the other solver must match. Needs numpy and h5py, and CuPy unless --numpy puts NumPy in its
place.
"""

import argparse
import importlib
import itertools
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import race
import workloads

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
import kwave_file as kw

SPACING, FREQUENCY, COMPARED_STEPS = 0.5e-3, 400e3, 20
# The two speeds, the density and the two losses, from the outside in. The skull has three layers.
TISSUES = np.array(
    [
        (1500, 0, 1000, 0, 0),
        (1610, 0, 1090, 0.8, 0),
        (2800, 1500, 1850, 8, 20),
        (2300, 1200, 1700, 16, 30),
        (2800, 1500, 1850, 8, 20),
        (1560, 0, 1040, 1.2, 0),
    ]
)
PAIRS = list(itertools.product("xyz", repeat=2))


def head(grid: workloads.Grid, steps: int, absorbing: bool) -> kw.Datasets:
    """A disc of sources touches the skull, so that the compared steps have shear in them."""
    x, y, z = (axis / points for axis, points in zip(workloads.axes(grid), grid, strict=True))
    radius = np.sqrt(x * x + y * y + z * z)
    labels = np.digitize(-radius, [-0.42, -0.40, -0.39, -0.37, -0.36])
    speed, shear_speed, density, *losses = (column[labels] for column in TISSUES.T)
    layer = min(workloads.PML, min(grid) // 4)
    data = kw.problem(grid, steps, layer, SPACING, cfl=0.1 * 1500 / 2800) | {"c_ref": 2800.0}
    data = kw.elastic(
        data, speed, shear_speed, density, (losses[0], losses[1]) if absorbing else None
    )
    disc = (z == z.ravel()[round(0.1 * grid[2])]) & (x * x + y * y < 0.2**2)
    signal = 1e4 * np.sin(2 * np.pi * FREQUENCY * data["dt"] * np.arange(steps))
    return data | kw.stress_source(workloads.indices(disc), sxx=signal, syy=signal, szz=signal)


class ArrayWave:
    """The step of pstdElastic3D in an array library, in float32: 24 split fields, a complex
    transform each way for a derivative, and one multiplication for each damping profile."""

    def __init__(self, xp: Any, data: kw.Datasets) -> None:
        self.xp, self.dt, self.viscous = xp, float(data["dt"]), bool(data["absorbing_flag"])
        self.maps = {
            name: xp.asarray(values, "f4")
            for name, values in data.items()
            if name.startswith(
                ("lambda", "mu", "chi", "eta", "rho0_", "pml", "mpml", "sxx_source_i")
            )
        }
        self.points = xp.asarray(np.asarray(data["s_source_index"], np.int64) - 1)
        self.factors = {}
        for a, sign in itertools.product("xyz", (1, -1)):
            k = 2 * np.pi * np.fft.fftfreq(data[f"N{a}"], SPACING)
            factor = xp.asarray(1j * k * np.exp(0.5j * sign * k * SPACING), "c8")
            self.factors[a, sign] = self.along(a, factor)
        parts = [(f"u{a}", b) for a, b in PAIRS] + [(f"s{a}{a}", b) for a, b in PAIRS]
        parts += [(self.stress(a, b), b) for a, b in PAIRS if a != b]
        self.parts = {part: xp.zeros(kw.field_shape(data), "f4") for part in parts}

    @staticmethod
    def along(a: str, values: Any) -> Any:
        return values.reshape([-1 if b == a else 1 for b in "zyx"])

    @staticmethod
    def stress(a: str, b: str) -> str:
        return "s" + min(a, b) + max(a, b)

    @staticmethod
    def is_offset(name: str, a: str) -> bool:
        return name[1:].count(a) == 1

    def total(self, name: str) -> Any:
        first, *others = (part for (own, _), part in self.parts.items() if own == name)
        return sum(others, first)

    def derivative(self, b: str, name: str, values: Any) -> Any:
        factor, axis = self.factors[b, -1 if self.is_offset(name, b) else 1], "zyx".index(b)
        return self.xp.fft.ifft(factor * self.xp.fft.fft(values, axis=axis), axis=axis).real

    def advance(self, name: str, b: str, rate: Any) -> None:
        def damped(values: Any) -> Any:
            for c in "xyz":
                table = ("pml_" if c == b else "mpml_") + c + f"_sg{c}" * self.is_offset(name, c)
                values = self.along(c, self.maps[table]) * values
            return values

        self.parts[name, b] = damped(damped(self.parts[name, b]) + self.dt * rate)

    def step(self, number: int) -> None:
        maps = self.maps
        stresses = {name: self.total(name) for name in {self.stress(a, b) for a, b in PAIRS}}
        forces = {
            (a, b): self.derivative(b, self.stress(a, b), stresses[self.stress(a, b)])
            for a, b in PAIRS
        }
        for a, b in PAIRS:
            self.advance(f"u{a}", b, forces[a, b] / maps[f"rho0_sg{a}"])
        for a in "xyz":
            velocity = self.total(f"u{a}")
            if self.viscous:
                gain = (forces[a, "x"] + forces[a, "y"] + forces[a, "z"]) / maps[f"rho0_sg{a}"]
            for b in "xyz":
                e = self.derivative(b, f"u{a}", velocity)
                r = self.derivative(b, f"u{a}", gain) if self.viscous else None
                if a != b:
                    edge = "_sg" + self.stress(a, b)[1:]
                    rate = maps["mu" + edge] * e
                    self.advance(
                        self.stress(a, b), b, rate if r is None else rate + maps["eta" + edge] * r
                    )
                    continue
                for c in "xyz":
                    rate = (maps["lambda"] + 2 * maps["mu"] if c == a else maps["lambda"]) * e
                    if r is not None:
                        rate = rate + (maps["chi"] + 2 * maps["eta"] if c == a else maps["chi"]) * r
                    self.advance(f"s{c}{c}", b, rate)
        for a, b in PAIRS:
            self.parts[f"s{a}{a}", b].reshape(-1)[self.points] += maps["sxx_source_input"][
                0, number
            ]

    def pressure(self) -> Any:
        return -(self.total("sxx") + self.total("syy") + self.total("szz")) / 3


def time_arrays(xp: Any, data: kw.Datasets, expected: Any) -> tuple[float, float]:
    """The ms of a step, and the difference from the `expected` pressure over its peak."""
    wave = ArrayWave(xp, data)
    wave.step(0)
    float(wave.pressure().max())  # Waits for the device.
    start = time.perf_counter()
    for number in range(1, COMPARED_STEPS):
        wave.step(number)
    if xp is not np:
        xp.cuda.Device().synchronize()
    milliseconds = 1e3 * (time.perf_counter() - start) / (COMPARED_STEPS - 1)
    difference = float(xp.abs(wave.pressure() - xp.asarray(expected)).max())
    return milliseconds, difference / np.abs(expected).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("solver")
    parser.add_argument("--grid", type=int, nargs=3, default=(256, 256, 256))
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--numpy", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the inputs")
    options = parser.parse_args()
    grid, steps = tuple(options.grid), max(options.steps, COMPARED_STEPS)
    points = float(np.prod(grid))
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "output.h5")

        def run(source: Path, flags: str, steps: int) -> dict[str, float]:
            result.unlink(missing_ok=True)
            return race.run(options.solver, source, result, f"{flags} --benchmark {steps}", steps)

        # What CUDA takes for itself shows in a run that holds almost nothing.
        small = kw.write_input(Path(folder, "small.h5"), head((16, 16, 16), steps, False))
        context = run(small, "-p", 5 * steps)["gpu_mib"]
        runs = []
        for title, absorbing in (("lossless", False), ("absorbing", True)):
            data = head(grid, steps, absorbing)
            source = kw.write_input(Path(options.keep or folder, f"{title}.h5"), data)
            run(source, "-p --p_final", COMPARED_STEPS)
            expected = kw.read_datasets(result)["p_final"]
            runs.append((title, data, expected, run(source, "-p", steps)))

    # Only now, so that the memory above is the solver's alone.
    xp = np if options.numpy else importlib.import_module("cupy")
    print(
        "| Medium | ms a step | ps a point | GPU bytes a point "
        f"| {xp.__name__}, ms a step | Ratio | Difference |"
    )
    print("|---|---|---|---|---|---|---|")
    for title, data, expected, found in runs:
        ours, memory = found["ms_per_step"], (found["gpu_mib"] - context) * 2**20 / points
        theirs, difference = time_arrays(xp, data, expected)
        print(
            f"| {title} | {ours:.3g} | {1e9 * ours / points:.0f} | {memory:.0f} | {theirs:.3g} "
            f"| {theirs / ours:.1f} | {difference:.0e} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
