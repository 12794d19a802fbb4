"""Processes that one launcher starts: whether they form a run, and how a failure ends them."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import kwave_file as kw
import reference
from harness import BINARY
from small_problem import names_in
from split import FAMILIES, attribute, mpirun, on_ranks, speckled, under


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture
def launch(sonotile, family, tmp_path):
    """Starts a rank for each command line, in the test's folder."""

    def start(*lines):
        *others, last = [line.split() for line in lines]
        words = [word for line in others for word in ("-n", 1, BINARY, *line, ":")]
        solver = under(sonotile.on("cpu"), mpirun(family), *words, "-n", 1)
        return solver.with_env(OMP_NUM_THREADS=1).run(*last, cwd=tmp_path, timeout=100)

    kw.write_input(tmp_path / "a.h5", speckled())
    kw.write_input(tmp_path / "b.h5", speckled((20, 9), steps=30))
    return start


def only_error(done):
    assert done.returncode != 0
    (message,) = [line for line in done.stderr.splitlines() if "sonotile: error" in line]
    return message


@pytest.mark.parametrize("second", ["a.h5", "b.h5"])
def test_ranks_with_their_own_outputs_are_independent_runs(launch, second, tmp_path):
    done = launch("-i a.h5 -o 0.h5", f"-i {second} -o 1.h5")
    assert done.returncode == 0, done.stderr
    for source, output in [("a.h5", "0.h5"), (second, "1.h5")]:
        assert attribute(tmp_path / output, "decomposition") == "exact, 1 slab"
        reference.solve(tmp_path / source).check(tmp_path / output, 2e-5)


def test_mpi_off_needs_no_partner(launch, tmp_path):
    done = launch("-i a.h5 -o 0.h5 --mpi off", "--version")
    assert done.returncode == 0, done.stderr
    assert attribute(tmp_path / "0.h5", "decomposition") == "exact, 1 slab"


def test_mpi_on_joins_ranks_that_have_their_own_copies_of_the_input(launch, tmp_path):
    kw.write_input(tmp_path / "copy.h5", speckled())
    done = launch("-i a.h5 -o 0.h5 --mpi on --p_final", "-i copy.h5 -o 1.h5 --mpi on --p_final")
    assert done.returncode == 0, done.stderr
    assert attribute(tmp_path / "0.h5", "decomposition") == "exact, 2 slabs"
    reference.solve(tmp_path / "a.h5", ["--p_final"]).check(tmp_path / "0.h5", 2e-5)
    assert not (tmp_path / "1.h5").exists()


def test_two_spellings_of_a_path_are_one_run(launch, tmp_path):
    done = launch("-i a.h5 -o 0.h5", f"-i ./a.h5 -o {tmp_path}/0.h5")
    assert done.returncode == 0, done.stderr
    assert attribute(tmp_path / "0.h5", "decomposition") == "exact, 2 slabs"


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("", "-i b.h5", "several ranks would write"),
        ("", "-i a.h5 --p_final", "different inputs or flags"),
        ("", "-i a.h5 --no_such_flag", "no_such_flag"),
        ("--mpi on", "-i b.h5 --mpi on", "different inputs or flags"),
        ("--mpi on", "-i missing.h5 --mpi on", "missing.h5"),
    ],
)
def test_ranks_that_disagree_end_with_one_message(launch, first, second, cause, tmp_path):
    assert cause in only_error(launch(f"-o 0.h5 -i a.h5 {first}", f"-o 0.h5 {second}"))
    assert names_in(tmp_path) == ["a.h5", "b.h5"]


def test_a_bad_value_that_one_rank_reads_ends_all_with_one_message(launch, tmp_path):
    data = speckled()
    data["c0"][20, 3, 5] = -1
    kw.write_input(tmp_path / "a.h5", data)
    assert "c0" in only_error(launch(*3 * ["-i a.h5 -o 0.h5"]))
    assert names_in(tmp_path) == ["a.h5", "b.h5"]


def test_an_unstable_run_ends_all_ranks_with_one_message(launch, tmp_path):
    kw.write_input(tmp_path / "a.h5", speckled(steps=500) | {"dt": 2e-6, "c_ref": 100.0})
    assert "no longer finite" in only_error(launch(*3 * ["-i a.h5 -o 0.h5"]))
    assert names_in(tmp_path) == ["a.h5", "b.h5"]


def solvers_below(process):
    """The descendants of a process that run the binary."""
    found = []
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            is_solver = Path(f"/proc/{child}/exe").resolve() == BINARY
            found += [child] if is_solver else solvers_below(child)
    return found


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_killed_rank_ends_the_job(sonotile, family, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled(steps=10**7))
    solver, output = on_ranks(sonotile.on("cpu"), 3, family), tmp_path / "out.h5"
    command = [*solver.wrapper, BINARY, "-i", source, "-o", output, "--p_max", "-t", "1"]
    with subprocess.Popen(
        command, env=solver.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as job:
        try:
            assert any(line.startswith("Decomposition") for line in job.stdout)
            ranks = solvers_below(job.pid)
            assert len(ranks) == 3
            os.kill(ranks[-1], signal.SIGKILL)
            job.communicate(timeout=60)
        finally:
            job.terminate()
    assert job.returncode != 0
    deadline = time.monotonic() + 60
    while any(map(is_running, ranks)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not output.exists()
