"""An input that is not what it seems: unfinished, changing, or with its data lost or damaged."""

import json
import os
import shutil
import signal
import zlib
from contextlib import contextmanager

import h5py
import numpy as np
import pytest

from harness import BINARY
from kwave_file import pressure_source, problem, transducer, write_input
from legs import assert_same_bits, started
from small_problem import SHAPE, every_dataset
from split import mpirun, under

GOOD = every_dataset()
PULSE = GOOD["p0_source_input"]
NAME = "p0_source_input"


@pytest.fixture
def cpu(sonotile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return sonotile.on("cpu").with_env(OMP_NUM_THREADS=1)


@contextmanager
def input_without(name, data=GOOD):
    """Yields in.h5, open, for the test to store one dataset in its own way."""
    with h5py.File(write_input("in.h5", data | {name: None}), "a") as file:
        yield file


def store(path, values, **storage):
    with h5py.File(path, "w") as file:
        file.create_dataset("values", data=values, **storage)


def assert_solves_as(cpu, data):
    expected = cpu.solve(write_input("plain.h5", data), "expected.h5")
    assert_same_bits(cpu.solve("in.h5", "out.h5"), expected)


def map_planes(file, planes, **options):
    layout, source = h5py.VirtualLayout(SHAPE, "f4"), h5py.VirtualSource("data", "values", SHAPE)
    for part in planes:
        layout[part] = source[part]
    file.create_virtual_dataset(NAME, layout, **options)


def refer(file, route, name=NAME, values=PULSE):
    """Keeps a dataset's values in the file `data`."""
    if route == "raw":
        file.create_dataset(name, data=values, external=[("data", 16, values.nbytes)])
        return
    store("data", values, compression="gzip" if route == "compressed virtual" else None)
    if route == "link":
        file[name] = h5py.ExternalLink("data", "values")
    elif route == "two links":
        with h5py.File("between", "w") as between:
            between["values"] = h5py.ExternalLink("data", "values")
        file["elsewhere/values"] = h5py.ExternalLink("between", "values")
        file[name] = h5py.SoftLink("/elsewhere/values")
    else:
        layout = h5py.VirtualLayout(values.shape, "f4")
        layout[...] = h5py.VirtualSource("data", "values", values.shape)
        file.create_virtual_dataset(name, layout, fillvalue=0)


ROUTES = ["link", "two links", "virtual", "compressed virtual", "raw"]


@pytest.mark.parametrize("route", ROUTES)
def test_data_in_another_file_is_read_never_replaced_and_missed(cpu, route):
    with input_without(NAME) as file:
        refer(file, route)
    assert_solves_as(cpu, GOOD)
    for name in {"data", "between"} & set(os.listdir()):
        assert "never replaced" in cpu.run("-i", "in.h5", "-o", name).stderr
    assert_solves_as(cpu, GOOD)
    os.remove("data")
    assert f"{NAME} keeps its values in 'data', which is missing" in cpu.refuse("in.h5", "out.h5")
    assert not json.loads(cpu.run("check", "in.h5", "--json").stdout)["valid"]


@pytest.mark.parametrize("route", ["link", "virtual"])
def test_other_files_are_found_where_hdf5_looks(cpu, route, tmp_path, monkeypatch):
    with input_without(NAME) as file:
        refer(file, route)
    expected = cpu.solve("in.h5", tmp_path / "expected.h5")
    os.mkdir("below")
    monkeypatch.chdir("below")
    assert_same_bits(cpu.solve("../in.h5", "out.h5"), expected)
    os.mkdir("store")
    os.rename("../data", "store/data")
    prefixed = cpu.with_env(HDF5_VDS_PREFIX="none:store", HDF5_EXT_PREFIX="none:store")
    assert_same_bits(prefixed.solve("../in.h5", "out.h5"), expected)


def unwritten(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("values", SHAPE, "f4")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: h5py.File("data", "w").close(), "cannot read dataset values"),
        (lambda: store("data", PULSE[:6]), "than its shape (6, 10, 12) holds"),
        (lambda: unwritten("data"), "never written"),
        (lambda: os.truncate("data", 900), "truncated"),
    ],
)
@pytest.mark.parametrize("planes", [[np.s_[...]], [np.s_[:3], np.s_[3:]]])
def test_a_virtual_dataset_needs_all_of_its_source(cpu, planes, spoil, message):
    store("data", PULSE)
    with input_without(NAME) as file:
        map_planes(file, planes)
    assert_solves_as(cpu, GOOD)
    spoil()
    assert message in cpu.refuse("in.h5", "out.h5")


