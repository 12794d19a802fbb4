"""`sonotile heat` gives kWaveDiffusion's results, however it is split or stopped."""

import json
import os
import signal

import h5py
import numpy as np
import pytest

import cases
import heat_problems as hp
import heat_reference
import kwave_file as kw
import legs
from harness import runs_on
from split import on_ranks

SEEDS = range(int(os.environ.get("SONOTILE_TEST_SEEDS", "160")) // 2)
FOCI, WALLS = cases.named("3d_two_foci_free_maps", "2d_insulating_perfused")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def heat(request, sonotile, tmp_path):
    """Runs datasets on each real back end in turn, and gives the output's."""
    return lambda data, *flags: run(sonotile.on(request.param), tmp_path, data, *flags)


def run(solver, folder, data, *flags):
    source = kw.write_input(folder / "in.h5", data)
    return kw.read_datasets(solver.heat.solve(source, folder / "out.h5", "-t", 1, *flags))


@pytest.mark.parametrize(
    ("backend", "case"), runs_on(cpu=cases.HEAT, gpu=cases.HEAT, emulated=[FOCI, WALLS]), ids=str
)
def test_a_case_gives_the_results_of_the_class(solver, case, tmp_path):
    case.check(solver.heat.solve(case.input, tmp_path / "out.h5", "-t", 1, *case.flags))


@pytest.mark.parametrize(
    ("backend", "case"),
    runs_on(cpu=[c for c in cases.HEAT if "tiny" not in str(c)], gpu=cases.HEAT),
    ids=str,
)
def test_a_case_gives_them_on_two_ranks(solver, case, tmp_path):
    output = on_ranks(solver.heat, 2).solve(case.input, tmp_path / "out.h5", "-t", 1, *case.flags)
    case.check(output)


@pytest.mark.parametrize("backend", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_planes_that_stay_in_clusters_follow_the_reference(solver, tmp_path):
    data = hp.head((16, 12, 5)) | hp.protocol((2, 0.05, 1), (1, 0.2, 0))
    data |= {"perfusion_coeff": None, "blood_ambient_temperature": None}
    found = run(solver, tmp_path, data, *hp.ALL_FLAGS, "--clusters", "on")
    data = {name: values for name, values in data.items() if values is not None}
    hp.assert_agree(found, heat_reference.solve(data), 37, 1e-5, 1e-4)


@pytest.mark.parametrize("case", [FOCI, WALLS], ids=str)
def test_the_reference_gives_the_results_of_the_class(case):
    data, expected = kw.read_datasets(case.input), kw.read_datasets(case.expected)
    hp.assert_agree(heat_reference.solve(data), expected, data["T0"], 1e-9, 1e-9)


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=SEEDS, gpu=SEEDS[:12]))
def test_a_random_problem_follows_the_reference(solver, seed, tmp_path):
    data = hp.random_problem(seed)
    slabs = min(1 + seed % 3, data["Nz"] if data["Nz"] > 1 else data["Ny"])
    storage = ("-c", 1) if seed % 4 == 0 else ()
    found = run(solver, tmp_path, data, *hp.ALL_FLAGS, "--slabs", slabs, *storage)
    hp.assert_agree(found, heat_reference.solve(data), data["T0"], 1e-5, 1e-4)


@pytest.mark.parametrize("boundary", [0, 1, 2])
def test_a_basis_function_decays_and_is_driven_exactly_at_any_step(heat, boundary):
    size, numbers, spacing = (12, 9, 7), (3, 2, 1), 1e-3
    pattern, squares = 1.0, 0.0
    for j, points, m in zip(np.ogrid[:7, :9, :12][::-1], size, numbers, strict=True):
        angle = np.pi * (2 * m / points, m / (points - 1), (m + 1) / (points + 1))[boundary]
        pattern = pattern * (np.sin(angle * (j + 1)) if boundary == 2 else np.cos(angle * j))
        squares += (angle / spacing) ** 2
    rest = 0.0 if boundary == 2 else 37.0
    data = hp.grid(size, spacing) | hp.SOFT_TISSUE | hp.protocol((1, 7.0, 1), (3, 0.5, 1))
    data |= {"perfusion_coeff": 0.02, "blood_ambient_temperature": rest}
    data |= {"boundary_condition": boundary, "T0": rest + 5 * pattern, "Q": 4e6 * 0.7 * pattern}
    rate = 0.5 / 4e6 * squares + 0.02
    amplitude = 5 * np.exp(-8.5 * rate) - 0.7 * np.expm1(-8.5 * rate) / rate
    np.testing.assert_allclose(heat(data)["T_final"], rest + amplitude * pattern, atol=2e-5, rtol=0)


