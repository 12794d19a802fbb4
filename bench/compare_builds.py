"""Shows that a change which should alter no result has altered none.

    python3 bench/compare_builds.py OLD/sonotile NEW/sonotile CASE_FOLDER... [-- FLAG...]

Each folder has an input.h5 and a file `flags`, as in tests/cases. Both binaries run each case, and
every dataset must have the same bits. After runs on a GPU it also lists the registers, spills and
instructions of both builds' kernels, if cuobjdump is on the PATH.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import h5py


def solve(binary: Path, case: Path, flags: list[str], folder: Path) -> dict[str, bytes]:
    """Every dataset of the case's output, as bytes. Kernels are kept under `folder`."""
    output = folder / f"{case.name}.h5"
    own_flags = (case / "flags").read_text().split()
    subprocess.run(
        [str(binary), "-i", str(case / "input.h5"), "-o", str(output), *own_flags, *flags],
        env=os.environ | {"XDG_CACHE_HOME": str(folder)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    with h5py.File(output) as file:
        names: list[str] = []
        file.visit(names.append)
        return {n: file[n][()].tobytes() for n in names if isinstance(file[n], h5py.Dataset)}


def kernels_in(folder: Path) -> Counter[str]:
    """A line for each compiled kernel in a cache, with the resources that it takes."""
    lines: Counter[str] = Counter()
    for entry in folder.rglob("*.kernel"):
        stored = entry.read_bytes()
        cubin = entry.with_suffix(".cubin")
        cubin.write_bytes(stored[stored.find(b"\x7fELF") :])
        usage, code = (
            subprocess.run(
                ["cuobjdump", part, cubin], capture_output=True, text=True, check=False
            ).stdout
            for part in ("--dump-resource-usage", "--dump-sass")
        )
        count = len(re.findall(r"/\*[0-9a-f]{4,}\*/", code))
        for name, registers, stack in re.findall(r"Function (\w+):\s+REG:(\d+) STACK:(\d+)", usage):
            lines[f"{name}: {registers} registers, {stack} bytes spilt, {count} instructions"] += 1
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binaries", type=Path, nargs=2)
    parser.add_argument("cases", type=Path, nargs="+")
    words = [*sys.argv[1:], "--"]
    split = words.index("--")
    options, flags = parser.parse_args(words[:split]), words[split + 1 : -1]

    differing = 0
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        folders = Path(first), Path(second)
        for case in options.cases:
            old, new = (
                solve(binary, case, flags, folder)
                for binary, folder in zip(options.binaries, folders, strict=True)
            )
            names = sorted(n for n in old.keys() | new.keys() if old.get(n) != new.get(n))
            print(f"{case.name}: {'differs in ' + ', '.join(names) if names else 'the same bits'}")
            differing += bool(names)
        if shutil.which("cuobjdump"):
            before, after = map(kernels_in, folders)
            for sign, lines in (("-", before - after), ("+", after - before)):
                for line in sorted(lines):
                    print(sign, line)
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
