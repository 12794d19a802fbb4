"""Elastic input files give k-Wave's results, on any hardware and split, and in legs."""

import json
import os

import h5py
import numpy as np
import pytest

import cases
import elastic_reference
import kwave_file as kw
from elastic_problems import BONE, WATER, maps_of, random_problem, solid
from harness import runs_on
from legs import EVERYTHING, assert_same_bits, saved_steps
from sonotile._plot.command import draw
from split import attribute, on_ranks
from test_split_transports import ONE_PROCESS, TWO_RANKS, Team

SEEDS = range(int(os.environ.get("SONOTILE_TEST_SEEDS", "160")) // 2)
TOLERANCE = 2e-5
PLATE, HELD, GRADED = cases.named(
    "2d_plate_oblique_kv", "2d_u_dirichlet_fluid_solid", "3d_z49_s_dirichlet_u_nocorr"
)


@pytest.mark.parametrize(
    ("backend", "case"), runs_on(cpu=cases.ELASTIC, gpu=cases.ELASTIC, emulated=[HELD]), ids=str
)
def test_a_case_gives_k_waves_results(solver, case, tmp_path):
    case.check(solver.solve(case.input, tmp_path / "out.h5", "-t", 1, *case.flags))


@pytest.mark.parametrize(
    ("backend", "case"), runs_on(cpu=cases.ELASTIC, gpu=cases.ELASTIC), ids=str
)
def test_a_case_gives_k_waves_results_on_three_ranks(solver, case, tmp_path):
    output = on_ranks(solver, 3).solve(case.input, tmp_path / "out.h5", "-t", 1, *case.flags)
    assert "3 slabs" in attribute(output, "decomposition")
    case.check(output)


@pytest.mark.parametrize("case", [PLATE, HELD], ids=str)
def test_the_reference_gives_k_waves_results(case):
    elastic_reference.solve(case.input, case.flags).check(case.expected, 1e-5)


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=SEEDS, gpu=SEEDS))
def test_a_random_problem_agrees_with_the_reference(solver, backend, seed, tmp_path):
    problem = random_problem(seed)
    print(problem)
    source = kw.write_input(tmp_path / "in.h5", problem.data)
    planes = problem.data["N" + kw.axes_of(problem.data)[-1]]
    split = ["-t", 1 + seed % 2, "--slabs", min(planes, 1 + seed % 3)]
    output = solver.solve(source, tmp_path / "out.h5", *problem.flags, *split)
    elastic_reference.solve(source, problem.flags).check(output, TOLERANCE)


def busy_problem(size=(14, 10, 12), steps=7):
    """Absorbing, with too many materials for one byte, and sources that reach into the layers."""
    rng, shape = np.random.default_rng(5), (*size, 1)[2::-1]
    materials = [WATER, *((2800 - 50 * i, 1500 - 90 * i, 1850 - 70 * i) for i in range(4))]
    maps = maps_of(rng.integers(5, size=shape), *materials)
    data = solid(size, maps, steps, losses=(8, 20))
    points = 1 + rng.choice(np.prod(size), 200, replace=False)
    velocities = {f"u{a}": rng.uniform(-1, 1, (steps - 1, 100)) for a in kw.axes_of(data)}
    data |= kw.velocity_source(points[:100], 0, **velocities)
    data |= kw.stress_source(points[100:], sxx=rng.uniform(-1e6, 1e6, 4), sxy=[1e6, -2e6])
    return data | {"sensor_mask_index": points[::7]}


EMULATED_TEAMS = [Team("p2p", 1, 2), Team("staged", 2)]


