import json
import os
import pathlib
import re

import pytest

TWO_HOSTS = pathlib.Path(__file__).parents[1] / "support" / "two_hosts.sh"


def uuid(index):
    return "GPU-" + "-".join(f"{index:02x}" * count for count in (4, 2, 2, 2, 6))


def chosen(report):
    return [rank["visible"][rank["chosen"]]["uuid"] for rank in report["ranks"]]


def findings(result):
    return {entry["path"]: entry for entry in json.loads(result.stdout)["findings"]}


def test_devices_starts_with_an_empty_environment(run, ferry):
    assert run("env", "-i", ferry, "devices").stdout.startswith("1 node, 1 rank")


def test_devices_lists_the_ranks_where_there_is_no_gpu(run, ferry, mpirun):
    lines = run(mpirun, "-n", 3, ferry, "devices", gpus=0).stdout.splitlines()
    assert lines[0].startswith("1 node, 3 ranks")
    assert [line.split()[1:] for line in lines[3:6]] == [[r, r, "0", "-"] for r in "012"]
    assert lines[-1].endswith("sees no GPU")


def test_devices_warns_of_a_shared_gpu(run, ferry, mpirun):
    report = json.loads(run(mpirun, "-n", 3, ferry, "devices", "--json").stdout)
    assert chosen(report) == [uuid(0), uuid(1), uuid(0)]
    assert [w.split(": ")[1] for w in report["warnings"]] == [f"ranks 0, 2 share {uuid(0)}"]


