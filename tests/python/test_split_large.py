"""What large runs rely on: memory that divides, and offsets beyond 2³²."""

import subprocess
import sys

import h5py
import pytest

import kwave_file as kw
import reference
from harness import BINARY, REPOSITORY
from split import mpirun, on_ranks, speckled, under

REPORT_PEAK = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
os.write(1, b"peak %d KiB\\n" % usage.ru_maxrss)
sys.exit(status != 0)
"""


def bench(script, *args, env=None):
    command = [sys.executable, REPOSITORY / "bench" / script, *map(str, args)]
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.skipif(
    BINARY.parents[1].name.endswith(("asan", "tsan")), reason="a sanitizer has memory of its own"
)
def test_each_of_four_ranks_needs_at_most_35_percent_of_the_memory(sonotile, tmp_path):
    source = tmp_path / "in.h5"
    bench("workloads.py", "layers-256", source, "--steps", 2)

    def peaks(*launcher):
        solver = under(sonotile.on("cpu"), *launcher, sys.executable, "-S", "-c", REPORT_PEAK)
        done = solver.run("-i", source, "-o", tmp_path / "out.h5", "-t", 1)
        assert done.returncode == 0, done.stderr
        return [int(line.split()[1]) for line in done.stdout.splitlines() if line[:5] == "peak "]

    (alone,), ranks = peaks(), peaks(mpirun("openmpi"), "-n", 4)
    source.unlink()
    print(alone, ranks)
    assert len(ranks) == 4
    assert max(ranks) <= 0.35 * alone


@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 2), ("emulated", 1)])
def test_fields_are_read_from_beyond_four_gibibytes(solver, ranks, tmp_path):
    near, far = kw.write_input(tmp_path / "near.h5", speckled()), tmp_path / "far.h5"
    with h5py.File(near, "r") as original, h5py.File(far, "w") as file:
        # Only its first value is written, so the file is sparse.
        file.create_dataset("unused", (2**32 + 12345,), "u1")[0] = 1
        file.attrs.update(original.attrs)
        for name in original:
            original.copy(name, file)
        assert file["c0"].id.get_offset() > 2**32
    output = on_ranks(solver, ranks).solve(far, tmp_path / "out.h5", "--p_final")
    far.unlink()
    reference.solve(near, ["--p_final"]).check(output, 2e-5)


@pytest.mark.parametrize(
    ("index", "cause"), [(2**42, "of memory on this host"), (2**42 + 1, str(2**42 + 1))]
)
def test_an_index_beyond_four_billion_is_read_exactly(sonotile, index, cause, tmp_path):
    data = kw.problem(3 * [2**14]) | kw.pressure_source([2**32 + 1], [1.0])
    source = kw.write_input(tmp_path / "in.h5", data | {"sensor_mask_index": [index]})
    assert cause in sonotile.on("cpu").refuse(source, tmp_path / "out.h5")
