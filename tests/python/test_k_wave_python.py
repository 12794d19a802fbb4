"""The real k-wave-python drives Sonotile, and gets what its own NumPy solver computes."""

import importlib.util
import os
import re
import runpy
import subprocess
import tempfile

import numpy as np
import pytest

from harness import BINARY
from installation import stage_wheel

if importlib.util.find_spec("kwave") is None:
    pytest.skip("k-wave-python is not installed", allow_module_level=True)

import offline_kwave  # noqa: F401

# isort: split
from kwave.kgrid import kWaveGrid
from kwave.kmedium import kWaveMedium
from kwave.ksensor import kSensor
from kwave.ksource import kSource
from kwave.kspaceFirstOrder import kspaceFirstOrder
from kwave.kspaceFirstOrder2D import kspaceFirstOrder2D
from kwave.kspaceFirstOrder3D import kspaceFirstOrder3D
from kwave.kspaceFirstOrderAS import kspaceFirstOrderASC
from kwave.options import simulation_execution_options
from kwave.options.simulation_execution_options import SimulationExecutionOptions
from kwave.options.simulation_options import SimulationOptions, SimulationType
from kwave.utils.conversion import cart2grid

PML = 6
TOLERANCE = 2e-5
each_size = pytest.mark.parametrize("size", [(28, 20), (20, 18, 15)], ids=["2d", "3d"])
pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")


