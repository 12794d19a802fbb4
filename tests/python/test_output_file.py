"""What the output file holds, and that it appears whole or not at all."""

import os
import re
import resource
import shutil
import subprocess
import time
from contextlib import contextmanager

import h5py
import numpy as np
import pytest

from harness import BINARY
from kwave_file import cuboid_sensor, problem, read_datasets, write_input
from small_problem import POINTS, SHAPE, STEPS, assert_same_datasets, every_dataset, names_in

GOOD = every_dataset()
SUMMARIES = ("rms", "max", "min")
WHOLE_GRID = ("max_all", "min_all", "final")
ALL_RESULTS = [f"--{q}_{m}" for q in "pu" for m in ("raw", *SUMMARIES, *WHOLE_GRID)]
ALL_RESULTS.append("--u_non_staggered_raw")


@pytest.fixture
def cpu(sonotile):
    return sonotile.on("cpu")


@pytest.fixture
def source(tmp_path):
    return write_input(tmp_path / "in.h5", GOOD)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.h5"


def test_the_datasets_are_exactly_those_of_the_format(cpu, source, output):
    flags = {"nonlinear_flag": 7, "p_source_many": 2}
    cpu.solve(write_input(source, GOOD | flags), output, *ALL_RESULTS, "-s", 3)
    shapes = {f"u{a}_non_staggered": (1, 4, 4) for a in "xyz"}
    for quantity in ("p", "ux", "uy", "uz"):
        shapes[quantity] = (1, 4, 4)
        shapes |= {f"{quantity}_{measure}": (1, 1, 4) for measure in SUMMARIES}
        shapes |= {f"{quantity}_{measure}": SHAPE for measure in WHOLE_GRID}
    scalars = {n: v for n, v in (GOOD | flags).items() if np.ndim(v) == 0} | {"t_index": STEPS}
    for name in ("elastic_flag", "alpha_power", "sensor_mask_type"):
        del scalars[name]

    with h5py.File(output) as file:
        assert {n: d.shape for n, d in file.items()} == shapes | dict.fromkeys(scalars, (1, 1, 1))
        for name, dataset in file.items():
            integer = name in scalars and np.asarray(scalars[name]).dtype.kind == "i"
            assert dataset.dtype == ("<u8" if integer else "<f4"), name
            kind = b"long" if integer else b"float"
            assert dict(dataset.attrs) == {"data_type": kind, "domain_type": b"real"}
        assert {name: file[name][0, 0, 0] for name in scalars} == scalars


def test_a_2d_output_has_nothing_for_z(cpu, source, output):
    cpu.solve(write_input(source, problem((8, 6))), output, *ALL_RESULTS)
    data = read_datasets(output)
    assert [name for name in data if re.search(r"^[Ndu]z|_z_", name)] == ["Nz"]
    assert data["uy_final"].shape == (1, 6, 8)


def test_the_header_has_kwaves_formats(cpu, source, output):
    formats = {
        "file_type": "output",
        "major_version": "1",
        "minor_version": "2",
        "created_by": r"sonotile v\d+\.\d+\.\d+",
        "creation_date": r"\d\d/\d\d/\d\d, \d\d:\d\d:\d\d",
        "file_description": "A synthetic problem",
        "host_names": r".+ \(.+\)",
        "number_of_cpu_cores": "1",
        "total_memory_in_use": r"[1-9]\d* MB",
        "peak_core_memory_in_use": r"[1-9]\d* MB",
    }
    for phase in ("data_loading", "pre-processing", "simulation", "post-processing"):
        formats[f"{phase}_phase_execution_time"] = r"[ \d]{4}\d\.\d\ds"
    formats["total_execution_time"] = r"[ \d]{4}\d\.\d\ds"
    write_input(source, GOOD, {"minor_version": "1"})
    with h5py.File(cpu.solve(source, output, "-t", 1)) as file:
        for name, pattern in formats.items():
            assert re.fullmatch(pattern, file.attrs[name].decode()), name


