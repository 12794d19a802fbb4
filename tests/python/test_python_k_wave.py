"""sonotile.kwave gives what k-wave-python does, and what that package means where it is wrong."""

import copy
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("offline_kwave", reason="k-wave-python is not installed")
from kwave.data import Vector
from kwave.kgrid import kWaveGrid
from kwave.kmedium import kWaveMedium
from kwave.ksensor import kSensor
from kwave.ksource import kSource
from kwave.kspaceFirstOrder import kspaceFirstOrder
from kwave.kspaceFirstOrder2D import kspaceFirstOrder2D
from kwave.kspaceFirstOrder3D import kspaceFirstOrder3D
from kwave.kspaceFirstOrderAS import kspaceFirstOrderASC
from kwave.ktransducer import NotATransducer, kWaveTransducerSimple
from kwave.options.simulation_execution_options import SimulationExecutionOptions
from kwave.options.simulation_options import SimulationOptions, SimulationType
from kwave.utils.filters import smooth
from kwave.utils.kwave_array import kWaveArray
from kwave.utils.signals import tone_burst

import sonotile as st
import sonotile.kwave as ours
from harness import BINARY, PACKAGES
from installation import call
from python_problems import WATER, error_of, on_the_cpu, tone

pytestmark = [
    on_the_cpu,
    pytest.mark.usefixtures("library"),
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning"),
]


def grid_of(shape, steps=40, spacing=2.5e-4, dt=4e-8):
    kgrid = kWaveGrid(Vector(list(shape)), Vector(list(np.broadcast_to(spacing, len(shape)) * 1.0)))
    kgrid.setTime(steps, dt)
    return kgrid


def source_of(**members):
    source = kSource()
    for name, value in members.items():
        setattr(source, name, value)
    return source


