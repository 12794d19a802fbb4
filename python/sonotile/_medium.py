"""The medium."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonotile import _arguments as argument
from sonotile import _core

_ALPHA_MODES = ("full", "no_dispersion", "no_absorption", "checked")
_MAPS = ("sound_speed", "density", "alpha_coeff", "BonA", "shear_speed", "alpha_coeff_shear")
_OPTIONAL = ("BonA", "shear_speed")

Map = float | NDArray[np.float32]


class Medium:
    """What the wave travels through. Each map is a number, or an array of the grid's shape.

    An array may come from NumPy, CuPy, PyTorch or JAX. It is copied, on the device that holds it.

    Args:
        sound_speed: In m/s.
        density: In kg/m³.
        alpha_coeff: The absorption, in dB/(MHz^y cm).
        alpha_power: The exponent y, which is one number.
        alpha_mode: `"no_dispersion"` gives the speed and the loss as stated. `"full"` adds k-Wave's
            dispersion, which can make bone a third faster. `"checked"` does too, but refuses a shot
            whose loss would be more than a quarter off. `"no_absorption"` is the dispersion alone.
        BonA: The parameter of nonlinearity. `None`, or 0 everywhere, solves the linear equations.
        shear_speed: In m/s, and 0 in a fluid. It makes the medium [elastic](elastic.md), and
            `sound_speed` is then that of compressional waves.
        alpha_coeff_shear: The absorption of shear waves, in dB/(MHz² cm).
    """

    def __init__(
        self,
        sound_speed: Any,
        density: Any = 1000.0,
        alpha_coeff: Any = 0.0,
        alpha_power: float = 2.0,
        alpha_mode: str = "no_dispersion",
        BonA: Any = None,
        shear_speed: Any = None,
        alpha_coeff_shear: Any = 0.0,
    ) -> None:
        given = (sound_speed, density, alpha_coeff, BonA, shear_speed, alpha_coeff_shear)
        self._maps = {
            name: argument.field(name, values)
            for name, values in zip(_MAPS, given, strict=True)
            if values is not None or name not in _OPTIONAL
        }
        self._alpha_power = argument.real("alpha_power", alpha_power)
        self._alpha_mode = alpha_mode
        self._core = _core.Medium(
            self._maps["sound_speed"],
            self._maps["density"],
            self._maps["alpha_coeff"],
            self._alpha_power,
            argument.choice("alpha_mode", alpha_mode, _ALPHA_MODES),
            self._maps.get("BonA"),
            self._maps.get("shear_speed"),
            self._maps["alpha_coeff_shear"],
        )

    @classmethod
    def from_labels(
        cls,
        labels: Any,
        table: Mapping[int, Any] | Sequence[Any],
        alpha_power: float | None = None,
        alpha_mode: str | None = None,
    ) -> "Medium":
        """A medium of a few materials.

        Args:
            labels: A whole number for each grid point.
            table: The material of each label, as a dictionary or a list. A material is a `Medium`
                of numbers, or its arguments as a dictionary or a tuple.
            alpha_power: For all materials. `None` takes theirs, which must agree.
            alpha_mode: Likewise.
        """
        rows = table.items() if isinstance(table, Mapping) else enumerate(table)
        materials = {argument.whole("table's label", key): _material(key, row) for key, row in rows}
        places = places_in(sorted(materials), argument.host_array("labels", labels))
        ordered = [materials[label] for label in sorted(materials)]
        arguments: dict[str, Any] = {}
        for name in _MAPS:
            column = [getattr(material, name) for material in ordered]
            if any(value is not None for value in column):
                values = np.array([value or 0 for value in column], np.float32)
                arguments[name] = values[0] if (values == values[0]).all() else values[places]
        absorbing = [one for one in ordered if one.alpha_coeff or one.alpha_coeff_shear] or ordered[
            :1
        ]
        for name, value in (("alpha_power", alpha_power), ("alpha_mode", alpha_mode)):
            theirs = {getattr(material, name) for material in absorbing}
            if value is None and len(theirs) > 1:
                raise ValueError(f"table has several values of {name}, but a medium has only one")
            arguments[name] = theirs.pop() if value is None else value
        return cls(**arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        absorption = (self.alpha_coeff, self.alpha_power, self.alpha_mode)
        shear = (self.shear_speed, self.alpha_coeff_shear)
        return Medium, (self.sound_speed, self.density, *absorption, self.BonA, *shear)

    def _map(self, name: str) -> Map:
        values = np.asarray(self._maps[name].to_numpy())
        values.flags.writeable = False
        return values if values.ndim else float(values)

    @property
    def sound_speed(self) -> Map:
        """In m/s. Like the other maps, it is a number or a read-only NumPy array."""
        return self._map("sound_speed")

    @property
    def density(self) -> Map:
        """In kg/m³."""
        return self._map("density")

    @property
    def alpha_coeff(self) -> Map:
        """In dB/(MHz^y cm)."""
        return self._map("alpha_coeff")

    @property
    def BonA(self) -> Map | None:
        """`None` for a linear medium."""
        return self._map("BonA") if "BonA" in self._maps else None

    @property
    def shear_speed(self) -> Map | None:
        """`None` for a fluid."""
        return self._map("shear_speed") if "shear_speed" in self._maps else None

    @property
    def alpha_coeff_shear(self) -> Map:
        """In dB/(MHz² cm)."""
        return self._map("alpha_coeff_shear")

    @property
    def alpha_power(self) -> float:
        """The exponent y."""
        return self._alpha_power

    @property
    def alpha_mode(self) -> str:
        """Which of absorption's terms act."""
        return self._alpha_mode


def _material(label: Any, row: Any) -> Medium:
    try:
        if not isinstance(row, Medium):
            row = Medium(**row) if isinstance(row, Mapping) else Medium(*row)
    except (TypeError, ValueError) as error:
        raise type(error)(f"table, at label {label}: {error}") from None
    if any(field.shape for field in row._maps.values()):
        raise ValueError(f"table, at label {label}: a material must consist of numbers")
    material: Medium = row
    return material


def places_in(known: list[int], labels: NDArray[Any]) -> NDArray[np.intp]:
    if not known:
        raise ValueError("table is empty")
    places = np.minimum(np.searchsorted(known, labels), len(known) - 1)
    missing = np.array(known)[places] != labels
    if missing.any():
        raise ValueError(f"labels has {labels[missing].flat[0]}, which is not in the table")
    return places
