"""`--steady` on k-Wave's files, against the same files stepped in time."""

import json

import numpy as np
import pytest

import kwave_file as kw
import sonotile as st
from harness import assert_small, runs_on
from python_problems import error_of, mask_at, points_of
from split import on_ranks

FREQUENCY, STEPS_PER_PERIOD, PERIODS = 500e3, 120, 30
TURNS = np.arange(STEPS_PER_PERIOD * PERIODS) / STEPS_PER_PERIOD
# As a derivative, it leaves no flow behind.
RAMP = np.sin(np.pi / 2 * np.minimum(TURNS / 4, 1)) ** 2
TONE = np.diff(RAMP * np.cos(2 * np.pi * TURNS), prepend=0) * STEPS_PER_PERIOD / (2 * np.pi)
RESULTS = "-p --p_max --p_rms --p_min --p_final --p_amp --p_amp_all --I_avg --Q_term "
RESULTS += "-u --u_non_staggered_raw --u_max --u_rms --u_final --p_max_all --u_min_all"


def write(path, source=None, shape=(24, 20), **medium):
    """A smooth lossy lump in water, with a source of two points beside it."""
    grid = st.Grid(shape, 5e-4, pml=12 if len(shape) == 2 else 3)
    lump = np.exp(-((points_of(grid) / 2e-3) ** 2).sum(-1))
    maps = st.Medium(1500 + 300 * lump, 1000 + 300 * lump, 6 * lump, **medium)
    sim = st.Simulation(
        grid, maps, dt=1 / (FREQUENCY * STEPS_PER_PERIOD), c_ref=1500, backend="cpu"
    )
    corner = np.full(len(shape), 2)
    mask = mask_at(grid, corner, corner + 1)
    source = source or (lambda mask: st.PressureSource(mask, np.outer([1e5, -4e4], TONE)))
    sim.save_input(
        path, source(mask), len(TONE), sensors=np.roll(mask, 11, 0) | np.roll(mask, 4, 1)
    )
    return path


def results_of(solver, source, *flags):
    output = source.with_name("out.h5")
    output.unlink(missing_ok=True)
    return kw.read_datasets(solver.solve(source, output, "-t", 1, *flags))


@pytest.fixture
def cpu(sonotile):
    return sonotile.on("cpu")


SOURCES = {
    "pressure": None,
    "held pressure": lambda mask: st.PressureSource(mask, 1e5 * TONE, mode="dirichlet"),
    "velocity": lambda mask: st.VelocitySource(mask, ux=TONE, uy=-TONE),
    "held velocity": lambda mask: st.VelocitySource(mask, uy=TONE, mode="dirichlet"),
}


@pytest.mark.parametrize(("backend", "name"), runs_on(cpu=SOURCES, gpu=SOURCES))
def test_every_result_is_that_of_a_settled_wave(solver, name, tmp_path):
    source = write(tmp_path / "in.h5", SOURCES[name])
    flags = *RESULTS.split(), "-s", len(TONE) - 2 * STEPS_PER_PERIOD + 1, "--frequency", FREQUENCY
    stepped = results_of(solver, source, *flags)
    settled = results_of(solver, source, *flags, "--steady")
    assert set(settled) - set(stepped) == {"steady_periods", "steady_error"}
    assert settled["steady_periods"].dtype == np.uint64
    assert 0 < settled["steady_error"] <= 1e-3
    for results in (stepped, settled):
        for end in ("", "_all"):
            results["p_amp" + end] = results["p_amp" + end] * np.exp(
                1j * results.pop("p_phase" + end)
            )
    for result, expected in stepped.items():
        # The two PMLs differ, and so do the fields in them.
        inner = np.s_[:, 12:-12, 12:-12] if expected.shape == (1, 44, 48) else ...
        if np.any(expected):
            assert_small(result, error_of(settled[result][inner], expected[inner]), 0.01)


@pytest.mark.parametrize(
    ("backend", "ranks", "slabs"),
    [
        ("cpu", 1, 3),
        ("cpu", 2, 2),
        ("emulated", 1, 2),
        pytest.param("gpu", 2, 2, marks=pytest.mark.gpu),
    ],
)
def test_a_split_gives_the_cpus_results(cpu, solver, ranks, slabs, tmp_path):
    source = write(tmp_path / "in.h5", SOURCES["velocity"], (8, 9, 10))
    flags = *RESULTS.split(), "--steady", "--max_periods", 3
    whole = results_of(cpu, source, *flags)
    split = results_of(on_ranks(solver, ranks), source, *flags, "--slabs", slabs)
    for name, expected in whole.items():
        if np.any(expected) and "phase" not in name:
            assert_small(name, error_of(split[name], expected), 1e-5)


