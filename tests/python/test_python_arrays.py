"""Elements send and receive as the integrals say, wherever they lie on the grid."""

import numpy as np
import pytest
from scipy.special import hankel2

import sonotile as st
from python_problems import (
    WATER,
    assert_same_bits,
    error_of,
    gaussian,
    mask_at,
    on_real_backends,
    on_the_cpu,
    points_of,
    tone,
)

pytestmark = pytest.mark.usefixtures("library")
FREQUENCY = 500e3
K = 2 * np.pi * FREQUENCY / 1500


def phasors(sim, where, steps, sensors, kind=st.PressureSource):
    """Of a settled tone of 1 Pa, without the time by which an additive source leads."""
    source = kind(where, tone(sim.dt, steps))
    result = sim.run(source, steps, sensors=sensors, record="p_amp", frequency=FREQUENCY)
    lead = np.pi * FREQUENCY * sim.dt * (1 if kind is st.PressureSource else 2)
    return result.p_amp * np.exp(1j * (result.p_phase - lead))


def points(*positions):
    return st.Array([st.Point(position) for position in positions])


def rayleigh(surface, areas, targets):
    distances = np.linalg.norm(targets[:, None] - surface, axis=-1)
    return 1j * K / (2 * np.pi) * (areas * np.exp(-1j * K * distances) / distances).sum(axis=1)


def midpoints(*intervals, count=120):
    axes = [low + (high - low) * (np.arange(count) + 0.5) / count for low, high in intervals]
    cell = np.prod([(high - low) / count for low, high in intervals])
    return *(values.ravel() for values in np.meshgrid(*axes)), cell


def facing_z(name):
    """An element at the origin, with points of its surface and their areas."""
    origin, z = (0, 0, 0), (0, 0, 1)
    if name == "rectangle":
        x, y, cell = midpoints((-1e-3, 1e-3), (-3e-3, 3e-3))
        return st.Rectangle(origin, (2e-3, 6e-3), z, (0, 2, 0)), np.c_[x, y, 0 * x], cell
    if name == "disc":
        r, turn, cell = midpoints((0, 3e-3), (0, 2 * np.pi))
        surface = np.c_[r * np.cos(turn), r * np.sin(turn), 0 * r]
        return st.Disc(origin, 6e-3, z), surface, r * cell
    radius, inner = 6e-3, 4e-3 * (name == "annulus")
    tilt, turn, cell = midpoints(np.arcsin(np.array([inner, 8e-3]) / 2 / radius), (0, 2 * np.pi))
    surface = np.c_[np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), 1 - np.cos(tilt)]
    element = (
        st.Annulus(origin, radius, inner, 8e-3, z) if inner else st.Bowl(origin, radius, 8e-3, z)
    )
    return element, radius * surface, radius**2 * np.sin(tilt) * cell


@on_real_backends
@pytest.mark.parametrize(
    ("name", "spacing"),
    [("disc", 5e-4), ("rectangle", (5e-4, 4e-4, 3e-4)), ("bowl", 5e-4), ("annulus", 5e-4)],
)
def test_a_tilted_element_gives_rayleighs_integral(name, spacing):
    from scipy.spatial.transform import Rotation

    element, surface, areas = facing_z(name)
    axis, angle, offset = np.array([1, 2, 0.5]), 0.3, np.array([-0.37e-3, 0.21e-3, -5.1e-3])
    array = st.Array([element]).rotated(angle, axis).moved(offset)
    surface = Rotation.from_rotvec(angle * axis / np.linalg.norm(axis)).apply(surface) + offset
    targets = np.random.default_rng(0).uniform([-4e-3, -4e-3, 0], [4e-3, 4e-3, 6e-3], (60, 3))
    grid = st.Grid(np.ceil(np.array([10e-3, 10e-3, 14e-3]) / spacing), spacing)
    sim = st.Simulation(grid, WATER, cfl=0.5)
    found = phasors(sim, array, round(28e-6 / sim.dt), points(*targets))
    assert error_of(found, rayleigh(surface, areas, targets)) < 0.01


@on_real_backends
@pytest.mark.parametrize("name", ["disc", "bowl"])
def test_a_2d_element_on_an_axisymmetric_grid_is_the_surface_that_it_sweeps_out(name):
    _, surface, areas = facing_z(name)
    start = (-5.1e-3, 0)
    element = st.Line((start[0], -3e-3), (start[0], 3e-3))
    if name == "bowl":
        element = st.Arc(start, 6e-3, 8e-3, (0, 0))
    sim = st.Simulation(st.Grid((64, 32), 2.5e-4, axisymmetric=True), WATER)
    targets = np.array([(0, 0), (3.1e-3, 0), (2e-3, 0.3e-3), (5e-3, 2.2e-3)])
    x, r, cell = 4e-3, *midpoints((0, 2e-3), count=40)
    targets = np.concatenate([targets, np.c_[x + 0 * r, r]])
    expected = rayleigh(
        surface, areas, np.c_[targets[:, 1], 0 * targets[:, 0], targets[:, 0] - start[0]]
    )
    receivers = st.Array([*points(*targets[:4]), st.Line((x, 0), (x, 2e-3))])
    expected = np.append(expected[:4], np.average(expected[4:], weights=r * cell))
    assert error_of(phasors(sim, st.Array([element]), 700, receivers), expected) < 0.01


