"""The input and the output of `sonotile heat`."""

import re

import h5py
import numpy as np

from sonotile._plot.grid import Grid, peak_of, scalar
from sonotile._plot.outputs import MOST_TRACES
from sonotile._plot.panels import Panel, Quantity, curves, slices

TEMPERATURE = Quantity("Temperature", "°C")
FIELDS = {
    "T_max": TEMPERATURE,
    "T_final": TEMPERATURE,
    "cem43": Quantity("Thermal dose", "min"),
    "lesion_map": Quantity("Lesion", ""),
}
MAPS = {
    "T0": Quantity("First temperature", "°C"),
    "thermal_conductivity": Quantity("Conductivity", "W/(m K)"),
    "diffusion_coeff": Quantity("Diffusivity", "m²/s"),
    "density": Quantity("Density", "kg/m³"),
    "specific_heat": Quantity("Specific heat", "J/(kg K)"),
    "perfusion_coeff": Quantity("Perfusion", "1/s"),
    "blood_perfusion_rate": Quantity("Blood flow", "1/s"),
}
MOST_SOURCES = 3


def is_of_heat(file: h5py.File) -> bool:
    return "t_end" in file or ("segment_steps" in file and "c0" not in file)


def describe_heat_input(file: h5py.File) -> tuple[list[Panel], list[str]]:
    """The panels, and a note for each map that is the same everywhere."""
    grid = Grid.of(file)
    sources = sorted((n for n in file if re.fullmatch(r"Q(_\d+)?", n)), key=lambda n: (len(n), n))
    maps = dict.fromkeys(sources[:MOST_SOURCES], Quantity("Heating", "W/m³")) | MAPS
    panels: list[Panel] = []
    notes, through = [], grid.origin
    for name, quantity in maps.items():
        if name not in file:
            continue
        if file[name].size == 1:
            notes.append(f"{name} {scalar(file, name):.4g} {quantity.unit}")
            continue
        field = grid.field(file[name])
        if name in sources:
            through = peak_of(field)
        panels += slices(name, quantity, grid, field, through)
    return panels, notes


def _series(file: h5py.File) -> Panel:
    """Of the sensors that get hottest. A series may be far larger than memory."""
    data = file["T"]
    steps, sensors = data.shape[1:]
    block = max(1, 2**22 // sensors)
    peaks = np.max([data[0, i : i + block].max(axis=0) for i in range(0, steps, block)], axis=0)
    hottest = np.argsort(-peaks)[:MOST_TRACES]
    named = {f"Sensor {sensor + 1}": data[0, :, sensor] for sensor in hottest}
    if "t" in file:
        return curves("T", TEMPERATURE, "Time (s)", file["t"][0, :, 0], named)
    return curves("T", TEMPERATURE, "Step", np.arange(steps) + 1, named)


def describe_heat_output(file: h5py.File, names: list[str]) -> list[Panel]:
    """Of the named results, or else of all. Every slice passes through the hottest point."""
    known = [name for name in (*FIELDS, "T") if name in file]
    through = next((peak_of(file[name]) for name in known if name in FIELDS), (0, 0, 0))
    panels = []
    for name in names or known:
        if name not in known:
            raise ValueError(f"it has no result {name}; it has {', '.join(known)}")
        if name == "T":
            panels.append(_series(file))
        else:
            panels += slices(name, FIELDS[name], Grid.of(file), file[name], through)
    return panels
