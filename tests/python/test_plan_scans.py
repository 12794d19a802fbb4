"""From a scan to the regions of a head."""

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from plans import run, save, slabs, small_head, small_plan, synthetic_head, target, value_at
from sonotile._plan.head import RegionMap
from sonotile._plan.inputs import read_head, read_inputs
from sonotile._plan.morphology import ball, closed, dilated, eroded
from sonotile._plan.nifti import read_scan, write_map
from sonotile._plan.tissues import AIR, BRAIN, DEFAULTS, SKIN, SKULL, WATER
from sonotile._plan.volumes import Lattice, Volume


def regions_at(points, **tables):
    inputs = read_inputs(small_plan(**tables))
    return read_head(inputs, inputs.plan.scan).region_map.at(points).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_morphology_is_scipys_on_sheared_voxels(seed):
    random = np.random.default_rng(seed)
    affine = np.eye(4)
    affine[:3, :3] = np.diag(random.uniform(0.7, 2, 3)) + random.uniform(-0.3, 0.3, (3, 3))
    element = ball(affine, 2.5)
    offsets = np.indices((15, 15, 15)).reshape(3, -1).T - 7
    assert element.sum() == (np.linalg.norm(offsets @ affine[:3, :3].T, axis=1) <= 2.5).sum()
    mask = ndimage.gaussian_filter(random.normal(size=(17, 20, 23)), 2) > 0
    assert np.array_equal(dilated(mask, element), ndimage.binary_dilation(mask, element))
    assert np.array_equal(eroded(mask, element), ndimage.binary_erosion(mask, element))
    right = ndimage.binary_closing(np.pad(mask, 8), element)[8:-8, 8:-8, 8:-8]
    assert np.array_equal(closed(mask, element), right)


@pytest.mark.parametrize("seed", range(3))
def test_the_largest_indicator_wins(seed):
    random = np.random.default_rng(seed)
    regions = random.integers(0, 5, (4, 4, 4), np.uint8).repeat(3, 0).repeat(3, 1).repeat(2, 2)
    affine = np.eye(4)
    affine[:3] = random.normal(size=(3, 4)) / 2
    lattice = Lattice((20, 20, 20), affine)
    found = RegionMap(Volume(regions, np.eye(4)), list(DEFAULTS.values())).on(lattice).ravel()
    points = lattice.world(np.indices(lattice.shape).reshape(3, -1).T).T
    indicators = [
        ndimage.map_coordinates(
            1.0 * (regions == i), points, order=1, mode="grid-constant", cval=i == WATER
        )
        for i in range(5)
    ]
    assert found.any()
    assert (np.choose(found, indicators) > np.max(indicators, axis=0) - 0.04).all()


@pytest.mark.parametrize("spacing", [0.25, 0.5, 1, 2])
@pytest.mark.parametrize("error", [-1e-5, 0, 1e-5])
def test_a_layer_keeps_its_thickness_when_points_lie_on_its_faces(spacing, error):
    regions = np.full((3, 3, 10), BRAIN, np.uint8)
    regions[:, :, 3:6] = SKULL
    scan, grid = np.diag([2.0, 2, 2, 1]), np.diag([1, 1, spacing, 1.0])
    grid[:3, 3] = 2, 2, 1 + error
    found = RegionMap(Volume(regions, scan), list(DEFAULTS.values())).on(Lattice((1, 1, 60), grid))
    assert (found == SKULL).sum() * spacing == 6


def test_a_ct_loses_its_headrest_and_keeps_its_sinus(tmp_path):
    image = synthetic_head(2.0)
    hu = image.get_fdata()
    hu[:, 1:2] = 600  # A plate behind the head, and a thin bar that joins them.
    hu[42, 1:6, 45] = 100
    hu[40:45, 85:90, 43:48] = -1000
    points = [(0, -102, 0), (0, 70, 0), (-72, 0, 0), (-68, 0, 0), (-55, 0, 0), (80, 0, 0)]
    found = regions_at(points, scan={"ct": save(tmp_path / "ct.nii", hu, image.affine)})
    assert found == [WATER, AIR, SKIN, SKULL, BRAIN, WATER]


@pytest.mark.parametrize(("tissues", "sinus"), [({}, AIR), ({"water": {"labels": [0]}}, WATER)])
def test_label_0_is_air_deep_in_the_head(tissues, sinus, tmp_path):
    hu, affine = small_head()
    labels = np.select([hu == 35, hu == 40, hu > 300], [2, 5, 7], 0)
    labels[22:25, 18:21, 19:22] = 0
    scan = {"labels": save(tmp_path / "labels.nii", labels, affine)}
    assert regions_at([(10, 0, 0), (34, 0, 0)], scan=scan, tissues=tissues) == [sinus, WATER]


def test_labels_on_other_voxels_give_the_regions_and_the_ct_its_air(tmp_path):
    hu, affine = small_head()
    labels = nibabel.Nifti1Image(np.select([hu == 35, hu > 0], [2.0, 7], 0), affine)
    nibabel.save(labels.as_reoriented([[1, -1], [0, -1], [2, 1]]), tmp_path / "labels.nii")
    hu[22:25, 18:21, 19:22] = -900
    scan = {"ct": save(tmp_path / "ct.nii", hu, affine), "labels": str(tmp_path / "labels.nii")}
    points = [(10, 0, 0), (-30, 0, 0), (-20, 0, 0), (20, 0, 0)]
    assert regions_at(points, scan=scan) == [AIR, SKULL, BRAIN, SKULL]


