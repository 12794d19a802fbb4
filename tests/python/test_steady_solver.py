"""`sim.steady` and `sim.focus` against a direct solve, exact fields and the time domain."""

import sys

import h5py
import numpy as np
import pytest

import helmholtz
import sonotile as st
from harness import PACKAGES, REPOSITORY, assert_small, runs_on
from installation import call
from python_problems import WATER, error_of, mask_at, on_real_backends, on_the_cpu, points_of
from split import MPI_SETTINGS, mpirun

pytestmark = pytest.mark.usefixtures("library")
FREQUENCY, SPACING = 500e3, 5e-4


def head(points=96, dimensions=2, bone_loss=16, seed=0):
    """A mottled shell of bone in lossless water, and a bowl that faces its centre."""
    grid, width = st.Grid((points,) * dimensions, SPACING), points * SPACING
    radius = np.linalg.norm(points_of(grid), axis=-1)
    share = np.exp(-(((radius - 0.3 * width) / 2e-3) ** 4))
    share *= np.random.default_rng(seed).uniform(0.7, 1, grid.shape)
    medium = st.Medium(1500 + 1300 * share, 1000 + 850 * share, bone_loss * share)
    element = st.Arc if dimensions == 2 else st.Bowl
    centre = np.zeros(dimensions)
    bowl = element(centre - 0.44 * width * np.eye(dimensions)[0], 0.44 * width, 0.4 * width, centre)
    return grid, medium, st.Array([bowl])


@pytest.mark.parametrize(
    ("backend", "seed"), runs_on(cpu=range(30), emulated=[0, 1], gpu=range(20))
)
def test_a_random_problem_matches_the_direct_solve(backend, seed):
    problem = helmholtz.random_problem(seed)
    tolerance = 1e-2 if backend == "emulated" else 1e-5
    field = problem.steady(tolerance)
    assert field.error <= tolerance
    assert_small("p", error_of(field.p, helmholtz.solve(problem)), 2 * tolerance)


@pytest.mark.filterwarnings("ignore:.*has not settled")
@pytest.mark.parametrize(
    ("backend", "seed"), runs_on(cpu=range(30, 44), emulated=[0, 1], gpu=range(30, 38))
)
def test_slabs_give_the_whole_grids_field(backend, seed):
    problem = helmholtz.random_problem(seed - (seed % 5 == 4))  # A line cannot be cut.
    whole, *splits = (
        problem.simulation(slabs=slabs).steady(
            problem.drive(), problem.frequency, max_periods=4 if backend == "emulated" else 60
        )
        for slabs in ((1, 2) if backend == "emulated" else (1, 2, 3))
    )
    for split in splits:
        assert_small("p", error_of(split.p, whole.p), 1e-5)
        np.testing.assert_allclose(split.Q, whole.Q, atol=1e-5 * whole.Q.max())


@on_real_backends
def test_ranks_give_the_whole_grids_field(solver):
    pytest.importorskip("mpi4py")
    script = """if True:
        from mpi4py import MPI
        from test_steady_solver import *
        grid, medium, bowl = head(40)
        fields = [
            st.Simulation(grid, medium, threads=1, comm=comm).steady(
                st.PressureSource(bowl, 1), FREQUENCY, 1e-2
            )
            for comm in (MPI.COMM_WORLD, None)
        ]
        print(error_of(fields[0].p, fields[1].p) < 1e-5)
    """
    path = f"{PACKAGES}:{REPOSITORY / 'tests/python'}:{REPOSITORY / 'tools'}"
    env = solver.with_env(PYTHONPATH=path, **MPI_SETTINGS).env
    said = call(mpirun("openmpi"), "-n", "3", sys.executable, "-c", script, env=env)
    assert said.count("True") == 3


@on_real_backends
def test_a_bowl_in_water_matches_rayleighs_integral():
    grid, curvature, aperture = st.Grid((44, 44, 60), SPACING), 16e-3, 16e-3
    bowl = st.Bowl((0, 0, -12e-3), curvature, aperture, (0, 0, 4e-3))
    field = st.Simulation(grid, WATER).steady(st.PressureSource(st.Array([bowl]), 1), FREQUENCY)

    # Parts of equal area, along a spiral.
    count, lowest = 4000, np.sqrt(1 - (aperture / 2 / curvature) ** 2)
    height, turn = 1 - (1 - lowest) * (np.arange(count) + 0.5) / count, 2.39996 * np.arange(count)
    ring = np.sqrt(1 - height**2)
    parts = curvature * np.c_[ring * np.cos(turn), ring * np.sin(turn), -height] + (0, 0, 4e-3)
    plane = np.s_[:, 22, 16:]
    distance = np.linalg.norm(points_of(grid)[plane][..., None, :] - parts, axis=-1)
    k = 2 * np.pi * FREQUENCY / 1500
    exact = 1j * k * curvature**2 * (1 - lowest) * (np.exp(-1j * k * distance) / distance).mean(-1)
    assert_small("p", error_of(field.p[plane], exact), 0.02)


