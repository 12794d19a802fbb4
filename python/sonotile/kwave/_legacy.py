"""`kspaceFirstOrder2D` and its siblings, with the results that they get from k-Wave's binaries."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonotile._grid import Grid
from sonotile._medium import Medium
from sonotile._simulation import Simulation
from sonotile._sources import InitialPressure, Source
from sonotile.kwave import _objects as objects
from sonotile.kwave._drives import drives_of, initial_pressure_of
from sonotile.kwave._unified import kspaceFirstOrder

Datasets = dict[str, NDArray[Any]]


def _refuse_other_models(options: Any, execution: Any) -> None:
    if options.simulation_type.is_elastic_simulation():
        objects.unsupported("an elastic simulation_type")
    for name in ("use_sg", "use_kspace", "scale_source_terms"):
        if not getattr(options, name):
            objects.unsupported(f"{name}=False")
    objects.refuse_if_set("simulation_options", options, "use_fd")
    objects.refuse_if_set("execution_options", execution, "checkpoint_file")


def _grid(kgrid: Any, options: Any, axisymmetric: bool) -> Grid:
    settled = copy.copy(options)
    if axisymmetric:
        settled.simulation_type = type(options.simulation_type).AXISYMMETRIC
    settled = type(options).option_factory(kgrid, settled)
    sizes, alphas = (
        [np.ravel(getattr(settled, f"pml_{a}_{name}"))[0] for a in "xyz"[: kgrid.dim]]
        for name in ("size", "alpha")
    )
    return objects.grid_of(kgrid, sizes, alphas, options.pml_inside, axisymmetric)


def _medium(medium: Any, grid: Grid, options: Any) -> Medium:
    from kwave.utils.filters import smooth

    properties = objects.medium_arguments(medium, grid)
    for name, smoothed in (("sound_speed", options.smooth_c0), ("density", options.smooth_rho0)):
        if smoothed and np.ndim(properties.get(name, 0)) > 0:
            around = zip(grid.interior, grid.padded_shape, strict=True)
            padded = np.pad(properties[name], [(s.start, n - s.stop) for s, n in around], "edge")
            properties[name] = smooth(padded)[grid.interior]
    return Medium(**properties)


def _sources(source: Any, sim: Simulation, options: Any) -> list[Source]:
    from kwave.utils.filters import smooth

    sources = drives_of(source, sim.grid, sim.medium, sim.dt, "F")
    if (p0 := initial_pressure_of(source, sim.grid)) is None:
        return sources
    if options.smooth_p0:
        series = np.asarray(p0, float)
        if sim.grid.axisymmetric:
            # Even about the axis, and odd about the far edge.
            half = np.concatenate([series, 0 * series[:, :1], -series[:, :0:-1]], axis=1)
            series = np.concatenate([half, -half], axis=1)
        p0 = smooth(series, True)[:, : sim.grid.shape[1]]
    return [*sources, InitialPressure(p0)]


def _record(sensor: Any) -> list[str]:
    """As with the binaries, an intensity brings only the series that it is made from."""
    names = getattr(sensor, "record", None) or ["p"]
    if "u_split_field" in names:
        objects.unsupported("'u_split_field' in sensor.record")
    return [
        part for name in names for part in (["p", "u_non_staggered"] if name[0] == "I" else [name])
    ]


def _scalars(sim: Simulation, steps: int) -> Datasets:
    grid = sim.grid
    integers = dict(zip(("Nx", "Ny", "Nz"), (*grid.padded_shape, 1), strict=False))
    integers |= {"Nt": steps, "t_index": steps, "axisymmetric_flag": grid.axisymmetric}
    reals = {"dt": sim.dt, "c_ref": sim.c_ref}
    for a, step, size, alpha in zip("xyz", grid.spacing, grid.pml, grid.pml_alpha, strict=False):
        integers[f"pml_{a}_size"] = size
        reals |= {f"d{a}": step, f"pml_{a}_alpha": alpha}
    return {name: np.array(value, np.uint64) for name, value in integers.items()} | {
        name: np.array(value, np.float32) for name, value in reals.items()
    }


def _run(
    dimensions: int,
    kgrid: Any,
    source: Any,
    sensor: Any,
    medium: Any,
    options: Any,
    execution: Any,
    axisymmetric: bool = False,
) -> Datasets | None:
    if kgrid.dim != dimensions:
        raise ValueError(f"this function is for {dimensions}D grids, but kgrid is {kgrid.dim}D")
    _refuse_other_models(options, execution)
    axisymmetric |= options.simulation_type.is_axisymmetric()
    if getattr(execution, "is_python_backend", False) and not axisymmetric:
        layers = {"pml_alpha": options.pml_alpha, "pml_inside": True}
        layers["pml_size"] = 20 if options.pml_size is None else options.pml_size
        return kspaceFirstOrder(
            kgrid, medium, source, sensor, smooth_p0=options.smooth_p0, **layers
        )

    grid = _grid(kgrid, options, axisymmetric)
    if isinstance(kgrid.dt, str):
        kgrid.makeTime(medium.sound_speed)
    converted = _medium(medium, grid, options)
    with Simulation(
        grid,
        converted,
        dt=kgrid.dt,
        c_ref=objects.reference_speed(medium, converted),
        gpus=execution.device_num if execution.is_gpu_simulation else None,
        progress=None if execution.show_sim_log else False,
    ) as sim:
        shot = {"steps": kgrid.Nt, "record": _record(sensor)}
        shot |= {"sensors": objects.sensors_of(sensor, grid, "F", interpolate=False)}
        shot |= {"start": objects.first_sample(sensor, kgrid.Nt)}
        if options.save_to_disk_exit:
            sim.save_input(options.input_filename, _sources(source, sim, options), **shot)
            return None
        result = sim.run(_sources(source, sim, options), **shot)
        # A file has its axes the other way round.
        arrays = {name: values.T.squeeze() for name, values in result.items()}
        return arrays | _scalars(sim, kgrid.Nt)


def kspaceFirstOrder2D(
    kgrid: Any,
    source: Any,
    sensor: Any,
    medium: Any,
    simulation_options: Any,
    execution_options: Any,
) -> Datasets | None:
    """k-wave-python's function. It writes no file, and changes none of its arguments' values."""
    return _run(2, kgrid, source, sensor, medium, simulation_options, execution_options)


def kspaceFirstOrder3D(
    kgrid: Any,
    source: Any,
    sensor: Any,
    medium: Any,
    simulation_options: Any,
    execution_options: Any,
    time_rev: bool = False,
) -> Datasets | None:
    """As `kspaceFirstOrder2D`."""
    if time_rev:
        objects.unsupported("time_rev; use the class TimeReversal")
    return _run(3, kgrid, source, sensor, medium, simulation_options, execution_options)


def kspaceFirstOrderAS(
    kgrid: Any,
    source: Any,
    sensor: Any,
    medium: Any,
    simulation_options: Any,
    execution_options: Any,
) -> Datasets | None:
    """As `kspaceFirstOrder2D`."""
    options = simulation_options, execution_options
    return _run(2, kgrid, source, sensor, medium, *options, axisymmetric=True)


# In k-wave-python these choose a binary. Here each takes a GPU if one is usable.
kspaceFirstOrder2DC = kspaceFirstOrder2DG = kspace_first_order_2d_gpu = kspaceFirstOrder2D
kspaceFirstOrder3DC = kspaceFirstOrder3DG = kspaceFirstOrder3D
kspaceFirstOrderASC = kspaceFirstOrderAS