def test_labels_meet_a_finer_ct_alike_however_that_is_stored(tmp_path):
    """Half of the CT's voxels lie midway between two of the labels'."""
    hu, affine = small_head()
    scan = {
        "labels": save(tmp_path / "labels.nii", np.select([hu == 35, hu > 0], [2, 7], 0), affine)
    }
    fine = ndimage.zoom(hu, 2 - 1 / np.array(hu.shape), order=1)
    ct, found = nibabel.Nifti1Image(fine, affine @ np.diag([0.5, 0.5, 0.5, 1])), []
    for order in ([[0, 1], [1, 1], [2, 1]], [[2, -1], [0, 1], [1, -1]]):
        nibabel.save(ct.as_reoriented(order), tmp_path / "ct.nii")
        points = ct.affine[:3, 3] + np.indices(fine.shape).reshape(3, -1).T[::7]
        found.append(regions_at(points, scan=scan | {"ct": str(tmp_path / "ct.nii")}))
    assert SKULL in found[0]
    assert found[0] == found[1]


def test_a_sheared_map_has_no_qform(tmp_path):
    affine = np.array([[-0.5, 0, 0, 10], [0, -0.5, 0.6, 20], [0, 0, 2, -5], [0, 0, 0, 1]])
    scan, space = read_scan(tmp_path / save(tmp_path / "ct.nii", np.ones((4, 5, 6)), affine), None)
    write_map(tmp_path / "map.nii.gz", scan.values, space)
    header = nibabel.load(tmp_path / "map.nii.gz").header
    assert np.allclose(header.get_sform(), affine)
    assert (header["sform_code"], header["qform_code"]) == (2, 0)


def mirrored_qform(path):
    hu, affine = small_head()
    image = nibabel.Nifti1Image(hu, affine)
    image.set_qform(np.diag([-1, 1, 1, 1]) @ affine, 1)
    nibabel.save(image, path)


@pytest.mark.parametrize(("transform", "thick_side"), [("sform", 1), ("qform", -1)])
def test_the_plan_chooses_between_transforms(transform, thick_side, tmp_path):
    mirrored_qform(tmp_path / "ct.nii")
    scan = {"ct": str(tmp_path / "ct.nii"), "transform": transform}
    run(small_plan(scan=scan), tmp_path / "out", check=True)
    labels = [value_at(tmp_path / "out/labels.nii.gz", (r * thick_side, 0, 0)) for r in (20, -20)]
    assert labels == [4, 1]


def huge_header(path):
    header = nibabel.Nifti1Header()
    header.set_data_shape((2000, 2000, 2000))
    header["vox_offset"] = 352
    path.write_bytes(header.binaryblock + bytes(4))


def truncated(path):
    save(path, *small_head())
    path.write_bytes(path.read_bytes()[:5000])


def changed(change):
    hu, affine = small_head()
    return lambda path: save(path, change(hu), affine)


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda path: None, "cannot be read: No such file"),
        (lambda path: path.write_text("text"), "is not a 3D NIfTI image"),
        (truncated, "is not a 3D NIfTI image"),
        (changed(lambda hu: hu[:, :, 0]), "is not a 3D NIfTI image"),
        (changed(lambda hu: np.stack([hu, hu], -1)), "is not a 3D NIfTI image"),
        (lambda path: save(path, small_head()[0], None), "has no qform or sform"),
        (mirrored_qform, "qform and sform disagree"),
        (changed(lambda hu: np.where(hu == 40, np.nan, hu)), "is nan, which is not finite"),
        (huge_header, "is too large"),
        (changed(lambda hu: np.minimum(hu, 200)), "has no skull"),
        (changed(lambda hu: hu + 1024), "is not in HU: its lowest value is 24"),
        (changed(lambda hu: np.where(hu < 0, -2000, hu + 1024)), "is not in HU: it has 1059"),
        (changed(lambda hu: np.select([hu == 35, hu == 40], [250, 900])), "is not in HU"),
        (changed(lambda hu: 0 * hu - 1000), "has no skull"),
    ],
)
def test_a_bad_scan_is_refused(write, words, tmp_path):
    write(tmp_path / "ct.nii")
    with pytest.raises(ValueError, match=rf"^scan '.*ct\.nii': .*{words}"):
        run(small_plan(scan={"ct": str(tmp_path / "ct.nii")}), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("label", [12, 1.5])
def test_an_unknown_label_is_refused(label, tmp_path):
    labels, affine = slabs({-26: 1})
    scan = {"labels": save(tmp_path / "labels.nii", label * labels, affine)}
    with pytest.raises(ValueError, match=f"label {label} has no tissue"):
        run(small_plan(scan=scan), tmp_path / "out")


@pytest.mark.parametrize(
    ("first", "place", "words"),
    [
        (10, target(), "enters through a cut face"),
        (10, target(at=(24, 0, 0)), "enters through a cut face"),
        (0, target(at=(-26, 0, 0)), "is not in the brain, but in skull, at 1000 HU"),
        (0, target(at=(60, 0, 0)), "is not in the brain, but outside the scan"),
        (0, target(position=(-26, 0, 0)), "the transducer cuts the skull"),
        (0, target(position=(-3, 0, 0), at=(9, 0, 0)), "the transducer cuts the brain"),
    ],
)
def test_a_bad_placement_is_refused(first, place, words, tmp_path):
    hu, affine = small_head()
    nibabel.save(nibabel.Nifti1Image(hu, affine).slicer[first:], tmp_path / "ct.nii")
    tables = small_plan(scan={"ct": str(tmp_path / "ct.nii")}, targets=[place])
    tables["transducer"]["diameter_mm"] = 24
    with pytest.raises(ValueError, match=f"^target 'a': .*{words}"):
        run(tables, tmp_path / "out", check=True)
    assert not (tmp_path / "out").exists()
