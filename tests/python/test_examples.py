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


def figures_of(name, sonotile, folder, *arguments, lines=1):
    """The decimal numbers in the last lines that an example prints."""
    env = sonotile.on("cpu").with_env(PYTHONPATH=stage_wheel(folder / "site"), TMPDIR=folder).env
    scripts = REPOSITORY / "tests/python/offline_kwave.py", REPOSITORY / f"examples/{name}.py"
    log = call(sys.executable, *scripts, *arguments, env=env, cwd=folder)
    assert (folder / f"{name}.png").exists()
    return [
        float(number) for number in re.findall(r"\d+\.\d+", "\n".join(log.splitlines()[-lines:]))
    ]


def test_time_reversal_recovers_the_initial_pressure(sonotile, tmp_path):
    (percent,) = figures_of("photoacoustics", sonotile, tmp_path)
    assert percent < 5


def test_the_bowl_focuses_and_grows_harmonics(sonotile, tmp_path):
    first, second, third = figures_of("nonlinear_bowl", sonotile, tmp_path)
    assert first > 4 * 1.5  # The source's pressure is 1.5 MPa, and the focal gain kh is 6.4.
    assert first > second > third > 0.005 * first


@pytest.fixture(scope="module")
def itrusst(sonotile, tmp_path_factory):
    """The peak, its place, and the focus's length and width, for the bowl in benchmarks 1 and 4."""
    arguments = "--benchmarks", "1", "4", "--sources", "bowl", "--spacing", "0.5"
    figures = figures_of("itrusst", sonotile, tmp_path_factory.mktemp("run"), *arguments, lines=2)
    return {1: figures[:4], 4: figures[4:]}


@pytest.mark.parametrize("benchmark", [1, 4])
def test_an_itrusst_benchmark_has_the_exact_peak(itrusst, benchmark):
    from itrusst_exact import peak  # It needs SciPy, which comes with k-wave-python.

    kilopascals, place = peak(benchmark, "bowl")
    assert itrusst[benchmark][0] == pytest.approx(kilopascals, rel=0.02)
    assert itrusst[benchmark][1] == pytest.approx(place, abs=0.5)


def test_itrusst_benchmark_4_has_the_published_focus(itrusst):
    kilopascals, _, length, width = itrusst[4]
    assert [kilopascals, length, width] == pytest.approx([316.7, 27.3, 4.34], rel=0.1)