@on_real_backends
def test_mottled_bone_matches_the_time_domain_as_its_step_vanishes():
    grid, medium, bowl = head(64)
    field = st.Simulation(grid, medium).steady(st.PressureSource(bowl, 1), FREQUENCY, 3e-4)

    def stepped(steps_per_period):
        sim = st.Simulation(grid, medium, dt=1 / (FREQUENCY * steps_per_period), threads=1)
        # A source acts half a step early.
        turns = (np.arange(110 * steps_per_period) - 0.5) / steps_per_period
        tone = np.cos(2 * np.pi * turns) * np.sin(np.pi / 2 * np.clip(turns / 8, 0, 1)) ** 2
        result = sim.run(
            st.PressureSource(bowl, tone), len(tone), record="p_amp_all", frequency=FREQUENCY
        )
        return result.p_amp_all * np.exp(1j * result.p_phase_all)

    # The loss term's error is of first order in the step, and the rest of second.
    limit = (stepped(80) - 6 * stepped(160) + 8 * stepped(320)) / 3
    assert_small("p", error_of(field.p, limit), 3e-3)


@on_real_backends
@pytest.mark.parametrize("bone_loss", [16, 2])
def test_the_true_error_in_a_ringing_head_is_at_most_twice_the_tolerance(bone_loss):
    grid, medium, _ = head(bone_loss=bone_loss)
    sim = st.Simulation(grid, medium, threads=1)
    source = st.PressureSource(st.Point((4e-3, 7e-3)), 1)
    limit = sim.steady(source, FREQUENCY, 1e-5)
    assert limit.periods > 200
    for tolerance in (1e-1, 1e-2, 1e-3, 1e-4):
        assert error_of(sim.steady(source, FREQUENCY, tolerance).p, limit.p) <= 2 * tolerance


def cavity(wall_density):
    """A line with two heavy walls, driven from outside at the frequency that rings most."""
    grid, density = st.Grid((160,), SPACING), np.full(160, 1000.0)
    density[60:63] = density[110:113] = wall_density
    medium = {"sound_speed": 1500, "density": density}
    drive = [("p", "additive", mask_at(grid, [10]), 1)]
    problems = [helmholtz.Problem(grid, f, medium, drive) for f in np.linspace(3e5, 3.3e5, 61)]
    return max(problems, key=lambda problem: np.abs(helmholtz.solve(problem)[70:100]).max())


@on_the_cpu
@pytest.mark.parametrize("wall_density", [3e3, 2e4])
def test_a_resonance_that_is_still_filling_does_not_pass_for_settled(wall_density):
    problem = cavity(wall_density)
    for tolerance in (1e-1, 1e-2, 1e-3):
        assert error_of(problem.steady(tolerance).p, helmholtz.solve(problem)) <= 2 * tolerance


@on_real_backends
def test_a_closed_lossless_box_fails_unless_the_periods_are_limited():
    grid = st.Grid((16, 12), SPACING, pml=0)
    sim, source = st.Simulation(grid, WATER, threads=1), st.PressureSource(mask_at(grid, (3, 4)), 1)
    resonance = 3 * 1500 / (16 * SPACING)
    with pytest.raises(st.ConvergenceError, match=r"has not settled.*max_periods"):
        sim.steady(source, resonance)
    with pytest.warns(st.SonotileWarning, match="has not settled"):
        field = sim.steady(source, resonance, max_periods=50)
    assert field.periods == 50
    assert field.error > 0.1


@on_real_backends
def test_air_reflects_all_of_a_wave_from_where_its_voxels_begin():
    grid = st.Grid((120, 4), SPACING, pml=(20, 0))
    x = points_of(grid)[..., 0]
    air = x >= grid.axes[0][90]
    medium = st.Medium(np.where(air, 343, 1500), np.where(air, 1.2, 1000))
    source = st.PressureSource(x == grid.axes[0][10], 1)
    p = st.Simulation(grid, medium, threads=1).steady(source, FREQUENCY, 1e-4).p
    assert not p[air].any()
    phase = 2 * np.pi * FREQUENCY / 1500 * (grid.axes[0][30:70] - grid.axes[0][90] + SPACING / 2)
    waves = np.exp(np.outer(phase, [-1j, 1j]))
    incident, reflected = np.linalg.lstsq(waves, p[30:70, 0], rcond=None)[0]
    assert abs(reflected / incident) == pytest.approx(1, abs=2e-3)
    assert np.angle(-reflected / incident) == pytest.approx(0, abs=0.05)


