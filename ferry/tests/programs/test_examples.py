import array
import pathlib

import pytest


@pytest.fixture
def example(built):
    def path(name):
        program = pathlib.Path(built("EXAMPLES")) / f"ferry_{name}"
        if not program.exists():
            pytest.skip(f"{program.name} was not built")
        return program

    return path


@pytest.mark.parametrize(("ranks", "transport"), [(1, "p2p"), (2, "ipc"), (3, "staged")])
def test_heat_in_cpp_matches_the_exact_decay(run, example, built, mpirun, ranks, transport):
    result = run(mpirun, "-n", ranks, example("heat"), built("HEAT_MODULE"), transport)
    assert result.stdout.startswith(f"{ranks} ranks, transport {transport}")


def test_heat_in_fortran_matches_it_on_cpus_and_on_gpus(run, example, built, mpirun):
    command = mpirun, "-n", 3, example("heat_fortran")
    assert run(*command, gpus=0).stdout == "3 ranks, transport mpi, right to 1e-12\n"
    assert run(*command, built("HEAT_MODULE")).stdout == "3 ranks, transport ipc, right to 1e-12\n"


def test_the_c_listing_gives_each_rank_a_gpu(run, example, mpirun):
    lines = run(mpirun, "-n", 2, example("list_ranks")).stdout.splitlines()
    assert lines[0] == "nodes: 1, ranks: 2"
    assert lines[2].startswith("rank 1, local rank 1: GPU 1, Emulated GPU, 81000 MiB, 132 ")


@pytest.mark.parametrize("gpus", [0, 1])
def test_the_fortran_round_trip_keeps_its_data(run, example, gpus):
    assert run(example("round_trip"), gpus=gpus).stdout.endswith("bytes came back unchanged\n")


def test_device_memory_reaches_the_file(run, example, tmp_path):
    run(example("write_file"), "values")
    assert (tmp_path / "values").read_bytes() == array.array("I", range(1 << 22)).tobytes()


def test_a_variable_steers_automatic_storage(run, example, built):
    command = example("write_file"), "values"
    fake = {"FERRY_CUFILE_LIBRARY": built("FAKE_CUFILE"), "FERRY_FAKE_CUFILE": "posix"}
    assert "staged" in run(*command, FERRY_STORAGE="staged", **fake).stdout
    assert "compat" in run(*command, FERRY_STORAGE="cufile", **fake).stdout
    assert "FERRY_STORAGE: 'fast'" in run(*command, FERRY_STORAGE="fast", check=False).stderr
