"""Dilates and erodes masks by distances in millimetres, on voxels of any shape."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from sonotile._plan.volumes import Floats, Mask, window_of

# A distance within this of a radius equals it, so that rounding in an affine moves no mask.
TIE_MM = 1e-3


def ball(affine: Floats, radius: float) -> Mask:
    """The offsets, in voxels, that lie within `radius` of the middle one."""
    edges, radius = affine[:3, :3], radius + TIE_MM
    reach = np.floor(radius * np.linalg.norm(np.linalg.inv(edges), axis=1))
    i, j, k = np.ix_(*(np.arange(-n, n + 1) for n in reach))
    return np.asarray(sum((a * i + b * j + c * k) ** 2 for a, b, c in edges) <= radius**2)


def _counts(mask: Mask, element: Mask) -> Floats:
    """The full convolution. A distance transform is slower, and cannot take sheared voxels."""
    shape = [n + m - 1 for n, m in zip(mask.shape, element.shape, strict=True)]
    padded = [fft.next_fast_len(n, real=True) for n in shape]
    # Rounding must stay far below the 0.5 that tells two counts apart.
    precision = np.float32 if element.sum() < 100_000 else np.float64
    spectrum = fft.rfftn(mask.astype(precision), padded)
    spectrum *= fft.rfftn(element.astype(precision), padded)
    return np.asarray(fft.irfftn(spectrum, padded, overwrite_x=True)[tuple(map(slice, shape))])


def _trimmed(mask: Mask, element: Mask) -> Mask:
    spans = zip(mask.shape, element.shape, strict=True)
    return mask[tuple(slice(m // 2, n - m // 2) for n, m in spans)]


def dilated(mask: Mask, element: Mask) -> Mask:
    return _trimmed(_counts(mask, element) > 0.5, element)


def eroded(mask: Mask, element: Mask) -> Mask:
    """Beyond the array lies nothing of the mask."""
    return _trimmed(_counts(mask, element) > element.sum() - 0.5, element)


def closed(mask: Mask, element: Mask) -> Mask:
    """The dilation reaches beyond the array, so that a face neither adds to the mask nor takes."""
    result = np.zeros_like(mask)
    if mask.any():
        window = window_of(mask)
        result[window] = _trimmed(eroded(_counts(mask[window], element) > 0.5, element), element)
    return result


def parts_of(mask: Mask) -> NDArray[np.int32]:
    """Numbers the parts from 1. Voxels that share a face are joined."""
    return np.asarray(ndimage.label(mask)[0])


def filled(mask: Mask) -> Mask:
    gaps = parts_of(np.pad(~mask, 1, constant_values=True))
    return np.asarray(gaps[1:-1, 1:-1, 1:-1] != gaps[0, 0, 0])
