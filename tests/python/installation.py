"""Installs the build that holds the binary under test."""

import shutil
import subprocess

import pytest

from harness import BINARY, REPOSITORY

BUILD = BINARY.parents[1]


def call(*command, **options):
    """The stdout of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def require_build():
    if not (BUILD / "CPackConfig.cmake").exists():
        pytest.skip("the binary under test is not in its build folder")


def install(prefix, *flags):
    require_build()
    call("cmake", "--install", BUILD, "--prefix", prefix, *flags)
    return prefix


def stage_wheel(site_packages):
    """Lay out what the wheel holds, without compiling everything again."""
    install(site_packages, "--component", "wheel")
    shutil.copytree(REPOSITORY / "python/sonotile", site_packages / "sonotile", dirs_exist_ok=True)
    return site_packages


def check_licences(folder):
    holders = {"hdf5": "HDF Group", "zlib": "Mark Adler", "fmt": "Victor Zverovich"}
    holders |= {"libaec": "Mathis Rosenhauer", "nlohmann-json": "Niels Lohmann"}
    holders |= {"cli11": "University of Cincinnati"}
    holders |= {"xxhash": "Yann Collet", "libstdc++-and-libgcc": "RUNTIME LIBRARY EXCEPTION"}
    for library, holder in holders.items():
        assert holder in (folder / f"{library}.txt").read_text()
