import ctypes
import os
import sys

import pytest

from harness import BINARY, EMULATOR, PACKAGES, Solver
from kwave_file import read_datasets, write_input

sys.path.insert(0, str(PACKAGES))


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the tests that need a real GPU, only")


def pytest_collection_modifyitems(config, items):
    wanted = config.getoption("--gpu")
    others = [item for item in items if bool(item.get_closest_marker("gpu")) != wanted]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]


@pytest.fixture(scope="session")
def sonotile(tmp_path_factory):
    """The binary, free of the user's settings and with a kernel cache of its own."""
    assert BINARY.exists(), f"{BINARY} is missing: run make, or set SONOTILE_TEST_BINARY"
    env = {name: value for name, value in os.environ.items() if not name.startswith("SONOTILE_")}
    session = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in env:
        session = session.parent  # The workers need not each compile the same kernels.
    return Solver(env).with_env(XDG_CACHE_HOME=session / "cache")


@pytest.fixture(params=["cpu", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def backend(request):
    return request.param


@pytest.fixture
def solver(sonotile, backend):
    """The binary, on each back end in turn."""
    return sonotile.on(backend)


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def simulate(request, sonotile, tmp_path):
    """Runs datasets on each real back end in turn, and gives the output's."""

    def run(data, *flags):
        source = write_input(tmp_path / "in.h5", data)
        # These grids are too small to share among threads on a busy machine.
        output = sonotile.on(request.param).solve(source, tmp_path / "out.h5", "-t", 1, *flags)
        return {name: values.squeeze() for name, values in read_datasets(output).items()}

    return run


@pytest.fixture
def library(solver, backend, monkeypatch):
    """Makes the Python interface in this process use each back end in turn."""
    for name in [name for name in os.environ if name.startswith("SONOTILE_")]:
        monkeypatch.delenv(name)
    for name in ("SONOTILE_BACKEND", "XDG_CACHE_HOME", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, solver.env.get(name, ""))
    if backend == "emulated":
        # The loader no longer reads its path, but finds a library that it has by its name.
        # Cached kernels need the fibers without the compiler that would have brought them in.
        for name in ("libcuda.so.1", "libsonotile_fibers.so"):
            ctypes.CDLL(EMULATOR / name)
