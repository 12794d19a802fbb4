"""k-Wave's equations in plain float64 NumPy: slow, and sharing nothing with the solver.

Arrays have shape (Nz, Ny, Nx), in 2D too.
"""

import itertools
import math
import re
from dataclasses import dataclass

import h5py
import numpy as np

import steady_reference
from kwave_file import axes_of, field_shape, read_datasets

WATER_IMPEDANCE = 1.5e6
RESULT = re.compile(r"(p|u[xyz]|I[xyz]|Q)(_(?!source)\w+)?(/\d+)?")
DIMENSION = {"z": 0, "y": 1, "x": 2}
REDUCTIONS = ("rms", "max", "min", "max_all", "min_all", "final")
OUTPUT_FLAGS = (
    *(f"--{field}_{kind}" for field in "pu" for kind in ("raw", *REDUCTIONS)),
    "--u_non_staggered_raw",
)


def along(a, values):
    """A vector that varies along axis `a` only."""
    return np.reshape(values, [-1 if name == a else 1 for name in "zyx"])


def load(path):
    """An input file's datasets, with scalars as numbers and floats as float64."""
    data = {}
    for name, array in read_datasets(path).items():
        wide = array.astype(np.int64 if array.dtype.kind in "iu" else np.float64)
        is_list = name.endswith(("_index", "_input", "_mask"))
        data[name] = wide.item() if wide.size == 1 and not is_list else wide
    with h5py.File(path, "r") as file:
        version = int(file.attrs["minor_version"])
    if version < 2 or data["Nz"] > 1:
        data["axisymmetric_flag"] = 0
    if version < 1:
        data["sensor_mask_type"] = 0
    return data


class Cartesian:
    """The spectral operators of a periodic grid."""

    def __init__(self, data):
        self.spacing = {a: data[f"d{a}"] for a in axes_of(data)}
        self.k = {
            a: along(a, 2 * np.pi * np.fft.fftfreq(data[f"N{a}"], d))
            for a, d in self.spacing.items()
        }
        self.magnitude = np.sqrt(sum(k**2 for k in self.modes().values()))
        theta = data["c_ref"] * data["dt"] * self.magnitude / 2
        self.kappa, self.source_kappa = np.sinc(theta / np.pi), np.cos(theta)

    def modes(self):
        return self.k

    def apply(self, multiplier, field):
        return np.fft.ifftn(multiplier * np.fft.fftn(field)).real

    def half_cell(self, a, sign):
        return np.exp(sign * 0.5j * self.k[a] * self.spacing[a])

    def derivative(self, a, sign, field):
        """To the staggered points if `sign` is +1, and from them if it is -1."""
        return self.apply(1j * self.k[a] * self.half_cell(a, sign) * self.kappa, field)

    def correct_source(self, name, field):
        return self.apply(self.source_kappa, field)

    def fractional_laplacian(self, power, field):
        multiplier = np.where(self.magnitude > 0, self.magnitude, 1) ** power
        multiplier[0, 0, 0] = power == 0
        return self.apply(multiplier, field)

    def unstagger(self, a, field):
        spectrum = np.fft.fft(field, axis=DIMENSION[a])
        return np.fft.ifft(self.half_cell(a, -1) * spectrum, axis=DIMENSION[a]).real

    def velocity_at_points(self, a, field):
        return self.unstagger(a, field)


