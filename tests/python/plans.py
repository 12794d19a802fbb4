"""Small plans and scans for the tests of `sonotile plan`."""

import runpy
import warnings

import nibabel
import numpy as np

import sonotile as st
from harness import REPOSITORY

synthetic_head = runpy.run_path(REPOSITORY / "examples/demo/synthetic_head.py")["synthetic_head"]
PULSES = {"pulse_duration_s": 0.1, "pulse_interval_s": 0.5, "train_duration_s": 2, "cooling_s": 1}


def target(name="a", position=(-42, 0, 0), at=(-8, 0, 0), **more):
    return {"name": name, "position_mm": list(position), "target_mm": list(at), **more}


def small_plan(**tables):
    """A bowl to the left of `small_head`, on a grid of 2 mm."""
    return {
        "transducer": {"type": "bowl", "curvature_radius_mm": 34, "diameter_mm": 36},
        "drive": {"frequency_hz": 150e3, "surface_pressure_pa": 1e5},
        "grid": {"points_per_wavelength": 5},
        "targets": [target()],
    } | tables


def small_head():
    """The CT and the affine of a ball of 31 mm, whose skull is thicker on its right."""
    affine = np.diag([2.0, 2, 2, 1])
    affine[:3, 3] = -36, -38, -40
    x, y, z = np.moveaxis(np.indices((37, 39, 41)).T @ affine[:3, :3] + affine[:3, 3], -1, 0)
    radius, inner = np.sqrt(x**2 + y**2 + z**2).T, np.sqrt((x + 2) ** 2 + y**2 + z**2).T
    bone = 1000 + 10 * y.T + 4 * z.T
    return np.select([inner < 21, radius < 27, radius < 31], [35, bone, 40], -1000), affine


def slabs(layers, half_width=30, start=-30, end=40, step=1.0):
    """Labels that begin at the given R, in a box that is a single tissue along A and S."""
    r = np.arange(start + step / 2, end, step)
    labels = np.zeros(len(r), np.int16)
    for begin, label in layers.items():
        labels[r > begin] = label
    affine = np.diag([step, half_width / 2, half_width / 2, 1])
    affine[:3, 3] = r[0], -half_width, -half_width
    return np.tile(labels[:, None, None], (1, 5, 5)), affine


def save(path, values, affine, dtype=np.float32):
    nibabel.save(nibabel.Nifti1Image(np.asarray(values, dtype), affine), path)
    return str(path)


def run(tables, folder, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", st.SonotileWarning)
        return st.plan(tables, folder, **{"threads": 1, "backend": "cpu"} | options)


def value_at(path, point):
    image = nibabel.load(path)
    index = nibabel.affines.apply_affine(np.linalg.inv(image.affine), point)
    return image.get_fdata()[tuple(np.round(index).astype(int))]


def numbers_in(tree):
    if isinstance(tree, dict | list):
        branches = tree.values() if isinstance(tree, dict) else tree
        return [number for branch in branches for number in numbers_in(branch)]
    return [tree] if isinstance(tree, float) else []