def test_devices_gives_the_properties_of_a_classic_device_query(run, ferry):
    gpu = json.loads(run(ferry, "devices", "--json").stdout)["ranks"][0]["visible"][0]
    expected = {"shared_bytes_per_block": 49152, "registers_per_block": 65536, "warp_size": 32}
    expected |= {"max_pitch_bytes": 2**31 - 1, "constant_bytes": 65536, "texture_alignment": 512}
    expected |= {"overlaps_copies": True, "kernel_time_limit": False}
    assert {name: gpu[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("ranks", "threads", "warning"),
    [(1, "1", None), (1, "4,2", "rank 0 would run 4"), (2, "", "ranks 0, 1 would run 2")],
)
def test_devices_warns_of_threads_that_pile_onto_a_core(run, ferry, built, ranks, threads, warning):
    core = max(os.sched_getaffinity(0))
    command = built("MPICH"), "-n", ranks, "taskset", "-c", core, ferry, "devices"
    report = json.loads(run(*command, "--json", gpus=ranks, OMP_NUM_THREADS=threads).stdout)
    assert [rank["cores"] for rank in report["ranks"]] == [[core]] * ranks
    expected = [f"{warning} threads on 1 core ({core})"] if warning else []
    assert [re.split("[:;] ", line)[1] for line in report["warnings"]] == expected
    table = run(*command, gpus=ranks, OMP_NUM_THREADS=threads).stdout.split("\n\n")[2]
    assert table.splitlines()[1].split() == ["0", str(core), threads[:1] or "-"]


def test_doctor_says_how_to_get_cufiles_log_back(run, ferry, built):
    for way in ("direct", "refuse"):
        fake = {"FERRY_CUFILE_LIBRARY": built("FAKE_CUFILE"), "FERRY_FAKE_CUFILE": way}
        storage = findings(run(ferry, "doctor", "--json", gpus=1, PATH="", **fake))["storage"]
        assert "CUFILE_LOGFILE_PATH=cufile.log" in storage["reason"] + storage["remedy"]


def test_devices_follows_uuids_in_the_visible_list(run, ferry):
    result = run(ferry, "devices", "--json", gpus=4, CUDA_VISIBLE_DEVICES=f"{uuid(3)},{uuid(1)}")
    report = json.loads(result.stdout)
    assert chosen(report) == [uuid(3)]
    assert report["warnings"][0].endswith(f"{uuid(1)} is idle")


def test_devices_is_right_for_ranks_dealt_unevenly_round_two_hosts(run, ferry, family, mpirun):
    result = run(TWO_HOSTS, family, mpirun, 5, ferry, "devices", "--json", gpus=3, check=False)
    if result.returncode == 77:
        pytest.skip(result.stdout)
    report = json.loads(result.stdout)
    assert [rank["node"] for rank in report["ranks"]] == [0, 1, 0, 1, 0]
    assert chosen(report) == [uuid(i) for i in (0, 0, 1, 1, 2)]
    assert report["warnings"] == [f"node2: {uuid(2)} is idle"]


def test_the_wrong_mpi_library_is_an_error_and_not_many_jobs(run, ferry, built):
    built("MPICH")
    command = built("OPENMPI"), "-n", 2, ferry, "devices"
    result = run(*command, check=False, FERRY_MPI_LIBRARY="libmpich.so.12")
    assert result.returncode != 0
    assert "started 2 processes, but MPICH" in result.stderr


def test_run_gives_each_rank_one_gpu_and_leaves_mpi_to_the_program(run, ferry, mpirun):
    result = run(mpirun, "-n", 2, ferry, "run", "--", ferry, "devices", "--json")
    report = json.loads(result.stdout)
    assert [len(rank["visible"]) for rank in report["ranks"]] == [1, 1]
    assert chosen(report) == [uuid(0), uuid(1)]
    assert report["warnings"] == []


def test_run_can_keep_the_peers_visible(run, ferry):
    command = ferry, "run", "--keep-peers", "--", "printenv", "CUDA_VISIBLE_DEVICES"
    assert run(*command, MPI_LOCALRANKID="1").stdout == f"{uuid(1)},{uuid(0)}\n"


@pytest.mark.parametrize(
    "variables", [{"FLUX_TASK_LOCAL_ID": "1"}, {"PMI_RANK": "3", "PMI_SIZE": "4"}]
)
def test_run_knows_flux_and_any_launcher_with_pmi(run, ferry, variables):
    command = ferry, "run", "--", "printenv", "CUDA_VISIBLE_DEVICES"
    assert run(*command, **variables).stdout == f"{uuid(1)}\n"


@pytest.mark.parametrize("instances", [["MIG-a", "MIG-b"], ["MIG-00", "MIG-01"]])
def test_run_deals_out_mig_instances_unchanged(run, ferry, instances):
    command = ferry, "run", "--", "printenv", "CUDA_VISIBLE_DEVICES"
    result = run(*command, MPI_LOCALRANKID="1", CUDA_VISIBLE_DEVICES=",".join(instances))
    assert result.stdout == f"{instances[1]}\n"


def test_devices_names_a_mig_instance_as_one(run, ferry):
    report = json.loads(run(ferry, "devices", "--json", CUDA_VISIBLE_DEVICES="MIG-01").stdout)
    assert chosen(report) == [uuid(1).replace("GPU", "MIG")]


APPTAINER = """
mount -t tmpfs none root && mkdir -p root/.singularity.d/libs
for folder in /*/; do mkdir "root$folder" && mount --rbind "$folder" "root$folder"; done
cp "$LD_LIBRARY_PATH/libcuda.so.1" root/.singularity.d/libs
LD_LIBRARY_PATH= exec unshare --root root "$@"
"""


def test_the_driver_is_found_in_apptainer_without_the_library_path(run, ferry, tmp_path):
    if "no NVIDIA driver" not in run(ferry, "devices", LD_LIBRARY_PATH="").stdout:
        pytest.skip("this machine has a driver of its own")
    (tmp_path / "root").mkdir()
    if run("unshare", "-rm", "mount", "-t", "tmpfs", "none", "root", check=False).returncode != 0:
        pytest.skip("this user cannot make a mount namespace")
    result = run("unshare", "-rm", "sh", "-c", APPTAINER, "sh", ferry, "devices")
    assert "Emulated GPU" in result.stdout


def test_run_passes_on_the_status_and_says_what_is_missing(run, ferry):
    assert run(ferry, "run", "--", "sh", "-c", "exit 9", gpus=0, check=False).returncode == 9
    assert run(ferry, "run", "--", "./absent", check=False).returncode == 127
    assert "no GPU" in run(ferry, "run", "--require-gpu", "--", "true", gpus=0, check=False).stderr


def test_run_passes_on_the_commands_words_unchanged(run, ferry):
    words = ["[a,b]", "--help", "--", "", "bench"]
    assert run(ferry, "run", "--", "printf", r"%s\n", *words).stdout.splitlines() == words


@pytest.mark.parametrize(("words", "listed"), [("", "doctor"), ("job", "--gpus-per-node")])
def test_help_needs_no_other_option(run, ferry, words, listed):
    assert listed in run(ferry, *words.split(), "--help").stdout


def test_doctor_tries_each_path(run, ferry, built, tmp_path):
    result = run(
        *(ferry, "doctor", "--json", "--mpirun", built("OPENMPI")),
        FERRY_MPI_CUDA="1",
        FERRY_NCCL_LIBRARY=built("FAKE_NCCL"),
        FERRY_CUFILE_LIBRARY=built("FAKE_CUFILE"),
        FERRY_FAKE_CUFILE="posix",
    )
    found = findings(result)
    for path in ("driver", "pinned", "staged", "p2p", "ipc", "nccl", "mpi", "mpi-cuda"):
        assert found[path]["status"] == "works", found[path]
    assert found["storage"]["status"] == "slow path"
    assert {"rdma", "rdma-mpi", "rdma-nccl"} < set(found)
    assert list(tmp_path.iterdir()) == []


def test_doctor_gives_a_reason_and_a_remedy_for_what_fails(run, ferry):
    variables = {"FERRY_HOST_PEER_ACCESS": "0", "FERRY_HOST_IPC": "0", "FERRY_NCCL_LIBRARY": "/no"}
    found = findings(run(ferry, "doctor", "--json", **variables))
    for path, reason in {"p2p": "no peer access", "ipc": "cuIpcOpen", "nccl": "no NCCL"}.items():
        assert found[path]["status"] != "works"
        assert reason in found[path]["reason"]
        assert found[path]["remedy"]


def test_doctor_survives_a_library_that_crashes(run, ferry, built):
    fake = {"FERRY_CUFILE_LIBRARY": built("FAKE_CUFILE"), "FERRY_FAKE_CUFILE": "crash"}
    assert "crashed" in findings(run(ferry, "doctor", "--json", **fake))["storage"]["reason"]


def test_doctor_runs_without_a_gpu(run, ferry):
    assert findings(run(ferry, "doctor", "--json", gpus=0))["driver"]["status"] == "missing"


@pytest.mark.parametrize(
    ("code", "cause", "remedy"),
    [
        (1, "installation", "nvidia-smi"),
        (2, "address space", "ulimit -v"),
        (3, "fork", "spawn"),
        (34, "stub", "LD_LIBRARY_PATH"),
        (101, "listed twice", "CUDA_VISIBLE_DEVICES"),
        (802, "service", "fabricmanager"),
        (803, "different versions", "reboot"),
        (804, "forward-compatibility", "cuda-compat"),
        (999, "nvidia-uvm", "nvidia_uvm"),
    ],
)
def test_doctor_explains_why_the_driver_does_not_start(run, ferry, code, cause, remedy):
    # With a launcher's variable, the doctor skips its slow trial of MPI.
    result = run(ferry, "doctor", "--json", FERRY_HOST_INIT_ERROR=str(code), PMI_SIZE="1")
    assert cause in findings(result)["driver"]["reason"]
    assert remedy in findings(result)["driver"]["remedy"]


def bench(run, *command, **variables):
    options = "bench", "--json", "--min-bytes", 1001, "--max-bytes", "8K", "--samples", 2
    return json.loads(run(*command, *options, **variables).stdout)


def test_bench_covers_every_transport_and_says_when_a_gpu_is_shared(run, ferry, mpirun):
    report = bench(run, mpirun, "-n", 3, ferry, FERRY_MPI_CUDA="1", FERRY_NCCL_LIBRARY="/no")
    paths = {row["path"] for row in report["results"]}
    assert {f"{name}, device" for name in ("p2p", "ipc", "mpi", "staged")} < paths
    assert {row["bytes"] for row in report["results"]} == {1001, 8192}
    assert "nccl, device" in {entry["path"] for entry in report["skipped"]}
    assert any(note.startswith("ipc, device: both ends share") for note in report["notes"])


def test_bench_runs_the_host_paths_where_there_is_no_gpu(run, ferry, tmp_path):
    report = bench(run, ferry, gpus=0)
    assert {row["group"] for row in report["results"]} == {"host", "transport", "storage"}
    assert list(tmp_path.iterdir()) == []


def test_bench_refuses_to_report_on_wrong_data(run, ferry, built):
    fake = {"FERRY_CUFILE_LIBRARY": built("FAKE_CUFILE"), "FERRY_FAKE_CUFILE": "lose"}
    result = run(ferry, "bench", "--only", "storage", "--max-bytes", "4K", check=False, **fake)
    assert (result.returncode, result.stdout) == (1, "")
    assert "wrong data" in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "a subcommand is needed"),
        ("sail", "not expected: sail"),
        ("devices --jason", "not expected: --jason"),
        ("devices extra", "not expected: extra"),
        ("devices -- extra", "does not take 'extra'"),
        ("run", "needs a command after --"),
        ("run true", "needs a command after --"),
        ("run --keep-pears -- true", "not expected: --keep-pears"),
        ("job --nodes 1 --gpus-per-node 1 -- x", "--scheduler is required"),
        ("bench --samples", "--samples: 1 required"),
        ("bench --samples 0", "--samples: Value 0 not in range"),
        ("bench --max-bytes 1T", "--max-bytes: t unit not recognized"),
        ("bench --max-bytes 0K", "--max-bytes: Value 0 not in range"),
        ("bench --max-bytes 9000000000G", "overflow"),
        ("bench --min-bytes 2M --max-bytes 1M", "is above"),
        ("bench --only nothing", "'nothing'"),
        ("bench nothing --json", "no group 'nothing'"),
    ],
)
def test_a_mistake_is_named(run, ferry, words, cause):
    result = run(ferry, *words.split(), check=False)
    assert result.returncode == 2
    assert cause in result.stderr
