"""The ITRUSST transcranial benchmarks 1 to 6 (doi:10.1121/10.0013426), as axisymmetric runs.

With --steady they run in 3D, on the steady-state solver.

Needs k-wave-python and sonotile. Writes itrusst.png. Lengths are in millimetres.
"""

import argparse
import os
from typing import Any

import numpy as np
from kwave.kgrid import kWaveGrid
from kwave.kmedium import kWaveMedium
from kwave.ksensor import kSensor
from kwave.ksource import kSource
from kwave.kspaceFirstOrderAS import kspaceFirstOrderASC
from kwave.options.simulation_execution_options import SimulationExecutionOptions
from kwave.options.simulation_options import SimulationOptions, SimulationType
from matplotlib.figure import Figure
from scipy.ndimage import laplace

import sonotile

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--benchmarks", nargs="+", type=int, choices=range(1, 7), default=range(1, 7))
parser.add_argument("--sources", nargs="+", choices=["bowl", "piston"], default=["bowl", "piston"])
parser.add_argument("--spacing", type=float, default=0.25, help="in mm (default: 0.25)")
parser.add_argument("--steady", action="store_true")
options = parser.parse_args()

FREQUENCY, PRESSURE, PERIODS, DX = 500e3, 60e3, 60, float(options.spacing)
# Sound speed, density, and absorption in dB/(MHz² cm).
WATER, LOSSY, SKIN, BRAIN = (1500, 1000, 0), (1500, 1000, 4), (1610, 1090, 0.8), (1560, 1040, 1.2)
CORTICAL, TRABECULAR = (2800, 1850, 16), (2300, 1700, 32)
# Each material by the depth at which it begins, in water. In 5 and 6 the layers are curved.
PLATE = {30: CORTICAL, 36.5: WATER}
HEAD = {26: SKIN, 30: CORTICAL, 31.5: TRABECULAR, 35.5: CORTICAL, 36.5: BRAIN}
LAYERS: dict[int, Any] = {1: {}, 2: {-np.inf: LOSSY}, 3: PLATE, 4: HEAD, 5: PLATE, 6: HEAD}

# From the source's centre. Flat interfaces fall midway between points, and cut no cell.
x, r = np.meshgrid(np.arange(-4, 120, DX) + DX / 2, np.arange(0, 44, DX), indexing="ij")
if options.steady:
    across = DX * np.arange(-round(36 / DX), round(36 / DX))
    x, r = np.broadcast_arrays(x[:, :1, None], np.hypot(*np.ix_(across, across)))


def share(distance: Any) -> Any:
    """How much of each cell lies beyond a surface."""
    return np.clip(0.5 + distance / DX, 0, 1)


def maps_of(benchmark: int) -> dict[str, Any]:
    """Cells that an interface cuts get the mean density, compressibility and absorption."""
    curved = benchmark > 4
    depth = 105 - np.hypot(x - 105, r) if curved else x
    mean = np.zeros((3, *x.shape))
    for start, (c, rho, alpha) in {-1e3: WATER, **LAYERS[benchmark]}.items():
        mean += share(depth - start) * ([rho, 1 / rho / c**2, alpha] - mean.T).T
    rho, compressibility, alpha = mean
    if curved:
        # A blurred interface reflects too little. Undo the leading error of the mean over a cell
        # (1/24), and of k-Wave's interpolation of the density to the staggered points (1/8).
        compressibility -= laplace(compressibility) / 24
        rho -= laplace(rho) * (1 / 24 + 1 / 8)
    c = (rho * compressibility) ** -0.5
    return {"sound_speed": c, "density": rho, "alpha_coeff": alpha, "alpha_power": 2.0}


def source_of(kind: str, periods: Any) -> kSource:
    """A layer of monopoles, spread across its surface by a windowed sinc to avoid a staircase."""
    if kind == "bowl":  # Its radius of curvature and its aperture are both 64.
        across, within = np.hypot(64 - x, r) - 64, 64 * (np.pi / 6 - np.arctan2(r, 64 - x))
    else:
        across, within = x, 10 - r
    cells = across / DX
    weights = np.sinc(cells) * np.cos(np.pi / 10 * cells) ** 2 * (abs(cells) < 5) * share(within)
    tone = (
        PRESSURE * np.sin(np.pi / 2 * np.minimum(periods / 4, 1)) ** 2 * np.sin(2 * np.pi * periods)
    )
    source = kSource()
    source.p_mask = weights != 0
    source.p = np.outer(weights.T[source.p_mask.T], tone)
    return source


