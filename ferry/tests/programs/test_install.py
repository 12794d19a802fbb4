"""Programs in each language are built from an install that has been moved, as a user would."""

import pathlib
import shutil
import subprocess

import pytest

TESTS = pathlib.Path(__file__).parents[1]


@pytest.fixture
def prefix(run, built, tmp_path):
    run(built("CMAKE"), "--install", built("BUILD"), "--prefix", "first", "--component", "ferry")
    return (tmp_path / "first").rename(tmp_path / "moved")


def flags(run, prefix, package):
    if not shutil.which("pkg-config"):
        pytest.skip("there is no pkg-config")
    folder = next(prefix.rglob("pkgconfig"))
    if not (folder / f"{package}.pc").exists():
        pytest.skip(f"{package} was not built")
    return run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=folder).stdout.split()


def compiler(name, mpirun):
    path = pathlib.Path(mpirun)
    wrapper = path.with_name(path.name.replace("mpirun", name))
    if subprocess.run(["sh", "-c", '"$0" --version', wrapper], check=False).returncode != 0:
        pytest.skip(f"there is no working {wrapper.name}")
    return wrapper


@pytest.mark.parametrize(
    ("language", "source", "library"),
    [
        ("C", "list_ranks.c", "ferry"),
        ("CXX", "write_file.cpp", "ferry"),
        ("Fortran", "round_trip.f90", "fortran"),
    ],
)
def test_find_package_serves_a_project_of_one_language(
    run, built, prefix, tmp_path, language, source, library
):
    flags(run, prefix, "ferry-fortran" if language == "Fortran" else "ferry")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\n"
        f"project(client {language})\n"
        "find_package(ferry 0.1 REQUIRED)\n"
        f'add_executable(client "{TESTS.parent / "examples" / source}")\n'
        f"target_link_libraries(client ferry::{library})\n"
    )
    run(built("CMAKE"), "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run(built("CMAKE"), "--build", "build")
    run("build/client", "output")


def test_a_c_program_with_its_own_mpi_hands_in_a_communicator(run, prefix, mpirun):
    source = TESTS / "languages" / "own_mpi.c"
    run(
        compiler("mpicc", mpirun),
        "-std=c99",
        "-pedantic-errors",
        source,
        *flags(run, prefix, "ferry"),
    )
    assert run(mpirun, "-n", 3, "./a.out").stdout == "passed\n"


def test_a_fortran_program_with_mpi_f08_hands_in_a_communicator(run, prefix, mpirun):
    source = TESTS / "languages" / "own_mpi.f90"
    run(compiler("mpifort", mpirun), "-fcheck=all", source, *flags(run, prefix, "ferry-fortran"))
    assert run(mpirun, "-n", 2, "./a.out").stdout == "passed\n"


def test_the_installed_tool_serves_both_mpis(run, prefix, mpirun):
    assert "2 ranks" in run(mpirun, "-n", 2, prefix / "bin" / "ferry", "devices").stdout
