"""Checks that the programs in a wheel or a tarball start on RHEL 8.

python tools/portability.py ARCHIVE...
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NEWEST_GLIBC = (2, 28)
GLIBC_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|mvec)\.so\.\d+|ld-linux.*")
# RHEL 8 has these without any further package, and a release brings the last itself.
PRESENT = re.compile(rf"{GLIBC_LIBRARY.pattern}|libgcc_s\.so\.1|libsonotile\.so")
OLD_UNWINDER = re.compile(r"GCC_[34]\.[\d.]+")


def unpack(archive: Path, folder: Path) -> None:
    shutil.unpack_archive(archive, folder, "zip" if archive.suffix == ".whl" else "gztar")


def is_elf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def is_in_rhel_8(version: str) -> bool:
    if OLD_UNWINDER.fullmatch(version):
        return True
    numbered = re.fullmatch(r"GLIBC_(\d+)\.(\d+)(\.\d+)?", version)
    return numbered is not None and (int(numbered[1]), int(numbered[2])) <= NEWEST_GLIBC


def unportable_needs(binary: Path) -> list[str]:
    """The libraries, symbol versions and folders that a binary needs, beyond glibc 2.28."""
    command = ["readelf", "--wide", "--dynamic", "--version-info", str(binary)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", listing)
    versions = re.findall(r"Name: (\S+) +Flags:", listing)
    folders = ":".join(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", listing)).split(":")
    return [
        *(library for library in libraries if not PRESENT.fullmatch(library)),
        *(version for version in versions if not is_in_rhel_8(version)),
        *(folder for folder in folders if folder and not folder.startswith("$ORIGIN")),
    ]


def faults_of(archive: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        unpack(archive, Path(folder))
        binaries = sorted(filter(is_elf, Path(folder).rglob("*")))
        if not binaries:
            return [f"{archive.name} holds no program"]
        return [
            f"{archive.name}: {binary.relative_to(folder)} needs {', '.join(needs)}"
            for binary in binaries
            if (needs := unportable_needs(binary))
        ]


if __name__ == "__main__":
    faults = [fault for name in sys.argv[1:] for fault in faults_of(Path(name))]
    sys.exit("\n".join(faults) or None)
