"""Physical results are what they seem, or the run is refused with the cause and the remedy."""

import json
import zlib

import h5py
import numpy as np
import pytest

import kwave_file as kw
from harness import assert_small, runs_on
from legs import assert_same_bits
from split import on_ranks

FREQUENCY, PERIOD = 500e3, 40
STEADY = ("--p_amp", "--p_amp_all", "--I_avg", "--Q_term", "--frequency", FREQUENCY)
NAMES = ("p_amp", "p_amp_all", "Ix_avg", "Q_term")
BONE = {
    "c0": 2800.0,
    "c_ref": 2800.0,
    "absorbing_flag": 1,
    "alpha_coeff": 14.25,
    "alpha_power": 1.1,
}


def tone(steps, period=PERIOD):
    turns = np.arange(steps) / period
    return np.sin(2 * np.pi * turns) * np.sin(np.pi / 2 * np.minimum(turns / 2, 1)) ** 2


def plane_wave(steps, signal=None, points=96, sensors=range(40, 70), dt=5e-8):
    """A tone of 1 Pa in water, from x = 25 on a grid of 0.25 mm."""
    data = kw.problem((points, 4), steps, pml=(20, 0), spacing=2.5e-4) | {"dt": dt}
    signal = tone(steps, 1 / (FREQUENCY * dt)) if signal is None else signal
    data |= kw.pressure_source(26 + points * np.arange(4), signal * dt / (1500 * 2.5e-4), mode=2)
    return data | {"sensor_mask_index": np.array(sensors)}


def in_tissue(data, power=1.5):
    return data | {"absorbing_flag": 1, "alpha_coeff": 0.75, "alpha_power": power}


@pytest.fixture
def run(sonotile, tmp_path):
    """Gives the stderr of a run on the CPU, and its datasets if it succeeds."""

    def attempt(data, *flags, **variables):
        source, output = kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
        cpu = sonotile.on("cpu").with_env(**variables)
        done = cpu.run("-i", source, "-o", output, "-t", 1, *flags)
        assert output.exists() == (done.returncode == 0)
        found = kw.read_datasets(output) if output.exists() else {}
        return done.stderr, {name: values.squeeze() for name, values in found.items()}

    return attempt


@pytest.fixture
def findings(sonotile, tmp_path):
    def check(data, *flags):
        source = kw.write_input(tmp_path / "in.h5", data)
        return json.loads(sonotile.run("check", source, "--json", *flags).stdout)

    return check


@pytest.mark.parametrize("window", [(), ("-s", 1)], ids=["no -s", "a wrapper's -s 1"])
def test_the_default_window_is_the_settled_wave_and_other_results_keep_the_whole_run(run, window):
    said, out = run(plane_wave(800), *STEADY, "-p", "--p_rms", *window)
    assert said == ""
    assert_small("amplitude", out["p_amp"] - 1, 5e-3)
    assert_small("intensity", out["Ix_avg"] * 2 * 1.5e6 - 1, 1e-2)
    _, plain = run(plane_wave(800), "-p", "--p_rms")
    for name in ("p", "p_rms"):
        np.testing.assert_array_equal(out[name], plain[name])


@pytest.mark.parametrize("flag", STEADY[:4])
def test_a_run_of_any_length_gives_the_settled_value_or_is_refused(run, flag):
    flags, name = (flag, "--frequency", FREQUENCY), NAMES[STEADY.index(flag)]
    settled = run(in_tissue(plane_wave(1600)), *flags)[1][name]
    refused = []
    for steps in range(45, 700, 37):
        said, out = run(in_tissue(plane_wave(steps)), *flags)
        if out:
            outside_pml = np.s_[:, 20:-20] if flag == "--p_amp_all" else ...
            assert_small(name, (out[name] - settled)[outside_pml] / settled.max(), 1e-2)
        else:
            assert "has not settled" in said
            refused.append(steps)
    assert 300 < max(refused) < 500


