"""What large runs rely on: memory that divides, and offsets beyond 2³²."""

import subprocess
import sys

import h5py
import numpy as np
import pytest

import kwave_file as kw
import reference
from harness import BINARY, REPOSITORY, assert_small
from python_problems import error_of
from split import mpirun, on_ranks, speckled, under

REPORT_PEAK = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
os.write(1, b"peak %d KiB\\n" % usage.ru_maxrss)
sys.exit(status != 0)
"""
TONE = np.sin(2 * np.pi * np.arange(200) / 20)
STEADY = ["--steady", "--max_periods", 2]


def bench(script, *args, env=None):
    command = [sys.executable, REPOSITORY / "bench" / script, *map(str, args)]
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


without_sanitizer = pytest.mark.skipif(
    BINARY.parents[1].name.endswith(("asan", "tsan")), reason="a sanitizer has memory of its own"
)


def many_sensors(kind):
    """Over two million on a grid of 64 × 64 × 72, which rank 0 takes in three uneven pieces."""
    if kind == "cuboids":
        return kw.cuboid_sensor([[1 + i % 2, 1, 1, 64, 64 - i, 72] for i in range(8)])
    indices = np.random.default_rng(0).integers(64 * 64 * 72, size=2_200_000) + 1
    return {"sensor_mask_index": np.sort(indices) if kind == "ascending" else indices}


def sounding(size, steps):
    """Water with a tone at its middle."""
    data = kw.problem(size, steps)
    return data | kw.pressure_source(data["sensor_mask_index"], TONE)


def peaks(sonotile, source, ranks, *flags):
    """Of each rank, in KiB."""
    launcher = [mpirun("openmpi"), "-n", ranks] if ranks > 1 else []
    solver = under(sonotile.on("cpu"), *launcher, sys.executable, "-S", "-c", REPORT_PEAK)
    done = solver.run("-i", source, "-o", source.with_name("out.h5"), "-t", 1, *flags)
    assert done.returncode == 0, done.stderr
    found = [int(line.split()[1]) for line in done.stdout.splitlines() if line[:5] == "peak "]
    print(found)
    assert len(found) == ranks
    return np.sort(found)


@without_sanitizer
def test_each_of_four_ranks_needs_at_most_35_percent_of_the_memory(sonotile, tmp_path):
    source = tmp_path / "in.h5"
    bench("workloads.py", "layers-256", source, "--steps", 2)
    (alone,), ranks = peaks(sonotile, source, 1), peaks(sonotile, source, 4)
    source.unlink()
    assert max(ranks) <= 0.35 * alone


@without_sanitizer
@pytest.mark.parametrize("direction", [1, -1], ids=["ascending", "descending"])
def test_a_rank_takes_no_memory_for_the_points_of_other_ranks(sonotile, direction, tmp_path):
    data, points = kw.problem((128, 128, 128), steps=1), 128**3 // 2

    def peak_of_rank_1(count):
        indices = np.arange(1, count + 1)[::direction]
        driven = data | kw.pressure_source(indices, [1.0]) | {"sensor_mask_index": indices}
        return peaks(sonotile, kw.write_input(tmp_path / "in.h5", driven), 2)[0]

    one_list = 8 * points / 1024
    assert peak_of_rank_1(points) - peak_of_rank_1(1) < one_list / 2


@without_sanitizer
@pytest.mark.parametrize("run", ["listed", "cuboids", "steady"])
def test_rank_0_takes_no_memory_for_the_sensors_of_other_ranks(sonotile, run, tmp_path):
    steps, points = len(TONE) if run == "steady" else 3, 128 * 128 * 32
    data = sounding((128, 128, 64), steps)
    legs = ["--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps", 2]
    flags = ["-p", "--p_max", "-s", steps - 1, *(STEADY if run == "steady" else legs)]

    def peak_of_rank_0(copies):
        mask = {"sensor_mask_index": np.repeat(np.arange(points, 2 * points) + 1, copies)}
        if run == "cuboids":
            mask = kw.cuboid_sensor(copies * [[1, 1, 33, 128, 128, 64]])
        (tmp_path / "saved").unlink(missing_ok=True)
        return peaks(sonotile, kw.write_input(tmp_path / "in.h5", data | mask), 2, *flags)[0]

    one_row = 4 * 8 * points / 1024
    assert peak_of_rank_0(12) - peak_of_rank_0(4) < one_row / 2


@pytest.mark.parametrize(
    ("mask", "flags"),
    [("shuffled", "--slabs 2"), ("ascending", "-c 1"), ("cuboids", "")],
)
def test_millions_of_sensors_pass_through_rank_0_and_a_checkpoint(sonotile, mask, flags, tmp_path):
    data = speckled((64, 64, 72), steps=3) | many_sensors(mask)
    source, output = kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
    results = ["-p", "--p_max", "-s", "2"]
    legs = ["--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps", 2, "-t", 1]
    for ranks in (3, 2):
        on_ranks(sonotile.on("cpu"), ranks).solve(source, output, *results, *legs, *flags.split())
    reference.solve(source, results).check(output, 2e-5)


def test_a_steady_state_at_millions_of_sensors_is_the_same_on_ranks(sonotile, tmp_path):
    data = sounding((64, 64, 72), len(TONE)) | many_sensors("shuffled")
    data |= {"absorbing_flag": 1, "alpha_power": 2.0}
    data["alpha_coeff"] = np.random.default_rng(1).uniform(1, 5, (72, 64, 64))
    source = kw.write_input(tmp_path / "in.h5", data)
    flags = ["-p", "--Q_term", "-s", len(TONE) - 1, "-t", 1, *STEADY]
    whole, split = (
        kw.read_datasets(
            on_ranks(sonotile.on("cpu"), n).solve(source, tmp_path / f"{n}.h5", *flags)
        )
        for n in (1, 3)
    )
    for name in ("p", "Q_term"):
        assert_small(name, error_of(split[name], whole[name]), 1e-5)


@without_sanitizer
def test_the_rank_with_all_sensors_ends_well_or_takes_no_step(sonotile, tmp_path):
    data, points = sounding((64, 64, 72), len(TONE)), 64 * 64 * 72
    data["sensor_mask_index"] = points - np.arange(2_200_000) % (points // 4)
    source, output = kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5"
    short, enough, messages = 64, 448, ""
    while enough - short > 12:
        middle = (short + enough) // 2
        limit = ["sh", "-c", f'ulimit -d {1024 * middle} && exec "$@"', "sh"]
        limited = under(sonotile.on("cpu"), mpirun("openmpi"), "-n", 3, *limit)
        done = limited.run("-i", source, "-o", output, "-t", 1, "--I_avg", *STEADY)
        if done.returncode == 0:
            enough = middle
        else:
            short, messages = middle, done.stderr
    assert "ulimit -d" in messages


@pytest.mark.parametrize("order", ["ascending", "shuffled"])
def test_long_lists_give_the_same_results_on_ranks_and_in_legs(sonotile, order, tmp_path):
    rng, data = np.random.default_rng(0), speckled((48, 48, 40), steps=4)
    sources, sensors = (1 + rng.permutation(48 * 48 * 40)[:70_000] for _ in range(2))
    if order == "ascending":
        sources, sensors = np.sort(sources), np.sort(sensors)
    data |= kw.pressure_source(sources, rng.uniform(-1e-7, 1e-7, (4, len(sources))))
    source = kw.write_input(tmp_path / "in.h5", data | {"sensor_mask_index": sensors})
    flags, output = ["-p", "--p_max", "--copy_sensor_mask"], tmp_path / "out.h5"
    legs = ["--checkpoint_file", tmp_path / "saved", "--checkpoint_timesteps", 2, "-t", 1]
    for ranks in (3, 1):
        on_ranks(sonotile.on("cpu"), ranks).solve(source, output, *flags, *legs)
    reference.solve(source, flags[:2]).check(output, 2e-5)
    np.testing.assert_array_equal(kw.read_datasets(output)["sensor_mask_index"].ravel(), sensors)


@pytest.mark.parametrize(
    ("last", "cause"), [(0, "is 0 at entry 70000"), (5, "entries 5 and 70000")]
)
def test_a_fault_at_the_end_of_a_long_list_is_named(sonotile, last, cause, tmp_path):
    data = kw.problem((48, 48, 40)) | kw.pressure_source([*range(1, 70_000), last], [1.0])
    source = kw.write_input(tmp_path / "in.h5", data)
    assert cause in sonotile.on("cpu").refuse(source, tmp_path / "out.h5")


@pytest.mark.parametrize(
    ("last", "cause"), [(2**41, "entries 1 and 4"), (2**41 + 1, "of memory on this host")]
)
def test_a_repeat_is_found_among_points_that_lie_far_apart(sonotile, last, cause, tmp_path):
    data = kw.problem(3 * [2**14]) | kw.pressure_source([2**41, 7, 2**27 + 7, last], [1.0])
    source = kw.write_input(tmp_path / "in.h5", data)
    assert cause in sonotile.on("cpu").refuse(source, tmp_path / "out.h5")


@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 2), ("emulated", 1)])
def test_fields_are_read_from_beyond_four_gibibytes(solver, ranks, tmp_path):
    near, far = kw.write_input(tmp_path / "near.h5", speckled()), tmp_path / "far.h5"
    with h5py.File(near, "r") as original, h5py.File(far, "w") as file:
        # Only its first value is written, so the file is sparse.
        file.create_dataset("unused", (2**32 + 12345,), "u1")[0] = 1
        file.attrs.update(original.attrs)
        for name in original:
            original.copy(name, file)
        assert file["c0"].id.get_offset() > 2**32
    output = on_ranks(solver, ranks).solve(far, tmp_path / "out.h5", "--p_final")
    far.unlink()
    reference.solve(near, ["--p_final"]).check(output, 2e-5)


@pytest.mark.parametrize(
    ("index", "cause"), [(2**42, "of memory on this host"), (2**42 + 1, str(2**42 + 1))]
)
def test_an_index_beyond_four_billion_is_read_exactly(sonotile, index, cause, tmp_path):
    data = kw.problem(3 * [2**14]) | kw.pressure_source([2**32 + 1], [1.0])
    source = kw.write_input(tmp_path / "in.h5", data | {"sensor_mask_index": [index]})
    assert cause in sonotile.on("cpu").refuse(source, tmp_path / "out.h5")
