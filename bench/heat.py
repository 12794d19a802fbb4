#!/usr/bin/env python3
"""Times `sonotile heat` on a perfused head of four tissues, beside the same equations in CuPy.

usage: heat.py [--grid NX NY NZ] [--numpy] [--keep INPUT.h5] 'SONOTILE'

SONOTILE is the command of the binary. The first run compiles its kernels, and the others find them
in the cache. Needs numpy and h5py, and CuPy unless --numpy puts NumPy in its place.
"""

import argparse
import importlib
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import race
import workloads

SPACING = 0.5e-3
BODY = 37.0
# Density, specific heat, conductivity, perfusion, and the heat at the focus, from the outside in.
TISSUES = np.array(
    [
        (1000, 4178, 0.60, 0, 0),
        (1090, 3391, 0.37, 1.93e-3, 2e6),
        (1850, 1793, 0.32, 0.62e-3, 4e7),
        (1046, 3630, 0.51, 9.75e-3, 4e6),
    ],
    np.float32,
)
MAPS = ("density", "specific_heat", "thermal_conductivity", "perfusion_coeff", "Q")
COMPARED_PULSES = 10


def write_head(path: Path, grid: workloads.Grid) -> None:
    """Water around shells of skin and skull, and a beam along z that narrows in the brain."""
    x, y, z = workloads.axes(grid)
    with h5py.File(path, "w") as file:
        for name, text in (("file_type", "input"), ("major_version", "1"), ("minor_version", "2")):
            file.attrs[name] = np.bytes_(text)
        for axis, points in zip("xyz", grid, strict=True):
            file[f"N{axis}"], file[f"d{axis}"] = np.uint64(points), np.float32(SPACING)
        file["T0"] = file["blood_ambient_temperature"] = np.float32(BODY)
        maps = [file.create_dataset(name, grid[::-1], "f4") for name in MAPS]
        for plane, height in enumerate(z.ravel() / grid[2]):
            radius = np.sqrt((x / grid[0]) ** 2 + (y / grid[1]) ** 2 + height**2)[0]
            labels = np.digitize(-radius, [-0.45, -0.42, -0.385])
            width = 4 + 12 * abs(height)
            beam = (4 / width) ** 2 * np.exp(-np.minimum((x * x + y * y)[0] / (2 * width**2), 60))
            for name, dataset, column in zip(MAPS, maps, TISSUES.T, strict=True):
                dataset[plane] = column[labels] * beam if name == "Q" else column[labels]


def set_protocol(path: Path, pulses: int, interval: float, cooling: int) -> int:
    """Pulses that last a tenth of their interval, and cooling in steps of 1 s. Gives the steps."""
    segments = 3 if cooling else 2
    datasets = {
        "segment_steps": np.array([1, 1, cooling][:segments], np.uint64),
        "segment_dt": np.array([0.1 * interval, 0.9 * interval, 1][:segments], np.float32),
        "segment_Q_scale": np.array([1, 0, 0][:segments], np.float32),
        "segment_repeats": np.array([[1, 2, pulses]], np.uint64),
    }
    with h5py.File(path, "r+") as file:
        for name, values in datasets.items():
            file.pop(name, None)
            file[name] = values
    return 2 * pulses + cooling


