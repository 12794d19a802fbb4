"""Rayleigh's integral: the field of elements in water, anywhere and without a grid."""

import numpy as np
from numpy.typing import NDArray

from sonotile._plan.elements import Elements
from sonotile._plan.volumes import Floats

Phasors = NDArray[np.complex128]


def geometric_phases(elements: Elements, target: Floats, wavelength: float) -> Floats:
    """In radians: the negated phase of each element's mean field from a point source."""
    heard = []
    for element in elements:
        points, shares = element.surface(wavelength / 16)
        heard.append(_sum_at(target, points, shares, 2 * np.pi / wavelength))
    return -np.angle(heard)


def amplitudes_at(
    places: Floats, elements: Elements, drive: Phasors, wavenumber: complex
) -> Floats:
    """`wavenumber` is in 1/mm, and a loss makes its imaginary part negative."""
    surfaces = [element.surface(np.pi / 2 / wavenumber.real) for element in elements]
    points = np.concatenate([points for points, _ in surfaces])
    parts = zip(drive, elements, surfaces, strict=True)
    strengths = np.concatenate([s * element.area * shares for s, element, (_, shares) in parts])
    sums = [_sum_at(place, points, strengths, wavenumber) for place in places]
    return np.asarray(abs(wavenumber) / (2 * np.pi) * np.abs(sums))


def _sum_at(
    place: Floats, points: Floats, strengths: Floats | Phasors, wavenumber: complex
) -> complex:
    distance = np.linalg.norm(points - place, axis=1)
    return complex(np.sum(strengths * np.exp(-1j * wavenumber * distance) / distance))
