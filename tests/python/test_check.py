"""`sonotile check` says what a run would do and need, and runs nothing."""

import json

import numpy as np
import pytest

from kwave_file import pressure_source, problem, read_datasets, write_input
from small_problem import SHAPE, every_dataset, names_in


def findings(sonotile, source, *flags, status=0):
    done = sonotile.run("check", source, "--json", *flags)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def tone():
    data = problem((67, 40, 22), 400, spacing=5e-4)
    return data | pressure_source([9], np.sin(2 * np.pi * 4.3e5 * data["dt"] * np.arange(400)))


def test_the_findings_are_those_of_the_problem_and_nothing_is_written(sonotile, tone, tmp_path):
    source = write_input(tmp_path / 'a "b" \\ é.h5', tone)
    older = tmp_path / "out.h5"
    older.write_text("an older result")
    found = findings(sonotile, source, "-o", older, "--p_max_all", "--u_raw", "-s", 101)
    assert names_in(tmp_path) == [source.name, "out.h5"]
    assert (found["input"], found["grid"], found["steps"]) == (str(source), [67, 40, 22], 400)
    assert found["faster_grid"] == [70, 40, 24]
    assert found["sources"][0]["frequency"] == pytest.approx(4.3e5, rel=2e-3)
    assert found["points_per_wavelength"] == pytest.approx(1500 / 4.3e5 / 5e-4, rel=2e-3)
    assert (found["cfl"], found["stable"]) == (pytest.approx(0.3), True)
    assert found["results"] == ["ux", "uy", "uz", "p_max_all"]
    assert found["output_bytes"] == 4 * (67 * 40 * 22 + 3 * 300)
    assert 8 < found["bytes_per_gpu"][0] / (4 * 67 * 40 * 22) < 9.5


def test_the_text_gives_each_heading(sonotile, tone, tmp_path):
    done = sonotile.run("check", write_input(tmp_path / "in.h5", tone))
    assert done.returncode == 0
    for text in (
        "67 x 40 x 22",
        "lossless",
        "0.43 MHz",
        "CFL",
        "6.98 points",
        "MiB",
        "70 x 40 x 24",
    ):
        assert text in done.stdout


def test_the_limit_of_stability_is_where_a_run_begins_to_grow(sonotile, tmp_path):
    noise = np.random.default_rng(0).uniform(-1, 1, (1, 16, 16))
    data = problem((16, 16), 300, pml=0) | {
        "c0": 2000.0,
        "p0_source_flag": 1,
        "p0_source_input": noise,
    }
    source = tmp_path / "in.h5"
    limit = findings(sonotile, write_input(source, data))["largest_stable_dt"]
    for share, stable in ((0.99, True), (1.002, False)):
        found = findings(sonotile, write_input(source, data | {"dt": share * limit}))
        assert (found["stable"], found["warnings"] == []) == (stable, stable)
        run = source, tmp_path / "out.h5", "--p_final"
        if stable:
            assert np.abs(read_datasets(sonotile.on("cpu").solve(*run))["p_final"]).max() < 10
        else:
            assert "blown up" in sonotile.on("cpu").refuse(*run)


def test_memory_is_given_for_as_many_gpus_as_the_cap_calls_for(sonotile, tmp_path):
    source = write_input(tmp_path / "in.h5", problem((1024, 1024, 1024)))
    found = findings(sonotile, source, "--max_gpu_memory", "16G")
    assert found["gpus"] > 1
    assert found["bytes_per_gpu"][1] <= 16 * 2**30 < findings(sonotile, source)["bytes_per_gpu"][0]


def test_slabs_are_dealt_to_as_many_gpus_as_the_cap_calls_for(sonotile, tmp_path):
    source = write_input(tmp_path / "in.h5", problem((1024, 1024, 1024)))
    assert findings(sonotile, source, "--max_gpu_memory", "20G", "--slabs", 3)["gpus"] == 3


def test_an_output_that_a_run_would_refuse_is_refused(sonotile, tone, tmp_path):
    source = write_input(tmp_path / "in.h5", tone)
    for flags, message in (
        (("-o", source), "the same file"),
        (("-o", tmp_path / "missing/out.h5"), "No such file"),
        (("-o", tmp_path / "out.h5", "-u", "--benchmark", 10**12), "of disk space"),
    ):
        assert message in findings(sonotile, source, *flags, status=1)["error"]
    assert names_in(tmp_path) == ["in.h5"]


def test_a_bad_value_anywhere_in_a_field_is_refused(sonotile, tmp_path):
    speeds = np.full(SHAPE, 1500.0)
    speeds[-1, -1, -1] = np.nan
    source = write_input(tmp_path / "in.h5", every_dataset() | {"c0": speeds})
    found = findings(sonotile, source, status=1)
    assert not found["valid"]
    assert "c0 is nan at x = 12, y = 10, z = 8" in found["error"]
