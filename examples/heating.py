"""From a transducer to a temperature map and a dose: a train of pulses through skin and skull.

Writes heating.png. With --small it takes seconds on a CPU.
"""

import sys

import numpy as np

import sonotile as st

small = "--small" in sys.argv
shape, spacing, frequency = (
    ((36, 36, 50), 1.25e-3, 200e3) if small else ((90, 90, 126), 5e-4, 500e3)
)
grid = st.Grid(shape, spacing)

# Water, and then skin, skull and brain, as shells of a head that lies along z.
x, y, z = np.ix_(*grid.axes)
depth = 80e-3 - np.sqrt(x**2 + y**2 + (z - 63e-3) ** 2)
labels = np.digitize(depth, [0, 4e-3, 10e-3])
waves = [(1500, 1000, 0), (1610, 1090, 0.8), (2800, 1850, 16), (1546, 1046, 1.0)]
heats = [
    {"thermal_conductivity": k, "density": rho, "specific_heat": c, "perfusion_coeff": flow}
    for k, rho, c, flow in [
        (0.60, 1000, 4178, 0),
        (0.37, 1090, 3391, 2e-3),
        (0.32, 1850, 1793, 6e-4),
        (0.51, 1046, 3630, 1e-2),
    ]
]

sim = st.Simulation(grid, st.Medium.from_labels(labels, waves), output="device")
bowl = st.Bowl((0, 0, -29e-3), radius=40e-3, diameter=38e-3, focus=(0, 0, 11e-3))
field = sim.steady(st.PressureSource(bowl, 3e5 if small else 2e5), frequency, tolerance=1e-2)

tissue = st.Tissue.from_labels(labels, heats, blood_ambient_temperature=37)
protocol = st.Protocol.pulses(duration=20e-3, interval=0.2, count=150, cooling=20)
# One sensor where each tissue takes up the most heat.
sensors = np.zeros(shape, bool)
for label in (1, 2, 3):
    sensors.flat[np.argmax(np.asarray(field.Q) * (labels == label))] = True
result = st.heat(grid, tissue, field.Q, protocol, sensors=sensors)

for label, name in enumerate(("skin", "skull", "brain"), start=1):
    peak, dose = result.T_max[labels == label].max(), result.cem43[labels == label].max()
    print(f"The {name} reaches {peak:.2f} °C, and takes a dose of {dose:.4f} min")
result.plot("T_max", "cem43", "T").savefig("heating.png")