@on_real_backends
@pytest.mark.parametrize(("spacing", "pascals"), [(2.5e-4, 0.0589), (5e-4, 0.1178)])
def test_a_point_in_2d_gives_the_hankel_function(spacing, pascals):
    sim = st.Simulation(st.Grid((64, 64), spacing), WATER, dt=5e-8)
    (found,) = phasors(sim, points((-3.1e-3, 0.1e-3)), 900, points((2.9e-3, 0.1e-3)))
    assert abs(found) == pytest.approx(pascals, rel=5e-3)
    assert found == pytest.approx(K * spacing / 2 * hankel2(0, K * 6e-3), rel=5e-3)


@on_real_backends
@pytest.mark.parametrize(("degrees", "pascals"), [(0, 1.051), (30, 0.183)])
def test_a_line_off_the_grid_gives_its_integral(degrees, pascals):
    line = st.Array([st.Line((0, -3e-3), (0, 3e-3))]).rotated(np.radians(degrees))
    sim = st.Simulation(st.Grid((64, 64), 2.5e-4), WATER, dt=5e-8)
    (found,) = phasors(sim, line.moved((-4e-3 + 0.37 * 2.5e-4, 0)), 900, points((6e-3, 0)))
    assert abs(found) == pytest.approx(pascals, rel=0.01)


@on_real_backends
def test_a_point_half_a_cell_off_in_3d_has_the_strength_of_a_grid_point():
    grid = st.Grid((28, 28, 28), 5e-4)
    sim, position = st.Simulation(grid, WATER, dt=1e-7), np.full(3, 2.5e-4)
    distances = np.linalg.norm(points_of(grid) - position, axis=-1)
    shell = np.abs(distances - 5e-3) < 3e-4
    found = np.abs(phasors(sim, points(position), 220, shell))
    np.testing.assert_allclose(found, K * 5e-4**2 / (2 * np.pi * distances[shell]), rtol=5e-3)


@on_real_backends
def test_a_plane_on_unequal_spacings_sends_the_pressure_asked_for():
    grid = st.Grid((8, 200), (2.5e-4, 1.25e-4), pml=(0, 20))
    sim, y = st.Simulation(grid, WATER), grid.axes[1][40]
    sensors, line = mask_at(grid, (3, 120)), st.Line((-1.125e-3, y), (0.875e-3, y))
    expected = np.exp(-1j * K * 80 * 1.25e-4)
    for where in (points_of(grid)[..., 1] == y, st.Array([line])):
        assert phasors(sim, where, 1500, sensors)[0] == pytest.approx(expected, abs=3e-3)

    def pushing(where, signal):
        return st.VelocitySource(where, uy=signal / 1.5e6)

    found = phasors(sim, st.Array([line]), 1500, sensors, pushing)[0]
    assert found == pytest.approx(expected, abs=3e-3)
    with pytest.raises(ValueError, match="use an Array"):
        phasors(sim, mask_at(grid, (3, 40)), 1500, sensors)


@on_real_backends
def test_sending_and_receiving_are_reciprocal_through_bone():
    grid = st.Grid((20, 20, 40), 5e-4)
    x, _, z = np.moveaxis(points_of(grid), -1, 0)
    bone = np.abs(z + 0.2 * x) < 1.5e-3
    medium = st.Medium.from_labels(bone, [(1500, 1000), (2800, 1850, 8)])
    sim = st.Simulation(grid, medium)
    disc = st.Disc((1e-3, 0.3e-3, -6.2e-3), 4e-3, (0.2, 0, 1))
    rectangle = st.Rectangle((-1.1e-3, 0, 6.3e-3), (1e-3, 3e-3), (0, 0.3, -1), (1, 1, 0))
    pulse = st.tone_burst(sim.dt, FREQUENCY, 3)
    there, back = (
        sim.run(st.PressureSource(st.Array([sender]), pulse / area), 300, sensors=receiver).p
        for sender, area, receiver in ((disc, np.pi * 4, rectangle), (rectangle, 3, disc))
    )
    assert error_of(there, back) < 5e-3


@on_the_cpu
def test_delays_are_not_rounded_and_sources_add_up():
    sim = st.Simulation(st.Grid((40, 40), 2.5e-4), WATER)
    pair, sensors = points((-2e-3, 0.1e-3), (-1.9e-3, 0.3e-3)), points((3e-3, 1e-3), (0, 2e-3))
    delays, weights, times = np.array([0.37, 11.81]) * sim.dt, [2, -0.5], np.arange(140) * sim.dt

    def pulse(delay):
        return np.sin(2e6 * np.pi * (times - delay)) * np.exp(
            -(((times - delay - 3e-6) / 8e-7) ** 2)
        )

    def run(sources):
        return sim.run(sources, 220, sensors=sensors, record=["p", "p_max", "p_min", "p_rms"])

    result = run(st.PressureSource(pair, pulse(0), delays, weights))
    rows = np.array([weight * pulse(delay) for weight, delay in zip(weights, delays, strict=True)])
    assert error_of(result.p, run(st.PressureSource(pair, rows)).p) < 1e-4
    apart = [st.PressureSource(st.Array([e]), row) for e, row in zip(pair, rows, strict=True)]
    assert error_of(result.p, run(apart).p) < 1e-4
    assert error_of(result.p, run(apart[0]).p + run(apart[1]).p) < 1e-4
    np.testing.assert_array_equal([result.p_max, result.p_min], [result.p.max(1), result.p.min(1)])
    np.testing.assert_allclose(result.p_rms, np.sqrt(np.mean(result.p**2, axis=1)), rtol=1e-5)