def test_mappings_may_overlap_only_if_they_leave_no_gap(cpu):
    store("data", PULSE)
    with input_without(NAME) as file:
        map_planes(file, [np.s_[:5], np.s_[2:]])
    assert_solves_as(cpu, GOOD)
    with input_without(NAME) as file:
        map_planes(file, [np.s_[:4], np.s_[2:6]], fillvalue=1)
    assert "overlap and leave a gap" in cpu.refuse("in.h5", "out.h5")


def test_unlimited_mappings_need_sources_that_reach_equally_far(cpu):
    growing, end = (None, 10, 12), h5py.h5s.UNLIMITED
    layout = h5py.VirtualLayout(SHAPE, "f4", maxshape=growing)
    for first, name in enumerate(["even", "odd"]):
        store(name, PULSE[first::2], maxshape=growing)
        source = h5py.VirtualSource(name, "values", (4, 10, 12), maxshape=growing)
        layout[first:end:2] = source[:end]
    with input_without(NAME) as file:
        file.create_virtual_dataset(NAME, layout, fillvalue=0)
    assert_solves_as(cpu, GOOD)
    store("even", PULSE[:6:2], maxshape=growing)
    assert "than its shape (3, 10, 12) holds" in cpu.refuse("in.h5", "out.h5")


def test_a_virtual_dataset_may_name_the_input_as_its_source(cpu):
    os.symlink("in.h5", "data")
    with input_without(NAME) as file:
        file["values"] = PULSE
        map_planes(file, [np.s_[...]])
    assert_solves_as(cpu, GOOD)


def test_a_virtual_dataset_cannot_be_its_own_source(cpu):
    with input_without(NAME) as file:
        layout = h5py.VirtualLayout(SHAPE, "f4")
        layout[...] = h5py.VirtualSource(".", NAME, SHAPE)
        file.create_virtual_dataset(NAME, layout)
    assert "a loop of virtual datasets" in cpu.refuse("in.h5", "out.h5")


def test_raw_storage_that_is_cut_short_is_refused(cpu):
    with input_without(NAME) as file:
        refer(file, "raw")
    os.truncate("data", PULSE.nbytes)
    assert "but that ends after" in cpu.refuse("in.h5", "out.h5")


@pytest.mark.parametrize("name", ["pml_x_size", "BonA", "sensor_mask_index", "p_source_input"])
@pytest.mark.parametrize("storage", [{}, {"chunks": True}, {"compression": "gzip"}])
def test_a_dataset_that_was_never_written_is_refused(cpu, name, storage):
    with input_without(name) as file:
        file.create_dataset(name, np.array(GOOD[name], ndmin=3).shape, GOOD[name].dtype, **storage)
    assert f"{name} was created, but" in cpu.refuse("in.h5", "out.h5")


@pytest.mark.parametrize("storage", ["plain", "gzip", "virtual"])
def test_a_gap_is_data_only_with_a_fill_value_that_the_writer_chose(cpu, storage):
    def write(**fill):
        with input_without(NAME) as file:
            if storage == "virtual":
                store("data", PULSE)
                map_planes(file, [np.s_[:4], np.s_[4:6]], **fill)
                return
            fill["compression"] = "gzip" if storage == "gzip" else None
            file.create_dataset(NAME, SHAPE, "f4", chunks=(2, 10, 12), **fill)[:6] = PULSE[:6]

    write()
    assert "never written" in cpu.refuse("in.h5", "out.h5")
    for value in (0, 0.5):
        write(fillvalue=value)
        assert_solves_as(cpu, GOOD | {NAME: np.where(np.indices(SHAPE)[0] < 6, PULSE, value)})


