"""Bad input names its argument, and a Simulation survives whatever ends a run."""

import io
import signal
import threading
import time
import warnings

import numpy as np
import pytest

import sonotile as st
from python_problems import WATER, assert_same_bits, gaussian, mask_at, on_the_cpu, tone

pytestmark = pytest.mark.usefixtures("library")
GRID = st.Grid((12, 10), 1e-3, pml=2)
MASK = mask_at(GRID, (3, 4), (7, 2))
PULSE = st.InitialPressure(gaussian(GRID, 2e-3))
PAIR = st.Array([st.Point((0, 0)), st.Point((1e-3, 0))])
SIGNAL = np.hanning(30)


def spoilt(value):
    field = np.full(GRID.shape, 1500.0)
    field[3, 7] = value
    return field


def run(sim, source=PULSE, **changes):
    return sim.run(source, **({"steps": 3, "sensors": MASK} | changes))


BAD_VALUES = [
    ("shape", lambda _: st.Grid((4, 0), 1)),
    ("shape", lambda _: st.Grid((4.5, 4), 1)),
    ("shape", lambda _: st.Grid((4, 4, 4, 4), 1)),
    ("spacing", lambda _: st.Grid((4, 4), (1, -1))),
    ("spacing", lambda _: st.Grid((4, 4), (1, 1, 1))),
    ("pml", lambda _: st.Grid((4, 4), 1, pml=-1)),
    (r"sound_speed is nan at index \(3, 7\)", lambda _: st.Medium(spoilt(np.nan))),
    (r"density is 0 at index \(3, 7\)", lambda _: st.Medium(1500, spoilt(0))),
    ("alpha_coeff is inf", lambda _: st.Medium(1500, alpha_coeff=spoilt(1e300))),
    ("alpha_mode is 'fool'", lambda _: st.Medium(1500, alpha_mode="fool")),
    ("alpha_power is 1", lambda _: st.Medium(1500, 1000, 0.5, 1, "full")),
    ("labels has 2", lambda _: st.Medium.from_labels(np.arange(3), [WATER, WATER])),
    ("sound_speed has the shape", lambda _: st.Simulation(GRID, st.Medium(spoilt(1).T))),
    ("dt", lambda _: st.Simulation(GRID, WATER, dt=0)),
    ("backend is 'tpu'", lambda _: st.Simulation(GRID, WATER, backend="tpu")),
    ("slabs", lambda _: st.Simulation(GRID, WATER, slabs=99)),
    ("gpus", lambda _: st.Simulation(GRID, WATER, backend="cpu", gpus=[0])),
    ("diameter", lambda _: st.Bowl((0, 0, 0), 1, 3, (0, 0, 1))),
    ("normal", lambda _: st.Disc((0, 0, 0), 1, (0, 0, 0))),
    ("up", lambda _: st.Rectangle((0, 0, 0), (1, 1), (0, 0, 1), (0, 0, 2))),
    ("position", lambda _: st.Point((0, np.nan))),
    ("elements", lambda _: st.Array([])),
    ("mode is 'hard'", lambda _: st.PressureSource(MASK, SIGNAL, mode="hard")),
    ("where", lambda _: st.PressureSource(np.array([[1e-3, 2e-3]]), SIGNAL)),
    ("steps or duration", lambda sim: run(sim, duration=1e-6)),
    ("steps", lambda sim: run(sim, steps=0)),
    ("start", lambda sim: run(sim, start=3)),
    ('"p_peak"', lambda sim: run(sim, record=["p_peak"])),
    ("sensors", lambda sim: run(sim, sensors=None)),
    ("sensors", lambda sim: run(sim, sensors=MASK.T)),
    ("sensors", lambda sim: run(sim, sensors=MASK & False)),
    ("frequency", lambda sim: run(sim, record="p_amp")),
    ("output is 'gpu'", lambda sim: run(sim, output="gpu")),
    ("sources", lambda sim: run(sim, [])),
    ("field", lambda sim: run(sim, st.InitialPressure(spoilt(np.inf)))),
    ("signal", lambda sim: run(sim, st.PressureSource(PAIR, np.ones((3, 5))))),
    ("delays", lambda sim: run(sim, st.PressureSource(PAIR, SIGNAL, delays=[0]))),
    ("delays", lambda sim: run(sim, st.PressureSource(PAIR, SIGNAL, delays=[0, -1e-6]))),
    ("uz", lambda sim: run(sim, st.VelocitySource(MASK, uz=SIGNAL))),
    ("dirichlet", lambda sim: run(sim, st.PressureSource(PAIR, SIGNAL, mode="dirichlet"))),
    ("outside the grid", lambda sim: run(sim, sensors=st.Array([st.Point((6e-3, 0))]))),
    ("outside the grid", lambda sim: run(sim, sensors=st.Array([st.Line((-1e3, 0), (1e3, 0))]))),
    ("3D grid", lambda sim: run(sim, sensors=st.Array([st.Point((0, 0, 0))]))),
    ("data", lambda sim: sim.time_reversal(PAIR, np.ones((9, 2)))),
]
BAD_TYPES = [
    ("sound_speed", lambda _: st.Medium("water")),
    ("density", lambda _: st.Medium(1500, None)),
    ("alpha_power", lambda _: st.Medium(1500, alpha_power=spoilt(1))),
    ("medium", lambda _: st.Simulation(GRID, 1500)),
    ("signal", lambda sim: run(sim, st.PressureSource(MASK, SIGNAL + 1j))),
    ("sources", lambda sim: run(sim, MASK)),
    ("sensors", lambda sim: run(sim, sensors="all")),
    ("steps", lambda sim: run(sim, steps="3")),
]


