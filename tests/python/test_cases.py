"""The solver gives the official solver's results."""

import shutil
from dataclasses import replace

import pytest

import cases
from harness import runs_on

# Between them: both dimensions, odd and prime sizes, every output and both kinds of sensor.
FEW = cases.named(
    "2d_p0_hetero_all_outputs", "2d_p_additive_powerlaw", "3d_edited_version_1_1_gzip"
)
CARTESIAN = [case for case in cases.ALL if not case.axisymmetric]


@pytest.mark.parametrize(
    ("backend", "case"), runs_on(cpu=CARTESIAN, gpu=CARTESIAN, emulated=FEW), ids=str
)
def test_a_case_gives_the_official_results(solver, case, tmp_path):
    case.check(solver.solve(case.input, tmp_path / "out.h5", *case.flags))


@pytest.mark.parametrize("case", [case for case in cases.ALL if case.axisymmetric], ids=str)
def test_an_axisymmetric_case_is_refused_by_name(sonotile, case, tmp_path):
    assert "axisymmetric" in sonotile.refuse(case.input, tmp_path / "out.h5", *case.flags)


@pytest.mark.gpu
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize("case", [*FEW, *cases.named("3d_transducer_steered")], ids=str)
def test_compute_sanitizer_finds_no_fault(sonotile, tool, case, tmp_path):
    solver = sonotile.on("gpu")
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "compute-sanitizer", path="/usr/local/cuda/bin:/opt/cuda/bin"
    )
    if not sanitizer:
        pytest.skip("compute-sanitizer is not installed")
    watched = replace(solver, wrapper=(sanitizer, "--tool", tool, "--error-exitcode", "9"))
    case.check(watched.solve(case.input, tmp_path / "out.h5", *case.flags))
