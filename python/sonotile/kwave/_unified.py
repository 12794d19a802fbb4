"""`kspaceFirstOrder`, with the results of its `backend="python"`."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonotile._grid import Grid
from sonotile._medium import Medium
from sonotile._results import Result
from sonotile._simulation import Simulation
from sonotile._sources import InitialPressure, Source
from sonotile.kwave import _objects as objects
from sonotile.kwave._drives import drives_of, initial_pressure_of

_NAME = re.compile(r"(?P<quantity>[puI])(?P<axis>[xyz]?)(?P<suffix>_\w+|)")
_SUFFIXES = {
    "p": ("", "_max", "_min", "_rms", "_final", "_max_all", "_min_all"),
    "u": ("", "_max", "_min", "_rms", "_final", "_max_all", "_min_all", "_staggered"),
    "I": ("", "_avg"),
}


def _each_axis(values: Any, dimensions: int) -> list[Any]:
    """A short list goes on with its last value."""
    listed = list(np.ravel(values))
    return listed + listed[-1:] * (dimensions - len(listed))


def _wanted(sensor: Any, grid: Grid) -> list[tuple[str, str, str]]:
    """The quantity, the axis and the suffix of each result."""
    record = getattr(sensor, "record", None) or ("p", "p_final")
    wanted = []
    for name in [record] if isinstance(record, str) else record:
        parts = _NAME.fullmatch(name)
        if not parts or parts["suffix"] not in (*_SUFFIXES[parts["quantity"]], "_non_staggered"):
            objects.unsupported(f"{name!r} in sensor.record")
        axes = [""] if parts["quantity"] == "p" else "xyz"[: grid.ndim]
        wanted += [(name[0], a, parts["suffix"]) for a in axes if parts["axis"] in ("", a)]
    return wanted


def _recorded_for(quantity: str, suffix: str) -> list[str]:
    """This interface's velocities lie at the pressure's points, unless they cover the grid."""
    if quantity == "I":
        return ["p", "u_non_staggered"]
    if quantity == "p" or suffix.endswith(("_all", "_final")):
        return [quantity + suffix]
    return ["u" if suffix == "_staggered" else "u_non_staggered"]


def _half_a_step_later(series: NDArray[Any]) -> NDArray[Any]:
    samples = series.shape[1]
    shift = np.exp(1j * np.pi * np.fft.rfftfreq(samples))
    return np.fft.irfft(np.fft.rfft(series.astype(np.float64)) * shift, samples)


def _value_of(result: Result, quantity: str, axis: str, suffix: str) -> Any:
    if quantity == "I":
        intensity = result["p"] * _half_a_step_later(result[f"u{axis}_non_staggered"])
        return intensity.mean(axis=1) if suffix else intensity
    if quantity == "p" or suffix.endswith(("_all", "_final")):
        return result[quantity + axis + suffix]
    if suffix == "_staggered":
        return result[f"u{axis}"]
    series = result[f"u{axis}_non_staggered"]
    if suffix == "_rms":
        return np.sqrt(np.mean(np.square(series, dtype=np.float64), axis=1))
    return getattr(series, suffix[1:])(axis=1) if suffix in ("_max", "_min") else series


def _sources(source: Any, sim: Simulation, smooth_p0: bool) -> list[Source]:
    grid = sim.grid
    sources = drives_of(source, grid, sim.medium, sim.dt, "C")
    if (p0 := initial_pressure_of(source, grid)) is None:
        return sources
    if smooth_p0 and grid.ndim > 1:
        from kwave.utils.filters import smooth

        padded = np.zeros(grid.padded_shape)
        padded[grid.interior] = p0
        p0 = smooth(padded, restore_max=True)
    return [*sources, InitialPressure(p0)]


def kspaceFirstOrder(
    kgrid: Any,
    medium: Any,
    source: Any,
    sensor: Any = None,
    *,
    pml_size: Any = 20,
    pml_alpha: Any = 2.0,
    pml_inside: bool = False,
    use_sg: bool = True,
    use_kspace: bool = True,
    smooth_p0: bool = True,
    backend: str = "python",
    device: str = "cpu",
    dtype: Any = None,
    save_only: bool = False,
    data_path: str | None = None,
    quiet: bool = False,
    debug: bool = False,
    num_threads: int | None = None,
    device_num: int | None = None,
    binary_path: str | None = None,
) -> dict[str, Any]:
    """k-wave-python's function, with the results of its `backend="python"` whatever `backend` is.

    It takes a GPU if one is usable, whatever `device` says, unless `SONOTILE_BACKEND` insists. It
    computes in float32, and gives the results the type `dtype`.
    """
    for name, used in (("use_sg", use_sg), ("use_kspace", use_kspace)):
        if not used:
            objects.unsupported(f"{name}=False")
    if isinstance(kgrid.Nt, str) or isinstance(kgrid.dt, str):
        raise ValueError("kgrid has no time step; call kgrid.makeTime or kgrid.setTime first")
    if isinstance(pml_size, str) and pml_size.lower() == "auto":
        from kwave.utils.pml import get_optimal_pml_size

        pml_size = get_optimal_pml_size(kgrid)
    layers = _each_axis(pml_size, kgrid.dim), _each_axis(pml_alpha, kgrid.dim)
    grid = objects.grid_of(kgrid, *layers, pml_inside)
    properties = objects.medium_arguments(medium, grid)
    # In this interface B/A of 0 means a linear medium, and no_absorption drops the dispersion too.
    if not np.any(properties.get("BonA", 0)):
        properties.pop("BonA", None)
    if properties.get("alpha_mode") == "no_absorption":
        del properties["alpha_coeff"]
    converted = Medium(**properties)

    wanted = _wanted(sensor, grid)
    sensors: Any = objects.sensors_of(sensor, grid, "C", interpolate=True)
    record = [name for quantity, _, suffix in wanted for name in _recorded_for(quantity, suffix)]
    if sensors is None and not all(name.endswith(("_all", "_final")) for name in record):
        sensors = np.ones(grid.padded_shape, bool)
    with Simulation(
        grid,
        converted,
        dt=kgrid.dt,
        c_ref=objects.reference_speed(medium, converted),
        gpus=device_num if device == "gpu" else None,
        threads=num_threads,
        progress=False if quiet else None,
    ) as sim:
        shot = {"sensors": sensors, "record": record, "steps": kgrid.Nt}
        shot |= {"start": objects.first_sample(sensor, kgrid.Nt)}
        if save_only:
            return _save(sim, _sources(source, sim, smooth_p0), shot, data_path)
        result = sim.run(_sources(source, sim, smooth_p0), **shot)

    inner = tuple(
        slice(size, n - size) if pml_inside and alpha != 0 else slice(None)
        for n, size, alpha in zip(grid.shape, grid.pml, grid.pml_alpha, strict=True)
    )
    kind = np.float64 if dtype is None or dtype == "off" else dtype
    results = {}
    for quantity, axis, suffix in wanted:
        values = _value_of(result, quantity, axis, suffix)
        values = values[inner] if suffix == "_final" else values
        results[quantity + axis + suffix] = np.asarray(values, kind)
    return results


def _save(
    sim: Simulation, sources: list[Source], shot: dict[str, Any], folder: str | None
) -> dict[str, Any]:
    if folder is None:
        raise ValueError("save_only needs data_path")
    Path(folder).mkdir(parents=True, exist_ok=True)
    files = {f"{kind}_file": str(Path(folder, f"kwave_{kind}.h5")) for kind in ("input", "output")}
    sim.save_input(files["input_file"], sources, **shot)
    return files | ({} if sim.grid.padded_shape == sim.grid.shape else {"pml_size": sim.grid.pml})
