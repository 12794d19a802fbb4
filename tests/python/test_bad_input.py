"""A bad input is refused in one line that names the cause, and no result is left."""

import os
import re
import struct

import h5py
import numpy as np
import pytest

from kwave_file import cuboid_sensor, pressure_source, problem, write_input
from small_problem import POINTS, SHAPE, every_dataset, names_in

GOOD = every_dataset()
FIELDS = ["c0", "rho0", "rho0_sgx", "rho0_sgy", "rho0_sgz", "BonA", "alpha_coeff"]
STRETCHED = {"nonuniform_grid_flag": 1} | {
    name: np.ones(GOOD[f"N{a}"]) for a in "xyz" for name in (f"d{a}ud{a}n", f"d{a}ud{a}n_sg{a}")
}


@pytest.fixture
def refusal(sonotile, tmp_path):
    """The error for an input file, whose run must also set an older result aside."""

    def run(source, *flags):
        output = tmp_path / "out.h5"
        output.write_text("an older result")
        others = {*names_in(tmp_path), "out.h5.sonotile-previous"} - {output.name}
        lines = sonotile.on("cpu").refuse(source, output, *flags).splitlines()
        assert names_in(tmp_path) == sorted(others)
        errors = [line for line in lines if not line.startswith("sonotile: warning: ")]
        assert len(errors) == 1, lines
        return errors[0]

    return run


@pytest.fixture
def source(tmp_path):
    return tmp_path / "in.h5"


def with_value(name, where, value):
    array = GOOD[name].copy()
    array[where] = value
    return {name: array}


def replace_dataset(path, name, **dataset):
    with h5py.File(path, "a") as file:
        del file[name]
        file.create_dataset(name, **dataset)
    return path


@pytest.mark.parametrize("name", sorted(GOOD.keys() - {"elastic_flag"}))
def test_a_missing_dataset_is_named(refusal, source, name):
    assert f"dataset {name} is missing" in refusal(write_input(source, GOOD | {name: None}))


