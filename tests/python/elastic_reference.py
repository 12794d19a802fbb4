"""k-Wave's elastic equations in plain float64 NumPy, with every part of every field kept whole."""

import itertools

import numpy as np

import reference
from kwave_file import axes_of, field_shape


def march(data, grid):
    """Yields the pressure, the velocities and the stresses after each step."""
    axes, dt, viscous = axes_of(data), data["dt"], data["absorbing_flag"]
    pairs = list(itertools.product(axes, repeat=2))

    def stress(a, b):
        return "s" + min(a, b) + max(a, b)

    def offsets(name):
        return "" if name[1:] in ("xx", "yy", "zz") else name[1:]

    def derivative(b, name, values):
        k = grid.k[b]
        factor = 1j * k * np.exp((-0.5j if b in offsets(name) else 0.5j) * k * data[f"d{b}"])
        axis = reference.DIMENSION[b]
        return np.fft.ifft(factor * np.fft.fft(values, axis=axis), axis=axis).real

    names = [f"u{a}" for a in axes] + sorted({stress(a, b) for a, b in pairs})
    parts = {
        name: {b: np.zeros(field_shape(data)) for b in axes if len(offsets(name)) < 2 or b in name}
        for name in names
    }

    def total(name):
        return sum(parts[name].values())

    def advance(name, b, rate):
        damping = 1.0
        for c in axes:
            table = f"{'' if c == b else 'm'}pml_{c}{f'_sg{c}' if c in offsets(name) else ''}"
            damping = damping * reference.along(c, np.ravel(data[table]))
        parts[name][b] = damping * (damping * parts[name][b] + dt * rate)

    def inject(name, step, targets):
        if step >= data[f"{name}_source_flag"]:
            return
        index = data[f"{name[0]}_source_index"].ravel() - 1
        row = data[f"{name}_source_input"].reshape(data[f"{name}_source_flag"], -1)[step]
        holds = data[f"{name[0]}_source_mode"] == 0
        for b, part in parts[name].items():
            if b in targets:
                part.flat[index] = row if holds else part.flat[index] + row
            elif holds and data.get("u_source_whole"):
                part.flat[index] = 0

    for step in range(data["Nt"]):
        accelerations = dict.fromkeys(axes, 0.0)
        for a, b in pairs:
            rate = derivative(b, stress(a, b), total(stress(a, b))) / data[f"rho0_sg{a}"]
            accelerations[a] = accelerations[a] + rate
            advance(f"u{a}", b, rate)
        for a in axes:
            free = total(f"u{a}")
            inject(f"u{a}", step, a)
            if data.get("u_source_whole") and data.get("u_source_mode") == 0:
                accelerations[a] = accelerations[a] + (total(f"u{a}") - free) / dt
        laws = [("lambda", "mu", {a: total(f"u{a}") for a in axes})]
        laws += [("chi", "eta", accelerations)] if viscous else []
        rates = {}
        for first, second, motion in laws:
            for a, b in pairs:
                slope = derivative(b, f"u{a}", motion[a])
                if a == b:
                    terms = {stress(c, c): data[first] + 2 * (c == a) * data[second] for c in axes}
                else:
                    terms = {stress(a, b): data[f"{second}_sg{stress(a, b)[1:]}"]}
                for name, modulus in terms.items():
                    rates[name, b] = rates.get((name, b), 0.0) + modulus * slope
        for (name, b), rate in rates.items():
            advance(name, b, rate)
        for name in names[len(axes) :]:
            inject(name, step, axes)
        pressure = -sum(total(stress(a, a)) for a in axes) / len(axes)
        yield {"p": pressure} | {name: total(name) for name in names}


def solve(path, flags=()):
    """As `reference.solve`, but the stresses count towards the peak that errors are held to."""
    stresses = [0.0]

    def without_stresses(data, grid):
        for fields in march(data, grid):
            stresses.extend(np.abs(v).max() for name, v in fields.items() if name[0] == "s")
            yield {name: v for name, v in fields.items() if name[0] != "s"}, None, None

    solution = reference.solve(path, flags, march=without_stresses)
    solution.peak_pressure = max(solution.peak_pressure, *stresses)
    return solution
