"""A run that has blown up never yields a result, and a sound one is never taken for such a run.

SONOTILE_TEST_SEEDS sets the number of random problems, of which these tests take a quarter.
"""

import json
import os

import numpy as np
import pytest

import kwave_file as kw
from harness import runs_on
from legs import saved_steps
from random_problem import random_problem
from split import on_ranks

SEEDS = range(int(os.environ.get("SONOTILE_TEST_SEEDS", "160")) // 4)
# A pulse of 1 Pa in air reaches 3 Pa in a speck of bone.
SOUND_PEAK = 10
WATER, BONE, AIR, STEEL = (1500, 1000), (2800, 1850), (343, 1.2), (5900, 7800)


def radii(data):
    z, y, x = np.meshgrid(*(np.arange(n) - n // 2 for n in kw.field_shape(data)), indexing="ij")
    return np.sqrt(x**2 + y**2 + z**2)


def with_materials(data, inside, first, second, cfl=0.3):
    speed, density = (
        np.where(inside, a, b).astype(float) for a, b in zip(first, second, strict=True)
    )
    medium = {"c0": speed, "c_ref": speed.max(), "dt": cfl * data["dx"] / speed.max()}
    return data | medium | kw.density(density, kw.axes_of(data))


def with_pulse(data):
    return data | kw.initial_pressure(np.exp(-(radii(data) ** 2) / 6))


def tone(steps, period=20):
    turns = np.arange(steps) / period
    return np.sin(2 * np.pi * turns) * np.sin(np.pi / 2 * np.minimum(turns / 2, 1)) ** 2


def air_in_bone(steps):
    data = with_pulse(kw.problem((32, 32), steps, pml=4))
    return with_materials(data, np.abs(radii(data) - 8) < 1.5, AIR, BONE)


@pytest.fixture
def cpu(sonotile):
    return sonotile.on("cpu")


@pytest.fixture
def last_peak(tmp_path):
    """The last pressure's peak, or None if the run is refused as having blown up."""

    def run(solver, data, *flags):
        source, output = kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
        done = solver.run("-i", source, "-o", output, "--p_final", "-t", 1, *flags)
        if done.returncode == 0:
            return np.abs(kw.read_datasets(output)["p_final"]).max()
        assert "blown up" in done.stderr or "no longer finite" in done.stderr, done.stderr
        assert not output.exists()
        return None

    return run


@pytest.fixture
def findings(sonotile, tmp_path):
    def check(data):
        source = kw.write_input(tmp_path / "checked.h5", data)
        return json.loads(sonotile.run("check", source, "--json", "--alpha_mode", "full").stdout)

    return check


@pytest.mark.parametrize("slabs", [1, 3])
def test_a_blow_up_that_is_still_finite_is_refused(solver, tmp_path, slabs):
    source = kw.write_input(tmp_path / "in.h5", air_in_bone(24))
    error = solver.refuse(source, tmp_path / "out.h5", "--slabs", slabs)
    assert "blown up: at step 24 of 24" in error
    assert "sonotile check" in error


@pytest.mark.parametrize(("backend", "ranks"), runs_on(cpu=[1, 3], emulated=[1], gpu=[1, 2]))
def test_a_blow_up_in_a_few_cells_of_a_loud_field_is_refused(solver, ranks, tmp_path):
    """Its energy is still less than that of the wave around it."""
    data = kw.problem((96, 96), pml=0)
    data |= kw.initial_pressure(np.ones((1, 96, 1)) * np.cos(2 * np.pi * np.arange(96) / 48))
    speck = np.zeros((1, 96, 96), bool)
    speck[0, 70, 40] = True
    data = with_materials(data, speck, (3600, 1000), WATER, cfl=0.96) | {"c_ref": 1500.0, "Nt": 12}
    team = on_ranks(solver, ranks) if ranks > 1 else solver
    error = team.refuse(kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5")
    assert "changes sign and grows" in error


def test_short_legs_do_not_hide_a_blow_up(cpu, tmp_path):
    source, checkpoint = kw.write_input(tmp_path / "in.h5", air_in_bone(100)), tmp_path / "saved"
    flags = ("--checkpoint_file", checkpoint, "--checkpoint_timesteps", 1)
    while (done := cpu.run("-i", source, "-o", tmp_path / "out.h5", *flags)).returncode == 0:
        assert saved_steps(checkpoint) < 24
    assert "blown up" in done.stderr


def swelling():
    signal = 1e-6 * tone(600) * np.exp(-(((np.arange(600) - 600) / 80) ** 2))
    return kw.problem((24, 24), 600, pml=4) | kw.pressure_source([201], signal), 1


def focusing():
    data = kw.problem((40, 40, 40), 57, pml=3)
    return data | kw.initial_pressure(np.exp(-((radii(data) - 16) ** 2) / 2)), 5


def resonating():
    data = kw.problem((16, 2), 8013, pml=0)  # It ends on a crest.
    return data | kw.pressure_source([3, 19], 1e-7 * tone(8013, period=16 / 0.3)), 50


def beating():
    """Its one mode turns by almost half a cycle in a step, so p and u vanish together."""
    data = kw.problem((2, 2), 2000, pml=0, cfl=0.998)
    return data | kw.initial_pressure([[[1, -1], [1, -1]]]), 0.5


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("case", [swelling, focusing, resonating, beating])
def test_a_wave_that_grows_for_a_reason_is_delivered(solver, last_peak, case):
    data, least_peak = case()
    assert last_peak(solver, data) > least_peak


def contrasting_problem(seed):
    """Two materials in a random arrangement, on a plain, stretched or axisymmetric grid."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(["2D", "3D", "stretched", "axisymmetric"])
    size = rng.integers(9, 14, 3) if kind == "3D" else rng.integers(16, 33, 2)
    data = with_pulse(kw.problem(size, pml=rng.choice([0, 3])))
    data["axisymmetric_flag"] = int(kind == "axisymmetric")
    if kind == "stretched":
        data["nonuniform_grid_flag"] = 1
        for a, n in zip("xy", size, strict=True):
            stretch = 1.2 + 0.3 * np.sin(2 * np.pi * np.arange(n) / n)
            data |= {f"d{a}ud{a}n": stretch, f"d{a}ud{a}n_sg{a}": stretch}
    shell = np.abs(radii(data) - 4) < rng.uniform(0.5, 2)
    inside = shell & (rng.random(shell.shape) < rng.choice([0.2, 1]))
    pair = [(AIR, BONE), (AIR, WATER), (BONE, AIR), (BONE, WATER), (STEEL, WATER)][seed % 5]
    return with_materials(data, inside, *pair), rng


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=SEEDS, gpu=SEEDS[::4]))
def test_random_contrasts_run_below_the_limit_and_fail_before_they_grow(
    solver, last_peak, findings, seed
):
    data, rng = contrasting_problem(seed)
    limit = findings(data)["largest_stable_dt"]
    assert last_peak(solver, data | {"dt": 0.98 * limit, "Nt": 700}) < SOUND_PEAK
    unstable = data | {"dt": rng.uniform(2.5, 3) * limit}
    assert not findings(unstable)["stable"]
    assert last_peak(solver, unstable | {"Nt": 1500}) is None
    for steps in rng.integers(3, 60, 4):
        assert (last_peak(solver, unstable | {"Nt": steps}) or 0) < SOUND_PEAK


@pytest.mark.parametrize("seed", SEEDS)
def test_any_mix_of_sources_and_physics_runs_long_without_a_false_alarm(cpu, last_peak, seed):
    data = random_problem(1000 + seed, axisymmetric=seed % 5 == 0).data
    # These amplitudes would in time break a nonlinear wave.
    data |= {"nonlinear_flag": 0, "Nt": min(600, 10**6 // np.prod(kw.field_shape(data)))}
    assert last_peak(cpu, data, "--alpha_mode", "no_dispersion") is not None


def test_check_finds_a_skull_from_a_scan_stable_until_it_has_air_in_it(findings):
    data = with_pulse(kw.problem((24, 24, 24), pml=4))
    shell = np.abs(radii(data) - 6) < 2
    bone, chance = np.random.default_rng(1).random((2, *shell.shape))
    skull = (1500 + 1600 * bone * shell, 1000 + 1200 * bone * shell)
    pores = shell & (chance < 0.2)
    found = findings(with_materials(data, pores, WATER, skull))
    assert (found["stable"], found["warnings"]) == (True, [])
    found = findings(with_materials(data, pores, AIR, skull))
    assert not found["stable"]
    assert "where the density changes sharply" in found["warnings"][0]


@pytest.mark.parametrize(
    ("size", "cfl", "axisymmetric"),
    [((32, 24), 0.8, 1), ((12, 12, 12), 1.5, 0)],
    ids=["axis", "PML"],
)
def test_check_knows_what_unsettles_uniform_water(
    cpu, last_peak, findings, size, cfl, axisymmetric
):
    data = with_pulse(kw.problem(size, 2000, pml=4, cfl=cfl)) | {"axisymmetric_flag": axisymmetric}
    found = findings(data)
    assert not found["stable"]
    assert last_peak(cpu, data) is None
    assert last_peak(cpu, data | {"dt": 0.99 * found["largest_stable_dt"]}) < 1


def test_a_standing_wave_may_end_at_any_phase(sonotile, tmp_path):
    mode = np.cos(2 * np.pi * np.arange(24) / 24) * np.ones((1, 4, 1))
    for steps in range(18, 25):  # It passes through 0 at step 21.
        data = kw.problem((24, 4), steps, pml=0) | kw.initial_pressure(mode)
        sonotile.on("cpu").solve(kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5")
