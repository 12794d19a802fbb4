"""Record a photoacoustic pulse on a ring of sensors, and recover its source by time reversal.

Needs k-wave-python and sonotile. Writes photoacoustics.png.
"""

from typing import Any

import numpy as np
from kwave.kgrid import kWaveGrid
from kwave.kmedium import kWaveMedium
from kwave.ksensor import kSensor
from kwave.ksource import kSource
from kwave.kspaceFirstOrder2D import kspaceFirstOrder2D
from kwave.options.simulation_execution_options import SimulationExecutionOptions
from kwave.options.simulation_options import SimulationOptions
from matplotlib.figure import Figure

import sonotile

POINTS, SPACING = 160, 0.1e-3


def simulate(source: kSource, sensor: kSensor) -> Any:
    kgrid = kWaveGrid([POINTS, POINTS], [SPACING, SPACING])
    kgrid.setTime(600, 20e-9)
    return kspaceFirstOrder2D(
        kgrid=kgrid,
        medium=kWaveMedium(sound_speed=1500.0, density=1000.0),
        source=source,
        sensor=sensor,
        simulation_options=SimulationOptions(save_to_disk=True, pml_size=16, smooth_p0=False),
        # This line is all that Sonotile asks for.
        execution_options=SimulationExecutionOptions(binary_path=sonotile.binary_path()),
    )


mm = (np.arange(POINTS) - POINTS // 2) * SPACING * 1e3
x, y = np.meshgrid(mm, mm, indexing="ij")
ring = np.abs(np.hypot(x, y) - 6) < 0.07

absorbers = kSource()
absorbers.p0 = sum(
    pascals * np.exp(-((np.hypot(x - x0, y - y0) / radius) ** 4))
    for x0, y0, radius, pascals in [(-2, 1, 1.0, 600), (2, 2, 0.5, 1000), (1, -2.5, 0.7, 800)]
)
traces = simulate(absorbers, kSensor(ring, record=["p"]))["p"].T

playback = kSource()
playback.p_mask, playback.p, playback.p_mode = ring, traces[:, ::-1].copy(), "dirichlet"
recovered = simulate(playback, kSensor(ring, record=["p_final"]))["p_final"].T

error = np.abs(recovered - absorbers.p0)[np.hypot(x, y) < 5].max() / absorbers.p0.max()
print(f"Largest error well inside the ring: {error:.1%} of the peak")

figure = Figure(figsize=(10, 4.4), layout="constrained")
fields = {"Initial pressure": absorbers.p0, "Recovered by time reversal": recovered}
for axes, (title, field) in zip(figure.subplots(1, 2), fields.items(), strict=True):
    image = axes.pcolormesh(x, y, field, vmin=0, vmax=1000)
    axes.plot(x[ring], y[ring], "w.", markersize=1)
    axes.set(title=title, xlabel="x (mm)", ylabel="y (mm)", aspect="equal")
figure.colorbar(image, ax=figure.axes, label="Pressure (Pa)")
figure.savefig("photoacoustics.png", bbox_inches="tight")