def test_only_the_sensors_need_a_settled_wave_but_it_must_have_reached_them(run):
    flags = ("--p_amp", "--frequency", FREQUENCY)
    said, out = run(plane_wave(600, points=600), *flags)
    assert said == ""
    assert_small("amplitude", out["p_amp"] - 1, 5e-3)
    assert "on the grid" in run(plane_wave(600, points=600), *flags, "--p_amp_all")[0]
    for sensors in ([500], [50, 500]):
        said, out = run(plane_wave(600, points=600, sensors=sensors), *flags)
        assert not out
        assert "has not settled" in said


def test_a_burst_that_has_gone_has_no_steady_state_but_heats(run):
    burst = in_tissue(plane_wave(800, tone(200) * np.minimum(np.linspace(5, 0, 200), 1)))
    said, out = run(burst, "--Q_term", "--frequency", FREQUENCY)
    assert not out
    assert "drop --frequency" in said
    said, out = run(burst, "--Q_term")
    assert said == ""
    assert out["Q_term"].min() > 0


def test_a_chosen_window_is_obeyed_with_a_warning_if_the_wave_has_not_settled(run):
    said, out = run(plane_wave(160), "--p_amp", "--frequency", FREQUENCY, "-s", 121)
    assert "warning: the wave has not settled" in said
    assert out["p_amp"].min() < 0.5
    for steps in (40, 41, 55, 79, 80):
        said, out = run(plane_wave(800), "--p_amp", "--frequency", FREQUENCY, "-s", 801 - steps)
        assert said == ""
        assert_small("amplitude", out["p_amp"] - 1, 5e-3)


@pytest.mark.parametrize(("backend", "ranks"), runs_on(cpu=[1, 2], emulated=[1], gpu=[1, 2]))
def test_the_verdict_on_settling_survives_legs_and_a_split(solver, ranks, tmp_path):
    team = on_ranks(solver, ranks) if ranks > 1 else solver
    data = in_tissue(kw.problem((24, 4), 120, pml=(8, 0), spacing=5e-4, cfl=0.6))
    data |= kw.pressure_source(11 + 24 * np.arange(4), 1e-7 * tone(120, 10), mode=2)
    source, output = kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
    legs = ("--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps")
    for steps in (93, 20, 7):
        team.solve(source, output, *STEADY, *legs, steps)
    assert_same_bits(output, team.solve(source, tmp_path / "unbroken.h5", *STEADY))
    team.solve(source, output, *STEADY, "--benchmark", 50, *legs, 49)
    assert "has not settled" in team.refuse(source, output, *STEADY, "--benchmark", 50, *legs, 49)


@pytest.mark.parametrize("window", [(), ("-s", 721)], ids=["no -s", "-s"])
@pytest.mark.parametrize("ratio", [0.5, 0.85, 1.2, 2, 3])
def test_a_frequency_that_the_source_lacks_is_refused(run, findings, ratio, window):
    flags = ("--p_amp", "--frequency", ratio * FREQUENCY, *window)
    said, out = run(plane_wave(800), *flags)
    assert not out
    assert "no source's signal holds" in said
    assert "which is 500000 Hz" in said
    assert "no source's signal holds" in findings(plane_wave(800), *flags)["error"]


@pytest.mark.parametrize(
    ("error", "window"), [(1e-3, ()), (0.01, ("-s", 601)), (0.02, ("-s", 601))]
)
def test_a_frequency_that_is_slightly_off_is_refused_with_the_exact_one(run, error, window):
    data = plane_wave(2600, tone(2600, 1 / (512345 * 5e-8)))
    assert "is 512345 Hz" in run(data, "--p_amp", "--frequency", 512345 * (1 + error), *window)[0]
    said, out = run(data, "--p_amp", "--frequency", 512345, *window)
    assert said == ""
    assert_small("amplitude", out["p_amp"] - 1, 5e-3)


def test_an_initial_pressure_of_zero_holds_no_frequency(findings):
    data = plane_wave(800) | kw.initial_pressure(np.zeros((1, 4, 96)))
    assert not findings(data, "--p_amp", "--frequency", 1.2 * FREQUENCY)["valid"]


