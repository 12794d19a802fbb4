"""A plan's figures, against exact solutions and against each other."""

import math

import nibabel
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import sonotile as st
from itrusst_exact import peak
from plans import PULSES, numbers_in, run, save, slabs, small_head, small_plan, target, value_at
from sonotile._plan import figures
from sonotile._plan.medium import solver_terms
from sonotile._plan.schedule import schedule_of
from sonotile._plan.schema import Protocol, Scan
from sonotile._plan.tissues import bone_from_ct

RINGS = [[0, 32.5], [33, 45.8], [46.2, 55.6], [56.1, 64]]
BOWL = {"type": "bowl", "curvature_radius_mm": 64, "diameter_mm": 64}
HEAD_SLABS = {-26: 5, -22: 4, -16: 1}


@pytest.fixture(autouse=True)
def _unrendered(monkeypatch):
    """Rendering takes longer than a small solve. test_plan_command.py looks at the pictures."""
    monkeypatch.setattr(figures, "_png", lambda figure: b"")


def test_a_bowl_in_water_has_oneils_focus(tmp_path):
    tables = small_plan(
        transducer=BOWL,
        drive={"frequency_hz": 500e3, "surface_pressure_pa": 60e3},
        protocol=PULSES | {"pulse_duration_s": 0.05},
        grid={"margin_mm": 2, "beyond_mm": 15},
        targets=[target(position=(5, 6, 7), at=(5, 6, 71))],
    )
    report = run(tables, tmp_path)
    (found,) = report["targets"]
    field = found["free_field"]
    assert field["peak_pressure_pa"] == pytest.approx(1094e3, rel=0.02)
    assert field["peak_mm"] == pytest.approx([5, 6, 7 + 61.9], abs=0.5)
    assert field["target_pressure_pa"] == pytest.approx(1077e3, rel=0.02)  # k h times 60 kPa
    for name, (width, length, volume) in {"3": (2.97, 18.7, 91), "6": (4.07, 26.2, 253)}.items():
        focus = field[f"focus_{name}db"]
        measured = [*focus["size_mm"], focus["volume_mm3"]]
        assert measured == pytest.approx([width, width, length, volume], rel=0.1)
    assert found["mi"] == pytest.approx(1.39, rel=0.02)
    assert [found["power_w"], found["tic"]] == pytest.approx([4.14, 1.56], rel=0.003)
    assert field["ispta_w_cm2"] == pytest.approx(0.1 * field["peak_pressure_pa"] ** 2 / 3e10)
    assert [found["in_situ"], report["thermal"], *report["verdict"].values()] == 6 * [None]
    on_map = value_at(tmp_path / "a/pressure.nii.gz", field["peak_mm"])
    assert on_map == pytest.approx(field["peak_pressure_pa"])


def test_phases_have_the_sign_of_the_python_interface(tmp_path):
    tables = small_plan(
        transducer={"type": "annular", "curvature_radius_mm": 63.2, "diameters_mm": RINGS},
        drive={"frequency_hz": 500e3, "surface_pressure_pa": 51590, "phases": [0, 319, 278, 237]},
        grid={"points_per_wavelength": 4, "margin_mm": 3, "beyond_mm": 6},
        targets=[target(position=(0, 0, 0), at=(0, 0, 71))],
    )
    field = run(tables, tmp_path)["targets"][0]["free_field"]
    assert field["peak_pressure_pa"] == pytest.approx(786e3, rel=0.02)
    assert field["peak_mm"][2] == pytest.approx(71, abs=0.75)


