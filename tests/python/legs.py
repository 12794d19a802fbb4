"""Runs that stop and go on."""

import signal
import subprocess
import time
from contextlib import contextmanager

import h5py

from harness import BINARY
from kwave_file import read_datasets
from reference import OUTPUT_FLAGS

EVERYTHING = tuple(OUTPUT_FLAGS)
ENDLESS = ("--p_final", "--benchmark", 10**12)


def saved_steps(checkpoint):
    if not checkpoint.exists():
        return 0
    with h5py.File(checkpoint) as file:
        return int(file.attrs["t_index"])


def bits(path):
    return {name: (values.shape, values.tobytes()) for name, values in read_datasets(path).items()}


def assert_same_bits(actual_path, expected_path):
    actual, expected = bits(actual_path), bits(expected_path)
    assert actual.keys() == expected.keys()
    assert [name for name in expected if actual[name] != expected[name]] == []


@contextmanager
def started(solver, *args):
    """Yields the running process, and leaves none behind."""
    with subprocess.Popen(
        [*solver.wrapper, BINARY, *solver.command, *map(str, args)],
        env=solver.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an ignored SIGINT, which the solver leaves ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            # A launcher passes SIGTERM on to its ranks, which SIGKILL would orphan.
            process.terminate() if solver.wrapper else process.kill()


def wait_until(condition, process):
    deadline = time.monotonic() + 600
    while not (result := condition()):
        assert process.poll() is None, "the run ended first"
        assert time.monotonic() < deadline
        time.sleep(0.001)
    return result


def unfinished(path):
    """The files that are being written, to take this path."""
    return list(path.parent.glob(f"{path.name}.*.sonotile-partial"))
