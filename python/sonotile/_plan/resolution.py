"""How fine a grid must be to judge safety. docs/planning.md has the errors that set these rules."""

import math
from dataclasses import dataclass

DEFAULT_POINTS_A_WAVELENGTH = 6.0
LEAST_POINTS_A_WAVELENGTH, LEAST_POINTS_IN_SKULL = 4, 4
# CT resolves no thinner bone than this spacing does, so only the user can ask for a finer one.
FINEST_FOR_SKULL_MM = 0.5
# A coarse grid that still has a point in the skull reads low by less than these factors.
COARSE_RISE_ERROR, COARSE_PRESSURE_ERROR = 3, 2
# A thickness is measured in steps, so it may fall this much short.
_SLACK = 1.02


@dataclass(frozen=True)
class Resolution:
    """A target's grid. `skull_mm` is infinite if the beam has none to resolve."""

    points_per_wavelength: float
    wavelength_mm: float
    skull_mm: float

    @classmethod
    def chosen(cls, asked: float | None, wavelength_mm: float, skull_mm: float) -> "Resolution":
        if asked is None:
            bone = max(skull_mm, LEAST_POINTS_IN_SKULL * FINEST_FOR_SKULL_MM)
            asked = max(DEFAULT_POINTS_A_WAVELENGTH, _enough_points(wavelength_mm, bone))
        return cls(asked, wavelength_mm, skull_mm)

    @property
    def spacing_mm(self) -> float:
        return self.wavelength_mm / self.points_per_wavelength

    @property
    def misses_skull(self) -> bool:
        return self.skull_mm < self.spacing_mm

    @property
    def shortfall(self) -> str | None:
        """Says why the grid is coarse, if it is."""
        points, in_skull = self.points_per_wavelength, self.skull_mm / self.spacing_mm
        if self.misses_skull:
            found = f"can miss its {self.skull_mm:.2g} mm of skull"
        elif in_skull * _SLACK < LEAST_POINTS_IN_SKULL:
            found = f"only {in_skull:.2g} of them cross its {self.skull_mm:.2g} mm of skull"
        elif points < LEAST_POINTS_A_WAVELENGTH:
            found = f"a wavelength has only {points:g}"
        else:
            return None
        return (
            f"the grid's points lie {self.spacing_mm:.3g} mm apart, and {found}; raise "
            f"grid.points_per_wavelength to {_enough_points(self.wavelength_mm, self.skull_mm):g}"
        )


def _enough_points(wavelength_mm: float, skull_mm: float) -> float:
    for_skull = math.ceil(LEAST_POINTS_IN_SKULL * wavelength_mm / (skull_mm * _SLACK))
    return float(max(LEAST_POINTS_A_WAVELENGTH, for_skull))
