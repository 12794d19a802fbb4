"""`sonotile plot` puts the right values at the right places, in the units it names."""

import json
import shutil
import sys

import numpy as np
import pytest

import cases
from harness import REPOSITORY
from installation import BUILD, call, require_build
from kwave_file import cuboid_sensor, initial_pressure, pressure_source, problem, write_input
from sonotile._plot.command import draw, main

SIZE = (12, 10, 8)
BOX = 1 + np.arange(np.prod(SIZE)).reshape(SIZE[::-1])[3:8, 1:6, 7:11]


def pulse():
    """A trough of 5 kPa at x = 3, y = -2, z = 1 mm."""
    p0 = np.zeros(SIZE[::-1])
    p0[5, 3, 9] = -5e3
    return problem(SIZE, steps=5) | initial_pressure(p0)


def extreme_of(axes):
    """The place and value of the largest magnitude in a panel's last image."""
    image = axes.images[-1]
    values = np.ma.filled(image.get_array(), 0)
    row, column = np.unravel_index(np.abs(values).argmax(), values.shape)
    left, right, bottom, top = image.get_extent()
    across = left + (column + 0.5) * (right - left) / values.shape[1]
    up = bottom + (row + 0.5) * (top - bottom) / values.shape[0]
    return pytest.approx((across, up, values[row, column]), abs=1e-4)


def solved(sonotile, folder, data, *flags):
    return sonotile.on("cpu").solve(write_input(folder / "in.h5", data), folder / "out.h5", *flags)


@pytest.mark.parametrize(
    ("sensor", "flags"),
    [
        ({}, ["--p_min_all"]),
        (cuboid_sensor([[8, 2, 4, 11, 6, 8]]), ["--p_min", "--copy_sensor_mask"]),
        ({"sensor_mask_index": BOX.T.ravel()}, ["--p_min", "--copy_sensor_mask"]),
    ],
    ids=["grid", "cuboid", "box of points"],
)
def test_slices_pass_through_the_peak(sonotile, sensor, flags, tmp_path):
    panels = draw(solved(sonotile, tmp_path, pulse() | sensor, *flags), []).axes
    assert [extreme_of(axes) for axes in panels] == [(3, -2, -5), (3, 1, -5), (-2, 1, -5)]
    assert panels[0].get_title().endswith("at z = 1 mm")
    assert (panels[2].get_xlabel(), panels[2].get_ylabel()) == ("y (mm)", "z (mm)")
    assert panels[0].images[0].colorbar.ax.get_ylabel() == "Pressure (kPa)"


def test_traces_start_at_the_first_sampled_time(sonotile, tmp_path):
    data = pulse() | {"sensor_mask_index": [1, 1 + 9 + 12 * (3 + 10 * 5)]}
    (axes,) = draw(solved(sonotile, tmp_path, data, "-s", 3), []).axes
    assert axes.lines[-1].get_label() == "Sensor 2 (peak)"
    assert axes.lines[-1].get_xdata() == pytest.approx([0.4, 0.6, 0.8])


def test_an_input_shows_where_its_source_is(tmp_path):
    data = problem(SIZE) | pressure_source([1 + 9 + 12 * (3 + 10 * 5)], [1.0])
    panels = draw(write_input(tmp_path / "in.h5", data), []).axes
    assert [extreme_of(axes) for axes in panels] == [(3, -2, 1), (3, 1, 1), (-2, 1, 1)]


@pytest.mark.parametrize("case", cases.LOCAL, ids=str)
def test_k_waves_own_files_can_be_drawn(case):
    for path in (case.input, case.expected):
        assert all(axes.has_data() for axes in draw(path, []).axes)


def test_an_axisymmetric_grid_starts_on_its_axis():
    (case,) = cases.named("as_p0_homog")
    for path in (case.input, case.expected):
        axes = draw(path, []).axes[0]
        bottom, top = axes.get_ylim()
        assert (axes.get_ylabel(), -0.05 * top < bottom < 0) == ("r (mm)", True)


def test_steady_state_results_have_their_units_and_a_phase_is_cut_where_its_amplitude_is(
    sonotile, tmp_path
):
    tone = 1e-3 * np.sin(2 * np.pi * np.arange(30) / 10)
    data = problem(SIZE, steps=30) | pressure_source([1 + 9 + 12 * (3 + 10 * 5)], tone, mode=0)
    flags = ["--p_amp_all", "--frequency", 5e5, "--harmonics", 2, "--p_amp", "--I_avg", "--Q_term"]
    flags += ["-s", 11]
    panels = {a.get_title(): a for a in draw(solved(sonotile, tmp_path, data, *flags), []).axes}
    assert extreme_of(panels["p_amp_all at z = 1 mm"]) == (3, -2, 6.75)  # 3 c² times the signal.
    assert panels["p_phase_all at z = 1 mm"].images[0].colorbar.ax.get_ylabel() == "Phase (rad)"
    for name, unit in {"p_amp_2": "Pa)", "Iz_avg": "W/m²)", "Q_term": "W/m³)"}.items():
        assert panels[name].get_ylabel().endswith(unit)


def test_ferry_bench_is_drawn_as_rates_and_times(tmp_path):
    require_build()
    flags = ["--only", "host,transport", "--max-bytes", "64K", "--samples", "3", "--json"]
    (tmp_path / "bench.json").write_text(text := call(BUILD / "bin/ferry", "bench", *flags))
    copies = [row for row in json.loads(text)["results"] if row["group"] == "host"]
    panels = draw(tmp_path / "bench.json", []).axes
    assert [axes.get_title() for axes in panels] == 2 * ["Copies", "Transports"]
    for axes, measure, unit in zip(
        panels[::2], ["gigabytes_per_second", "microseconds"], ["(GB/s)", "(µs)"], strict=True
    ):
        assert list(axes.lines[0].get_xdata()) == [4096, 65536]
        assert list(axes.lines[0].get_ydata()) == [row[measure]["median"] for row in copies]
        assert axes.get_ylabel().endswith(unit)


def test_a_python_without_the_libraries_is_told_what_to_install():
    command = [sys.executable, "-S", "-m", "sonotile", "plot", "out.h5"]
    with pytest.raises(AssertionError, match="error: plot needs h5py and matplotlib"):
        call(*command, env={"PYTHONPATH": REPOSITORY / "python"})


def test_the_picture_goes_beside_the_file(tmp_path):
    assert main([str(write_input(tmp_path / "$a_{.h5", problem((8, 8))))]) == 0
    assert (tmp_path / "$a_{.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["missing.h5"], "no such file"),
        (["text.h5"], "neither HDF5 nor"),
        (["out.h5", "--result", "q"], "no result q; it has p"),
        (["out.h5", "-o", "out.h5"], "would replace"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(
    arguments, reason, tmp_path, monkeypatch, capsys
):
    (case,) = cases.named("2d_new_stokes_nonlinear")
    monkeypatch.chdir(tmp_path)
    shutil.copy(case.expected, "out.h5")
    (tmp_path / "text.h5").write_text("text")
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert reason in line
    assert (tmp_path / "out.h5").read_bytes() == case.expected.read_bytes()
