"""Writes the CT of a synthetic head: an ellipsoid with scalp, a mottled skull and a brain."""

import argparse
from pathlib import Path

import nibabel
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

SEMI_AXES_MM = (75, 95, 80)
SCALP_MM, SKULL_MM, SKULL_VARIATION_MM, TABLE_MM = 5, 7, 3, 1.5
OUTSIDE_HU, SCALP_HU, TABLE_HU, DIPLOE_HU, DIPLOE_VARIATION_HU, BRAIN_HU = (
    -1000,
    40,
    1500,
    700,
    300,
    35,
)


def smooth_noise(shape: tuple[int, ...], voxels: float, seed: int) -> NDArray[np.float32]:
    """Lies between -1 and 1, and changes over about `voxels`."""
    knots = np.random.default_rng(seed).uniform(-1, 1, [int(n / voxels) + 2 for n in shape])
    noise = knots.astype(np.float32)
    for axis, n in enumerate(shape):
        weights = ndimage.zoom(np.eye(knots.shape[axis]), (n / knots.shape[axis], 1), order=3)
        noise = np.moveaxis(np.tensordot(weights.astype(np.float32), noise, (1, axis)), 0, axis)
    return np.clip(noise, -1, 1)


def synthetic_head(voxel_mm: float = 1.0) -> nibabel.Nifti1Image:
    """The head's centre is the world's origin."""
    reach = [round((semi_axis + 10) / voxel_mm) for semi_axis in SEMI_AXES_MM]
    axes = np.ix_(*(voxel_mm * np.arange(-n, n + 1, dtype=np.float32) for n in reach))
    radius = np.sqrt(sum((x / a) ** 2 for x, a in zip(axes, SEMI_AXES_MM, strict=True)))
    slope = np.sqrt(sum((x / a**2) ** 2 for x, a in zip(axes, SEMI_AXES_MM, strict=True)))
    # To first order, this is the distance below the ellipsoid.
    depth = (1 - radius) * np.maximum(radius, 0.1) / np.maximum(slope, 1e-3)
    inner = SCALP_MM + SKULL_MM + SKULL_VARIATION_MM * smooth_noise(depth.shape, 25 / voxel_mm, 1)
    diploe = DIPLOE_HU + DIPLOE_VARIATION_HU * smooth_noise(depth.shape, 4 / voxel_mm, 2)
    hu = np.select(
        [depth < end for end in (0, SCALP_MM, SCALP_MM + TABLE_MM, inner - TABLE_MM, inner)],
        [OUTSIDE_HU, SCALP_HU, TABLE_HU, diploe, TABLE_HU],
        BRAIN_HU,
    )
    affine = np.diag([voxel_mm, voxel_mm, voxel_mm, 1.0])
    affine[:3, 3] = -voxel_mm * np.array(reach)
    return nibabel.Nifti1Image(hu.astype(np.int16), affine)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="such as head.nii.gz")
    parser.add_argument("--voxel_mm", type=float, default=1.0)
    options = parser.parse_args()
    nibabel.save(synthetic_head(options.voxel_mm), options.file)
