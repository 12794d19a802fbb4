"""A run can stop at any step, or be killed, and goes on to the result of an unbroken one."""

import os
import resource
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

import reference
from harness import REPOSITORY, runs_on
from kwave_file import cuboid_sensor, problem, read_datasets, write_input
from legs import ENDLESS, EVERYTHING, assert_same_bits, saved_steps, started, unfinished, wait_until
from random_problem import random_problem
from small_problem import POINTS, STEPS, every_dataset, names_in
from split import mpirun, on_ranks, under
from steady_reference import as_phasors

GOOD = every_dataset()
SEEDS = range(1000, 1000 + int(os.environ.get("SONOTILE_TEST_SEEDS", "160")) // 4)
TOLERANCE = 2e-5
MPI_LEAKS = {"LSAN_OPTIONS": "detect_leaks=0"}  # Open MPI does not free all that it takes.


@dataclass
class Run:
    source: Path
    output: Path
    checkpoint: Path

    def arguments(self, *flags):
        return ("-i", self.source, "-o", self.output, "--checkpoint_file", self.checkpoint, *flags)

    def leg(self, solver, *flags, steps=None):
        limit = ("--checkpoint_timesteps", steps) if steps else ()
        return solver.solve(self.source, self.output, *self.arguments(*flags, *limit)[4:])

    def refusal(self, solver, *flags):
        """The error of a leg, which must leave the checkpoint as it was."""
        before = self.checkpoint.read_bytes()
        error = solver.refuse(self.source, self.output, *self.arguments(*flags)[4:]).splitlines()[
            -1
        ]
        assert self.checkpoint.read_bytes() == before
        assert f"'{self.checkpoint}'" in error
        return error

    def unbroken(self, solver, *flags):
        return solver.solve(self.source, self.output.with_name("unbroken.h5"), *flags)


@pytest.fixture
def run(tmp_path):
    return Run(write_input(tmp_path / "in.h5", GOOD), tmp_path / "out.h5", tmp_path / "saved")


@pytest.fixture
def cpu(sonotile):
    return sonotile.on("cpu")


@pytest.mark.parametrize("sensors", [{}, cuboid_sensor([[2, 1, 1, 9, 4, 8], [1, 1, 3, 3, 9, 5]])])
def test_legs_of_one_step_give_the_bits_of_an_unbroken_run(solver, run, sensors):
    write_input(run.source, GOOD | sensors)
    flags = (*EVERYTHING, "-s", 3, "--copy_sensor_mask", "-c", len(sensors))
    for step in range(1, STEPS):
        run.leg(solver, *flags, steps=1)
        assert saved_steps(run.checkpoint) == step
    run.leg(solver, *flags, steps=1)
    assert names_in(run.source.parent) == ["in.h5", "out.h5"]
    assert_same_bits(run.output, run.unbroken(solver, *flags))


def random_stops(rng, steps):
    """The lengths of all legs but the last."""
    return np.diff([0, *np.unique(rng.integers(1, steps, 2))])


@pytest.mark.parametrize(("backend", "seed"), runs_on(cpu=SEEDS, gpu=SEEDS[::4]))
def test_a_random_problem_in_random_legs_gives_the_same_bits(solver, run, seed):
    case = random_problem(seed)
    print(case)
    write_input(run.source, case.data)
    for steps in random_stops(np.random.default_rng(seed), case.data["Nt"]):
        run.leg(solver, *case.flags, steps=steps)
        assert run.checkpoint.exists()
    assert_same_bits(run.leg(solver, *case.flags), run.unbroken(solver, *case.flags))


@pytest.mark.parametrize(
    ("backend", "seed"), runs_on(cpu=SEEDS, gpu=SEEDS[::4], emulated=SEEDS[:2])
)
def test_legs_on_other_back_ends_and_splits_agree_with_the_reference(solver, cpu, run, seed):
    case, rng = random_problem(seed), np.random.default_rng(seed)
    print(case)
    write_input(run.source, case.data)
    planes = case.data["Nz"] if case.data["Nz"] > 1 else case.data["Ny"]
    solvers = [cpu.with_env(SONOTILE_CPU_ISA="generic"), solver]
    for number, steps in enumerate([*random_stops(rng, case.data["Nt"]), None]):
        slabs = rng.integers(1, min(planes, 5) + 1)
        run.leg(solvers[(seed + number) % 2], *case.flags, "--slabs", slabs, steps=steps)
    reference.solve(run.source, case.flags).check(run.output, TOLERANCE)


def test_a_checkpoint_of_version_1_resumes(solver, run):
    kept = REPOSITORY / "tests/checkpoints/version_1"
    shutil.copy(kept / "input.h5", run.source)
    shutil.copy(kept / "checkpoint.h5", run.checkpoint)
    flags = (*EVERYTHING, "-s", "2")
    run.leg(solver, *flags, steps=1)
    assert saved_steps(run.checkpoint) == 4
    reference.solve(run.source, flags).check(run.leg(solver, *flags), TOLERANCE)


STEADY = ("--p_amp", "--p_amp_all", "--I_avg", "--Q_term", "--frequency", 5e5, "--harmonics", 2)


def resume_kept_steady_run(run, name):
    kept = REPOSITORY / "tests/checkpoints/version_1_steady"
    shutil.copy(kept / "input.h5", run.source)
    shutil.copy(kept / f"{name}.h5", run.checkpoint)
    return kept


def assert_close(actual_path, expected_path):
    actual, expected = (as_phasors(read_datasets(path)) for path in (actual_path, expected_path))
    assert actual.keys() == expected.keys()
    for name, values in expected.items():
        # The second harmonic is only rounding, and so is the intensity across the wave.
        peak = np.abs(expected[name.replace("_2", "").replace("Iy", "Ix")]).max()
        assert np.abs(actual[name] - values).max() <= 1e-4 * peak, name


def test_older_sums_from_before_the_window_give_way_to_todays_results(solver, run):
    resume_kept_steady_run(run, "before_the_window")
    run.leg(solver, *STEADY, steps=1)
    assert_close(run.leg(solver, *STEADY), run.unbroken(solver, *STEADY))


def test_older_sums_from_inside_the_window_are_completed_as_they_began(solver, run):
    kept = resume_kept_steady_run(run, "inside_the_window")
    run.leg(solver, *STEADY, steps=1)
    assert "earlier release" in solver.run(*run.arguments(*STEADY)).stderr
    assert_close(run.output, kept / "output.h5")


def test_a_stopped_leg_leaves_only_the_header_and_the_scalars(cpu, run):
    scalars = {k: v.item() for k, v in read_datasets(run.unbroken(cpu)).items() if k != "p"}
    with h5py.File(run.leg(cpu, *EVERYTHING, "--copy_sensor_mask", steps=4)) as file:
        assert file.attrs["file_type"] == b"output"
        assert {name: file[name][()].item() for name in file} == scalars | {"t_index": 4}


def test_the_large_arrays_of_a_checkpoint_are_contiguous_and_start_on_a_page(cpu, run):
    write_input(run.source, problem((21, 19, 17)))
    run.leg(cpu, *EVERYTHING, "-c", 5, steps=1)
    with h5py.File(run.checkpoint) as file:
        for name in ("rho", "rho_x", "rho_z", "p_spectrum", "uy_staggered", "uz_min_all"):
            assert file[name].chunks is None
            assert file[name].id.get_offset() % 4096 == 0


def test_a_leg_stops_after_its_interval_and_times_add_up(cpu, run):
    run.leg(cpu, *ENDLESS, "--checkpoint_interval", 1)
    first = saved_steps(run.checkpoint)
    with h5py.File(run.leg(cpu, *ENDLESS, steps=1)) as file:
        assert float(file.attrs["total_execution_time"][:-1]) >= 1
    assert saved_steps(run.checkpoint) == first + 1 > 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGINT])
