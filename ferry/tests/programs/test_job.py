import json
import os
import re
from pathlib import Path

import pytest

SHAPE = "--nodes", 2, "--gpus-per-node", 4
AWKWARD = [
    "a b",
    "it's",
    "$(touch hit)",
    "`touch hit`",
    "*",
    "",
    "x\n#SBATCH -y",
    "é;",
    "~",
    "[a,b]",
]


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


def test_setup_lines_in_brackets_stay_whole_and_in_order(run, ferry):
    lines = ["[ -f a,b ]", "[[ -d c ]]", "[ -f a,b ]"]
    text = script(run, ferry, "slurm", *SHAPE, *(f"--setup={line}" for line in lines), "--", "x")
    assert text.splitlines()[-4:-1] == lines


def test_numbers_with_leading_zeros_are_decimal(run, ferry):
    text = script(run, ferry, "slurm", *SHAPE, "--nodes", "010", "--memory", "010M", "--", "x")
    assert {"#SBATCH --nodes=10", "#SBATCH --mem=10M"} < set(text.splitlines())


def test_a_modules_name_is_quoted(run, ferry):
    text = script(run, ferry, "slurm", *SHAPE, "--module", "cuda/13", "--module", "a;b", "--", "x")
    assert "module load cuda/13\nmodule load 'a;b'\n" in text


