"""What real clusters do to a run: many GPUs to a host, slow links, and other makers' libraries."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cases
import kwave_file as kw
from harness import BINARY, REPOSITORY, runs_on
from split import MPI_SETTINGS, attribute, mpirun, on_ranks, speckled, under

FLAGS = ["--p_raw", "--p_final"]


def fake(name):
    return BINARY.parents[1] / f"ferry/tests/libferry_fake_{name}.so"


@pytest.fixture
def gpus(sonotile):
    return sonotile.on("emulated").with_env(FERRY_HOST_DEVICES=8)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return kw.write_input(tmp_path_factory.mktemp("input") / "in.h5", speckled((20, 21, 19), 3))


@pytest.fixture
def run(sonotile, source, tmp_path):
    """Checks the result, and gives the warnings, which an output holds if they precede it."""
    expected = sonotile.on("cpu").solve(source, tmp_path / "cpu.h5", *FLAGS)

    def solve(solver, *flags):
        done = solver.run("-i", source, "-o", tmp_path / "out.h5", *FLAGS, *flags)
        if done.returncode == 77:
            pytest.skip(done.stdout)
        assert done.returncode == 0, done.stderr
        cases.assert_same_output(expected, tmp_path / "out.h5", 1e-5)
        return {
            name: attribute(tmp_path / "out.h5", name) for name in ("warnings", "transport", "gpus")
        }

    return solve


def on_two_hosts(solver, ranks=2):
    script = REPOSITORY / "ferry/tests/support/two_hosts.sh"
    return under(solver, script, "openmpi", mpirun("openmpi"), ranks)


@pytest.mark.parametrize(
    ("flags", "most"),
    [("", 78), ("--decomposition local --overlap 2 --blocks 1x8", 243)],
    ids=["exact", "local"],
)
def test_each_gpu_has_a_thread_that_makes_few_calls(gpus, flags, most, tmp_path):
    """These planes take three kernels to a stage, and the limits allow for only one."""
    source = kw.write_input(tmp_path / "in.h5", speckled((8, 8, 16), steps=96))

    def calls(steps):
        counted = gpus.with_env(FERRY_HOST_CALLS=tmp_path / "calls")
        counted.solve(
            source, tmp_path / "out.h5", "--gpus", "all", "--benchmark", steps, *flags.split()
        )
        return sorted(map(int, (tmp_path / "calls").read_text().split()))[-8:]

    each = [(late - early) / 64 for early, late in zip(calls(32), calls(96), strict=True)]
    print(each)
    assert 10 < min(each) <= max(each) <= most


@pytest.mark.parametrize("decomposition", ["exact", "local"])
@pytest.mark.parametrize(
    ("backend", "transport"),
    runs_on(
        cpu=["p2p", "mpi"],
        emulated=["p2p", "ipc", "mpi", "nccl", "staged"],
        gpu=["p2p", "ipc", "staged"],
    ),
)
def test_planes_that_are_sent_early_change_no_result(
    solver, backend, transport, decomposition, source, tmp_path
):
    flags = [*FLAGS, "--u_non_staggered_raw", "--decomposition", decomposition, "--verbose", 1]
    flags += ["--overlap", 2, "--blocks", "1x2"] if decomposition == "local" else []
    expected = solver.on("cpu").solve(source, tmp_path / "cpu.h5", *flags, "--slabs", 2)
    if backend == "emulated":
        solver = solver.with_env(
            FERRY_HOST_DEVICES=2, FERRY_MPI_CUDA=1, FERRY_NCCL_LIBRARY=fake("nccl")
        )
    ranks = 2 if transport in ("ipc", "mpi") else 1
    flags += ["--slabs", 2 // ranks, "--transport", transport, "--send_early", "on"]
    flags += [] if backend == "cpu" else ["--gpus", "all"]
    done = on_ranks(solver, ranks).run("-i", source, "-o", tmp_path / "out.h5", *flags)
    assert "sent early, in 3 groups" in done.stdout, done.stderr
    assert attribute(tmp_path / "out.h5", "transport") == transport
    cases.assert_same_output(expected, tmp_path / "out.h5", 1e-5)


def test_a_split_that_will_be_slower_than_one_gpu_says_so(gpus, run):
    slow = gpus.with_env(FERRY_NCCL_LIBRARY=fake("nccl"), FAKE_NCCL_RATE=1e6)
    warnings = run(slow, "--gpus", "0,1", "--transport", "nccl")["warnings"]
    assert re.search("predicted to take .* on 2 GPUs .* ms on one", warnings)
    assert run(gpus)["warnings"] == ""


@pytest.mark.parametrize(
    ("ranks", "setting", "warning"),
    [
        (
            1,
            "FERRY_HOST_PEER_ACCESS",
            "not using p2p: the GPUs of endpoints 0 and 1 have no peer access",
        ),
        (2, "FERRY_HOST_IPC", "not using ipc: "),
    ],
)
def test_a_transport_that_fails_is_named_with_the_reason(gpus, run, ranks, setting, warning):
    solver = gpus.with_env(**{setting: 0}, FERRY_NCCL_LIBRARY="absent")
    found = run(on_ranks(solver, ranks), "--gpus", "0,1")
    assert warning in found["warnings"]
    assert found["transport"] == "staged"


def test_a_gpu_that_cannot_be_used_gets_a_warning(gpus, run):
    found = run(gpus.with_env(FERRY_HOST_DEVICES=1, FERRY_HOST_BUSY=0), "--backend", "auto")
    assert "on the CPU, though there is a GPU" in found["warnings"]


def test_results_that_pass_through_rank_0_get_a_warning(sonotile, run):
    ranks = on_ranks(sonotile.on("cpu"), 2)
    assert "through rank 0, since it compresses" in run(ranks, "-c", 1)["warnings"]
    assert run(ranks)["warnings"] == ""


def test_an_nccl_that_is_slower_than_mpi_is_not_taken(gpus, run):
    solver = gpus.with_env(FERRY_NCCL_LIBRARY=fake("nccl"), FAKE_NCCL_RATE=2e7)
    assert run(on_two_hosts(solver.with_env(FERRY_MPI_CUDA=1)))["transport"] in ("mpi", "staged")
    assert run(on_two_hosts(solver))["transport"] == "nccl"


def test_an_nccl_that_cannot_connect_gives_way(gpus, run):
    solver = gpus.with_env(
        FERRY_NCCL_LIBRARY=fake("nccl"), FAKE_NCCL_BROKEN=1, FERRY_HOST_PEER_ACCESS=0
    )
    found = run(on_ranks(solver, 2))
    assert "not using nccl: NCCL: no route to the peer" in found["warnings"]
    assert found["transport"] == "staged"


@pytest.mark.parametrize("has_gtl", [True, False])
def test_cray_mpich_starts(gpus, run, has_gtl, tmp_path):
    if has_gtl:
        (tmp_path / "gtl/lib").mkdir(parents=True)
        (tmp_path / "gtl/lib/libmpi_gtl_cuda.so").symlink_to(fake("gtl"))
    solver = gpus.with_env(MPICH_GPU_SUPPORT_ENABLED=1, CRAY_MPICH_ROOTDIR=tmp_path)
    solver = solver.with_env(FERRY_HOST_PEER_ACCESS=0, FERRY_NCCL_LIBRARY="absent")
    found = run(under(solver, mpirun("mpich"), "-n", 2, "env", f"LD_PRELOAD={fake('cray_mpich')}"))
    assert found["transport"] == ("mpi" if has_gtl else "staged")
    assert ("Cray MPICH's GPU library is missing" in found["warnings"]) != has_gtl


@pytest.mark.parametrize(("flags", "used"), [("--gpus 1,2", ["1", "2"]), ("--backend cpu", [])])
def test_a_rank_opens_no_gpu_but_its_own(gpus, run, flags, used, tmp_path):
    (claims := tmp_path / "claims").mkdir()
    solver = gpus.with_env(FERRY_HOST_DEVICES=3, FERRY_HOST_EXCLUSIVE=claims)
    preload = ["env", f"LD_PRELOAD={fake('cuda_open_mpi')}"]
    found = run(under(solver, mpirun("openmpi"), "-n", 2, *preload), *flags.split())
    assert re.findall(r"GPU (\d)", found["gpus"]) == used
    assert sorted(path.name for path in claims.iterdir()) == used


def predicted(sonotile, folder, size, gpus, *flags):
    data = kw.problem(size, pml=10) | {"absorbing_flag": 1, "alpha_coeff": 0.5, "alpha_power": 1.5}
    source = kw.write_input(folder / "in.h5", data)
    nodes = ["--gpus", "0,1,2,3,4,5,6,7", "--nodes", gpus // 8]
    return json.loads(sonotile.run("check", source, "--json", *nodes, *flags).stdout)


def test_check_names_a_split_that_slow_links_would_spoil(sonotile, tmp_path):
    assert predicted(sonotile, tmp_path, (1024,) * 3, 8)["warnings"] == []
    (advice,) = predicted(sonotile, tmp_path, (1024,) * 3, 8, "--rates", "3010,25,25")["warnings"]
    assert "--decomposition local, an approximation" in advice


def test_check_does_not_guess_the_gpus_of_other_nodes(sonotile, source):
    assert "list them" in sonotile.run("check", source, "--gpus", "all", "--nodes", 2).stderr


def test_the_manual_holds_the_models_figures(sonotile, tmp_path):
    manual = (REPOSITORY / "docs/multi-gpu.md").read_text()
    rows = re.findall(r"^\| ([\d×³]+) \| (\d+) \| (exact|local)\D.*$", manual, re.MULTILINE)
    assert len(rows) > 3
    for grid, gpus, mode in rows:
        size = [int(side) for side in re.findall(r"[0-9]+", grid)] * (3 if "³" in grid else 1)
        flags = ["--decomposition", mode, *(["--overlap", 8] if mode == "local" else [])]
        found = predicted(sonotile, tmp_path, size, int(gpus), *flags)
        shape, seconds = "{}×{}".format(*found["blocks"]), found["step_seconds"]
        efficiency = found["step_seconds_on_one_gpu"] / seconds / int(gpus)
        figures = f"{shape} | {1e3 * seconds:.1f} | {efficiency:.0%}"
        assert f"| {grid} | {gpus} | {mode} | {figures} |" in manual


@pytest.mark.parametrize("split", ["4 0 3", "16 4 3"], ids=["exact", "blocks"])
def test_the_trace_of_overlap_steps_a_slab(gpus, split):
    command = [BINARY.with_name("sonotile-overlap"), "16", "64", "64", *split.split()]
    report = subprocess.check_output(command, env=gpus.env, text=True)
    assert "a step in 3 groups" in report
    assert float(re.search(r"GB/s: (\S+) ms", report)[1]) > 0


def scaling(solver, *arguments):
    path = f"{Path(sys.executable).parent}:{solver.env['PATH']}"
    return solver.with_env(**MPI_SETTINGS, PATH=path).run("scaling", *arguments)


def test_the_scaling_command_checks_and_measures_ranks(sonotile, tmp_path):
    command = f"{mpirun('openmpi')} -n {{n}} '{BINARY}' -t 1"
    files = ["--folder", tmp_path, "--json", tmp_path / "figures.json", "-o", tmp_path / "s.png"]
    done = scaling(
        sonotile.on("cpu"), command, "--counts", "1,2", "--grid", 64, 48, 40, "--steps", 60, *files
    )
    assert "2 exact slabs differ from one by" in done.stdout, done.stderr
    rows = json.loads((tmp_path / "figures.json").read_text())
    assert [(row["test"], row["grid"][2], row["timing"]["transport"]) for row in rows] == [
        ("strong", 40, "none"),
        ("strong", 40, "mpi"),
        ("weak", 40, "none"),
        ("weak", 80, "mpi"),
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["figures.json", "s.png"]


def test_the_scaling_command_stops_at_a_split_that_is_wrong(sonotile, tmp_path):
    command = f"'{BINARY}' -t 1 --slabs {{n}} --decomposition local --overlap 1"
    done = scaling(sonotile.on("cpu"), command, "--counts", 4, "--folder", tmp_path)
    assert done.returncode == 1
    assert "which is too much" in done.stderr