@on_the_cpu
def test_air_reflects_while_less_than_half_of_the_source_is_in_it():
    grid = st.Grid((20, 20), SPACING)
    x, y = np.moveaxis(points_of(grid), -1, 0)
    air, line = y >= grid.axes[1][11], x == 0
    sim = st.Simulation(grid, st.Medium(np.where(air, 343, 1500), np.where(air, 1.2, 1000)))
    whole, wet = (sim.steady(st.PressureSource(m, 1), FREQUENCY).p for m in (line, line & ~air))
    assert_small("p", error_of(whole, wet), 2e-3)


@on_the_cpu
def test_a_loose_tolerance_does_not_miss_a_resonant_inclusion():
    grid = st.Grid((90, 90), SPACING)
    disc = np.linalg.norm(points_of(grid) - (3e-3, 1e-3), axis=-1) < 1.469e-3
    medium = st.Medium(np.where(disc, 800, 1500), np.where(disc, 100, 1000))
    sim = st.Simulation(grid, medium, threads=1)
    source = st.PressureSource(st.Point((-9e-3, -4e-3)), 1)
    loose, tight = (sim.steady(source, 694_968, tolerance).p for tolerance in (0.03, 1e-3))
    assert_small("p", error_of(loose, tight), 2 * 0.03)


@on_the_cpu
@pytest.mark.parametrize("points", [2.5, 3])
def test_a_coarse_grid_settles_soon(points):
    sim = st.Simulation(st.Grid((48, 48), SPACING), WATER, threads=1)
    assert (
        sim.steady(st.PressureSource(st.Point((0, 0)), 1), 1500 / (points * SPACING)).periods < 300
    )


@on_real_backends
def test_a_wave_that_starts_in_air_travels_there():
    grid = st.Grid((80,), 1e-3)
    sim = st.Simulation(grid, st.Medium(343, 1.2))
    field = sim.steady(st.PressureSource(mask_at(grid, [10]), 1), 40e3)
    assert_small("amplitude", np.abs(field.p[30:]) - 1, 5e-3)


@on_real_backends
def test_a_plate_of_bone_may_run_into_the_pml():
    grid = st.Grid((24, 20), SPACING, pml=8)
    plate = np.abs(points_of(grid) @ [1, 0.4]) < 2e-3
    medium = {"sound_speed": 1500 + 1300 * plate, "density": 1000 + 850 * plate}
    problem = helmholtz.Problem(
        grid, FREQUENCY, medium, [("p", "additive", mask_at(grid, (3, 9)), 1)]
    )
    assert_small("p", error_of(problem.steady().p, helmholtz.solve(problem)), 2e-5)


@on_real_backends
def test_a_plane_wave_deposits_the_intensity_that_it_loses():
    grid = st.Grid((100,), SPACING)
    sim = st.Simulation(grid, st.Medium(1560, 1040, alpha_coeff=4))
    field = sim.steady(st.PressureSource(mask_at(grid, [5]), 1e5), FREQUENCY, 1e-4)
    nepers, beyond = 1 * 100 * np.log(10) / 20, np.s_[30:]  # 1 dB/cm
    distance = (grid.axes[0] - grid.axes[0][5])[beyond]
    intensity = 1e10 / (2 * 1560 * 1040) * np.exp(-2 * nepers * distance)
    np.testing.assert_allclose(field.intensity[beyond], intensity, rtol=5e-3)
    np.testing.assert_allclose(field.Q[beyond], 2 * nepers * intensity, rtol=5e-3)


@on_real_backends
def test_focus_brings_the_elements_into_phase_behind_bone():
    grid, medium, _ = head(64)
    sim, target = st.Simulation(grid, medium, threads=1), (1.3e-3, -2.2e-3)
    array = st.Array([st.Point((-14e-3, y)) for y in np.linspace(-9e-3, 9e-3, 5)])
    phasors = sim.focus(array, target, FREQUENCY)
    np.testing.assert_allclose(np.abs(phasors), 1, rtol=1e-6)

    def at_target(drive):
        return sim.steady(st.PressureSource(array, drive), FREQUENCY).at(st.Point(target))[0]

    alone = [abs(at_target(drive)) for drive in np.eye(5)]
    assert abs(at_target(phasors)) == pytest.approx(sum(alone), rel=5e-3)


