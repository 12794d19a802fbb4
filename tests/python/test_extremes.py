"""Paths that small random problems do not reach, against the float64 reference."""

import numpy as np
import pytest

import kwave_file as kw
import reference
from harness import runs_on

TOLERANCE = 2e-5
FLAGS = ["--p_raw", "--p_final", "--u_final", "--p_max_all"]


def absorbing_problem(size, cfl=0.2):
    rng = np.random.default_rng(1)
    data = kw.problem(size, 4, [min(n // 2, 3) for n in size], 1e-3, cfl=cfl)
    return (
        data
        | kw.initial_pressure(rng.uniform(-1e5, 1e5, kw.field_shape(data)))
        | {"absorbing_flag": 1, "alpha_coeff": 2.0, "alpha_power": 1.4}
        | {"sensor_mask_index": np.array([1, 5, 3])}
    )


def check(solver, data, folder, *flags):
    source = kw.write_input(folder / "in.h5", data)
    output = solver.solve(source, folder / "out.h5", *FLAGS, *flags)
    reference.solve(source, FLAGS).check(output, TOLERANCE)


# 15013 is prime, and its convolution outgrows any GPU's shared memory.
LONG = [(15013, 3), (4, 15013), (2, 1800, 3), (4096, 2, 2)]


@pytest.mark.parametrize(
    ("backend", "size"), runs_on(cpu=LONG, gpu=LONG, emulated=LONG[1:2]), ids=str
)
def test_an_axis_may_be_very_long(solver, size, tmp_path):
    check(solver, absorbing_problem(size), tmp_path)


def test_the_corrections_hold_for_a_large_time_step(solver, tmp_path):
    data = absorbing_problem((24, 20), cfl=2.5) | {"absorbing_flag": 0}
    data |= kw.pressure_source(np.array([100, 200]), np.full(4, 0.02), 2)
    check(solver, data, tmp_path)


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("materials", [256, 257])
def test_a_medium_is_exact_on_both_sides_of_the_limit_on_segments(solver, materials, tmp_path):
    data = absorbing_problem((40, 30))
    speeds = 1300 + np.arange(40 * 30).reshape(1, 30, 40) % materials * 0.5
    check(solver, data | {"c0": speeds}, tmp_path)


@pytest.mark.parametrize("instruction_set", ["generic", "avx2", "avx512"])
@pytest.mark.parametrize("size", [(37, 21, 19), (67, 35)], ids=str)
def test_every_instruction_set_agrees(sonotile, instruction_set, size, tmp_path):
    flag = {"generic": "processor", "avx2": "avx2", "avx512": "avx512f"}[instruction_set]
    with open("/proc/cpuinfo") as processors:
        if flag not in processors.read().split():
            pytest.skip(f"this processor has no {instruction_set}")
    data = absorbing_problem(size)
    speeds = np.random.default_rng(2).choice([1400.0, 1500.0], kw.field_shape(data))
    check(sonotile.on("cpu"), data | {"c0": speeds}, tmp_path, "--cpu_isa", instruction_set)
