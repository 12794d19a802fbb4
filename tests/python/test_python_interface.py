"""The Python interface gives a k-Wave file's results, from any array, as often as it is asked."""

import json
import os
import pickle
import subprocess
import sys

import h5py
import numpy as np
import pytest

import kwave_file as kw
import reference
import sonotile as st
from harness import PACKAGES, REPOSITORY, runs_on
from python_problems import (
    WATER,
    assert_same_bits,
    error_of,
    gaussian,
    mask_at,
    on_real_backends,
    on_the_cpu,
    points_of,
)
from split import on_ranks

pytestmark = pytest.mark.usefixtures("library")
MEASURES = ("rms", "max", "min", "max_all", "min_all", "final")
RECORD = ["p", "u", "u_non_staggered"] + [f"{q}_{m}" for q in "pu" for m in MEASURES]
MODES = {"dirichlet": 0, "additive-no-correction": 1, "additive": 2}


class RandomShot:
    """A shot, and the file that k-Wave's toolbox would write for it, made here with NumPy."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        dimensions = (3, 2, 2, 1)[seed % 4]
        shape = rng.integers(6, 11, dimensions) * (3 if dimensions == 1 else 1)
        pml = None if seed % 5 == 4 else rng.choice([0, 2, 3], dimensions)
        self.grid = st.Grid(shape, 1e-3, pml, axisymmetric=seed % 8 == 2)
        self.steps, self.start = 12, int(rng.integers(3))

        def material(low, high):
            choices = (low, rng.choice([low, high], shape), rng.uniform(low, high, shape))
            return choices[rng.integers(3)]

        maps = {"sound_speed": material(1500, 1800), "density": material(1000, 1300)}
        maps |= {"alpha_coeff": material(0.5, 2)} | ({"BonA": material(5, 7)} if seed % 3 else {})
        power = 2 if self.grid.axisymmetric else rng.choice([1.4, 2])
        self.medium = st.Medium(
            **maps, alpha_power=power, alpha_mode=["full", "no_dispersion"][seed % 2]
        )
        self.dt, self.speed = 1e-7, np.broadcast_to(maps["sound_speed"], shape)
        self.sensors = self.random_mask()
        self.data = self.file_of_medium(maps) | {"sensor_mask_index": self.indices(self.sensors)}
        self.sources = [self.drive("p"), self.drive("ux")]
        if rng.random() < 0.5:
            p0 = 1e5 * rng.normal(size=shape)
            self.sources.append(st.InitialPressure(p0))
            self.data |= kw.initial_pressure(self.padded(p0, "constant"))

    def random_mask(self):
        mask = self.rng.random(self.grid.shape) < 0.05
        mask.flat[[1, -2]] = True
        return mask

    def padded(self, values, mode="edge"):
        if np.ndim(values) == 0:
            return float(values)
        around = zip(self.grid.interior, self.grid.padded_shape, strict=True)
        values = np.pad(values, [(s.start, n - s.stop) for s, n in around], mode).T
        return values.reshape((1,) * (3 - values.ndim) + values.shape).astype(float)

    def indices(self, mask):
        points = np.argwhere(mask) + [s.start for s in self.grid.interior]
        return 1 + np.ravel_multi_index(points.T, self.grid.padded_shape, order="F")

    def file_of_medium(self, maps):
        grid, flat = self.grid, (self.grid.ndim == 1)
        data = kw.problem(grid.padded_shape + (1,) * flat, self.steps, grid.pml + (0,) * flat)
        data |= {
            "dt": self.dt,
            "c0": self.padded(maps["sound_speed"]),
            "c_ref": 1.0 * self.speed.max(),
        }
        data |= {"absorbing_flag": 1 + grid.axisymmetric, "alpha_power": self.medium.alpha_power}
        data |= {name: self.padded(maps.get(name, 0)) for name in ("alpha_coeff", "BonA")}
        data |= {"nonlinear_flag": int("BonA" in maps), "axisymmetric_flag": int(grid.axisymmetric)}
        data |= kw.density(self.padded(maps["density"]), kw.axes_of(data))
        for axis, a in enumerate("xyz"[: grid.ndim]):
            if np.ndim(data["rho0"]) and (grid.pml[axis] or (grid.axisymmetric and axis == 1)):
                last = (slice(None),) * (2 - axis) + (-1,)
                data[f"rho0_sg{a}"][last] = data["rho0"][last]
        return data

    def drive(self, name):
        mask, mode = self.random_mask(), str(self.rng.choice(list(MODES)))
        rows = (mask.sum(),) if self.rng.random() < 0.5 else ()
        signal = self.rng.normal(size=(*rows, 9)) * (1e5 if name == "p" else 0.1)
        speed = self.speed[mask][:, None]
        scale = 1 + 0 * speed if mode == "dirichlet" else 2 * speed * self.dt / 1e-3
        if name == "ux":
            self.data |= kw.velocity_source(self.indices(mask), MODES[mode], ux=(scale * signal).T)
            return st.VelocitySource(mask, ux=signal, mode=mode)
        scaled = scale * signal / (max(2, self.grid.ndim) * speed**2)
        self.data |= kw.pressure_source(self.indices(mask), scaled.T, MODES[mode])
        return st.PressureSource(mask, signal, mode=mode)

    def arguments(self):
        return {"steps": self.steps, "sensors": self.sensors, "record": RECORD, "start": self.start}

    def assert_equal_to(self, datasets, result):
        assert len(result) == 7 + 8 * self.grid.ndim
        for name, values in result.items():
            expected = datasets[name].T
            if name.endswith(("_all", "_final")):
                expected = expected.reshape(self.grid.padded_shape)[self.grid.interior]
            peak = np.abs(datasets["p_max_all" if name[0] == "p" else "ux_max_all"]).max()
            assert np.abs(values - expected.reshape(values.shape)).max() < 1e-4 * peak, name


@pytest.mark.filterwarnings("ignore::sonotile.SonotileWarning")  # Noise is not resolved.
@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=range(40), emulated=[0, 1], gpu=range(8)))
def test_a_random_shot_gives_the_results_of_its_k_wave_file(seed, tmp_path):
    shot = RandomShot(seed)
    flags = [*reference.OUTPUT_FLAGS, "-s", shot.start + 1, "--alpha_mode", shot.medium.alpha_mode]
    expected = reference.solve(kw.write_input(tmp_path / "in.h5", shot.data), flags).datasets
    slabs = 1 if shot.grid.axisymmetric or shot.grid.ndim == 1 else 1 + seed % 3
    sim = st.Simulation(shot.grid, shot.medium, dt=shot.dt, slabs=slabs)
    result = sim.run(shot.sources, **shot.arguments())
    shot.assert_equal_to(expected, result)
    np.testing.assert_allclose(result.t, np.arange(shot.start, shot.steps) * shot.dt)
    assert_same_bits(sim.run(shot.sources, **shot.arguments()), result)


@pytest.mark.filterwarnings("ignore::sonotile.SonotileWarning")
@on_the_cpu
@pytest.mark.parametrize("seed", range(8))
def test_a_saved_input_gives_the_same_results_on_the_command_line(solver, seed, tmp_path):
    shot = RandomShot(seed)
    sim = st.Simulation(shot.grid, shot.medium, dt=shot.dt)
    if shot.grid.ndim == 2 and seed % 3 == 0:
        probe = st.Array([st.Line((-1e-3, 1e-3), (1.2e-3, 2e-3)), st.Point((0.3e-3, 1.5e-3))])
        signal = np.hanning(6)
        shot.sources = [
            st.PressureSource(probe, 1e5 * signal, delays=[0, 1.3e-7]),
            st.VelocitySource(probe, ux=signal / 10, uy=signal / 20),
        ]
    flags = sim.save_input(tmp_path / "in.h5", shot.sources, **shot.arguments())
    datasets = kw.read_datasets(solver.solve(tmp_path / "in.h5", tmp_path / "out.h5", *flags))
    shot.assert_equal_to(datasets, sim.run(shot.sources, **shot.arguments()))


def unaligned(values):
    records = np.zeros(values.shape, [("flag", "u1"), ("value", "f4")])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "Fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "permuted": lambda a: a.transpose(1, 2, 0).copy().transpose(2, 0, 1),
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "list": lambda a: a.tolist(),
    "unaligned": unaligned,
} | {
    kind: lambda a, kind=kind: a.astype(kind) for kind in ("f2", "f4", ">f8", "g", "i2", "u4", "i8")
}


@on_the_cpu
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_type_gives_the_same_bits_and_may_change_afterwards(layout):
    grid = st.Grid((7, 9, 11), 1e-3, pml=2)
    speed, p0 = np.random.default_rng(0).integers(1400, 1600, (2, *grid.shape)).astype(float)

    def run(speed, p0, spoil):
        medium, source = st.Medium(speed), st.InitialPressure(p0)
        for array in (speed, p0):
            if spoil and isinstance(array, np.ndarray) and array.flags.writeable:
                array[...] = 1
        return st.Simulation(grid, medium).run(source, 5, record="p_final")

    expected = run(speed, p0, False)
    assert_same_bits(run(LAYOUTS[layout](speed), LAYOUTS[layout](p0), True), expected)


def test_results_on_the_device_go_back_in_as_they_are(backend):
    grid = st.Grid((12, 10), 1e-3, pml=2)
    sim, pulse = st.Simulation(grid, WATER), st.InitialPressure(1500 + 9 * gaussian(grid, 2e-3))
    wanted = {"steps": 2, "sensors": mask_at(grid, (1, 2)), "record": ["p", "p_max_all"]}
    on_device, on_host = sim.run(pulse, **wanted, output="device"), sim.run(pulse, **wanted)
    assert isinstance(on_device.p, np.ndarray if backend == "cpu" else st.DeviceArray)
    assert_same_bits(on_device, on_host)

    def with_field(field, **options):
        sources = [st.InitialPressure(field), st.PressureSource(wanted["sensors"], np.hanning(9))]
        return st.Simulation(grid, st.Medium(field, field), **options).run(sources, **wanted)

    assert_same_bits(with_field(on_device.p_max_all), with_field(on_host.p_max_all))
    on_cpu = [with_field(result.p_max_all, backend="cpu") for result in (on_device, on_host)]
    assert_same_bits(*on_cpu)


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["gpu"])
@pytest.mark.parametrize("package", ["cupy", "torch", "jax.numpy"])
def test_arrays_of_other_packages_go_in_and_out_on_the_gpu(package, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    xp = pytest.importorskip(package)
    options = {"device": "cuda"} if package == "torch" else {}
    grid = st.Grid((24, 20, 16), 1e-3)
    speed, p0 = 1500 + 300 * (points_of(grid)[..., 0] > 0), gaussian(grid, 2e-3).astype("f2")
    sensors = mask_at(grid, (3, 4, 5), (9, 9, 9))

    def run(convert, **more):
        sim = st.Simulation(grid, st.Medium(convert(speed), convert(speed) - 500))
        source = st.InitialPressure(convert(p0[:, ::-1].copy()))
        return sim.run(source, 30, sensors=convert(sensors), record=["p", "p_final"], **more)

    expected, result = run(np.asarray), run(lambda a: xp.asarray(a, **options), output="device")
    taken = {name: xp.from_dlpack(values) for name, values in result.items()}
    del result
    for name, values in taken.items():
        assert "cuda" in str(values.device).lower()
        np.testing.assert_array_equal(values.tolist(), expected[name])
    with pytest.raises(ValueError, match=r"density is -1 at index \(0, 0, 0\)"):
        st.Medium(1500, xp.asarray(-np.ones((2, 2, 2)), **options))


def probe_shots(sim, count):
    probe = st.Array([st.Line((x, -2e-3), (x + 0.7e-3, -2e-3)) for x in 1e-3 * np.arange(-3, 3)])
    pulse = st.tone_burst(sim.dt, 300e3, 2)
    delays = [probe.delays((x, 4e-3), 1500) for x in np.linspace(-3e-3, 3e-3, count)]
    return probe, [st.PressureSource(probe, pulse, delays=each) for each in delays]


@pytest.mark.parametrize("slabs", [None, 3])
def test_many_shots_come_in_order_with_the_bits_of_single_ones(slabs):
    grid = st.Grid((12, 10), 1e-3, pml=2)
    sim = st.Simulation(grid, WATER, slabs=slabs, threads=2)
    probe, shots = probe_shots(sim, 6)
    shots.insert(2, [st.InitialPressure(gaussian(grid, 2e-3))])
    wanted = {"steps": 14, "sensors": probe, "record": ["p", "p_rms", "p_max_all"]}
    results = sim.run_many(iter(shots), **wanted)
    for shot, result in zip(shots, results, strict=True):
        assert_same_bits(result, st.Simulation(grid, WATER, slabs=slabs).run(shot, **wanted))
        assert_same_bits(result, sim.run(shot, **wanted))


@pytest.mark.parametrize("backend", ["emulated"])
def test_each_gpu_takes_its_own_shots(solver):
    script = """if True:
        from test_python_interface import *
        sim = st.Simulation(st.Grid((12, 10), 1e-3, pml=2), WATER, gpus="all")
        probe, shots = probe_shots(sim, 9)
        alone = st.Simulation(sim.grid, WATER, gpus=[1])
        for shot, result in zip(shots, list(sim.run_many(shots, 14, sensors=probe))):
            assert_same_bits(result, alone.run(shot, 14, sensors=probe))
        assert error_of(sim.run(shot, 14, sensors=probe).p, result.p) < 1e-5
        print(sim.hardware.count("GPU "), sim.shots_at_once)
    """
    assert python(solver.with_env(FERRY_HOST_DEVICES=2), script).split() == ["2", "8"]


def python(solver, script):
    folders = (PACKAGES, REPOSITORY / "tests/python", REPOSITORY / "tools")
    env = solver.with_env(PYTHONPATH=os.pathsep.join(map(str, folders))).env
    command = [*solver.wrapper, sys.executable, "-c", script]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@on_the_cpu
def test_ranks_share_a_run_or_take_their_own_shots_and_survive_an_error(solver):
    pytest.importorskip("mpi4py")
    script = """if True:
        from mpi4py import MPI
        from test_python_interface import *
        comm = MPI.COMM_WORLD
        grid = st.Grid((12, 10), 1e-3, pml=2)
        sim, alone = st.Simulation(grid, WATER, comm=comm), st.Simulation(grid, WATER, slabs=3)
        probe, shots = probe_shots(sim, 5)
        wanted = {"steps": 14, "sensors": probe, "record": ["p", "p_max_all"]}
        with pytest.raises(ValueError, match="nan"):
            sim.run(st.PressureSource(probe, [np.nan if comm.rank == 1 else 1]), **wanted)
        with pytest.raises(ValueError, match="different shots"):
            sim.run(shots[0], 5 + comm.rank, sensors=probe)
        with pytest.raises(st.DivergenceError):
            sim.run(st.InitialPressure(np.full(grid.shape, 3e38)), **wanted)
        for shot, result in zip(shots, sim.run_many(shots, **wanted), strict=True):
            assert_same_bits(result, st.Simulation(grid, WATER).run(shot, **wanted))
            assert_same_bits(sim.run(shot, **wanted), alone.run(shot, **wanted))
        print("ranks" in sim.hardware)
    """
    assert python(on_ranks(solver, 3), script).count("True") == 3


@on_real_backends
def test_the_default_step_is_the_cfl_number_unless_air_would_make_it_unstable(solver, tmp_path):
    grid = st.Grid((24, 24, 24), (1e-3, 1e-3, 1e-3), pml=4)
    radius = np.linalg.norm(points_of(grid), axis=-1)
    table = {0: WATER, 1: (2800, 1850), 5: {"sound_speed": 343, "density": 1.2}}
    skull = 1 * (np.abs(radius - 6e-3) < 2e-3)
    sim = st.Simulation(grid, st.Medium.from_labels(skull, table))
    assert (sim.dt, sim.c_ref) == (0.3 * 1e-3 / 2800, 2800)

    sim = st.Simulation(grid, st.Medium.from_labels(np.where(radius < 4e-3, 5, skull), table))
    pulse = st.InitialPressure(gaussian(grid, 2e-3, centre=5e-3))
    assert sim.dt < 0.2 * 1e-3 / 2800
    assert np.abs(sim.run(pulse, 400, record="p_final").p_final).max() < 2
    sim.save_input(tmp_path / "in.h5", pulse, 5)
    limit = json.loads(solver.run("check", tmp_path / "in.h5", "--json").stdout)[
        "largest_stable_dt"
    ]
    assert sim.dt == pytest.approx(0.95 * limit, rel=0.01)


@on_the_cpu
def test_a_duration_spans_its_last_sample_and_sample_0_is_the_initial_pressure():
    grid = st.Grid(64, 1e-4)
    sim, p0 = st.Simulation(grid, WATER, dt=2e-8), gaussian(grid, 4e-4)
    result = sim.run(st.InitialPressure(p0), duration=1e-6, sensors=np.ones(64, bool))
    assert (len(result.t), grid.axes[0][32]) == (51, 0)
    x = grid.axes[0][:, None]
    halves = [np.exp(-((x + sign * 1500 * result.t) ** 2) / 16e-8) / 2 for sign in (1, -1)]
    assert error_of(result.p, sum(halves)) < 1e-5


@on_the_cpu
def test_results_are_saved_whole_and_drawn(tmp_path):
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    grid = st.Grid((12, 10, 8), 1e-3, pml=2)
    sim = st.Simulation(grid, st.Medium(1500 + 500 * (points_of(grid)[..., 0] > 2e-3)))
    source = st.InitialPressure(gaussian(grid, 2e-3), smooth=True)
    result = sim.run(source, 9, sensors=gaussian(grid, 2e-3) > 0.5, record=["p", "p_max_all"])
    for name, load in (("out.h5", h5py.File), ("out.npz", np.load)):
        result.save(tmp_path / name)
        with load(tmp_path / name) as saved:
            assert_same_bits({key: saved[key] for key in result}, result)
            np.testing.assert_array_equal(saved["y"], grid.axes[1])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.h5", "out.npz"]

    panels = result.plot(db=True).axes
    assert [axes.get_xlabel() for axes in panels] == ["x (mm)", "x (mm)", "y (mm)", "Time (µs)"]
    assert panels[0].images[0].get_clim() == pytest.approx((-40, 0), abs=1e-4)
    assert panels[0].collections, "the medium's boundary is missing"
    plt.close("all")


@on_the_cpu
def test_the_stub_of_the_extension_module_is_current(solver):
    script = """if True:
        from nanobind.stubgen import StubGen
        from sonotile import _core
        stub = StubGen(_core)
        stub.put(_core)
        print(stub.get(), end="")
    """
    assert python(solver, script) == (REPOSITORY / "python/sonotile/_core.pyi").read_text()


@pytest.mark.parametrize("pml", [None, (3, 0)])
def test_a_result_can_be_pickled_with_its_grid_and_its_medium(pml):
    grid = st.Grid((17, 20), (1e-3, 2e-3), pml=pml)
    p0 = np.random.default_rng(0).normal(size=grid.shape)
    medium = st.Medium(1500 + 10 * p0, alpha_coeff=0.5, alpha_power=1.5, BonA=6)

    def run(grid, medium):
        return st.Simulation(grid, medium).run(st.InitialPressure(p0), 30, record="p_final")

    result = run(grid, medium)
    copied = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(copied.p_final, result.p_final)
    np.testing.assert_array_equal(run(copied.grid, copied.medium).p_final, result.p_final)
