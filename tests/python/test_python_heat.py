"""`sonotile.heat` gives a file's results if asked, and by default accurate ones."""

import _thread
import os
import sys
import threading

import h5py
import numpy as np
import pytest

import heat_problems as hp
import heat_reference
import kwave_file as kw
import sonotile as st
from harness import PACKAGES, runs_on
from installation import call
from python_problems import assert_same_bits, gaussian, mask_at, on_real_backends, on_the_cpu
from split import MPI_SETTINGS, mpirun

pytestmark = pytest.mark.usefixtures("library")
GRID = st.Grid((8, 8, 8), 1e-3)


def heat(data, **options):
    return st.heat(**(hp.arguments(st, data) | {"threads": 1} | options))


def as_in_a_file(result):
    return {name: np.asarray(values).T for name, values in result.items()}


def sensor_mask(data):
    """The file's sensors as a mask, and the file with them in the order of that mask."""
    numbers = np.arange(np.prod(kw.field_shape(data))).reshape(kw.field_shape(data))
    numbers = hp.from_file(numbers, data).astype(int) + 1
    mask = np.isin(numbers, data["sensor_mask_index"])
    return mask, data | {"sensor_mask_index": numbers[mask]}


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=range(30), gpu=range(6)))
def test_asked_substeps_are_those_of_the_reference(seed):
    mask, data = sensor_mask(hp.random_problem(seed))
    substeps = 1 + seed % 3
    found = heat(data, substeps=substeps, sensors=mask, slabs=1 + seed % 2)
    hp.assert_agree(
        as_in_a_file(found), heat_reference.solve(data, substeps), data["T0"], 1e-5, 1e-4
    )
    segments = heat_reference.segment_order(data)
    lengths = np.repeat(data["segment_dt"][segments], np.take(data["segment_steps"], segments))
    np.testing.assert_allclose(found.t, np.cumsum(lengths))


def hot_spot():
    data = hp.grid((24, 20)) | hp.SOFT_TISSUE | hp.protocol((1, 30.0, 0))
    start = 37 + 10 * np.exp(-hp.squared_distance(data) / (2 * 1.5e-3**2))
    return data | {"T0": start, "sensor_mask_index": [250]}


def speckled():
    """Its finest patterns hardly diffuse, and halving a long substep barely changes them."""
    data = hp.grid((16, 12), 0.25e-3) | hp.protocol((4, 0.37, 1), (1, 2.0, 0))
    labels = np.random.default_rng(1).integers(4, size=kw.field_shape(data))
    data |= {name: np.array(values, float)[labels] for name, values in hp.HEAD.items()}
    data["Q"] = 2e7 * (labels == 2) * np.exp(-hp.squared_distance(data) / (2 * 1e-3**2))
    return data | {"T0": 37.0, "blood_ambient_temperature": 37.0, "sensor_mask_index": [105]}


def one_cell():
    """It cools well within a step, and much of its dose falls there."""
    data = hp.grid((24, 20), 0.5e-3) | hp.SOFT_TISSUE | hp.protocol((4, 0.08, 1), (2, 1.0, 0))
    return data | {
        "Q": 6e7 * (hp.squared_distance(data) == 0),
        "T0": 37.0,
        "sensor_mask_index": [253],
    }


FLAT = hp.head((12, 20))
LONG_STEPS = {
    "one step on and one off": FLAT | hp.protocol((1, 10.0, 0.1), (1, 20.0, 0)),
    "ablation": FLAT | hp.protocol((2, 1.0, 1.5), (4, 1.0, 0)),
    "pulses": FLAT | hp.protocol((1, 0.02, 1), (1, 0.18, 0), (4, 1.0, 0), repeats=[(1, 2, 150)]),
    "strong perfusion": FLAT
    | {"perfusion_coeff": 100 * FLAT["perfusion_coeff"]}
    | hp.protocol((2, 5.0, 0.2)),
    "poor reference": FLAT | {"diffusion_coeff_ref": 2e-8} | hp.protocol((5, 1.0, 0.2)),
    "hot spot": hot_spot(),
    "speckled": speckled(),
    "one cell": one_cell(),
}