BAD_VALUES = [
    ({"Nx": 0}, "Nx is 0; it must be from 1"),
    ({"Nx": 12.5}, "Nx is 12.5 at entry 1; it must be a whole number"),
    ({"Ny": np.nan}, "Ny is nan"),
    ({"Nx": [12, 12]}, "Nx has shape (1, 1, 2); it must be a single value"),
    (dict.fromkeys(("Nx", "Ny", "Nz"), 2**30), "at most 2^48 points"),
    ({"Nt": 0}, "Nt is 0"),
    ({"Nt": -1}, "Nt is 18446744073709551615"),
    ({"dt": 0.0}, "dt is 0; it must be positive"),
    ({"dt": np.nan}, "dt is nan"),
    ({"dx": -1e-3}, "dx is -0.001; it must be positive"),
    ({"dz": np.inf}, "dz is inf"),
    ({"c_ref": 0.0}, "c_ref is 0"),
    ({"c0": -1500.0}, "c0 is -1500; it must be positive"),
    (
        {"pml_y_size": 6},
        "pml_y_size is 6, so the layers overlap; with Ny = 10 it must be at most 5",
    ),
    ({"pml_x_alpha": -2.0}, "pml_x_alpha is -2"),
    ({"elastic_flag": 1}, "nonlinear_flag is 1; with elastic_flag set it must be 0"),
    ({"absorbing_flag": 3}, "absorbing_flag is 3; it must be from 0 to 2"),
    ({"absorbing_flag": 2}, "alpha_power is 1.5; it must be 2 with Stokes"),
    ({"alpha_power": 1.0}, "alpha_power is 1,"),
    ({"alpha_power": -0.5}, "alpha_power is -0.5"),
    ({"alpha_coeff": -0.5}, "alpha_coeff is -0.5; it must be finite and not negative"),
    (with_value("rho0_sgy", (0, 0, 0), 0), "rho0_sgy is 0 at x = 1, y = 1, z = 1"),
    ({"rho0_sgx": 1000.0}, "rho0_sgx is a single value; it must be a field, like rho0"),
    ({"rho0": 1000.0}, "rho0_sgx is a field; it must be a single value, like rho0"),
    ({"c0": GOOD["c0"].T}, "c0 has shape (12, 10, 8); it must be a single value or (Nz, Ny, Nx)"),
    ({"c0": GOOD["c0"].ravel()}, "c0 has shape (1, 1, 960)"),
    ({"BonA": GOOD["BonA"][1:]}, "BonA has shape (7, 10, 12)"),
    ({"p0_source_flag": 2}, "p0_source_flag is 2; it must be from 0 to 1"),
    ({"p0_source_input": 1.0}, "p0_source_input has shape (1, 1, 1); it must be (Nz, Ny, Nx)"),
    ({"p_source_mode": 3}, "p_source_mode is 3"),
    ({"u_source_mode": 3}, "u_source_mode is 3"),
    ({"p_source_index": [400, 0, 405]}, "p_source_index is 0 at entry 2; it must be from 1 to 960"),
    ({"u_source_index": [500, POINTS + 1]}, "u_source_index is 961 at entry 2"),
    ({"p_source_index": [400, 405, 400]}, "p_source_index repeats 400 at entries 1 and 3"),
    ({"u_source_index": [500, 500]}, "u_source_index repeats 500 at entries 1 and 2"),
    ({"p_source_index": np.zeros(0, int)}, "p_source_index is empty"),
    ({"p_source_flag": 4}, "p_source_input has shape (1, 5, 3); it must be (1, 4, 3)"),
    ({"p_source_many": 0}, "p_source_input has shape (1, 5, 3); it must be (1, 5, 1)"),
    ({"p_source_input": np.zeros((3, 5))}, "p_source_input has shape (1, 3, 5)"),
    ({"uy_source_flag": 1}, "uy_source_input has shape (1, 4, 1); it must be (1, 1, 1)"),
    (with_value("p_source_input", (0, 3, 1), np.nan), "p_source_input is nan at step 4, point 2"),
    (with_value("uy_source_input", (0, 2, 0), np.inf), "uy_source_input is inf at step 3 "),
    (with_value("transducer_source_input", 8, np.nan), "transducer_source_input is nan at step 9"),
    ({"transducer_source_flag": 10}, "transducer_source_input has 9 values"),
    ({"delay_mask": [0, 3]}, "delay_mask is 0 at entry 1; it must be from 1 to 3"),
    ({"delay_mask": [1, 4]}, "delay_mask is 4 at entry 2; it must be from 1 to 3"),
    ({"delay_mask": [1]}, "delay_mask has 1 values; it must have 2"),
    ({"sensor_mask_type": 2}, "sensor_mask_type is 2"),
    ({"sensor_mask_index": [1, POINTS + 1]}, "sensor_mask_index is 961 at entry 2"),
    ({"sensor_mask_index": [[6, 9, 1], [5, 2, 3]]}, "sensor_mask_index has shape (1, 2, 3)"),
    ({"u_source_index": [[6, 9], [5, 2]]}, "one linear index for each point and no subscripts"),
    ({"transducer_source_input": np.zeros((9, 2))}, "has shape (1, 9, 2); it must be a list"),
    (STRETCHED | {"dxudxn": np.ones((3, 4))}, "dxudxn has shape (1, 3, 4); it must be a list"),
    ({"Ny": 1, "Nz": 1, "dy": None}, "the file is 1D"),
    ({"sensor_mask_index": [1.5]}, "sensor_mask_index is 1.5 at entry 1"),
    ({"sensor_mask_index": [2.0**25]}, "may have rounded; store it as uint64"),
    ({"sensor_mask_index": np.zeros(0, int)}, "sensor_mask_corners) is empty"),
    ({"sensor_mask_type": 1}, "dataset sensor_mask_corners is missing"),
    (cuboid_sensor([[1] * 6, [1, 1, 1, 2, 2, 9]]), "cuboid 2 z1 = 1 and z2 = 9"),
    (cuboid_sensor([[3, 1, 1, 2, 2, 2]]), "cuboid 1 x1 = 3 and x2 = 2"),
    (cuboid_sensor([[1, 0, 1, 2, 2, 2]]), "cuboid 1 y1 = 0 and y2 = 2"),
    (cuboid_sensor(np.ones((6, 2), int)), "sensor_mask_corners has shape (1, 6, 2)"),
    ({"nonuniform_grid_flag": 1}, "dataset dxudxn is missing"),
    (STRETCHED | {"dyudyn": np.ones(9)}, "dyudyn has 9 values; it must have 10"),
    (STRETCHED | {"dzudzn_sgz": np.zeros(8)}, "dzudzn_sgz is 0 at entry 1"),
]


