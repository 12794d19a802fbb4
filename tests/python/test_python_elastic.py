"""Elastic media in the Python interface."""

import pickle
import sys

import numpy as np
import pytest

import elastic_reference
import kwave_file as kw
import reference
import sonotile as st
from elastic_problems import AIR, BONE, STEEL, WATER, maps_of
from harness import PACKAGES, REPOSITORY, runs_on
from installation import call
from python_problems import (
    assert_same_bits,
    error_of,
    gaussian,
    mask_at,
    on_real_backends,
    on_the_cpu,
    points_of,
    tone,
)

# Random signals, and a plate's four coarse rows, are beyond what their grids resolve.
pytestmark = [
    pytest.mark.usefixtures("library"),
    pytest.mark.filterwarnings("ignore:.*the most that the grid resolves"),
]


def medium_of(speed, shear_speed, density, **others):
    return st.Medium(speed, density, shear_speed=shear_speed, **others)


def simulation(grid, medium, **options):
    # These grids are too small to share among threads on a busy machine.
    return st.Simulation(grid, medium, threads=1, **options)


def amplitude_of(series, steps_per_period):
    """Over the last four periods."""
    tail = np.asarray(series)[..., -4 * steps_per_period :]
    return 2 * np.abs(np.fft.rfft(tail)[..., 4]) / tail.shape[-1]


@on_real_backends
@pytest.mark.parametrize(
    ("degrees", "exact", "on_this_grid"),
    [
        (0, 0.699, 0.696),
        (15, 0.675, 0.667),
        (30, 0.346, 0.369),
        (45, 0.564, 0.577),
        (60, 0.525, None),
    ],
)
def test_a_plane_wave_crosses_a_plate(degrees, exact, on_this_grid):
    """6 mm of bone at 500 kHz, with 6 points to a wavelength. Four rows span a period along y."""
    across = 3e-3 / np.sin(np.radians(degrees)) / 4 if degrees else 0.5e-3
    grid = st.Grid((80, 4), (0.5e-3, across), pml=(40, 0))
    line = np.indices(grid.shape)[0]
    dt, period, steps = 2e-6 / 112, 112, 112 * 60
    turns = np.arange(steps) / period
    signal = np.cos(2 * np.pi * (turns - np.arange(4)[:, None] / 4 * bool(degrees)))
    source = st.PressureSource(
        line == 5, signal * np.sin(np.pi / 2 * np.minimum(turns / 10, 1)) ** 2
    )
    amplitudes = []
    for plate in ((line >= 30) & (line < 42), line < 0):
        losses = {"alpha_coeff": 8.0 * plate, "alpha_coeff_shear": 20.0 * plate}
        sim = simulation(grid, medium_of(*maps_of(plate, WATER, BONE), **losses), dt=dt)
        amplitudes.append(amplitude_of(sim.run(source, steps, sensors=line == 70).p, period))
    # At 60 degrees, what a multi-axial PML reflects moves the result by 0.02 with its thickness.
    if on_this_grid is not None:
        np.testing.assert_allclose(amplitudes[0] / amplitudes[1], on_this_grid, atol=0.004)
    np.testing.assert_allclose(amplitudes[0] / amplitudes[1], exact, atol=0.03)


def random_shot(shape, mode):
    rng = np.random.default_rng(len(shape))
    grid = st.Grid(shape, 1e-3, pml=(3, 0, 2)[: len(shape)])
    labels = rng.choice(3, shape, p=[0.15, 0.7, 0.15])
    maps = maps_of(labels, WATER, BONE, (2300, 1100, 1400))
    losses = rng.uniform(5, 10, shape), np.array([0, 20, 9.0])[labels]
    medium = medium_of(*maps, alpha_coeff=losses[0], alpha_coeff_shear=losses[1])
    first, second, sensors = (rng.random(shape) < 0.05 for _ in range(3))
    signals = rng.uniform(-1, 1, (4, 9))
    sources = [
        st.VelocitySource(first, ux=signals[0], uy=signals[1, :5], mode=mode),
        st.StressSource(second, sxx=1e6 * signals[2], sxy=1e6 * signals[3], mode=mode),
    ]
    if mode == "additive":
        sources.append(st.InitialPressure(1e6 * rng.uniform(-1, 1, shape)))
        sources.append(st.PressureSource(st.Point([0.3e-3] * len(shape)), 1e6 * signals[0]))
    return grid, medium, (*maps, losses), sources, sensors