def test_labelled_slabs_give_the_exact_peak_of_itrusst_benchmark_4(tmp_path):
    labels, affine = slabs({26: 5, 30: 7, 31.5: 8, 35.5: 7, 36.5: 1}, 60, 0, 90, step=0.5)
    tissues = {
        name: dict(zip(("sound_speed_m_s", "density_kg_m3", "alpha_db_cm_mhz"), row, strict=True))
        | {"alpha_power": 1}
        for name, row in {
            "skin": (1610, 1090, 0.4),
            "skull": (2800, 1850, 8),
            "diploe": (2300, 1700, 16),
            "brain": (1560, 1040, 0.6),
        }.items()
    }
    tissues["diploe"] |= {"kind": "skull", "labels": [8]}
    tables = small_plan(
        scan={"labels": save(tmp_path / "slabs.nii", labels, affine)},
        tissues=tissues,
        transducer=BOWL,
        drive={"frequency_hz": 500e3, "surface_pressure_pa": 60e3},
        grid={"margin_mm": 2, "beyond_mm": 1},
        targets=[target(position=(0, 0, 0), at=(63, 0, 0))],
    )
    found = run(tables, tmp_path / "out")["targets"][0]["in_situ"]
    assert found["peak_pressure_pa"] / 1e3 == pytest.approx(peak(4, "bowl")[0], rel=0.05)
    assert found["isppa_w_cm2"] == pytest.approx(found["peak_pressure_pa"] ** 2 / 2e4 / 1560 / 1040)


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [("kplan", (1530, 2202, 6.65)), ("bric", (1450, 2300, 2.82)), ("webb", (1850, 2070, 18.5))],
)
def test_bone_follows_its_mapping(mapping, expected):
    values = np.array(bone_from_ct([1000, 0, 300, 2000, 9000], Scan(ct="", mapping=mapping), 500e3))
    assert values[:, 0] == pytest.approx(expected, rel=2e-3)
    assert np.array_equal(values[:, [1, 4]], values[:, [2, 3]])


def test_a_lossy_bone_carries_the_stated_speed_and_loss():
    speed, loss, frequency = 1545, 600, 500e3
    slower, alpha = solver_terms(speed, loss, frequency)
    grid = st.Grid([200], 0.1e-3)
    sim = st.Simulation(grid, st.Medium(slower, 1255, alpha), backend="cpu", threads=1)
    p = sim.steady(st.PressureSource(st.Point([-5e-3]), 1), frequency, tolerance=1e-4).p
    exponent = np.log(p[70] / p[80]) / 1e-3
    assert exponent.real == pytest.approx(loss, rel=0.01)
    assert 2 * np.pi * frequency / exponent.imag == pytest.approx(speed, rel=0.01)


def test_a_piston_peaks_at_twice_its_surface_pressure(tmp_path):
    tables = small_plan(
        transducer={"type": "bowl", "curvature_radius_mm": math.inf, "diameter_mm": 48},
        drive={"frequency_hz": 150e3, "free_field_isppa_w_cm2": 20},
        grid={"points_per_wavelength": 4},
        targets=[target(position=(0, 0, 0), at=(0, 0, 5))],
    )
    report = run(tables, tmp_path)
    found = report["targets"][0]
    assert found["free_field"]["peak_pressure_pa"] == pytest.approx(774.6e3, rel=1e-4)
    assert found["surface_pressure_pa"] == pytest.approx(774.6e3 / 2, rel=0.02)
    assert found["power_w"] == pytest.approx(
        np.pi * 0.024**2 * found["surface_pressure_pa"] ** 2 / 3e6
    )


def short_sighted(**grid):
    """The grid first ends at 56 mm, after a lobe of the near field and before the focus."""
    return small_plan(
        transducer={"type": "bowl", "curvature_radius_mm": 100, "diameter_mm": 140},
        drive={"frequency_hz": 100e3, "free_field_pressure_pa": 1e6},
        grid={"points_per_wavelength": 4} | grid,
        targets=[target(position=(0, 0, 0), at=(0, 0, 16))],
    )


def test_the_grid_grows_until_it_holds_the_focus_that_it_calibrates_to(tmp_path):
    report = run(short_sighted(), tmp_path)
    found = report["targets"][0]
    z, depth = np.linspace(50, 99.9, 500), 100 - np.sqrt(100**2 - 70**2)
    oneil = abs(2 * np.sin(np.pi / 15 * (np.hypot(z - depth, 70) - z)) / (1 - z / 100))
    assert found["surface_pressure_pa"] == pytest.approx(1e6 / oneil.max(), rel=0.02)
    assert not any("grid ends" in warning for warning in report["warnings"])


