"""The host memory that `check` foresees, and the refusal of runs that would exceed a limit."""

import json
import sys

import h5py
import numpy as np
import pytest

import kwave_file as kw
from harness import BINARY
from split import under

MIB = 2**20
PLAIN = kw.problem((1024, 1024), 3)
EVERYWHERE = 1 + np.arange(1024**2)
# A fresh interpreter, since a child's peak starts from that of the process that forks it.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@pytest.fixture
def solver(sonotile):
    if b"libasan" in BINARY.read_bytes() or b"libtsan" in BINARY.read_bytes():
        pytest.skip("a sanitizer takes memory of its own")
    return sonotile.on("cpu").with_env(OMP_NUM_THREADS=2)


def cuboids(corners):
    return {"sensor_mask_type": 1, "sensor_mask_corners": np.array(corners)}


CASES = {
    "plain": lambda: PLAIN,
    "sensors": lambda: PLAIN | {"sensor_mask_index": EVERYWHERE},
    "sources": lambda: PLAIN | kw.pressure_source(EVERYWHERE, np.zeros((3, 1024**2))),
    "cuboids": lambda: (
        kw.problem((64, 64), 3)
        | cuboids([[x, y, 1, x, y, 1] for x in range(1, 65) for y in range(1, 33)])
    ),
}


def peak_of(solver, source, *flags):
    measured = under(solver, sys.executable, "-I", "-S", "-c", MEASURE)
    done = measured.run("-i", source, "-o", source.with_name("out.h5"), *flags)
    assert done.returncode == 0, done.stderr
    return 1024 * int(done.stdout.split()[-1])


@pytest.mark.parametrize(
    ("case", "flags"),
    [*((case, "") for case in CASES), ("sensors", "--p_rms --u_max"), ("cuboids", "-p -u -c 1")],
)
def test_check_foresees_the_memory_of_a_run(solver, case, flags, tmp_path):
    idle = peak_of(solver, kw.write_input(tmp_path / "idle.h5", kw.problem((16, 16), 2)))
    source = kw.write_input(tmp_path / "in.h5", CASES[case]())
    found = json.loads(solver.run("check", source, "--json", *flags.split()).stdout)
    least, most = found["host_bytes_on_cpu"]
    assert 0.6 * least < peak_of(solver, source, *flags.split()) - idle < 1.1 * most + 4 * MIB


def test_check_foresees_the_memory_of_a_compressed_signal(solver, tmp_path):
    signals = np.zeros((2000, 8192), np.float32)
    data = kw.problem((128, 128), 2) | kw.pressure_source(EVERYWHERE[:8192], signals)
    source = kw.write_input(tmp_path / "in.h5", data)
    with h5py.File(source, "r+") as file:
        del file["p_source_input"]
        file.create_dataset(
            "p_source_input", data=signals[None], chunks=(1, 2000, 8), compression="gzip"
        )
    least, most = json.loads(solver.run("check", source, "--json").stdout)["host_bytes_on_cpu"]
    assert signals.nbytes < least < peak_of(solver, source) < most + 16 * MIB


@pytest.mark.parametrize(
    ("limit", "flags"), [("-v", "--p_max --p_rms --u_rms"), ("-d", "-p --p_final -c 1")]
)
def test_a_run_under_a_limit_ends_well_or_takes_no_step(solver, limit, flags, tmp_path):
    data = kw.problem((1024, 1024), 2) | cuboids([1, 1, 1, 1024, 1024, 1])
    source, output = kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
    short, enough, messages = 16, 272, ""
    while enough - short > 2:
        middle = (short + enough) // 2
        limited = under(solver, "sh", "-c", f'ulimit {limit} {1024 * middle} && exec "$@"', "sh")
        done = limited.run("-i", source, "-o", output, *flags.split())
        if done.returncode == 0:
            enough = middle
            continue
        assert (done.returncode, "%" in done.stdout, output.exists()) == (1, False, False)
        short, messages = middle, done.stderr
    assert enough < 272
    assert f"ulimit {limit}" in messages
