"""What `--check` finds on the beam's path: missing bone, stray labels, and the grid it needs."""

import numpy as np
import pytest

from plans import PULSES, run, save, slabs, small_head, small_plan, target
from sonotile._plan import figures


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Takes each file of the scan as its values and its affine."""
    monkeypatch.setattr(figures, "placement", lambda *_: {"placement": b"", "placement_beam": b""})

    def checked(files, **tables):
        scan = {key: save(tmp_path / f"{key}.nii", *image) for key, image in files.items()}
        tables = small_plan(scan=scan, protocol=PULSES, grid={}) | tables
        return run(tables, tmp_path / "out", check=True)

    return checked


def labels_of(hu, skull=4, skin=5):
    return np.select([hu == 35, hu == 40, hu > 300], [2, skin, skull], 0)


def withheld(report):
    return " ".join(text for text in report["warnings"] if "there will be no verdict" in text)


@pytest.mark.parametrize(
    ("skull", "skin", "words"),
    [
        (0, 0, "100% of the beam reaches the brain"),
        (5, 5, "crossing skull"),
        (4, 0, "crossing scalp"),
    ],
)
def test_labels_that_lack_a_tissue_get_no_verdict(skull, skin, words, check):
    hu, affine = small_head()
    assert words in withheld(check({"labels": (labels_of(hu, skull, skin), affine)}))


@pytest.mark.parametrize(
    ("planes", "padding", "words"),
    [(9, -3024, "crossing skull"), (9, -1000, "crossing skull"), (6, -1000, "crossing scalp")],
)
def test_a_ct_that_is_cut_off_and_padded_gets_no_verdict(planes, padding, words, check):
    hu, affine = small_head()
    hu[:planes] = padding
    assert words in withheld(check({"ct": (hu, affine)}))


def test_an_opening_in_the_skull_counts_only_in_the_beam(check):
    hu, affine = small_head()
    window = hu[:18, 18:21, 19:22]
    window[window > 300] = 40
    files = {"ct": (hu, affine)}
    assert "the skull has an opening" in withheld(check(files))
    assert check(files, targets=[target(position=(42, 0, 0), at=(8, 0, 0))])["warnings"] == []


@pytest.mark.parametrize(
    ("shift", "words"),
    [
        ((0, 0, 0), ""),
        ((1, 0, 0), ""),
        ((4, 0, 0), "mm from the CT's bone"),
        ((0, 0, 10), "is bone"),
    ],
)
def test_labels_must_lie_on_their_ct(shift, words, check):
    hu, affine = small_head()
    moved = affine.copy()
    moved[:3, 3] += shift
    found = withheld(check({"ct": (hu, affine), "labels": (labels_of(hu), moved)}))
    assert words in found
    assert bool(found) == bool(words)


def test_a_pressure_in_kpa_gets_no_verdict(check):
    drive = {"frequency_hz": 150e3, "free_field_pressure_pa": 700}
    assert "must be in Pa" in withheld(check({"ct": small_head()}, drive=drive))


@pytest.mark.parametrize(
    ("skull_mm", "frequency", "asked", "points", "warning"),
    [
        (7, 500e3, None, 6, ""),
        (3, 100e3, None, 19, ""),
        (1, 250e3, None, 12, "only 2 of them cross"),
        (3, 100e3, 6, 6, "raise grid.points_per_wavelength to 19"),
        (7, 500e3, 3, 3, "a wavelength has only 3"),
    ],
)
def test_the_default_grid_resolves_the_skull(skull_mm, frequency, asked, points, warning, check):
    report = check(
        {"labels": slabs({-26: 5, -22: 4, skull_mm - 22: 1})},
        drive={"frequency_hz": frequency, "surface_pressure_pa": 1e4},
        grid={"points_per_wavelength": asked},
    )
    assert report["plan"]["grid"]["points_per_wavelength"] == points
    assert len(report["warnings"]) == bool(warning)
    assert warning in " ".join(report["warnings"])
