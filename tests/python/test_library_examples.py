"""The library's examples and the manual's listings run as a user would run them."""

import re
import sys

import numpy as np
import pytest

from harness import PACKAGES, REPOSITORY
from installation import call, install


def numbers_in(text):
    return np.array(re.findall(r"\d+\.\d+", text), float)


@pytest.fixture
def python(sonotile, tmp_path):
    env = sonotile.on("cpu").with_env(PYTHONPATH=PACKAGES, MPLBACKEND="agg", OMP_NUM_THREADS=1).env
    return lambda *arguments: call(
        sys.executable, "-W", "error::UserWarning", *arguments, env=env, cwd=tmp_path
    )


def test_the_array_focuses_through_the_skull_on_each_target(python, tmp_path):
    figures = numbers_in(python(REPOSITORY / "examples/therapy.py", "--small")).reshape(2, 2)
    assert (figures[:, 1] < 3.75).all()  # Half a wavelength, in mm.
    assert (tmp_path / "therapy_1.png").exists()


def test_the_skull_heats_more_than_the_tissues_beside_it(python, tmp_path):
    figures = numbers_in(python(REPOSITORY / "examples/heating.py", "--small")).reshape(3, 2)
    skin, skull, brain = figures
    assert (skull > np.maximum(skin, brain)).all()
    # The run lasts 50 s, and its dose is below that of the peak throughout.
    assert 37.5 < skull[0] < 43
    assert 4.0**-6 < skull[1] * 60 / 50 < 4 ** (skull[0] - 43)
    assert (tmp_path / "heating.png").exists()


def test_the_image_shows_a_wire_where_it_is(python, tmp_path):
    (millimetres,) = numbers_in(python(REPOSITORY / "examples/imaging.py", "--small"))
    assert millimetres < 0.75  # Half a wavelength.
    assert (tmp_path / "imaging.png").exists()


def test_the_reconstruction_has_the_true_scale(python, tmp_path):
    (percent,) = numbers_in(python(REPOSITORY / "examples/reconstruction.py"))
    assert percent < 1
    assert (tmp_path / "reconstruction.png").exists()


@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/steady-solver.md", "docs/heat.md"]
)
def test_a_pages_listings_run_one_after_another(python, page):
    listings = re.findall(r"```python\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    assert listings
    python("-c", "\n".join(listings))


def test_the_reference_is_that_of_the_docstrings(python):
    made = python(REPOSITORY / "tools/python_reference.py")
    assert made == (REPOSITORY / "docs/python-reference.md").read_text()


def test_cpp_and_c_programs_build_against_a_moved_installation(sonotile, tmp_path):
    prefix, build = install(tmp_path / "first").rename(tmp_path / "moved"), tmp_path / "build"
    flags = [
        f"-DCMAKE_{language}_FLAGS=-Wall -Wextra -pedantic -Werror" for language in ("C", "CXX")
    ]
    call(
        "cmake",
        "-S",
        REPOSITORY / "examples/library",
        "-B",
        build,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *flags,
    )
    call("cmake", "--build", build)
    env = sonotile.with_env(CUDA_VISIBLE_DEVICES="").env
    peaks = numbers_in(call(build / "steer", env=env)).reshape(3, 3)
    assert (np.diag(peaks) > 2 * (peaks - np.diag(np.diag(peaks))).max(axis=1)).all()
    (decibels,) = numbers_in(call(build / "absorb", env=env))
    assert decibels == pytest.approx(0.5 * 4, abs=0.02)
    water, bone = 1500 * 1000, 2800 * 1850
    (share,) = numbers_in(call(build / "echo", env=env))
    assert share == pytest.approx(((bone - water) / (bone + water)) ** 2, rel=0.03)
