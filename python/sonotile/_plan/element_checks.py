"""Refuses transducers that cannot be real, as when their lengths are in another unit."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from sonotile._plan.elements import Disc, Elements, Rectangle, Ring, bounds_of
from sonotile._plan.volumes import Floats

SMALLEST_APERTURE_MM = 1.0
# Drawings round their numbers, so that elements which touch may seem to overlap a little.
_TOUCHING = 0.9
_NEIGHBOURS = 12


def require_aperture(elements: Elements, wavelength_mm: float) -> None:
    width = np.ptp(bounds_of(elements), axis=0).max()
    if width < max(SMALLEST_APERTURE_MM, wavelength_mm / 2):
        raise ValueError(
            f"the transducer is {width:.3g} mm across, too small to form a beam at a wavelength of "
            f"{wavelength_mm:.3g} mm; its lengths must be in mm"
        )


def require_facing(elements: Elements, target: Floats) -> None:
    """`target` is in the frame."""
    for number, element in enumerate(elements, start=1):
        if not isinstance(element, Ring) and element.normal @ (target - element.centre) <= 0:
            raise ValueError(
                f"element {number} faces away from target_mm; nx,ny,nz must point the way that "
                "the sound goes, in a frame whose z runs from position_mm into the head"
            )


def first_overlap(elements: Sequence[Disc | Rectangle]) -> tuple[int, int] | None:
    """Two elements that share a surface, or of which one lies behind the other."""
    centres = np.array([element.centre for element in elements])
    ranks = list(range(1, min(len(elements), _NEIGHBOURS) + 1))
    near = np.hstack([KDTree(seen).query(seen, ranks)[1] for seen in (centres, centres[:, :2])])
    sizes = np.array([element.size for element in elements])
    for one, (element, others) in enumerate(zip(elements, near, strict=True)):
        offsets, reach = centres[others] - element.centre, (sizes[one] + sizes[others]) / 2
        depths = offsets @ element.normal
        if isinstance(element, Disc):
            across = offsets - np.outer(depths, element.normal)
            apart = np.linalg.norm(across, axis=1) / reach[:, 0]
        else:
            apart = (abs(offsets @ element.sides.T) / sizes[one] / reach).max(axis=1)
        level = abs(depths) < sizes[one].min() / 4
        if (clash := (apart < np.where(level, _TOUCHING, 0.5)) & (others != one)).any():
            return one, int(others[clash].min())
    return None