def test_a_resonator_is_refused_until_it_has_filled(run):
    def amplitude(steps):
        data = in_tissue(kw.problem((12, 4), steps, pml=0, spacing=2.5e-4), 2.0)
        signal = 1e-7 * tone(steps, 1 / (FREQUENCY * data["dt"]))
        data |= kw.pressure_source(1 + 12 * np.arange(4), signal) | {"alpha_coeff": 0.5}
        return run(data | {"sensor_mask_index": [1]}, "--p_amp", "--frequency", FREQUENCY)

    assert "as a resonance does" in amplitude(10_000)[0]
    assert amplitude(45_000)[1]["p_amp"] == pytest.approx(amplitude(90_000)[1]["p_amp"], rel=0.03)


def test_a_wave_whose_echo_is_still_on_its_way_has_not_settled(run):
    density = np.broadcast_to(np.where(np.arange(256) < 200, 1000.0, 8000), (1, 4, 256))
    for steps, settled in ((700, False), (3000, True)):
        data = plane_wave(steps, points=256) | kw.density(density, "xy")
        said, out = run(data, "--p_amp", "--frequency", FREQUENCY)
        assert ("an echo may yet" in said) != settled
    assert out["p_amp"].max() == pytest.approx(1 + 7 / 9, rel=0.05)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_plane_pulse_in_bone_is_judged_whichever_way_it_faces(findings, axis):
    shape, pulse = np.roll((64, 4, 4), axis), np.exp(-((np.arange(64) - 30) ** 2) / 8)
    data = kw.problem(tuple(shape), 10, pml=0, spacing=5e-4, cfl=0.05) | BONE
    field = np.ones(shape) * pulse.reshape(np.roll((64, 1, 1), axis))
    assert "SONOTILE_ALPHA_MODE" in findings(data | kw.initial_pressure(field.T))["error"]


def test_a_frequency_that_one_point_holds_faintly_or_the_medium_makes_is_accepted(findings):
    def valid(data, frequency, *flags):
        return findings(data, "--p_amp", "--frequency", frequency, *flags)["valid"]

    signals = np.outer(tone(1600), np.ones(4))
    signals[:, 0] += 0.03 * tone(1600, 32)
    chord = plane_wave(1600, signals)
    assert valid(chord, 625e3)
    assert not valid(chord, 125e3)
    assert valid(chord, 250e3, "--harmonics", 2)
    nonlinear = chord | {"nonlinear_flag": 1, "BonA": 5.0}
    assert all(valid(nonlinear, frequency) for frequency in (125e3, 1e6, 1.5e6))
    assert not valid(nonlinear, 800e3)


def test_heating_without_a_frequency_is_the_mean_heat_of_the_run(run):
    data = in_tissue(plane_wave(1600, sensors=[56]))
    steady = run(data, "--Q_term", "--frequency", FREQUENCY)[1]["Q_term"]
    # The tone takes 100 steps to arrive, and its ramp is worth another 50.
    assert run(data, "--Q_term")[1]["Q_term"] / steady == pytest.approx(1 - 150 / 1600, abs=0.01)


@pytest.mark.parametrize("power", [0.9, 1.1, 1.5, 2.0])
def test_heating_is_twice_the_absorption_times_the_intensity_with_any_power(run, power):
    data = in_tissue(plane_wave(2000, points=160, sensors=range(36, 126)), power)
    _, out = run(data, "--Q_term", "--I_avg", "--frequency", FREQUENCY)
    nepers = 0.75 * 0.5**power * 100 / (20 * np.log10(np.e))
    assert_small("heating", out["Q_term"] / (2 * nepers * out["Ix_avg"]) - 1, 0.07)


def test_bone_whose_dispersion_halves_its_loss_runs_only_with_a_chosen_model(run, findings):
    # The dispersion term reaches far, so the loss shows only over several wavelengths.
    data = plane_wave(5000, points=400, sensors=range(60, 200), dt=2.5e-8) | BONE
    flags = ("--p_amp", "--frequency", FREQUENCY)
    said, out = run(data, *flags)
    assert not out
    assert "state 6.65 dB/cm and 2800 m/s" in said
    assert "SONOTILE_ALPHA_MODE=no_dispersion" in said
    assert findings(data)["error"] in said
    predicted = float(said.split("model gives ")[1].split()[0])
    for mode, loss in (("full", predicted), ("no_dispersion", 6.65)):
        decibels = 20 * np.log10(run(data, *flags, SONOTILE_ALPHA_MODE=mode)[1]["p_amp"])
        assert -np.polyfit(0.025 * np.arange(140), decibels, 1)[0] == pytest.approx(loss, rel=0.02)
    assert predicted < 0.55 * 6.65