def test_cuboids_hold_what_the_same_points_hold_in_a_list(cpu, source, output):
    corners = [[n, 2, 1, 12, 1 + n // 2 + 1, 1 + n % 3] for n in range(1, 12)]
    flags = ("-p", "--p_max", "--copy_sensor_mask")
    write_input(source, GOOD | {"sensor_mask_index": np.arange(1, POINTS + 1)})
    listed = read_datasets(cpu.solve(source, output, *flags))
    write_input(source, GOOD | cuboid_sensor(corners))
    boxed = read_datasets(cpu.solve(source, output, *flags))

    for number, (x1, y1, z1, x2, y2, z2) in enumerate(corners, 1):
        box = np.s_[..., z1 - 1 : z2, y1 - 1 : y2, x1 - 1 : x2]
        series, peak = listed["p"].reshape(STEPS, *SHAPE), listed["p_max"].reshape(SHAPE)
        np.testing.assert_array_equal(boxed[f"p/{number}"], series[box], strict=True)
        np.testing.assert_array_equal(boxed[f"p_max/{number}"], peak[box], strict=True)
    assert (listed["sensor_mask_type"].item(), boxed["sensor_mask_type"].item()) == (0, 1)
    assert listed["sensor_mask_index"].tolist() == [[list(range(1, POINTS + 1))]]
    assert boxed["sensor_mask_corners"].tolist() == [corners]


def test_compression_changes_only_the_storage(cpu, source, output, tmp_path):
    plain = cpu.solve(source, tmp_path / "plain.h5", *ALL_RESULTS, "--copy_sensor_mask")
    cpu.solve(source, output, *ALL_RESULTS, "--copy_sensor_mask", "-c", 6)
    assert_same_datasets(output, plain)
    with h5py.File(output) as file:
        assert file["p"].compression_opts == file["ux_final"].compression_opts == 6


@pytest.mark.parametrize("size", [(5, 4), (21, 19, 17)])
def test_whole_grid_results_are_contiguous_and_start_on_a_page(cpu, source, output, size):
    with h5py.File(cpu.solve(write_input(source, problem(size)), output, *ALL_RESULTS)) as file:
        for name in (f"{q}_{measure}" for q in ("p", "uy") for measure in WHOLE_GRID):
            assert file[name].chunks is None
            assert file[name].id.get_offset() % 4096 == 0


@pytest.mark.parametrize("alias", [None, os.link, os.symlink, shutil.copy])
def test_an_input_is_never_replaced(cpu, source, output, alias):
    before = source.read_bytes()
    if alias:
        alias(source, output)
    target = output if alias else source
    done = cpu.run("-i", source, "-o", target)
    assert done.returncode == 1
    assert "never replaced" in done.stderr
    assert source.read_bytes() == target.read_bytes() == before


@pytest.mark.parametrize("header", [{}, {"file_type": None}])
def test_swapped_paths_lose_neither_file(cpu, source, output, header):
    cpu.solve(source, output)
    before = write_input(source, GOOD, header).read_bytes(), output.read_bytes()
    assert "swapped" in cpu.run("-i", output, "-o", source).stderr
    assert (source.read_bytes(), output.read_bytes()) == before


def test_a_symbolic_link_is_followed_and_kept(cpu, source, output, tmp_path):
    (tmp_path / "store").mkdir()
    output.symlink_to("store/result.h5")
    cpu.solve(source, output)
    assert output.is_symlink()
    assert names_in(tmp_path / "store") == ["result.h5"]
    cpu.refuse(source, output, "-s", 99)
    assert names_in(tmp_path / "store") == ["result.h5.sonotile-previous"]


@pytest.mark.parametrize(
    ("make", "message"), [(os.mkdir, "is a directory"), (os.mkfifo, "not a regular file")]
)
def test_only_regular_files_are_replaced(cpu, source, output, make, message):
    make(output)
    done = cpu.run("-i", source, "-o", output)
    assert done.returncode == 1
    assert message in done.stderr
    assert output.exists()
    assert not output.is_file()


def test_a_missing_folder_is_reported_before_stepping(cpu, source, tmp_path):
    output = tmp_path / "missing" / "out.h5"
    error = cpu.refuse(source, output, "--p_final", "--benchmark", 10**12)
    assert f"cannot write output file '{output}': No such file" in error


def test_results_too_large_for_the_disk_are_refused_before_stepping(cpu, source, output):
    write_input(source, GOOD | cuboid_sensor([[1, 1, 1, *SHAPE[::-1]]] * 100))
    error = cpu.refuse(source, output, "--benchmark", 10**12)
    assert re.search(r"needs 341 PiB of disk space and .* is free", error)


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_a_failed_write_is_an_error_and_leaves_nothing(cpu, source, output, level, share):
    flags = (*ALL_RESULTS, "-c", level)
    limit = int(share * cpu.solve(source, output, *flags).stat().st_size)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    done = cpu.run("-i", source, "-o", output, *flags, preexec_fn=limit_file_size)
    assert done.returncode == 1
    assert done.stderr.endswith(f"cannot write output file '{output}': File too large\n")
    assert names_in(output.parent) == ["in.h5", "out.h5.sonotile-previous"]


@contextmanager
def endless_run(solver, source, output):
    """Yields the run's unfinished file, and ends the run with SIGKILL."""
    command = [BINARY, "-i", source, "-o", output, "-t1", "--p_final", "--benchmark", str(10**12)]
    with subprocess.Popen(command, env=solver.env, stdout=subprocess.DEVNULL) as process:
        try:
            pattern = f"{output.name}.*.sonotile-partial"
            while not (found := [p for p in output.parent.glob(pattern) if p.stat().st_size]):
                assert process.poll() is None
                time.sleep(0.01)
            yield found[0]
        finally:
            process.kill()


def test_a_killed_run_leaves_no_result_and_the_next_run_clears_up(cpu, source, output, tmp_path):
    cpu.solve(source, output)
    with endless_run(cpu, source, output) as unfinished:
        assert not output.exists()
    assert unfinished.exists()
    cpu.solve(source, tmp_path / "next.h5")
    assert names_in(tmp_path) == ["in.h5", "next.h5", "out.h5.sonotile-previous"]


def test_a_run_keeps_the_unfinished_files_of_live_runs_and_other_hosts(cpu, source, output):
    elsewhere = output.with_name("theirs.h5.0123abcd.another-node.sonotile-partial")
    requeued = output.with_name("out.h5.0123abcd.another-node.sonotile-partial")
    with endless_run(cpu, source, output.with_name("live.h5")) as live:
        elsewhere.touch()
        requeued.touch()
        cpu.solve(source, output)
        assert (live.exists(), elsewhere.exists(), requeued.exists()) == (True, True, False)