@on_real_backends
@pytest.mark.parametrize("name", LONG_STEPS)
def test_long_steps_are_cut_until_they_are_accurate(name):
    mask, data = sensor_mask(LONG_STEPS[name])
    found = heat(data, sensors=mask)
    print(found.substeps)
    spectral = np.size(data["density"]) == 1
    fine = heat(data, sensors=mask, substeps=20 * max(found.substeps), spectral=spectral)
    rise = np.abs(fine.T_max - hp.from_file(data["T0"], data)).max()
    rise = max(rise, np.abs(fine.T_final - hp.from_file(data["T0"], data)).max())
    for result in ("T_final", "T_max", "T"):
        assert np.abs(found[result] - fine[result]).max() < 0.02 * rise
    assert found.cem43.max() == pytest.approx(fine.cem43.max(), rel=0.05)


@on_real_backends
def test_short_steps_are_made_as_given():
    data = hp.head(power=4e6) | hp.protocol((40, 0.02, 1), (40, 0.05, 0))
    found = heat(data)
    assert found.substeps == (1, 1)
    assert_same_bits(found, heat(data, substeps=1, spectral=False))


@on_the_cpu
def test_true_air_is_refused_by_name_and_an_insulator_is_not():
    data = hp.with_air(FLAT) | hp.protocol((3, 2.0, 0.1))
    with pytest.raises(ValueError, match=r"over 1000 substeps to be stable.*air"):
        heat(data | hp.protocol((3, 20.0, 0.1)))
    with pytest.raises(st.DivergenceError, match="unstable"):
        heat(data, substeps=1)
    air = data["density"] < 10
    insulator = {"thermal_conductivity": 0, "density": 1000, "specific_heat": 4178}
    found = heat(data | {name: np.where(air, v, data[name]) for name, v in insulator.items()})
    assert 37.5 < found.T_max.max() < 45