STORAGE = {
    "plain": {},
    "shuffle": {"shuffle": True},
    "checksum": {"fletcher32": True},
    "gzip": {"compression": "gzip"},
    "all three": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "szip": {"compression": "szip"},
    "packed": {"scaleoffset": 3, "compression": "gzip"},
}


def store_chunk_of(group, name, planes, storage):
    """A dataset of one chunk, whose stream is intact but holds another number of planes."""
    values = np.resize(PULSE, (planes, *SHAPE[1:]))
    other = group.create_dataset("other", data=values, chunks=values.shape, **storage)
    mask, chunk = other.id.read_direct_chunk((0, 0, 0))
    dataset = group.create_dataset(name, SHAPE, "f4", chunks=SHAPE, **storage)
    dataset.id.write_direct_chunk((0, 0, 0), chunk, mask)


@pytest.mark.parametrize("planes", [7, 99])
@pytest.mark.parametrize("storage", STORAGE)
def test_a_chunk_of_the_wrong_size_is_refused(cpu, storage, planes):
    with input_without(NAME) as file:
        store_chunk_of(file, NAME, planes, STORAGE[storage])
    assert "does not hold the 960 values" in cpu.refuse("in.h5", "out.h5")
    with input_without(NAME) as file, h5py.File("data", "w") as data:
        store_chunk_of(data, "values", planes, STORAGE[storage])
        map_planes(file, [np.s_[...]])
    assert "does not hold the 960 values" in cpu.refuse("in.h5", "out.h5")


@pytest.mark.parametrize("storage", ["checksum", "gzip"])
def test_one_wrong_bit_in_a_chunk_is_refused(cpu, storage):
    with input_without(NAME) as file:
        dataset = file.create_dataset(NAME, data=PULSE, chunks=SHAPE, **STORAGE[storage])
        chunk = bytearray(dataset.id.read_direct_chunk((0, 0, 0))[1])
        chunk[2000] ^= 1
        dataset.id.write_direct_chunk((0, 0, 0), chunk)
    assert "is damaged" in cpu.refuse("in.h5", "out.h5")


def test_a_chunk_far_larger_than_its_dataset_is_not_inflated(cpu):
    with input_without("dt") as file:
        dataset = file.create_dataset(
            "dt", (1,), "f4", chunks=(2**28,), maxshape=(None,), compression=1
        )
        dataset.id.write_direct_chunk((0,), zlib.compress(GOOD["dt"].tobytes()))
    assert "far larger than its shape" in cpu.refuse("in.h5", "out.h5")


def test_delays_far_apart_take_no_memory(cpu):
    drive, far = GOOD["transducer_source_input"][:6], 2**36
    data = GOOD | transducer([500, 520], np.tile(drive, 2), [1, 7])
    with input_without("transducer_source_input", data | {"delay_mask": [1, far + 1]}) as file:
        signal = file.create_dataset(
            "transducer_source_input", (far + 6,), "f4", chunks=(8,), fillvalue=0
        )
        signal[:6] = signal[far:] = drive
    assert_solves_as(cpu, data)


@pytest.mark.parametrize("path", ["in.h5", "data"])
def test_a_file_that_its_writer_still_has_open_is_refused(cpu, path):
    with input_without(NAME) as file:
        refer(file, "link")
    with h5py.File(path, "a"):
        assert "still open in the program that writes it" in cpu.refuse("in.h5", "out.h5")


def driven(points, scale=1.0):
    """With 32 points the signal is read as the run goes on."""
    signals = scale * 1e-6 * np.outer(np.sin(np.arange(9000) / 3), np.ones(points))
    return problem((48, 48), 9000) | pressure_source(500 + np.arange(points), signals)


