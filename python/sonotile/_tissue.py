"""The thermal properties of a medium."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sonotile import _arguments as argument
from sonotile import _core
from sonotile._medium import Map, places_in

_REFERENCES = ("diffusion_coeff_ref", "perfusion_coeff_ref")


class Tissue:
    """What heat spreads through. Each map is a number, or an array of the grid's shape.

    The names are those of k-Wave's `kWaveDiffusion`. Each is also an attribute, which is `None` if
    it was not given. An array is copied, on the device that holds it.

    Args:
        thermal_conductivity: In W/(m K). Give this or `diffusion_coeff`.
        density: In kg/m³. A conductivity, a source of heat and the blood's values need it.
        specific_heat: In J/(kg K). It goes with `density`.
        diffusion_coeff: In m²/s.
        perfusion_coeff: In 1/s. Give this, or the three values of the blood, or neither.
        blood_density: In kg/m³.
        blood_specific_heat: In J/(kg K).
        blood_perfusion_rate: In 1/s.
        blood_ambient_temperature: The arterial temperature, in °C. Perfusion needs it.
        diffusion_coeff_ref: The diffusivity for which a step is exact. `None` takes the largest.
        perfusion_coeff_ref: The perfusion for which a step is exact. `None` takes the largest.
    """

    def __init__(
        self,
        thermal_conductivity: Any = None,
        density: Any = None,
        specific_heat: Any = None,
        *,
        diffusion_coeff: Any = None,
        perfusion_coeff: Any = None,
        blood_density: Any = None,
        blood_specific_heat: Any = None,
        blood_perfusion_rate: Any = None,
        blood_ambient_temperature: Any = None,
        diffusion_coeff_ref: float | None = None,
        perfusion_coeff_ref: float | None = None,
    ) -> None:
        given = {
            "thermal_conductivity": thermal_conductivity,
            "density": density,
            "specific_heat": specific_heat,
            "diffusion_coeff": diffusion_coeff,
            "perfusion_coeff": perfusion_coeff,
            "blood_density": blood_density,
            "blood_specific_heat": blood_specific_heat,
            "blood_perfusion_rate": blood_perfusion_rate,
            "blood_ambient_temperature": blood_ambient_temperature,
            "diffusion_coeff_ref": diffusion_coeff_ref,
            "perfusion_coeff_ref": perfusion_coeff_ref,
        }
        self._names = tuple(given)
        self._core = _core.Tissue()
        for name, values in given.items():
            if values is not None:
                convert = argument.real if name in _REFERENCES else argument.field
                setattr(self._core, name, convert(name, values))
        self._core.check()

    @classmethod
    def from_labels(
        cls, labels: Any, table: Mapping[int, Any] | Sequence[Any], **common: Any
    ) -> "Tissue":
        """A tissue of a few materials.

        Args:
            labels: A whole number for each grid point.
            table: The material of each label, as a dictionary or a list. A material is a dictionary
                of numbers, with the names above. One that names no perfusion has none.
            common: Values for all materials, such as `blood_ambient_temperature`.
        """
        rows = table.items() if isinstance(table, Mapping) else enumerate(table)
        materials = {argument.whole("table's label", label): row for label, row in rows}
        for label, row in materials.items():
            if not isinstance(row, Mapping):
                raise TypeError(f"table, at label {label}: a material must be a dictionary")
        known = sorted(materials)
        places = places_in(known, argument.host_array("labels", labels))
        maps = dict(common)
        for name in {name for row in materials.values() for name in row}:
            absent = 0 if name in ("perfusion_coeff", "blood_perfusion_rate") else None
            column = []
            for label in known:
                value = materials[label].get(name, common.get(name, absent))
                if value is None:
                    raise ValueError(f"table, at label {label}: {name} is missing")
                column.append(argument.real(f"table, at label {label}: {name}", value))
            maps[name] = column[0] if len(set(column)) == 1 else np.array(column, "f4")[places]
        return cls(**maps)

    def __getattr__(self, name: str) -> Map | None:
        if name.startswith("_") or name not in self._names:
            raise AttributeError(f"a Tissue has no {name}")
        held = getattr(self._core, name)
        if not isinstance(held, _core.Field):
            return None if held is None else float(held)
        values = np.asarray(held.to_numpy())
        values.flags.writeable = False
        return values if values.ndim else float(values)
