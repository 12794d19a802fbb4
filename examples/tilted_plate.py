"""Focus through a tilted plate of bone, with shear waves and without, beside the exact solution.

Prints the focal peaks over that in water, and writes tilted_plate.png. The plate lies along the
grid's planes, and the beam is turned against it. --staircase turns the plate instead, and shows
what a slanted surface costs. It runs in 2D, or with --dimensions 3 a bowl, which wants a GPU.
"""

import argparse
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import sonotile as st

FREQUENCY, WATER_SPEED, WATER_DENSITY = 500e3, 1500.0, 1000.0
THICKNESS, DENSITY = 6e-3, 1850.0
# For compression and for shear: the speed, and the loss in dB/(MHz² cm).
WAVES = (2800.0, 8.0), (1500.0, 20.0)
# The middle of the plate crosses the beam's axis at CROSSING from the focus.
RADIUS, HALF_ANGLE, CROSSING = 40e-3, np.radians(30), -17e-3
OMEGA = 2 * np.pi * FREQUENCY

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tilts", type=float, nargs="+", default=[0, 10, 20, 30], help="in degrees")
parser.add_argument("--dimensions", type=int, choices=(2, 3), default=2)
parser.add_argument("--spacing", type=float, default=0.5, help="in mm")
parser.add_argument("--staircase", action="store_true")
options = parser.parse_args()
dimensions, spacing = options.dimensions, 1e-3 * options.spacing
grid = st.Grid([round(size / spacing) for size in (64e-3, 64e-3, 46e-3)[:dimensions]], spacing)
focus = np.array([12e-3, 8e-3, 0])[:dimensions]
points = np.stack(np.meshgrid(*grid.axes, indexing="ij"), axis=-1) - focus
# The plane that holds the beam and the plate's normal.
plane = (..., grid.shape[2] // 2) if dimensions == 3 else ...
x, y = points[..., 0][plane], points[..., 1][plane]


def direction(degrees: float) -> NDArray[Any]:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0])[:dimensions]


def near_focus(along: NDArray[Any], across: NDArray[Any]) -> Any:
    return (abs(along - 2e-3) < 9e-3) & (abs(across) < 8e-3)


def simulate(bone: NDArray[np.bool_], shear: bool, axis: NDArray[Any]) -> Any:
    """The amplitude of the pressure in the plane, for a drive of 1 Pa."""
    (speed, loss), (shear_speed, shear_loss) = WAVES
    medium = st.Medium(
        sound_speed=np.where(bone, speed, WATER_SPEED),
        density=np.where(bone, DENSITY, WATER_DENSITY),
        alpha_coeff=bone * loss,
        shear_speed=bone * shear_speed if shear else None,
        alpha_coeff_shear=bone * shear_loss if shear else 0,
    )
    sim = st.Simulation(grid, medium, cfl=0.2)
    shape = st.Arc if dimensions == 2 else st.Bowl
    element = shape(focus - RADIUS * axis, RADIUS, 2 * RADIUS * np.sin(HALF_ANGLE), focus)
    steps = round(60e-6 / sim.dt)
    periods = np.arange(steps) * sim.dt * FREQUENCY
    source = st.PressureSource(element, np.minimum(periods / 2, 1) * np.sin(2 * np.pi * periods))
    last_period = steps - round(1 / (FREQUENCY * sim.dt))
    return sim.run(source, steps, record="p_max_all", start=last_period).p_max_all[plane]


def transmission(cosine: NDArray[Any], shear: bool) -> Any:
    """What the plate does to a plane wave, over what as much water would do."""
    k = OMEGA / WATER_SPEED
    along_plate = k**2 * (1 - cosine**2)
    nepers = 100 / (20 * np.log10(np.e)) / (2e6 * np.pi) ** 2
    squares = [(OMEGA / c) ** 2 / (1 + 2j * loss * nepers * c * OMEGA) for c, loss in WAVES]
    share = (1 - 2 * along_plate / squares[1]) ** 2 if shear else 1
    n = m = 0
    for square, weight in zip(squares, (share, 1 - share), strict=True):
        q = np.sqrt(square - along_plate)
        impedance = weight * DENSITY * OMEGA * cosine / (q * WATER_DENSITY * WATER_SPEED)
        n, m = n + impedance / np.sin(q * THICKNESS), m + impedance / np.tan(q * THICKNESS)
    return 2 * n / (2 * m + 1j * (n**2 - m**2 + 1)) * np.exp(1j * k * cosine * THICKNESS)


