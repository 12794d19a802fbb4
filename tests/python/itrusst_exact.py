"""Exact amplitudes on the axis for ITRUSST benchmarks 1 to 4, whose media are uniform or layered.

The sources are layers of monopoles. As a script, it prints each peak beyond x = 37 mm.
"""

import itertools

import numpy as np
from scipy.special import j0

FREQUENCY, PRESSURE = 500e3, 60e3
CURVATURE, RADIUS = 64e-3, {"bowl": 32e-3, "piston": 10e-3}
DEPTH = {"bowl": CURVATURE - np.sqrt(CURVATURE**2 - RADIUS["bowl"] ** 2), "piston": 0.0}
# Sound speed, density, and dB/cm at 500 kHz.
WATER, LOSSY, SKIN, BRAIN = (1500, 1000, 0), (1500, 1000, 1), (1610, 1090, 0.2), (1560, 1040, 0.3)
CORTICAL, TRABECULAR = (2800, 1850, 4), (2300, 1700, 8)
LAYERS = {
    3: {30e-3: CORTICAL, 36.5e-3: WATER},
    4: {26e-3: SKIN, 30e-3: CORTICAL, 31.5e-3: TRABECULAR, 35.5e-3: CORTICAL, 36.5e-3: BRAIN},
}


def wavenumber(material):
    return 2 * np.pi * FREQUENCY / material[0] + 100j * material[2] * np.log(10) / 20


def in_uniform(material, source, x):
    """Rayleigh's formula for the piston, and O'Neil's for the bowl."""
    k, to_edge = wavenumber(material), np.hypot(x - DEPTH[source], RADIUS[source])
    focusing = 1 - x / CURVATURE if source == "bowl" else 1
    return PRESSURE * (np.exp(1j * k * to_edge) - np.exp(1j * k * x)) / focusing


def behind_layers(layers, source, x):
    """The source as a sum of conical waves, each sent through the layers by transfer matrices."""
    k, step = wavenumber(WATER).real, np.pi / 2 / 3000
    radial = k * np.sin(np.arange(step / 2, np.pi / 2, step))

    def axial(material):
        return np.sqrt(wavenumber(material) ** 2 - radial**2)

    rings = (np.arange(200) + 0.5) / 200  # Of equal area.
    depth = DEPTH[source] * rings
    radius = np.sqrt(
        depth * (2 * CURVATURE - depth) if depth.any() else rings * RADIUS[source] ** 2
    )
    area = np.pi * (RADIUS[source] ** 2 + DEPTH[source] ** 2)
    faces = list(layers)
    cones = j0(np.outer(radial, radius)) * np.exp(1j * np.outer(axial(WATER), faces[0] - depth))
    incident = PRESSURE * area / (2 * np.pi) * k * radial * step * cones.mean(axis=1)

    # From a unit wave that leaves the last face, back to the first.
    last = layers[faces[-1]]
    p, u = 1, axial(last) / last[1]
    for end, start in itertools.pairwise(faces[::-1]):
        admittance, phase = (
            axial(layers[start]) / layers[start][1],
            axial(layers[start]) * (end - start),
        )
        p, u = (
            p * np.cos(phase) - 1j * u / admittance * np.sin(phase),
            u * np.cos(phase) - 1j * p * admittance * np.sin(phase),
        )
    transmitted = 2 * incident / (p + u * WATER[1] / axial(WATER))
    return np.exp(1j * np.outer(x - faces[-1], axial(last))) @ transmitted


def peak(benchmark, source):
    """In kPa, and its place in mm."""
    x = np.arange(37.025, 80, 0.05) * 1e-3
    if benchmark in LAYERS:
        amplitude = np.abs(behind_layers(LAYERS[benchmark], source, x))
    else:
        amplitude = np.abs(in_uniform({1: WATER, 2: LOSSY}[benchmark], source, x))
    return amplitude.max() / 1e3, x[amplitude.argmax()] * 1e3


if __name__ == "__main__":
    for case in itertools.product(range(1, 5), RADIUS):
        print(*case, "{:.1f} kPa at {:.1f} mm".format(*peak(*case)))