@pytest.mark.parametrize(("change", "message"), BAD_VALUES, ids=[m for _, m in BAD_VALUES])
def test_a_bad_value_is_named_with_what_would_be_right(refusal, source, change, message):
    assert message in refusal(write_input(source, GOOD | change))


@pytest.mark.parametrize("name", [*FIELDS, "p0_source_input"])
def test_a_nan_in_a_field_is_located(refusal, source, name):
    write_input(source, GOOD | with_value(name, (7, 2, 4), np.nan))
    assert f"{name} is nan at x = 5, y = 3, z = 8" in refusal(source)


def test_a_nan_late_in_a_streamed_signal_is_located(refusal, source):
    signal = np.zeros((600, 500))
    signal[590, 7] = np.nan
    write_input(source, problem((24, 24), 600) | pressure_source(np.arange(1, 501), signal))
    assert "p_source_input is nan at step 591, point 8" in refusal(source)


def test_what_an_axisymmetric_run_cannot_have_is_named(refusal, source):
    radial = problem((8, 8)) | {"axisymmetric_flag": 1}
    power_law = {"absorbing_flag": 1, "alpha_coeff": 1.0, "alpha_power": 1.5}
    assert "Stokes" in refusal(write_input(source, radial | power_law))
    assert "must be uniform" in refusal(write_input(source, radial | {"nonuniform_grid_flag": 1}))
    assert "at most 8" in refusal(write_input(source, radial | {"pml_y_size": 9}))
    assert "one slab" in refusal(write_input(source, radial), "--slabs", 2)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"file_type": None}, "not a k-Wave input file: attribute file_type is missing"),
        ({"file_type": "output"}, "file_type is 'output' and must be 'input'"),
        ({"file_type": "a\nb\x1b[2J{}%n"}, r"file_type is 'a\nb\x1b[2J{}%n'"),
        ({"file_type": b"\xff\xfe"}, r"file_type is '\xff\xfe'"),
        ({"major_version": "2"}, "the version must be 1.0 to 1.2"),
        ({"minor_version": "3"}, "the version must be 1.0 to 1.2"),
        ({"minor_version": None}, "attribute minor_version is missing"),
    ],
)
def test_a_wrong_header_is_named(refusal, source, header, message):
    assert message in refusal(write_input(source, GOOD, header))


@pytest.mark.parametrize(
    ("name", "dataset", "message"),
    [
        ("dt", {"data": "soon"}, "dt must hold real numbers"),
        ("c0", {"data": np.ones(SHAPE, complex)}, "c0 must hold real numbers"),
        ("dt", {"data": h5py.Empty("f4")}, "dt has shape (0)"),
        ("Nt", {"data": np.int8(-3)}, "Nt is -3"),
        ("c0", {"data": np.full(SHAPE, 1e300)}, "c0 is inf"),
        ("c0", {"shape": SHAPE, "dtype": "f4"}, "never written"),
        ("c0", {"data": GOOD["c0"], "compression": "lzf"}, "filter 32000 (lzf)"),
        ("sensor_mask_index", {"shape": (2**45,), "dtype": "u8", "chunks": (8,)}, "at most"),
    ],
)
def test_an_unusable_dataset_is_named(refusal, source, name, dataset, message):
    error = refusal(replace_dataset(write_input(source, GOOD), name, **dataset))
    assert name in error
    assert message in error


@pytest.mark.parametrize("target", ["/", "/nowhere"])
def test_a_group_or_broken_link_in_place_of_a_dataset_is_named(refusal, source, target):
    with h5py.File(write_input(source, GOOD | {"c0": None}), "a") as file:
        file["c0"] = h5py.SoftLink(target)
    assert "cannot read dataset c0" in refusal(source)


