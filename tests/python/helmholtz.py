"""The steady state's discrete equation, solved directly in float64, and random problems for it.

It shares only the definitions of docs/steady-solver.md with the solver: there is no iteration here.
"""

import functools
from dataclasses import dataclass, field

import numpy as np

import sonotile as st

AIR_LIMIT, AIR_STAND_IN = 10, 100
MODES = ("additive", "dirichlet")


@dataclass
class Problem:
    """Maps and masks have the grid's shape. A source is (quantity, mode, mask, phasors)."""

    grid: st.Grid
    frequency: float
    medium: dict
    sources: list = field(default_factory=list)

    def simulation(self, **options):
        return st.Simulation(self.grid, st.Medium(**self.medium), **{"threads": 1} | options)

    def drive(self):
        return [
            st.PressureSource(mask, phasors, mode=mode)
            if quantity == "p"
            else st.VelocitySource(mask, mode=mode, **{quantity: phasors})
            for quantity, mode, mask, phasors in self.sources
        ]

    def steady(self, tolerance=1e-5, **options):
        return self.simulation(**options).steady(self.drive(), self.frequency, tolerance)


def wavenumber_squared(omega, speed, alpha_coeff, power, mode):
    nepers = alpha_coeff * 100 * (1e-6 * omega / (2 * np.pi)) ** power / (20 * np.log10(np.e))
    beta = 2 * nepers * speed / omega
    slowing = beta * np.tan(np.pi * power / 2) if mode != "no_dispersion" else 0
    return (omega / speed) ** 2 / (1 + 1j * beta * (mode != "no_absorption") - slowing)


def _derivative(points, spacing, shift):
    k = 2 * np.pi * np.fft.fftfreq(points, spacing)
    factor = 1j * k * np.exp(1j * k * spacing * shift)
    return np.fft.ifft(factor[:, None] * np.fft.fft(np.eye(points), axis=0), axis=0).real


def _stretch(points, layer, strength, offset):
    """What the PML multiplies a derivative by."""
    j = np.arange(points)
    depth = np.where(j < layer, layer - j - offset, 0)
    depth = np.where(j >= points - layer, j - (points - layer) + 1 + offset, depth)
    return 1 / (1 - 1j * strength * (depth / max(layer, 1)) ** 4)


def solve(problem):
    """The pressure's phasor on the grid."""
    grid, medium, omega = problem.grid, problem.medium, 2 * np.pi * problem.frequency
    shape = grid.padded_shape

    def padded(values, mode="edge"):
        return np.pad(np.broadcast_to(values, grid.shape), [(n, n) for n in grid.pml], mode)

    def along(axis, matrix):
        parts = [matrix if a == axis else np.eye(n) for a, n in enumerate(shape)]
        return functools.reduce(np.kron, parts)

    def spread(quantity, mode):
        values, where = np.zeros(grid.shape, complex), np.zeros(grid.shape, bool)
        for _, _, mask, phasors in (s for s in problem.sources if s[:2] == (quantity, mode)):
            values[mask] += phasors
            where |= mask
        return padded(values, "constant").ravel(), padded(where, "constant").ravel()

    speed, density, alpha = (
        padded(np.float32(medium.get(name, default))).astype(float)
        for name, default in (("sound_speed", 0), ("density", 1000), ("alpha_coeff", 0))
    )
    air = density < AIR_LIMIT
    usual = np.sort(speed[~air])[(~air).sum() // 2]
    power, mode = medium.get("alpha_power", 2), medium.get("alpha_mode", "no_dispersion")
    matrix = np.diag((wavenumber_squared(omega, speed, alpha, power, mode) / density).ravel())
    force = 2j * omega * spread("p", "additive")[0] / (density * speed * grid.spacing[0]).ravel()

    for axis, (n, d, layer) in enumerate(zip(shape, grid.spacing, grid.pml, strict=True)):
        own = np.where(air, AIR_STAND_IN, density)
        beyond = own.take(np.arange(1, n + 1), axis, mode="clip" if layer else "wrap")
        buoyancy = (2 / (own + beyond)).ravel()
        flow = 2 * speed.ravel() * spread("u" + "xyz"[axis], "additive")[0] / d
        velocity, held = spread("u" + "xyz"[axis], "dirichlet")
        buoyancy[held], flow[held] = 0, 1j * omega * velocity[held]
        strength = grid.pml_alpha[axis] * usual / (omega * d)
        gradient, divergence = (
            along(axis, _stretch(n, layer, strength, offset)[:, None] * _derivative(n, d, shift))
            for offset, shift in ((0.5, 0.5), (0, -0.5))
        )
        matrix += divergence @ (buoyancy[:, None] * gradient)
        force -= along(axis, _derivative(n, d, -0.5)) @ flow

    pressure, held = spread("p", "dirichlet")
    free = ~(held | air.ravel())
    pressure[free] = np.linalg.solve(matrix[free][:, free], -(force + matrix @ pressure)[free])
    return pressure.reshape(shape)[grid.interior]


def random_problem(seed):
    """Any mix of maps, air, periodic axes and sources, on a grid small enough to solve directly."""
    rng = np.random.default_rng(seed)
    dimensions = (2, 3, 2, 3, 1)[seed % 5]
    low, high = {1: (20, 90), 2: (7, 22), 3: (3, 7)}[dimensions]
    shape = tuple(rng.integers(low, high, dimensions))
    layers = [rng.integers(2, 4) if dimensions == 3 else rng.integers(4, 7) for _ in shape]
    pml = [0 if axis > 0 and rng.random() < 0.3 else n for axis, n in enumerate(layers)]
    pml = list(rng.permutation(pml))
    equal = rng.random() < 0.6
    grid = st.Grid(shape, 5e-4 if equal else 5e-4 * rng.uniform(0.7, 1.2, dimensions), pml=pml)

    def some_map(least, most):
        return rng.uniform(least, most, shape if rng.random() < 0.6 else None)

    medium = {"sound_speed": some_map(1400, 2600), "density": some_map(900, 1900)}
    # Without loss, a random medium between periodic faces can ring for too long to test.
    if rng.random() < 0.7 or 0 in pml:
        medium |= {
            "alpha_coeff": some_map(4, 12),
            "alpha_power": rng.choice([2, 1.5, 1.2]),
            "alpha_mode": str(rng.choice(["full", "no_dispersion"])),
        }
    air = np.zeros(shape, bool)
    if dimensions > 1 and rng.random() < 0.3:
        air.flat[rng.choice(air.size, 2)] = True
        medium["density"] = np.where(air, 1.2, medium["density"])
        medium["sound_speed"] = np.where(air, 343, medium["sound_speed"])

    problem = Problem(grid, rng.uniform(4e5, 7e5), medium)
    kinds = [(q, mode) for q in ("p", "ux", "uy", "uz")[: dimensions + 1] for mode in MODES]
    kinds = [kind for kind in kinds if equal or kind != ("p", "additive")]
    for number in rng.choice(len(kinds), rng.integers(1, 3), replace=False):
        mask = np.zeros(shape, bool)
        mask.flat[rng.choice(np.flatnonzero(~air), 1 if dimensions == 1 else 3)] = True
        phasors = rng.normal(size=(mask.sum(), 2)) @ [1, 1j]
        quantity, mode = kinds[number]
        problem.sources.append((quantity, mode, mask, phasors * (1e6 if quantity == "p" else 1)))
    return problem
