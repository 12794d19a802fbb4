import json
import os

import pytest

SHAPE = "--nodes", 2, "--gpus-per-node", 4
AWKWARD = ["a b", "it's", "$(touch hit)", "`touch hit`", "*", "", "x\n#SBATCH -y", "é;", "~"]


def script(run, ferry, scheduler, *words):
    return run(ferry, "job", "--scheduler", scheduler, *words).stdout


@pytest.mark.parametrize(
    ("scheduler", "lines"),
    [
        ("slurm", ["--nodes=2", "--ntasks-per-node=4", "--gpus-per-node=4", "--partition=q"]),
        ("pbs", ["-l select=2:ncpus=16:mpiprocs=4:ompthreads=4:ngpus=4", "-q q", "-A a"]),
        ("pjm", ["-L node=2", "--mpi proc=8", "-L rscgrp=q", "-g a", "-L elapse=12:30:00"]),
    ],
)
def test_the_directives_ask_for_the_shape(run, ferry, scheduler, lines):
    options = "--queue", "q", "--account", "a", "--time", "12:30:00", "--directive", "-x own"
    text = script(run, ferry, scheduler, *SHAPE, *options, "--", "app")
    directives = [line.split(" ", 1)[1] for line in text.split("\n\n")[0].splitlines()[1:]]
    assert {*lines, "-x own"} <= set(directives)


def test_part_of_a_node_can_be_asked_for(run, ferry):
    part = "--nodes", 1, "--gpus-per-node", 2, "--partial", "--", "app"
    assert "--exclusive" in script(run, ferry, "slurm", *SHAPE, "--", "app")
    assert "--exclusive" not in script(run, ferry, "slurm", *part)
    assert "place=scatter:shared" in script(run, ferry, "pbs", *part)
    assert "#PJM -L gpu=2\n" in script(run, ferry, "pjm", *part)


@pytest.fixture
def submit(run, ferry, family, mpirun, tmp_path):
    """Runs a script as PBS or PJM would, on this host, and returns what it printed."""
    (tmp_path / "bin").mkdir()
    for name in ("mpirun", "mpiexec"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\nexec "{mpirun}" "$@"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    (tmp_path / "nodes").write_text("localhost\n")
    variables = {"PBS_O_WORKDIR": str(tmp_path), "PBS_NODEFILE": "nodes", "PJM_O_NODEINF": "nodes"}

    def run_script(scheduler, *words):
        site = "--nodes", 1, "--mpi", family, "--setup", 'PATH="$PWD/bin:$PATH"'
        (tmp_path / "job.sh").write_text(script(run, ferry, scheduler, *site, *words))
        return run("bash", "job.sh", **variables).stdout

    return run_script


@pytest.mark.parametrize("scheduler", ["pbs", "pjm"])
@pytest.mark.parametrize("words", [AWKWARD, [*AWKWARD, ":", "x"]], ids=["plain", "colon"])
def test_the_users_words_reach_the_program_unchanged(submit, scheduler, words, tmp_path):
    echo = "python3", "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"
    assert json.loads(submit(scheduler, "--gpus-per-node", 1, "--", *echo, *words)) == words
    assert "hit" not in os.listdir(tmp_path)


def test_the_warning_reaches_every_rank_and_the_job_ends_well(submit, family):
    # The setup takes most of the hour, which leaves two seconds until the warning.
    options = "--gpus-per-node", 2, "--signal-before", 300, "--setup", "SECONDS=3298"
    rank = "trap 'echo warned; exit 0' USR1; for _ in $(seq 600); do sleep 0.1; done; exit 1"
    scheduler = {"openmpi": "pbs", "mpich": "pjm"}[family]
    assert submit(scheduler, *options, "--", "sh", "-c", rank).split() == ["warned", "warned"]


@pytest.mark.parametrize(("mpi", "by_slurm"), [("openmpi", True), ("intel", False)])
def test_slurm_sends_the_warning_if_its_tasks_are_the_ranks(run, ferry, mpi, by_slurm):
    text = script(run, ferry, "slurm", *SHAPE, "--mpi", mpi, "--signal-before", 300, "--", "x")
    assert ("#SBATCH --signal=USR1@300\n" in text, "timeout" in text) == (by_slurm, not by_slurm)


def test_a_modules_name_is_quoted(run, ferry):
    text = script(run, ferry, "slurm", *SHAPE, "--module", "cuda/13", "--module", "a;b", "--", "x")
    assert "module load cuda/13\nmodule load 'a;b'\n" in text


@pytest.mark.parametrize(
    "words",
    [
        ("--queue", "a\nrm x"),
        ("--account", "a b"),
        ("--name", "$(x)"),
        ("--directive", "a\nb"),
        ("--time", "1:60:00"),
        ("--time", "90"),
        ("--signal-before", "3600"),
        ("--nodes", "0"),
        ("--mpi", "lam"),
        ("--scheduler", "lsf"),
    ],
)
def test_a_value_that_would_break_the_script_is_refused(run, ferry, words):
    result = run(ferry, "job", "--scheduler", "slurm", *SHAPE, *words, "--", "x", check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert words[0] in result.stderr