@pytest.mark.parametrize(
    "words",
    [
        ("--queue", "a\nrm x"),
        ("--account", "a b"),
        ("--account", ""),
        ("--name", "$(x)"),
        ("--directive", "a\nb"),
        ("--time", "1:60:00"),
        ("--time", "90"),
        ("--signal-before", "3600"),
        ("--nodes", "0"),
        ("--mpi", "lam"),
        ("--mpi", "cray", "--scheduler", "pjm"),
        ("--launcher", "ssh"),
        ("--memory", "64"),
        ("--memory", "1G", "--scheduler", "pjm"),
        ("--export", "NAME"),
        ("--export", "=1"),
        ("--export", "1A=1"),
        ("--export", "A;b=1"),
        ("--scheduler", "lsf"),
    ],
)
def test_a_value_that_would_break_the_script_is_refused(run, ferry, words):
    result = run(ferry, "job", "--scheduler", "slurm", *SHAPE, *words, "--", "x", check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert words[0] in result.stderr


@pytest.mark.parametrize(
    ("scheduler", "words", "asked"),
    [
        ("slurm", (), ["--mem=0"]),
        ("slurm", ("--partial",), []),
        ("slurm", ("--memory", "64G"), ["--mem=65536M"]),
        ("pbs", ("--memory", "500M"), [":mem=500mb"]),
    ],
)
def test_memory_is_asked_for(run, ferry, scheduler, words, asked):
    text = script(run, ferry, scheduler, *SHAPE, *words, "--", "x")
    assert re.findall(r"(?:--|:)mem=\w+", text) == asked


@pytest.mark.parametrize(
    ("scheduler", "launcher"),
    [("slurm", "srun --mpi=cray_shasta "), ("pbs", "mpiexec -n 8 --ppn 4 --depth 4 ")],
)
def test_cray_mpich_has_its_own_launchers(run, ferry, scheduler, launcher):
    text = script(run, ferry, scheduler, *SHAPE, "--mpi", "cray", "--", "x")
    assert text.splitlines()[-1].startswith(launcher)


@pytest.mark.parametrize(
    ("line", "login"),
    [
        ("module purge", True),
        ("cd x &&module load y", True),
        ("ml gcc", True),
        ("cd modules", False),
    ],
)
def test_a_setup_line_that_calls_module_makes_a_login_shell(run, ferry, line, login):
    text = script(run, ferry, "pbs", *SHAPE, "--setup", line, "--", "x")
    assert text.splitlines()[0] == ("#!/bin/bash -l" if login else "#!/bin/bash")


def executable(path, body):
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("scheduler", ["slurm", "pbs", "pjm"])
def test_without_a_launcher_words_and_values_arrive_once_as_text(run, ferry, scheduler, tmp_path):
    show = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"
    executable(tmp_path / "a=b", f"exec python3 -c '{show}' \"$@\"")
    values = {f"V{index}": value for index, value in enumerate([*AWKWARD, "a=b"])}
    exports = [f"--export={name}={value}" for name, value in values.items()]
    words = [*AWKWARD, ":", "x"]
    alone = "--nodes", 1, "--gpus-per-node", 4, "--launcher", "none"
    text = script(run, ferry, scheduler, *alone, *exports, "--", "a=b", *words)
    assert "--mpi" not in text
    path = f"{tmp_path}:{os.environ['PATH']}"
    arguments, seen = json.loads(run("bash", "-c", text, PATH=path, PBS_O_WORKDIR=".").stdout)
    assert (arguments, {name: seen[name] for name in values}) == (words, values)
    assert "hit" not in os.listdir(tmp_path)


def test_open_mpi_passes_the_variables_to_another_host(run, ferry, built, tmp_path):
    # The other host is reached by a stand-in for ssh, which like ssh passes no variable on.
    executable(tmp_path / "remote", 'shift; exec env -i PATH="$PATH" HOME="$PWD" sh -c "$*"')
    executable(tmp_path / "mpirun", f'exec "{built("OPENMPI")}" --nolocal "$@"')
    (tmp_path / "nodes").write_text("other-host\n")
    settings = "--export", "OWN=a b", "--setup", "export FERRY_TIMEOUT=7 NCCL_DEBUG=WARN LOST=1"
    show = "sh", "-c", 'echo "$OWN,$FERRY_TIMEOUT,$NCCL_DEBUG,$LOST"'
    text = script(run, ferry, "pjm", "--nodes", 1, "--gpus-per-node", 1, *settings, "--", *show)
    site = {"PJM_O_NODEINF": "nodes", "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    site |= {
        f"{prefix}_agent": f"{tmp_path}/remote"
        for prefix in ("OMPI_MCA_plm_rsh", "PRTE_MCA_plm_ssh")
    }
    assert run("bash", "-c", text, **site).stdout == "a b,7,WARN,\n"


STORM = ["-l select=2:ncpus=10:mpiprocs=10:ompthreads=1", "-q DA_002g"]
# For each command of the manual: some of its directives, and all that its script must run.
SITES = {
    "ABCI, one GPU": (
        ["-P GROUP", "-q rt_HG", "-l select=1:ncpus=4:mpiprocs=1:ompthreads=4"],
        [
            "module load cuda/12.6/12.6.1",
            "solver CUFILE_ALLOW_COMPAT_MODE=false CUFILE_FORCE_COMPAT_MODE=false "
            "OMP_NUM_THREADS=4",
        ],
    ),
    "Genkai, one GPU": (
        ["-L rscgrp=b-batch", "-L gpu=1", "-L elapse=00:30:00", "-j"],
        ["module load cuda", "solver OMP_NUM_THREADS=4"],
    ),
    "Genkai, MPI": (
        ["-L rscgrp=b-batch", "-L node=2", "--mpi proc=8"],
        [
            *(f"module load {name}" for name in ("gcc", "hpcx", "cuda")),
            "mpirun -np 8 --hostfile nodes --map-by ppr:4:node",
            "solver OMPI_MCA_plm_rsh_agent=pjrsh OMP_NUM_THREADS=4",
        ],
    ),
    "Cray CS-Storm, Open MPI": (
        STORM,
        [
            "module switch PrgEnv-cray PrgEnv-gnu",
            "module unload cray-mvapich2",
            "module load cudatoolkit",
            "own mpirun -np 20 --hostfile nodes --map-by ppr:10:node",
            "solver OMPI_MCA_btl_openib_allow_ib=1 OMPI_MCA_btl_openib_if_include=mlx5_0 "
            "OMP_NUM_THREADS=1",
        ],
    ),
    "Cray CS-Storm, Intel MPI": (
        STORM,
        [
            "module switch PrgEnv-cray PrgEnv-intel",
            "module unload cray-mvapich2",
            "module load impi cudatoolkit",
            "mpiexec -n 20 -f nodes -ppn 10",
            "solver OMP_NUM_THREADS=1",
        ],
    ),
}


@pytest.mark.parametrize("site", SITES)
def test_the_manuals_script_for_a_site_runs(run, ferry, site, tmp_path):
    manual = (Path(__file__).parents[3] / "docs/ferry/sites.md").read_text()
    commands = dict(re.findall(r"^## ([^\n]*).*?```sh\n(.*?)```", manual, re.M | re.S))
    assert commands.keys() == SITES.keys()
    run("bash", "-c", commands[site], PATH=f"{Path(ferry).parent}:{os.environ['PATH']}")

    # As at a real site, only a login shell has `module`.
    profile = 'module() { echo module "$@"; }; PATH=$HOME/bin:$PATH'
    (tmp_path / ".bash_profile").write_text(profile)
    for name, path in [("mpirun", "bin"), ("mpiexec", "bin"), ("own mpirun", "openmpi/bin")]:
        (tmp_path / path).mkdir(parents=True, exist_ok=True)
        executable(
            tmp_path / path / name.split()[-1], f'echo {name} "${{@:1:6}}"; exec "${{@: -1}}"'
        )
    executable(tmp_path / "solver", "echo solver $(env | grep -E '^(CUFILE|OMP)' | LC_ALL=C sort)")
    (tmp_path / "job.sh").chmod(0o755)
    scheduler = "PBS_O_WORKDIR=.", "PBS_NODEFILE=nodes", "PJM_O_NODEINF=nodes"
    ran = run("env", "-i", f"HOME={tmp_path}", *scheduler, "./job.sh").stdout.splitlines()

    directives, steps = SITES[site]
    assert ran == steps
    written = re.findall(r"^#P\w+ (.*)", (tmp_path / "job.sh").read_text(), re.M)
    assert set(directives) <= set(written)