def cone(half_angle: float, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Directions around x, and the angle or solid angle that each stands for."""
    angles = (np.arange(count) + 0.5) * half_angle / count
    turns = (
        np.arange(2 if dimensions == 2 else count) * 2 * np.pi / (2 if dimensions == 2 else count)
    )
    angle, turn = (values.ravel() for values in np.meshgrid(angles, turns))
    directions = np.stack(
        [np.cos(angle), np.sin(angle) * np.cos(turn), np.sin(angle) * np.sin(turn)], 1
    )
    ring = 1 if dimensions == 2 else np.sin(angle) * 2 * np.pi / count
    return directions[:, :dimensions], np.ones_like(angle) * ring * half_angle / count


def exact_peak(normal: NDArray[Any], shear: bool | None) -> float:
    """From the sum of the plane waves of a beam along x. With `shear` None there is no plate."""
    k = OMEGA / WATER_SPEED
    waves, solid_angles = cone(np.pi / 3, 160 if dimensions == 2 else 96)
    surface, areas = cone(HALF_ANGLE, 60 if dimensions == 2 else 48)
    spectrum = np.exp(-1j * k * RADIUS * waves @ surface.T) @ areas * solid_angles
    if shear is not None:
        spectrum *= np.where(waves @ normal > 0, transmission(abs(waves @ normal), shear), 0)
    places = np.stack([x, y], axis=-1)[near_focus(x, y)]
    field = [abs(np.exp(-1j * k * waves[:, :2] @ place) @ spectrum) for place in places]
    return float(max(field) * (k * RADIUS / (2 * np.pi)) ** (dimensions - 1))


in_water = exact_peak(direction(0), None)
rows, fields = [], {}
print("Tilt   With shear  Exact   As a fluid  Exact")
for tilt in options.tilts:
    turn = 0 if options.staircase else tilt
    axis, across = direction(turn), direction(turn + 90)
    depth = points @ direction(turn - tilt) - CROSSING * direction(tilt)[0]
    # The offset keeps the faces of an upright plate from lying on grid points.
    bone = abs(depth + spacing / 4) < THICKNESS / 2
    searched = near_focus(points @ axis, points @ across)[plane]
    rows.append([tilt])
    for shear in (True, False):
        fields[shear] = simulate(bone, shear, axis) / in_water
        rows[-1] += [fields[shear][searched].max(), exact_peak(direction(-tilt), shear) / in_water]
    print("{:4.0f}   {:10.3f}  {:5.3f}   {:10.3f}  {:5.3f}".format(*rows[-1]), flush=True)

figure = Figure(figsize=(13, 4.2), layout="constrained")
*maps, peaks = figure.subplots(1, 3)
table = np.array(rows).T
for axes, shear, name in zip(maps, (True, False), ("With shear", "Bone as a fluid"), strict=True):
    image = axes.pcolormesh(1e3 * x, 1e3 * y, fields[shear], vmin=0, vmax=0.7, cmap="magma")
    axes.contour(1e3 * x, 1e3 * y, bone[plane], [0.5], colors="w", linewidths=0.7)
    axes.set(title=f"{name}, at {tilt:g}°", xlabel="x (mm)", ylabel="y (mm)", aspect="equal")
    simulated, exact = table[1:3] if shear else table[3:5]
    (line,) = peaks.plot(table[0], exact, "_-", label=f"{name}, exact")
    peaks.plot(table[0], simulated, "o", color=line.get_color(), label=f"{name}, simulated")
figure.colorbar(image, ax=maps, label="Pressure over the peak in water")
peaks.set(
    title="At the focus", xlabel="Tilt (degrees)", ylabel="Peak over that in water", ylim=(0, 0.7)
)
peaks.legend()
figure.savefig("tilted_plate.png")
