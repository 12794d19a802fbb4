"""k-Wave input files as plain dictionaries of datasets.

    data = problem((24, 20, 16), steps=30) | pressure_source(index=[5], signal=[0, 1, 0])
    write_input(path, data | {"c0": speed_map})

Sizes are given as (Nx, Ny[, Nz]); fields are arrays of shape (Nz, Ny, Nx); indices count from 1.
Integers are stored as uint64, and everything else as float32.
"""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

Datasets = dict[str, Any]
# From dB/(MHz² cm) to Np/((rad/s)² m).
NEPERS = 100 / (20 * np.log10(np.e)) / (2e6 * np.pi) ** 2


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


def stress_source(index: ArrayLike, mode: int = 1, **signals: ArrayLike) -> Datasets:
    """The signals are named `sxx`, `sxy` and so on, and shaped as for `pressure_source`."""
    data: Datasets = {"s_source_index": index, "s_source_mode": mode}
    for name, signal in signals.items():
        data |= _signal(name, signal) | {"s_source_many": int(np.ndim(signal) > 1)}
    return data


def elastic(
    data: Datasets,
    speed: ArrayLike,
    shear_speed: ArrayLike,
    rho: ArrayLike,
    losses: tuple[ArrayLike, ArrayLike] | None = None,
    ratio: float = 0.1,
) -> Datasets:
    """`data` with an elastic medium in place of its water, and with no source of stress.

    `losses` are those of compression and of shear, in dB/(MHz² cm). `ratio` is the multi-axial
    PML's. The profiles follow from the `dt` and `c_ref` that `data` has now.
    """
    axes = axes_of(data)
    c_p, c_s, rho = (np.asarray(values, float) for values in (speed, shear_speed, rho))

    def mean(values: NDArray[Any], along: str) -> NDArray[Any]:
        """In the last plane of an axis that has a PML, a point keeps its own value."""
        result = values.copy()
        for a in along if values.ndim else "":
            result = (result + np.roll(result, -1, "zyx".index(a))) / 2
        for a in along if values.ndim else "":
            if data[f"pml_{a}_size"]:
                last = (slice(None),) * "zyx".index(a) + (-1,)
                result[last] = values[last]
        return result

    def moduli(first: str, second: str, of_p: NDArray[Any], of_s: NDArray[Any]) -> Datasets:
        with np.errstate(divide="ignore"):
            edges = {
                f"{second}_sg{a}{b}": 1 / mean(1 / of_s, a + b) for a, b in combinations(axes, 2)
            }
        return {first: of_p - 2 * of_s, second: of_s} | edges

    solid = data | {"elastic_flag": 1, "c0": None, "rho0": None}
    solid |= {f"s{name}_source_flag": 0 for name in ("xx", "yy", "zz", "xy", "xz", "yz")}
    solid |= {f"rho0_sg{a}": mean(rho, a) for a in axes}
    solid |= moduli("lambda", "mu", rho * c_p**2, rho * c_s**2)
    if losses is not None:
        of_p, of_s = (NEPERS * np.asarray(loss, float) for loss in losses)
        solid["absorbing_flag"] = 1
        solid |= moduli("chi", "eta", 2 * rho * c_p**3 * of_p, 2 * rho * c_s**3 * of_s)
    for a in axes:
        size, points = data[f"pml_{a}_size"], data[f"N{a}"]
        strength = data[f"pml_{a}_alpha"] * data["c_ref"] * data["dt"] / (2 * data[f"d{a}"])
        for name, offset in ((f"pml_{a}", 0), (f"pml_{a}_sg{a}", 0.5)):
            depth = np.zeros(points)
            depth[:size] = size - np.arange(size) - offset
            depth[points - size :] = np.arange(size) + 1 + offset
            exponent = -strength * (depth / max(size, 1)) ** 4
            solid |= {name: np.exp(exponent), f"m{name}": np.exp(ratio * exponent)}
    return solid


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
