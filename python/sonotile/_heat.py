"""Temperature and thermal dose."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sonotile import _arguments as argument
from sonotile import _core
from sonotile._errors import SonotileWarning
from sonotile._grid import Grid
from sonotile._hardware import communicator, hardware_options
from sonotile._progress import ProgressBar
from sonotile._protocol import Protocol
from sonotile._results import DeviceArray, HeatResult, SteadyField
from sonotile._tissue import Tissue
from sonotile._transducers import place


def heat(
    grid: Grid,
    tissue: Tissue,
    Q: Any,
    protocol: Protocol,
    T0: Any = 37.0,
    record: str | Iterable[str] = ("T_final", "T_max", "cem43"),
    boundary: str = "insulating",
    substeps: int | str = "auto",
    *,
    sensors: Any = None,
    cem43_initial: Any = None,
    jumps: bool | None = None,
    spectral: bool | None = None,
    comm: Any = None,
    output: str = "host",
    progress: bool | None = None,
    **hardware: Any,
) -> HeatResult:
    """Solves Pennes' bioheat equation, and sums the thermal dose.

    `comm`, `output`, `progress` and the hardware's options, such as `backend` and `gpus`, are those
    of `Simulation`. A step that would be unstable raises `DivergenceError`. A value that no tissue
    has in SI units is refused, and a doubtful one gives a warning, as does a result over 100 °C.

    Args:
        grid: Its PML plays no part.
        tissue: The thermal properties.
        Q: The heat deposited, in W/m³: a number, a map, a `SteadyField`, a list of those, or maps
            stacked along a first axis. A map on a GPU stays there.
        protocol: When each map heats.
        T0: The temperature at the start, in °C: a number or a map.
        record: Of `"T_final"`, `"T_max"`, `"cem43"`, `"lesion"`, and `"T"` at the sensors.
        boundary: `"insulating"` faces let no heat out, and `"periodic"` ones carry it to the far
            side. `"conducting"` ones are at 0 °C, and need a homogeneous tissue.
        substeps: Into how many each step is cut. `"auto"` takes as many as keep it stable, the rise
            within 2% of its peak, and the peak dose within 5%. 1 makes `kWaveDiffusion`'s steps.
        sensors: A boolean mask, whose points count in the order of `np.argwhere`. It adds `"T"`.
        cem43_initial: The dose at the start, in minutes: a number or a map.
        jumps: Whether to jump over long trains of pulses, within 0.1% of the rise and 1% of the
            dose wherever the peak is over 37.005 °C. `None` does so if `substeps` is `"auto"`.
        spectral: Whether derivatives are `kWaveDiffusion`'s, which ring at edges, or else finite
            differences. `None` takes the first if `substeps` is a number, or if the tissue is
            homogeneous and `T0` is smooth.
    """
    argument.instance("grid", grid, Grid)
    argument.instance("tissue", tissue, Tissue)
    argument.instance("protocol", protocol, Protocol)
    options = _core.HeatOptions()
    options.record = argument.names("record", record)
    argument.choice("boundary", boundary, ("insulating", "periodic", "conducting"))
    options.faces = _core.Faces[boundary]
    if isinstance(substeps, str):
        argument.choice("substeps", substeps, ("auto",))
    else:
        options.substeps = argument.whole("substeps", substeps)
    for name, choice in (("jumps", jumps), ("spectral", spectral)):
        if choice is not None:
            if not isinstance(choice, bool | np.bool_):
                raise TypeError(f"{name} must be True, False or None, not {choice!r}")
            setattr(options, name, bool(choice))
    options.start_temperature = _map("T0", T0)
    if cem43_initial is not None:
        options.start_dose = _map("cem43_initial", cem43_initial)
    if sensors is not None:
        options.set_sensors(place("sensors", sensors))
    options.on_device = argument.choice("output", output, ("host", "device")) == 1
    options.mpi_communicator = communicator(comm)
    options.hardware = hardware_options(**hardware)
    sources = [_source(values, grid) for values in _listed_maps(Q, grid)]
    with ProgressBar(progress if comm is None or comm.rank == 0 else False) as bar:
        result = _core.heat(grid._core, tissue._core, sources, protocol._core, options, bar)
    for message in result.warnings:
        warnings.warn(message, SonotileWarning, stacklevel=2)
    return HeatResult(result, grid, tissue)


def _listed_maps(Q: Any, grid: Grid) -> Sequence[Any]:
    if Q is None:
        return []
    if not isinstance(Q, list | tuple):
        is_stack = tuple(getattr(Q, "shape", ()))[1:] == grid.shape
        return list(Q) if is_stack and isinstance(Q, Iterable) else [Q]
    # A map may itself be written as lists.
    is_plain = all(isinstance(row, list | tuple | int | float) for row in Q)
    return [Q] if is_plain and np.shape(np.array(Q, object)) == grid.shape else Q


def _source(values: Any, grid: Grid) -> _core.Field:
    if not isinstance(values, SteadyField):
        return _map("Q", values)
    if values.grid.spacing != grid.spacing:
        raise ValueError(f"Q is a field of the spacing {values.grid.spacing}, not {grid.spacing}")
    return _map("Q", values.Q)


def _map(name: str, values: Any) -> _core.Field:
    """One of our own results on a GPU needs no copy."""
    if isinstance(values, DeviceArray) and values.dtype == np.float32:
        return values._field
    return argument.field(name, values)
