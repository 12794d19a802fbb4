"""Programs in each language are built from an install that has been moved, as a user would."""

import pathlib
import re
import shutil
import subprocess

import pytest

TESTS = pathlib.Path(__file__).parents[1]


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


@pytest.mark.parametrize(
    ("command", "suffix", "package"),
    [
        (("cc", "-std=c99", "-pedantic-errors"), "c", "ferry"),
        (("gfortran",), "f90", "ferry-fortran"),
    ],
    ids=["c", "fortran"],
)
def test_c_and_fortran_have_events_requests_and_properties(run, prefix, command, suffix, package):
    libraries = flags(run, prefix, package)
    run(*command, TESTS / "languages" / f"events_and_files.{suffix}", *libraries)
    assert run("./a.out").stdout == "passed on the GPU\n"
    assert run("./a.out", gpus=0).stdout == "passed on the host\n"


def test_every_public_header_compiles_as_cpp17(run, prefix, tmp_path):
    headers = sorted(path.name for path in (prefix / "include/ferry").glob("*.h*"))
    assert "storage.hpp" in headers
    (tmp_path / "all.cpp").write_text("".join(f"#include <ferry/{name}>\n" for name in headers))
    run("c++", "-std=c++17", "-pedantic-errors", "-fsyntax-only", f"-I{prefix}/include", "all.cpp")


def test_the_shared_library_exports_the_whole_c_interface_and_nothing_else(run, prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/ferry").glob("*.h"))
    declared = set(re.findall(r"^\w[\w *]* (ferry_\w+)\(", headers, re.M))
    library = next(prefix.rglob("libferry.so"))
    exported = run("nm", "--dynamic", "--defined-only", library).stdout.split()[2::3]
    assert "ferry_version" in declared
    assert set(exported) == declared
