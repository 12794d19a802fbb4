"""Solutions that are known in closed form. `pytest -rP` shows each measured error."""

import numpy as np
import pytest

from harness import assert_small
from kwave_file import (
    density,
    initial_pressure,
    pressure_source,
    problem,
)

C, RHO = 1500.0, 1000.0


def line(points, spacing, steps, cfl, sensors):
    """A plane wave's problem: two points across, and periodic that way."""
    data = problem((points, 2), steps, pml=(32, 0), spacing=spacing, cfl=cfl)
    return data | {"sensor_mask_index": np.add(sensors, 1)}


def plane_pulse(points, centre, width):
    return initial_pressure(np.tile(np.exp(-(((np.arange(points) - centre) / width) ** 2)), (2, 1)))


def spectrum(traces, dt, frequencies):
    """The integral of p exp(-iωt), by frequency and then by sensor."""
    return np.exp(-2j * np.pi * np.outer(frequencies, np.arange(len(traces)) * dt)) @ traces * dt


def tone(data, axes, frequency, amplitude):
    """The drive with which a plane of source points sends `amplitude` both ways."""
    periods = np.arange(data["Nt"]) * data["dt"] * frequency
    ramp = np.sin(np.pi / 2 * np.minimum(periods / 4, 1)) ** 2
    return 2 * data["dt"] / (axes * C * data["dx"]) * amplitude * ramp * np.sin(2 * np.pi * periods)


def amplitudes(traces, dt, frequencies):
    """Of traces that last a whole number of periods."""
    return 2 * np.abs(spectrum(traces, dt, frequencies)) / (len(traces) * dt)


def bessel(order, argument):
    """Bessel's integral, for which the rectangle rule converges exponentially."""
    angle = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]
    return np.cos(order * angle - argument * np.sin(angle)).mean(axis=0)


@pytest.mark.parametrize("size", [(45, 32), (20, 17, 12)], ids=["2d", "3d"])
@pytest.mark.parametrize("cfl", [0.3, 0.5])
def test_every_fourier_mode_of_a_uniform_medium_oscillates_exactly(simulate, size, cfl):
    data = problem(size, steps=101, pml=0, cfl=cfl)
    p0 = np.random.default_rng(0).uniform(-1, 1, size[::-1])
    axes = np.meshgrid(*(np.fft.fftfreq(n, data["dx"]) for n in p0.shape), indexing="ij")
    k = 2 * np.pi * np.linalg.norm(axes, axis=0)
    exact = np.fft.ifftn(np.fft.fftn(p0) * np.cos(C * k * 100 * data["dt"])).real
    final = simulate(data | initial_pressure(p0), "--p_final")["p_final"]
    assert_small("share of the initial peak", final - exact, 1e-4)


def test_a_ball_of_pressure_leaves_as_dalemberts_spherical_wave(simulate):
    size, centre, cfl = 48, 24, 0.3
    r = np.arange(1, 13)

    def ball(radius):
        return np.exp(-((radius / 3) ** 2))

    data = problem((size,) * 3, steps=200, pml=10, cfl=cfl)
    data |= initial_pressure(ball(np.linalg.norm(np.indices((size,) * 3) - centre, axis=0)))
    data["sensor_mask_index"] = 1 + r + centre * (1 + size + size**2)
    ct = cfl * np.arange(data["Nt"])[:, None]
    exact = ((r - ct) * ball(r - ct) + (r + ct) * ball(r + ct)) / (2 * r)
    errors = (simulate(data)["p"] - exact) / exact.max(axis=0)
    assert_small("share of each trace's peak", errors, 1e-4)


def test_a_plate_of_bone_transmits_what_its_transfer_matrix_says(simulate):
    points, dx, start, sensor, width = 256, 0.125e-3, 60, 200, 4
    speed, rho, cells = 2800.0, 1850.0, 52
    plate = np.tile((np.arange(points) >= 100) & (np.arange(points) < 100 + cells), (1, 2, 1))
    data = line(points, dx, 8000, 0.1, [sensor]) | plane_pulse(points, start, width)
    data |= {"c0": np.where(plate, speed, C), "c_ref": speed}
    data |= density(np.where(plate, rho, RHO), "xy")

    frequencies = np.linspace(100e3, 750e3, 40)
    k = 2 * np.pi * frequencies / C
    incident = np.sqrt(np.pi) * width * dx / (2 * C) * np.exp(-((k * width * dx / 2) ** 2))
    in_water = np.exp(-1j * k * (sensor - start - cells) * dx)
    phase, ratio = k * C / speed * cells * dx, rho * speed / (RHO * C)
    exact = 1 / (np.cos(phase) + 0.5j * (ratio + 1 / ratio) * np.sin(phase))
    measured = spectrum(simulate(data)["p"], data["dt"], frequencies) / (incident * in_water)
    assert_small("complex transmission, relative", measured / exact - 1, 0.02)


