"""Small random problems in which every feature that is switched on changes the result clearly."""

import math
from dataclasses import dataclass

import numpy as np

import kwave_file as kw
import steady_reference
from reference import OUTPUT_FLAGS, WATER_IMPEDANCE

PRESSURE = 1e7  # Pa; enough for the nonlinear terms to reach a percent.
MAX_POINTS = 60_000
SIZES = {
    "tiny": [1, 2, 3, 4, 5],
    "power of two": [8, 16, 32, 64, 128, 256],
    "smooth": [6, 10, 12, 18, 20, 24, 28, 30, 36, 40, 42, 48, 54, 60, 72, 96, 100, 120, 144, 210],
    "odd": [7, 9, 15, 21, 25, 27, 33, 35, 45, 49, 63, 75, 81, 125],
    "awkward": [11, 13, 17, 19, 22, 23, 26, 29, 31, 34, 37, 43, 47, 106, 121, 169, 221, 254],
    "large prime": [53, 59, 67, 71, 97, 101, 127, 131, 257],
}


@dataclass
class RandomProblem:
    data: dict
    flags: list

    def __str__(self):
        def brief(value):
            return f"{float(value):.4g}" if np.ndim(value) == 0 else str(list(np.shape(value)))

        datasets = ", ".join(
            f"{name}={brief(value)}" for name, value in self.data.items() if value is not None
        )
        return f"{datasets}\n{' '.join(self.flags)}"


def random_size(rng, dimensions):
    while True:
        size = [int(rng.choice(SIZES[rng.choice(list(SIZES))])) for _ in range(dimensions)]
        if 4 <= math.prod(size) <= MAX_POINTS and size[2:] != [1]:
            return size


def random_map(rng, shape, low, high):
    """A scalar, a uniform field, a few boxes of constant material, or noise."""
    kind = rng.choice(["scalar", "uniform", "boxes", "noise"], p=[0.3, 0.1, 0.3, 0.3])
    if kind == "scalar":
        return rng.uniform(low, high)
    if kind == "noise":
        return rng.uniform(low, high, shape)
    field = np.full(shape, rng.uniform(low, high))
    for _ in range(rng.integers(1, 5) if kind == "boxes" else 0):
        x1, y1, z1, x2, y2, z2 = _cuboid(rng, shape)
        field[z1 - 1 : z2, y1 - 1 : y2, x1 - 1 : x2] = rng.uniform(low, high)
    return field


def _cuboid(rng, shape):
    low, high = np.sort(rng.integers(1, np.add(shape[::-1], 1), (2, 3)), axis=0)
    return [*low, *high]