SHOTS = [(shape, mode) for shape in ((21, 18), (16, 15, 17)) for mode in ("additive", "dirichlet")]


@pytest.mark.parametrize(
    ("backend", "shot"), runs_on(cpu=SHOTS, gpu=SHOTS, emulated=SHOTS[:1]), ids=str
)
def test_a_shot_is_its_file_and_follows_the_reference(solver, shot, tmp_path):
    shape, mode = shot
    grid, medium, maps, sources, sensors = random_shot(shape, mode)
    sim = simulation(grid, medium, slabs=2)
    flags = sim.save_input(
        tmp_path / "in.h5", sources, 12, sensors=sensors, record=("p", "u"), start=1
    )
    data = reference.load(tmp_path / "in.h5")

    def padded(values):
        return np.array(np.pad(values, [(n, n) for n in grid.pml], "edge").T, ndmin=3)

    derived = kw.elastic(data, *map(padded, maps[:3]), tuple(map(padded, maps[3])))
    for name in derived:
        if name.removeprefix("m").startswith(("lambda", "u_sg", "chi", "eta", "rho0_", "pml_")):
            np.testing.assert_allclose(
                np.ravel(data[name]), np.ravel(derived[name]), 1e-5, 1e-5, err_msg=name
            )

    record = ("p", "u", "s", "s_rms", "s_min", "s_max_all", "s_final")
    result = sim.run(sources, 12, sensors=sensors, record=record, start=1)
    steps = list(elastic_reference.march(data, reference.Cartesian(data)))[1:]
    for name in steps[0]:
        fields = np.array(
            [step[name].T.reshape(grid.padded_shape)[grid.interior] for step in steps]
        )
        expected = {name: fields[:, sensors].T}
        if name[0] == "s":
            expected[f"{name}_rms"] = np.sqrt(np.mean(expected[name] ** 2, axis=1))
            expected[f"{name}_min"] = expected[name].min(axis=1)
            expected |= {f"{name}_max_all": fields.max(axis=0), f"{name}_final": fields[-1]}
        for item, values in expected.items():
            assert np.abs(result[item] - values).max() < 2e-5 * np.abs(fields).max(), item
    output = kw.read_datasets(solver.solve(tmp_path / "in.h5", tmp_path / "out.h5", *flags))
    assert error_of(output["p"][0].T, result.p) < 1e-5
    if mode == "dirichlet":
        assert data["u_source_whole"] == 1


@on_real_backends
@pytest.mark.parametrize("shape", [(24, 20), (12, 10, 14)])
def test_held_points_have_their_signals(shape):
    grid = st.Grid(shape, 1e-3, pml=4)
    sim = simulation(grid, medium_of(*BONE, alpha_coeff=8, alpha_coeff_shear=20))
    points, signal = (
        mask_at(grid, (5, 5, 5)[: len(shape)], (6, 5, 5)[: len(shape)]),
        tone(sim.dt, 300),
    )
    for source, name in (
        (st.VelocitySource(points, uy=signal, mode="dirichlet"), "uy"),
        (st.StressSource(points, sxy=signal, mode="dirichlet"), "sxy"),
        (st.StressSource(points, syy=signal, mode="dirichlet"), "syy"),
        (st.PressureSource(points, signal, mode="dirichlet"), "p"),
    ):
        result = sim.run(source, 300, sensors=points, record=name)
        assert error_of(result[name], np.tile(signal, (2, 1))) < 1e-6


@on_real_backends
@pytest.mark.parametrize("shape", [(40, 2), (40, 2, 3)])
@pytest.mark.parametrize("name", ["ux", "uy", "sxx", "sxy"])
def test_a_plane_source_sends_the_amplitude_that_is_asked_for(shape, name):
    grid = st.Grid(shape, (0.5e-3, 0.8e-3, 0.7e-3)[: len(shape)], (20, 0, 0)[: len(shape)])
    sim = simulation(grid, medium_of(*BONE), dt=2e-6 / 112)
    line, steps = np.indices(grid.shape)[0], 112 * 14
    kind = st.VelocitySource if name[0] == "u" else st.StressSource
    where = line == 5
    result = sim.run(
        kind(where, **{name: tone(sim.dt, steps)}), steps, sensors=line == 30, record=name
    )
    np.testing.assert_allclose(amplitude_of(result[name], 112), 1, rtol=0.01)


