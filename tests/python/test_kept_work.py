"""No run destroys or exposes what an earlier or a concurrent one has made."""

import os
import signal
import struct
from pathlib import Path

import pytest

from kwave_file import read_datasets, write_input
from legs import ENDLESS, assert_same_bits, saved_steps, started, unfinished, wait_until
from small_problem import every_dataset, names_in
from split import attribute, on_ranks, under

GOOD = every_dataset()
OUT, PREVIOUS, SAVED = Path("out.h5"), Path("out.h5.sonotile-previous"), Path("saved")
LEGS = ("--checkpoint_file", SAVED, "--checkpoint_timesteps", 4)
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def cpu(sonotile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_input("in.h5", GOOD)
    return sonotile.on("cpu").with_env(OMP_NUM_THREADS=1)


def finish(solver, *flags):
    """Repeats the command until the checkpoint is gone, and gives the number of legs."""
    for legs in range(1, 9):
        solver.solve("in.h5", OUT, *LEGS, *flags)
        if not SAVED.exists():
            return legs
    raise AssertionError("the checkpoint is never removed")


def test_the_older_result_is_kept_through_typos_and_legs_until_the_new_one_is_complete(cpu):
    before = cpu.solve("in.h5", OUT).read_bytes()
    cpu.refuse("in.h5", OUT, "--p_mx")
    PREVIOUS.rename(OUT)
    cpu.refuse("in.h5", OUT, "--checkpoint_file", OUT)
    OUT.touch()
    cpu.refuse("inn.h5", OUT)
    for _ in range(2):
        cpu.solve("in.h5", OUT, "--p_max", *LEGS[:3], 1)
    cpu.run("-i", "in.h5", "-o", OUT, "--p_mx")
    cpu.refuse("in.h5", OUT, "--p_min", *LEGS)
    assert PREVIOUS.read_bytes() == before
    finish(cpu, "--p_max")
    assert names_in(Path()) == ["in.h5", "out.h5"]


@pytest.mark.parametrize("flags", [(), LEGS])
def test_a_run_that_cannot_start_a_thread_leaves_no_older_result(cpu, flags):
    limited = under(cpu, "sh", "-c", 'ulimit -v 500000 && ulimit -s 600000 && exec "$@"', "sh")
    if limited.run("--version").returncode != 0:
        pytest.skip("the binary cannot start under these limits")
    finish(cpu)
    limited.refuse("in.h5", OUT, "--p_max", *flags)
    assert PREVIOUS.exists()


@pytest.mark.parametrize("name", ["out.h5", "out.xdmf", "saved"])
def test_a_read_only_file_is_not_replaced(cpu, name):
    flags = ("--p_final", "--xdmf", *(LEGS if name == "saved" else ()))
    cpu.solve("in.h5", OUT, *flags)
    os.chmod(name, 0o444)
    before = Path(name).read_bytes()
    assert f"'{name}' is read-only" in cpu.run("-i", "in.h5", "-o", OUT, *flags).stderr
    assert Path(name).read_bytes() == before


def modes():
    """Of every file but the input and the locks, which hold no data."""
    files = [path for path in Path().iterdir() if path.suffix != ".sonotile-lock"]
    return {path.stat().st_mode & 0o777 for path in files if path.name != "in.h5"}


def test_everything_that_replaces_a_private_result_is_private(cpu):
    cpu.solve("in.h5", OUT).chmod(0o600)
    cpu.refuse("in.h5", OUT, "--typo")
    with started(cpu, "-i", "in.h5", "-o", OUT, *ENDLESS) as process:
        wait_until(lambda: unfinished(OUT), process)
        assert modes() == {0o600}
    for _ in range(2):
        cpu.solve("in.h5", OUT, "--p_final", "--xdmf", *LEGS)
        assert modes() == {0o600}
    assert names_in(Path()) == ["in.h5", "out.h5", "out.xdmf"]


def test_a_private_checkpoint_stays_so(cpu):
    cpu.solve("in.h5", OUT, *LEGS[:3], 1)
    SAVED.chmod(0o600)
    cpu.solve("in.h5", OUT, *LEGS)
    assert (saved_steps(SAVED), SAVED.stat().st_mode & 0o777) == (5, 0o600)


@as_root
def test_a_result_keeps_its_owner_and_group(cpu):
    os.chown(cpu.solve("in.h5", OUT), NOBODY, NOBODY - 1)
    OUT.chmod(0o640)
    status = cpu.solve("in.h5", OUT).stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (NOBODY, NOBODY - 1, 0o640)


def test_a_result_keeps_its_access_list_and_gains_none_from_its_folder(cpu):
    # The owner, one reader, the group, the mask and others, as the kernel stores them.
    entries = [(1, 6, -1), (2, 4, NOBODY), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    one_reader = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries)
    own, other = "system.posix_acl_access", cpu.solve("in.h5", "other.h5")
    try:
        os.setxattr(cpu.solve("in.h5", OUT), own, one_reader)
    except OSError:
        pytest.skip("this file system has no access lists")
    assert os.getxattr(cpu.solve("in.h5", OUT), own) == one_reader
    os.setxattr(".", "system.posix_acl_default", one_reader)
    assert own not in os.listxattr(cpu.solve("in.h5", other))


@as_root
@pytest.mark.parametrize("planted", ["out.h5", "out.xdmf", "saved", "folder"])
def test_another_users_link_in_a_common_folder_is_not_followed(cpu, planted):
    common, private = Path("common"), Path("private")
    private.mkdir()
    common.mkdir()
    common.chmod(0o1777)
    (common / planted).symlink_to("../private" if planted == "folder" else "../private/file")
    os.lchown(common / planted, NOBODY, NOBODY)
    output = common / ("folder/out.h5" if planted == "folder" else "out.h5")
    flags = ("--p_final", "--xdmf", "--checkpoint_file", common / "saved", *LEGS[2:])
    assert "belongs to another user" in cpu.refuse("in.h5", output, *flags)
    assert names_in(private) == []


@pytest.mark.parametrize(
    "later",
    [
        ("-o", "./out.h5"),
        ("-o", "link.h5"),
        ("-o", "here/out.h5"),
        ("-o", SAVED),
        ("-o", "other.h5", "--checkpoint_file", "here/saved"),
        ("-o", "other.h5", "--checkpoint_file", OUT),
        ("-o", "out.hdf5", "--xdmf"),
    ],
)
def test_a_later_run_on_a_path_in_use_is_refused_and_touches_nothing(cpu, later):
    os.symlink(OUT, "link.h5")
    os.symlink(".", "here")
    before = cpu.solve("in.h5", OUT).read_bytes()
    flags = (*ENDLESS, "--xdmf", "--checkpoint_file", SAVED, "--verbose", 1)
    with started(cpu, "-i", "in.h5", "-o", OUT, *flags) as first:
        next(line for line in first.stdout if line.startswith("Stepping"))
        names = names_in(Path())
        assert "another run is using it" in cpu.run("-i", "in.h5", *later).stderr
        assert names_in(Path()) == names
        first.send_signal(signal.SIGUSR1)
        assert first.wait(600) == 0
    assert PREVIOUS.read_bytes() == before
    assert saved_steps(SAVED) > 0


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_spare_job_keeps_the_finished_result(cpu, ranks):
    assert finish(cpu) == 2
    before = OUT.read_bytes()
    spare = on_ranks(cpu.with_env(LSAN_OPTIONS="detect_leaks=0"), ranks)
    for prepare in (
        lambda: None,
        lambda: write_input("in.h5", GOOD, compression="gzip"),
        lambda: cpu.refuse("in.h5", OUT, "--typo"),
    ):
        prepare()
        done = spare.run("-i", "in.h5", "-o", OUT, "--checkpoint_file", SAVED)
        assert "already the result of this run" in done.stdout
        assert (done.returncode, OUT.read_bytes()) == (0, before)
        assert names_in(Path()) == ["in.h5", "out.h5"]


@pytest.mark.parametrize(
    ("change", "flags"),
    [
        ({"p_source_input": 2 * GOOD["p_source_input"]}, ()),
        ({}, ("--p_max",)),
        ({}, ("--copy_sensor_mask",)),
        ({}, ("--benchmark", 7)),
    ],
)
def test_new_work_under_the_same_paths_runs(cpu, change, flags):
    finish(cpu)
    os.utime(write_input("in.h5", GOOD | change), (0, 0))
    assert finish(cpu, *flags) == 2
    assert_same_bits(OUT, cpu.solve("in.h5", "unbroken.h5", *flags))


def test_a_finished_result_does_not_pass_for_that_of_a_command_that_fails(cpu):
    finish(cpu)
    cpu.refuse("in.h5", OUT, *LEGS, "-s", 99)
    assert "p" in read_datasets(PREVIOUS)


def test_the_output_keeps_the_warnings(cpu):
    assert (
        attribute(cpu.solve("in.h5", OUT, "--xdmf"), "warnings").count("--xdmf has no effect") == 1
    )


def test_a_refused_command_keeps_a_file_that_is_no_result(cpu):
    cpu.solve("in.h5", OUT).rename(PREVIOUS)
    OUT.write_text("notes")
    assert cpu.run("-i", "typo.h5", "-o", OUT).returncode == 1
    assert OUT.read_text() == "notes"


def test_an_input_that_takes_the_outputs_place_during_the_run_is_kept_and_so_is_the_output(cpu):
    with started(cpu, "-i", "in.h5", "-o", OUT, "--p_max", "--benchmark", 20_000) as process:
        wait_until(lambda: unfinished(OUT), process)
        process.send_signal(signal.SIGSTOP)
        write_input(OUT, GOOD)
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 1
    assert "c0" in read_datasets(OUT)
    (output,) = Path().glob("out.h5.*.h5")
    assert read_datasets(output)["t_index"] == 20_000
