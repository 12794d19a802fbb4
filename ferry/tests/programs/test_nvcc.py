"""The CUDA example builds from an install by both of the manual's routes."""

import re
import shutil

import pytest
from listings import LISTINGS, PROJECT, TESTS, need

EXAMPLES = TESTS.parent / "examples"


@pytest.mark.parametrize("route", ["pkg-config", "find_package"])
def test_the_cuda_example_builds(run, built, build, site, tmp_path, route):
    need("nvcc")
    shutil.copy(EXAMPLES / "jacobi.cuh", tmp_path)
    if route == "pkg-config":
        build(EXAMPLES / "jacobi.cu")
    else:
        shutil.copy(EXAMPLES / "jacobi.cu", tmp_path / "program.cu")
        (tmp_path / "CMakeLists.txt").write_text(LISTINGS[PROJECT])
        run(built("CMAKE"), "-B", "build", **site)
        run(built("CMAKE"), "--build", "build")
    # The host driver cannot run nvcc's kernels, so the program is taken as far as ferry's refusal.
    result = run("./a.out" if route == "pkg-config" else "build/program", gpus=0, check=False)
    assert result.returncode == 1
    assert re.match(r"ferry_jacobi: .*GPU", result.stderr)