@pytest.mark.parametrize("power", [0.5, 1.1, 1.5, 2.0])
def test_absorption_and_dispersion_follow_the_power_law(simulate, power):
    points, dx, decibels, cfl, lag = 64, 50e-6, 0.25, 0.025, 100
    data = line(points, dx, 2000, cfl, np.arange(points)) | plane_pulse(points, 32, 3)
    data |= {"pml_x_size": 0, "absorbing_flag": 1, "alpha_coeff": decibels, "alpha_power": power}

    # Each mode is a damped cosine, so samples `lag` apart obey a recurrence that gives its rates.
    modes = np.arange(2, 9)
    samples = np.fft.rfft(simulate(data)["p"].astype(float))[:, modes].real.T
    a, b = np.transpose(
        [
            np.linalg.lstsq(np.c_[p[lag:-lag], -p[: -2 * lag]], p[2 * lag :], None)[0]
            for p in samples
        ]
    )
    omega = np.arccos(a / (2 * np.sqrt(b))) / (lag * data["dt"])
    decay = -np.log(b) / (2 * lag * data["dt"] * C)
    excess = 2 * np.pi * modes / (points * dx) - omega / C

    frequencies = omega / (2 * np.pi)
    alpha = decibels * (frequencies / 1e6) ** power * 100 * np.log(10) / 20
    # Causality adds α tan(πy/2) to the wavenumber, which is nothing if y is 2.
    slope = np.tan(np.pi * power / 2)
    assert_small("absorption, relative", decay / alpha - 1, 0.02)
    assert_small("dispersion", (excess / alpha - slope) / np.hypot(1, slope), 0.02)


def test_a_strong_tone_grows_fubinis_harmonics(simulate):
    frequency, p0, b_on_a = 1e6, 5e6, 5.0
    per_wavelength, per_period, start, cells = 32, 160, 48, 320
    dx = C / frequency / per_wavelength
    data = line(512, dx, 22 * per_period, per_wavelength / per_period, [start + cells])
    data |= {"nonlinear_flag": 1, "BonA": b_on_a}
    data |= pressure_source([start + 1, start + 513], tone(data, 2, frequency, p0), mode=2)

    n = np.arange(1, 5)
    s = (1 + b_on_a / 2) * p0 * 2 * np.pi * frequency * cells * dx / (RHO * C**3)
    exact = 2 * p0 * bessel(n, n * s) / (n * s)
    measured = amplitudes(simulate(data)["p"][-2 * per_period :], data["dt"], n * frequency)
    assert_small("harmonics 1 to 4, relative", measured / exact - 1, 0.01)


class Radiator:
    """A surface of revolution about x, driven at 500 kHz and 60 kPa, at 4 points a wavelength."""

    FREQUENCY, PRESSURE, SPACING = 500e3, 60e3, 0.75e-3
    SIZE, APEX, PER_PERIOD = (96, 64, 64), (16, 32, 32), 10
    K = 2 * np.pi * FREQUENCY / C
    CELLS = np.arange(10, 68)
    Z = CELLS * SPACING

    def __init__(self, depth, radius, area):
        """Rings of equal area."""
        angle = np.linspace(0, 2 * np.pi, 96, endpoint=False)[:, None]
        places = np.broadcast_arrays(depth, radius * np.cos(angle), radius * np.sin(angle))
        x, y, z = (
            self._spread(np.arange(n) - apex - place.reshape(-1, 1) / self.SPACING)
            for n, apex, place in zip(self.SIZE, self.APEX, places, strict=True)
        )
        share = area / len(x) / self.SPACING**2
        self.weights = share * np.array([(y * plane[:, None]).T @ x for plane in z.T]).ravel()

    @staticmethod
    def _spread(cells):
        """A point between grid points, as a windowed sinc: it has no staircase."""
        return np.sinc(cells) * np.cos(np.pi / 10 * cells) ** 2 * (np.abs(cells) < 5)

    def amplitude_on_axis(self, simulate):
        data = problem(self.SIZE, 28 * self.PER_PERIOD, 10, self.SPACING, 4 / self.PER_PERIOD)
        (points,) = self.weights.nonzero()
        drive = np.outer(tone(data, 3, self.FREQUENCY, self.PRESSURE), self.weights[points])
        data |= pressure_source(points + 1, drive, mode=2)
        apex = np.ravel_multi_index(self.APEX, self.SIZE, order="F")
        data["sensor_mask_index"] = 1 + apex + self.CELLS
        traces = simulate(data)["p"][-2 * self.PER_PERIOD :]
        return amplitudes(traces, data["dt"], [self.FREQUENCY])[0]


RINGS = (np.arange(120) + 0.5) / 120


def test_a_piston_radiates_rayleighs_field_along_its_axis(simulate):
    a, z = 10e-3, Radiator.Z
    exact = 2 * Radiator.PRESSURE * np.abs(np.sin(Radiator.K * (np.hypot(z, a) - z) / 2))
    measured = Radiator(0, a * np.sqrt(RINGS), np.pi * a**2).amplitude_on_axis(simulate)
    assert_small("share of the peak", (measured - exact) / exact.max(), 0.01)


def test_a_bowl_radiates_oneils_field_along_its_axis(simulate):
    a, curvature, z = 12e-3, 25e-3, Radiator.Z
    h = curvature - np.sqrt(curvature**2 - a**2)
    edge = np.hypot(z - h, a)
    exact = (
        2 * Radiator.PRESSURE * np.abs(np.sin(Radiator.K * (edge - z) / 2) / (1 - z / curvature))
    )
    depth = h * RINGS
    bowl = Radiator(depth, np.sqrt(depth * (2 * curvature - depth)), 2 * np.pi * curvature * h)
    assert_small(
        "share of the peak", (bowl.amplitude_on_axis(simulate) - exact) / exact.max(), 0.01
    )
