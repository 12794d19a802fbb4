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
RECTANGLES = "x_mm,y_mm,z_mm,nx,ny,nz,width_mm,height_mm"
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
        *(
            ({"tissues": {"skull": {key: value}}}, f", in {unit}")
            for key, value, unit in [
                ("sound_speed_m_s", 2.8, "m/s"),
                ("density_kg_m3", 1.85, "kg/m³"),
                ("alpha_db_cm_mhz", 1330, "dB/cm"),
                ("conductivity_w_m_k", 320, "W/(m K)"),
                ("conductivity_w_m_k", 0.0032, "W/(m K)"),
                ("specific_heat_j_kg_k", 1.793, "J/(kg K)"),
                ("perfusion_ml_min_kg", 0.02, "mL/(min kg)"),
            ]
        ),
        ({"tissues": {"air": {"density_kg_m3": 0.0012}}}, "in kg/m³"),
        ({"scan": {"ct": "a", "hu_density": [[0, 1], [1950, 2.15]]}}, "in kg/m³"),
        *(
            ({"transducer": {"type": "bowl", "curvature_radius_mm": d, "diameter_mm": d}}, "in mm")
            for d in (0.036, 3.6)
        ),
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
        (CSV.replace("4.5", "0.0045"), "must be at least 0.1, in mm"),
        (CSV.replace("5.5", "0.0055"), "rows 2 and 3 overlap, with centres 0.011 mm apart"),
        (CSV + "\n-5.5,0,1,0,0,2,4", "rows 2 and 5 overlap"),
        (CSV + "-5.5,3,1,0,0,2,4", "rows 2 and 4 overlap"),
        (CSV + "-5.5,0,9,0,0,2,4", "rows 2 and 4 overlap"),
        (f"{RECTANGLES}\n0,0,0,0,0,1,1,10\n0,8,0,0,0,1,1,10", "rows 2 and 3 overlap"),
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


def test_elements_may_touch_in_a_row_and_on_a_hemisphere(tmp_path):
    strips = [f"{x},{y},0,0,0,1,1,10" for x in range(20) for y in (0, 10)]
    (tmp_path / "a.csv").write_text("\n".join([RECTANGLES, *strips]))
    assert len(read_elements(tmp_path / "a.csv")) == 40
    rows = []
    for tilt in np.linspace(0.1, np.pi / 2, 15):
        for turn in np.linspace(0, 2 * np.pi, int(59 * np.sin(tilt)), endpoint=False):
            normal = np.array(
                [np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)]
            )
            rows.append(
                ",".join(f"{v:.2f}" for v in (*((0, 0, 100) - 100 * normal), *normal, 10.5))
            )
    assert len(elements_in("\n".join([HEADER, *rows]), tmp_path)) == len(rows)


def test_an_element_that_faces_backwards_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text(CSV.replace("-3,0,4", "3,0,-4"))
    tables = small_plan(transducer={"type": "elements", "csv": str(tmp_path / "a.csv")})
    with pytest.raises(ValueError, match="element 2 faces away from target_mm"):
        run(tables, tmp_path / "out", check=True)


def test_a_rectangles_height_lies_along_y(tmp_path):
    (tmp_path / "a.csv").write_text(f"{RECTANGLES}\n0,0,0,3,0,4,5,2")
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


def judged(mi_skin=0.5, coarse=(), **rises):
    rises = {"brain": 0.1, "skull": 0.1, "skin": 0.1} | rises
    thermal = {
        kind: rise and {"max_rise_c": rise, "max_cem43_min": 0} for kind, rise in rises.items()
    }
    targets = [{"name": "a", "in_situ": {"mitc": 0.5, "mi_skin": mi_skin}}]
    verdict, warnings = judge(targets, thermal, [], coarse)
    return tuple(verdict.values()), " ".join(warnings)


@pytest.mark.parametrize(
    ("changes", "expected", "words"),
    [
        ({"skull": None}, (True, None, None, None), "has no skull"),
        ({"skull": None, "brain": 3}, (True, False, None, None), "has no skull"),
        ({"mi_skin": None}, (None, True, True, None), "mi_skin of target 'a' is not computed"),
        ({"coarse": ["too coarse"], "skull": 0.7}, (True, True, True, None), "too coarse"),
        ({"coarse": ["too coarse"], "mi_skin": 1}, (True, True, True, None), "too coarse"),
    ],
)
def test_what_is_unknown_is_not_within_its_level(changes, expected, words):
    verdict, warnings = judged(**changes)
    assert verdict == expected
    assert words in warnings


def test_a_coarse_grid_judges_what_is_far_under_the_levels():
    assert judged(coarse=["too coarse"], skull=0.6, mi_skin=0.9) == (4 * (True,), "")
