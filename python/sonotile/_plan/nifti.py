"""Reads scans, and writes maps that overlay them."""

import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from sonotile._plan.memory import require_memory
from sonotile._plan.plan_file import file_size
from sonotile._plan.volumes import Floats, Lattice, Volume

MOST_VOXELS = 2**30
# The scan, its masks, and the transforms that make them.
BYTES_A_VOXEL = 24
_DESCRIPTION = b"sonotile plan: a research simulation"
_MILLIMETRES = {"mm": 1.0, "meter": 1e3, "micron": 1e-3}
_UNREADABLE = (ImageFileError, HeaderDataError, OSError, EOFError, zlib.error, OverflowError)


@dataclass(frozen=True)
class Space:
    """The voxels of a file, with the unit and the code that it states its affine in."""

    lattice: Lattice
    unit: str = "mm"
    code: int = 1


def read_scan(path: Path, transform: str | None) -> tuple[Volume, Space]:
    file_size(path)
    try:
        image = nibabel.load(path)
        if not isinstance(image, nibabel.Nifti1Pair):
            raise ValueError(f"is not a 3D NIfTI image, but a {type(image).__name__}")
        space = _space_of(image.header, transform)
        require_memory("the scan", space.lattice.shape, BYTES_A_VOXEL, "crop it to the head")
        with np.errstate(over="ignore"):
            values = image.get_fdata(dtype=np.float32).reshape(space.lattice.shape)
    except _UNREADABLE as error:
        raise ValueError(f"is not a 3D NIfTI image: {str(error).splitlines()[0]}") from None
    if not (finite := np.isfinite(values)).all():
        voxel = tuple(map(int, np.unravel_index(np.argmin(finite), values.shape)))
        raise ValueError(f"voxel {voxel} is {values[voxel]}, which is not finite")
    return Volume(np.ascontiguousarray(values), space.lattice.affine), space


def _space_of(header: Any, transform: str | None) -> Space:
    shape, kind = tuple(map(int, header.get_data_shape())), header.get_data_dtype()
    if len(shape) < 3 or min(shape[:3]) < 2 or any(n != 1 for n in shape[3:]):
        raise ValueError(f"is not a 3D NIfTI image: its shape is {shape}")
    if kind.kind not in "iuf":
        raise ValueError(f"is not a 3D NIfTI image of real numbers: its type is {kind}")
    if math.prod(shape) > MOST_VOXELS:
        raise ValueError(f"is too large: its shape is {shape}, of at most 2³⁰ voxels")
    unit = {1: "meter", 3: "micron"}.get(int(header["xyzt_units"]) % 8, "mm")
    spaces = {}
    for name in [transform] if transform else ["sform", "qform"]:
        affine, code = getattr(header, f"get_{name}")(coded=True)
        if code:
            if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
                raise ValueError(f"its {name} is not finite, or is flat: {affine[:3].tolist()}")
            spaces[name] = Space(
                Lattice(shape[:3], _scaled(affine, _MILLIMETRES[unit])), unit, code
            )
    if not spaces:
        absent = f"{transform}, which scan.transform chooses" if transform else "qform or sform"
        raise ValueError(f"has no {absent}, so left and right are unknown")
    chosen, *others = spaces.values()
    for other in others:
        own = chosen.lattice
        apart = own.indices(other.lattice.corners) - own.indices(own.corners)
        if (voxels := np.linalg.norm(apart, axis=1).max()) > 1:
            raise ValueError(
                f"qform and sform disagree by {voxels:.3g} voxels, which may swap left and right; "
                'set scan.transform to "sform" or "qform"'
            )
    return chosen


def _scaled(affine: Floats, factor: float) -> Floats:
    return np.vstack([factor * affine[:3], affine[3]])


def write_map(path: Path, values: NDArray[Any], space: Space) -> None:
    """Keeps the scan's unit, so that viewers which ignore units overlay the map too."""
    affine = _scaled(space.lattice.affine, 1 / _MILLIMETRES[space.unit])
    image = nibabel.Nifti1Image(values, affine)
    image.set_sform(affine, space.code)
    directions = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    if np.allclose(directions.T @ directions, np.eye(3), atol=1e-5):  # A qform holds no shear.
        image.set_qform(affine, space.code)
    image.header.set_xyzt_units(space.unit)
    image.header["descrip"] = _DESCRIPTION
    nibabel.save(image, path)