class ArrayHeat:
    """The step of kWaveDiffusion in an array library, in float32. What depends only on the step's
    length is worked out beforehand."""

    def __init__(self, xp: Any, path: Path, real: bool, shares_transforms: bool) -> None:
        self.xp, self.real, self.shares_transforms = xp, real, shares_transforms
        with h5py.File(path) as file:
            density, heat, self.conductivity, self.perfusion, source = (
                xp.asarray(file[name][()]) for name in MAPS
            )
            lengths = [float(dt) for dt in file["segment_dt"][:2]]
        self.warming, self.shape = 1 / (density * heat), density.shape
        squares, signed = [], []
        for axis, n in enumerate(self.shape):
            k = 2 * np.pi * (np.fft.rfftfreq if real and axis == 2 else np.fft.fftfreq)(n, SPACING)
            along = [-1 if other == axis else 1 for other in range(3)]
            squares.append(xp.asarray(k**2, "f4").reshape(along))
            signed.append(xp.asarray(1j * k * (2 * np.arange(len(k)) != n), "c8").reshape(along))
        reference = float((self.warming * self.conductivity).max())
        self.steps = []
        for dt, scale in zip(lengths, (1, 0), strict=True):
            x = xp.maximum(dt * reference * sum(squares), 1e-20)
            kappa = -xp.expm1(-x) / x
            heating = self.warming * self.filtered(kappa, source) if scale else None
            self.steps.append((dt, kappa, [k * xp.sqrt(kappa) for k in signed], heating))
        self.rise, self.peak, self.dose = (xp.zeros(self.shape, "f4") for _ in range(3))

    def forward(self, field: Any) -> Any:
        return self.xp.fft.rfftn(field) if self.real else self.xp.fft.fftn(field)

    def inverse(self, spectrum: Any) -> Any:
        if self.real:
            return self.xp.fft.irfftn(spectrum, self.shape, axes=(0, 1, 2))
        return self.xp.fft.ifftn(spectrum).real

    def filtered(self, multiplier: Any, field: Any) -> Any:
        return self.inverse(multiplier * self.forward(field))

    def pulse(self) -> None:
        xp = self.xp
        for dt, kappa, derivatives, heating in self.steps:
            if self.shares_transforms:
                spectrum = self.forward(self.rise)
                x, y, z = (
                    d * self.forward(self.conductivity * self.inverse(d * spectrum))
                    for d in derivatives
                )
                spread, corrected = self.inverse(x + y + z), self.inverse(kappa * spectrum)
            else:
                x, y, z = (
                    self.filtered(d, self.conductivity * self.filtered(d, self.rise))
                    for d in derivatives
                )
                spread, corrected = x + y + z, self.filtered(kappa, self.rise)
            change = self.warming * spread - self.perfusion * corrected
            self.rise += dt * (change if heating is None else change + heating)
            self.peak = xp.maximum(self.peak, self.rise)
            excess = self.rise + (BODY - 43)
            self.dose += (
                dt / 60 * (self.rise >= 0) * xp.exp2(xp.where(excess < 0, 2 * excess, excess))
            )


def time_arrays(xp: Any, source: Path, expected: Any, **style: bool) -> tuple[float, float]:
    """The ms of a step, and the difference from `expected` over the peak rise."""
    wait: Callable[[], None] = (lambda: None) if xp is np else xp.cuda.Device().synchronize
    solver = ArrayHeat(xp, source, **style)
    solver.pulse()
    wait()
    start = time.perf_counter()
    for _ in range(COMPARED_PULSES - 1):
        solver.pulse()
    wait()
    milliseconds = 1e3 * (time.perf_counter() - start) / (2 * (COMPARED_PULSES - 1))
    difference = xp.abs(solver.peak + BODY - xp.asarray(expected)).max() / solver.peak.max()
    return milliseconds, float(difference)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("solver")
    parser.add_argument("--grid", type=int, nargs=3, default=(576, 512, 432))
    parser.add_argument("--numpy", action="store_true")
    parser.add_argument("--keep", type=Path, help="where to leave the input of 400 pulses")
    options = parser.parse_args()
    xp = np if options.numpy else importlib.import_module("cupy")
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "input.h5"), Path(folder, "output.h5")
        write_head(source, tuple(options.grid))

        print("| Run | ms a step | Process, s | GPU MiB | Peak rise, K |\n|---|---|---|---|---|")
        figures = []
        for title, pulses, interval, flags in (
            ("400 pulses at 5 Hz, compiling", 400, 0.2, ""),
            ("400 pulses at 5 Hz", 400, 0.2, ""),
            ("8,000 pulses at 100 Hz, with jumps", 8000, 0.01, "--jumps"),
        ):
            steps = set_protocol(source, pulses, interval, cooling=20)
            result.unlink(missing_ok=True)
            found = race.run(f"{options.solver} heat", source, result, flags, steps)
            figures.append(found)
            with h5py.File(result) as file:
                rise = file["T_max"][()].max() - BODY
            step, wall, memory = found["ms_per_step"], found["wall_s"], found["gpu_mib"]
            print(f"| {title} | {step:.3g} | {wall:.1f} | {memory} | {rise:.4f} |", flush=True)

        set_protocol(source, COMPARED_PULSES, 0.2, cooling=0)
        race.solve(f"{options.solver} heat", source, result, "--T_max")
        with h5py.File(result) as file:
            expected = file["T_max"][()]
        print(f"\n| {xp.__name__} | ms a step | Ratio | Difference |\n|---|---|---|---|")
        for title, real, shares in (
            ("The equations as written, with fftn", False, False),
            ("With rfftn", True, False),
            ("With rfftn, and 9 transforms for 14", True, True),
        ):
            step, gap = time_arrays(xp, source, expected, real=real, shares_transforms=shares)
            ratio = step / figures[1]["ms_per_step"]
            print(f"| {title} | {step:.1f} | {ratio:.1f} | {gap:.0e} |", flush=True)
        if options.keep:
            set_protocol(source, 400, 0.2, cooling=20)
            shutil.move(source, options.keep)


if __name__ == "__main__":
    main()
