"""On any size and any mix of features, the solver agrees with the float64 reference.

SONOTILE_TEST_SEEDS sets the number of problems for each real back end; a twentieth are emulated.
"""

import os

import pytest

import reference
from harness import runs_on
from kwave_file import write_input
from random_problem import random_problem

SEEDS = range(int(os.environ.get("SONOTILE_TEST_SEEDS", "160")))
TOLERANCE = 2e-5


def check(solver, seed, tmp_path, **kind):
    problem = random_problem(seed, **kind)
    print(problem)
    source = write_input(tmp_path / "in.h5", problem.data)
    output = solver.solve(source, tmp_path / "out.h5", *problem.flags, "-t", 1 + seed % 3)
    reference.solve(source, problem.flags).check(output, TOLERANCE)


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=SEEDS, gpu=SEEDS, emulated=SEEDS[::20]))
def test_a_random_problem_agrees_with_the_reference(solver, seed, tmp_path):
    check(solver, seed, tmp_path)


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=SEEDS[::4], gpu=SEEDS[::4]))
def test_a_random_axisymmetric_problem_agrees_with_the_reference(solver, seed, tmp_path):
    check(solver, seed, tmp_path, axisymmetric=True)
