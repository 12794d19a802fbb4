"""With its defaults, `sonotile.heat` is right at edges of the tissue and of the first temperature,
where spectral derivatives ring."""

import numpy as np
import pytest

import sonotile as st
from harness import runs_on
from heat_reference import dose_rate
from python_problems import on_real_backends, on_the_cpu

pytestmark = pytest.mark.usefixtures("library")
SPACING = 0.5e-3
# Conductivity, density and specific heat.
BRAIN, BONE, WATER = (0.51, 1046, 3630), (0.32, 1850, 1793), (0.6, 1000, 4178)
INSULATOR = (0, 1000, 4178)


def heat(shape, maps, *arguments, **options):
    return st.heat(st.Grid(shape, SPACING), st.Tissue(*maps), *arguments, threads=1, **options)


def in_brain(inside, material):
    return [np.where(inside, *pair) for pair in zip(material, BRAIN, strict=True)]


def in_series(a, b):
    return 2 * a * b / np.maximum(a + b, 1e-30)


def finite_volumes(maps, source, start, scales, dt=0.01, split=5):
    """The peak, the dose and the last temperature of a plane with insulating faces, whose cells are
    each split many times. `source` takes positions in cells. Each of the `scales` is a step."""
    fine = [np.arange((points - 1) * split + 1) / split for points in maps[0].shape]
    cells = np.ix_(*(np.rint(positions).astype(int) for positions in fine))
    conductivity, warming = maps[0][cells], dt / (maps[1] * maps[2])[cells]
    rim = np.pad(conductivity, 1, "reflect") * (split / SPACING) ** 2
    along_x, along_y = (
        in_series(rim[1:, 1:-1], rim[:-1, 1:-1]),
        in_series(rim[1:-1, 1:], rim[1:-1, :-1]),
    )
    heating, now = source(*np.ix_(*fine)), np.broadcast_to(start, maps[0].shape)[cells]
    peak, dose = now[::split, ::split], 0
    for scale in scales:
        rim = np.pad(now, 1, "reflect")
        flow = np.diff(along_x * np.diff(rim[:, 1:-1], axis=0), axis=0)
        flow += np.diff(along_y * np.diff(rim[1:-1], axis=1), axis=1)
        now = now + warming * (flow + scale * heating)
        kept = now[::split, ::split]
        peak, dose = np.maximum(peak, kept), dose + dt / 60 * dose_rate(kept)
    return peak, dose, kept


def is_bone(x):
    return np.abs(x - 20.5) < 5


def beam(x, y):
    return np.where(is_bone(x), 5e7, 5e6) * np.exp(-((x - 20) ** 2 + y**2) / 18)


def pulsed_plate(points, cooling):
    x, y = np.indices((points, 11))
    protocol = st.Protocol.pulses(0.02, 0.2, 100, cooling)
    return heat(x.shape, in_brain(is_bone(x), BONE), beam(x, y), protocol)


@on_real_backends
def test_a_heated_plate_of_bone_follows_fine_volumes():
    maps = in_brain(is_bone(np.indices((41, 11))[0]), BONE)
    scales = [step < 2000 and step % 20 < 2 for step in range(3000)]
    peak, dose, last = finite_volumes(maps, beam, 37.0, scales)
    found = pulsed_plate(41, 10)
    assert np.abs(found.T_max - peak).max() < 0.005 * (peak.max() - 37)
    assert np.abs(found.T_final - last).max() < 0.005 * (peak.max() - 37)
    assert found.cem43.max() == pytest.approx(dose.max(), rel=0.03)


@on_the_cpu
def test_neither_the_size_of_the_grid_nor_later_cooling_changes_the_peak():
    sized = [pulsed_plate(points, 10) for points in (47, 48, 49, 50, 97)]
    cooled = [pulsed_plate(47, cooling) for cooling in (10, 20, 30, 60)]
    assert np.ptp([run.T_max.max() for run in sized + cooled]) < 1e-3
    np.testing.assert_allclose([run.cem43.max() for run in sized], sized[0].cem43.max(), rtol=1e-4)
    assert (np.diff([run.cem43.max() for run in cooled]) > 0).all()


@on_the_cpu
@pytest.mark.parametrize("boundary", ["insulating", "periodic"])
def test_the_finest_pattern_diffuses(boundary):
    x, y = np.indices((16, 8))
    maps, start = in_brain(x < 8, BONE), 37 + (-1.0) ** x + (-1.0) ** y
    found = heat(x.shape, maps, 0, st.Protocol(10, 1, 0), start, boundary=boundary)
    assert np.ptp(found.T_final) < 0.05


@on_the_cpu
@pytest.mark.parametrize("seconds", [0.1, 10])
@pytest.mark.parametrize("points", [48, 65, 128])
def test_cold_water_does_not_reach_the_far_face(points, seconds):
    x = np.indices((points, 4))[0]
    start = 28.5 + 8.5 * np.tanh((x - 16) / 3)
    found = heat(x.shape, in_brain(x < 16, WATER), 0, st.Protocol(10, seconds / 10, 0), start)
    assert found.T_max.max() < 37.001
    assert found.T_final[-8:].min() > 36.998


