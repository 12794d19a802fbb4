"""Fixtures for the tests of whole programs. CTest gives paths in FERRY_TEST_* variables."""

import os
import subprocess

import pytest


def setting(name):
    value = os.environ.get(f"FERRY_TEST_{name}", "")
    if not value or value.endswith("NOTFOUND"):
        pytest.skip(f"{name.lower()} was not found or not built")
    return value


@pytest.fixture
def built():
    """The path of something that CMake built or found."""
    return setting


@pytest.fixture
def run(tmp_path):
    """Runs a command with `gpus` emulated GPUs, in an empty folder."""

    def run_command(*command, gpus=2, check=True, **variables):
        environment = {**os.environ, "FERRY_HOST_DEVICES": str(gpus), **variables}
        result = subprocess.run(
            [str(word) for word in command],
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=100,
            check=False,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    return run_command


@pytest.fixture
def ferry():
    return setting("TOOL")


@pytest.fixture(params=["openmpi", "mpich"])
def family(request):
    return request.param


@pytest.fixture
def mpirun(family):
    return setting(family.upper())


@pytest.fixture
def prefix(run, built, tmp_path):
    """An install of ferry that has been moved."""
    run(built("CMAKE"), "--install", built("BUILD"), "--prefix", "first", "--component", "ferry")
    return (tmp_path / "first").rename(tmp_path / "moved")
