"""The solver gives the official solver's results."""

import shutil
from dataclasses import replace

import pytest

import cases
from harness import runs_on

# Between them: each geometry, odd and prime sizes, every output and both kinds of sensor.
FEW = cases.named(
    "2d_p0_hetero_all_outputs",
    "2d_p_additive_powerlaw",
    "3d_edited_version_1_1_gzip",
    "as_p0_homog",
)


@pytest.mark.parametrize(
    ("backend", "case"), runs_on(cpu=cases.ALL, gpu=cases.ALL, emulated=FEW), ids=str
)
def test_a_case_gives_the_official_results(solver, case, tmp_path):
    case.check(solver.solve(case.input, tmp_path / "out.h5", *case.flags))


@pytest.mark.gpu
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    ("case", "clusters"),
    [(case, "off") for case in FEW]
    + [(case, use) for case in cases.named("3d_transducer_steered") for use in ("off", "on")],
    ids=str,
)
def test_compute_sanitizer_finds_no_fault(sonotile, tool, case, clusters, tmp_path):
    solver = sonotile.on("gpu").with_env(SONOTILE_CLUSTERS=clusters)
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "compute-sanitizer", path="/usr/local/cuda/bin:/opt/cuda/bin"
    )
    if not sanitizer:
        pytest.skip("compute-sanitizer is not installed")
    watched = replace(solver, wrapper=(sanitizer, "--tool", tool, "--error-exitcode", "9"))
    case.check(watched.solve(case.input, tmp_path / "out.h5", *case.flags))
