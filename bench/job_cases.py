"""The jobs of jobs.py as plain data, and each written for Sonotile and for k-wave-python.

usage: job_cases.py JOB SOLVER RESULT.npz PEER_SHOTS [--small]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
PML = 16


@dataclass(frozen=True)
class Job:
    """Its elements are discs that face the origin, or rectangles that face along z."""

    shape: tuple[int, ...]
    spacing: float
    dt: float
    steps: int
    maps: dict[str, Any]
    positions: Array
    size: tuple[float, ...]
    signal: Array
    # In whole steps, as k-wave-python's users make them. A row for each shot.
    delays: Array
    receives: bool
    # Of a job that wants only the amplitude that its tone settles to.
    frequency: float | None = None


def coordinates(shape: tuple[int, ...], spacing: float) -> tuple[Array, ...]:
    return np.ix_(*((np.arange(n, dtype=np.float32) - n // 2) * spacing for n in shape))


def delays_for(positions: Array, foci: Array, speed: float, dt: float) -> Array:
    distances = np.linalg.norm(positions - foci[:, None], axis=-1)
    return np.asarray(
        np.round((distances.max(axis=1, keepdims=True) - distances) / (speed * dt)), int
    )


def tone_of(steps: int, dt: float) -> Array:
    cycles = 500e3 * dt * np.arange(steps)
    return np.asarray(1e5 * np.sin(2 * np.pi * cycles) * np.minimum(1, cycles / 3))


def array_job(small: bool, dome: bool = False) -> Job:
    """One target of a 128-element array behind a skull, at 500 kHz. It keeps the peak pressure."""
    points, count, steps = (48, 4, 200) if small else (256, 128, 1600)
    shape, spacing, dt = (points,) * 3, 5e-4, 5e-8
    x, y, z = coordinates(shape, spacing)
    outer = 0.32 * points * spacing
    squared = x**2 + y**2 + z**2
    bone = (squared < outer**2) & (squared > (0.85 * outer) ** 2) & ((z < 0) | (not dome))
    materials = {"sound_speed": (1500, 2800), "density": (1000, 1850), "alpha_coeff": (0, 16)}
    maps = {
        name: np.array(pair, np.float32)[bone.view(np.uint8)] for name, pair in materials.items()
    }
    height, turn = -1 + 0.5 * (np.arange(count) + 0.5) / count, 2.4 * np.arange(count)
    ring = np.sqrt(1 - height**2)
    positions = 1.3 * outer * np.c_[ring * np.cos(turn), ring * np.sin(turn), height]
    tone = tone_of(steps, dt)
    delays = delays_for(positions, np.array([[2e-3, 0, 0]]), 1500, dt)
    return Job(shape, spacing, dt, steps, maps, positions, (4e-3,), tone, delays, False)


def therapy_job(small: bool) -> Job:
    """The same array, steered to eight targets. It keeps the amplitude for each.

    The skull is a dome, as in examples/therapy.py. A closed one full of lossless water rings for
    1,500 periods, and the other side's fixed number of steps would not give a settled field.
    """
    job = array_job(small, dome=True)
    turns = np.arange(2 if small else 8) * np.pi / 4
    foci = 0.04 * job.shape[0] * job.spacing * np.c_[np.cos(turns), np.sin(turns), 0 * turns]
    # The wave crosses the grid twice, which is the least that a careful user would allow.
    steps = round(2 * job.shape[0] * job.spacing / (1500 * job.dt))
    delays = delays_for(job.positions, foci, 1500, job.dt)
    return replace(job, steps=steps, signal=tone_of(steps, job.dt), delays=delays, frequency=500e3)


def bmode_job(small: bool) -> Job:
    """32 lines of a B-mode image of speckle, at 1.5 MHz, from a probe of 32 elements."""
    shape, count, lines, steps = (
        ((32, 24, 48), 4, 2, 200) if small else ((96, 96, 224), 32, 32, 1600)
    )
    spacing, dt = 2e-4, 3.6e-8
    scatter = np.random.default_rng(0).standard_normal(shape, np.float32)
    maps = {"sound_speed": 1540 + 15 * scatter, "density": 1000 + 10 * scatter, "alpha_coeff": 0.3}
    pitch = 5e-4 * (np.arange(count) - (count - 1) / 2)
    positions = np.c_[pitch, 0 * pitch, 0 * pitch - (shape[2] // 2 - 10.3) * spacing]
    foci = np.c_[np.linspace(pitch[0], pitch[-1], lines), np.zeros((lines, 2))]
    cycles = np.arange(0, 4, 1.5e6 * dt)
    pulse = 1e6 * np.sin(2 * np.pi * cycles) * np.hanning(len(cycles))
    size = (4.5e-4, shape[1] * spacing / 4)
    delays = delays_for(positions, foci, 1540, dt)
    return Job(shape, spacing, dt, steps, maps, positions, size, pulse, delays, True)


JOBS: dict[str, Callable[[bool], Job]] = {
    "array": array_job,
    "therapy": therapy_job,
    "bmode": bmode_job,
}


def with_sonotile(job: Job) -> tuple[list[Array], float]:
    """A result for each shot, and the seconds that the steps took."""
    import sonotile as st

    sim = st.Simulation(st.Grid(job.shape, job.spacing, PML), st.Medium(**job.maps), dt=job.dt)
    array = st.Array(
        st.Rectangle(p, job.size, (0, 0, 1), (0, 1, 0))
        if job.receives
        else st.Disc(p, job.size[0], -p)
        for p in job.positions
    )
    if job.frequency:
        amplitudes, seconds = [], 0.0
        for row in job.delays:
            source = st.PressureSource(array, job.signal.max(), row * job.dt)
            field = sim.steady(source, job.frequency, tolerance=1e-2)
            amplitudes.append(np.abs(field.p))
            seconds += field.stepping_seconds
        return amplitudes, seconds
    shots = [st.PressureSource(array, job.signal, row * job.dt) for row in job.delays]
    name = "p" if job.receives else "p_max_all"
    results = list(sim.run_many(shots, job.steps, sensors=array, record=name))
    # Shots that run side by side overlap in time.
    seconds = sum(result.stepping_seconds for result in results) / min(
        len(shots), sim.shots_at_once
    )
    return [result[name] for result in results], seconds


def with_k_wave(job: Job, binary: Path, shots: int) -> tuple[list[Array], float, float]:
    """As with_sonotile for the first shots, and the seconds that the rest would take.

    It works out each element's weights once, which kWaveArray's own methods do in every call.
    """
    import h5py
    import scipy.sparse
    from kwave.kgrid import kWaveGrid
    from kwave.kmedium import kWaveMedium
    from kwave.ksensor import kSensor
    from kwave.ksource import kSource
    from kwave.kspaceFirstOrder3D import kspaceFirstOrder3D
    from kwave.options.simulation_execution_options import SimulationExecutionOptions
    from kwave.options.simulation_options import SimulationOptions
    from kwave.utils.kwave_array import kWaveArray

    def grid() -> Any:
        kgrid = kWaveGrid(list(job.shape), [job.spacing] * 3)
        kgrid.setTime(job.steps, job.dt)
        return kgrid

    array, kgrid = kWaveArray(single_precision=True), grid()
    for position in job.positions.tolist():
        if job.receives:
            array.add_rect_element(position, *job.size, [0, 0, 0])
        else:
            array.add_disc_element(position, job.size[0], [0, 0, 0])
    weights = scipy.sparse.vstack(
        [
            scipy.sparse.csr_array(array.get_element_grid_weights(kgrid, i).ravel("F")[None])
            for i in range(len(job.positions))
        ]
    )
    points = np.unique(weights.indices)
    weights, mask = weights[:, points], np.zeros(job.shape, bool, "F")
    mask.ravel("F")[points] = True

    results, seconds, start = [], 0.0, time.perf_counter()
    for delays in job.delays[:shots]:
        signals = np.zeros((len(delays), len(job.signal) + delays.max()), np.float32)
        for row, delay in zip(signals, delays, strict=True):
            row[delay : delay + len(job.signal)] = job.signal
        source = kSource()
        source.p_mask, source.p = mask.copy(), weights.T @ signals[:, : job.steps]
        with tempfile.TemporaryDirectory() as folder:
            options = SimulationOptions(
                pml_inside=False,
                pml_size=[PML],
                save_to_disk=True,
                data_cast="single",
                data_path=folder,
            )
            execution = SimulationExecutionOptions(binary_path=binary, show_sim_log=False)
            sensor = kSensor(mask.copy(), ["p" if job.receives else "p_max_all"])
            if job.frequency:
                sensor.record_start_index = job.steps + 1 - round(2 / (job.frequency * job.dt))
            medium = kWaveMedium(**job.maps, alpha_power=2.0, alpha_mode=None)
            data = kspaceFirstOrder3D(grid(), source, sensor, medium, options, execution)
            with h5py.File(options.output_filename) as file:
                seconds += float(file.attrs["simulation_phase_execution_time"].strip(b" s"))
        if job.receives:
            results.append(weights @ data["p"].T * (job.spacing**2 / np.prod(job.size)))
        else:
            results.append(data["p_max_all"].T)
    return results, seconds, (time.perf_counter() - start) * (len(job.delays) / len(results) - 1)


if __name__ == "__main__":
    job_name, solver, path, peer_shots = sys.argv[1:5]
    case = JOBS[job_name]("--small" in sys.argv)
    values, stepping, left_out = (
        (*with_sonotile(case), 0.0)
        if solver == "sonotile"
        else with_k_wave(case, Path(solver), int(peer_shots))
    )
    np.savez(path, *values, stepping=stepping, left_out=left_out)