def test_variables_choose_it_for_a_pipeline_and_nothing_else_does(cpu, tmp_path):
    source = write(tmp_path / "in.h5")
    assert "steady_periods" not in results_of(cpu, source, "--p_max")
    tight = results_of(cpu.with_env(SONOTILE_STEADY=1, SONOTILE_TOLERANCE=1e-5), source, "--p_max")
    loose = results_of(cpu.with_env(SONOTILE_STEADY=1), source, "--p_max")
    assert loose["steady_periods"] < tight["steady_periods"]


def test_a_burst_that_ends_early_gives_its_plateau_and_its_frequency(cpu, tmp_path):
    whole = results_of(cpu, write(tmp_path / "in.h5"), "--steady", "--frequency", FREQUENCY, "-p")
    burst = np.outer([1e5, -4e4], TONE * (TURNS < 12))
    source = write(tmp_path / "burst.h5", lambda mask: st.PressureSource(mask, burst))
    assert_small("p", error_of(results_of(cpu, source, "--steady", "-p")["p"], whole["p"]), 2e-3)


@pytest.mark.parametrize(
    ("signal", "flags", "message"),
    [
        (TONE * np.exp(-((TURNS - 9) ** 2) / 9), "", "no plateau"),
        (TONE + np.sin(2 * np.pi * 1.37 * TURNS), "", "not one steady tone"),
        (TONE + 0.3 * np.sin(4 * np.pi * TURNS), "", "not one steady tone"),
        (np.sin(2 * np.pi * TURNS * (1 + TURNS / 200)), "", "not one steady tone"),
        (TONE * (TURNS % 15 < 9), "", "pauses"),
        (TONE * np.where(TURNS < 18, 1, 0.3), "", "changes its level"),
        (TONE * np.where(TURNS < 23, 1, -1), "", "changes its level, phase"),
        (np.where(TURNS < 23, TONE, np.sin(3.3 * np.pi * TURNS)), "", "not one steady tone"),
        (np.sin(2 * np.pi * TURNS) * (TURNS < 4), "", "is a pulse"),
        (np.sin(2 * np.pi * TURNS) * [TURNS < 14, TURNS >= 14], "", "at different times"),
        (TONE, "--frequency 510e3", "500000 Hz"),
        (0 * TONE, "", "has none"),
    ],
)
def test_a_signal_that_is_not_one_tone_is_refused(cpu, signal, flags, message, tmp_path):
    source = write(tmp_path / "in.h5", lambda mask: st.PressureSource(mask, signal))
    assert message in cpu.refuse(source, tmp_path / "out.h5", "--steady", *flags.split())
    checked = cpu.run("check", source, "--steady", *flags.split())
    assert checked.returncode == 1
    assert message in checked.stdout + checked.stderr


def test_a_problem_without_a_steady_state_is_refused(cpu, tmp_path):
    def refusal(**changes):
        return cpu.refuse(write(tmp_path / "in.h5", **changes), tmp_path / "out.h5", "--steady")

    assert "nonlinear" in refusal(BonA=5)
    assert "initial pressure" in refusal(source=lambda mask: st.InitialPressure(1.0 * mask))


def test_its_options_are_refused_without_it(cpu, tmp_path):
    source = write(tmp_path / "in.h5")
    for option in ("--tolerance=0.1", "--max_periods=5"):
        assert "--steady" in cpu.refuse(source, tmp_path / "out.h5", option)


def test_an_unsettled_field_is_delivered_only_if_the_periods_are_limited(cpu, tmp_path):
    grid, source = st.Grid((18, 12), 5e-4, pml=0), tmp_path / "in.h5"
    box = st.Simulation(grid, st.Medium(1500), backend="cpu", dt=1 / (FREQUENCY * STEPS_PER_PERIOD))
    box.save_input(source, st.PressureSource(mask_at(grid, (3, 4)), TONE), len(TONE))
    flags = "--steady", "--p_max_all", "-t", 1
    assert "has not settled" in cpu.refuse(source, tmp_path / "out.h5", *flags)
    done = cpu.run("-i", source, "-o", tmp_path / "out.h5", *flags, "--max_periods", 40)
    assert done.returncode == 0
    assert "has not settled" in done.stderr
    assert kw.read_datasets(tmp_path / "out.h5")["steady_periods"] == 40


def test_check_gives_the_steps_and_less_memory(cpu, tmp_path):
    source = write(tmp_path / "in.h5", shape=(58, 58, 58))
    stepped, settled = (
        json.loads(cpu.run("check", source, "--json", *flags).stdout)
        for flags in ([], ["--steady"])
    )
    assert settled["steady_steps_per_period"] == 5
    assert settled["bytes_per_gpu"][1] < stepped["bytes_per_gpu"][1]
