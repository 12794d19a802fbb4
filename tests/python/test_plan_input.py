"""Plans and CSVs as people save them, and the verdict's rule."""

import re

import numpy as np
import pytest

from plans import PULSES, run, small_plan, target
from sonotile._plan.element_file import read_elements
from sonotile._plan.frames import frame_of
from sonotile._plan.inputs import read_inputs, with_defaults
from sonotile._plan.schema import Target
from sonotile._plan.verdict import judge

DRIVE = {"frequency_hz": 150e3, "surface_pressure_pa": 1e5}
RINGS = {
    "type": "annular",
    "curvature_radius_mm": 30,
    "diameters_mm": [[0, 9], [10, 19], [20, 29], [30, 39]],
}
HEADER = "x_mm,y_mm,z_mm,nx,ny,nz,diameter_mm"
CSV = f"{HEADER}\n-5.5,0,1,0,0,2,4\n5.5,0,1,-3,0,4,4.5\n"


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"drive": {"freq": 1, "surface_pressure_pa": 1}}, "unknown key 'drive.freq'"),
        ({"targets": [target(axes=[1, 0, 0])]}, "unknown key 'targets[0].axes'; is it 'axis'?"),
        ({"tissues": {"skull": {"speed": 1}}}, "unknown key 'tissues.skull.speed'"),
        ({"transducer": RINGS | {"csv": "a"}}, "'transducer.csv' is an unknown key"),
        ({"tissues": {"skul": {"density_kg_m3": 1}}}, "'tissues.skul.kind' is missing"),
        ({"tissues": {"skin": {"labels": [3]}, "air": {"labels": [3]}}}, "label 3 is used twice"),
        ({"drive": None}, "'drive' is missing"),
        ({"targets": []}, "is missing"),
        ({"scan": {}}, "'scan.ct' is missing"),
        ({"transducer": {"type": "bowl", "diameter_mm": 3}}, "curvature_radius_mm' is missing"),
        ({"transducer": RINGS | {"curvature_radius_mm": -3}}, "is -3; it must be positive"),
        ({"transducer": RINGS | {"curvature_radius_mm": float("nan")}}, "must be positive"),
        ({"transducer": RINGS | {"curvature_radius_mm": 15}}, "has 39, which exceeds"),
        ({"transducer": RINGS | {"diameters_mm": [[0, 9], [8, 12]]}}, "overlap"),
        ({"drive": {"frequency_hz": 150e3}}, "'drive' needs exactly one of"),
        ({"drive": DRIVE | {"free_field_pressure_pa": 1}}, "needs exactly one of"),
        ({"drive": DRIVE | {"frequency_hz": 500}}, "is 500; it must be between"),
        ({"drive": DRIVE | {"frequency_hz": "500 kHz"}}, "is '500 kHz'; it must be a number"),
        ({"drive": DRIVE | {"surface_pressure_pa": True}}, "must be a number"),
        ({"drive": DRIVE | {"phases": "reversed"}}, "is 'reversed'; it must be 'geometric'"),
        ({"transducer": RINGS, "drive": DRIVE | {"phases": [0, 1, 2]}}, "has 3 values for 4 elem"),
        ({"targets": [target(drive=DRIVE | {"weights": [1, 1]})]}, "has 2 values for 1 elem"),
        ({"grid": {"points_per_wavelength": 2}}, "must be at least 3"),
        ({"protocol": PULSES | {"pulse_duration_s": 20}}, "is 20, which exceeds"),
        ({"protocol": PULSES | {"train_interval_s": 1}}, "exceeds train_interval_s"),
        ({"protocol": PULSES | {"repeats": 0}}, "must be positive"),
        ({"protocol": PULSES | {"repeats": 1e9}}, "is too large"),
        ({"protocol": PULSES | {"cooling_s": 9e4}}, "is too large"),
        ({"targets": [target(str(n)) for n in range(101)]}, "is too large"),
        ({"targets": [target("Left"), target("left")]}, "is used twice"),
        ({"targets": [target(at=(1, 2))]}, "must have 3 values"),
        ({"targets": [target(at=(-42, 0, 0))]}, "are both"),
        ({"targets": [target(axis=[-1, 0, 0])]}, "faces away"),
        ({"targets": [target(x_direction=[1, 0, 0])]}, "no part across"),
        *(
            ({"targets": [target(name)]}, "cannot be a folder name")
            for name in ("", ".", "..", "é" * 51, "Report.html", "a/b", "a\\b", "a\nb", "a\0")
        ),
    ],
)
def test_a_bad_plan_is_refused(tables, words, tmp_path):
    with pytest.raises(ValueError, match=re.escape(words)):
        run(small_plan(**tables), tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_grid_that_cannot_fit_is_refused_with_its_need(tmp_path):
    with pytest.raises(MemoryError, match=r"is too large: .* need at least [\d,.]+ GB"):
        run(small_plan(grid={"points_per_wavelength": 6000}), tmp_path / "out", check=True)


def test_the_reported_plan_is_the_same_plan():
    tables = with_defaults(read_inputs(small_plan(protocol=PULSES)))
    assert tables["protocol"]["train_interval_s"] == 2
    assert tables["tissues"]["skull"]["labels"] == [4, 7, 8]
    assert with_defaults(read_inputs(tables)) == tables


@pytest.mark.parametrize(
    ("axis", "x", "y"),
    [([0, 0, -2], [1, 0, 0], [0, -1, 0]), ([-1, 0, 0], [0, 1, 0], [0, 0, -1])],
)
def test_a_frame_is_right_handed(axis, x, y):
    frame = frame_of(Target(**target(position=(0, 0, 0), at=axis)))
    assert np.allclose(frame.axes[:2], [x, y])


def elements_in(text, folder):
    (folder / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [[*e.centre, *e.normal, e.diameter] for e in read_elements(folder / "a.csv")]


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        ",,,\n\n" + CSV.replace("\n", "\n,,,,,,\n \n"),
        CSV.upper().replace(",", " , "),
        "\n".join(",".join(f'"{v}"' for v in row.split(",")[::-1]) for row in CSV.splitlines()),
    ],
)
def test_a_csv_as_people_save_it_gives_its_elements(text, tmp_path):
    expected = [[-5.5, 0, 1, 0, 0, 1, 4], [5.5, 0, 1, -0.6, 0, 0.8, 4.5]]
    assert np.allclose(elements_in(text, tmp_path), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CSV.replace(",", ";"), "row 1, 'x_mm;y_mm;z_mm;nx;ny;nz;diameter_mm', is not the header"),
        ("My array\n" + CSV, "row 1, 'My array', is not the header; expected x_mm,"),
        (CSV.replace("4.5", "4,5"), "row 3, '5.5,0,1,-3,0,4,4,5', has 8 fields; expected 7"),
        (CSV.replace("4.5", '"4,5"'), "has '4,5' for diameter_mm; expected a finite number"),
        (CSV.replace(",4.5", ""), "has 6 fields"),
        (CSV.replace("4.5", "nan"), "expected a finite number"),
        (CSV.replace("4.5", "0"), "must be positive"),
        (CSV.replace("0,0,2", "0,0,0"), "a normal of no length"),
        (CSV.encode("utf-16"), "save the file as UTF-8"),
        (HEADER, "has no elements"),
        (HEADER + "\n0,0,0,0,0,1,1" * 10_001, "is too large"),
        (CSV + " " * 11 * 2**20, "is too large"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_an_unclear_csv_gets_a_message(text, words, tmp_path):
    with pytest.raises(ValueError, match=re.escape(words)):
        elements_in(text, tmp_path)


def test_a_rectangles_height_lies_along_y(tmp_path):
    (tmp_path / "a.csv").write_text("x_mm,y_mm,z_mm,nx,ny,nz,width_mm,height_mm\n0,0,0,3,0,4,5,2")
    (element,) = read_elements(tmp_path / "a.csv")
    assert np.allclose(element.bounds[1], [2, 1, 1.5])


@pytest.mark.parametrize(
    ("indices", "rise", "doses", "gaps", "expected"),
    [
        ((1.9, 1.9), 2, (2, 16, 21), [], (True, True, True, True)),
        ((1.91, 1), 1, (1, 1, 1), [], (False, True, True, False)),
        ((1, 1.91), 1, (1, 1, 1), ["a gap"], (False, True, True, False)),
        ((1, 1), 2.1, (1, 1, 1), [], (True, False, True, True)),
        ((1, 1), 1, (2.1, 1, 1), [], (True, True, False, True)),
        ((1, 1), 2.1, (1, 16.1, 1), [], (True, False, False, False)),
        ((1, 1), 2.1, (1, 1, 21.1), ["a gap"], (True, False, False, False)),
        ((1, 1), 1, (1, 1, 1), ["a gap"], (True, True, True, None)),
    ],
)
def test_the_verdict_follows_the_levels(indices, rise, doses, gaps, expected):
    targets = [{"name": "a", "in_situ": dict(zip(("mitc", "mi_skin"), indices, strict=True))}]
    thermal = {
        kind: {"max_rise_c": rise if kind == "skin" else 0, "max_cem43_min": dose}
        for kind, dose in zip(("brain", "skull", "skin"), doses, strict=True)
    }
    verdict, warnings = judge(targets, thermal, gaps)
    assert tuple(verdict.values()) == expected
    assert bool(warnings) == (expected[-1] is not True)