@on_the_cpu
@pytest.mark.parametrize("along", ["normal", "surface"])
def test_a_tilted_element_sends_the_velocity_that_is_asked_for(along):
    grid = st.Grid((100, 100), 0.6e-3)
    sim = simulation(grid, medium_of(*BONE), cfl=0.2)
    normal, surface = np.array([0.8, 0.6]), np.array([-0.6, 0.8])
    motion = normal if along == "normal" else surface
    pulse = st.tone_burst(sim.dt, 300e3, 2)
    source = st.VelocitySource(st.Line(-28e-3 * surface, 28e-3 * surface), *np.outer(motion, pulse))
    result = sim.run(
        source, duration=9.5e-6, sensors=st.Point(4e-3 * normal), record="u_non_staggered"
    )
    velocity = np.concatenate([result.ux_non_staggered, result.uy_non_staggered])
    assert abs(motion @ velocity).max() == pytest.approx(abs(pulse).max(), rel=0.02)
    assert abs((normal + surface - motion) @ velocity).max() < 0.02


@on_the_cpu
@pytest.mark.parametrize("degrees", [30, 45])
def test_a_tilted_element_sends_the_shear_stress_that_is_asked_for(degrees):
    sim = simulation(st.Grid((100, 100), 0.6e-3), medium_of(*BONE), cfl=0.2)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    normal, surface = np.array([cos, sin]), np.array([-sin, cos])
    pulse = st.tone_burst(sim.dt, 300e3, 2)
    shear = {"sxx": -2 * cos * sin, "syy": 2 * cos * sin, "sxy": cos * cos - sin * sin}
    source = st.StressSource(
        st.Line(-28e-3 * surface, 28e-3 * surface), **{k: v * pulse for k, v in shear.items()}
    )
    # The second point makes up for the half cell by which sxy lies further on.
    sensors = st.Array([st.Point(4e-3 * normal), st.Point(4e-3 * normal - 0.3e-3)])
    result = sim.run(source, duration=9.5e-6, sensors=sensors, record=("s", "p"))
    sent = cos * sin * (result.syy - result.sxx)[0] + shear["sxy"] * result.sxy[1]
    assert abs(sent).max() == pytest.approx(abs(pulse).max(), rel=0.03)
    assert abs(result.p).max() < 0.03


@on_the_cpu
def test_each_of_two_planes_sends_the_shear_wave_of_one():
    grid = st.Grid((120, 2), 0.5e-3, pml=(12, 0))
    sim, line = simulation(grid, medium_of(*BONE)), np.indices(grid.shape)[0]
    pulse = st.tone_burst(sim.dt, 300e3, 2)
    one, two = (
        sim.run(st.VelocitySource(mask, uy=pulse), duration=9e-6, sensors=line == 10, record="u").uy
        for mask in (line == 5, (line == 5) | (line == 100))
    )
    assert error_of(two, one) < 1e-3


@on_the_cpu
@pytest.mark.parametrize("side", [-1, 1])
def test_a_shear_stress_beside_a_fluid_does_not_push_it_for_ever(side):
    grid = st.Grid((48, 2), 0.5e-3, pml=(12, 0))
    x = np.indices(grid.shape)[0] - 23.5
    sim = simulation(
        grid, medium_of(*np.moveaxis(np.where(side * x[..., None] > 0, BONE, WATER), -1, 0))
    )
    pulse = np.exp(-(((np.arange(600) - 300) * sim.dt / 1.2e-6) ** 2))
    result = sim.run(
        st.StressSource(abs(x) < 2, sxy=pulse), duration=60e-6, record=("s_final", "u_max_all")
    )
    assert result.uy_max_all.any()
    assert abs(result.sxy_final).max() < 0.05
    with pytest.raises(ValueError, match="all four points around it must be solid"):
        sim.run(st.StressSource(x == -0.5, sxy=pulse), 1, record="s_final")