def test_a_signal_saves_and_stops(solver, run, number):
    with started(solver, *run.arguments(*ENDLESS)) as process:
        wait_until(lambda: unfinished(run.output), process)
        process.send_signal(number)
        assert process.wait(600) == 0
    assert read_datasets(run.output)["t_index"].item() == saved_steps(run.checkpoint) >= 1
    assert names_in(run.source.parent) == ["in.h5", "out.h5", "saved"]


def test_a_signal_takes_effect_at_the_next_step(cpu, run):
    def signal_before_the_start():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.kill(os.getpid(), signal.SIGUSR1)

    write_input(run.source, problem((64, 64, 64)))
    assert cpu.run(*run.arguments(*ENDLESS), preexec_fn=signal_before_the_start).returncode == 0
    assert saved_steps(run.checkpoint) == 2


def test_an_axisymmetric_run_in_legs_gives_the_same_bits(solver, run):
    write_input(run.source, random_problem(1, axisymmetric=True).data | {"pml_y_size": 1})
    flags = (*EVERYTHING, "--I_avg", "--benchmark", 9)
    run.leg(solver, *flags, steps=5)
    assert len(read_datasets(run.checkpoint)["rho_y"]) == 1
    assert_same_bits(run.leg(solver, *flags), run.unbroken(solver, *flags))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_without_a_checkpoint_a_signal_ends_the_run_and_leaves_nothing(cpu, run, number):
    with started(cpu, "-i", run.source, "-o", run.output, *ENDLESS, "--verbose", 1) as process:
        next(line for line in process.stdout if line.startswith("Stepping"))
        assert unfinished(run.output)
        process.send_signal(number)
        assert process.wait(600) == -number
    assert names_in(run.source.parent) == ["in.h5"]


