"""Fixtures for the tests of whole programs. CTest gives paths in FERRY_TEST_* variables."""

import os
import shutil
import subprocess

import pytest
from listings import COMMANDS, LISTINGS, need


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


@pytest.fixture
def site(prefix, tmp_path):
    """Writes out the listings, and gives the variables that the manual has a user set."""
    for name, code in LISTINGS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    return {"PKG_CONFIG_PATH": next(prefix.rglob("pkgconfig")), "CMAKE_PREFIX_PATH": prefix}


@pytest.fixture
def build(run, site, tmp_path):
    """Makes a.out by the manual's command for the source's language."""

    def build_source(source, options=""):
        command = LISTINGS[COMMANDS[source.suffix[1:]]].strip()
        need("pkg-config")
        need(command.split()[0])
        if source.suffix == ".f90" and not (site["PKG_CONFIG_PATH"] / "ferry-fortran.pc").exists():
            pytest.skip("the Fortran module was not built")
        shutil.copy(source, tmp_path / f"program{source.suffix}")
        run("sh", "-c", f"{command} {options}", **site)

    return build_source
