"""Choosing among several GPUs and filling them, on the emulator's three."""

import json
import re

import pytest

import kwave_file as kw
import reference
from split import attribute, on_ranks, speckled

FLAGS = ["--p_raw", "--p_final"]
SIZE = (64, 96, 64)


@pytest.fixture
def solver(sonotile):
    return sonotile.on("emulated").with_env(FERRY_HOST_DEVICES=3)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """It takes about 21 MiB, since its staggered densities are not means."""
    data = speckled(SIZE, steps=2)
    data["rho0_sgx"] = data["rho0"]
    return kw.write_input(tmp_path_factory.mktemp("input") / "in.h5", data)


@pytest.fixture
def gpus_used(source, tmp_path):
    expected = reference.solve(source, FLAGS)

    def solve(solver, *flags):
        done = solver.run("-i", source, "-o", tmp_path / "out.h5", *FLAGS, *flags)
        assert done.returncode == 0, done.stderr
        expected.check(tmp_path / "out.h5", 2e-5)
        gpus = attribute(tmp_path / "out.h5", "gpus")
        assert f"Running on {gpus}" in done.stdout
        return [int(number) for number in re.findall(r"GPU (\d+)", gpus)]

    return solve


@pytest.mark.parametrize(
    ("flags", "gpus"),
    [
        ("", [0]),
        ("-g 2", [2]),
        ("--gpus 2,0", [2, 0]),
        ("--gpus all --slabs 4", [0, 1, 2]),
        ("--gpus all --slabs 2", [0, 1]),
        ("--slabs 2 --contexts separate", [0]),
        ("--max_gpu_memory 18M", [0, 1]),
    ],
)
def test_the_flags_choose_the_gpus(solver, gpus_used, flags, gpus):
    assert gpus_used(solver, *flags.split()) == gpus


def test_more_gpus_are_taken_when_one_is_too_small(solver, gpus_used):
    assert gpus_used(solver.with_env(FERRY_HOST_MEMORY_MIB=18)) == [0, 1]


def test_ranks_take_a_gpu_each(solver, gpus_used, tmp_path):
    assert gpus_used(on_ranks(solver, 2)) == [0, 1]
    assert attribute(tmp_path / "out.h5", "transport") == "ipc"


@pytest.mark.parametrize(
    ("ranks", "state", "flags", "gpus"),
    [
        (1, {"FERRY_HOST_BUSY": "0"}, "", [1]),
        (1, {"FERRY_HOST_FREE_MIB": "1,999,999"}, "", [1]),
        (1, {"FERRY_HOST_FREE_MIB": "18,18,999"}, "", [2]),
        (1, {"FERRY_HOST_FREE_MIB": "18,1,18"}, "", [0, 2]),
        (2, {"FERRY_HOST_BUSY": "0"}, "--backend auto", [1, 2]),
        (2, {"FERRY_HOST_FREE_MIB": "999,1,999"}, "", [0, 2]),
        (2, {"FERRY_HOST_BUSY": "1", "FERRY_HOST_FREE_MIB": "1,999,999"}, "", [2, 2]),
    ],
)
def test_busy_and_full_gpus_are_passed_over(solver, gpus_used, ranks, state, flags, gpus):
    assert gpus_used(on_ranks(solver.with_env(**state), ranks), *flags.split()) == gpus


def test_ranks_say_why_no_gpu_serves(solver, source, tmp_path):
    busy = on_ranks(solver.with_env(FERRY_HOST_BUSY="0,1,2"), 2)
    assert "UNAVAILABLE" in busy.refuse(source, tmp_path / "out.h5")


def test_a_run_does_not_spill_from_a_gpu_that_grants_more_than_it_has(solver, source, tmp_path):
    generous = solver.with_env(FERRY_HOST_FREE_MIB="16,16,16", FERRY_HOST_OVERCOMMIT=1)
    assert "that GPU 0" in generous.refuse(source, tmp_path / "out.h5", "-g", 0)


def test_check_counts_the_gpus_that_a_run_takes(solver, gpus_used, source):
    flags = ["--max_gpu_memory", "18M", "--slabs", 3]
    found = json.loads(solver.run("check", source, "--json", *FLAGS, *flags).stdout)
    assert found["gpus"] == len(gpus_used(solver, *flags)) > 1


def test_gpus_without_peer_access_go_through_the_host(solver, gpus_used, tmp_path):
    without = solver.with_env(FERRY_HOST_PEER_ACCESS=0, FERRY_NCCL_LIBRARY=tmp_path / "missing")
    assert gpus_used(without, "--gpus", "0,1") == [0, 1]
    assert attribute(tmp_path / "out.h5", "transport") == "staged"


def test_a_refusal_names_a_number_of_gpus_that_does_hold_the_run(
    solver, gpus_used, source, tmp_path
):
    message = solver.refuse(source, tmp_path / "out.h5", "-g", 1, "--max_gpu_memory", "9M")
    assert re.search(r"needs [\d.]+ MiB to [\d.]+ MiB of memory on GPU 1 .* has 9 MiB", message)
    count = int(re.search(r"(\d+) such GPUs would do", message)[1])
    more = solver.with_env(FERRY_HOST_DEVICES=count)
    assert gpus_used(more, "--max_gpu_memory", "9M") == list(range(count))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--gpus 0,3", "there is no GPU 3"),
        ("--storage gds", "GPUDirect Storage was demanded"),
        ("-g 0 --max_gpu_memory 16M", "--max_gpu_memory"),
        ("--max_gpu_memory 64K", "no number of such GPUs would do"),
    ],
)
def test_what_the_gpus_cannot_do_is_refused(solver, source, flags, cause, tmp_path):
    assert cause in solver.refuse(source, tmp_path / "out.h5", *flags.split())


@pytest.mark.parametrize("value", [-1, float("nan")])
def test_a_bad_value_that_goes_straight_to_a_gpu_is_named(solver, value, tmp_path):
    data = speckled()
    data["rho0_sgy"][20, 3, 5] = value
    source = kw.write_input(tmp_path / "in.h5", data)
    message = solver.refuse(source, tmp_path / "out.h5", "--gpus", "all")
    assert f"rho0_sgy is {value} at x = 6, y = 4, z = 21" in message
