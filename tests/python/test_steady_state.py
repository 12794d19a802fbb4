"""Amplitude, phase, intensity and heating against closed forms. `pytest -rP` shows each error."""

import numpy as np
import pytest

import reference
from harness import assert_small, runs_on
from kwave_file import (
    cuboid_sensor,
    density,
    initial_pressure,
    pressure_source,
    problem,
    read_datasets,
    write_input,
)
from legs import assert_same_bits
from small_problem import every_dataset
from split import on_ranks

C, RHO = 1500.0, 1000.0
FREQUENCY, AMPLITUDE, SPACING = 1e6, 1e5, 2.5e-4  # Six points to a wavelength.
POINTS, SOURCE, STEPS = 256, 40, 3000
BEYOND_SOURCE = slice(80, 200)
EVERYTHING = ("--p_amp", "--p_amp_all", "--I_avg", "--Q_term")


def driven_line(*tones, mode=2):
    """A plane of points that emits the harmonics given as (amplitude, phase), after a ramp."""
    data = problem((POINTS, 2), STEPS, pml=(32, 0), spacing=SPACING, cfl=0.31)
    periods = np.arange(STEPS) * float(np.float32(data["dt"])) * FREQUENCY
    wave = sum(a * np.cos(2 * np.pi * h * periods + phase) for h, (a, phase) in enumerate(tones, 1))
    wave *= np.sin(np.pi / 2 * np.minimum(periods / 20, 1)) ** 2
    scale = 1 / (2 * C**2) if mode == 0 else data["dt"] / (C * SPACING)
    # This profile has nothing at the Nyquist wavenumber, which would ripple along the whole line.
    profile = {0: 1} if mode == 0 else {-1: 0.25, 0: 0.5, 1: 0.25}
    points = [1 + SOURCE + x + row for row in (0, POINTS) for x in profile]
    data |= pressure_source(points, scale * np.outer(wave, [*profile.values()] * 2), mode)
    return data | {"sensor_mask_index": np.arange(1, POINTS + 1)}


def last(steps):
    return ("-s", STEPS - steps + 1)


@pytest.mark.parametrize("steps", [15, 47, 333])  # 0.8, 2.4 and 17.2 periods.
def test_tones_come_out_right_from_a_window_of_broken_periods(simulate, steps):
    tones = [(AMPLITUDE, 0.7), (AMPLITUDE / 3, -2.0)]
    flags = ("--frequency", FREQUENCY, "--harmonics", 2, "--p_amp", "--p_amp_all", *last(steps))
    # Rounding makes the two rows drift apart, so each is compared with sensors of its own.
    everywhere = {"sensor_mask_index": np.arange(1, 2 * POINTS + 1)}
    out = simulate(driven_line(*tones, mode=0) | everywhere, *flags)
    for suffix, (amplitude, phase) in zip(("", "_2"), tones, strict=True):
        phasor = out[f"p_amp{suffix}"] * np.exp(1j * out[f"p_phase{suffix}"])
        assert_small("tone", phasor[SOURCE] / (amplitude * np.exp(1j * phase)) - 1, 1e-4)
        whole = out[f"p_amp_all{suffix}"] * np.exp(1j * out[f"p_phase_all{suffix}"])
        assert_small("whole grid", (whole.ravel() - phasor) / AMPLITUDE, 1e-5)


@pytest.mark.parametrize(
    ("power", "mode"),
    [(2.0, "full"), (1.5, "full"), (1.0, "no_dispersion")],
    ids=str,
)
def test_a_plane_wave_has_the_intensity_and_heating_of_its_amplitude(simulate, power, mode):
    data = driven_line((AMPLITUDE, 0))
    data |= {"absorbing_flag": 1, "alpha_coeff": 0.5, "alpha_power": power}
    out = simulate(data, *EVERYTHING, "--frequency", FREQUENCY, "--alpha_mode", mode, *last(47))
    amplitude, intensity, heating = (out[n][BEYOND_SOURCE] for n in ("p_amp", "Ix_avg", "Q_term"))
    alpha = 0.5 * 100 / (20 * np.log10(np.e))
    slope = np.polyfit(np.arange(len(amplitude)) * SPACING, np.log(amplitude), 1)[0]
    assert_small("decay", -slope / alpha - 1, 0.02)
    assert_small("intensity", intensity / (amplitude**2 / (2 * RHO * C)) - 1, 5e-3)
    assert_small("heating", heating / (2 * alpha * intensity) - 1, 0.02)
    assert_small("by the decay", heating.mean() / (-2 * slope * intensity.mean()) - 1, 2e-3)
    assert_small("across", out["Iy_avg"] / intensity.max(), 1e-6)


