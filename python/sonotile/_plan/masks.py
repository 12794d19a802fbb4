"""Finds the regions of a head on a scan's voxels. Each holds its tissue's place in the table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonotile._plan.morphology import TIE_MM, ball, closed, dilated, eroded, filled, parts_of
from sonotile._plan.tissues import AIR, BRAIN, SKIN, SKULL, WATER, Tissue
from sonotile._plan.volumes import Floats, Lattice, Mask, Volume, window_of

Regions = NDArray[np.uint8]

GAS_HU = -400
HEADREST_MM, HEAD_CLOSING_MM, SKULL_CLOSING_MM, AIR_DEPTH_MM = 2, 10, 2, 5
BRAIN_EROSION_MM, BRAIN_REGROWTH_MM = 8, 10


def _solid(mask: Mask, affine: Floats) -> Mask:
    return filled(closed(mask, ball(affine, HEAD_CLOSING_MM)))


def _deep(candidates: Mask, head: Mask, affine: Floats) -> Mask:
    """The candidates that lie `AIR_DEPTH_MM` or more inside the head."""
    inside = candidates & head
    return (
        inside & eroded(head, ball(affine, AIR_DEPTH_MM - 2 * TIE_MM)) if inside.any() else inside
    )


def head_in_ct(ct: Volume) -> Mask:
    head = ct.values > GAS_HU
    if head.any():
        window, element = window_of(head), ball(ct.affine, HEADREST_MM)
        parts = parts_of(dilated(eroded(head[window], element), element))
        largest = 1 + np.argmax(np.bincount(parts.ravel(), minlength=2)[1:])
        head[window] = _solid(parts == largest, ct.affine)
    return head


def air_in_ct(ct: Volume, head: Mask) -> Mask:
    return _deep(ct.values <= GAS_HU, head, ct.affine)


def regions_from_ct(ct: Volume, skull_hu: float, target_mm: ArrayLike) -> Regions:
    regions = np.full(ct.values.shape, WATER, np.uint8)
    head = head_in_ct(ct)
    if not (head & (ct.values >= skull_hu)).any():
        raise ValueError(
            f"has no skull: nothing in the head reaches skull_hu, {skull_hu:g}, and the largest "
            f"value is {ct.values.max():g}; a CT must be in HU"
        )
    window = window_of(head)
    lattice = ct.lattice.part(window)
    head, hu, found = head[window], ct.values[window], regions[window]
    skull = head & closed(head & (hu >= skull_hu), ball(ct.affine, SKULL_CLOSING_MM))
    # Gas near the surface, as in the folds of an ear, is where the coupling water goes.
    soft = head & ~skull & (hu > GAS_HU)
    found[soft] = SKIN
    found[_brain_in(soft, lattice, target_mm)] = BRAIN
    found[skull] = SKULL
    found[air_in_ct(Volume(hu, lattice.affine), head)] = AIR
    return regions


def _brain_in(soft: Mask, lattice: Lattice, target_mm: ArrayLike) -> Mask:
    cores = eroded(soft, ball(lattice.affine, BRAIN_EROSION_MM))
    if not cores.any():
        return cores
    voxels = np.argwhere(cores)
    offsets = lattice.world(voxels) - np.asarray(target_mm)
    seed = tuple(voxels[np.argmin(np.einsum("ij,ij->i", offsets, offsets))])
    parts = parts_of(cores)
    grown = parts_of(soft & dilated(parts == parts[seed], ball(lattice.affine, BRAIN_REGROWTH_MM)))
    # The growth may have jumped over thin bone, into the scalp.
    return np.asarray(grown == grown[seed])


def regions_from_labels(labels: Volume, tissues: Sequence[Tissue], zero_is_listed: bool) -> Regions:
    places = {label: place for place, tissue in enumerate(tissues) for label in tissue.labels}
    regions = np.full(labels.values.shape, WATER, np.uint8)
    for value in np.unique(labels.values).tolist():
        # A label that was stored with a slope is not quite whole.
        label = round(value) if abs(value - round(value)) < 0.01 else value
        if label not in places:
            raise ValueError(f"label {label:g} has no tissue; list it in a table under tissues")
        regions[labels.values == value] = places[label]
    if not zero_is_listed:
        unlabelled = abs(labels.values) < 0.5
        regions[_deep(unlabelled, _solid(~unlabelled, labels.affine), labels.affine)] = AIR
    return regions
