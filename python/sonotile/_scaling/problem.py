"""The input that is timed: smooth pulses all over a layered, absorbing medium."""

from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int, int]

PERIOD = 32
"""The medium and the pulses repeat after so many points, so every part of a split has both."""

_SPACING, _SLOWEST, _FASTEST = 2.5e-4, 1500.0, 1800.0
_ABSENT = ("p_source", "ux_source", "uy_source", "uz_source", "transducer_source", "nonlinear")


def _pulses(points: int) -> NDArray[np.float32]:
    """Along one axis. None is cut off at its ends."""
    place = np.arange(points)
    whole = place < points // PERIOD * PERIOD
    return np.asarray(whole * np.exp(-(((place % PERIOD - PERIOD / 2) / 4) ** 2)), np.float32)


def write_input(path: Path, size: Size, steps: int) -> None:
    """It holds one plane at a time, so the grid may be too large for this host."""
    nx, ny, nz = size
    numbers: dict[str, float] = {f"{name}_flag": 0 for name in _ABSENT}
    numbers |= {"nonuniform_grid_flag": 0, "axisymmetric_flag": 0, "p0_source_flag": 1}
    numbers |= {"absorbing_flag": 1, "alpha_coeff": 0.75, "alpha_power": 1.5, "rho0": 1000.0}
    numbers |= {"Nt": steps, "dt": 0.2 * _SPACING / _FASTEST, "c_ref": _FASTEST}
    numbers |= {"sensor_mask_type": 0, "sensor_mask_index": 1}
    for axis, points in zip("xyz", size, strict=True):
        numbers |= {f"N{axis}": points, f"d{axis}": _SPACING, f"rho0_sg{axis}": 1000.0}
        numbers |= {f"pml_{axis}_size": 10, f"pml_{axis}_alpha": 2.0}
    with h5py.File(path, "w") as file:
        for name, text in (("file_type", "input"), ("major_version", "1"), ("minor_version", "2")):
            file.attrs[name] = np.bytes_(text)
        for name, value in numbers.items():
            file[name] = np.full((1, 1, 1), value, "u8" if isinstance(value, int) else "f4")
        speed, pressure = (
            file.create_dataset(n, (nz, ny, nx), "f4") for n in ("c0", "p0_source_input")
        )
        plane = np.outer(_pulses(ny), _pulses(nx))
        layers = np.where(np.arange(nx) % PERIOD < 8, _FASTEST, _SLOWEST).astype(np.float32)
        for z, strength in enumerate(_pulses(nz)):
            speed[z], pressure[z] = np.tile(layers, (ny, 1)), strength * plane