@pytest.mark.parametrize("steps", [19, 29, 101])  # 0.98, 1.5 and 5.2 periods.
def test_a_distorted_wave_heats_as_its_intensity_falls_in_any_window(simulate, steps):
    data = driven_line((1e6, 0)) | {"nonlinear_flag": 1, "BonA": 7.0}
    data |= {"absorbing_flag": 2, "alpha_coeff": 0.5, "alpha_power": 2.0}
    out = simulate(data, "--I_avg", "--Q_term", "--frequency", FREQUENCY, *last(steps))
    plain = simulate(data, "--I_avg", "--Q_term", *last(1200))  # 62 whole periods.
    assert_small("window", out["Q_term"][BEYOND_SOURCE] / plain["Q_term"][BEYOND_SOURCE] - 1, 1e-2)
    lost = plain["Ix_avg"][80:100].mean() - plain["Ix_avg"][180:200].mean()
    deposited = np.mean([out["Q_term"][x : x + 100].sum() for x in range(80, 100)]) * SPACING
    assert_small("balance", deposited / lost - 1, 1e-2)


def test_with_no_absorption_a_wave_is_dispersed_and_keeps_its_amplitude(simulate):
    data = driven_line((AMPLITUDE, 0)) | {
        "absorbing_flag": 1,
        "alpha_coeff": 2.0,
        "alpha_power": 1.2,
    }
    flags = ("--p_amp", "--frequency", FREQUENCY, "--alpha_mode", "no_absorption", *last(100))
    out = simulate(data, *flags)
    amplitude, phase = out["p_amp"][BEYOND_SOURCE], np.unwrap(out["p_phase"][BEYOND_SOURCE])
    assert_small("amplitude", amplitude / amplitude[0] - 1, 1e-2)
    shift = -np.polyfit(np.arange(len(phase)) * SPACING, phase, 1)[0] - 2 * np.pi * FREQUENCY / C
    alpha = 2.0 * 100 / (20 * np.log10(np.e))
    assert_small("dispersion", shift / (alpha * np.tan(np.pi * 1.2 / 2)) - 1, 0.05)


def test_only_an_absorbing_plate_is_heated_and_by_what_the_wave_loses(simulate):
    plate = np.zeros((1, 2, POINTS), bool)
    plate[..., 120:140] = True
    data = driven_line((AMPLITUDE, 0)) | density(np.where(plate, 1850.0, RHO), "xy")
    data |= {"c0": np.where(plate, 2000.0, C), "absorbing_flag": 2, "alpha_power": 2.0}
    data |= {"alpha_coeff": 4.0 * plate}
    out = simulate(data, "--I_avg", "--Q_term", "--frequency", FREQUENCY, *last(47))
    heating, intensity = out["Q_term"], out["Ix_avg"]
    assert_small("in water", heating[~plate[0, 0]] / heating.max(), 1e-3)
    lost = intensity[80:100].mean() - intensity[160:200].mean()
    # The time step conserves I cos θ, and θ is 0.162 in water and 0.122 in the plate.
    assert_small("balance", heating.sum() * SPACING / lost - np.cos(0.162) / np.cos(0.122), 1e-3)


@pytest.mark.parametrize("axisymmetric", [0, 1])
def test_a_pulse_heats_by_the_energy_that_it_neither_keeps_nor_passes_on(simulate, axisymmetric):
    size = 48
    data = problem((size, size), 120, pml=0, cfl=0.1) | cuboid_sensor([[1, 1, 1, size, size, 1]])
    y, x = np.mgrid[:size, :size] - np.array([0 if axisymmetric else 24, 24])[:, None, None]
    pulse = np.exp(-(x**2 + y**2) / 16)
    data |= initial_pressure(pulse[None]) | {"axisymmetric_flag": axisymmetric}
    assert not simulate(data, "--Q_term")["Q_term/1"].any()
    data |= {"absorbing_flag": 2, "alpha_coeff": 60.0, "alpha_power": 2.0}
    out = simulate(data, "--I_avg", "--Q_term", "--p_raw", "--u_non_staggered_raw")
    # The means lag by two steps.
    p, ux, uy = (out[f"{name}/1"][-3] for name in ("p", "ux_non_staggered", "uy_non_staggered"))
    released = (pulse**2 - p**2) / (2 * RHO * C**2) - RHO * (ux**2 + uy**2) / 2
    released /= data["Nt"] * data["dt"]

    def derivative(field, axis):
        k = 2j * np.pi * np.fft.fftfreq(field.shape[axis], data["dx"])
        return np.fft.ifft(
            np.expand_dims(k, 1 - axis) * np.fft.fft(field, axis=axis), axis=axis
        ).real

    across = out["Iy_avg/1"]
    odd = np.concatenate([across, 0 * across[:1], -across[:0:-1]]) if axisymmetric else across
    spread = derivative(odd, 0)[:size]
    if axisymmetric:
        spread += np.concatenate([spread[:1], across[1:] / (y[1:] * data["dy"])])
    divergence = derivative(out["Ix_avg/1"], 1) + spread
    assert out["Q_term/1"].max() > 0.05 * released.max()
    assert_small("balance", (out["Q_term/1"] + divergence - released) / released.max(), 5e-3)


