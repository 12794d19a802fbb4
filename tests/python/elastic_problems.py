"""Elastic problems for the tests."""

import itertools

import numpy as np

import kwave_file as kw
from random_problem import RandomProblem, random_map, random_points, random_sensors, random_size
from reference import OUTPUT_FLAGS, WATER_IMPEDANCE

# The speeds of sound and of shear, and the density.
WATER, BONE, STEEL, AIR = (1500, 0, 1000), (2800, 1500, 1850), (5900, 3200, 7850), (343, 0, 1.2)
STRESS = 1e6


def maps_of(labels, *materials):
    return tuple(np.array(column, float)[labels * 1] for column in zip(*materials, strict=True))


def solid(size, material=BONE, steps=10, pml=2, cfl=0.1, **options):
    """`material` holds numbers or maps. The CFL number is that of its greatest speed."""
    fastest = float(np.max(material[0]))
    data = kw.problem(size, steps, pml, cfl=cfl * 1500 / fastest) | {"c_ref": fastest}
    return kw.elastic(data, *material, **options)


def random_problem(seed):
    rng = np.random.default_rng([seed, 20])
    size = random_size(rng, rng.choice([2, 3, 3]))
    while np.prod(size) > 20_000:
        size = random_size(rng, len(size))
    layers = [0 if rng.random() < 0.25 else rng.integers(min(n // 2, 10) + 1) for n in size]
    spacing = rng.uniform(0.8e-3, 1.3e-3, len(size) if rng.random() < 0.5 else None)
    data = kw.problem(size, int(rng.integers(2, 13)), layers, spacing, cfl=0.07)
    shape, axes = kw.field_shape(data), kw.axes_of(data)
    data |= {"c_ref": 3000.0} | {f"pml_{a}_alpha": rng.uniform(1, 4) for a in axes}

    shear_speed = np.maximum(0, random_map(rng, shape, -500, 1500))
    material = random_map(rng, shape, 2000, 3000), shear_speed, random_map(rng, shape, 900, 1900)
    losses = random_map(rng, shape, 5, 20), random_map(rng, shape, 0, 30)
    ratio = rng.choice([0, 0.1, 0.6])
    data = kw.elastic(data, *material, losses if rng.random() < 0.6 else None, ratio)
    if rng.random() < 0.3:
        # The staggered maps are to be used as stored, each a number or a field.
        data |= {
            f"mu_sg{a}{b}": random_map(rng, shape, 0, 3e9)
            for a, b in itertools.combinations(axes, 2)
        }
        data |= {f"rho0_sg{a}": random_map(rng, shape, 900, 1900) for a in axes}

    def signals(names, amplitude, points):
        columns = (len(points),) if rng.random() < 0.5 else ()
        return {
            name: amplitude * rng.uniform(-1, 1, (rng.integers(1, data["Nt"] + 4), *columns))
            for name in names
            if rng.random() < 0.5
        }

    sources = {}
    while not sources:
        points = random_points(rng, shape)
        names = [f"s{a}{b}" for a, b in itertools.combinations_with_replacement(axes, 2)]
        if rng.random() < 0.7 and (driven := signals(names, STRESS, points)):
            sources |= kw.stress_source(points, rng.integers(2), **driven)
        points = random_points(rng, shape)
        if driven := signals([f"u{a}" for a in axes], STRESS / WATER_IMPEDANCE, points):
            sources |= kw.velocity_source(points, rng.choice([0, 0, 1, 2]), **driven)
            sources["u_source_whole"] = int(rng.random() < 0.3)
    share = rng.choice([0.2, 0.5, 1.0])
    flags = [flag for flag in OUTPUT_FLAGS if rng.random() < share]
    if rng.random() < 0.5:
        flags += ["-s", str(rng.integers(1, data["Nt"] + 1))]
    return RandomProblem(data | sources | random_sensors(rng, shape), flags)