@pytest.mark.parametrize("size", [(40, 40), (40, 40, 40)])
def test_a_gaussian_spreads_and_is_washed_out(heat, size):
    data = hp.grid(size) | hp.SOFT_TISSUE | hp.protocol((2, 10.0, 0))
    squares, variance = hp.squared_distance(data), 2.5e-3**2
    data |= {"T0": 37 + 8 * np.exp(-squares / (2 * variance))}
    data |= {"perfusion_coeff": 0.01, "blood_ambient_temperature": 37.0}
    wide = variance + 2 * 0.5 / 4e6 * 20
    rise = 8 * (variance / wide) ** (len(size) / 2) * np.exp(-squares / (2 * wide) - 0.01 * 20)
    np.testing.assert_allclose(heat(data)["T_final"], 37 + rise, atol=1e-5, rtol=0)


def test_a_gaussian_source_raises_its_centre(heat):
    data = hp.grid((40, 40, 40)) | hp.SOFT_TISSUE | hp.protocol((4, 5.0, 1)) | {"T0": 37.0}
    diffusivity, width = 0.5 / 4e6, 2.5e-3
    data["Q"] = 4e6 * 0.5 * np.exp(-hp.squared_distance(data) / (2 * width**2))
    rise = 0.5 * width**2 / diffusivity * (1 - width / np.sqrt(width**2 + 2 * diffusivity * 20))
    assert heat(data)["T_max"][20, 20, 20] - 37 == pytest.approx(rise, rel=1e-5)


def test_a_medium_without_perfusion_keeps_all_its_heat(heat):
    data = hp.head() | hp.protocol((30, 0.1, 1), (10, 0.5, 0))
    data |= {"perfusion_coeff": None, "blood_ambient_temperature": None}
    stored = (heat(data)["T_final"] - 37.0) * data["density"] * data["specific_heat"]
    assert stored.sum() == pytest.approx(3 * data["Q"].sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("degrees", "dose"), [(44, 2), (43, 1), (41, 1 / 16), (36.9, 0), (51, 256)]
)
def test_a_minute_at_one_temperature_gives_its_dose_and_lesion(heat, degrees, dose):
    data = hp.grid((4, 3, 2)) | hp.SOFT_TISSUE | hp.protocol((6, 10.0, 0)) | {"T0": float(degrees)}
    found = heat(data, "--cem43", "--lesion")
    np.testing.assert_allclose(found["cem43"], dose, rtol=1e-6)
    assert (found["lesion_map"] == (dose >= 240)).all()
    assert found["lesion_size"].item() == pytest.approx(24e-9 * (dose >= 240), abs=1e-14)


@pytest.mark.parametrize("steps", [1, 50, 500])
@pytest.mark.parametrize(("seconds", "degrees"), [(50, 40.0327), (100, 38.8394)])
def test_blood_cools_a_uniform_medium_however_the_time_is_cut(heat, steps, seconds, degrees):
    data = hp.grid((8, 8, 8)) | hp.SOFT_TISSUE | hp.protocol((steps, seconds / steps, 0))
    data |= {"T0": 42.0, "perfusion_coeff": 0.01, "blood_ambient_temperature": 37.0}
    np.testing.assert_allclose(heat(data)["T_final"], degrees, atol=5e-5, rtol=0)


def test_uniform_heating_gives_the_same_dose_as_one_run_or_two(heat):
    data = hp.grid((8, 8, 8)) | hp.SOFT_TISSUE | {"T0": 43.0, "Q": 4e5}
    first = heat(data | hp.protocol((20, 1.0, 1)))
    carried = {"T0": first["T_final"], "cem43_initial": first["cem43"]}
    for changes in (
        hp.protocol((20, 1.0, 1), (40, 1.0, 0.25)),
        carried | hp.protocol((40, 1.0, 0.25)),
    ):
        found = heat(data | changes)
        np.testing.assert_allclose(found["T_final"], 46, atol=2e-5, rtol=0)
        np.testing.assert_allclose(found["cem43"], 4.6273, atol=5e-5, rtol=0)


