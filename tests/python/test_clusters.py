"""Plane stages whose planes stay in clusters, and the order of rows that goes with them."""

import h5py
import numpy as np
import pytest

import cases
import kwave_file as kw
import reference
import sonotile as st
from compare import compare
from harness import runs_on
from legs import EVERYTHING, assert_same_bits
from random_problem import random_problem
from split import speckled
from test_plane_kernels import FLAGS, PHYSICS, driven, kernels_named

TOLERANCE = 2e-5
# Runs of four, two and one point; odd rows in a comb; odd lengths; a radix of 49; combs that
# do not divide evenly among the blocks.
SIZES = [
    (288, 320, 21),
    (180, 175, 30),
    (315, 243, 17),
    (343, 490, 9),
    (512, 384, 12),
    (128, 323, 9),
]
CASES_IN_3D = [case for case in cases.ALL if str(case).startswith("3d")]


@pytest.fixture
def clustered(solver, tmp_path):
    yield solver.with_env(XDG_CACHE_HOME=tmp_path / "cache", SONOTILE_CLUSTERS="on")
    assert kernels_named("work_in_clusters", tmp_path / "cache") > 0


@pytest.mark.parametrize(
    ("backend", "case"),
    runs_on(
        emulated=[((48, 45, 10), PHYSICS[0], 3), ((45, 323, 9), PHYSICS[1], 2)],
        gpu=[(size, PHYSICS[(i + j) % 3], 10) for i, size in enumerate(SIZES) for j in range(2)],
    ),
    ids=str,
)
def test_clusters_agree_with_the_cpu(sonotile, clustered, case, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", driven(*case))
    expected = sonotile.on("cpu").solve(source, tmp_path / "cpu.h5", *FLAGS, "-t", 2)
    actual = clustered.solve(source, tmp_path / "gpu.h5", *FLAGS)
    with h5py.File(expected) as want, h5py.File(actual) as got:
        assert max(compare(want, got, TOLERANCE))[0] <= TOLERANCE


@pytest.mark.parametrize("slabs", [1, 3])
@pytest.mark.parametrize(("backend", "case"), runs_on(gpu=CASES_IN_3D), ids=str)
def test_a_case_gives_the_official_results(clustered, case, slabs, tmp_path):
    case.check(clustered.solve(case.input, tmp_path / "out.h5", *case.flags, "--slabs", slabs))


@pytest.mark.parametrize(("backend", "seed"), runs_on(gpu=range(500, 524)))
def test_a_random_problem_agrees_with_the_reference(solver, seed, tmp_path):
    problem = random_problem(seed)
    source = kw.write_input(tmp_path / "in.h5", problem.data)
    output = solver.solve(source, tmp_path / "out.h5", *problem.flags, "--clusters", "on")
    reference.solve(source, problem.flags).check(output, TOLERANCE)


@pytest.mark.parametrize("backend", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_no_result_or_checkpoint_shows_the_order_of_the_rows(sonotile, clustered, tmp_path):
    data = speckled((48, 12, 9), steps=9)
    data |= kw.pressure_source([700, 2111], 1e-7 * np.sin(np.arange(9)))
    source, output = kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
    tone = ("--frequency", 1 / (5.5 * float(data["dt"])), "-s", 3, "--p_amp_all", "--Q_term")
    flags = (*EVERYTHING, *tone, "--I_avg")
    legs = ("--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps", 3)
    in_groups = clustered.with_env(SONOTILE_SLABS=2, SONOTILE_SEND_EARLY="on")
    for solver in (clustered, sonotile.on("cpu"), in_groups):
        solver.solve(source, output, *flags, *legs)
    reference.solve(source, flags).check(output, TOLERANCE)


@pytest.mark.parametrize("backend", [pytest.param("gpu", marks=pytest.mark.gpu)])
def test_neither_slabs_nor_a_cold_cache_change_a_bit(clustered, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled((256, 256, 97), steps=200))
    cold = clustered.solve(source, tmp_path / "cold.h5", *FLAGS)
    assert kw.read_datasets(cold)["p_final"].any()
    for slabs in (1, 3):
        warm = clustered.solve(source, tmp_path / f"{slabs}.h5", *FLAGS, "--slabs", slabs)
        assert_same_bits(warm, cold)


@pytest.mark.parametrize("backend", ["emulated"])
def test_a_gpu_with_no_room_for_a_cluster_takes_the_other_kernels(clustered, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled((48, 12, 9), 3) | {"absorbing_flag": 0})
    output = clustered.with_env(FERRY_HOST_CLUSTERS=0).solve(source, tmp_path / "out.h5", *FLAGS)
    reference.solve(source, FLAGS).check(output, TOLERANCE)


@pytest.mark.usefixtures("library")
@pytest.mark.parametrize("backend", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_python_arrays_keep_their_order():
    rng, grid = np.random.default_rng(0), st.Grid((40, 8, 6), 1e-3, pml=4)
    labels = rng.integers(0, 2, grid.shape)
    medium = st.Medium(sound_speed=1500 + 90 * labels, density=1000 + 200 * labels)
    source = st.InitialPressure(rng.uniform(-1, 1, grid.shape))
    sensors = st.Array([st.Point((3.3e-3, 0, 0))])
    record = ["p", "p_max_all", "u_final"]
    expected, actual = (
        st.Simulation(grid, medium, **hardware).run(source, 4, sensors=sensors, record=record)
        for hardware in ({"backend": "cpu"}, {"clusters": "on"})
    )
    for name in ("p", "p_max_all", "ux_final"):
        assert np.abs(actual[name] - expected[name]).max() <= TOLERANCE * abs(expected[name]).max()
