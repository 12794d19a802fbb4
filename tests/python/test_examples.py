"""The examples run as a user would run them, and compute what they claim."""

import importlib.util
import re
import sys

import pytest

from harness import REPOSITORY
from installation import call, stage_wheel

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("kwave") is None, reason="k-wave-python is not installed"
)


def last_figures_of(name, sonotile, folder):
    env = sonotile.on("cpu").with_env(PYTHONPATH=stage_wheel(folder / "site"), TMPDIR=folder).env
    scripts = REPOSITORY / "tests/python/offline_kwave.py", REPOSITORY / f"examples/{name}.py"
    log = call(sys.executable, *scripts, env=env, cwd=folder)
    assert (folder / f"{name}.png").exists()
    return [float(number) for number in re.findall(r"\d+\.\d+", log.splitlines()[-1])]


def test_time_reversal_recovers_the_initial_pressure(sonotile, tmp_path):
    (percent,) = last_figures_of("photoacoustics", sonotile, tmp_path)
    assert percent < 5


def test_the_bowl_focuses_and_grows_harmonics(sonotile, tmp_path):
    first, second, third = last_figures_of("nonlinear_bowl", sonotile, tmp_path)
    assert first > 4 * 1.5  # The source's pressure is 1.5 MPa, and the focal gain kh is 6.4.
    assert first > second > third > 0.005 * first
