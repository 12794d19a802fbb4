"""The manual's listings are built by the manual's own commands, and run.

The programs in ../manual include the listings that are fragments, and check what they do. The
programs in ../released hold those of ferry 0.1.0.
"""

import os
import re
import shutil
from collections import Counter

import pytest
from listings import LISTINGS, PROJECT, TESTS, need

SCRIPTS = {"python3": "linking/python-and-julia.python", "julia": "linking/python-and-julia.julia"}


def test_no_listing_of_code_is_left_out():
    programs = "".join(path.read_text() for path in (TESTS / "manual").iterdir())
    included = re.findall(r'^ *#?include "(.*)"', programs, re.M)
    code = {name for name in LISTINGS if not name.endswith((".sh", ".text", "."))}
    assert code == {*included, *SCRIPTS.values(), PROJECT}


@pytest.mark.parametrize("language", ["cpp", "c", "f90"])
def test_the_listings_run_with_gpus_and_without(run, built, build, language):
    build(TESTS / "manual" / f"program.{language}")
    assert run(built("MPICH"), "-n", 2, "./a.out").stdout.count("passed") == 2
    assert run("./a.out", gpus=0).stdout.count("passed") == 1


@pytest.mark.parametrize("language", ["cpp", "c", "f90"])
def test_the_listings_of_the_first_release_still_run(run, built, build, language):
    build(TESTS / "released" / f"program.{language}", "-std=c++20" if language == "cpp" else "")
    assert run(built("MPICH"), "-n", 2, "./a.out").stdout.count("passed") == 2


def test_the_port_keeps_the_neighbours_of_an_mpi_code(run, built, site, tmp_path):
    wrapper = built("MPICH").replace("mpirun", "mpicxx")
    need("pkg-config")
    need(wrapper)
    shutil.copy(TESTS / "manual" / "port.cpp", tmp_path)
    run("sh", "-c", '"$0" port.cpp $(pkg-config --cflags --libs ferry)', wrapper, **site)
    assert run(built("MPICH"), "-n", 4, "./a.out").stdout.count("passed") == 4


@pytest.mark.parametrize("name", ["jacobi.cu", "jacobi_mpi.cu"])
def test_the_manual_gives_the_lengths_of_the_twin_solvers(name):
    lines = len((TESTS.parent / "examples" / name).read_text().splitlines())
    page = (TESTS.parents[1] / "docs/ferry/README.md").read_text()
    assert re.search(rf"^\| \[{name}\].*\| (\d+) \|$", page, re.M)[1] == str(lines)


def test_the_openacc_listing_runs_on_the_host(run, build):
    build(TESTS / "manual" / "openacc.f90", "-fopenacc -foffload=disable")
    assert run("./a.out", gpus=0).stdout == "passed\n"


def test_the_cuda_fortran_listing_compiles(run, site, tmp_path):
    need("nvfortran")
    package = site["PKG_CONFIG_PATH"] / "ferry-fortran.pc"
    if not package.exists() or "NVHPC" not in package.read_text():
        pytest.skip("nvfortran did not build the Fortran module")
    shutil.copy(TESTS / "manual" / "program.cuf", tmp_path)
    run("sh", "-c", "nvfortran program.cuf $(pkg-config --cflags --libs ferry-fortran)", **site)


@pytest.mark.parametrize("interpreter", SCRIPTS)
def test_a_script_loads_the_shared_library(run, built, site, interpreter):
    need(interpreter)
    path = f"{site['PKG_CONFIG_PATH'].parent}:{os.environ['LD_LIBRARY_PATH']}"
    command = built("MPICH"), "-n", 2, interpreter, SCRIPTS[interpreter]
    ranks = re.findall(r"rank (\d) has GPU (\d)", run(*command, LD_LIBRARY_PATH=path).stdout)
    assert sorted(ranks) == [("0", "0"), ("1", "1")]


def test_the_tools_listings_run(run, built, prefix, tmp_path):
    programs = {"mpirun": f'"{built("MPICH")}" "$@"', "any_program": "echo $CUDA_VISIBLE_DEVICES"}
    for name, line in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    path = f"{prefix}/bin:{tmp_path}:{os.environ['PATH']}"
    run("sh", "-ec", LISTINGS["tool/ferry-job.sh"], PATH=path)
    assert (tmp_path / "job.sh").read_text().endswith(" ./solver -i 'my input.h5'\n")
    gpus = run("sh", "-ec", LISTINGS["tool/ferry-run.sh"], PATH=path).stdout.split()
    assert sorted(Counter(gpus).values()) == [4, 4]
