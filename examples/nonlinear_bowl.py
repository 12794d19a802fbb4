"""Drive a focused bowl hard enough to distort the wave at its focus.

Needs k-wave-python and sonotile. Writes nonlinear_bowl.png.
"""

import numpy as np
from kwave.kgrid import kWaveGrid
from kwave.kmedium import kWaveMedium
from kwave.ksensor import kSensor
from kwave.ksource import kSource
from kwave.kspaceFirstOrder3D import kspaceFirstOrder3D
from kwave.options.simulation_execution_options import SimulationExecutionOptions
from kwave.options.simulation_options import SimulationOptions
from matplotlib.figure import Figure

import sonotile

FREQUENCY, PRESSURE = 1e6, 1.5e6
CURVATURE, APERTURE = 9e-3, 10e-3
# Eight points a wavelength carry three harmonics.
SIZE, SPACING, PML = (112, 80, 80), 1500 / FREQUENCY / 8, 10
STEPS_PER_PERIOD, PERIODS = 28, 18

kgrid = kWaveGrid(list(SIZE), [SPACING] * 3)
kgrid.setTime(PERIODS * STEPS_PER_PERIOD, 1 / (FREQUENCY * STEPS_PER_PERIOD))
i, j, k = np.indices(SIZE)
x = (i - PML - 2) * SPACING  # From the bowl's apex.
r = np.hypot(j - SIZE[1] // 2, k - SIZE[2] // 2) * SPACING

source = kSource()
on_sphere = np.abs(np.hypot(x - CURVATURE, r) - CURVATURE) < SPACING / 2
source.p_mask = on_sphere & (r < APERTURE / 2) & (x < CURVATURE)
periods = np.arange(kgrid.Nt) / STEPS_PER_PERIOD
source.p = np.atleast_2d(PRESSURE * np.minimum(periods / 3, 1) * np.sin(2 * np.pi * periods))

axis = (r == 0) & (x > 0) & (i < SIZE[0] - PML)
sensor = kSensor(axis, record=["p"])
sensor.record_start_index = kgrid.Nt - 2 * STEPS_PER_PERIOD + 1

traces = kspaceFirstOrder3D(
    kgrid=kgrid,
    medium=kWaveMedium(sound_speed=1500.0, density=1000.0, BonA=5.0),
    source=source,
    sensor=sensor,
    simulation_options=SimulationOptions(save_to_disk=True, pml_size=PML),
    # This line is all that Sonotile asks for.
    execution_options=SimulationExecutionOptions(binary_path=sonotile.binary_path()),
)["p"]

# Two periods were recorded, so every second bin is a harmonic.
harmonics = 2 * np.abs(np.fft.rfft(traces, axis=0))[2:8:2] / len(traces)
focus = harmonics[0].argmax()
print("Harmonics at the focus (MPa):", *(f"{p / 1e6:.2f}" for p in harmonics[:, focus]))

figure = Figure(figsize=(10, 4), layout="constrained")
along, waveform = figure.subplots(1, 2)
along.plot(x[axis] * 1e3, harmonics.T / 1e6, label=["1 MHz", "2 MHz", "3 MHz"])
along.set(title="On the axis", xlabel="From the apex (mm)", ylabel="Amplitude (MPa)")
along.legend()
waveform.plot(periods[-len(traces) :] / FREQUENCY * 1e6, traces[:, focus] / 1e6)
waveform.set(title="At the focus", xlabel="Time (µs)", ylabel="Pressure (MPa)")
figure.savefig("nonlinear_bowl.png", bbox_inches="tight")
