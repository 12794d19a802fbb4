"""Make a B-mode image of three wires: many short shots, sent and received by one probe.

Writes imaging.png. With --small it takes seconds on a CPU.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import sonotile as st

small = "--small" in sys.argv
shape, spacing, frequency, count = (
    ((52, 12, 52), 3e-4, 1e6, 9) if small else ((256, 64, 256), 1.5e-4, 2e6, 64)
)
grid, speed = st.Grid(shape, spacing), 1540.0
width, top = shape[0] * spacing, grid.axes[2][2]

x, _, z = np.ix_(*grid.axes)
wires = width * np.array([(-0.15, -0.1), (0, 0.1), (0.15, 0.3)])
nearest = np.min([np.hypot(x - wire[0], z - wire[1]) for wire in wires], axis=0)
density = np.broadcast_to(np.where(nearest < spacing, 1500, 1000), shape)
sim = st.Simulation(grid, st.Medium(speed, density, alpha_coeff=0.3))

pitch = np.arange(-0.4 * width, 0.4 * width, 4 * spacing)
size = (3 * spacing, 0.7 * shape[1] * spacing)
probe = st.Array([st.Rectangle((p, 0, top), size, normal=(0, 0, 1), up=(0, 1, 0)) for p in pitch])
pulse = 1e6 * st.tone_burst(sim.dt, frequency, cycles=3)
lines = np.linspace(-0.2, 0.2, count) * width
foci = [(line, 0, 0.1 * width) for line in lines]
shots = [st.PressureSource(probe, pulse, delays=probe.delays(focus, speed)) for focus in foci]
duration = 2.1 * width / speed
rf = np.stack([result.p for result in sim.run_many(shots, duration=duration, sensors=probe)])

# Delay and sum, on the analytic signal. The time out is that from the element above the line.
samples = rf.shape[2]
analytic = np.fft.ifft(2 * np.fft.rfft(rf), samples)
depths = np.linspace(-0.2, 0.4, 200) * width
image = np.zeros((len(depths), count))
for number, (line, focus) in enumerate(zip(lines, foci, strict=True)):
    sent = probe.delays(focus, speed).max() + len(pulse) * sim.dt / 2 + (depths - top) / speed
    heard = sent + np.hypot(pitch[:, None] - line, depths - top) / speed
    steps = np.minimum(np.round(heard / sim.dt).astype(int), samples - 1)
    image[:, number] = np.abs(np.take_along_axis(analytic[number], steps, axis=1).sum(axis=0))

row, column = np.unravel_index(image.argmax(), image.shape)
miss = np.linalg.norm(wires - (lines[column], depths[row]), axis=1).min()
print(f"The brightest echo is {1e3 * miss:.2f} mm from a wire")

decibels = 20 * np.log10(image / image.max())
plt.pcolormesh(1e3 * lines, 1e3 * depths, decibels, cmap="gray", vmin=-30)
plt.colorbar(label="Echo (dB)")
plt.plot(*(1e3 * wires.T), "+", color="orange", label="Wires")
plt.gca().set(xlabel="x (mm)", ylabel="z (mm)", aspect="equal", title="B-mode image")
plt.gca().invert_yaxis()
plt.legend(loc="upper right")
plt.savefig("imaging.png", bbox_inches="tight")
