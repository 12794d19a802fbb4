"""The wheel and the tarball of `make release` start on RHEL 8, whose C library is glibc 2.28."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

import cases
import portability
from harness import REPOSITORY
from installation import call, check_licences

(CASE,) = cases.named("3d_edited_version_1_1_gzip")
SYSROOT = REPOSITORY / "build-release/toolchain/x86_64-conda-linux-gnu/sysroot"
OLD_LOADER = SYSROOT / "lib64/ld-2.28.so", "--library-path", SYSROOT / "lib64"
PLACES = {
    "*-manylinux_2_28_x86_64.whl": ("sonotile/libexec", "sonotile/bin", "sonotile/licenses"),
    "*.tar.gz": ("*/bin", "*/bin", "*/share/doc/sonotile/licenses"),
}


def archive_of_a_library(folder, version, *flags):
    """A tarball of one library, which needs a symbol of that version."""
    for name in ("package", "lib"):
        (folder / name).mkdir()
    (folder / "versions").write_text(f"{version} {{ global: provided; }};")
    (folder / "provider.c").write_text("void provided(void) {}")
    (folder / "user.c").write_text("void provided(void); void use(void) { provided(); }")
    link = "cc", "-shared", "-fPIC", "-o"
    call(
        *link,
        "lib/libm.so.6",
        "provider.c",
        "-Wl,--version-script=versions,-soname=libm.so.6",
        cwd=folder,
    )
    call(*link, "package/user.so", "user.c", "lib/libm.so.6", *flags, cwd=folder)
    return shutil.make_archive(folder / "package", "gztar", folder / "package")


@pytest.mark.parametrize(
    ("version", "flags", "fault"),
    [
        ("GLIBC_2.3.4", [], None),
        ("GLIBC_2.28", [], None),
        ("GLIBC_2.29", [], "GLIBC_2.29"),
        ("GLIBC_ABI_DT_RELR", [], "GLIBC_ABI_DT_RELR"),
        ("GLIBCXX_3.4.26", [], "GLIBCXX_3.4.26"),
        ("GLIBC_2.28", ["-Wl,--no-as-needed", "-lstdc++"], "libstdc++.so.6"),
        ("GLIBC_2.28", ["-Wl,-rpath,/opt/build"], "/opt/build"),
    ],
)
def test_the_check_that_ends_a_release_names_what_rhel_8_lacks(version, flags, fault, tmp_path):
    command = sys.executable, portability.__file__, archive_of_a_library(tmp_path, version, *flags)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    expected = (1, f"package.tar.gz: user.so needs {fault}\n") if fault else (0, "")
    assert (done.returncode, done.stderr) == expected


@pytest.fixture(scope="module", params=PLACES, ids=["wheel", "tarball"])
def release(request, tmp_path_factory):
    """One archive, and the places of its parts when it is unpacked."""
    if not (folder := os.environ.get("SONOTILE_TEST_RELEASE")):
        pytest.skip("SONOTILE_TEST_RELEASE names no folder; make test-release sets it")
    (archive,) = Path(folder).glob(request.param)
    root = tmp_path_factory.mktemp("release")
    portability.unpack(archive, root)
    solver, tool, licences = (next(root.glob(place)) for place in PLACES[request.param])
    parts = {"sonotile": solver / "sonotile", "ferry": tool / "ferry", "licences": licences}
    return parts | {"archive": archive}


def test_no_symbol_is_newer_than_glibc_2_28(release):
    assert portability.faults_of(release["archive"]) == []


def test_the_licences_come_along(release):
    check_licences(release["licences"])


def solve_under_glibc_2_28(release, source, output, *flags):
    call(*OLD_LOADER, release["sonotile"], "-i", source, "-o", output, "-t", "2", *flags, env={})


def test_the_programs_run_under_glibc_2_28(release, tmp_path):
    loaded = call(*OLD_LOADER, "--list", release["sonotile"])
    assert f"libc.so.6 => {SYSROOT}" in loaded
    solve_under_glibc_2_28(release, CASE.input, tmp_path / "out.h5", *CASE.flags)
    CASE.check(tmp_path / "out.h5")
    assert "1 rank" in call(*OLD_LOADER, release["ferry"], "devices", env={})


def test_an_input_compressed_with_szip_is_read(release, tmp_path):
    if "szip" not in h5py.filters.encode:
        pytest.skip("this h5py cannot write szip")
    with h5py.File(shutil.copy(CASE.input, tmp_path / "in.h5"), "a") as file:
        name = max(file, key=lambda name: file[name].size)
        values, attributes = file[name][()], dict(file[name].attrs)
        del file[name]
        file.create_dataset(name, data=values, compression="szip").attrs.update(attributes)
    solve_under_glibc_2_28(release, tmp_path / "in.h5", tmp_path / "out.h5", *CASE.flags)
    CASE.check(tmp_path / "out.h5")
