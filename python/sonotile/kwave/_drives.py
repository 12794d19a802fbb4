"""k-wave-python's sources that vary in time, in Sonotile's terms."""

import os
from typing import Any

import numpy as np

from sonotile import _core
from sonotile._grid import Grid
from sonotile._medium import Medium
from sonotile._sources import PressureSource, Source, VelocitySource
from sonotile.kwave._distributed import DistributedSignal, SparseWeights
from sonotile.kwave._objects import mask_on_grid, on_grid, refuse_if_set, unsupported
from sonotile.kwave._orders import Order, orders_differ, points_of, signal_orders


def _refuse_other_order(name: str, grid: Grid, points: Any, order: Order) -> None:
    seen = signal_orders.of(grid.shape, points)
    if seen and order not in seen and orders_differ(grid.shape, points):
        raise ValueError(
            f"source.{name} seems to come from get_distributed_source_signal, whose rows were not "
            f'in the order that this function reads; give that method order="{order}"'
        )


def _drive(source: Any, name: str, grid: Grid, dt: float, order: Order) -> tuple[Any, Any, str]:
    """The place, the signal and the mode of `source.p`, `source.ux` or one of its siblings."""
    signal, mask_name = getattr(source, name), f"{name[0]}_mask"
    if getattr(source, mask_name) is None:
        raise ValueError(f"source.{name} needs source.{mask_name}")
    mask = mask_on_grid(f"source.{mask_name}", getattr(source, mask_name), grid)
    mode = getattr(source, f"{name[0]}_mode") or "additive"
    scale = 1.0
    if (frequency := getattr(source, f"{name[0]}_frequency_ref", None)) is not None:
        scale, mode = float(np.cos(np.pi * frequency * dt)), "additive-no-correction"

    points = points_of(mask, order)
    if isinstance(signal, DistributedSignal) and signal.weights.covers(grid.shape, points):
        if signal.is_unopened and mode != "dirichlet":
            return signal.weights.place(), scale * signal.signals, mode
        points = points_of(mask, signal.order)
    elif np.ndim(signal) == 2 and len(signal) == len(points):
        _refuse_other_order(name, grid, points, order)
    signal = np.asarray(signal) if scale == 1 else scale * np.asarray(signal)
    signal = signal.reshape(-1, signal.shape[-1]) if signal.ndim else signal
    if signal.ndim == 2 and len(signal) not in (1, len(points)):
        if np.max(getattr(source, mask_name)) == len(signal):
            unsupported(f"a labelled source.{mask_name}")
        raise ValueError(
            f"source.{name} has {len(signal)} rows, but source.{mask_name} has {len(points)} points"
        )
    return _core.Place.of_mask(grid.shape, points), signal, mode


def _transducer(source: Any, grid: Grid, medium: Medium) -> Source:
    """A NotATransducer. Its points are grouped by their delays, with a signal for each group."""
    points = np.flatnonzero(source.active_elements_mask)
    advances = source.delay_mask().reshape(-1)[points].astype(int)
    weights = np.ones(len(points))
    if not (
        isinstance(source.transmit_apodization, str)
        and source.transmit_apodization == "Rectangular"
    ):
        weights *= source.transmit_apodization_mask.reshape(-1)[points]
    # k-Wave scales this source by the mean speed at its points, and not by each point's own.
    speeds = np.broadcast_to(medium.sound_speed, grid.shape)[np.unravel_index(points, grid.shape)]
    weights *= speeds.mean(dtype=np.float64) / speeds
    signal = np.ravel(source.input_signal)
    steps = len(signal) - advances.max()
    groups = np.unique(advances)
    rows = [(points[advances == group], weights[advances == group]) for group in groups]
    signals = np.array([signal[group : group + steps] for group in groups])
    where = SparseWeights(grid.shape, rows).place()
    return VelocitySource(where, ux=signals, mode="additive-no-correction")


def drives_of(source: Any, grid: Grid, medium: Medium, dt: float, order: Order) -> list[Source]:
    """`order` is that in which a signal's rows follow its mask's points."""
    if os.environ.get("SONOTILE_STEADY", "").strip().lower() not in ("", "0", "false", "no", "off"):
        raise NotImplementedError(
            "SONOTILE_STEADY needs Sonotile's binary; run the script with plain python and "
            "binary_path=sonotile.binary_path(), or unset the variable"
        )
    if hasattr(type(source), "active_elements_mask"):
        return [_transducer(source, grid, medium)]
    refuse_if_set("source", source, "sxx", "syy", "szz", "sxy", "sxz", "syz")
    drives: list[Source] = []
    for name in ("p", "ux", "uy", "uz"):
        if getattr(source, name, None) is None:
            continue
        where, signal, mode = _drive(source, name, grid, dt, order)
        if name == "p":
            drives.append(PressureSource(where, signal, mode=mode))
        else:
            drives.append(VelocitySource(where, mode=mode, **{name: signal}))
    return drives


def initial_pressure_of(source: Any, grid: Grid) -> Any:
    """On the grid, or `None` if there is none or it is 0."""
    p0 = getattr(source, "p0", None)
    if p0 is None or not np.any(p0):
        return None
    return np.broadcast_to(on_grid("source.p0", p0, grid), grid.shape)