def random_problem(seed, shape, legacy=False):
    rng = np.random.default_rng(seed)
    middle = tuple(slice(5, -5) for _ in shape)

    def mask():
        chosen = np.zeros(shape, bool)
        chosen[middle] = rng.random(chosen[middle].shape) < 0.3
        chosen[(6,) * len(shape)] = chosen[(7,) * len(shape)] = True
        return chosen

    layers = 1.0 * (np.indices(shape).sum(0) > sum(shape) // 2)
    medium = kWaveMedium(1500 + 200 * layers, density=1000 + 300 * layers)
    if seed % 2:
        medium.alpha_coeff, medium.alpha_power, medium.BonA = 1 + layers, 1.5, 6.0
        medium.alpha_mode = None if legacy else [None, "no_dispersion", "no_absorption"][seed % 3]
    where, mode = mask(), ["additive", "dirichlet", "additive-no-correction"][seed // 3 % 3]
    signals = rng.normal(size=(where.sum() if seed % 4 else 1, 1)) * np.hanning(30)
    source = [
        source_of(p0=1e5 * mask()),
        source_of(p_mask=where, p=1e5 * signals, p_mode=mode),
        # Its writer drops a Dirichlet ux.
        source_of(u_mask=where, ux=signals, u_mode="additive" if legacy else mode),
    ][seed % 3]
    sensor = kSensor(mask())
    sensor.record_start_index = 1 + seed % 4
    return SimpleNamespace(kgrid=grid_of(shape), medium=medium, source=source, sensor=sensor), rng


def assert_alike(actual, expected, names):
    for name in names:
        peers = [abs(expected[n]).max() for n in names if n[0] == name[0] and n[2:] == name[2:]]
        assert actual[name].shape == expected[name].shape, name
        assert actual[name].dtype == expected[name].dtype, name
        assert np.abs(actual[name] - expected[name]).max() <= 1e-4 * max(peers), name


@pytest.mark.parametrize("seed", range(27))
def test_the_unified_function_agrees_with_the_python_backend(seed):
    shape = [(40,), (22, 19), (14, 13, 15)][seed // 9]
    problem, rng = random_problem(seed, shape)
    problem.sensor.record = ["p", "p_max", "p_rms", "p_final", "u", "u_min", "u_final", "I_avg"]
    problem.sensor.record += ["I", "ux_staggered"]
    if seed % 2:
        problem.sensor.mask = rng.uniform(-5e-4, 5e-4, (len(shape), 5))
    if seed % 9 == 0:
        problem.sensor = None
    options = {"pml_size": 4, "pml_inside": seed % 4 < 2, "smooth_p0": seed % 2 == 0, "quiet": True}
    if len(shape) == 1:
        options["pml_inside"] = True  # Otherwise it cuts the PML's width off a list of sensors.
    expected = kspaceFirstOrder(**vars(problem), **options)
    actual = ours.kspaceFirstOrder(**vars(problem), **options)
    assert actual.keys() == expected.keys()
    assert_alike(actual, expected, list(expected))


@pytest.fixture
def legacy_options(tmp_path):
    def options(**settings):
        simulation = SimulationOptions(save_to_disk=True, data_path=tmp_path, **settings)
        execution = SimulationExecutionOptions(binary_path=BINARY, show_sim_log=False)
        return {"simulation_options": simulation, "execution_options": execution}

    return options


@pytest.mark.parametrize("seed", range(9))
def test_the_legacy_functions_give_what_they_get_from_a_binary(legacy_options, seed):
    theirs = [kspaceFirstOrder2D, kspaceFirstOrder3D, kspaceFirstOrderASC][seed // 3]
    problem, _ = random_problem(seed, (14, 13, 15) if seed // 3 == 1 else (22, 19), legacy=True)
    problem.sensor.record = ["p", "p_max", "p_final", "p_min_all", "u", "u_rms", "I"]
    settings = {"pml_size": [4], "pml_inside": seed % 2 == 0 and seed < 6}
    if seed % 3:
        # In a map of speeds, they scale a pressure by the next point's, and fail on a velocity.
        problem.medium.sound_speed = np.array([1500.0])
    if theirs is kspaceFirstOrderASC:
        settings["simulation_type"] = SimulationType.AXISYMMETRIC
        problem.medium.alpha_power = 2 if seed % 2 else None
    actual = getattr(ours, theirs.__name__)(**vars(problem), **legacy_options(**settings))
    expected = theirs(**vars(problem), **legacy_options(**settings))
    results = [name for name, values in expected.items() if values.ndim]
    assert len(results) == 4 + 3 * problem.kgrid.dim
    assert_alike(actual, expected, results + list(actual.keys() - results))


def test_a_not_a_transducer_sends_and_receives_as_with_a_binary(legacy_options):
    def problem():
        kgrid = grid_of((24, 22, 18), steps=60)
        shape = {"number_elements": 6, "element_width": 2, "element_length": 6}
        probe = kWaveTransducerSimple(kgrid, **shape, position=[3, 5, 6], radius=float("inf"))
        transducer = NotATransducer(
            probe,
            kgrid,
            active_elements=np.ones((6, 1)),
            focus_distance=3e-3,
            elevation_focus_distance=3e-3,
            steering_angle=10,
            input_signal=tone_burst(1 / 4e-8, 1.5e6, 2),
        )
        medium = kWaveMedium(1540 + 9.0 * np.indices((24, 22, 18))[1], density=1000.0)
        return {"kgrid": kgrid, "source": transducer, "sensor": transducer, "medium": medium}

    settings = {"pml_size": [3], "pml_inside": False}
    actual = ours.kspaceFirstOrder3D(**problem(), **legacy_options(**settings))
    assert_alike(actual, kspaceFirstOrder3D(**problem(), **legacy_options(**settings)), ["p"])


def mask_with(shape, *points):
    mask = np.zeros(shape, bool)
    mask[tuple(np.transpose(points))] = True
    return mask


@pytest.mark.parametrize("backend_name", ["python", "cpp"])
def test_a_driven_source_is_scaled_whatever_the_backend(backend_name):
    source = source_of(p_mask=mask_with((64, 64), (20, 32)), p=tone(5e-8, 300)[None])
    sensor = kSensor(mask_with((64, 64), (44, 32)))
    problem = grid_of((64, 64), 300, dt=5e-8), kWaveMedium(1500), source, sensor
    result = ours.kspaceFirstOrder(*problem, backend=backend_name)
    assert np.abs(result["p"]).max() == pytest.approx(0.05876, rel=5e-3)


def test_sound_speed_ref_keeps_a_far_disc_from_changing_the_pulse():
    x, y = np.indices((96, 64))
    source = source_of(p0=np.exp(-((x - 15) ** 2 + (y - 32) ** 2) / 6))
    sensor, disc = kSensor(mask_with((96, 64), (30, 32)), ["p"]), np.hypot(x - 85, y - 32) < 6
    plain, beside_disc = (
        ours.kspaceFirstOrder(grid_of((96, 64), 150, dt=3e-8), medium, source, sensor)["p"]
        for medium in (kWaveMedium(1500), kWaveMedium(1500.0 + 1000 * disc, sound_speed_ref=1500))
    )
    assert error_of(beside_disc, plain) < 1e-5


def test_the_legacy_functions_lose_their_faults(legacy_options):
    def run(kgrid, source, mask, **settings):
        arguments = kgrid, source, kSensor(mask, ["p"]), kWaveMedium(1500, density=1000)
        options = legacy_options(pml_inside=False, **settings)
        return ours.kspaceFirstOrder2D(*arguments, *options.values())["p"]

    points = [(30, 4), (9, 25), (18, 18)]
    kgrid, cartesian = grid_of((36, 36), 60), 2.5e-4 * (np.transpose(points) - 18.2)
    pushed = source_of(u_mask=mask_with((36, 36), (20, 12)), ux=np.hanning(20), u_mode="dirichlet")
    singly = [run(kgrid, pushed, mask_with((36, 36), point)) for point in points]
    assert error_of(run(kgrid, pushed, cartesian).T, np.array(singly)) == 0

    kgrid = grid_of((4, 100), 700, spacing=(2.5e-4, 1.25e-4), dt=2.5e-8)
    plane = source_of(p_mask=np.indices((4, 100))[1] == 20, p=tone(2.5e-8, 700)[None])
    pressure = run(kgrid, plane, mask_with((4, 100), (2, 60)), pml_size=[0, 20])
    assert pressure[-160:].max() == pytest.approx(1, abs=5e-3)


def test_bone_has_its_stated_loss_with_a_mode_and_is_refused_without():
    source = source_of(p_mask=np.arange(200) == 5, p=tone(2.5e-8, 2400)[None])
    sensor = kSensor(np.abs(np.arange(200) - 100) < 60, ["p_max"])
    sensor.record_start_index = 2000
    bone = kWaveMedium(2800, density=1850, alpha_coeff=14.25, alpha_power=1.1)
    problem = grid_of((200,), 2400, dt=2.5e-8), bone, source, sensor
    with pytest.raises(ValueError, match="no_dispersion"):
        ours.kspaceFirstOrder(*problem)
    bone.alpha_mode = "no_dispersion"
    decibels = 20 * np.log10(ours.kspaceFirstOrder(*problem)["p_max"])
    assert -np.polyfit(0.025 * np.arange(119), decibels, 1)[0] == pytest.approx(6.62, rel=0.01)


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        ("medium", "alpha_filter", np.ones((22, 19))),
        ("medium", "alpha_sign", [-1, 1]),
        ("source", "sxx", np.ones((1, 5))),
        ("sensor", "frequency_response", [1e6, 80]),
        ("sensor", "record", ["u_split_field"]),
        (None, "use_kspace", False),
        (None, "use_sg", False),
    ],
)
def test_what_is_not_supported_is_refused_by_name(owner, name, value):
    problem, _ = random_problem(0, (22, 19))
    setattr(getattr(problem, owner) if owner else problem, name, value)
    with pytest.raises(NotImplementedError, match=name):
        ours.kspaceFirstOrder(**vars(problem), pml_size=4)


def test_the_steady_solvers_variable_is_not_ignored(monkeypatch):
    problem, _ = random_problem(0, (22, 19))
    monkeypatch.setenv("SONOTILE_STEADY", "1")
    with pytest.raises(NotImplementedError, match="binary"):
        ours.kspaceFirstOrder(**vars(problem), pml_size=4)


def array_in(dimensions, kind):
    array = kind(axisymmetric=dimensions == "AS", bli_tolerance=0.1, upsampling_rate=2)
    if dimensions == 3:
        array.add_bowl_element([-1e-3, 0, 0], 2e-3, 1.5e-3, [1e-3, 2e-4, 0])
        array.add_rect_element([5e-4, 0, 2.5e-4], 1e-3, 5e-4, [0, 0, 0])
        array.add_disc_element([0, 1.5e-3, 1e-4], 6e-4, [0, 0, 1e-3])
    else:
        array.add_arc_element([-1e-3, 0.0], 2e-3, 2e-3, [1e-3, 0.0])
        array.add_line_element([0, -1e-3], [0, 1e-3])
        array.add_line_element([1.1e-3, 2e-4], [2e-3, 1.3e-3])
    return array


@pytest.mark.parametrize("dimensions", [2, 3, "AS"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_kwavearray_has_the_weights_of_theirs(dimensions, order):
    kgrid = grid_of((20, 17, 14) if dimensions == 3 else (20, 17))
    theirs, own = array_in(dimensions, kWaveArray), array_in(dimensions, ours.kWaveArray)
    mask, rng = own.get_array_binary_mask(kgrid), np.random.default_rng(0)
    np.testing.assert_array_equal(mask, theirs.get_array_binary_mask(kgrid))
    for method, arguments, options in (
        ("get_array_grid_weights", (), {}),
        ("get_element_grid_weights", (1,), {}),
        ("get_distributed_source_signal", (rng.normal(size=(3, 5)),), {"order": order}),
        ("combine_sensor_data", (rng.normal(size=(mask.sum(), 5)),), {"order": order}),
    ):
        actual, expected = (getattr(a, method)(kgrid, *arguments, **options) for a in (own, theirs))
        assert error_of(actual, expected) < 1e-6


def test_a_distributed_signal_takes_no_dense_matrix_until_it_is_looked_into():
    kgrid, array = grid_of((20, 17, 14)), array_in(3, ours.kWaveArray)
    mask, signals = array.get_array_binary_mask(kgrid), np.outer([1, 2, 3], tone(4e-8, 20000))

    def run(signal):
        source = copy.deepcopy(source_of(p_mask=mask, p=signal))
        sensor = kSensor(mask, ["p_final"])
        return ours.kspaceFirstOrder(kgrid, kWaveMedium(1500), source, sensor, pml_size=3)[
            "p_final"
        ]

    tracemalloc.start()
    signal = 2 * array.get_distributed_source_signal(kgrid, signals, order="C")
    sparse, peak = run(signal), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < signal.size  # An eighth of the matrix's bytes.
    signal[:, :40] *= 3
    assert error_of(run(signal), 3 * sparse) < 1e-5


def test_a_kwavearrays_default_order_never_scrambles_its_points():
    kgrid, array = grid_of((23, 19)), array_in(2, ours.kWaveArray)
    mask, signals = array.get_array_binary_mask(kgrid), np.outer([1, 2, 3], tone(4e-8, 40))

    def run(signal, solver=ours.kspaceFirstOrder):
        source, sensor = source_of(p_mask=mask, p=signal), kSensor(mask, ["p"])
        return solver(kgrid, kWaveMedium(1500), source, sensor, pml_size=3, backend="python")["p"]

    theirs = array_in(2, kWaveArray)
    traces = run(theirs.get_distributed_source_signal(kgrid, signals, order="C"), kspaceFirstOrder)
    signal = array.get_distributed_source_signal(kgrid, signals)
    assert error_of(run(signal), traces) < 1e-4
    assert signal.max() > 0
    assert error_of(run(signal), traces) < 1e-4
    with pytest.raises(ValueError, match='order="C"'):
        run(np.array(signal))
    dense = np.array(array.get_distributed_source_signal(kgrid, signals, order="C"))
    combined = array.combine_sensor_data(kgrid, run(dense))
    assert error_of(combined, theirs.combine_sensor_data(kgrid, traces, order="C")) < 1e-4


def test_the_tone_burst_and_the_smoothing_are_k_waves():
    for cycles in (3, 4.5):
        assert (
            error_of(st.tone_burst(3e-8, 1.1e6, cycles), tone_burst(1 / 3e-8, 1.1e6, cycles)[0])
            < 1e-6
        )
    p0 = np.random.default_rng(0).normal(size=(24, 21))
    sim = st.Simulation(st.Grid(p0.shape, 1e-3, pml=0), WATER)
    smoothed = sim.run(st.InitialPressure(p0, smooth=True), 1, record="p_final").p_final
    assert error_of(smoothed, smooth(p0, True)) < 1e-5


def test_an_unchanged_script_runs_with_its_arguments_and_its_own_modules(solver, tmp_path):
    (tmp_path / "pipeline.py").write_text(
        "from kwave.kspaceFirstOrder3D import kspaceFirstOrder3DG as solve\n"
        "from kwave.utils.kwave_array import kWaveArray\n"
    )
    (tmp_path / "script.py").write_text(
        "import sys, pipeline\n"
        "from kwave.kspaceFirstOrder import kspaceFirstOrder\n"
        "if sys.argv[1] == 'late':\n"
        "    import sonotile.kwave\n"
        "    sonotile.kwave.activate()\n"
        "print(*(f.__module__ for f in (pipeline.solve, pipeline.kWaveArray, kspaceFirstOrder)))\n"
    )
    env = solver.with_env(PYTHONPATH=f"{PACKAGES}:{tmp_path}").env
    offline = sys.modules["offline_kwave"].__file__
    for launcher, argument in ((["-m", "sonotile.kwave"], "early"), ([offline], "late")):
        modules = call(sys.executable, *launcher, tmp_path / "script.py", argument, env=env).split()
        assert [name.startswith("sonotile.kwave") for name in modules] == [True] * 3
