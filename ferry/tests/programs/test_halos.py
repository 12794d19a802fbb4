"""Halos from C and Fortran, their benchmark, and the PTX of the kernels that pack them."""

import hashlib
import json
import pathlib
import shutil

import pytest

FERRY = pathlib.Path(__file__).parents[2]


@pytest.mark.parametrize("language", ["C", "FORTRAN"])
@pytest.mark.parametrize(
    ("ranks", "gpus", "report"),
    [(2, 2, "ipc, fallback from nccl, graph"), (3, 0, "mpi, fallback from none, no graph")],
)
def test_a_language_has_halos_paths_and_reductions(run, built, language, ranks, gpus, report):
    command = built("OPENMPI"), "-n", ranks, built(f"HALOS_{language}")
    assert run(*command, gpus=gpus, FERRY_NCCL_LIBRARY="/no").stdout == f"{report}\n"


@pytest.mark.parametrize(
    ("gpus", "paths"), [(2, ["p2p", "ipc", "mpi", "staged"]), (0, ["p2p", "mpi", "staged"])]
)
def test_bench_times_a_halo_in_three_layouts(run, built, ferry, gpus, paths):
    command = built("OPENMPI"), "-n", 2, ferry, "bench", "halo", "--json", "--edge", 9
    result = run(*command, "--samples", 1, gpus=gpus, FERRY_MPI_CUDA="1", FERRY_NCCL_LIBRARY="/no")
    rows = json.loads(result.stdout)["results"]
    assert [(row["path"], row["layout"]) for row in rows] == [
        (path, layout) for path in paths for layout in ("subarray", "blocks", "packed")
    ]
    assert {(row["group"], row["bytes"]) for row in rows} == {("halo", 6 * 9 * 9 * 4)}


@pytest.mark.parametrize(
    ("name", "suffixes"),
    [("src/exchange/kernels/kernels", [".cu", ".hpp"]), ("tool/bench/faces", [".cu"])],
)
def test_the_kept_ptx_is_that_of_the_sources_and_assembles(run, tmp_path, name, suffixes):
    sources = b"".join((FERRY / f"{name}{suffix}").read_bytes() for suffix in suffixes)
    heading, _, *ptx, _ = (FERRY / f"{name}.ptx.inc").read_text().splitlines()
    assert hashlib.sha256(sources).hexdigest() in heading, "build the target ferry_update_ptx"
    if not shutil.which("ptxas"):
        pytest.skip("there is no ptxas")
    (tmp_path / "kernels.ptx").write_text("\n".join(ptx))
    run("ptxas", "-arch=sm_90", "kernels.ptx")