class Axisymmetric(Cartesian):
    """Along the radius y, sine and cosine transforms as dense matrices."""

    def __init__(self, data):
        count = data["Ny"]
        half = np.arange(count) + 0.5
        self.radial_k = along("y", half * np.pi / (count * data["dy"]))
        self.radius = along("y", half * data["dy"])
        self.even = 2 * np.cos(np.pi * np.outer(half, np.arange(count)) / count)
        self.even[:, 0] = 1
        self.odd = 2 * np.sin(np.pi * np.outer(half, half) / count)
        self.half_even = 2 * np.cos(np.pi * np.outer(half, half) / count)
        self.from_even, self.from_odd = np.linalg.inv(self.even), np.linalg.inv(self.odd)
        super().__init__(data)

    def modes(self):
        return self.k | {"y": self.radial_k}

    def along_x(self, multiplier, field):
        return np.fft.ifft(multiplier * np.fft.fft(field)).real

    def apply(self, multiplier, field):
        return self.from_even @ self.along_x(multiplier, self.even @ field)

    def derivative(self, a, sign, field):
        if a == "x":
            return super().derivative(a, sign, field)
        if sign > 0:
            return self.from_odd @ self.along_x(-self.radial_k * self.kappa, self.even @ field)
        divergence = self.radial_k * (self.odd @ field) + self.half_even @ (field / self.radius)
        return self.from_even @ self.along_x(self.kappa, divergence)

    def correct_source(self, name, field):
        if name == "uy":
            return self.from_odd @ self.along_x(self.source_kappa, self.odd @ field)
        return super().correct_source(name, field)

    def velocity_at_points(self, a, field):
        if a == "x":
            return self.unstagger(a, field)
        count = field.shape[1]
        sines = np.sin(np.pi * np.outer(np.arange(count), np.arange(count) + 0.5) / count)
        return sines @ self.odd @ field / count


