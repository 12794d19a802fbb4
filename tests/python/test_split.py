"""Slabs and ranks on the CPU give what one slab gives."""

import os

import h5py
import numpy as np
import pytest

import cases
import kwave_file as kw
import reference
from harness import REPOSITORY
from random_problem import random_problem
from split import FAMILIES, attribute, mpirun, on_ranks, speckled, under

CARTESIAN = [case for case in cases.ALL if not case.axisymmetric]
SEEDS = range(int(os.environ.get("SONOTILE_TEST_SEEDS", "160")) // 4)
FLAGS = ["--p_raw", "--p_rms", "--u_non_staggered_raw", "--p_max_all", "--p_final", "--u_final"]


@pytest.fixture
def solver(sonotile):
    return sonotile.on("cpu")


@pytest.mark.parametrize("case", CARTESIAN, ids=str)
def test_a_split_case_gives_the_official_results_and_those_of_one_slab(solver, case, tmp_path):
    flags = [*case.flags, "-t", 1]
    whole = solver.solve(case.input, tmp_path / "whole.h5", *flags)
    # From case to case the families swap, so that each meets both counts.
    pair, trio = np.roll(FAMILIES, CARTESIAN.index(case))
    splits = [(solver, 1, slabs) for slabs in (2, 3, 5)]
    splits += [(on_ranks(solver, 2, pair), 2, 1), (on_ranks(solver, 3, trio), 3, 1)]
    for launched, ranks, slabs in splits:
        output = launched.solve(case.input, tmp_path / "out.h5", *flags, "--slabs", slabs)
        assert attribute(output, "decomposition") == f"exact, {ranks * slabs} slabs"
        case.check(output)
        cases.assert_same_output(whole, output, 1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_ranks_on_two_hosts_give_the_official_results(solver, family, tmp_path):
    (case,) = cases.named("3d_edited_version_1_1_gzip")
    hosts = under(
        solver, REPOSITORY / "ferry/tests/support/two_hosts.sh", family, mpirun(family), 2
    )
    done = hosts.run("-i", case.input, "-o", tmp_path / "out.h5", *case.flags, "-t", 1)
    if done.returncode == 77:
        pytest.skip(done.stdout)
    assert done.returncode == 0, done.stderr
    assert attribute(tmp_path / "out.h5", "decomposition") == "exact, 2 slabs"
    case.check(tmp_path / "out.h5")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_split_of_a_random_problem_agrees_with_the_reference(solver, seed, tmp_path):
    problem, rng = random_problem(1000 + seed), np.random.default_rng(seed)
    planes = problem.data["Nz"] if problem.data["Nz"] > 1 else problem.data["Ny"]
    ranks = min(planes, rng.choice([1, 1, 2, 3]))
    slabs = rng.integers(1, min(planes // ranks, 9) + 1)
    flags = ["--slabs", slabs, "-t", rng.integers(1, 4), "-c", rng.choice([0, 0, 3])]
    flags += ["--transport", rng.choice(["auto", "staged"])]
    print(problem, ranks, *flags)
    source = kw.write_input(tmp_path / "in.h5", problem.data)
    launched = on_ranks(solver, ranks, rng.choice(FAMILIES))
    output = launched.solve(source, tmp_path / "out.h5", *problem.flags, *flags)
    reference.solve(source, problem.flags).check(output, 2e-5)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("size", [(10, 7, 9), (20, 9)], ids=["3d", "2d"])
def test_a_slab_may_be_one_plane(solver, size, ranks, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled(size))
    output = on_ranks(solver, ranks).solve(source, tmp_path / "o.h5", *FLAGS, "--slabs", 9 // ranks)
    assert attribute(output, "decomposition") == "exact, 9 slabs"
    reference.solve(source, FLAGS).check(output, 2e-5)


@pytest.mark.parametrize("level", [0, 4])
def test_ranks_with_threads_write_one_file_compressed_as_asked(solver, level, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled((64, 96, 65), steps=3))
    whole = solver.solve(source, tmp_path / "whole.h5", *FLAGS)
    output = on_ranks(solver, 2).solve(source, tmp_path / "out.h5", *FLAGS, "-t", 3, "-c", level)
    cases.assert_same_output(whole, output, 1e-5)
    with h5py.File(output, "r") as file:
        assert file["p_final"].compression_opts == (level or None)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.h5", "out.h5", "whole.h5"]


@pytest.mark.parametrize(
    ("ranks", "slabs", "transport"), [(1, 1, "none"), (1, 2, "p2p"), (2, 1, "mpi")]
)
def test_the_log_and_the_attributes_say_what_ran(solver, ranks, slabs, transport, tmp_path):
    source, output = kw.write_input(tmp_path / "in.h5", speckled()), tmp_path / "out.h5"
    log = on_ranks(solver, ranks).run("-i", source, "-o", output, "--slabs", slabs).stdout
    assert [attribute(output, name) for name in ("gpus", "transport")] == ["none", transport]
    names = ["storage", "computing_time", "waiting_time", "io_time"]
    summary = "Transport: {}; storage: {}; computing {}, waiting for neighbours {}, I/O {}"
    assert log.count(summary.format(transport, *(attribute(output, name) for name in names))) == 1


def test_more_slabs_than_planes_are_refused(solver, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled())
    message = solver.refuse(source, tmp_path / "out.h5", "--slabs", 25)
    assert "25 slabs are more than the 24 planes of Nz" in message


@pytest.mark.parametrize(
    ("ranks", "transport", "reason"),
    [(1, "mpi", "start several ranks"), (2, "p2p", "different processes"), (2, "nccl", "device")],
)
def test_a_transport_that_cannot_run_is_refused(solver, ranks, transport, reason, tmp_path):
    source, flags = kw.write_input(tmp_path / "in.h5", speckled()), ["--transport", transport]
    assert reason in on_ranks(solver, ranks).refuse(source, tmp_path / "o.h5", *flags, "--slabs", 2)
