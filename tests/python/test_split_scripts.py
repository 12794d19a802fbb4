"""Runs that a launcher starts through a script, without MPI, or bound to one core."""

import os
import subprocess
import sys

import pytest

import kwave_file as kw
import reference
from harness import BINARY
from small_problem import names_in
from split import FAMILIES, attribute, mpirun, speckled, under

RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
LIBRARIES = {"openmpi": "libmpi.so.40", "mpich": "libmpich.so.12"}


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture
def source(tmp_path):
    return kw.write_input(tmp_path / "in.h5", speckled((20, 9)))


@pytest.fixture
def launch(sonotile, family, source, tmp_path):
    """Starts two ranks of a program, whose arguments end with the solver and its input."""

    def start(*program):
        solver = under(sonotile.on("cpu"), mpirun(family), "-n", 2, *program)
        return solver.run("-i", source, "-t", 1, cwd=tmp_path, timeout=100)

    return start


def shell(script):
    return "sh", "-c", f"rank={RANK}; {script}", "sh"


def assert_ran_alone(done, source, outputs):
    assert done.returncode == 0, done.stderr
    assert names_in(source.parent) == [*outputs, source.name]
    for name in outputs:
        assert attribute(source.parent / name, "decomposition") == "exact, 1 slab"
        reference.solve(source).check(source.parent / name, 2e-5)


@pytest.mark.parametrize(
    ("script", "outputs"),
    [
        ('"$@" -o ${rank}a.h5 && "$@" -o ${rank}b.h5', ["0a.h5", "0b.h5", "1a.h5", "1b.h5"]),
        ('for n in $(seq 0 $rank); do "$@" -o $rank$n.h5; done', ["00.h5", "10.h5", "11.h5"]),
        ('if [ $rank = 1 ]; then "$@" -o 1.h5; fi', ["1.h5"]),
    ],
    ids=["twice", "unevenly", "one rank never"],
)
def test_a_rank_may_make_any_number_of_runs(launch, source, script, outputs):
    assert_ran_alone(launch(*shell(script)), source, outputs)


@pytest.mark.parametrize(("runners", "outputs"), [("01", ["0.h5", "1.h5"]), ("1", ["1.h5"])])
def test_a_script_that_has_started_mpi_may_make_runs(launch, family, source, runners, outputs):
    script = f"""if True:
        import ctypes, os, subprocess, sys
        mpi = ctypes.CDLL("{LIBRARIES[family]}", ctypes.RTLD_GLOBAL)
        mpi.MPI_Init(None, None)
        rank = os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"]
        if rank in "{runners}":
            subprocess.run([*sys.argv[1:], "-o", rank + ".h5"], check=True, close_fds=False)
        mpi.MPI_Finalize()"""
    assert_ran_alone(launch(sys.executable, "-c", script), source, outputs)


def test_a_script_may_make_one_joint_run_and_then_runs_of_its_own(launch, tmp_path):
    done = launch(*shell('sleep 0.$((3 * rank)); "$@" -o joint.h5 && "$@" -o $rank.h5'))
    assert done.returncode == 0, done.stderr
    slabs = [attribute(tmp_path / f"{name}.h5", "decomposition") for name in ("joint", 0, 1)]
    assert slabs == ["exact, 2 slabs", "exact, 1 slab", "exact, 1 slab"]


@pytest.mark.parametrize("flags", ["", "--mpi on"])
def test_a_second_joint_run_is_refused_with_the_reason(launch, flags, tmp_path):
    done = launch(*shell(f'"$@" -o first.h5 && "$@" -o second.h5 {flags}'))
    assert done.returncode != 0
    assert "a launch of its own" in done.stderr
    assert attribute(tmp_path / "first.h5", "decomposition") == "exact, 2 slabs"


def slurm_task(sonotile, rank, step=0):
    """As srun starts it where Slurm has no MpiDefault."""
    job = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": step, "SLURM_STEP_NUM_TASKS": 2}
    return sonotile.on("cpu").with_env(**job, SLURM_PROCID=rank, SLURM_LOCALID=rank)


def test_tasks_without_mpi_that_have_their_own_outputs_are_runs(sonotile, source, tmp_path):
    for rank in range(2):
        done = slurm_task(sonotile, rank).run("-i", source, "-o", tmp_path / f"{rank}.h5")
        assert done.stderr == ""
    assert_ran_alone(done, source, ["0.h5", "1.h5"])


def test_a_late_task_does_not_repeat_the_run_of_another(sonotile, source, tmp_path):
    output = slurm_task(sonotile, 1).solve(source, tmp_path / "out.h5")
    result = output.read_bytes()
    late = slurm_task(sonotile, 0).run("-i", source, "-o", output)
    assert (late.returncode, output.read_bytes()) == (1, result)
    assert "srun --mpi=pmix" in late.stderr
    slurm_task(sonotile, 1).solve(source, output)
    slurm_task(sonotile, 0, step=1).solve(source, output)


def test_a_task_that_finds_another_at_work_is_told_how_to_join_them(sonotile, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled((20, 9), steps=10**8))
    flags = ["-i", source, "-o", tmp_path / "out.h5", "--p_max", "-t", "1"]
    with subprocess.Popen(
        [BINARY, *flags], env=slurm_task(sonotile, 0).env, stdout=subprocess.PIPE, text=True
    ) as first:
        try:
            assert any(line.startswith("Running on") for line in first.stdout)
            second = slurm_task(sonotile, 1).run(*flags, timeout=60)
        finally:
            first.terminate()
    assert second.returncode == 1
    assert "srun --mpi=pmix" in second.stderr


@pytest.mark.parametrize(
    ("binding", "flags", "warns"),
    [("hwthread", [], True), ("hwthread", ["-t", 1], False), ("none", [], False)],
)
def test_a_rank_bound_to_few_processors_says_so(sonotile, source, binding, flags, warns, tmp_path):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two processors")
    solver = under(
        sonotile.on("cpu"),
        "env",
        "-u",
        "OMP_NUM_THREADS",
        mpirun("openmpi"),
        "-n",
        1,
        "--bind-to",
        binding,
    )
    done = solver.run("-i", source, "-o", tmp_path / "out.h5", *flags)
    assert done.returncode == 0, done.stderr
    assert ("--bind-to none" in done.stderr) == warns