@on_real_backends
@pytest.mark.parametrize("size", [(12, 10, 8), (90, 70)])
def test_no_heat_crosses_the_faces_of_a_heterogeneous_tissue(size):
    """The small grid is mirrored whole, and the large one only as far as heat goes."""
    data = hp.head(size) | hp.protocol((20, 0.25, 1))
    corner = [-(data[f"N{a}"] // 2) for a in "xyz"]
    data["Q"] = 4e6 * np.exp(-hp.squared_distance(data, corner) / (2 * 1.5e-3**2))
    found = heat(data, boundary="insulating", substeps=1)
    widths = [(0, max(points - 2, 0)) for points in kw.field_shape(data)]
    mirrored = {n: np.pad(v, widths, "reflect") for n, v in data.items() if np.ndim(v) == 3}
    mirrored |= hp.grid([2 * points - 2 for points in size], 0.5e-3)
    kept = tuple(slice(points) for points in kw.field_shape(data))
    expected = {n: v[kept] for n, v in heat_reference.solve(data | mirrored).items() if n != "T"}
    hp.assert_agree(as_in_a_file(found), expected, 37, 1e-3, 1e-2)
    assert found.T_max[-1].max() - 37 < 0.1 * (heat(data).T_max[-1].max() - 37)


@on_the_cpu
def test_the_defaults_give_the_known_values_of_a_uniform_tissue():
    perfused = st.Tissue(**hp.SOFT_TISSUE, perfusion_coeff=0.01, blood_ambient_temperature=37)
    cooled = st.heat(
        GRID, perfused, 0, st.Protocol(2, 50, 0), 42, "T", sensors=mask_at(GRID, (1, 2, 3))
    )
    np.testing.assert_allclose(cooled.T, [[40.0327, 38.8394]], atol=5e-5, rtol=0)
    heated = st.heat(GRID, st.Tissue(0.5, 1000, 4000), 4e5, st.Protocol([20, 40], 1, [1, 0.25]), 43)
    np.testing.assert_allclose(heated.T_final, 46, atol=2e-5, rtol=0)
    np.testing.assert_allclose(heated.cem43, 4.6273, atol=5e-5, rtol=0)


@on_the_cpu
def test_a_line_has_only_its_two_ends_as_faces():
    grid, wave = st.Grid([15], 1e-3), np.sin(np.pi * np.arange(1, 16) / 16)
    tissue, protocol = st.Tissue(diffusion_coeff=1e-7), st.Protocol(1, 100, 0)
    found = st.heat(grid, tissue, None, protocol, 30 * wave, "T_final", "conducting")
    np.testing.assert_allclose(
        found.T_final, 30 * wave * np.exp(-10 * (np.pi / 16) ** 2), rtol=1e-5
    )


@on_the_cpu
def test_labels_and_pulses_spell_the_same_problem():
    data = FLAT | hp.protocol((1, 0.02, 1), (1, 0.18, 0), (3, 2.5 / 3, 0), repeats=[(1, 2, 5)])
    labels = np.searchsorted(sorted(hp.HEAD["density"]), hp.from_file(data["density"], data))
    table = [
        {n: values[i] for n, values in hp.HEAD.items()} for i in np.argsort(hp.HEAD["density"])
    ]
    del table[0]["perfusion_coeff"]
    tissue = st.Tissue.from_labels(labels, table, blood_ambient_temperature=37)
    protocol = st.Protocol.pulses(0.02, 0.2, 5, cooling=2.5)
    assert protocol.duration == pytest.approx(3.5)
    assert (tissue.blood_ambient_temperature, tissue.diffusion_coeff) == (37, None)
    assert_same_bits(heat(data, tissue=tissue, protocol=protocol), heat(data))


@on_the_cpu
@pytest.mark.parametrize(("on", "interval", "count"), [(20, 620, 2), (600, 600, 1), (1.1, 2.1, 3)])
def test_long_pulses_and_pauses_take_steps_of_a_second(on, interval, count):
    mask, data = sensor_mask(hp.head((8, 12), 4e6 if on < 100 else 5e5) | hp.protocol((1, 1, 1)))
    found = heat(data, protocol=st.Protocol.pulses(on, interval, count), sensors=mask)
    assert len(found.t) == count * (np.ceil(on) + round(interval - on))
    assert found.t[-1] == pytest.approx(count * interval)
    assert found.t[found.T.max(axis=0).argmax()] == pytest.approx((count - 1) * interval + on)


@on_the_cpu
def test_maps_of_heat_may_be_stacked():
    maps, protocol = (
        [1e6 * gaussian(GRID, 1), 2e6 * gaussian(GRID, 2)],
        st.Protocol(1, 1, 1, [0, 1]),
    )
    stacked = heat_with(Q=np.stack(maps), protocol=protocol)
    assert_same_bits(stacked, heat_with(Q=maps, protocol=protocol))


@on_real_backends
def test_a_steady_field_heats_and_the_result_is_drawn_and_saved(solver, tmp_path):
    grid = st.Grid((48, 40), 0.5e-3)
    sim = st.Simulation(grid, st.Medium(1500, alpha_coeff=4), output="device")
    field = sim.steady(
        st.PressureSource(st.Arc((-9e-3, 0), 10e-3, 12e-3, (0, 0)), 3e6), 500e3, 1e-2
    )
    tissue, protocol = st.Tissue(**hp.SOFT_TISSUE), st.Protocol(1, 0.01, 1)
    found = st.heat(grid, tissue, field, protocol, record=["T_max", "lesion"], output="device")
    assert isinstance(found.T_max, st.DeviceArray) == ("GPU" in sim.hardware.split()[0])
    rise = np.asarray(found.T_max).max() - 37
    assert rise == pytest.approx(np.asarray(field.Q).max() * 0.01 / 4e6, rel=0.02)
    assert (found.lesion_size, np.asarray(found.lesion).max()) == (0, 0)
    assert len(found.plot().axes) == 2
    found.save(tmp_path / "heat.h5")
    with h5py.File(tmp_path / "heat.h5") as file:
        np.testing.assert_array_equal(file["T_max"], np.asarray(found.T_max))
    assert "result.plot().savefig" in solver.run("plot", tmp_path / "heat.h5").stderr


@pytest.mark.parametrize("backend", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_results_on_the_device_feed_the_next_run():
    data = hp.head((6, 8)) | hp.protocol((2, 0.05, 1)) | {"boundary_condition": 1}
    first = heat(data, output="device")
    assert isinstance(first.T_final, st.DeviceArray)
    on_device = heat(data, T0=first.T_final, cem43_initial=first.cem43, slabs=2)
    on_cpu = heat(data, T0=first.T_final, cem43_initial=first.cem43, backend="cpu")
    hp.assert_agree(on_device, on_cpu, 37, 1e-5, 1e-4)


@on_the_cpu
def test_ctrl_c_stops_a_run():
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        heat(FLAT | hp.protocol((10**10, 1e-3, 0)))


@on_the_cpu
def test_ranks_share_a_run(solver):
    pytest.importorskip("mpi4py")
    script = """if True:
        import numpy as np, sonotile as st, heat_problems as hp
        from mpi4py import MPI
        data = hp.head((12, 20)) | hp.protocol((1, 0.02, 1), (1, 0.18, 0), repeats=[(1, 2, 150)])
        arguments = hp.arguments(st, data | {"boundary_condition": 1})
        mask = hp.from_file(data["Q"], data) > 1e7
        shared = st.heat(**arguments, sensors=mask, threads=1, comm=MPI.COMM_WORLD)
        alone = st.heat(**arguments, sensors=mask, threads=1)
        agree = all(np.allclose(shared[name], alone[name], 1e-4) for name in alone)
        print("ranks" in shared.hardware and agree)
    """
    folders = PACKAGES, os.path.dirname(hp.__file__), os.path.dirname(kw.__file__)
    env = solver.with_env(PYTHONPATH=os.pathsep.join(map(str, folders)), **MPI_SETTINGS).env
    assert (
        call(mpirun("openmpi"), "-n", "2", sys.executable, "-c", script, env=env).count("True") == 2
    )


def heat_with(**changes):
    given = {
        "grid": GRID,
        "tissue": st.Tissue(0.5, 1e3, 4e3),
        "Q": 1e5,
        "protocol": st.Protocol(1, 1, 1),
    }
    return st.heat(**(given | changes))


def perfused(rate=0.01, blood=37):
    return st.Tissue(0.5, 1e3, 4e3, perfusion_coeff=rate, blood_ambient_temperature=blood)


FAULTS = {
    "T0 has the value 310.15; .* Celsius": lambda: heat_with(T0=310.15),
    "T0 has the value -300; .* absolute zero": lambda: heat_with(T0=-300),
    "blood_ambient_temperature has the value 310": lambda: perfused(blood=310),
    "density has the value 1.04; .* kg/m": lambda: st.Tissue(0.51, 1.04, 3630),
    "specific_heat has the value 3.63": lambda: st.Tissue(0.51, 1040, 3.63),
    "thermal_conductivity has the value 510": lambda: st.Tissue(510, 1040, 3630),
    "diffusion_coeff has the value 0.14": lambda: st.Tissue(diffusion_coeff=0.14),
    "perfusion_coeff has the value 559; .* ml/min/kg": lambda: perfused(559),
    "spacing has the value 0.5; .* metres": lambda: heat_with(grid=st.Grid((8, 8), 0.5)),
    r"Q has the shape \(2, 8, 8\)": lambda: heat_with(
        Q=np.ones((2, 8, 8)), protocol=st.Protocol(1, 1, 1, [0, 1])
    ),
    "spectral must be True": lambda: heat_with(spectral="yes"),
    "density is missing": lambda: st.Tissue(0.5),
    "specific_heat is -1": lambda: st.Tissue(0.5, 1e3, -1),
    "diffusion_coeff_ref is -1": lambda: st.Tissue(diffusion_coeff=1e-7, diffusion_coeff_ref=-1),
    "blood_ambient_temperature is missing": lambda: st.Tissue(0.5, 1e3, 4e3, perfusion_coeff=0.01),
    "at label 1: density is missing": lambda: st.Tissue.from_labels([0], [{"density": 1}, {}]),
    "dt is 0 at entry 1": lambda: st.Protocol(1, [1, 0], 1),
    "steps is 1.5": lambda: st.Protocol(1.5, 1, 1),
    "dt has 2 values, but steps has 3": lambda: st.Protocol([1, 1, 1], [1, 1], 1),
    r"repeats has the row \(1, 2, 5\)": lambda: st.Protocol([1, 1], 1, 1, repeats=[(1, 2, 5)]),
    "Q_index is -1": lambda: st.Protocol(1, 1, 1, -1),
    "duration is 0.3": lambda: st.Protocol.pulses(0.3, 0.2, 5),
    r"map 1 \(Q_index\), but Q has 1": lambda: heat_with(protocol=st.Protocol(1, 1, 1, 1)),
    r"Q has the shape \(8, 8\)": lambda: heat_with(Q=np.ones((8, 8))),
    r"Q\[1\] is nan": lambda: heat_with(Q=[0, np.nan * gaussian(GRID, 1)]),
    "T0 is inf": lambda: heat_with(T0=np.inf),
    "density is missing; Q": lambda: heat_with(tissue=st.Tissue(diffusion_coeff=1e-7)),
    "record has 'T_min'": lambda: heat_with(record="T_min"),
    "needs sensors": lambda: heat_with(record="T"),
    "boundary is 'open'": lambda: heat_with(boundary="open"),
    "no argument 'substep'": lambda: heat_with(substep=1),
    "substeps is 0": lambda: heat_with(substeps=0),
    "substeps is 'many'": lambda: heat_with(substeps="many"),
    "axisymmetric": lambda: heat_with(grid=st.Grid((8, 8), 1e-3, axisymmetric=True)),
    "density is a map": lambda: heat_with(
        tissue=st.Tissue(0.5, 1e3 + gaussian(GRID, 1), 4e3), boundary="conducting"
    ),
    "tissue must be a sonotile.Tissue": lambda: heat_with(tissue=st.Medium(1500)),
    "sensors must be a boolean mask": lambda: heat_with(sensors=st.Point((0, 0, 0))),
}


@on_the_cpu
@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_argument_is_named(message):
    with pytest.raises((ValueError, TypeError), match=message):
        FAULTS[message]()


DOUBTS = {
    "T0 has the value 98.6": lambda: heat_with(T0=98.6),
    "perfusion_coeff has the value 0.56": lambda: heat_with(tissue=perfused(0.56)),
    "spacing has the value 0.05": lambda: heat_with(grid=st.Grid((8, 8), 0.05)),
    "reaches 137 .* boiling is not modelled;": lambda: heat_with(Q=4e8),
    "reaches 2037 .* rate stops growing": lambda: heat_with(Q=8e9, record="cem43", substeps=1),
}


@on_the_cpu
@pytest.mark.parametrize("message", DOUBTS)
def test_a_doubtful_value_gives_a_warning(message):
    with pytest.warns(st.SonotileWarning, match=message):
        DOUBTS[message]()


@on_the_cpu
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [(0.026, 1.2, 1005), (0.6, 1000, 4178), (0.21, 911, 2348)])
def test_air_water_and_fat_pass_without_a_warning(values):
    found = heat_with(tissue=st.Tissue(*values), Q=values[1] * values[2], T0=20)
    np.testing.assert_allclose(found.T_final, 21, rtol=1e-5)
