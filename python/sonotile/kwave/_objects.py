"""k-wave-python's grid, medium and sensor, in Sonotile's terms."""

import itertools
import os
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from sonotile import _core
from sonotile._grid import Grid
from sonotile._medium import Medium
from sonotile.kwave._orders import Order, points_of, trace_orders


def unsupported(what: str) -> NoReturn:
    raise NotImplementedError(f"Sonotile does not support {what}")


def refuse_if_set(owner: str, holder: Any, *names: str) -> None:
    for name in names:
        if getattr(holder, name, None) is not None:
            unsupported(f"{owner}.{name}")


def shape_of(kgrid: Any) -> tuple[int, ...]:
    return tuple(int(n) for n in (kgrid.Nx, kgrid.Ny, kgrid.Nz)[: kgrid.dim])


def spacing_of(kgrid: Any) -> tuple[float, ...]:
    return tuple(float(step) for step in (kgrid.dx, kgrid.dy, kgrid.dz)[: kgrid.dim])


def grid_of(
    kgrid: Any, pml: Any, pml_alpha: Any, pml_inside: bool, axisymmetric: bool = False
) -> Grid:
    if kgrid.nonuniform:
        unsupported("a nonuniform kgrid")
    shape, spacing = shape_of(kgrid), spacing_of(kgrid)
    return Grid(shape, spacing, pml, pml_alpha, axisymmetric, pml_inside=pml_inside)


def on_grid(name: str, values: Any, grid: Grid) -> Any:
    """One number, or an array of the grid's shape. It may come flat, or with axes of one point."""
    array = values if hasattr(values, "shape") else np.asarray(values)
    lengths = [n for n in array.shape if n != 1]
    if not lengths:
        return array.reshape(())
    if lengths not in ([n for n in grid.shape if n != 1], [np.prod(grid.shape)]):
        raise ValueError(f"{name} has the shape {array.shape}, but kgrid has {grid.shape}")
    return array.reshape(grid.shape)


def mask_on_grid(name: str, mask: Any, grid: Grid) -> NDArray[np.bool_]:
    return np.broadcast_to(np.asarray(on_grid(name, mask, grid), bool), grid.shape)


def medium_arguments(medium: Any, grid: Grid) -> dict[str, Any]:
    """Those of a `Medium`."""
    refuse_if_set("medium", medium, "alpha_filter", "alpha_sign")
    arguments = {
        name: on_grid(f"medium.{name}", getattr(medium, name), grid)
        for name in ("sound_speed", "density", "alpha_coeff", "BonA")
        if getattr(medium, name, None) is not None
    }
    if "alpha_coeff" not in arguments or not arguments["alpha_coeff"].any():
        return arguments
    # Without a mode it is k-Wave's model, unless the command line's variable names another.
    mode = getattr(medium.alpha_mode, "value", medium.alpha_mode)
    if mode == "stokes" or grid.axisymmetric:
        power = 2 if medium.alpha_power is None else medium.alpha_power
        if np.any(np.not_equal(power, 2)):
            raise ValueError(f"medium.alpha_power is {power}, but Stokes absorption needs 2")
        return arguments | {"alpha_mode": mode if mode == "no_absorption" else "full"}
    if medium.alpha_power is None:
        raise ValueError("medium.alpha_coeff needs medium.alpha_power")
    mode = mode or os.environ.get("SONOTILE_ALPHA_MODE") or "checked"
    return arguments | {"alpha_power": medium.alpha_power, "alpha_mode": mode}


def reference_speed(kwave_medium: Any, medium: Medium) -> Any:
    reference = kwave_medium.sound_speed_ref
    if not isinstance(reference, str):
        return reference
    if reference not in ("min", "max", "mean"):
        raise ValueError(f"medium.sound_speed_ref is {reference!r}; it may be min, max or mean")
    return getattr(np, reference)(np.asarray(medium.sound_speed, np.float64))


def first_sample(sensor: Any, steps: int) -> int:
    index = getattr(sensor, "record_start_index", None)
    if index is not None and not 1 <= index <= steps:
        raise ValueError(f"sensor.record_start_index is {index}; it must be from 1 to {steps}")
    return 0 if index is None else int(index) - 1


def _cells_of(points: NDArray[Any], grid: Grid, margin: float) -> NDArray[np.float64]:
    """Cartesian sensors' places in cells from the grid's first point, as (axes, sensors)."""
    cells = np.array([(points[a] - grid.axes[a][0]) / grid.spacing[a] for a in range(grid.ndim)])
    last = np.array(grid.shape)[:, None] - 1
    if not ((cells >= -margin) & (cells <= last + margin)).all():
        raise ValueError("sensor.mask has a Cartesian point outside the grid")
    return np.asarray(np.clip(cells, 0, last))


def _interpolated(points: NDArray[Any], grid: Grid) -> _core.Place:
    cells = _cells_of(points, grid, 1e-6)
    below = np.floor(cells).astype(np.int64)
    corners, weights = [], []
    for corner in itertools.product((0, 1), repeat=grid.ndim):
        at = below + np.array(corner)[:, None]
        corners.append(np.ravel_multi_index(tuple(at), grid.shape, "clip"))
        weights.append(np.prod(1 - np.abs(cells - at), axis=0))
    starts = len(corners) * np.arange(cells.shape[1] + 1)
    flat_weights = np.ravel(weights, "F").astype(np.float32)
    return _core.Place.of_weights(grid.shape, starts, np.ravel(corners, "F"), flat_weights)


def _nearest(points: NDArray[Any], grid: Grid) -> _core.Place:
    _cells_of(points, grid, 0.5)
    # k-Wave rounds the coordinate, and not the index, which differs midway between points.
    indices = [
        (np.round(points[a] / grid.spacing[a]) - round(grid.axes[a][0] / grid.spacing[a]))
        for a in range(grid.ndim)
    ]
    numbers = np.ravel_multi_index(tuple(np.array(indices, np.int64)), grid.shape, "clip")
    return _core.Place.of_mask(grid.shape, numbers)


def sensors_of(sensor: Any, grid: Grid, order: Order, interpolate: bool) -> _core.Place | None:
    """Cartesian sensors keep the order in which they were given."""
    refuse_if_set("sensor", sensor, "frequency_response", "_time_reversal_boundary_data")
    refuse_if_set("sensor.directivity", getattr(sensor, "directivity", None), "angle")
    if getattr(sensor, "mask", None) is None:
        return None
    mask = np.asarray(sensor.mask)
    if mask.ndim == 2 and mask.shape != grid.shape:
        if len(mask) == grid.ndim and mask.dtype != bool:
            return (_interpolated if interpolate else _nearest)(mask, grid)
        if len(mask) == 2 * grid.ndim and mask.size != np.prod(grid.shape):
            unsupported("a sensor.mask of cuboids")
    points = points_of(mask_on_grid("sensor.mask", mask, grid), order)
    trace_orders.of(grid.shape, points).add(order)
    return _core.Place.of_mask(grid.shape, points)