def frozen_while_saving(process, checkpoint):
    if not unfinished(checkpoint):
        return False
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    if unfinished(checkpoint):
        return True
    process.send_signal(signal.SIGCONT)
    return False


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_run_that_is_killed_even_while_saving_loses_nothing_saved(solver, run):
    flags = (*EVERYTHING, "--benchmark", 6000, "-t", 1)
    for while_saving in (True, False, True, True):
        before = saved_steps(run.checkpoint)
        with started(solver, *run.arguments(*flags, "--checkpoint_every", 0)) as process:
            wait_until(lambda before=before: saved_steps(run.checkpoint) > before, process)
            if while_saving:
                wait_until(lambda: frozen_while_saving(process, run.checkpoint), process)
        assert process.returncode == -signal.SIGKILL
        assert saved_steps(run.checkpoint) > before
        assert not run.output.exists()
    run.leg(solver, *flags)
    assert names_in(run.source.parent) == ["in.h5", "out.h5"]
    assert_same_bits(run.output, run.unbroken(solver, *flags))


def on_noted_ranks(solver, count, folder):
    """Each rank notes its process number in a file named for the rank."""
    folder.mkdir()
    note = 'echo $$ > "$0/$OMPI_COMM_WORLD_RANK" && exec "$@"'
    return under(
        solver.with_env(**MPI_LEAKS), mpirun("openmpi"), "-n", count, "sh", "-c", note, folder
    )


@pytest.mark.parametrize("sensors", [{}, cuboid_sensor([[2, 1, 1, 9, 4, 8], [1, 1, 3, 3, 9, 5]])])
def test_legs_on_different_numbers_of_ranks_agree_with_the_reference(solver, run, sensors):
    write_input(run.source, GOOD | sensors)
    for count, steps in ((3, 2), (1, 1), (2, None)):
        run.leg(on_ranks(solver.with_env(**MPI_LEAKS), count), *EVERYTHING, steps=steps)
    reference.solve(run.source, EVERYTHING).check(run.output, TOLERANCE)


@pytest.mark.parametrize("backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("rank", "number"), [(0, signal.SIGKILL), (1, signal.SIGKILL), (1, signal.SIGUSR1)]
)
def test_a_run_goes_on_after_one_rank_is_killed_or_told_to_stop(solver, run, rank, number):
    folder = run.source.parent / "ranks"
    ranks, flags = on_noted_ranks(solver, 2, folder), (*EVERYTHING, "--benchmark", 1500, "-t", 1)
    with started(ranks, *run.arguments(*flags, "--checkpoint_every", 0)) as process:
        wait_until(lambda: saved_steps(run.checkpoint), process)
        os.kill(int((folder / str(rank)).read_text()), number)
        assert (process.wait(120) == 0) == run.output.exists() == (number == signal.SIGUSR1)
    assert 0 < saved_steps(run.checkpoint) < 1500
    run.leg(ranks, *flags)
    assert names_in(run.source.parent) == ["in.h5", "out.h5", "ranks"]
    assert_same_bits(run.output, run.unbroken(ranks, *flags))


@pytest.mark.parametrize(
    "split", [("--slabs", 3), ("--slabs", 2, "--decomposition", "local", "--overlap", 2)]
)
def test_a_split_run_in_legs_gives_the_same_bits(solver, run, split):
    run.leg(solver, *EVERYTHING, *split, steps=3)
    assert_same_bits(
        run.leg(solver, *EVERYTHING, *split), run.unbroken(solver, *EVERYTHING, *split)
    )


def test_saving_on_the_way_changes_nothing(solver, run):
    flags = (*EVERYTHING, "--benchmark", 150, "-c", 1)
    done = solver.run(*run.arguments(*flags, "--checkpoint_every", 0, "--verbose", 1))
    assert done.stdout.count("Saved") >= 2
    assert not run.checkpoint.exists()
    assert_same_bits(run.output, run.unbroken(solver, *flags))


def test_an_input_that_is_written_anew_is_still_the_same(cpu, run):
    run.leg(cpu, steps=2)
    write_input(run.source, GOOD, {"creation_date": "later"}, compression="gzip")
    run.leg(cpu, "-p", "-c", 1, steps=2)
    assert saved_steps(run.checkpoint) == 4


