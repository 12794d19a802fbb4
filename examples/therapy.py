"""Steer a phased array to several targets through a skull.

Writes therapy_N.png for each target. With --small it takes seconds on a CPU.
"""

import sys

import numpy as np

import sonotile as st

small = "--small" in sys.argv
points, spacing, frequency, elements = (
    (40, 1.25e-3, 200e3, 32) if small else (256, 5e-4, 500e3, 128)
)
grid = st.Grid((points,) * 3, spacing)
width = points * spacing

# A dome of bone, which is thicker on one side.
x, y, z = np.ix_(*grid.axes)
depth = 0.3 * width - np.sqrt(x**2 + y**2 + z**2)
bone = (depth > 0) & (depth < 5e-3 + 6e-3 * x / width) & (z < 0)
materials = [{"sound_speed": 1500}, {"sound_speed": 2800, "density": 1850, "alpha_coeff": 16}]
sim = st.Simulation(grid, st.Medium.from_labels(bone, materials))

# Discs along a spiral, on a cap below the skull.
height = -1 + 0.5 * (np.arange(elements) + 0.5) / elements
turn = 2.4 * np.arange(elements)
ring = np.sqrt(1 - height**2)
positions = 0.44 * width * np.c_[ring * np.cos(turn), ring * np.sin(turn), height]
array = st.Array([st.Disc(p, diameter=4e-3, normal=-p) for p in positions])

for number, target in enumerate([(0, 0, 0), (0.06 * width, 0, -0.04 * width)]):
    # The field of a point at the target shows how the skull turns each element's phase.
    phasors = sim.focus(array, target, frequency)
    field = sim.steady(st.PressureSource(array, 1e5 * phasors), frequency, tolerance=1e-2)
    inside = np.abs(field.p) * (depth > 7e-3)
    peak = np.unravel_index(inside.argmax(), grid.shape)
    miss = np.linalg.norm(
        [axis[i] for axis, i in zip(grid.axes, peak, strict=True)] - np.r_[target]
    )
    print(f"The focus has {inside.max() / 1e3:.1f} kPa, and is {1e3 * miss:.1f} mm off the target")
    field.plot().savefig(f"therapy_{number}.png")