def status_after(cpu, disturb, *flags):
    """Runs in.h5, and holds the run still for `disturb` soon after its first steps."""
    with started(cpu, "-i", "in.h5", "-o", "out.h5", "--verbose", 1, *flags) as process:
        next(line for line in process.stdout if line.startswith(("Stepping", "Period")))
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        if os.path.exists("out.h5"):
            pytest.skip("the run ended before it could be held")
        disturb()
        process.send_signal(signal.SIGCONT)
        return process.wait(600)


@pytest.mark.parametrize("route", [None, "link", "virtual", "raw"])
def test_a_signal_that_is_rewritten_during_the_run_ends_it(cpu, route):
    def write(scale):
        data = driven(32, scale)
        if not route:
            return shutil.copyfile(write_input("in.h5", data), "data")
        with input_without("p_source_input", data) as file:
            return refer(file, route, "p_source_input", data["p_source_input"].astype("f4"))

    write(3)
    os.rename("data", "next")
    write(1)
    assert status_after(cpu, lambda: shutil.copyfile("next", "data" if route else "in.h5")) == 1
    assert not os.path.exists("out.h5")


@pytest.mark.parametrize(
    ("points", "disturb"),
    [
        (32, lambda: os.replace(write_input("next", driven(32, 3)), "in.h5")),
        (32, lambda: os.chmod("in.h5", 0o600)),
        (1, lambda: write_input("in.h5", driven(1, 3))),
    ],
    ids=["replaced by name", "new mode", "rewritten once all is read"],
)
def test_a_change_that_cannot_reach_the_run_does_not_end_it(cpu, points, disturb):
    expected = cpu.solve(write_input("in.h5", driven(points)), "expected.h5")
    assert status_after(cpu, disturb) == 0
    assert_same_bits("out.h5", expected)


@pytest.mark.parametrize(
    ("pml", "put", "flags"),
    # With so thin a PML the filtered steps grow, and the solver loads the medium again.
    [(10, shutil.copyfile, ["--max_periods", 300]), (2, os.replace, [])],
    ids=["rewritten", "replaced before a second start"],
)
def test_a_steady_state_keeps_the_medium_that_it_began_with(cpu, pml, put, flags):
    data = problem((256, 256), 400, pml) | {"absorbing_flag": 1, "alpha_power": 2.0}
    data |= pressure_source([25_690], 1e-6 * np.sin(np.arange(400) / 3))
    data["sensor_mask_index"] = [3000, 9000]
    for name, loss in [("in.h5", 0.1), ("next", 0.2)]:
        write_input(name, data | {"alpha_coeff": np.full((256, 256), loss)})
    flags = ["--steady", "--Q_term", "--p_amp", "--tolerance", 1e-6, *flags]
    expected = cpu.solve("in.h5", "expected.h5", *flags)
    assert status_after(cpu, lambda: put("next", "in.h5"), *flags) == 0
    assert_same_bits("out.h5", expected)


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"dx": 1.0001e-3}, "grid, dt or PML"),
        ({"c0": np.where(np.indices(SHAPE)[0] == 0, 1400, GOOD["c0"])}, "medium"),
        ({"p_source_input": 2 * GOOD["p_source_input"]}, "sources"),
        ({"sensor_mask_index": [510, 2, 3, 510]}, "sensors"),
    ],
)
def test_ranks_whose_copies_differ_are_refused(cpu, change, part):
    write_input("a.h5", GOOD)
    write_input("b.h5", GOOD | change)
    first = ("-n", 1, BINARY, "-i", "a.h5", "-o", "out.h5", "--mpi", "on", ":", "-n", 1)
    done = under(cpu, mpirun("openmpi"), *first).run("-i", "b.h5", "-o", "out.h5", "--mpi", "on")
    assert f"that ranks 0 and 1 read differ in their {part}" in done.stderr
    assert sorted(os.listdir()) == ["a.h5", "b.h5"]
