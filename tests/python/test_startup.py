"""The binary starts anywhere, and says which back end it uses and why."""

import re
import subprocess

import pytest

import cases
from harness import BINARY, EMULATOR, Solver
from portability import GLIBC_LIBRARY

(CASE,) = cases.named("3d_edited_version_1_1_gzip")


@pytest.fixture
def without_gpu(sonotile):
    return sonotile.with_env(CUDA_VISIBLE_DEVICES="")


def test_the_binary_needs_no_library_but_glibc():
    dynamic = subprocess.run(["readelf", "-d", BINARY], capture_output=True, text=True, check=True)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic.stdout)
    if any(re.match(r"lib(a|t|ub)san", name) for name in needed):
        pytest.skip("a sanitizer build links its run-time library")
    assert "libc.so.6" in needed
    assert [name for name in needed if not GLIBC_LIBRARY.fullmatch(name)] == []


@pytest.mark.parametrize("choice", ["auto", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_simulation_runs_in_an_empty_environment(choice, tmp_path):
    flags = [*CASE.flags, "--backend", choice]
    CASE.check(Solver(env={}).solve(CASE.input, tmp_path / "out.h5", *flags))


@pytest.mark.parametrize("demand", [("--backend", "gpu"), ("-g", "0")], ids=" ".join)
def test_demanding_a_gpu_where_there_is_none_fails_in_one_line(without_gpu, demand, tmp_path):
    (line,) = without_gpu.refuse(CASE.input, tmp_path / "out.h5", *demand).splitlines()
    assert re.search("driver|device", line)


def test_without_a_gpu_the_cpu_is_announced_with_the_reason(without_gpu, tmp_path):
    done = without_gpu.run("-i", CASE.input, "-o", tmp_path / "out.h5", *CASE.flags)
    assert done.returncode == 0, done.stderr
    assert re.search("CPU.*(driver|device)", done.stdout + done.stderr)
    CASE.check(tmp_path / "out.h5")


def test_with_a_gpu_it_is_the_default_and_its_kernels_are_cached(sonotile, tmp_path):
    solver = sonotile.with_env(LD_LIBRARY_PATH=EMULATOR, XDG_CACHE_HOME=tmp_path)

    def run_and_list_the_cache():
        CASE.check(solver.solve(CASE.input, tmp_path / "out.h5", *CASE.flags))
        # An entry that is written again is a new file.
        return {path: path.stat().st_ino for path in (tmp_path / "sonotile/kernels").iterdir()}

    cold = run_and_list_the_cache()
    assert len(cold) > 1
    assert run_and_list_the_cache() == cold