@pytest.mark.parametrize("beyond", [40, 70])
def test_a_peak_that_the_grid_cuts_off_calibrates_nothing(beyond, tmp_path):
    with pytest.raises(ValueError, match="the grid ends before the free field's peak"):
        run(short_sighted(beyond_mm=beyond), tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def upright(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upright")
    tables = small_plan(scan={"ct": save(folder / "ct.nii", *small_head())}, protocol=PULSES)
    tables["drive"]["surface_pressure_pa"] = 7e4  # Weak enough for a verdict on this coarse grid.
    tables["targets"] = [target(position=(-42, 6, 4), at=(-8, 2, 0))]
    return tables, run(tables, folder / "out"), folder / "out"


def stored_anew(how, path):
    hu, affine = small_head()
    image = nibabel.Nifti1Image(hu.astype(np.float32), affine)
    if how == "flipped and permuted":
        image = image.as_reoriented([[2, -1], [0, 1], [1, 1]])
    else:
        image = nibabel.Nifti1Image(hu[..., None] + 0.0, np.diag([1e-3, 1e-3, 1e-3, 1]) @ affine)
        image.header.set_xyzt_units("meter")
        image.set_data_dtype(np.int16)  # nibabel then chooses a slope and an intercept.
    nibabel.save(image, path)
    return nibabel.load(path)


@pytest.mark.parametrize("how", ["flipped and permuted", "in metres, scaled and 4D"])
def test_how_a_scan_is_stored_changes_nothing(how, upright, tmp_path):
    tables, expected, folder = upright
    scan = stored_anew(how, tmp_path / "ct.nii")
    report = run(tables | {"scan": {"ct": str(tmp_path / "ct.nii")}}, tmp_path / "out")
    for part in ("targets", "thermal"):
        assert numbers_in(report[part]) == pytest.approx(numbers_in(expected[part]), 1e-3, 1e-6)
    for name in ("a/pressure", "temperature_max", "labels"):
        image, right = (
            nibabel.load(each / f"{name}.nii.gz") for each in (tmp_path / "out", folder)
        )
        assert (image.shape, image.get_data_dtype()) == (scan.shape[:3], np.float32)
        assert np.allclose(image.affine, scan.affine)
        assert image.header.get_xyzt_units()[0] == ("meter" if "metres" in how else "mm")
        values = nibabel.as_closest_canonical(image).get_fdata()
        assert np.allclose(values, right.get_fdata(), atol=1e-3 * np.ptp(right.get_fdata()))


def test_a_scan_that_turns_with_its_plan_changes_nothing(upright, tmp_path):
    tables, expected, _ = upright
    (hu, affine), turn = small_head(), np.eye(4)
    turn[:3, :3] = rotation = Rotation.from_rotvec([0.4, -0.9, 0.6]).as_matrix()
    (place,) = expected["plan"]["targets"]
    turned = {key: (rotation @ place[key]).tolist() for key in place if key[-2:] in ("mm", "on")}
    scan = {"ct": save(tmp_path / "ct.nii", hu, turn @ affine)}
    report = run(tables | {"scan": scan, "targets": [turned | {"name": "a"}]}, tmp_path / "out")
    found, right = report["targets"][0]["in_situ"], expected["targets"][0]["in_situ"]
    for key in ("peak_pressure_pa", "target_pressure_pa", "mi_skin"):
        assert found[key] == pytest.approx(right[key], rel=1e-3)
    assert found["peak_mm"] == pytest.approx(rotation @ right["peak_mm"], abs=1e-3)
    for kind, values in expected["thermal"].items():
        assert report["thermal"][kind]["max_rise_c"] == pytest.approx(values["max_rise_c"], 1e-3)


def test_the_maps_lie_on_the_side_of_the_transducer(upright):
    _, report, folder = upright
    in_situ, skull = report["targets"][0]["in_situ"], report["thermal"]["skull"]
    assert in_situ["peak_mm"][0] < 0
    assert skull["hottest_mm"][0] < -20
    at_target = value_at(folder / "a/pressure.nii.gz", (-8, 2, 0))
    assert at_target == pytest.approx(in_situ["target_pressure_pa"], rel=1e-4)
    left, right = (value_at(folder / "temperature_max.nii.gz", (r, 2, 2)) for r in (-24, 24))
    assert left - 37 > 2 * (right - 37) > 0
    assert [value_at(folder / "labels.nii.gz", (r, 0, 0)) for r in (-34, -30, -26, -20, 20)] == [
        *(0, 5, 4, 1, 4)
    ]
    assert report["verdict"] == dict.fromkeys(report["verdict"], True)
    assert report["warnings"] == []


def test_twice_the_pressure_gives_four_times_the_rise(upright, tmp_path):
    tables, once, _ = upright
    twice = run(tables | {"drive": tables["drive"] | {"surface_pressure_pa": 14e4}}, tmp_path)
    for kind, values in once["thermal"].items():
        assert twice["thermal"][kind]["max_rise_c"] == pytest.approx(4 * values["max_rise_c"], 0.02)


@pytest.mark.gpu
def test_a_gpu_gives_the_figures_of_the_cpu(upright, tmp_path):
    tables, expected, _ = upright
    report = run(tables, tmp_path, backend="gpu")
    for part in ("targets", "thermal"):
        assert numbers_in(report[part]) == pytest.approx(numbers_in(expected[part]), 5e-3, 1e-2)


@pytest.mark.parametrize("turns", [1, 2])
def test_short_pulses_heat_by_their_energy_and_add_up(turns, tmp_path):
    """The second target's grid is turned about the beam, and so must be resampled for the heat."""
    places = [target(), target("b", x_direction=[0, 0, 1])][:turns]
    pulse = dict.fromkeys(PULSES, 1e-3) | {"cooling_s": 0}
    tables = small_plan(
        scan={"labels": save(tmp_path / "slabs.nii", *slabs(HEAD_SLABS))},
        tissues={"brain": {"absorbed_fraction": 0.5}},
        drive={"frequency_hz": 150e3, "surface_pressure_pa": 2e7},
        protocol=pulse,
        targets=places,
    )
    report = run(tables, tmp_path / "out")
    loss = 0.59 * 0.15**1.2 * 100 / 8.686
    heat = 0.5 * loss * report["targets"][0]["in_situ"]["peak_pressure_pa"] ** 2 / (1046 * 1546)
    rise = report["thermal"]["brain"]["max_rise_c"]
    assert rise == pytest.approx(turns * heat * 1e-3 / (1046 * 3630), rel=0.01)
    assert report["verdict"]["mechanical"] is report["verdict"]["nonsignificant_risk"] is False


def test_air_behind_a_focus_makes_a_standing_wave_and_lets_nothing_pass(tmp_path):
    scan = {"labels": save(tmp_path / "slabs.nii", *slabs({-26: 1, 0: 255, 10: 1}))}
    report = run(small_plan(scan=scan, protocol=PULSES), tmp_path / "out")
    line = nibabel.load(tmp_path / "out/a/pressure.nii.gz").get_fdata()[:, 2, 2]
    assert report["targets"][0]["in_situ"]["transmission"] > 1.2
    assert line[20:28].min() < 0.6 * line[20:28].max()
    assert (line[34:] ** 2).max() < 1e-4 * (line**2).max()
    assert 0 < report["thermal"]["brain"]["max_rise_c"] < 0.1
    assert report["thermal"]["skull"] is None
    assert set(report["verdict"].values()) == {None}


@pytest.fixture
def array_plan(tmp_path):
    """Eight squares in a ring, and a target off their axis."""
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    rows = [f"{14 * np.cos(a)},{14 * np.sin(a)},0,0,0,1,8,7" for a in angles]
    (tmp_path / "array.csv").write_text(
        "\n".join(["x_mm,y_mm,z_mm,nx,ny,nz,width_mm,height_mm", *rows])
    )

    def solve(phases, **tables):
        tables |= {"transducer": {"type": "elements", "csv": str(tmp_path / "array.csv")}}
        tables |= {"drive": {"frequency_hz": 150e3, "surface_pressure_pa": 1e5, "phases": phases}}
        tables |= {"targets": [target(at=(-4, 5, 3), axis=[1, 0, 0])]}
        tables |= {"grid": {"points_per_wavelength": 5, "beyond_mm": 10}}
        return run(small_plan(**tables), tmp_path / "out")["targets"][0]

    return solve


def test_time_reversal_is_geometric_in_water(array_plan):
    geometric, reversed_ = (array_plan(how)["phases_deg"] for how in ("geometric", "time_reversal"))
    assert geometric[0] == reversed_[0] == 0
    assert np.ptp(geometric) > 90
    assert abs((np.subtract(geometric, reversed_) + 180) % 360 - 180).max() < 2


def test_time_reversal_beats_geometry_through_an_uneven_skull(array_plan, tmp_path):
    labels, affine = slabs({-34: 5, -30: 4, -27: 1}, start=-40)
    labels[10:24, 3:] = 4
    affine[1, 3] -= 6  # The thick part then covers half of the beam.
    scan = {"labels": save(tmp_path / "slabs.nii", labels, affine)}
    geometric, reversed_ = (array_plan(how, scan=scan) for how in ("geometric", "time_reversal"))
    assert reversed_["free_field"] == geometric["free_field"]
    pressures = [each["in_situ"]["target_pressure_pa"] for each in (geometric, reversed_)]
    assert pressures[1] > 1.1 * pressures[0]


@pytest.mark.parametrize(
    ("end", "changes", "reason"),
    [
        (40, {"protocol": None}, "has no protocol"),
        (40, {"targets": [target(protocol=PULSES), target("b")], "protocol": None}, "'b' has no"),
        (-4, {}, "leaves through a face of the scan"),
        (40, {"grid": {"points_per_wavelength": 5, "beyond_mm": 2}}, "a face of the grid"),
        (40, {"drive": {"frequency_hz": 150e3, "surface_pressure_pa": 5e4}}, "of them cross"),
        (
            40,
            {
                "drive": {"frequency_hz": 50e3, "surface_pressure_pa": 1e4},
                "grid": {"points_per_wavelength": 4},
                "targets": [target(position=(-46, 0, 0))],
            },
            "can miss its",
        ),
    ],
)
def test_part_of_the_evidence_gives_no_verdict(end, changes, reason, tmp_path):
    scan = {"labels": save(tmp_path / "slabs.nii", *slabs(HEAD_SLABS, end=end))}
    drive = {"frequency_hz": 150e3, "surface_pressure_pa": 2e4}
    report = run(small_plan(scan=scan, drive=drive, protocol=PULSES) | changes, tmp_path / "out")
    assert report["verdict"]["mechanical"] is True
    assert report["verdict"]["nonsignificant_risk"] is None
    assert any(reason in warning for warning in report["warnings"])
    page = (tmp_path / "out/report.html").read_text().replace("&#39;", "'")
    assert reason in page
    assert "No verdict" in page


def test_a_beam_that_leaves_through_a_padded_cut_gives_no_verdict(tmp_path):
    scan = {"labels": save(tmp_path / "slabs.nii", *slabs(HEAD_SLABS | {-4: 0}, end=-2))}
    drive = {"frequency_hz": 150e3, "surface_pressure_pa": 2e4}
    report = run(small_plan(scan=scan, drive=drive, protocol=PULSES), tmp_path / "out")
    assert list(report["verdict"].values()) == [True, True, True, None]
    (warning,) = report["warnings"]
    assert "leaves through bare brain" in warning


def test_a_beam_that_passes_its_target_through_a_hole_gives_no_verdict(tmp_path):
    labels, affine = slabs(HEAD_SLABS, end=10)
    labels[:, 2] = np.where(labels[:, 2] == 4, 5, labels[:, 2])
    tables = small_plan(
        scan={"labels": save(tmp_path / "slabs.nii", labels, affine)},
        transducer={"type": "bowl", "curvature_radius_mm": 34, "diameter_mm": 20},
        drive={"frequency_hz": 150e3, "surface_pressure_pa": 2e4},
        protocol=PULSES,
        targets=[target(at=(-14, 25, 0), axis=[1, 0, 0])],
    )
    report = run(tables, tmp_path / "out")
    assert report["verdict"]["nonsignificant_risk"] is None
    assert "without crossing skull" in report["warnings"][0]


def test_thin_bone_heats_alike_wherever_the_default_grid_lies(tmp_path):
    """At six points a wavelength, one grid has two points in this skull and the other has one."""
    tables = small_plan(
        scan={"labels": save(tmp_path / "slabs.nii", *slabs({-26: 5, -23: 4, -20: 1}))},
        transducer={"type": "bowl", "curvature_radius_mm": 14, "diameter_mm": 14},
        drive={"frequency_hz": 125e3, "surface_pressure_pa": 2e5},
        protocol=dict.fromkeys(PULSES, 10) | {"cooling_s": 0},
        grid={"margin_mm": 1, "beyond_mm": 2},
    )
    first, second = (
        run(tables | {"targets": [target(position=(r, 0, 0), at=(-17, 0, 0))]}, tmp_path / "out")
        for r in (-30.5, -29.5)
    )
    rise = first["thermal"]["skull"]["max_rise_c"]
    assert second["thermal"]["skull"]["max_rise_c"] == pytest.approx(rise, rel=0.15)


def test_a_dose_that_comes_after_the_run_withholds_the_verdict(tmp_path):
    """One pulse takes this bone to 54 °C, and most of its dose comes as it cools."""
    bone = {"alpha_db_cm_mhz": 60, "specific_heat_j_kg_k": 340, "conductivity_w_m_k": 0.07}
    tables = small_plan(
        scan={"labels": save(tmp_path / "slabs.nii", *slabs(HEAD_SLABS))},
        tissues={"skull": bone},
        drive={"frequency_hz": 150e3, "surface_pressure_pa": 8.8e4},
    )
    reports = [
        run(tables | {"protocol": dict.fromkeys(PULSES, 2) | {"cooling_s": s}}, tmp_path / "out")
        for s in (0, 8)
    ]
    assert [list(report["verdict"].values()) for report in reports] == [
        [True, False, True, None],
        [True, False, False, False],
    ]
    assert "dose passes its level after the run" in reports[0]["warnings"][0]


def played(schedule):
    """The start and the end of each stretch in which a schedule heats, and its length."""
    spans = [[(steps * dt, scale)] for steps, dt, scale, _ in schedule.segments]
    for first, last, count in schedule.repeats:
        block = [span for each in spans[first : last + 1] for span in each]
        spans[first : last + 1] = [count * block] + [[]] * (last - first)
    lengths, scales = np.transpose([span for each in spans for span in each])
    edges = np.append(0, np.cumsum(lengths))
    return edges[np.flatnonzero(np.diff(scales, prepend=0, append=0))], edges[-1]


@pytest.mark.parametrize(
    ("times", "edges", "total"),
    [
        ((0.1, 0.5, 1, 1, None, 0), [0, 0.1, 0.5, 0.6], 1),
        ((0.1, 0.5, 0.1, 2, None, 3), [0, 0.1, 0.5, 0.6], 4),
        ((0.1, 0.5, 1, 2, 400, 1), [0, 0.1, 0.5, 0.6, 400, 400.1, 400.5, 400.6], 402),
        ((0.1, 0.6, 1, 2, 1, 0), [0, 0.1, 0.6, 0.7, 1, 1.1, 1.6, 1.7], 2.2),
        ((0.1, 0.1, 300, 3, 301, 0), [0, 300, 301, 601, 602, 902], 902),
        ((0.05, 0.1, 0.3, 1, 0.3, 0), [0, 0.05, 0.1, 0.15, 0.2, 0.25], 0.3),
    ],
)
def test_intervals_run_from_start_to_start(times, edges, total):
    protocol = Protocol(**dict(zip(Protocol.model_fields, times, strict=True)))
    schedule = schedule_of([protocol])
    assert played(schedule)[0] == pytest.approx(edges)
    durations = played(schedule)[1], schedule.protocol().duration, protocol.total_s
    assert durations == pytest.approx(3 * [total])