@pytest.mark.parametrize(("backend", "ranks"), runs_on(cpu=[3], emulated=[1], gpu=[1, 2]))
def test_every_result_survives_a_split_and_legs_of_one_step(solver, ranks, tmp_path):
    data = every_dataset() | cuboid_sensor([[2, 1, 1, 9, 4, 8], [1, 1, 3, 3, 9, 5]]) | {"Nt": 9}
    source = write_input(tmp_path / "in.h5", data)
    flags = (*EVERYTHING, "--frequency", 1 / (5.5 * float(data["dt"])), "--harmonics", 2, "-s", 3)
    team = on_ranks(solver, ranks) if ranks > 1 else solver
    unbroken = team.solve(source, tmp_path / "unbroken.h5", *flags)
    reference.solve(source, flags).check(unbroken, 2e-5)
    for steps in (1, 1, 3, 9):
        legs = ("--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps", steps)
        output = team.solve(source, tmp_path / "out.h5", *flags, *legs)
    assert_same_bits(output, unbroken)


@pytest.mark.parametrize("sensors", [{}, cuboid_sensor([[2, 1, 1, 9, 8, 8], [1, 1, 3, 3, 9, 5]])])
def test_every_result_survives_blocks_and_legs(sonotile, sensors, tmp_path):
    data = every_dataset() | sensors | {"Nt": 9}
    source = write_input(tmp_path / "in.h5", data)
    flags = (*EVERYTHING, "--frequency", 1 / (5.5 * float(data["dt"])), "--harmonics", 2, "-s", 3)
    blocks = ("--decomposition", "local", "--overlap", 2, "--blocks", "3x2", "--slabs", 6, "-t", 1)
    for steps in (1, 4, 9):
        legs = ("--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps", steps)
        output = sonotile.on("cpu").solve(source, tmp_path / "out.h5", *flags, *blocks, *legs)
    reference.solve(source, flags, basis=(3, 2, 2)).check(output, 2e-5)


def test_a_flag_suppresses_the_default_series_and_a_variable_does_not(sonotile, tmp_path):
    source, output = write_input(tmp_path / "in.h5", driven_line((1, 0))), tmp_path / "out.h5"
    cpu = sonotile.on("cpu").with_env(
        SONOTILE_FREQUENCY="1e6", SONOTILE_Q_TERM=0, OMP_NUM_THREADS=1
    )
    names = {"p", "p_amp", "Ix_avg", "Q_term"}
    assert names & set(read_datasets(cpu.solve(source, output, "--p_amp"))) == {"p_amp"}
    by_variables = cpu.with_env(SONOTILE_P_AMP=1, SONOTILE_I_AVG="true").solve(source, output)
    assert names & set(read_datasets(by_variables)) == {"p", "p_amp", "Ix_avg"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--p_amp_all",), "need --frequency"),
        (("--p_amp", "--frequency", "500kHz"), "must be a positive number"),
        (("--p_amp", "--frequency", "nan"), "must be a positive number"),
        (("--p_amp", "--frequency", 1e6, "--harmonics", 3), "must stay below 2.5e+06 Hz"),
        (("--p_amp", "--frequency", 0.5), "(in Hz)"),
        (("--p_amp", "--frequency", 5e5, "-s", 29), "the 2 sampled steps are too few"),
        (("--Q_term", "--frequency", 5e5, "-s", 23), "the 8 sampled steps are too few"),
        (("--I_avg", "--frequency", 1), "(in Hz)"),
    ],
)
def test_a_fit_that_cannot_be_made_is_refused(sonotile, flags, message, tmp_path):
    source = write_input(tmp_path / "in.h5", problem((8, 8), 30))
    assert message in sonotile.on("cpu").refuse(source, tmp_path / "out.h5", *flags)


def test_a_result_that_overflows_is_an_error(sonotile, tmp_path):
    data = problem((8, 8)) | initial_pressure(1e30 * np.eye(8)[None])
    source = write_input(tmp_path / "in.h5", data)
    error = sonotile.on("cpu").refuse(source, tmp_path / "o.h5", "--I_avg")
    assert "Ix_avg is not finite" in error


@pytest.mark.parametrize("mode", ["no_dispersion", "no_absorption"])
def test_the_log_names_the_model_of_absorption(sonotile, mode, tmp_path):
    source = write_input(tmp_path / "in.h5", every_dataset())
    cpu = sonotile.on("cpu").with_env(SONOTILE_ALPHA_MODE=mode)
    assert f"with {mode.replace('_', ' ')}" in cpu.run("-i", source, "-o", tmp_path / "o.h5").stdout
