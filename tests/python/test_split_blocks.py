"""The local decomposition, cut along y as well as z."""

import os

import numpy as np
import pytest

import cases
import kwave_file as kw
import reference
import sonotile as st
from harness import REPOSITORY, runs_on
from legs import EVERYTHING, saved_steps
from python_problems import error_of, on_the_cpu
from random_problem import random_problem
from split import attribute, mpirun, on_ranks, speckled, under

SEEDS = range(int(os.environ.get("SONOTILE_TEST_SEEDS", "160")) // 8)
FLAGS = ["--p_raw", "--p_max", "--p_final", "--u_max_all", "--u_non_staggered_raw"]


def blocks(y, z, overlap=8, ranks=1):
    local = ["--decomposition", "local", "--overlap", overlap]
    return [*local, "--blocks", f"{y}x{z}", "--slabs", y * z // ranks]


def smooth_pulse(size=(24, 67, 45), steps=90):
    """It crosses a tilted bone and every face of 3 by 2 blocks, and enters the PML."""
    z, y, x = np.ogrid[: size[2], : size[1], : size[0]]
    bone = np.exp(-(((y - 40 - 0.3 * z + 0 * x) / 4) ** 2))
    data = kw.problem(size, steps, pml=6) | kw.density(1000 + 800 * bone, "xyz")
    data |= {"c0": 1500 + 1000 * bone, "c_ref": 2500.0, "dt": 0.3e-3 / 2500 * 1.5}
    data |= {"absorbing_flag": 1, "alpha_coeff": 0.5, "alpha_power": 1.5}
    data["sensor_mask_index"] = 1 + np.random.default_rng(0).choice(np.prod(size), 300)
    return data | kw.initial_pressure(np.exp(-((x - 12) ** 2 + (y - 27) ** 2 + (z - 19) ** 2) / 9))


@pytest.fixture(scope="module")
def pulse(tmp_path_factory):
    return kw.write_input(tmp_path_factory.mktemp("pulse") / "in.h5", smooth_pulse())


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_smooth_pulse_on_uneven_blocks_is_near_the_exact_run(sonotile, pulse, ranks, tmp_path):
    solver, flags = sonotile.on("cpu"), [*FLAGS, "-t", 1]
    exact = solver.solve(pulse, tmp_path / "exact.h5", *flags)
    output = on_ranks(solver, ranks).solve(
        pulse, tmp_path / "out.h5", *flags, *blocks(3, 2, ranks=ranks)
    )
    assert "an approximation, 6 slabs as 3x2 blocks" in attribute(output, "decomposition")
    expected, actual = kw.read_datasets(exact), kw.read_datasets(output)
    print({name: error_of(actual[name], expected[name]) for name in ("p", "p_final")})
    assert error_of(actual["p_final"], expected["p_final"]) > 0
    cases.assert_same_output(exact, output, 2e-3)


def test_blocks_on_two_hosts_give_what_one_process_gives(sonotile, tmp_path):
    solver, source = sonotile.on("cpu"), kw.write_input(tmp_path / "in.h5", speckled((16, 21, 19)))
    alone = solver.solve(source, tmp_path / "alone.h5", *FLAGS, *blocks(2, 2))
    hosts = under(
        solver, REPOSITORY / "ferry/tests/support/two_hosts.sh", "openmpi", mpirun("openmpi"), 4
    )
    done = hosts.run(
        "-i", source, "-o", tmp_path / "out.h5", *FLAGS, *blocks(2, 2, ranks=4), "-t", 1
    )
    if done.returncode == 77:
        pytest.skip(done.stdout)
    assert done.returncode == 0, done.stderr
    cases.assert_same_output(alone, tmp_path / "out.h5", 1e-6)


def cuttable_problem(seed):
    for attempt in range(5000 * (seed + 1), 5000 * (seed + 2)):
        problem = random_problem(attempt)
        if problem.data["Ny"] >= 6 and problem.data["Nz"] >= 6:
            return problem
    raise AssertionError("no problem is large enough")


@pytest.mark.parametrize("seed", SEEDS)
def test_random_blocks_agree_with_a_reference_that_has_the_same_basis(sonotile, seed, tmp_path):
    problem, rng = cuttable_problem(seed), np.random.default_rng(seed)
    y, z, overlap = rng.integers(2, 4), rng.integers(1, 4), rng.integers(1, 3)
    ranks = rng.choice([1, 1, y])
    flags = [
        *blocks(y, z, overlap, ranks),
        "-t",
        1,
        "-c",
        rng.choice([0, 3]),
        "--send_early",
        rng.choice(["on", "off"]),
    ]
    print(problem, *flags)
    source = kw.write_input(tmp_path / "in.h5", problem.data)
    output = on_ranks(sonotile.on("cpu"), ranks).solve(
        source, tmp_path / "o.h5", *problem.flags, *flags
    )
    reference.solve(source, problem.flags, basis=(y, z, overlap)).check(output, 2e-5)


@pytest.mark.parametrize(
    ("backend", "size"),
    runs_on(emulated=[(20, 21, 19)], gpu=[(20, 21, 19), (256, 250, 120), (130, 71, 64)]),
    ids=str,
)
def test_blocks_on_gpus_give_what_they_give_on_the_cpu(solver, backend, size, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled(size, steps=3))
    flags = [*FLAGS, *blocks(2, 4, overlap=2)]
    expected = solver.on("cpu").solve(source, tmp_path / "cpu.h5", *flags)
    devices = ["--gpus", "all"] if backend == "emulated" else ["--contexts", "separate"]
    output = solver.with_env(FERRY_HOST_DEVICES=8).solve(
        source, tmp_path / "out.h5", *flags, *devices, "--send_early", "on"
    )
    cases.assert_same_output(expected, output, 1e-5)


@pytest.mark.parametrize(
    "shapes", [[(3, 2)] * 3, [(1, 2), (3, 2), (2, 1), (1, 2)]], ids=["same", "changing"]
)
def test_a_checkpoint_resumes_in_any_shape(sonotile, shapes, tmp_path):
    solver, checkpoint = sonotile.on("cpu"), tmp_path / "checkpoint.h5"
    source = kw.write_input(tmp_path / "in.h5", smooth_pulse(steps=24 * len(shapes)))
    flags = [*EVERYTHING, "-t", 1]
    whole = solver.solve(source, tmp_path / "whole.h5", *flags, *blocks(*shapes[-1], 16))
    for leg, (y, z) in enumerate(shapes):
        assert saved_steps(checkpoint) == 24 * leg
        legs = ["--checkpoint_file", checkpoint, "--checkpoint_timesteps", 24]
        on_ranks(solver, y).solve(source, tmp_path / "out.h5", *flags, *legs, *blocks(y, z, 16, y))
    assert not checkpoint.exists()
    cases.assert_same_output(whole, tmp_path / "out.h5", 1e-5 if len(set(shapes)) == 1 else 5e-4)


def test_a_last_leg_on_one_slab_does_not_pass_for_exact(sonotile, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled((16, 24, 24), steps=4))
    legs = ["--checkpoint_file", tmp_path / "checkpoint.h5", "--checkpoint_timesteps", 2]
    for y in (2, 1):
        output = sonotile.on("cpu").solve(source, tmp_path / "out.h5", *legs, *blocks(y, 1))
        assert "an approximation" in attribute(output, "decomposition")


@on_the_cpu
@pytest.mark.usefixtures("library")
def test_elements_send_and_receive_across_blocks():
    grid = st.Grid((12, 44, 36), 5e-4, pml=6)
    medium = st.Medium(1500 + 100 * np.cos(np.arange(44) / 7)[:, None] * np.ones(grid.shape))
    array = st.Array([st.Disc((0, y, 0), 4e-3, (0, 0, 1)) for y in (-5e-3, 0, 4.5e-3)])

    def run(**split):
        sim = st.Simulation(grid, medium, threads=1, **split)
        source = st.PressureSource(array, st.tone_burst(sim.dt, 400e3, 2), weights=[1, 2, 3])
        return sim.run(source, 80, sensors=array, record=["p", "p_max_all"])

    exact, split = run(), run(decomposition="local", blocks=(3, 2), slabs=6)
    assert 0 < error_of(split.p, exact.p) < 5e-3
    assert error_of(split.p_max_all, exact.p_max_all) < 5e-3


@pytest.mark.parametrize(
    ("size", "flags", "cause"),
    [
        ((16, 24, 24), ["--blocks", "2x2", "--slabs", 4], "needs --decomposition local"),
        (
            (16, 24, 24),
            [*blocks(2, 2), "--slabs", 3],
            "--blocks 2x2 makes 4 blocks, but the run has 3 slabs",
        ),
        ((16, 24, 24), blocks(4, 1), "leaves 6 points of Ny = 24 to a block"),
        (
            (16, 24, 24),
            ["--decomposition", "local", "--overlap", 8, "--slabs", 5],
            "at most 3 parts along y and 3 along z, and no such shape has 5 blocks",
        ),
        ((16, 24), blocks(2, 1), "this grid is 2D"),
        ((16, 24, 24), [*blocks(2, 2), "--blocks", "2x"], "two whole numbers"),
    ],
)
def test_blocks_that_cannot_be_are_refused(sonotile, size, flags, cause, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled(size))
    assert cause in sonotile.on("cpu").refuse(source, tmp_path / "out.h5", *flags)