@on_the_cpu
@pytest.mark.parametrize("dt", [0.02, 0.25, 1])
@pytest.mark.parametrize("material", [WATER, None], ids=["maps", "numbers"])
def test_a_sharp_start_hardly_overshoots_and_spares_a_weak_focus(material, dt):
    x, y = np.indices((48, 6))
    maps, start = in_brain(x < 10, material or BRAIN), np.where(x < 10, 20, 37.0)

    def focus(x, y):
        return 2e5 * np.exp(-((x - 32) ** 2 + y**2) / 32)

    protocol = st.Protocol(round(5 / dt), dt, 1)
    found = heat(x.shape, maps if material else BRAIN, focus(x, y), protocol, start)
    peak, dose, _ = finite_volumes(maps, focus, start, [1] * 500)
    assert (found.T_max - peak)[10:].max() < 0.05
    assert found.T_max[32, 0] - 37 == pytest.approx(peak[32, 0] - 37, rel=0.005)
    assert found.cem43.max() == pytest.approx(dose.max(), rel=0.05)


@on_the_cpu
def test_an_insulator_neither_takes_heat_nor_cools():
    x, y = np.indices((30, 11))
    maps, start = in_brain(x < 10, INSULATOR), np.where(x < 10, 22, 37.0)

    def focus(x, y):
        return 3e6 * (x > 9.5) * np.exp(-((x - 12) ** 2 + y**2) / 18)

    found = heat(x.shape, maps, focus(x, y), st.Protocol(10, 1, 1), start)
    peak, _, _ = finite_volumes(maps, focus, start, [1] * 1000)
    np.testing.assert_allclose(found.T_final[:10], 22, atol=1e-3)
    assert np.abs(found.T_max - peak).max() < 0.02 * (peak.max() - 37)


@on_the_cpu
@pytest.mark.parametrize(("material", "kelvin"), [(BONE, 0.01), (INSULATOR, 0.25)])
def test_a_narrow_focus_is_not_underrated(material, kelvin):
    x, y = np.indices((40, 13))
    maps = in_brain(x < 6, material)

    def focus(x, y):
        return 2e7 * np.exp(-((x - 24) ** 2 + y**2) / 8)

    found = heat(x.shape, maps, focus(x, y), st.Protocol(5, 1, 1))
    peak, _, _ = finite_volumes(maps, focus, 37.0, [1] * 500)
    assert -0.01 < found.T_max.max() - peak.max() < kelvin


@on_the_cpu
def test_a_smooth_start_in_a_uniform_tissue_spreads_exactly():
    squares = ((np.indices((33, 33)) - 16) ** 2).sum(axis=0)
    found = heat((33, 33), BRAIN, 0, st.Protocol(1, 4, 0), 37 + np.exp(-squares / 8))
    width = 4 + 2 * 4 * BRAIN[0] / (BRAIN[1] * BRAIN[2]) / SPACING**2
    np.testing.assert_allclose(
        found.T_final, 37 + 4 / width * np.exp(-squares / width / 2), atol=2e-5, rtol=0
    )


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=range(12), emulated=[1], gpu=range(6)))
def test_differences_are_those_of_their_stencil(seed):
    """On a few materials or on free maps, with mild or strong contrasts, in any split."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(4, 11, 2 + seed % 2))
    spacing = rng.uniform(0.4e-3, 1e-3, len(shape))
    is_strong = seed % 3 == 2
    conductivity = rng.choice([0.3, 0.5, 0.0 if is_strong else 0.6], shape)
    conductivity *= rng.uniform(0.9, 1, shape) if seed % 4 == 3 else 1
    density, now = rng.choice([1000, 1500], shape), rng.uniform(30, 40, shape)
    tissue = st.Tissue(conductivity, density, 3600, diffusion_coeff_ref=0)
    options = {"spectral": False, "slabs": 1 + seed % 3, "threads": 1}
    grid, protocol = st.Grid(shape, spacing), st.Protocol(3, 0.05, 0)
    found = st.heat(grid, tissue, 0, protocol, now, "T_final", "periodic", 1, **options)

    def to_faces(values, axis):
        near = np.roll(values, -1, axis) - values
        far = np.roll(values, -2, axis) - np.roll(values, 1, axis)
        return (near if is_strong else (27 * near - far) / 24) / spacing[axis]

    def flow(axis):
        flux = in_series(conductivity, np.roll(conductivity, -1, axis)) * to_faces(now, axis)
        return np.roll(to_faces(flux, axis), 1, axis)

    for _ in range(3):
        now = now + 0.05 / (density * 3600) * sum(map(flow, range(len(shape))))
    np.testing.assert_allclose(found.T_final, now, atol=2e-5, rtol=0)