def test_a_damaged_chunk_is_named(refusal, source):
    with h5py.File(write_input(source, GOOD, compression="gzip")) as file:
        chunk = file["rho0"].id.get_chunk_info(0)
    with source.open("r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        file.write(b"\xff" * 16)
    assert "cannot read dataset rho0" in refusal(source)


@pytest.mark.parametrize(
    ("what", "intact", "damaged"),
    [
        (
            "shape",
            struct.pack("<6Q", *SHAPE, *SHAPE),
            struct.pack("<6Q", 2**30, *SHAPE[1:], *SHAPE),
        ),
        ("type", b"\x11\x20\x1f\x00\x04\x00\x00\x00", b"\x11\x20\x1f\x00\x04\x00\x00\x70"),
    ],
    ids=["shape", "size of float32"],
)
def test_a_damaged_description_of_a_dataset_is_not_believed(refusal, source, what, intact, damaged):
    source.write_bytes(write_input(source, GOOD, chunks=True).read_bytes().replace(intact, damaged))
    assert re.search(f"cannot read dataset .*: its {what} is damaged", refusal(source))


def test_a_format_newer_than_the_linked_hdf5_gets_a_remedy(refusal, source):
    contents = bytearray(write_input(source, GOOD).read_bytes())
    contents[8] = 99  # The superblock's version.
    source.write_bytes(contents)
    assert "write it again in the default format" in refusal(source)


@pytest.mark.parametrize("length", [20, 100, 5000, -1])
def test_a_truncated_file_is_called_that(refusal, source, length):
    source.write_bytes(write_input(source, GOOD).read_bytes()[:length])
    assert "truncated" in refusal(source).replace(str(source), "")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("MATLAB 5.0 MAT-file" * 99), "is not an HDF5 file"),
        (lambda path: h5py.File(path, "w").close(), "not a k-Wave input file"),
        (lambda path: path.mkdir(), "is a directory"),
        (os.mkfifo, "is not a regular file"),
    ],
)
def test_a_file_that_is_no_input_is_called_what_it_is(refusal, source, make, message):
    make(source)
    error = refusal(source)
    assert f"'{source}'" in error
    assert message in error


@pytest.mark.parametrize(
    ("name", "shape", "change", "message"),
    [
        ("sensor_mask_index", (2**31,), {}, "may have at most 1048576"),
        ("p_source_index", (2**25,), {}, "may have at most 960"),
        ("delay_mask", (2**31,), {}, "it must have 2"),
        ("sensor_mask_corners", (2**24, 6), cuboid_sensor([1] * 6), "may have at most 4096"),
        ("sensor_mask_index", (2**30,), problem((2**15, 2**15)), "must be written in full"),
    ],
)
def test_a_huge_list_in_a_tiny_file_is_not_read(refusal, source, name, shape, change, message):
    write_input(source, (change if "Nx" in change else GOOD) | change)
    error = refusal(replace_dataset(source, name, shape=shape, dtype="u8", fillvalue=1))
    assert name in error
    assert message in error


def test_a_file_that_has_lost_its_source_is_refused(refusal, source):
    silent = problem((8, 8))
    assert "drop source.ux" in refusal(write_input(source, silent, {"created_by": "k-Wave 0.6.2"}))
    unset = silent | pressure_source([5], [1.0]) | {"p_source_flag": 0}
    assert "no source, so every result would be 0; it holds p_" in refusal(
        write_input(source, unset)
    )


def test_sampling_cannot_start_after_the_last_step(refusal, source):
    write_input(source, GOOD)
    assert "-s is 7; it must be from 1 to 6" in refusal(source, "-s", 7)
    assert "-s is 4; it must be from 1 to 3" in refusal(source, "-s", 4, "--benchmark", 3)


def test_version_1_0_has_no_non_staggered_velocity(refusal, source):
    write_input(source, GOOD, {"minor_version": "0"})
    assert "--u_non_staggered_raw needs" in refusal(source, "--u_non_staggered_raw")