def local_lines(points, parts, overlap):
    """For each part of an axis: its own points, those of its line, and their weights."""
    if parts == 1:
        return [(slice(None), np.arange(points), np.ones(points))]
    root = math.sqrt(overlap)
    fall = [math.erfc(1.3 / root * i - 1 - root / 2) / 2 for i in range(overlap)]
    lines = []
    for begin, end in itertools.pairwise(points * np.arange(parts + 1) // parts):
        least = end - begin + 2 * overlap
        lengths = (n for n in itertools.count(least + least % 2, 2) if 210**20 % int(n) == 0)
        length, longer = next(lengths), next(lengths)
        if length % 7 == 0 and longer % 7 != 0 and longer <= 1.03 * length:
            length = longer
        weights = np.r_[np.ones(end - begin), fall, np.zeros(length - least), fall[::-1]]
        line = begin + np.r_[: length - overlap, -overlap:0]
        lines.append((slice(begin, end), line % points, weights))
    return lines


class Blocks:
    """The local Fourier basis: each block applies an operator to its own tapered surroundings."""

    def __init__(self, data, y_parts, z_parts, overlap):
        data = data | {name: int(data[name]) for name in ("Ny", "Nz")}
        along_y, along_z = (
            local_lines(data[n], parts, overlap) for n, parts in (("Ny", y_parts), ("Nz", z_parts))
        )
        self.blocks = [
            (y, z, Cartesian(data | {"Ny": len(y[1]), "Nz": len(z[1])}))
            for y in along_y
            for z in along_z
        ]

    def __getattr__(self, operator):
        def apply(*arguments):
            *settings, field = arguments
            result = np.empty_like(field)
            for (ys, y_line, y_weights), (zs, z_line, z_weights), grid in self.blocks:
                tapered = (
                    field[np.ix_(z_line, y_line)] * along("z", z_weights) * along("y", y_weights)
                )
                own = result[zs, ys]
                own[...] = getattr(grid, operator)(*settings, tapered)[: len(own), : own.shape[1]]
            return result

        return apply


def pml_profile(data, a, offset):
    count, size = data[f"N{a}"], data[f"pml_{a}_size"]
    depth = np.zeros(count)
    for j in range(count):
        if j < size and not (a == "y" and data["axisymmetric_flag"]):
            depth[j] = (size - j - offset) / size
        elif j >= count - size:
            depth[j] = (j - (count - size) + 1 + offset) / size
    sigma = data[f"pml_{a}_alpha"] * data["c_ref"] * data["dt"] / (2 * data[f"d{a}"])
    return along(a, np.exp(-sigma * depth**4))


def inject(data, grid, name, step, field):
    """Apply one step of the source `name` (p, ux, uy or uz) to `field`, in place."""
    length = data[f"{name}_source_flag"]
    if step >= length:
        return
    points = data[f"{name[0]}_source_index"].ravel() - 1
    values = data[f"{name}_source_input"].reshape(length, -1)[step]
    mode = data[f"{name[0]}_source_mode"]
    if mode == 0:
        field.flat[points] = values
        return
    added = np.zeros_like(field)
    added.flat[points] = values
    field += grid.correct_source(name, added) if mode == 2 else added


def absorption(data, grid, density, divergence):
    """The two terms that absorption adds to the density: its loss, and its dispersion."""
    if not data["absorbing_flag"]:
        return 0 * density, 0
    y, c0 = data["alpha_power"], data["c0"]
    alpha = data["alpha_coeff"] * 100 * (1e-6 / (2 * np.pi)) ** y / (20 * np.log10(np.e))
    tau = -2 * alpha * c0 ** (y - 1)
    if data["alpha_mode"] == "no_absorption":
        tau = 0
    if data["absorbing_flag"] == 2:
        return tau * divergence, 0
    eta = 2 * alpha * c0**y * np.tan(np.pi * y / 2)
    if data["alpha_mode"] == "no_dispersion":
        eta = 0
    loss = tau * grid.fractional_laplacian(y - 2, divergence)
    return loss, -eta * grid.fractional_laplacian(y - 1, density)


def march(data, grid):
    """After each step, yield p, ux, uy and uz by name, the density, and p's loss term."""
    axes, shape = axes_of(data), field_shape(data)
    dt, c0, rho0 = data["dt"], data["c0"], data["rho0"]

    def stretch(a, suffix=""):
        return along(a, data[f"d{a}ud{a}n{suffix}"]) if data["nonuniform_grid_flag"] else 1

    b = {a: dt / data[f"rho0_sg{a}"] * stretch(a, f"_sg{a}") for a in axes}
    p = np.zeros(shape)
    u = {a: np.zeros(shape) for a in axes}
    rho = {a: np.zeros(shape) for a in axes}
    for step in range(data["Nt"]):
        for a in axes:
            damping = pml_profile(data, a, 0.5)
            u[a] = damping * (damping * u[a] - b[a] * grid.derivative(a, +1, p))
            inject(data, grid, f"u{a}", step, u[a])
        if step < data["transducer_source_flag"]:
            drive = data["transducer_source_input"].ravel()[data["delay_mask"].ravel() - 1 + step]
            u["x"].flat[data["u_source_index"].ravel() - 1] += drive

        strain = {a: stretch(a) * grid.derivative(a, -1, u[a]) for a in axes}
        weight = rho0 + 2 * sum(rho.values()) if data["nonlinear_flag"] else rho0
        for a in axes:
            damping = pml_profile(data, a, 0)
            rho[a] = damping * (damping * rho[a] - dt * weight * strain[a])
            inject(data, grid, "p", step, rho[a])

        density = sum(rho.values())
        nonlinear = data["BonA"] * density**2 / (2 * rho0) if data["nonlinear_flag"] else 0
        loss, dispersion = absorption(data, grid, density, rho0 * sum(strain.values()))
        p = c0**2 * (density + nonlinear + loss + dispersion)

        if step == 0 and data["p0_source_flag"] == 1:
            p = data["p0_source_input"].reshape(shape)
            rho = {a: p / (len(axes) * c0**2) for a in axes}
            u = {a: b[a] * grid.derivative(a, +1, p) / 2 for a in axes}
            loss = 0 * loss
        yield {"p": p} | {f"u{a}": u[a] for a in axes}, sum(rho.values()), c0**2 * loss


def sense(data, field):
    """The field at the sensors, by the suffix of the dataset that each part goes to."""
    if data["sensor_mask_type"] == 0:
        return {"": field.flat[data["sensor_mask_index"].ravel() - 1]}
    corners = data["sensor_mask_corners"].reshape(-1, 6)
    return {
        f"/{number}": field[z1 - 1 : z2, y1 - 1 : y2, x1 - 1 : x2]
        for number, (x1, y1, z1, x2, y2, z2) in enumerate(corners, start=1)
    }


@dataclass
class Solution:
    datasets: dict  # The results that the flags ask for, named and shaped as in an output file.
    peak_pressure: float  # Of any point and step, sampled or not.
    peak_velocity: float
    dt: float

    def differences(self, output):
        """The largest difference in each result of an output file, as a share of the wave's peak.

        Rounding errors spread over the grid and between p and u, so they scale with that peak, and
        not with what one sensor happens to see.
        """
        actual = {k: v for k, v in read_datasets(output).items() if RESULT.fullmatch(k)}
        shapes = {name: values.shape for name, values in self.datasets.items()}
        assert {name: values.shape for name, values in actual.items()} == shapes
        peak = max(self.peak_pressure, self.peak_velocity * WATER_IMPEDANCE)
        scale = {"p": peak, "u": peak / WATER_IMPEDANCE, "I": peak**2 / WATER_IMPEDANCE}
        scale["Q"] = scale["I"] / (1500 * self.dt)
        actual, expected = map(steady_reference.as_phasors, (actual, self.datasets))
        return {
            name: np.abs(actual[name] - values).max() / scale[name[0]]
            for name, values in expected.items()
        }

    def check(self, output, tolerance):
        wrong = {k: f"{v:.1e}" for k, v in self.differences(output).items() if not v <= tolerance}
        assert not wrong, f"these differ from the reference by more than {tolerance}: {wrong}"


def solve(path, flags=(), basis=None, march=march):
    """Simulate an input file. It ignores the flags that choose the hardware and the storage.

    `basis` gives the parts along y and z, and the overlap, of a local decomposition.
    """
    data = load(path)
    flags = [{"-p": "--p_raw", "-u": "--u_raw"}.get(flag, flag) for flag in flags]

    def value_of(flag, default):
        return type(default)(flags[flags.index(flag) + 1]) if flag in flags else default

    data["Nt"] = value_of("--benchmark", data["Nt"])
    data["alpha_mode"] = value_of("--alpha_mode", "full")
    steady = set(flags) & set(steady_reference.FLAGS)
    wanted = set(flags) & set(OUTPUT_FLAGS) | steady or {"--p_raw"}
    grid = (Axisymmetric if data["axisymmetric_flag"] else Cartesian)(data)
    if basis:
        grid = Blocks(data, *map(int, basis))

    series, results, peak = {}, {}, {"p": 0.0, "u": 0.0}
    history = []
    for step, (fields, density, loss) in enumerate(march(data, grid), start=1):
        if steady:
            moved = [grid.velocity_at_points(a, fields[f"u{a}"]) for a in axes_of(data)]
            history.append([fields["p"], density, loss, *moved])
        for name, field in fields.items():
            peak[name[0]] = max(peak[name[0]], np.abs(field).max())
            if step < value_of("-s", 1):
                continue
            sampled = {"": field}
            if name != "p" and "--u_non_staggered_raw" in wanted:
                sampled["_non_staggered"] = grid.unstagger(name[1], field)
            for variant, values in sampled.items():
                for part, row in sense(data, values).items():
                    series.setdefault((name, variant, part), []).append(row.copy())
            for kind, update in (("max_all", np.maximum), ("min_all", np.minimum)):
                results[name, kind, ""] = update(results.get((name, kind, ""), field), field)
            results[name, "final", ""] = field

    for (name, variant, part), rows in series.items():
        raw = np.array(rows)
        if variant:
            results[name, "non_staggered_raw", part] = raw
            continue
        results[name, "raw", part] = raw
        results[name, "rms", part] = np.sqrt(np.mean(raw**2, axis=0))
        results[name, "max", part], results[name, "min", part] = raw.max(axis=0), raw.min(axis=0)

    datasets = {
        f"{name}_{kind}".removesuffix("_raw") + part: np.array(values, ndmin=3)
        for (name, kind, part), values in results.items()
        if f"--{name[0]}_{kind}" in wanted
    }
    if steady:
        cycles, first = value_of("--frequency", 0.0) * data["dt"], value_of("-s", 1) - 1
        if cycles and not first:
            first = max(0, data["Nt"] - round(4 / cycles))
        window = steady_reference.Window(
            np.arange(first, data["Nt"]), 2 * np.pi * cycles, value_of("--harmonics", 1)
        )
        for name, field in steady_reference.reduce(data, np.array(history), window, steady).items():
            parts = {"": field} if "_all" in name else sense(data, field)
            datasets |= {name + part: np.array(v, ndmin=3) for part, v in parts.items()}
    return Solution(datasets, peak["p"], peak["u"], data["dt"])