@on_the_cpu
def test_geometric_delays_make_the_rays_meet():
    probe = points((0, 0, 0), (3e-3, 0, 0))
    np.testing.assert_allclose(probe.delays((0, 0, 4e-3), 1000), [1e-6, 0], atol=1e-18)
    rings = st.Array([st.Annulus((0, 0, 0), 0.03, d, d + 0.01, (0, 0, 1)) for d in (0, 0.01, 0.02)])
    np.testing.assert_allclose(rings.delays((0, 0, 0.03), 1500), 0, atol=1e-18)
    assert (np.diff(rings.delays((0, 0, 0.02), 1500)) < 0).all()


def test_elements_across_slabs_give_what_one_slab_does():
    grid = st.Grid((8, 8, 12), 1e-3, pml=2)
    array = st.Array([st.Disc((0, 0, z), 4e-3, (1, 0, 1)) for z in (-2.2e-3, 0, 1.4e-3)])
    source = st.PressureSource(array, np.hanning(20), delays=[0, 1e-7, 3e-7])
    one, three = (
        st.Simulation(grid, WATER, slabs=slabs).run(source, 8, sensors=array, record=["p", "u"])
        for slabs in (1, 3)
    )
    assert_same_bits(three, one)
    on_cpu = st.Simulation(grid, WATER, backend="cpu").run(source, 8, sensors=array)
    assert error_of(one.p, on_cpu.p) < 1e-5


@on_real_backends
def test_time_reversal_from_a_binary_ring_recovers_a_gaussian():
    grid = st.Grid((80, 80), 1e-4)
    sim, p0 = st.Simulation(grid, WATER, dt=2e-8), gaussian(grid, 3e-4)
    radius = np.linalg.norm(points_of(grid), axis=-1)
    ring = np.abs(radius - 2.5e-3) < 0.7e-4
    image = sim.time_reversal(ring, sim.run(st.InitialPressure(p0), 240, sensors=ring).p)
    assert np.abs(image - p0)[radius < 2e-3].max() < 0.01


def circle(angles, radius=3e-3):
    return radius * np.c_[np.cos(angles), np.sin(angles)]


def sphere(count, radius):
    height = (2 * np.arange(count) + 1) / count - 1
    around = circle(np.arange(count) * np.pi * (3 - np.sqrt(5)), 1)
    return radius * np.c_[around * np.sqrt(1 - height**2)[:, None], height]


EVEN = np.linspace(0, 2 * np.pi, 96, endpoint=False)
SURFACES = {
    "even ring": lambda: points(*circle(EVEN)),
    "uneven ring": lambda: points(*circle(EVEN + 0.5 * np.sin(EVEN))),
    "ring of lines": lambda: st.Array(map(st.Line, circle(EVEN), circle(EVEN + 0.04))),
    "sphere": lambda: points(*sphere(900, 1.6e-3)),
}


@on_real_backends
@pytest.mark.parametrize("surface", SURFACES)
def test_time_reversal_from_a_closed_array_has_the_true_scale_far_from_its_centre(surface):
    array = SURFACES[surface]()
    grid = st.Grid((34,) * 3 if surface == "sphere" else (80, 80), 1e-4)
    sim = st.Simulation(grid, WATER, cfl=0.5)
    p0 = gaussian(grid, 3e-4, centre=4e-4 if surface == "sphere" else 1.3e-3)
    data = sim.run(st.InitialPressure(p0), 70 if surface == "sphere" else 240, sensors=array).p
    first, refined = (error_of(sim.time_reversal(array, data, n), p0) for n in (0, 2))
    assert first < 0.05
    assert refined < first


@on_real_backends
@pytest.mark.parametrize("sensors", ["half ring", "sparse ring", "mask"])
def test_each_iteration_brings_the_image_nearer(sensors):
    grid = st.Grid((80, 80), 1e-4)
    sim, p0 = st.Simulation(grid, WATER, cfl=0.5), gaussian(grid, 3e-4, centre=5e-4)
    where = points(*circle(EVEN[:48] if sensors == "half ring" else EVEN[::6]))
    if sensors == "mask":
        where = np.abs(np.linalg.norm(points_of(grid), axis=-1) - 3e-3) < 0.4e-4
    data = sim.run(st.InitialPressure(p0), 150, sensors=where).p
    errors = [np.linalg.norm(sim.time_reversal(where, data, n) - p0) for n in (0, 1, 2, 4, 10)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.8 * errors[0]
