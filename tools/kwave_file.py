"""k-Wave input files as plain dictionaries of datasets.

    data = problem((24, 20, 16), steps=30) | pressure_source(index=[5], signal=[0, 1, 0])
    write_input(path, data | {"c0": speed_map})

Sizes are given as (Nx, Ny[, Nz]); fields are arrays of shape (Nz, Ny, Nx); indices count from 1.
Integers are stored as uint64, and everything else as float32.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

Datasets = dict[str, Any]


def field_shape(data: Datasets) -> tuple[int, ...]:
    return tuple(int(data[name]) for name in ("Nz", "Ny", "Nx"))


def axes_of(data: Datasets) -> str:
    return "xyz" if data["Nz"] > 1 else "xy"


def problem(
    size: Sequence[int],
    steps: int = 10,
    pml: ArrayLike = 2,
    spacing: ArrayLike = 1e-3,
    cfl: float = 0.3,
) -> Datasets:
    """Lossless water with no source and one sensor. `pml` and `spacing` may be given per axis."""
    nx, ny, nz = (*size, 1)[:3]
    spacings, layers = np.broadcast_to(spacing, len(size)), np.broadcast_to(pml, len(size))
    data: Datasets = {
        "Nx": nx,
        "Ny": ny,
        "Nz": nz,
        "Nt": steps,
        "dt": cfl * spacings.min() / 1500.0,
    }
    data |= {"c0": 1500.0, "c_ref": 1500.0, "sensor_mask_type": 0}
    data["sensor_mask_index"] = [1 + nx // 2 + nx * (ny // 2 + ny * (nz // 2))]
    for flag in ("axisymmetric", "nonuniform_grid", "nonlinear", "absorbing", "elastic"):
        data[f"{flag}_flag"] = 0
    for source in ("p0", "p", "ux", "uy", "uz", "transducer"):
        data[f"{source}_source_flag"] = 0
    for a, step, layer in zip(axes_of(data), spacings, layers, strict=True):
        data |= {f"d{a}": float(step), f"pml_{a}_size": int(layer), f"pml_{a}_alpha": 2.0}
    return data | density(1000.0, axes_of(data))


def density(rho0: ArrayLike, axes: str) -> Datasets:
    """`rho0`, a number or a field, with its means on the staggered grids."""
    rho0 = np.asarray(rho0, float)
    data: Datasets = {"rho0": rho0}
    for a in axes:
        beyond = np.roll(rho0, -1, "zyx".index(a)) if rho0.ndim else rho0
        data[f"rho0_sg{a}"] = (rho0 + beyond) / 2
    return data


def initial_pressure(field: ArrayLike) -> Datasets:
    return {"p0_source_flag": 1, "p0_source_input": np.asarray(field, float)}


def _signal(name: str, signal: ArrayLike) -> Datasets:
    rows = np.asarray(signal, float)
    return {
        f"{name}_source_flag": len(rows),
        f"{name}_source_input": rows.reshape(1, len(rows), -1),
    }


def pressure_source(index: ArrayLike, signal: ArrayLike, mode: int = 1) -> Datasets:
    """`signal` has shape (steps,) for one signal, or (steps, points) for one per point."""
    many = int(np.ndim(signal) > 1)
    data: Datasets = {"p_source_index": index, "p_source_mode": mode, "p_source_many": many}
    return data | _signal("p", signal)


def velocity_source(index: ArrayLike, mode: int = 1, **signals: ArrayLike) -> Datasets:
    """The signals are named `ux`, `uy` and `uz`, and shaped as for `pressure_source`."""
    data: Datasets = {"u_source_index": index, "u_source_mode": mode}
    for name, signal in signals.items():
        data |= _signal(name, signal) | {"u_source_many": int(np.ndim(signal) > 1)}
    return data


def transducer(index: ArrayLike, signal: ArrayLike, delays: ArrayLike) -> Datasets:
    return {
        "transducer_source_flag": np.size(signal) - int(np.max(delays)) + 1,
        "transducer_source_input": np.asarray(signal, float),
        "u_source_index": index,
        "delay_mask": delays,
    }


def cuboid_sensor(corners: ArrayLike) -> Datasets:
    """`corners` has a row `x1 y1 z1 x2 y2 z2` for each cuboid."""
    return {"sensor_mask_type": 1, "sensor_mask_corners": corners}


def write_input(
    path: Path, data: Datasets, header: dict[str, str | None] | None = None, **storage: Any
) -> Path:
    """Write the datasets that are not None. `storage` goes to h5py's `create_dataset`."""
    attributes = {
        "file_type": "input",
        "major_version": "1",
        "minor_version": "2",
        "created_by": "Sonotile's kwave_file.py",
        "creation_date": "01/01/26, 00:00:00",
        "file_description": "A synthetic problem",
    }
    with h5py.File(path, "w") as file:
        for name, text in (attributes | (header or {})).items():
            if text is not None:
                file.attrs[name] = np.bytes_(text)
        for name, value in data.items():
            if value is None:
                continue
            array = np.array(value, ndmin=3)
            integer = array.dtype.kind in "iub"
            dataset = file.create_dataset(
                name, data=array.astype("<u8" if integer else "<f4"), **storage
            )
            dataset.attrs["data_type"] = np.bytes_("long" if integer else "float")
            dataset.attrs["domain_type"] = np.bytes_("real")
    return path


def read_datasets(path: Path) -> dict[str, NDArray[Any]]:
    """Every dataset by its path, such as `p` or `p/1`, in the shape it has in the file."""
    data: dict[str, NDArray[Any]] = {}

    def keep(name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset):
            data[name] = item[()]

    with h5py.File(path, "r") as file:
        file.visititems(keep)
    return data
