"""The steps of kWaveDiffusion in float64, on a heat input's datasets. It shares no code with
Sonotile, and takes its faces from sine and cosine matrices instead of mirror images."""

import numpy as np

import kwave_file as kw

BLOOD = ("blood_density", "blood_specific_heat", "blood_perfusion_rate")


def segment_order(data):
    """The segments in the order in which they run, from 0."""
    rows = np.reshape(data.get("segment_repeats", []), (-1, 3)).astype(int)
    runs = [[segment] for segment in range(np.size(data["segment_steps"]))]
    for first, last, count in sorted(rows.tolist(), key=lambda row: row[1] - row[0]):
        body = [segment for run in runs[first - 1 : last] for segment in run]
        runs[first - 1 : last] = [body * count] + [[]] * (last - first)
    return [segment for run in runs for segment in run]


def _axis(points, spacing, boundary):
    """The wavenumbers, and the matrix from amplitudes to points."""
    j = np.arange(points)
    if boundary == 1:
        ends = max(points - 1, 1)
        return np.pi * j / (ends * spacing), np.cos(np.pi * np.outer(j, j) / ends)
    angles = np.pi * (j + 1) / (points + 1)
    return angles / spacing, np.sin(np.outer(j + 1, angles))


class Transforms:
    def __init__(self, data):
        self.boundary = int(np.ravel(data.get("boundary_condition", 0))[0])
        self.shape = kw.field_shape({n: np.ravel(data[n])[0] for n in ("Nx", "Ny", "Nz")})
        self.matrices, self.derivatives, self.squares = {}, [], 0
        for axis in range(0 if self.shape[0] > 1 else 1, 3):
            points, spacing = self.shape[axis], stored(data["d" + "zyx"[axis]]).item()
            along = [-1 if other == axis else 1 for other in range(3)]
            if self.boundary:
                k, matrix = _axis(points, spacing, self.boundary)
                self.matrices[axis] = matrix, np.linalg.inv(matrix)
            else:
                k = 2 * np.pi * np.fft.fftfreq(points, spacing)
                self.derivatives.append((1j * k * (2 * np.arange(points) != points)).reshape(along))
            self.squares = self.squares + k.reshape(along) ** 2

    def apply(self, multiplier, field):
        field = np.broadcast_to(field, self.shape)
        if not self.boundary:
            return np.fft.ifftn(multiplier * np.fft.fftn(field)).real
        return self._change_basis(multiplier * self._change_basis(field, 1), 0)

    def _change_basis(self, field, which):
        for axis, matrices in self.matrices.items():
            field = np.moveaxis(np.tensordot(matrices[which], field, (1, axis)), 0, axis)
        return field


def stored(values):
    return np.asarray(values, np.float32).astype(np.float64)


def dose_rate(temperature):
    return (temperature >= 37) * np.where(temperature >= 43, 2.0, 4.0) ** (temperature - 43)


def solve(data, substeps=1):
    """The results by their names in an output, with `T` as (steps, sensors)."""
    transforms = Transforms(data)
    maps = {name: stored(values) for name, values in data.items() if values is not None}
    warming = 1 / (maps["density"] * maps["specific_heat"]) if "density" in maps else None
    conducts = "thermal_conductivity" in maps
    mobility = warming if conducts else np.ones(1)
    conductivity = maps["thermal_conductivity" if conducts else "diffusion_coeff"]
    perfusion = maps.get("perfusion_coeff", np.zeros(1))
    if BLOOD[0] in maps:
        perfusion = warming * maps[BLOOD[0]] * maps[BLOOD[1]] * maps[BLOOD[2]]
    ambient = maps.get("blood_ambient_temperature", np.zeros(1))
    homogeneous = all(part.size == 1 for part in (mobility, conductivity, perfusion, ambient))
    diffusion_ref = maps.get("diffusion_coeff_ref", (mobility * conductivity).max())
    perfusion_ref = maps.get("perfusion_coeff_ref", perfusion.max()) * (perfusion.min() > 0)

    temperature = np.broadcast_to(maps["T0"], transforms.shape)
    peak, dose = temperature, maps.get("cem43_initial", 0) + np.zeros(transforms.shape)
    sensors, series = np.ravel(data.get("sensor_mask_index", [])).astype(int) - 1, []
    for segment in segment_order(data):
        dt = maps["segment_dt"].ravel()[segment] / substeps
        x = np.maximum(dt * (diffusion_ref * transforms.squares + perfusion_ref), 1e-300)
        kappa, heating = -np.expm1(-x) / x, 0
        if scale := maps["segment_Q_scale"].ravel()[segment]:
            number = np.ravel(data["segment_Q_index"])[segment] if "segment_Q_index" in maps else 1
            source = maps["Q" if number == 1 else f"Q_{number}"]
            heating = warming * transforms.apply(kappa, scale * source)
        for _ in range(int(np.ravel(data["segment_steps"])[segment])):
            for _ in range(substeps):
                if homogeneous:
                    flow = conductivity * transforms.apply(-transforms.squares * kappa, temperature)
                else:
                    flow = sum(
                        transforms.apply(d, conductivity * transforms.apply(d, temperature))
                        for d in (d * np.sqrt(kappa) for d in transforms.derivatives)
                    )
                cooling = perfusion * transforms.apply(kappa, temperature - ambient)
                temperature = temperature + dt * (mobility * flow - cooling + heating)
                peak = np.maximum(peak, temperature)
                dose = dose + dt / 60 * dose_rate(temperature)
            series.append(temperature.ravel()[sensors])
    return {"T_final": temperature, "T_max": peak, "cem43": dose, "T": np.array(series)}