def test_the_loss_is_judged_point_by_point_for_any_kind_of_source(findings):
    x = np.broadcast_to(np.arange(96), (1, 4, 96))
    plate = np.abs(x - 60) < 5
    water = plane_wave(400, dt=2.5e-8) | BONE
    skull = water | {"c0": np.where(plate, 2800.0, 1500), "alpha_coeff": 6.0 * plate}
    silent_middle = np.outer(tone(400, 80), [1, 0, 0, 0])
    for source in (
        {"alpha_power": 0.9},
        kw.pressure_source([26], np.ones(400)),
        kw.pressure_source([26, 27, 28, 29], silent_middle),
        kw.pressure_source([26], np.exp(-(((np.arange(400) - 100) / 20) ** 2))),
        {"p_source_flag": 0} | kw.velocity_source([26], ux=tone(400, 80)),
        {"p_source_flag": 0} | kw.initial_pressure(np.exp(-((x - 30) ** 2) / 16)),
    ):
        assert "SONOTILE_ALPHA_MODE" in findings(skull | source)["error"]
    # The most absorbing material is not the fastest, and each alone is well modelled.
    apart = {"c0": np.where(plate, 1000.0, 2800), "alpha_coeff": 5.0 * plate}
    assert findings(water | apart)["valid"]
    assert findings(skull | {"alpha_power": 1.5})["valid"]


@pytest.mark.parametrize("zero", [0.0, np.zeros((1, 4, 96))], ids=["scalar", "map"])
def test_an_absorption_of_zero_runs_as_a_lossless_medium(sonotile, tmp_path, zero):
    cpu, data = sonotile.on("cpu"), plane_wave(50)
    plain = cpu.solve(kw.write_input(tmp_path / "plain.h5", data), tmp_path / "expected.h5")
    source = kw.write_input(tmp_path / "in.h5", in_tissue(data, 1.0) | {"alpha_coeff": zero})
    done = cpu.run("-i", source, "-o", tmp_path / "out.h5")
    assert "lossless" in done.stdout
    assert (kw.read_datasets(tmp_path / "out.h5")["p"] == kw.read_datasets(plain)["p"]).all()


def test_absorption_in_only_the_last_rank_still_counts(sonotile, tmp_path):
    coefficient = np.zeros((1, 4, 96))
    coefficient[0, -1, -1] = 0.5
    source = kw.write_input(
        tmp_path / "in.h5", in_tissue(plane_wave(5)) | {"alpha_coeff": coefficient}
    )
    done = on_ranks(sonotile.on("cpu"), 2).run("-i", source, "-o", tmp_path / "out.h5")
    assert "power-law absorption" in done.stdout


def test_check_gives_the_frequency_of_a_late_signal_at_very_many_points(sonotile, tmp_path):
    steps, points = 240, 1 << 17
    data = kw.problem((512, 256), steps) | kw.pressure_source(
        1 + np.arange(points), np.zeros((steps, 2))
    )
    source = kw.write_input(tmp_path / "in.h5", data | {"p_source_input": None})
    with h5py.File(source, "r+") as file:
        signals = file.create_dataset(
            "p_source_input", (1, steps, points), "i1", chunks=(1, 1, points), compression="gzip"
        )
        for step, value in enumerate(np.append(np.zeros(80), 100 * tone(160, 20))):
            row = np.full(points, round(value), "i1")
            signals.id.write_direct_chunk((0, step, 0), zlib.compress(row.tobytes(), 1))
    found = json.loads(sonotile.run("check", source, "--json").stdout)
    assert found["sources"][0]["frequency"] == pytest.approx(1 / (20 * data["dt"]), rel=0.02)
