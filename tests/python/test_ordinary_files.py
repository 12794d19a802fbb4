"""The same problem gives the same bits however it was written."""

import os

import h5py
import numpy as np
import pytest

from kwave_file import cuboid_sensor, initial_pressure, problem, read_datasets, write_input
from small_problem import assert_same_datasets, every_dataset

GOOD = every_dataset()
FLAGS = ("-p", "-u", "--p_final")
HEADER = {"file_type": "input", "major_version": "1", "minor_version": "2"}


@pytest.fixture(scope="module")
def expected(sonotile, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    output = sonotile.on("cpu").solve(write_input(folder / "in.h5", GOOD), folder / "o.h5", *FLAGS)
    assert read_datasets(output)["p"].all()
    return output


@pytest.fixture
def check(sonotile, expected, tmp_path):
    def run(source, output=tmp_path / "out.h5"):
        assert_same_datasets(sonotile.on("cpu").solve(source, output, *FLAGS), expected)

    return run


@pytest.fixture
def source(tmp_path):
    return tmp_path / "in.h5"


def write_bare(
    path, reals="f4", integers="u8", shaped=None, stored=None, text=np.bytes_, **options
):
    """Writes GOOD with no type attributes and none of the header's free texts."""
    with h5py.File(path, "w", **options) as file:
        for name, value in HEADER.items():
            file.attrs[name] = text(value)
        for name, value in GOOD.items():
            array = np.array(value, reals if value.dtype.kind == "f" else integers, ndmin=3)
            array = shaped(array) if shaped else array
            file.create_dataset(name, data=array, **(stored(array) if stored else {}))
    return path


def boxes(array):
    return tuple(min(n, 3) for n in array.shape)


VARIANTS = {
    "no type attributes": {},
    "float64": {"reals": "f8"},
    "big-endian": {"reals": ">f4", "integers": ">u8"},
    "int16": {"integers": "i2"},
    "uint32": {"integers": "u4"},
    "int64": {"integers": "i8"},
    "whole float32": {"integers": "f4"},
    "whole big-endian float64": {"integers": ">f8"},
    "rank 0 scalars": {"shaped": np.squeeze},
    "rank 1 scalars": {"shaped": lambda a: np.atleast_1d(a.squeeze())},
    "lists along z": {"shaped": lambda a: a.reshape(-1, 1, 1) if a.squeeze().ndim < 2 else a},
    "rank 4": {"shaped": lambda a: a[None]},
    "one-element chunks": {"stored": lambda a: {"chunks": (1, 1, 1)}},
    "chunks that cut every axis": {"stored": lambda a: {"chunks": boxes(a)}},
    "chunks across x": {"stored": lambda a: {"chunks": (*a.shape[:2], 1)}},
    "chunks beyond the end": {"stored": lambda a: {"chunks": (16,) * 3, "maxshape": (None,) * 3}},
    "gzip": {"stored": lambda a: {"chunks": boxes(a), "compression": 9, "shuffle": True}},
    "checksums": {"stored": lambda a: {"fletcher32": True}},
    "szip": {"stored": lambda a: {"compression": "szip"} if a.size > 99 else {}},
    "all of gzip, shuffle and checksums, in float64": {
        "reals": ">f8",
        "integers": "i2",
        "stored": lambda a: {"compression": 1, "shuffle": True, "fletcher32": True},
    },
    "gzip beyond the end": {
        "stored": lambda a: {"chunks": (5,) * 3, "maxshape": (None,) * 3, "compression": 1}
    },
    "packed integers": {"stored": lambda a: {"scaleoffset": 0} if a.dtype.kind == "u" else {}},
    "variable-length strings": {"text": str},
    "strings in arrays": {"text": lambda value: np.array([value], "S16")},
    "numeric versions": {"text": lambda value: int(value) if value.isdigit() else value},
    "user block": {"userblock_size": 1024},
    "format 1.10": {"libver": ("v110", "v110"), "stored": lambda a: {"compression": "gzip"}},
    "newest format": {"libver": "latest", "stored": lambda a: {"chunks": boxes(a)}},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_storage_does_not_change_the_result(check, source, variant):
    check(write_bare(source, **VARIANTS[variant]))


def test_flags_may_be_booleans(check, source):
    with h5py.File(write_input(source, GOOD | {"nonlinear_flag": None}), "a") as file:
        file["nonlinear_flag"] = True
    check(source)


def test_strings_may_fill_their_type_with_no_terminator(check, source):
    """MATLAB marks its strings as null-terminated and leaves no room for the null."""
    with h5py.File(write_input(source, GOOD, {"file_type": None}), "a") as file:
        kind = h5py.h5t.C_S1.copy()
        kind.set_size(5)
        attribute = h5py.h5a.create(file.id, b"file_type", kind, h5py.h5s.create(h5py.h5s.SCALAR))
        attribute.write(np.array(b"input"), mtype=kind)
    check(source)


def test_unknown_and_unused_objects_are_ignored(check, source):
    unused = {"ux_source_input": np.nan, "sensor_mask_corners": [0], "dxudxn": -1.0}
    with h5py.File(write_input(source, GOOD | unused), "a") as file:
        file["notes/author"] = "text"
        file["broken"] = h5py.SoftLink("/nowhere")
        file.attrs["numbers"] = np.arange(5)
    check(source)


def test_old_versions_ignore_the_flags_that_came_later(check, source):
    check(write_input(source, GOOD | {"axisymmetric_flag": None}, {"minor_version": "1"}))
    old = GOOD | {"axisymmetric_flag": None, "sensor_mask_type": 1}
    check(write_input(source, old, {"minor_version": "0"}))


@pytest.mark.parametrize("version", "01")
def test_a_flag_counts_under_a_header_that_is_older_than_it(sonotile, source, tmp_path, version):
    data = problem((12, 10)) | initial_pressure(np.random.default_rng(2).random((10, 12)))
    data |= {"axisymmetric_flag": 1} | cuboid_sensor([[2, 2, 1, 5, 4, 1]])
    new = sonotile.on("cpu").solve(write_input(source, data), tmp_path / "new.h5")
    write_input(source, data, {"minor_version": version})
    assert_same_datasets(sonotile.on("cpu").solve(source, tmp_path / "old.h5"), new)


def test_the_axisymmetric_flag_has_no_effect_in_3d(check, source):
    check(write_input(source, GOOD | {"axisymmetric_flag": 1}))


def test_a_read_only_input_is_left_untouched(check, source):
    before = write_input(source, GOOD).read_bytes()
    source.chmod(0o444)
    check(source)
    assert source.read_bytes() == before


def test_an_input_that_another_reader_has_open_is_read(check, source):
    with h5py.File(write_input(source, GOOD)):
        check(source)


@pytest.mark.parametrize(
    "name", ["two words", "100%s%d%n{0}", "模拟 ü", "a\nb'\"$(x)", os.fsdecode(b"\xff"), "n" * 250]
)
def test_any_file_name_works(check, tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    check(write_input(folder / f"{name}.in", GOOD), folder / f"{name}.out")


@pytest.mark.parametrize("description", ["", 'é %n {} "\n#error', "long " * 30000], ids=len)
def test_any_description_is_copied(sonotile, source, tmp_path, description):
    with h5py.File(write_input(source, GOOD), "a") as file:
        file.attrs["file_description"] = description
    with h5py.File(sonotile.on("cpu").solve(source, tmp_path / "out.h5")) as file:
        assert file.attrs["file_description"] == description.encode()


def test_zero_absorption_is_valid(sonotile, source, tmp_path):
    cpu = sonotile.on("cpu")
    zero = cpu.solve(write_input(source, GOOD | {"alpha_coeff": 0.0}), tmp_path / "zero.h5")
    none = cpu.solve(write_input(source, GOOD | {"absorbing_flag": 0}), tmp_path / "none.h5")
    np.testing.assert_allclose(read_datasets(zero)["p"], read_datasets(none)["p"], atol=1e-5)


def test_a_2d_field_may_have_rank_2_and_z_items_are_ignored(sonotile, source, tmp_path):
    field = np.random.default_rng(2).random((10, 12), "f4")
    data = problem((12, 10), steps=1) | initial_pressure(field)
    write_input(source, data | {"p0_source_input": None, "uz_source_flag": 7, "pml_z_size": 9})
    with h5py.File(source, "a") as file:
        file["p0_source_input"] = field
    output = sonotile.on("cpu").solve(source, tmp_path / "out.h5", "--p_final")
    np.testing.assert_allclose(read_datasets(output)["p_final"], field[None], atol=1e-6)


def test_whole_grid_results_need_no_sensor(sonotile, source, expected, tmp_path):
    write_input(source, GOOD | {"sensor_mask_index": np.zeros(0, int)})
    output = sonotile.on("cpu").solve(source, tmp_path / "o.h5", "--p_final", "--copy_sensor_mask")
    final = read_datasets(output)["p_final"]
    np.testing.assert_allclose(final, read_datasets(expected)["p_final"], atol=1e-5)