def settled_amplitude_of(benchmark: int, kind: str) -> Any:
    """In a half plane through the axis."""
    sim = sonotile.Simulation(
        sonotile.Grid(x.shape, DX * 1e-3), sonotile.Medium(**maps_of(benchmark))
    )
    centre, axis = (-1e-3 * x[len(x) // 2, 0, 0], 0, 0), (1, 0, 0)
    element = (
        sonotile.Bowl(centre, 64e-3, 64e-3, axis)
        if kind == "bowl"
        else sonotile.Disc(centre, 20e-3, axis)
    )
    source = sonotile.PressureSource(sonotile.Array([element]), PRESSURE)
    middle = x.shape[1] // 2
    return np.abs(sim.steady(source, FREQUENCY, tolerance=3e-3).p[:, middle:, middle])


def stepped_amplitude_of(benchmark: int, kind: str) -> Any:
    # The limit on the time step that absorption in bone sets goes as the square of the spacing.
    steps_per_period = round(max(20 / DX, 8 / DX**2))
    kgrid = kWaveGrid(list(x.shape), [DX * 1e-3] * 2)
    kgrid.setTime(PERIODS * steps_per_period, 1 / (FREQUENCY * steps_per_period))
    sensor = kSensor(np.ones(x.shape, bool), record=["p_max"])
    sensor.record_start_index = kgrid.Nt - steps_per_period + 1
    # Sonotile reduces the last period to an amplitude, so no series is written.
    os.environ.update(SONOTILE_FREQUENCY=str(FREQUENCY), SONOTILE_P_AMP="1")
    result = kspaceFirstOrderASC(
        kgrid=kgrid,
        medium=kWaveMedium(**maps_of(benchmark)),
        source=source_of(kind, np.arange(kgrid.Nt) / steps_per_period),
        sensor=sensor,
        simulation_options=SimulationOptions(
            simulation_type=SimulationType.AXISYMMETRIC, save_to_disk=True, pml_inside=False
        ),
        execution_options=SimulationExecutionOptions(
            binary_path=sonotile.binary_path(), show_sim_log=False
        ),
    )
    return result["p_amp"].reshape(x.shape, order="F")


def half_way(profile: Any) -> float:
    """How far a profile goes until it falls to half of its first value; NaN if it never does."""
    below = np.flatnonzero(profile < profile[0] / 2)
    if not below.size:
        return float("nan")
    ends = [below[0], below[0] - 1]
    return DX * float(np.interp(profile[0] / 2, profile[ends], ends))


amplitude_of = settled_amplitude_of if options.steady else stepped_amplitude_of
depths = x.reshape(len(x), -1)[:, 0]
shape = len(options.benchmarks), len(options.sources)
figure = Figure(figsize=(4.4 * shape[1], 2.4 * shape[0]), layout="constrained")
print("Beyond x = 37 mm: the peak (kPa), its x, and its length and width at -6 dB (mm)")
for row, benchmark in zip(figure.subplots(*shape, squeeze=False), options.benchmarks, strict=True):
    for axes, kind in zip(row, options.sources, strict=True):
        kilopascals = amplitude_of(benchmark, kind) / 1e3
        beyond = kilopascals[depths > 37]
        i = beyond[:, 0].argmax()
        length = half_way(beyond[i:, 0]) + half_way(beyond[i::-1, 0])
        figures = beyond[i, 0], depths[i - len(beyond)], length, 2 * half_way(beyond[i])
        print(f"{benchmark} {kind:6}", *(f"{value:8.2f}" for value in figures), flush=True)

        mirrored = np.hstack([kilopascals[:, :0:-1], kilopascals]).T
        reach = DX * len(mirrored) / 2
        image = axes.imshow(mirrored, extent=(-4, 120, -reach, reach), cmap="magma", vmin=0)
        axes.set(title=f"Benchmark {benchmark}, {kind}", xlabel="x (mm)", ylabel="r (mm)")
        figure.colorbar(image, label="Amplitude (kPa)")
figure.savefig("itrusst.png", bbox_inches="tight")