@pytest.mark.parametrize(
    ("backend", "team"), runs_on(gpu=ONE_PROCESS + TWO_RANKS, emulated=EMULATED_TEAMS), ids=str
)
def test_every_result_is_right_over_a_transport(solver, backend, team, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", busy_problem())
    output = team.solve(solver, backend, source, tmp_path / "out.h5", *EVERYTHING)
    elastic_reference.solve(source, EVERYTHING).check(output, TOLERANCE)


@pytest.mark.parametrize(
    ("backend", "size"), runs_on(cpu=[(14, 10, 12), (37, 19)], gpu=[(14, 10, 12)])
)
def test_legs_give_the_same_bits_and_may_change_the_split(solver, size, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", busy_problem(size))
    whole = solver.solve(source, tmp_path / "whole.h5", *EVERYTHING)
    checkpoint = tmp_path / "state.h5"
    flags = [*EVERYTHING, "--checkpoint_file", checkpoint, "--checkpoint_timesteps", 3]
    for steps in (3, 6, 0):
        solver.solve(source, tmp_path / "legs.h5", *flags)
        assert saved_steps(checkpoint) == steps
    assert_same_bits(tmp_path / "legs.h5", whole)

    solver.solve(source, tmp_path / "moved.h5", *flags, "--slabs", 3)
    assert attribute(checkpoint, "model") == "elastic"
    on_ranks(solver.on("cpu"), 2).solve(source, tmp_path / "moved.h5", *flags)
    solver.solve(source, tmp_path / "moved.h5", *flags)
    cases.assert_same_output(whole, tmp_path / "moved.h5", 1e-5)


@pytest.mark.parametrize("changed", ["mu_sgxz", "eta", "mpml_y", "sxy_source_input"])
def test_a_checkpoint_of_another_input_is_refused(sonotile, changed, tmp_path):
    solver, data = sonotile.on("cpu"), busy_problem()
    flags = ["--checkpoint_file", tmp_path / "state.h5", "--checkpoint_timesteps", 3]
    solver.solve(kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5", *flags)
    other = kw.write_input(tmp_path / "in.h5", data | {changed: np.sqrt(np.abs(data[changed]))})
    assert "belongs to another run" in solver.refuse(other, tmp_path / "other.h5", *flags)


def test_check_describes_the_medium_and_its_limit(sonotile, tmp_path):
    data = solid((24, 20, 16)) | kw.stress_source([5], sxy=[1.0, 0.0])
    found = json.loads(
        sonotile.run("check", "--json", kw.write_input(tmp_path / "in.h5", data)).stdout
    )
    assert found["physics"] == "elastic, lossless"
    assert found["sound_speed"] + found["shear_speed"] == pytest.approx([2800] * 2 + [1500] * 2)
    assert found["stable"]
    assert found["largest_stable_dt"] * 2800 / 1e-3 == pytest.approx(2 / np.pi / np.sqrt(3))
    assert found["resolved_frequency"] == pytest.approx(1500 / 2e-3)
    assert (
        "sound at 1500 to 2800 m/s, shear at 1500 m/s" in sonotile.run("check", PLATE.input).stdout
    )


@pytest.mark.parametrize(("losses", "most_bytes"), [(None, 52), ((8, 20), 72)])
def test_the_state_of_256_cubed_points_is_small(sonotile, losses, most_bytes, tmp_path):
    data = solid((256,) * 3, BONE, pml=10, losses=losses) | kw.stress_source([5], sxx=[1.0])
    found = json.loads(
        sonotile.run("check", "--json", kw.write_input(tmp_path / "in.h5", data)).stdout
    )
    assert found["bytes_per_gpu"][0] / 256**3 == pytest.approx(most_bytes, abs=1)


GOOD = solid((8, 6, 7), losses=(8, 20)) | kw.stress_source([5, 9, 20], sxx=[1.0, 2.0])
SOFT_SPOT = np.where(np.arange(336).reshape(7, 6, 8) == 57, -9e9, 1e9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *(({name: None}, f"{name} is missing") for name in ("mu_sgyz", "eta_sgxz", "mpml_z_sgz")),
        *(
            ({f"{name}_flag": 1}, f"{name}_flag is 1; with elastic_flag set it must be 0")
            for name in ("p_source", "transducer_source", "nonlinear", "axisymmetric")
        ),
        ({"elastic_flag": 2}, "elastic_flag is 2"),
        ({"absorbing_flag": 2}, "absorbing_flag is 2"),
        ({"s_source_mode": 2}, "s_source_mode is 2"),
        ({"mu": -1.0}, "mu is -1"),
        ({"chi": SOFT_SPOT * np.inf}, "chi is inf"),
        ({"lambda": SOFT_SPOT}, "lambda + 2 mu is -6.75e+08 at x = 2, y = 2, z = 2"),
        ({"chi": -1e4}, "chi + 2 eta is -"),
        ({"pml_x": np.full(8, 0.9)}, "pml_x is 0.9 at entry 3"),
        ({"mpml_y": np.ones(5)}, "mpml_y has 5 values"),
        ({"sxx_source_input": np.ones((1, 2, 2))}, "labelled mask"),
        ({"sxx_source_flag": 0}, "the file has no source"),
        ({"sxx_source_flag": 0, "p0_source_flag": 1}, "there is no stress source"),
        ({"ddy_k_shift_pos": np.tile([0.0, 1.0], 6).reshape(1, 12, 1)}, "'UseSG' false"),
    ],
)
def test_a_bad_file_is_refused(sonotile, change, message, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", GOOD | change)
    assert message in sonotile.on("cpu").refuse(source, tmp_path / "out.h5")
    assert message in sonotile.run("check", source).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--steady --frequency 1e5", "only for fluids"),
        ("--p_amp --frequency 1e5", "p_amp is given only for fluids"),
        ("--Q_term", "Q_term is given only for fluids"),
        ("--decomposition local --slabs 2 --overlap 2", "exact slabs"),
        ("--alpha_mode no_absorption", "set absorbing_flag to 0"),
    ],
)
def test_a_flag_for_fluids_is_refused(sonotile, flags, message, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", GOOD)
    assert message in sonotile.on("cpu").refuse(source, tmp_path / "out.h5", *flags.split())


def test_one_step_of_signals_counts_its_columns_from_its_size(simulate):
    data = GOOD | kw.stress_source([5, 9, 20], sxx=[[1.0, 2.0, 3.0]]) | {"s_source_many": 0}
    result = simulate(data | {"sensor_mask_index": [5, 9, 20]})
    np.testing.assert_allclose(result["p"][0], [-1, -2, -3], rtol=1e-6)


def test_a_held_velocity_in_a_solid_gets_a_warning(sonotile):
    assert "holds only a part of the velocity" in sonotile.run("check", HELD.input).stderr
    assert sonotile.run("check", GRADED.input).stderr.count("holds only") == 0


def test_an_input_is_drawn_with_its_moduli_and_sources():
    panels = draw(PLATE.input, []).axes
    titles = " ".join(axes.get_title() for axes in panels)
    assert all(name in titles for name in ("Sources", "Shear modulus", "Shear viscosity"))
    assert all(axes.has_data() for axes in panels)


@pytest.mark.parametrize("losses", [None, (8, 20)], ids=["lossless", "absorbing"])
@pytest.mark.parametrize(("backend", "size"), runs_on(cpu=[(24, 20, 16)], gpu=[(24, 20, 16)]))
def test_rounding_leaves_no_shear_stress_in_a_fluid(solver, size, losses, tmp_path):
    """It would drive a flow for ever. Only a checkpoint shows the stresses in the layers."""
    bone = np.indices((*size, 1)[2::-1])[2] == 2
    data = solid(size, maps_of(bone, WATER, BONE), steps=30, pml=4, losses=losses)
    data |= kw.velocity_source([np.prod(size) // 2 + 5], 0, ux=np.sin(np.arange(20)))
    data |= {"sensor_mask_index": [1]}
    checkpoint = tmp_path / "state.h5"
    flags = ["-t", 1, "--checkpoint_file", checkpoint, "--checkpoint_timesteps", 25]
    solver.solve(kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5", *flags)
    with h5py.File(checkpoint) as state:
        first, *others = (state[f"state_s{a}{a}"][()][~bone] for a in kw.axes_of(data))
    assert np.abs(first).max() > 1e3
    assert all(np.array_equal(first, other) for other in others)
