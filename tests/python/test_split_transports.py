"""Slabs and ranks that share a GPU give the official results, by every transport and storage path.

SONOTILE_TEST_CUDA_MPIRUN is the command that launches a CUDA-aware MPI, for the `mpi` transport.
"""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

import cases
import kwave_file as kw
import reference
from harness import REPOSITORY, runs_on
from split import attribute, mpirun, on_ranks, speckled, under

LONG_IN_Z = [case for case in cases.ALL if str(case).startswith("3d_z")] or cases.named(
    "3d_transducer_steered"
)
FLAGS = ["--p_raw", "--p_max", "--p_final", "--u_max_all", "--u_non_staggered_raw"]
LOCAL = ["--decomposition", "local", "--overlap", 8]


@dataclass(frozen=True)
class Team:
    transport: str
    ranks: int
    slabs: int = 1
    contexts: str = "separate"

    def __str__(self):
        return f"{self.transport}-{self.ranks}x{self.slabs}-{self.contexts}"

    def launch(self, solver, backend):
        if self.transport == "nccl":
            per_rank = REPOSITORY / "ferry/tests/support/nccl_rank.sh"
            return under(solver, mpirun("openmpi"), "-n", self.ranks, per_rank)
        if self.transport != "mpi":
            return on_ranks(solver, self.ranks)
        if backend == "emulated":
            # Its device memory is the host's, so any MPI stands in for a CUDA-aware one.
            return on_ranks(solver.with_env(FERRY_MPI_CUDA=1), self.ranks)
        if not (launcher := os.environ.get("SONOTILE_TEST_CUDA_MPIRUN")):
            pytest.skip("SONOTILE_TEST_CUDA_MPIRUN names no CUDA-aware MPI")
        return under(solver, *shlex.split(launcher), "-n", self.ranks)

    def solve(self, solver, backend, source, output, *flags):
        split = ["--transport", self.transport, "--slabs", self.slabs, "--contexts", self.contexts]
        self.launch(solver, backend).solve(source, output, *flags, *split, "-g", 0)
        assert self.transport in attribute(output, "transport").split(", ")
        assert f"{self.ranks * self.slabs} slabs" in attribute(output, "decomposition")
        return output


ONE_PROCESS = [Team("p2p", 1, 3, "shared"), Team("p2p", 1, 3)]
TWO_RANKS = [Team(transport, 2) for transport in ("ipc", "mpi", "staged", "nccl")]
# CUDA lets only one context of a GPU in each process open another process's memory.
FOUR_SLABS = [Team("p2p", 1, 4), Team("ipc", 2, 2, "shared"), Team("staged", 2, 2)]
FOUR_SLABS += [Team("mpi", 2, 2)]
ON_A_GPU = [*FOUR_SLABS, Team("ipc", 4), Team("nccl", 2)]


@pytest.mark.gpu
@pytest.mark.parametrize("case", LONG_IN_Z, ids=str)
@pytest.mark.parametrize("team", ONE_PROCESS + TWO_RANKS, ids=str)
def test_a_split_case_gives_the_official_results(sonotile, team, case, tmp_path):
    case.check(team.solve(sonotile.on("gpu"), "gpu", case.input, tmp_path / "out.h5", *case.flags))


def check_against_the_cpu(solver, backend, team, folder, *split):
    """The planes are large enough to travel in several parts."""
    source = kw.write_input(folder / "in.h5", speckled((64, 96, 64), steps=2))
    slabs = team.ranks * team.slabs if "local" in split else 1
    expected = solver.on("cpu").solve(source, folder / "cpu.h5", *FLAGS, *split, "--slabs", slabs)
    output = team.solve(solver, backend, source, folder / "out.h5", *FLAGS, *split)
    cases.assert_same_output(expected, output, 1e-5)


@pytest.mark.parametrize(("backend", "team"), runs_on(gpu=ON_A_GPU, emulated=FOUR_SLABS), ids=str)
def test_exact_slabs_give_what_one_slab_gives_on_the_cpu(solver, backend, team, tmp_path):
    check_against_the_cpu(solver, backend, team, tmp_path)


@pytest.mark.parametrize(
    ("backend", "team"), runs_on(gpu=ONE_PROCESS + TWO_RANKS, emulated=ONE_PROCESS[1:]), ids=str
)
def test_exact_slabs_that_send_early_give_the_same(solver, backend, team, tmp_path):
    check_against_the_cpu(solver, backend, team, tmp_path, "--send_early", "on")


@pytest.mark.parametrize(
    ("backend", "team"), runs_on(gpu=ON_A_GPU, emulated=FOUR_SLABS[:1]), ids=str
)
def test_local_slabs_give_what_they_give_on_the_cpu(solver, backend, team, tmp_path):
    check_against_the_cpu(solver, backend, team, tmp_path, *LOCAL)


@pytest.mark.parametrize(("backend", "team"), runs_on(gpu=ON_A_GPU), ids=str)
def test_blocks_give_what_they_give_on_the_cpu(solver, backend, team, tmp_path):
    blocks = ["--blocks", f"2x{team.ranks * team.slabs // 2}", "--send_early", "on"]
    check_against_the_cpu(solver, backend, team, tmp_path, *LOCAL, *blocks)


@pytest.mark.gpu
@pytest.mark.parametrize("contexts", ["shared", "separate"])
@pytest.mark.parametrize("direction", ["read", "written"])
def test_fields_move_through_the_real_cufile(sonotile, direction, contexts, tmp_path, monkeypatch):
    # cuFile gets only whole blocks of a file, of which a slab of a smaller grid has too few.
    size = (48, 32, 24)
    if direction == "read":
        data, flags = speckled(size), ["--p_raw"]
    else:
        data = kw.problem(size) | kw.pressure_source([2409], [1e-6, -1e-6])
        flags = ["--p_final", "--u_final", "--p_max_all"]
    source = kw.write_input(tmp_path / "in.h5", data)
    monkeypatch.chdir(tmp_path)
    isolate = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    solver = under(sonotile.on("gpu"), *isolate, Path(__file__).with_name("with_udev.sh"))
    split = ["--storage", "cufile", "--slabs", 2, "--contexts", contexts]
    output = solver.solve(source, tmp_path / "out.h5", *flags, *split)
    assert attribute(output, "storage") in ("compat", "direct")
    reference.solve(source, flags).check(output, 2e-5)
