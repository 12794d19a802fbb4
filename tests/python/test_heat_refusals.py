"""`sonotile heat` names what is wrong, and never gives the result of an unstable step."""

import json

import numpy as np
import pytest

import cases
import heat_problems as hp
import heat_reference
import kwave_file as kw
from split import on_ranks

GOOD = hp.head((6, 5, 8)) | hp.protocol((2, 0.1, 1), (2, 0.1, 0), (1, 0.1, 0))
UNIFORM = GOOD | hp.SOFT_TISSUE | {"perfusion_coeff": 0.01}


def spoilt(name, value):
    field = np.broadcast_to(GOOD.get(name, 1.0), kw.field_shape(GOOD)).astype(float)
    field[7, 2, 3] = value
    return {name: field}


FAULTS = {
    "dataset T0 is missing": {"T0": None},
    "dataset dz is missing": {"dz": None},
    "dx is 0": {"dx": 0.0},
    "T0 is nan at x = 4, y = 3, z = 8": spoilt("T0", np.nan),
    "T0 has the value -300; that is below absolute zero": spoilt("T0", -300),
    "Q is inf at x = 4": spoilt("Q", np.inf),
    "density is 0 at x = 4": spoilt("density", 0),
    "thermal_conductivity is -1 at": spoilt("thermal_conductivity", -1),
    "perfusion_coeff is -1 at": spoilt("perfusion_coeff", -1),
    "cem43_initial is -1 at": spoilt("cem43_initial", -1),
    "blood_ambient_temperature is nan at": spoilt("blood_ambient_temperature", np.nan),
    "specific_heat has shape (1, 5, 6)": {"specific_heat": np.ones((5, 6))},
    "1 / (density specific_heat) is beyond": {"density": 1e-30, "specific_heat": 1e-30},
    "are both given; give exactly one": {"diffusion_coeff": 1e-7},
    "are both missing": {"thermal_conductivity": None},
    "density is missing; thermal_conductivity": {"density": None},
    "specific_heat is missing; Q": {
        "thermal_conductivity": None,
        "diffusion_coeff": 1e-7,
        "specific_heat": None,
    },
    "perfusion_coeff and blood_density": {"blood_density": 1e3},
    "blood_specific_heat is missing": {"perfusion_coeff": None, "blood_density": 1e3},
    "blood_ambient_temperature is missing": {"blood_ambient_temperature": None},
    "nothing perfuses": {"perfusion_coeff": None},
    "diffusion_coeff_ref is nan": {"diffusion_coeff_ref": np.nan},
    "boundary_condition is 3": {"boundary_condition": 3},
    "boundary_condition is 1, but thermal_conductivity is a field": {"boundary_condition": 1},
    "dataset Q is missing": {"Q": None},
    "dataset Q_3 is missing": {"segment_Q_index": [3, 1, 1]},
    "segment_Q_index is 0 at entry 2": {"segment_Q_index": [1, 0, 1]},
    "segment_steps is 0 at entry 3": {"segment_steps": [1, 1, 0]},
    "segment_dt is -0.1 at entry 1": {"segment_dt": [-0.1, 0.1, 0.1]},
    "segment_Q_scale is nan at entry 2": {"segment_Q_scale": [1, np.nan, 0]},
    "segment_dt has 2 entries": {"segment_dt": [0.1, 0.1]},
    "segment_repeats has shape": {"segment_repeats": [1, 2]},
    "the row (1, 4, 2)": {"segment_repeats": [1, 4, 2]},
    "the row (2, 1, 2)": {"segment_repeats": [2, 1, 2]},
    "the row (1, 2, 0)": {"segment_repeats": [1, 2, 0]},
    "the rows (1, 2, 2) and (2, 3, 2)": {"segment_repeats": [[2, 3, 2], [1, 2, 2]]},
    "the rows (1, 2, 2) and (1, 2, 2)": {"segment_repeats": [[1, 2, 2], [1, 2, 2]]},
    "more than 2^40 steps": {"segment_repeats": [[1, 2, 2**39], [1, 3, 2**39]]},
    "sensor_mask_index is 241 at entry 1": {"sensor_mask_index": [241]},
    "--T_raw needs sensors": {"sensor_mask_index": None},
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_run_and_check_name_the_fault_of_an_input(sonotile, tmp_path, message):
    source = kw.write_input(tmp_path / "in.h5", GOOD | FAULTS[message])
    assert message in sonotile.on("cpu").heat.refuse(source, tmp_path / "out.h5", *hp.ALL_FLAGS)
    assert message in json.loads(sonotile.run("check", source, "--T_raw", "--json").stdout)["error"]


DOUBTS = {
    "T0 has the value 310": {"T0": np.full(kw.field_shape(GOOD), 310.0)},
    "blood_ambient_temperature has the value 310": {"blood_ambient_temperature": 310.0},
    "density has the value 1.85": {"density": GOOD["density"] / 1000, "Q": 0.0},
    "spacing has the value 0.5": {"dx": 0.5},
}


@pytest.mark.parametrize("message", DOUBTS)
def test_a_run_and_check_warn_of_wrong_units(sonotile, tmp_path, message):
    source = kw.write_input(tmp_path / "in.h5", GOOD | DOUBTS[message] | hp.protocol((1, 1e-4, 1)))
    run = sonotile.on("cpu").heat.run("-i", source, "-o", tmp_path / "out.h5")
    for done in (run, sonotile.run("check", source)):
        assert done.returncode == 0
        assert message in done.stderr


def test_a_dose_whose_rate_saturates_gives_a_warning(sonotile, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", GOOD | hp.protocol((2, 0.1, 1000)))
    done = sonotile.on("cpu").heat.run("-i", source, "-o", tmp_path / "out.h5")
    assert done.returncode == 0
    assert "rate stops growing" in done.stderr


def test_waves_and_heat_refuse_each_others_files_and_flags(sonotile, tmp_path):
    solver, output = sonotile.on("cpu"), tmp_path / "out.h5"
    wave, source = cases.LOCAL[0].input, kw.write_input(tmp_path / "in.h5", GOOD)
    assert "run it with 'sonotile heat'" in solver.refuse(source, output)
    assert "describes a wave" in solver.heat.refuse(wave, output)
    assert "--T_max is a flag of 'sonotile heat'" in solver.refuse(wave, output, "--T_max")
    assert "--p_max is a flag for waves" in solver.heat.refuse(source, output, "--p_max")
    assert "--steady is a flag for waves" in solver.run("check", source, "--steady").stderr
    assert "write --T_final in full" in solver.heat.refuse(source, output, "--T_f")


def test_a_grid_that_cannot_fit_is_refused(sonotile, tmp_path):
    data = UNIFORM | hp.grid((20_000,) * 3) | {"Q": 1e5}
    source = kw.write_input(tmp_path / "in.h5", data)
    assert "the run needs" in sonotile.on("cpu").heat.refuse(source, tmp_path / "out.h5")


def test_a_temperature_that_overflows_leaves_no_result(sonotile, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", GOOD | hp.protocol((9, 0.1, 3e38)))
    assert "range of float32" in sonotile.on("cpu").heat.refuse(source, tmp_path / "out.h5")


def growth_of(data):
    """What a step multiplies its worst pattern by, from its matrix in the reference."""
    data = data | {"segment_steps": [1], "segment_Q_scale": [0.0], "blood_ambient_temperature": 0.0}
    shape = kw.field_shape(data)
    starts = np.eye(np.prod(shape)).reshape(-1, *shape)
    matrix = [heat_reference.solve(data | {"T0": start})["T_final"].ravel() for start in starts]
    return np.abs(np.linalg.eigvals(matrix)).max()


# A medium, what the message blames, and a step on each side of its limit.
FLAT = hp.head((9, 12))
LIMITS = {
    "air": (hp.with_air(FLAT), "true air", 1e-4, 1e-3),
    "perfusion": (FLAT | {"perfusion_coeff": 100 * FLAT["perfusion_coeff"]}, "perfusion", 1.0, 3.0),
    "reference": (FLAT | {"diffusion_coeff_ref": 2e-8}, "diffusion_coeff_ref", 0.25, 0.4),
    "homogeneous": (
        FLAT | hp.SOFT_TISSUE | {"perfusion_coeff": 0.0, "diffusion_coeff_ref": 0.0},
        "diffusion_coeff_ref",
        0.22,
        0.24,
    ),
}


@pytest.mark.parametrize("name", LIMITS)
@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_even_one_unstable_step_is_refused_and_a_stable_one_is_made(solver, name, tmp_path):
    medium, cause, stable, unstable = LIMITS[name]
    data = medium | hp.protocol((1, unstable, 1))
    assert growth_of(data) > 1.02
    message = solver.heat.refuse(
        kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5", "-t", 1
    )
    assert "unstable" in message
    assert cause in message
    assert json.loads(solver.run("check", tmp_path / "in.h5", "--json").stdout)["error"] in message

    data = medium | hp.protocol((20, stable, 1))
    assert growth_of(data) < 1 + 1e-9
    output = solver.heat.solve(
        kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5", "-t", 1
    )
    hp.assert_agree(kw.read_datasets(output), heat_reference.solve(data), 37, 1e-4, 1e-3)
    assert json.loads(solver.run("check", tmp_path / "in.h5", "--json").stdout)["stable"]


def test_ranks_refuse_an_unstable_step_together(sonotile, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", hp.with_air(FLAT) | hp.protocol((5, 0.1, 1)))
    done = on_ranks(sonotile.on("cpu").heat, 2).run(
        "-i", source, "-o", tmp_path / "out.h5", "-t", 1
    )
    assert done.returncode != 0
    assert "is unstable" in done.stderr
    assert not (tmp_path / "out.h5").exists()


def test_check_says_when_a_run_is_too_large_to_test(sonotile, tmp_path):
    data = hp.with_air(hp.head((40, 40))) | hp.protocol((10**10, 0.1, 1))
    done = sonotile.run("check", kw.write_input(tmp_path / "in.h5", data), "--json")
    assert json.loads(done.stdout)["stable"] is None
    assert "too large to test" in json.loads(done.stdout)["warnings"][0]
