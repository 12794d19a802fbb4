"""The steady-state results from every step's whole fields, in plain float64 NumPy."""

from dataclasses import dataclass

import numpy as np

FLAGS = ("--p_amp", "--p_amp_all", "--I_avg", "--Q_term")


@dataclass
class Window:
    steps: np.ndarray
    phase_per_step: float
    harmonics: int

    def fit(self):
        """The matrix that takes samples to the coefficients of harmonics -H to H."""
        orders = np.arange(-self.harmonics, self.harmonics + 1)
        return np.linalg.pinv(np.exp(1j * self.phase_per_step * np.outer(self.steps, orders)))

    def mean_weights(self):
        """Those of the constant in a fit of all harmonics, with a ridge on the high ones."""
        cycles = self.phase_per_step / (2 * np.pi)
        most = int(min(1 / cycles, 128)) if cycles else 0
        orders = np.arange(-most, most + 1)
        ridge = len(self.steps) * (1e-10 + (orders * cycles) ** 12) * (orders != 0)
        waves = np.exp(1j * self.phase_per_step * np.outer(self.steps, orders))
        fit = np.linalg.pinv(np.concatenate([waves, np.diag(np.sqrt(ridge))]))
        return fit[most, : len(self.steps)].real


def tones(pressure, window, suffix):
    fitted = 2 * np.tensordot(window.fit(), pressure[window.steps], 1)
    return {
        f"p_{part}{suffix}" + (f"_{h}" if h > 1 else ""): take(fitted[window.harmonics + h])
        for h in range(1, window.harmonics + 1)
        for part, take in (("amp", np.abs), ("phase", np.angle))
    }


def means(data, history, window):
    """A step of `history` has p, the density, p's loss term and the unstaggered velocities."""
    padded = np.concatenate([np.zeros((3, *history.shape[1:])), history])
    weights = window.mean_weights()
    if data["p0_source_flag"]:
        weights = weights * (window.steps >= 2)
        padded[2, :3] = history[1, :3]
        padded[2, 3:] = -history[min(2, len(history) - 1), 3:]
    stencil = np.array([padded[window.steps + i] for i in range(4)])
    value = np.tensordot(np.array([-1, 9, 9, -1]) / 16, stencil, 1)
    first, third = stencil[2] - stencil[1], np.diff(stencil, 3, axis=0)[0]
    mass = data["rho0"] + (2 * value[:, 1] - first[:, 1]) * bool(data["nonlinear_flag"])
    compression = first[:, 1] - third[:, 1] * (data["c_ref"] / data["c0"]) ** 2 / 8
    power = value[:, 2] * compression / mass
    intensity = np.tensordot(weights, stencil[1][:, :1] * value[:, 3:], 1)
    return intensity, np.tensordot(weights, power, 1) / data["dt"]


def reduce(data, history, window, flags):
    """The results that `flags` ask for, each on the whole grid."""
    fields = {}
    for suffix in ("", "_all"):
        if f"--p_amp{suffix}" in flags:
            fields |= tones(history[:, 0], window, suffix)
    intensity, heating = means(data, history, window)
    if "--I_avg" in flags:
        fields |= {f"I{a}_avg": field for a, field in zip("xyz", intensity, strict=False)}
    return fields | ({"Q_term": heating} if "--Q_term" in flags else {})


def as_phasors(datasets):
    """Joins each amplitude with its phase, which means nothing where the amplitude is small."""
    return {
        name: values * np.exp(1j * datasets[name.replace("amp", "phase")])
        if "amp" in name
        else values
        for name, values in datasets.items()
        if "phase" not in name
    }
