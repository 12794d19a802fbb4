"""On grids that are large for the GPU, each plane stage is one kernel. Small tests never see it."""

import math

import h5py
import numpy as np
import pytest

import cases
import kwave_file as kw
from compare import compare
from harness import runs_on
from split import speckled

TOLERANCE = 2e-5
FLAGS = ["--p_raw", "--p_max_all", "--p_final", "--u_min_all", "--u_final"]
# Among these are odd rows, threads without a row, and last groups of fewer planes.
SIZES = [(128, 128, 130), (256, 45, 151), (144, 64, 200), (288, 320, 87)]
PHYSICS = ["power law", "stretched and nonlinear", "lossless"]


def kernels_named(entry, cache):
    return sum(entry.encode() in path.read_bytes() for path in cache.rglob("*") if path.is_file())


@pytest.fixture
def one_kernel(solver, tmp_path):
    # The emulated GPU is made so small that a small grid is large for it.
    yield solver.with_env(
        XDG_CACHE_HOME=tmp_path / "cache", FERRY_HOST_MULTIPROCESSORS=1, SONOTILE_CLUSTERS="off"
    )
    assert kernels_named("work_on_planes", tmp_path / "cache") > 0


def driven(size, physics, steps):
    rng = np.random.default_rng(1)
    points = 1 + rng.choice(math.prod(size), 5000, replace=False)
    data = speckled(size, steps) | {"pml_x_size": 7, "pml_y_size": 9, "pml_z_size": 4}
    mode = PHYSICS.index(physics)
    data |= kw.pressure_source(points, rng.uniform(-1e-7, 1e-7, steps), mode)
    data |= kw.velocity_source(points, 2 - mode, uy=rng.uniform(-1e-6, 1e-6, steps))
    if physics == "lossless":
        data |= {"absorbing_flag": 0, "c0": 1500.0}
    if physics == "stretched and nonlinear":
        data |= {"nonuniform_grid_flag": 1, "nonlinear_flag": 1, "BonA": 6.0, "alpha_power": 2.0}
        for name in ("p0_source_input", "p_source_input", "uy_source_input"):
            data[name] = 1e7 * data[name]
        for a, length in zip("xyz", size, strict=True):
            data |= {f"d{a}ud{a}n{end}": rng.uniform(0.8, 1.1, length) for end in ("", f"_sg{a}")}
    return data


@pytest.mark.parametrize(
    ("backend", "case"),
    runs_on(
        emulated=[((48, 45, 63), PHYSICS[0], 3)],
        gpu=[(size, physics, 10) for size in SIZES for physics in PHYSICS],
    ),
    ids=str,
)
def test_one_kernel_agrees_with_the_cpu(sonotile, one_kernel, case, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", driven(*case))
    expected = sonotile.on("cpu").solve(source, tmp_path / "cpu.h5", *FLAGS, "-t", 2)
    actual = one_kernel.solve(source, tmp_path / "gpu.h5", *FLAGS)
    with h5py.File(expected) as want, h5py.File(actual) as got:
        assert max(compare(want, got, TOLERANCE))[0] <= TOLERANCE


@pytest.mark.parametrize("backend", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_one_kernel_takes_a_blocks_planes_in_groups(sonotile, one_kernel, backend, tmp_path):
    size = (48, 90, 63) if backend == "emulated" else (256, 270, 126)
    source = kw.write_input(tmp_path / "in.h5", driven(size, "lossless", 2))
    flags = [*FLAGS, "--decomposition", "local", "--overlap", 4, "--blocks", "2x2", "--slabs", 4]
    expected = sonotile.on("cpu").solve(source, tmp_path / "cpu.h5", *flags, "-t", 2)
    actual = one_kernel.solve(source, tmp_path / "gpu.h5", *flags, "--send_early", "on")
    cases.assert_same_output(expected, actual, TOLERANCE)


@pytest.mark.parametrize(("backend", "slabs"), runs_on(gpu=[1, 3]))
def test_the_order_of_the_tasks_leaves_no_trace(one_kernel, slabs, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled((256, 256, 97), steps=200))
    first = kw.read_datasets(one_kernel.solve(source, tmp_path / "first.h5", *FLAGS))
    again = one_kernel.solve(source, tmp_path / "again.h5", *FLAGS, "--slabs", slabs)
    assert first["p_final"].any()
    np.testing.assert_equal(kw.read_datasets(again), first)


@pytest.mark.gpu
@pytest.mark.parametrize(("layer", "kernels"), [(slice(None), 2), (slice(0, 8), 4)])
def test_kernels_are_guessed_from_the_middle_planes_and_a_wrong_guess_is_harmless(
    sonotile, layer, kernels, tmp_path
):
    size = (256, 256, 128)
    speeds = np.full(size[::-1], 1500.0)
    speeds[layer, :, :99] = 1400.0
    noise = np.random.default_rng(0).uniform(-1, 1, size[::-1])
    data = kw.problem(size, 4) | {"c0": speeds} | kw.initial_pressure(noise)
    source = kw.write_input(tmp_path / "in.h5", data)
    gpu = sonotile.on("gpu").with_env(XDG_CACHE_HOME=tmp_path / "cache", SONOTILE_CLUSTERS="off")
    outputs = [
        s.solve(source, tmp_path / f"{i}.h5", "--p_final")
        for i, s in enumerate([sonotile.on("cpu"), gpu])
    ]
    cases.assert_same_output(*outputs, TOLERANCE)
    assert kernels_named("work_on_planes", tmp_path / "cache") == kernels