@pytest.fixture(autouse=True, params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def _environment(request, sonotile, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in os.environ.keys() - sonotile.env.keys():
        if name.startswith("SONOTILE_"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("KWAVE_FORCE_CPU", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", sonotile.env["XDG_CACHE_HOME"])
    monkeypatch.setenv("SONOTILE_BACKEND", request.param)


def scene(size, record=None):
    """A pulse that crosses into a faster, denser half-space. The sensors lie along x."""
    kgrid = kWaveGrid(list(size), [1e-4] * len(size))
    kgrid.setTime(60, 1.5e-8)
    points = np.indices(size)
    beyond = points[0] > 11
    medium = kWaveMedium(sound_speed=1500.0 + 300 * beyond, density=1000.0 + 200 * beyond)
    source = kSource()
    source.p0 = np.exp(-sum((p - c) ** 2 for p, c in zip(points, (8, 9, 6), strict=False)) / 4)
    mask = np.zeros(size, bool)
    mask[(slice(2, 18, 3), 7, 4)[: len(size)]] = True
    sensor = kSensor(mask, record=record)
    return {"kgrid": kgrid, "medium": medium, "source": source, "sensor": sensor}


def unified(parts, **options):
    return kspaceFirstOrder(**parts, pml_size=PML, smooth_p0=False, quiet=True, **options)


def legacy(parts, execution=None, pml=PML):
    function = kspaceFirstOrder2D if parts["kgrid"].dim == 2 else kspaceFirstOrder3D
    options = SimulationOptions(save_to_disk=True, pml_inside=False, pml_size=pml, smooth_p0=False)
    execution = execution or SimulationExecutionOptions(binary_path=BINARY)
    return function(**parts, simulation_options=options, execution_options=execution)


def assert_close(actual, expected):
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE)


@each_size
def test_the_cpp_backend_is_right_for_an_initial_pressure(size):
    actual = unified(scene(size), backend="cpp", binary_path=BINARY)
    # k-wave-python leaves a binary's series with time first.
    assert_close(actual["p"].T, unified(scene(size), backend="python")["p"])


@each_size
def test_the_legacy_functions_agree_with_the_python_backend(size):
    actual = legacy(scene(size, ["p", "p_max", "p_final"]))
    expected = unified(scene(size, ["p", "p_final"]), backend="python")
    assert_close(actual["p"].T, expected["p"])
    assert_close(actual["p_max"], expected["p"].max(axis=1))
    assert_close(actual["p_final"].T, expected["p_final"])


def test_the_axisymmetric_function_gives_the_spherical_wave_of_a_ball():
    """k-wave-python has no axisymmetric solver of its own, so the exact solution is the judge."""
    kgrid = kWaveGrid([48, 24], [1e-4, 1e-4])
    kgrid.setTime(90, 2e-8)
    x, r = np.indices((48, 24))
    distance = np.hypot(x - 24, r)

    def ball(cells):
        return np.exp(-((cells / 3) ** 2))

    source, mask = kSource(), np.zeros((48, 24), bool)
    source.p0, mask[[36, 30, 24], [0, 8, 12]] = ball(distance), True
    actual = kspaceFirstOrderASC(
        kgrid=kgrid,
        source=source,
        sensor=kSensor(mask, record=["p", "p_final"]),
        medium=kWaveMedium(sound_speed=1500.0, density=1000.0),
        simulation_options=SimulationOptions(
            SimulationType.AXISYMMETRIC, save_to_disk=True, pml_inside=False, smooth_p0=False
        ),
        execution_options=SimulationExecutionOptions(binary_path=BINARY),
    )
    at, travelled = distance.T[mask.T], 0.3 * np.arange(90)[:, None]
    exact = sum(s * ball(s) for s in (at - travelled, at + travelled)) / (2 * at)
    np.testing.assert_allclose(actual["p"], exact, rtol=0, atol=0.01 * exact.max())
    assert actual["p_final"].T.shape == mask.shape


def test_a_refusal_reaches_the_caller_with_its_reason(monkeypatch):
    monkeypatch.setenv("SONOTILE_SLABS", "many")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        legacy(scene((28, 20)))
    assert "SONOTILE_SLABS" in failure.value.stderr


def driven(size, sources, sensors, *, steps=300, dt=50e-9, spacing=(2.5e-4, 2.5e-4), signal="p"):
    """Water, and a ramped tone of 500 kHz and amplitude 1 at the points that `sources` indexes."""
    kgrid = kWaveGrid(list(size), list(spacing))
    kgrid.setTime(steps, dt)
    periods = 500e3 * dt * np.arange(steps)[None]
    ramp = np.sin(np.pi / 2 * np.minimum(periods / 3, 1)) ** 2
    source_mask, sensor_mask = np.zeros((2, *size), bool)
    source_mask[sources], sensor_mask[sensors] = True, True
    source = kSource()
    setattr(source, signal, ramp * np.sin(2 * np.pi * periods))
    setattr(source, f"{signal[0]}_mask", source_mask)
    medium = kWaveMedium(sound_speed=1500.0, density=1000.0)
    sensor = kSensor(sensor_mask, record=["p"])
    return {"kgrid": kgrid, "medium": medium, "source": source, "sensor": sensor}


def settled_amplitude(series, period=40):
    return np.sqrt(2 * np.mean(series[-period:] ** 2, axis=0))


def test_a_warning_reaches_the_user_of_a_legacy_function(capsys):
    parts = driven((32, 32), (8, 16), (24, 16), steps=100, dt=100e-9, spacing=(1e-3, 1e-3))
    parts["source"].p = np.sin(2 * np.pi * 2e6 * 100e-9 * np.arange(100))[None]
    legacy(parts)
    assert re.search("warning: .* the most that the grid resolves", capsys.readouterr().out)


def test_a_driven_point_has_the_amplitude_of_a_cylindrical_wave():
    pressure = legacy(driven((64, 64), (20, 32), (44, 32)), pml=20)["p"]
    # (k dx / 2) |H0(k R)|, at R = 6 mm.
    assert settled_amplitude(pressure) == pytest.approx(0.0589, rel=0.005)


def test_the_rows_of_a_source_follow_its_mask_in_fortran_order():
    points = [20, 40], [30, 16]
    parts = driven((64, 48), points, points, steps=60)
    parts["source"].p = parts["source"].p * [[1], [0]]
    at_40_16, at_20_30 = np.abs(legacy(parts)["p"]).max(axis=0)
    assert at_40_16 > 1000 * at_20_30


def test_a_chosen_reference_speed_keeps_a_far_object_out_of_the_direct_wave():
    x, y = np.indices((96, 64))

    def direct_wave(disc_speed):
        parts = driven((96, 64), (0, 0), (32, 32), steps=150, dt=30e-9)
        parts["source"] = kSource()
        parts["source"].p0 = np.exp(-((x - 16) ** 2 + (y - 32) ** 2) / 8)
        parts["medium"].sound_speed = np.where(np.hypot(x - 80, y - 32) < 6, disc_speed, 1500.0)
        parts["medium"].sound_speed_ref = 1500.0
        return legacy(parts)["p"]

    assert_close(direct_wave(2500.0), direct_wave(1500.0))


# The remedies that docs/from-k-wave.md gives for the faults of the legacy functions.


def test_cartesian_sensors_can_be_put_back_in_the_order_given():
    cells = np.array([[10, 7, 0, -7, -10, -7, 0, 7], [0, 7, 10, 7, 0, -7, -10, -7]])
    points = 2.5e-4 * cells
    parts = driven((32, 32), (13, 18), (0, 0), steps=100)
    parts["sensor"].mask = points
    _, _, given = cart2grid(parts["kgrid"], points, order="F")
    traces = legacy(parts)["p"][:, given.ravel().argsort()]
    everywhere = legacy(driven((32, 32), (13, 18), ..., steps=100))["p"].reshape(100, 32, 32)
    assert_close(traces, everywhere[:, 16 + cells[1], 16 + cells[0]])


def test_a_plane_source_that_faces_y_needs_the_ratio_of_the_spacings():
    dx, dy = 2.5e-4, 1.25e-4
    parts = driven((8, 64), np.s_[:, 8], (2, 40), steps=480, dt=25e-9, spacing=(dx, dy))
    parts["source"].p *= dx / dy
    assert settled_amplitude(legacy(parts, pml=[0, 20])["p"], 80) == pytest.approx(1, rel=0.005)


def test_a_dirichlet_velocity_survives_along_y():
    parts = driven((8, 64), np.s_[:, 8], (2, 24), signal="uy")
    parts["source"].u_mode, parts["source"].ux = "dirichlet", 0 * parts["source"].uy
    pressure = legacy(parts, pml=[0, 20])["p"]
    assert settled_amplitude(pressure) == pytest.approx(1000 * 1500, rel=0.05)


def test_the_variable_stands_in_for_the_mediums_alpha_mode(monkeypatch):
    def absorbing(mode):
        parts = scene((28, 20), ["p"])
        medium = parts["medium"]
        medium.alpha_coeff, medium.alpha_power, medium.alpha_mode = 3.0, 1.1, mode
        return parts

    with pytest.raises(ValueError, match="alpha_mode"):
        legacy(absorbing("no_dispersion"))
    monkeypatch.setenv("SONOTILE_ALPHA_MODE", "no_dispersion")
    expected = unified(absorbing("no_dispersion"), backend="python")["p"]
    assert_close(legacy(absorbing(None))["p"].T, expected)


def test_a_caller_that_names_no_binary_gets_sonotile(monkeypatch, tmp_path):
    package = runpy.run_path(f"{stage_wheel(tmp_path / 'site')}/sonotile/__init__.py")
    official = simulation_execution_options.BINARY_DIR
    monkeypatch.setattr(simulation_execution_options, "BINARY_DIR", official)  # Restores it after.
    files = sorted(official.glob("*"))
    package["use_in_k_wave_python"]()
    options = SimulationExecutionOptions(is_gpu_simulation=os.environ["SONOTILE_BACKEND"] == "gpu")
    actual = legacy(scene((28, 20)), options)
    assert options.binary_path.parent == tmp_path / "site/sonotile/matlab"
    assert_close(actual["p"].T, unified(scene((28, 20)), backend="python")["p"])
    assert sorted(official.glob("*")) == files