def test_a_hundred_thousand_small_steps_lose_nothing(heat):
    """Each step adds less than the rounding of the temperature, and of the dose."""
    data = hp.grid((4, 2)) | {"thermal_conductivity": 0.0, "density": 1e3, "specific_heat": 4e3}
    start = np.array([[[20, 38, 41, 45]] * 2], float)
    data |= hp.protocol((100_000, 2e-3, 1)) | {"T0": start, "Q": 1e3, "cem43_initial": 0.25}
    found = heat(data)
    rises = 1e3 / 4e6 * np.float32(2e-3).item() * np.arange(1, 100_001)
    np.testing.assert_allclose(found["T_final"], start + rises[-1], atol=4e-6, rtol=0)
    gains = heat_reference.dose_rate(start[..., None] + rises).sum(axis=-1) * 2e-3 / 60
    np.testing.assert_allclose(found["cem43"] - 0.25, gains, rtol=2e-5)


def pulses(count, interval, power, cooling=5):
    train = (1, 0.1 * interval, 1), (1, 0.9 * interval, 0), (cooling, 1.0, 0)
    return hp.head(power=power) | hp.protocol(*train, repeats=[(1, 2, count)])


def two_foci_in_cold_water():
    """The first focus cools while the second is heated, so peaks fall within jumps."""
    data = hp.head(power=3e7)
    data |= {
        "Q_2": np.roll(data["Q"], 4, axis=2),
        "T0": np.where(data["perfusion_coeff"], 37.0, 22.0),
    }
    segments = [
        (steps, 0.01, scale, focus) for focus in (1, 2) for steps, scale in ((1, 1), (2, 0))
    ]
    repeats = [(1, 2, 300), (3, 4, 500), (1, 5, 2)]
    return data | hp.protocol(*segments, (3, 1.0, 0, 1), repeats=repeats)


def repeated_trains():
    """What is repeated is itself a short train and a pause."""
    segments = (1, 0.05, 1), (1, 0.05, 0), (2, 0.2, 0)
    return hp.head(power=4e7) | hp.protocol(*segments, repeats=[(1, 2, 3), (1, 3, 200)])


TRAINS = {
    "400 at 5 Hz": (pulses(400, 0.2, 4e7), 0.45),
    "8000 at 100 Hz": (pulses(8000, 0.01, 4e7), 0.06),
    "ablation": (pulses(2000, 0.01, 4e8), 0.12),
    "two foci": (two_foci_in_cold_water(), 0.35),
    "trains": (repeated_trains(), 0.6),
}


@pytest.mark.parametrize(("backend", "name"), runs_on(cpu=TRAINS, gpu=TRAINS))
def test_jumps_give_the_results_of_plain_steps_for_a_part_of_the_work(solver, name, tmp_path):
    data, share = TRAINS[name]
    plain = run(solver, tmp_path, data, *hp.ALL_FLAGS)
    done = solver.heat.run(
        "-i", tmp_path / "in.h5", "-o", tmp_path / "jumped.h5", *hp.ALL_FLAGS, "-t", 1, "--jumps"
    )
    work = int(done.stdout.split("took the work of ")[1].split()[0])
    print(f"{work} for {plain['Nt'].item()}")
    assert work <= share * plain["Nt"].item()
    hp.assert_agree(kw.read_datasets(tmp_path / "jumped.h5"), plain, data["T0"], 1e-3, 1e-2)


@pytest.mark.parametrize("backend", ["emulated"])
def test_the_kernels_of_jumps_and_carried_sums_run_on_slabs(solver, tmp_path):
    data = hp.head((6, 8)) | hp.protocol((1, 2e-3, 1), (1100, 2e-3, 0), repeats=[(1, 1, 300)])
    found = run(solver, tmp_path, data, *hp.ALL_FLAGS, "--jumps", "--slabs", 2)
    hp.assert_agree(found, heat_reference.solve(data), 37, 1e-3, 1e-2)