@pytest.mark.parametrize(("backend", "shape"), runs_on(cpu=[(64,), (48, 40)], gpu=[(48, 40)]))
def test_with_no_shear_sources_and_sensors_work_as_in_a_fluid(shape):
    grid = st.Grid(shape, 0.5e-3)
    probe = st.Array([st.Point([x, 1.1e-3][: len(shape)]) for x in (-2.2e-3, 0, 3.1e-3)])
    start = gaussian(grid, 2e-3)
    results = []
    for shear_speed in (None, 0):
        sim = simulation(grid, st.Medium(1500, shear_speed=shear_speed), cfl=0.05)
        pulse = st.tone_burst(sim.dt, 400e3, 1)
        sources = [
            st.InitialPressure(start),
            st.PressureSource(probe, pulse, delays=[0, 1e-7, 3e-7]),
        ]
        results.append(sim.run(sources, 160, sensors=probe, record=("p", "p_max", "p_max_all")))
    for name in results[0]:
        assert error_of(results[1][name], results[0][name]) < 2e-3, name
    assert error_of(results[1].p[:, 0], results[0].p[:, 0]) < 1e-6


@on_real_backends
@pytest.mark.parametrize("materials", [(WATER, BONE), (AIR, BONE), (BONE, AIR), (AIR, STEEL)])
@pytest.mark.parametrize("shape", [(40, 36), (14, 12, 13)])
def test_the_default_step_is_stable(materials, shape):
    grid = st.Grid(shape, 1e-3, pml=0)
    ball = np.linalg.norm(points_of(grid), axis=-1) < 0.3e-3 * shape[0]
    maps = maps_of(ball, *materials)
    sim = simulation(grid, medium_of(*maps))
    cfl = sim.dt * maps[0].max() / 1e-3
    assert 0.04 < cfl < 0.1 if STEEL in materials else 0.09 < cfl < 0.1001
    noise = np.random.default_rng(0).uniform(-1, 1, shape) * np.sqrt(maps[2]) * maps[0]
    result = sim.run(st.InitialPressure(noise), 1000, record="p_final")
    assert abs(result.p_final).max() < 5 * abs(noise).max()


@on_the_cpu
def test_a_plate_in_air_may_reach_into_the_pml():
    x, y, z = np.indices((16, 16, 16)) - 8
    plate = abs(x + y / 2 + z / 3) < 3
    losses = {"alpha_coeff": 8 * plate, "alpha_coeff_shear": 20 * plate}
    sim = simulation(st.Grid(plate.shape, 0.5e-3), medium_of(*maps_of(plate, AIR, BONE), **losses))
    noise = plate * np.random.default_rng(0).uniform(-1, 1, plate.shape)
    assert (
        abs(sim.run(st.InitialPressure(noise), duration=0.8e-6, record="p_final").p_final).max() < 2
    )


@on_real_backends
def test_a_simulation_survives_a_blow_up_and_repeats_its_bits():
    grid = st.Grid((32, 1), 1e-3, pml=0)
    sim = simulation(grid, medium_of(*BONE), dt=1.3e-3 / 2800)
    everywhere = np.ones(grid.shape, bool)
    steady, kick = (
        st.VelocitySource(everywhere, uy=[1.0]),
        st.VelocitySource(mask_at(grid, (3, 0)), uy=[1.0]),
    )
    with pytest.warns(st.SonotileWarning, match="may be unstable"):
        first = sim.run(steady, 300, record="u_final")
    with pytest.raises(st.DivergenceError, match="would be stable"):
        sim.run(kick, 300, record="p_final")
    with pytest.warns(st.SonotileWarning):
        assert_same_bits(sim.run(steady, 300, record="u_final"), first)


@on_real_backends
def test_many_shots_give_the_bits_of_single_ones():
    grid, medium, _, sources, sensors = random_shot((21, 18), "additive")
    sim = st.Simulation(grid, pickle.loads(pickle.dumps(medium)))
    shots, options = (
        [sources, sources, sources[1], sources],
        {"sensors": sensors, "record": ("s", "u_rms")},
    )
    for shot, result in zip(shots, sim.run_many(shots, 10, **options), strict=True):
        assert_same_bits(result, st.Simulation(grid, medium).run(shot, 10, **options))


@on_the_cpu
def test_a_table_may_mix_fluids_and_solids():
    bone = {"sound_speed": 2800, "shear_speed": 1500, "alpha_coeff_shear": 20}
    medium = st.Medium.from_labels([[0, 1]], [st.Medium(1500), bone])
    assert medium.shear_speed.tolist() == [[0, 1500]]
    assert medium.alpha_coeff_shear.tolist() == [[0, 20]]
    assert st.Medium.from_labels([[0]], [st.Medium(1500)]).shear_speed is None