@on_the_cpu
def test_focus_refuses_a_target_off_the_grid_and_an_element_in_air():
    grid = st.Grid((40, 40), 0.5e-3)
    air = np.broadcast_to(grid.axes[0][:, None] < -5e-3, grid.shape)
    sim = st.Simulation(grid, st.Medium(np.where(air, 343, 1500), np.where(air, 1.2, 1000)))
    array = st.Array([st.Point((0, 2e-3)), st.Point((-9e-3, 0))])
    for target, message in (
        ((0.02, 0), "target has x = 0.02 m"),
        ((0, 0, 0), "target has 3 coordinates"),
        ((5e-3, 0), "element 1 hears nothing"),
    ):
        with pytest.raises(ValueError, match=message):
            sim.focus(array, target, FREQUENCY)


@on_the_cpu
def test_delays_and_weights_act_as_phasors_and_a_drive_leaves_no_trace():
    grid, medium, _ = head(40)
    sim = st.Simulation(grid, medium, threads=1)
    array = st.Array([st.Point((-8e-3, y)) for y in (-2e-3, 3e-3)])
    delays, weights = np.array([0, 0.7e-6]), np.array([1, -0.5])
    source = st.PressureSource(array, 2j, delays, weights)
    first = sim.steady(source, FREQUENCY)
    phasors = 2j * weights * np.exp(-2j * np.pi * FREQUENCY * delays)
    assert error_of(sim.steady(st.PressureSource(array, phasors), FREQUENCY).p, first.p) < 1e-5
    sim.steady(st.VelocitySource(array, ux=1), 0.8 * FREQUENCY)
    sim.run(st.InitialPressure(np.ones(grid.shape)), 3, record="p_final")
    np.testing.assert_array_equal(sim.steady(source, FREQUENCY).p, first.p)


@on_the_cpu
def test_a_field_is_read_saved_and_drawn(tmp_path):
    grid, medium, bowl = head(40)
    field = st.Simulation(grid, medium).steady(st.PressureSource(bowl, 1), FREQUENCY)
    mask = mask_at(grid, (3, 30), (20, 7))
    np.testing.assert_array_equal(field.at(mask), field.p[mask])
    field.save(tmp_path / "field.h5")
    with h5py.File(tmp_path / "field.h5") as file:
        np.testing.assert_array_equal(file["p"], field.p)
        assert (file["periods"][()], file["frequency"][()]) == (field.periods, FREQUENCY)
    (image,) = field.plot().axes[0].images
    assert image.get_array().max() / np.abs(field.p).max() == pytest.approx(1)


@pytest.mark.parametrize("backend", [pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_field_may_stay_on_the_device():
    cupy = pytest.importorskip("cupy")
    grid, medium, bowl = head(40)
    sim, source = st.Simulation(grid, medium), st.PressureSource(bowl, 1)
    there = sim.steady(source, FREQUENCY, output="device")
    for name, values in sim.steady(source, FREQUENCY).items():
        np.testing.assert_array_equal(cupy.from_dlpack(there[name]).get(), values)


@on_the_cpu
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frequency": 0}, "frequency"),
        ({"frequency": np.nan}, "frequency"),
        ({"frequency": 0.5}, "give it in Hz"),
        ({"frequency": 2e6}, "points to a wavelength"),
        ({"tolerance": 0}, "tolerance"),
        ({"max_periods": 0}, "max_periods"),
        ({"signal": np.nan}, "signal"),
        ({"signal": np.ones(50)}, "one for each"),
        ({"signal": np.ones((2, 50))}, "one for each"),
        ({"medium": st.Medium(1500, BonA=5)}, "nonlinear"),
        (
            {"medium": st.Medium(np.where(np.eye(12, k=11), 400, 1500))},
            r"the point \(0, 17\) of the padded",
        ),
    ],
)
def test_a_request_without_a_steady_state_is_refused(change, message):
    request = {"frequency": FREQUENCY, "signal": 1, "medium": WATER} | change
    grid = st.Grid((12, 12), SPACING, pml=6)
    sim = st.Simulation(grid, request.pop("medium"))
    with pytest.raises(ValueError, match=message):
        sim.steady(
            st.PressureSource(mask_at(grid, (2, 2), (5, 5)), request.pop("signal")), **request
        )