@pytest.mark.parametrize(
    ("ranks", "flags", "steps"), [(1, (), 500), (2, (), 700), (1, ("--jumps", "--slabs", 3), 20)]
)
@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_run_in_legs_gives_the_same_bits(solver, ranks, flags, steps, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", pulses(520, 0.01, 2e8, 30) | {"cem43_initial": 0.1})
    solver, flags = on_ranks(solver.heat, ranks), (*hp.ALL_FLAGS, "-t", 1, *flags)
    whole = solver.solve(source, tmp_path / "whole.h5", *flags)
    checkpoint, stops = tmp_path / "saved.h5", []
    flags += ("--checkpoint_file", checkpoint, "--checkpoint_timesteps", steps)
    while not stops or stops[-1]:
        solver.solve(source, tmp_path / "out.h5", *flags)
        stops.append(legs.saved_steps(checkpoint))
    assert len(stops) > 1
    legs.assert_same_bits(tmp_path / "out.h5", whole)
    assert (
        "already the result" in solver.run("-i", source, "-o", tmp_path / "out.h5", *flags).stdout
    )


def test_a_signal_saves_a_checkpoint_that_no_other_run_takes(sonotile, tmp_path):
    data = hp.head() | hp.protocol((10**9, 1e-3, 1e-3))
    source, checkpoint = kw.write_input(tmp_path / "in.h5", data), tmp_path / "saved.h5"
    solver, flags = sonotile.on("cpu").heat, ("-t", 1, "--checkpoint_file", checkpoint)
    with legs.started(solver, "-i", source, "-o", tmp_path / "out.h5", *flags) as process:
        legs.wait_until(lambda: legs.unfinished(tmp_path / "out.h5"), process)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    assert legs.saved_steps(checkpoint) > 0
    assert "T_final" not in kw.read_datasets(tmp_path / "out.h5")
    for name, part in (("Q", "sources"), ("density", "medium"), ("segment_dt", "sources")):
        other = kw.write_input(tmp_path / "other.h5", data | {name: 1.01 * data[name]})
        assert f"differ in their {part}" in solver.refuse(other, tmp_path / "new.h5", *flags)


def test_fields_in_any_storage_give_the_same_bits(sonotile, tmp_path):
    solver = sonotile.on("cpu").heat
    plain = solver.solve(WALLS.input, tmp_path / "plain.h5", "-t", 1)
    with h5py.File(WALLS.input) as source, h5py.File(tmp_path / "in.h5", "w") as copy:
        copy.attrs.update(source.attrs)
        for name, dataset in source.items():
            values = dataset[()].astype(float).squeeze()
            copy.create_dataset(name, data=values, compression="gzip" if values.ndim else None)
    legs.assert_same_bits(solver.solve(tmp_path / "in.h5", tmp_path / "out.h5", "-t", 1), plain)


def test_the_variables_of_waves_leave_heat_alone(sonotile, tmp_path):
    solver = sonotile.on("cpu").with_env(SONOTILE_STEADY=1, SONOTILE_P_AMP=1).heat
    WALLS.check(solver.solve(WALLS.input, tmp_path / "out.h5", "-t", 1, *WALLS.flags))


def test_check_describes_a_run_without_making_it(sonotile):
    found = json.loads(sonotile.run("check", FOCI.input, "--T_raw", "--lesion", "--json").stdout)
    expected = kw.read_datasets(FOCI.expected)
    assert (found["grid"], found["steps"]) == ([19, 13, 23], expected["Nt"].item())
    assert found["results"] == ["lesion_map", "T"]
    assert found["output_bytes"] == 4 * (19 * 13 * 23 + expected["T"].size + found["steps"])
    for name in ("t_end", "diffusion_coeff_ref", "perfusion_coeff_ref"):
        assert found[name] == pytest.approx(expected[name].item(), rel=1e-6, abs=0)
    assert "insulating faces" in sonotile.run("check", WALLS.input).stdout
    local = sonotile.run("check", WALLS.input, "--decomposition", "local", "--slabs", 2)
    assert local.returncode == 0
    assert "heat takes exact slabs" in local.stderr


def test_plot_draws_an_input_and_an_output(sonotile, tmp_path):
    output = sonotile.on("cpu").heat.solve(WALLS.input, tmp_path / "out.h5", *WALLS.flags, "--xdmf")
    assert 'Name="cem43"' in (tmp_path / "out.xdmf").read_text()
    for source in (WALLS.input, output):
        done = sonotile.run("plot", source, "-o", tmp_path / f"{source.stem}.png")
        assert done.returncode == 0, done.stderr
        assert (tmp_path / f"{source.stem}.png").stat().st_size > 10_000


def test_a_series_comes_with_its_times(sonotile, tmp_path):
    data = hp.head((6, 8)) | hp.protocol((1, 0.02, 1), (2, 0.09, 0), (1, 1, 0), repeats=[(1, 2, 2)])
    source = kw.write_input(tmp_path / "in.h5", data)
    output = sonotile.on("cpu").heat.solve(source, tmp_path / "out.h5", "--T_raw")
    times = kw.read_datasets(output)["t"]
    np.testing.assert_allclose(times.ravel(), [0.02, 0.11, 0.2, 0.22, 0.31, 0.4, 1.4], rtol=1e-6)
    assert sonotile.run("plot", output, "-o", tmp_path / "out.svg").returncode == 0
    assert "Time (s)" in (tmp_path / "out.svg").read_text()