def nudged(name):
    array = GOOD[name].copy()
    place = array.size * 3 // 4
    array.flat[place] = np.nextafter(array.flat[place], np.float32(0))
    return {name: array}


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        *((nudged(name), (), "grid, dt or PML") for name in ("dt", "dz", "pml_y_alpha")),
        *((nudged(name), (), "medium") for name in ("c0", "c_ref", "rho0_sgz", "alpha_power")),
        *((nudged(f"{name}_source_input"), (), "sources") for name in ("p0", "p", "transducer")),
        ({"delay_mask": [2, 3]}, (), "sources"),
        ({"p_source_mode": 0}, (), "sources"),
        ({"sensor_mask_index": [1, 510, POINTS, 510]}, (), "sensors"),
        ({}, ("--benchmark", 7), "that had 6 steps"),
        ({}, ("-s", 2), "'--p_raw -s 1', and this has '--p_raw -s 2'"),
        ({}, ("-p", "--u_max"), "this has '--p_raw --u_max -s 1'"),
        ({}, ("--decomposition", "local", "--overlap", 2), "--decomposition local --overlap 2"),
        ({}, ("--alpha_mode", "no_dispersion"), "-s 1 --alpha_mode no_dispersion'"),
        ({}, ("--I_avg", "--Q_term", "--frequency", 1e6), "--Q_term --I_avg --frequency 1000000 "),
    ],
)
def test_a_checkpoint_of_another_run_is_refused(cpu, run, change, flags, message):
    run.leg(cpu, steps=2)
    write_input(run.source, GOOD | change)
    error = run.refusal(cpu, *flags)
    assert "belongs to another run" in error
    assert message in error


def flip_bit(path, offset):
    contents = bytearray(path.read_bytes())
    contents[offset] ^= 1
    path.write_bytes(contents)


def test_one_wrong_bit_in_any_array_is_refused_by_name(cpu, run):
    run.leg(cpu, *EVERYTHING, steps=3)
    with h5py.File(run.checkpoint) as file:
        ends = {name: item.id.get_offset() + item.nbytes - 4 for name, item in file.items()}
    assert len(ends) == 35
    for name, offset in ends.items():
        flip_bit(run.checkpoint, offset)
        assert f"is damaged: {name} does not match" in run.refusal(cpu, *EVERYTHING)
        flip_bit(run.checkpoint, offset)


def test_a_wrong_bit_in_the_step_count_is_refused(cpu, run):
    run.leg(cpu, *ENDLESS, steps=2345)
    flip_bit(run.checkpoint, run.checkpoint.read_bytes().index(b"2345\0"))
    assert "is damaged" in run.refusal(cpu, *ENDLESS)


def set_version(path, version):
    with h5py.File(path, "a") as file:
        del file.attrs["checkpoint_version"]
        if version:
            file.attrs["checkpoint_version"] = version


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "is truncated"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_text("my notes" * 99), "is not an HDF5 file"),
        (lambda path: write_input(path, GOOD), "its file_type is 'input'"),
        (lambda path: set_version(path, None), "another solver"),
        (lambda path: set_version(path, "2"), "format version 2"),
    ],
)
def test_a_file_that_is_no_usable_checkpoint_is_refused_and_kept(cpu, run, spoil, message):
    run.leg(cpu, steps=2)
    spoil(run.checkpoint)
    assert message in run.refusal(cpu)


def test_the_checkpoint_cannot_take_the_place_of_the_output(cpu, run):
    run.checkpoint.symlink_to(run.output.name)
    assert "and -o name the same file" in cpu.run(*run.arguments()).stderr


def test_a_checkpoint_that_could_not_be_written_is_refused_before_stepping(cpu, run):
    run.checkpoint = run.checkpoint / "in a missing folder"
    assert "cannot write checkpoint file" in cpu.run(*run.arguments(*ENDLESS)).stderr


def test_checkpoints_too_large_for_the_disk_are_refused_before_stepping(cpu, run):
    write_input(run.source, GOOD | cuboid_sensor([[1, 1, 1, 12, 10, 8]]))
    steps = shutil.disk_usage(run.source.parent).free // (4 * POINTS)
    error = cpu.run(*run.arguments("-c", 1, "--benchmark", steps), timeout=60).stderr
    assert f"cannot write checkpoint file '{run.checkpoint}': it needs" in error


def test_a_save_that_fails_keeps_the_older_checkpoint(cpu, run):
    run.leg(cpu, steps=2)
    before = run.checkpoint.read_bytes()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) - 4096,) * 2)

    done = cpu.run(*run.arguments("--checkpoint_timesteps", 2), preexec_fn=limit_file_size)
    assert done.returncode == 1
    assert "cannot write checkpoint file" in done.stderr
    assert run.checkpoint.read_bytes() == before
    assert names_in(run.source.parent) == ["in.h5", "saved"]
