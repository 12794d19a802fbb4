"""Runs the solver's binary the way its callers do."""

import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SONOTILE_TEST_BINARY", REPOSITORY / "build/bin/sonotile")).resolve()
EMULATOR = BINARY.parents[1] / "emulator"
PACKAGES = BINARY.parents[1] / "python"


def assert_small(name, errors, tolerance):
    worst = np.abs(errors).max()
    print(f"{name}: {worst:.1e}")
    assert worst <= tolerance


def runs_on(**values_by_backend):
    """Parameters ("backend", value), for a test that gives each back end its own share of work."""
    return [
        pytest.param(backend, value, marks=[pytest.mark.gpu] if backend == "gpu" else [])
        for backend, values in values_by_backend.items()
        for value in values
    ]


@dataclass(frozen=True)
class Solver:
    """The binary, with an environment and optionally a command to run it under."""

    env: dict
    wrapper: tuple = ()
    command: tuple = ()

    def with_env(self, **variables):
        return replace(self, env=self.env | {k: str(v) for k, v in variables.items()})

    @property
    def heat(self):
        """The same, as `sonotile heat`."""
        return replace(self, command=("heat",))

    def on(self, backend):
        """`cpu`, `gpu`, or `emulated`: the GPU back end over the host's driver and compiler."""
        if backend != "emulated":
            return self.with_env(SONOTILE_BACKEND=backend)
        for library in ("libcuda.so.1", "libnvrtc.so.13"):
            assert (EMULATOR / library).exists(), f"{EMULATOR / library} has not been built"
        return self.with_env(SONOTILE_BACKEND="gpu", LD_LIBRARY_PATH=EMULATOR)

    def run(self, *args, timeout=900, **options):
        """The finished process, with its output as text, whatever its exit status."""
        return subprocess.run(
            [*self.wrapper, BINARY, *self.command, *map(str, args)],
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            # Our own output must be valid text. A launcher's warnings may hold stray bytes.
            errors="backslashreplace" if self.wrapper else "strict",
            timeout=timeout,
            check=False,
            **options,
        )

    def solve(self, source, output, *flags):
        """Run a simulation that must succeed, and return the output's path."""
        done = self.run("-i", source, "-o", output, *flags)
        assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
        return output

    def refuse(self, source, output, *flags):
        """Run a simulation that must fail and leave no output, and return its stderr."""
        done = self.run("-i", source, "-o", output, *flags)
        assert done.returncode == 1, f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
        assert not Path(output).exists()
        return done.stderr
