"""What will probably go wrong is said before stepping, and a run that diverges is stopped."""

import re

import numpy as np
import pytest

import reference
from kwave_file import initial_pressure, pressure_source, problem, write_input
from legs import saved_steps

SIZE = (16, 12)
NOISE = initial_pressure(np.random.default_rng(0).uniform(-1, 1, (1, *SIZE[::-1])))
WATER = problem(SIZE, 2000, pml=0) | NOISE


def absorbing(coefficient, power):
    return {"absorbing_flag": 1, "alpha_coeff": float(coefficient), "alpha_power": float(power)}


UNSTABLE = {
    "speed": {"c0": 4000.0},
    "absorption": absorbing(400, 2),
    "dispersion": absorbing(20, 1.002),
}


@pytest.fixture
def outcome(sonotile, tmp_path):
    """The exit status, and the lines of stderr."""

    def run(data, *flags):
        source = write_input(tmp_path / "in.h5", data)
        cpu = sonotile.on("cpu").with_env(SONOTILE_ALPHA_MODE="full")
        done = cpu.run("-i", source, "-o", tmp_path / "out.h5", "-t1", *flags)
        return done.returncode, done.stderr.splitlines()

    return run


@pytest.mark.parametrize("cause", UNSTABLE)
def test_the_time_step_that_is_advised_is_stable_and_near_the_limit(outcome, cause):
    data = WATER | UNSTABLE[cause]
    status, lines = outcome(data)
    assert status == 1
    stable = float(re.search(r"warning: dt is .*; (\S+) s would be stable", lines[-2])[1])
    status, lines = outcome(data | {"dt": stable})
    assert status == 0
    assert not any("unstable" in line for line in lines)
    assert outcome(data | {"dt": 1.1 * stable})[0] == 1


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("spread", [0, 100], ids=["few materials", "read around the host"])
def test_the_fastest_point_of_a_field_counts(solver, tmp_path, spread):
    speed = 1500 - np.random.default_rng(0).uniform(0, spread, (1, 1100, 1024))
    speed[0, -2, 5] = 4000
    source = write_input(tmp_path / "in.h5", problem((1024, 1100), 1) | {"c0": speed})
    done = solver.run("-i", source, "-o", tmp_path / "out.h5")
    assert "unstable where c0 is 4000 m/s" in done.stderr


def test_any_time_step_is_stable_in_a_medium_at_the_reference_speed(outcome):
    assert outcome(WATER | {"dt": 5 * WATER["dt"]}) == (0, [])


def test_a_power_near_1_is_warned_of_and_named_as_the_cause(outcome):
    status, lines = outcome(WATER | absorbing(20, 0.999))
    assert status == 1
    assert "warning: alpha_power is 0.999, so near 1" in lines[0]
    assert "unstable at any dt" in lines[1]
    assert re.search("error: .* step .* alpha_power is 0.999", lines[2])
    assert outcome(WATER | absorbing(0.5, 1.1)) == (0, [])


@pytest.mark.parametrize("steps", [200, 3000])
@pytest.mark.parametrize(("megahertz", "warned"), [(0.6, False), (0.9, True)])
def test_a_source_beyond_two_points_a_wavelength_is_warned_of(outcome, steps, megahertz, warned):
    tone = np.sin(2e6 * np.pi * megahertz * WATER["dt"] * np.arange(steps))
    status, lines = outcome(problem(SIZE) | pressure_source([5, 6], np.outer(tone, [1, 1])))
    assert status == 0
    assert len(lines) == warned
    assert all(re.search(r"p_source_input has \d+% .* above 0.75 MHz", line) for line in lines)


def step_named_in(error):
    return int(re.search(r"at step (\d+) of", error)[1])


@pytest.mark.parametrize("slabs", [1, 3])
def test_a_run_stops_at_the_first_value_that_is_not_finite(solver, tmp_path, slabs):
    signal = np.zeros(60)
    signal[49] = 1e36  # The pressure is c^2 times this.
    source = write_input(tmp_path / "in.h5", problem(SIZE) | pressure_source([190], signal))
    flags = ("--p_max", "--slabs", slabs, "--benchmark", 10**12)
    assert step_named_in(solver.refuse(source, tmp_path / "out.h5", *flags)) == 50


def test_an_unstable_run_names_the_step_and_the_time_step(solver, tmp_path):
    source = write_input(tmp_path / "in.h5", WATER | UNSTABLE["speed"])
    error = solver.refuse(source, tmp_path / "out.h5", "--p_max_all").splitlines()[-1]
    assert "s would be stable" in error
    peak = reference.solve(source, ["--benchmark", str(step_named_in(error))]).peak_pressure
    assert 1e30 < peak < 1e40


def test_a_state_that_has_diverged_is_never_saved(sonotile, tmp_path):
    source, checkpoint = write_input(tmp_path / "in.h5", WATER | UNSTABLE["speed"]), tmp_path / "c"
    flags = ("--checkpoint_file", checkpoint, "--checkpoint_every", 0)
    error = sonotile.on("cpu").refuse(source, tmp_path / "out.h5", *flags)
    assert saved_steps(checkpoint) < step_named_in(error)
