"""Record a photoacoustic pulse on a ring of detectors, and reconstruct its source.

Writes reconstruction.png and reconstruction_data.png.
"""

import numpy as np

import sonotile as st

grid = st.Grid((160, 160), spacing=0.1e-3)
sim = st.Simulation(grid, st.Medium(sound_speed=1500))

x, y = np.ix_(*grid.axes)
absorbers = [(-2e-3, 1e-3, 1e-3, 600), (2e-3, 2e-3, 0.5e-3, 1000), (1e-3, -3.5e-3, 0.7e-3, 800)]
p0 = sum(
    pascals * np.exp(-((np.hypot(x - x0, y - y0) / radius) ** 4))
    for x0, y0, radius, pascals in absorbers
)

angles = np.linspace(0, 2 * np.pi, 256, endpoint=False)
ring = st.Array([st.Point(p) for p in 7e-3 * np.c_[np.cos(angles), np.sin(angles)]])
result = sim.run(st.InitialPressure(p0), duration=12e-6, sensors=ring)
image = sim.time_reversal(ring, result.p)

print(f"The largest error is {np.abs(image - p0).max() / np.max(p0):.2%} of the peak")
result.plot().savefig("reconstruction_data.png")
sim.plot(image).savefig("reconstruction.png")