@on_the_cpu
@pytest.mark.parametrize(
    ("kind", "words", "call"),
    [(ValueError, *case) for case in BAD_VALUES] + [(TypeError, *case) for case in BAD_TYPES],
)
def test_bad_input_is_named_and_leaves_the_simulation_as_it_was(kind, words, call):
    sim = st.Simulation(GRID, WATER)
    before = run(sim)
    with pytest.raises(kind, match=words) as refusal:
        call(sim)
    assert "--" not in str(refusal.value)
    assert_same_bits(run(sim), before)


def test_a_shot_that_blows_up_leaves_nothing_behind():
    sim = st.Simulation(GRID, st.Medium(1500, BonA=6))
    before = run(sim, steps=20)
    too_loud = st.InitialPressure(1e12 * gaussian(GRID, 2e-3))
    with pytest.raises(st.DivergenceError, match="too strong"):
        run(sim, too_loud, steps=20)
    assert_same_bits(run(sim, steps=20), before)

    results = sim.run_many([PULSE, too_loud, PULSE], 20, sensors=MASK)
    assert_same_bits(next(results), before)
    with pytest.raises(st.DivergenceError):
        next(results)
    for result in sim.run_many([PULSE] * 3, 20, sensors=MASK):
        assert_same_bits(result, before)


def test_what_does_not_fit_raises_memory_error_and_memory_comes_back(backend):
    with pytest.raises(MemoryError):
        st.Simulation(st.Grid((20000,) * 3, 1e-3), WATER)
    sim = st.Simulation(GRID, WATER, max_gpu_memory="128K")
    with pytest.raises(MemoryError):
        run(sim, steps=2**40)
    if backend != "cpu":
        with pytest.raises(MemoryError, match="max_gpu_memory"):
            run(sim, steps=99, sensors=np.ones(GRID.padded_shape, bool), record=["p", "u"])
    for steps in range(1, 30):
        run(sim, steps=steps)


@on_the_cpu
def test_an_unsettled_wave_raises_unless_the_window_was_chosen():
    sim = st.Simulation(st.Grid(200, 2.5e-4), WATER)
    source = st.PressureSource(np.arange(200) == 5, tone(sim.dt, 1500))
    wanted = {"sensors": np.arange(200) == 150, "record": "p_amp", "frequency": 500e3}
    with pytest.raises(st.ConvergenceError, match="not settled"):
        sim.run(source, 560, **wanted)
    with pytest.warns(st.SonotileWarning, match="not settled") as caught:
        sim.run(source, 560, start=480, **wanted)
    assert caught[0].filename == __file__
    assert sim.run(source, 1500, **wanted).p_amp == pytest.approx([1], abs=1e-3)


@pytest.mark.parametrize("many", [False, True])
def test_ctrl_c_stops_a_run_while_other_threads_go_on_but_may_not_join_in(many):
    sim = st.Simulation(GRID, WATER, threads=2)
    before, refusals = run(sim), []

    def meddle():
        while not refusals:
            time.sleep(0.2)
            try:
                run(sim)
            except RuntimeError as error:
                refusals.append(str(error))
        signal.raise_signal(signal.SIGINT)

    def endless():
        if many:
            return list(sim.run_many([PULSE] * 3, 10**12, record="p_final"))
        return sim.run(PULSE, 10**12, record="p_final")

    # A shell's background jobs inherit an ignored SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=meddle, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            endless()
    finally:
        signal.signal(signal.SIGINT, handler)
    assert "one thread at a time" in refusals[0]
    assert_same_bits(run(sim), before)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@on_the_cpu
def test_a_run_draws_a_bar_on_a_terminal_and_prints_nothing_else(capfd, monkeypatch):
    sim, steps = st.Simulation(GRID, WATER, threads=1), 1000
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        while sim.run(PULSE, steps, record="p_final").stepping_seconds < 0.5:
            steps *= 2
    assert capfd.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    sim.run(PULSE, 2 * steps, record="p_final")
    assert f"/{2 * steps}" in terminal.getvalue()