def random_points(rng, shape):
    """Distinct indices in any order: one, a few, or a large share of the grid."""
    total = math.prod(shape)
    count = rng.choice([1, rng.integers(2, 40), total // 3 + 1], p=[0.15, 0.6, 0.25])
    return 1 + rng.choice(total, min(count, total), replace=False)


def _medium(rng, data):
    shape, axes = kw.field_shape(data), kw.axes_of(data)
    medium = {"c0": random_map(rng, shape, 1400, 1900)} | kw.density(
        random_map(rng, shape, 900, 1600), axes
    )
    medium["c_ref"] = np.max(medium["c0"]) * rng.choice([1.0, 0.9])
    if np.ndim(medium["rho0"]) and rng.random() < 0.3:
        # The staggered densities are to be used as stored, even if they are not the means.
        medium |= {f"rho0_sg{a}": rng.uniform(900, 1600, shape) for a in axes}
    if rng.random() < 0.5:
        medium |= {"nonlinear_flag": 1, "BonA": random_map(rng, shape, 4, 12)}
    if absorbing := rng.choice([0, 2] if data["axisymmetric_flag"] else [0, 1, 1, 2]):
        power = rng.choice([rng.uniform(0.5, 0.85), rng.uniform(1.15, 2.4), 1.5, 2.0])
        medium |= {"absorbing_flag": absorbing, "alpha_coeff": random_map(rng, shape, 0.5, 4)}
        medium["alpha_power"] = 2.0 if absorbing == 2 else power
    if rng.random() < 0.15 and not data["axisymmetric_flag"]:
        medium["nonuniform_grid_flag"] = 1
        for a in axes:
            for name in (f"d{a}ud{a}n", f"d{a}ud{a}n_sg{a}"):
                medium[name] = rng.uniform(0.8, 1.1, data[f"N{a}"])
    return medium


def _sources(rng, data):
    shape, steps = kw.field_shape(data), data["Nt"]

    def signal(amplitude, points, many):
        length = rng.integers(2, steps + 4)  # It may end before the run does, or after.
        return amplitude * rng.uniform(-1, 1, (length, len(points)) if many else length)

    sources = {}
    while not sources:
        if rng.random() < 0.4:
            sources |= kw.initial_pressure(PRESSURE * rng.uniform(-1, 1, shape))
        if rng.random() < 0.5:
            points = random_points(rng, shape)
            values = signal(PRESSURE / 1500**2 / 3, points, rng.random() < 0.5)
            sources |= kw.pressure_source(points, values, rng.integers(3))
        points, many = random_points(rng, shape), rng.random() < 0.5
        driven = [f"u{a}" for a in kw.axes_of(data) if rng.random() < 0.3]
        if driven:
            signals = {name: signal(PRESSURE / WATER_IMPEDANCE, points, many) for name in driven}
            sources |= kw.velocity_source(points, rng.integers(3), **signals)
        if rng.random() < 0.25:
            delays = rng.integers(1, 6, len(points))
            drive = rng.uniform(-1, 1, rng.integers(1, steps + 4) + delays.max())
            sources |= kw.transducer(points, drive * PRESSURE / WATER_IMPEDANCE, delays)
    return sources


def random_sensors(rng, shape):
    if rng.random() < 0.4:
        return kw.cuboid_sensor([_cuboid(rng, shape) for _ in range(rng.choice([1, 2, 3, 11]))])
    points = random_points(rng, shape)
    return {"sensor_mask_index": np.append(points, rng.choice(points, rng.integers(3)))}


def _steady_flags(rng, samples, dt):
    wanted = [flag for flag in steady_reference.FLAGS if rng.random() < 0.6]
    harmonics = min(rng.integers(1, 3), (samples - 2) // 2)
    if harmonics < 1 or rng.random() < 0.2:
        return [flag for flag in wanted if "amp" not in flag]
    period = rng.uniform(2 * harmonics + 1, samples + 1)
    return [*wanted, "--frequency", str(1 / (period * dt)), "--harmonics", str(harmonics)]


def _flags(rng, data):
    share = rng.choice([0.1, 0.4, 1.0])
    flags, first = [flag for flag in OUTPUT_FLAGS if rng.random() < share], 1
    if rng.random() < 0.5:
        first = rng.integers(1, data["Nt"] + 1)
    if rng.random() < 0.5:
        flags += _steady_flags(rng, data["Nt"] - max(first, 2) + 1, data["dt"])
    if first > 1 or "--frequency" in flags:
        # Noise never settles, so it is fitted only in a window that the user has chosen.
        flags += ["-s", str(max(first, 2))]
    modes = ["full", "no_dispersion", "no_absorption"]
    return [*flags, "--alpha_mode", rng.choice(modes, p=[0.7, 0.15, 0.15])]


def random_problem(seed, axisymmetric=False):
    rng = np.random.default_rng(seed)
    size = random_size(rng, 2 if axisymmetric else rng.choice([2, 3, 3]))
    layers = [0 if rng.random() < 0.25 else rng.integers(min(n // 2, 10) + 1) for n in size]
    spacing = rng.uniform(0.8e-3, 1.3e-3, len(size) if rng.random() < 0.5 else None)
    data = kw.problem(size, int(rng.integers(2, 15)), layers, spacing, cfl=0.2)
    data |= {f"pml_{a}_alpha": rng.uniform(1, 4) for a in kw.axes_of(data)}
    data["axisymmetric_flag"] = int(axisymmetric)
    data |= _medium(rng, data) | _sources(rng, data) | random_sensors(rng, kw.field_shape(data))
    return RandomProblem(data, _flags(rng, data))
