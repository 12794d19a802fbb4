"""The real k-wave-python drives Sonotile, and gets what its own NumPy solver computes."""

import importlib.util
import os
import subprocess
import tempfile

import numpy as np
import pytest

from harness import BINARY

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
from kwave.options.simulation_execution_options import SimulationExecutionOptions
from kwave.options.simulation_options import SimulationOptions, SimulationType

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


def legacy(parts):
    function = kspaceFirstOrder2D if parts["kgrid"].dim == 2 else kspaceFirstOrder3D
    options = SimulationOptions(save_to_disk=True, pml_inside=False, pml_size=PML, smooth_p0=False)
    execution = SimulationExecutionOptions(binary_path=BINARY)
    return function(**parts, simulation_options=options, execution_options=execution)


def assert_close(actual, expected):
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE)


@each_size
def test_the_cpp_backend_agrees_with_the_python_one(size):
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
