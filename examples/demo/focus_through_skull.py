"""Focus ultrasound through a skull-like shell, and draw the pressure that arrives.

Writes input.h5, runs the solver on it, and leaves output.h5 and focus.png in FOLDER.
Lengths are in metres. The beam runs along x, and the bowl's apex is the origin.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

import kwave_file

Field = NDArray[np.float64]

SIZE = (112, 72, 72)  # Nx, Ny, Nz
PML = 8
SPACING = 0.7e-3

FREQUENCY = 400e3
SOURCE_PRESSURE = 60e3
FOCAL_LENGTH = 32e-3
APERTURE = 36e-3

SKULL_CENTRE = (35e-3, 3e-3, 0.0)  # Off the beam's axis, so that the bone bends the beam.
SKULL_RADIUS = 27e-3
SKULL_THICKNESS = 4e-3

# Water, bone and brain.
SOUND_SPEED = (1500.0, 2800.0, 1560.0)
DENSITY = (1000.0, 1850.0, 1040.0)
ABSORPTION = (0.0, 10.0, 0.6)  # dB / (MHz^y cm)
ABSORPTION_POWER = 1.43

STEPS_PER_PERIOD = 36
PERIODS = 24
SAMPLED_PERIODS = 2

X = (np.arange(SIZE[0]) - PML - 2.0) * SPACING
Y = (np.arange(SIZE[1]) - SIZE[1] / 2) * SPACING
Z = (np.arange(SIZE[2]) - SIZE[2] / 2) * SPACING


def distance_from(x: float, y: float, z: float) -> Field:
    return np.sqrt((X - x) ** 2 + (Y[:, None] - y) ** 2 + (Z[:, None, None] - z) ** 2)


def bowl() -> NDArray[np.intp]:
    """The source's grid points, as flat indices from 0."""
    on_sphere = np.abs(distance_from(FOCAL_LENGTH, 0, 0) - FOCAL_LENGTH) < SPACING / 2
    in_aperture = np.hypot(Y[:, None], Z[:, None, None]) < APERTURE / 2
    return np.flatnonzero(on_sphere & in_aperture & (X < FOCAL_LENGTH))


def material(values: tuple[float, float, float]) -> Field:
    """A map of one property, blended over a grid cell at the skull's two faces."""
    water, bone, brain = values
    depth = SKULL_RADIUS - distance_from(*SKULL_CENTRE)
    faces = np.add.outer([0, SKULL_THICKNESS], [-SPACING / 2, SPACING / 2]).ravel()
    return np.asarray(np.interp(depth, faces, [water, bone, bone, brain]))


def write_input(path: Path) -> Path:
    steps, dt = PERIODS * STEPS_PER_PERIOD, 1 / (FREQUENCY * STEPS_PER_PERIOD)
    periods = np.arange(steps) / STEPS_PER_PERIOD
    ramp = np.sin(np.pi / 2 * np.minimum(periods / 3, 1)) ** 2
    # The file holds the density that each step adds to each of the three axes' shares.
    scale = 2 * dt / (3 * SOUND_SPEED[0] * SPACING)
    drive = scale * SOURCE_PRESSURE * ramp * np.sin(2 * np.pi * periods)

    data = kwave_file.problem(SIZE, steps, PML, SPACING)
    data |= {"dt": dt, "c0": material(SOUND_SPEED), "c_ref": max(SOUND_SPEED)}
    data |= kwave_file.density(material(DENSITY), "xyz")
    data |= {"absorbing_flag": 1, "alpha_power": ABSORPTION_POWER}
    data |= {"alpha_coeff": material(ABSORPTION)}
    data |= kwave_file.pressure_source(bowl() + 1, drive, mode=1)
    return kwave_file.write_input(path, data, {"file_description": "A beam through a skull"})


def draw(amplitude: Field, path: Path) -> None:
    """The plane through the beam's axis, and the plane across it at the peak in the brain."""
    inside = (slice(PML, -PML),) * 3
    x, y, z = (1e3 * axis[PML:-PML] for axis in (X, Y, Z))
    kilopascals = amplitude[inside] / 1e3
    depth = SKULL_RADIUS - distance_from(*SKULL_CENTRE)[inside]
    in_brain = np.where(depth > SKULL_THICKNESS, kilopascals, 0)
    peak_z, peak_y, peak_x = np.unravel_index(in_brain.argmax(), in_brain.shape)

    figure = Figure(figsize=(12, 5.2), layout="constrained")
    side, across = figure.subplots(1, 2, width_ratios=[len(x), len(z)])
    figure.suptitle(
        f"A {FREQUENCY / 1e3:.0f} kHz beam focused through {SKULL_THICKNESS * 1e3:.0f} mm of bone: "
        f"{in_brain.max():.0f} kPa at x = {x[peak_x]:.1f} mm, y = {y[peak_y]:.1f} mm"
    )
    for axes, horizontal, name, plane, title in (
        (side, x, "x", kilopascals[peak_z], f"Along the beam, at z = {z[peak_z]:.1f} mm"),
        (across, z, "z", kilopascals[:, :, peak_x].T, f"Across it, at x = {x[peak_x]:.1f} mm"),
    ):
        image = axes.pcolormesh(horizontal, y, plane, cmap="inferno", shading="gouraud", vmin=0)
        figure.colorbar(image, label="Pressure amplitude (kPa)", location="bottom", shrink=0.8)
        axes.set(xlabel=f"{name} (mm)", ylabel="y (mm)", title=title, aspect="equal")

    side.contour(x, y, depth[peak_z], [0, SKULL_THICKNESS], colors="white", linewidths=1.2)
    angle = np.arcsin(APERTURE / 2 / FOCAL_LENGTH) * np.linspace(-1, 1)
    radius = 1e3 * FOCAL_LENGTH
    marks = [
        *side.plot(radius * (1 - np.cos(angle)), radius * np.sin(angle), "c", lw=2, label="Source"),
        Line2D([], [], color="white", label="Skull"),
        *side.plot(radius, 0, "c+", markersize=10, label="Geometric focus"),
    ]
    side.legend(handles=marks, loc="lower center", facecolor="0.2", labelcolor="white")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solver", type=Path, metavar="SOLVER", help="the sonotile binary")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    source, output, picture = (
        write_input(folder / "input.h5"),
        folder / "output.h5",
        folder / "focus.png",
    )

    first_sample = (PERIODS - SAMPLED_PERIODS) * STEPS_PER_PERIOD + 1
    flags = ["--p_amp_all", "--frequency", str(FREQUENCY), "-s", str(first_sample)]
    subprocess.run([arguments.solver.resolve(), "-i", source, "-o", output, *flags], check=True)

    draw(kwave_file.read_datasets(output)["p_amp_all"], picture)
    print(f"Result:  {output}\nPicture: {picture}")


if __name__ == "__main__":
    main()