GRID = st.Grid((16, 12), 1e-3)
POINT = mask_at(GRID, (4, 4))


def run(source=None, medium=None, **options):
    sim = st.Simulation(GRID, medium or medium_of(*BONE))
    return sim.run(source or st.PressureSource(POINT, [1.0]), 3, sensors=POINT, **options)


@on_the_cpu
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: st.Medium(1500, shear_speed=-1), "shear_speed is -1"),
        (lambda: st.Medium([2800, 1500], shear_speed=1400), "1400 where sound_speed is 1500"),
        (lambda: st.Medium(1500, alpha_coeff_shear=1), "shear_speed is not"),
        (lambda: medium_of(*BONE, BonA=5), "an elastic medium is linear"),
        (lambda: medium_of(*BONE, alpha_coeff=1, alpha_power=1.1), "alpha_power is 1.1"),
        (
            lambda: run(medium=st.Medium(2800, shear_speed=np.ones((3, 3)))),
            "shear_speed has the shape",
        ),
        (
            lambda: st.Simulation(st.Grid((16, 16), 1e-3, axisymmetric=True), medium_of(*BONE)),
            "axisymmetric",
        ),
        (
            lambda: st.Simulation(
                GRID, medium_of(*BONE), slabs=2, decomposition="local", overlap=4
            ),
            "exact slabs",
        ),
        (
            lambda: run(st.StressSource(POINT, sxx=[1]), st.Medium(1500)),
            "needs a medium with a shear_speed",
        ),
        (lambda: run(st.StressSource(POINT, sxy=[1]), medium_of(*WATER)), "a fluid bears no shear"),
        (lambda: run(st.StressSource(POINT, sxz=[1])), "sxz is given, but the grid is 2D"),
        (lambda: run(medium=st.Medium(1500), record="sxx"), "only a medium with a shear_speed"),
        (lambda: run(record="p_amp", frequency=1e5), "only for fluids"),
        (
            lambda: st.Simulation(GRID, medium_of(*BONE)).steady(st.PressureSource(POINT, 1), 1e5),
            "only fluids",
        ),
        (
            lambda: st.Simulation(GRID, medium_of(*BONE)).time_reversal(POINT, [[1, 2]]),
            "only fluids",
        ),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


@on_the_cpu
def test_the_example_comes_near_the_exact_peaks(solver, tmp_path):
    env = solver.with_env(PYTHONPATH=PACKAGES, SONOTILE_THREADS=1).env
    log = call(
        sys.executable,
        REPOSITORY / "examples/tilted_plate.py",
        "--tilts",
        "30",
        env=env,
        cwd=tmp_path,
    )
    _, elastic, exact_elastic, fluid, exact_fluid = map(float, log.splitlines()[-1].split())
    assert [elastic, fluid] == pytest.approx([exact_elastic, exact_fluid], rel=0.02)
    assert elastic > 1.5 * fluid
    assert (tmp_path / "tilted_plate.png").exists()


@on_the_cpu
@pytest.mark.filterwarnings("error:.*bulk viscosity")
def test_a_negative_bulk_viscosity_is_named_before_and_after_it_blows_up(sonotile, tmp_path):
    grid = st.Grid((28, 24), 0.5e-3)
    x, y = np.meshgrid(*grid.axes, indexing="ij")
    rod = np.hypot(x, y) < 3e-3
    maps = [np.where(rod, *values) for values in zip(BONE, WATER, strict=True)]
    start = st.InitialPressure(np.exp(-((x + 4e-3) ** 2 + y**2) / 1e-6))
    least = 200 * (BONE[1] / BONE[0]) ** 3

    def with_loss(loss):
        return simulation(grid, medium_of(*maps, alpha_coeff=loss * rod, alpha_coeff_shear=200))

    assert np.abs(with_loss(least).run(start, 1000, record="p_final").p_final).max() < 1
    with pytest.warns(st.SonotileWarning, match="bulk viscosity is negative"):
        with_loss(0.99 * least).run(start, 2, record="p_final")
    with pytest.raises(st.DivergenceError, match="bulk viscosity is negative"):
        with_loss(0).run(start, 1000, record="p_final")
    for share in (1, 0.99):
        with_loss(share * least).save_input(tmp_path / f"{share}.h5", start, 2)
        warned = sonotile.run("check", tmp_path / f"{share}.h5").stderr
        assert ("bulk viscosity is negative" in warned) == (share < 1)
