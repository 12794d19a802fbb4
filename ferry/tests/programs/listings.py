"""The listings of ferry's manual.

A listing is named after its page and heading, as in `cpp/ranks-and-gpus.cpp`. A heading's second
listing in that language is `cpp/ranks-and-gpus-2.cpp`.
"""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


def read_listings():
    found, seen = {}, Counter()
    for page in sorted((TESTS.parents[1] / "docs/ferry").glob("*.md")):
        parts = re.findall(r"^#+ ([^\n]*)|^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
        for heading, language, code in parts:
            if heading:
                stem = f"{page.stem}/{'-'.join(re.findall('[a-z0-9]+', heading.lower()))}"
                continue
            seen[stem, language] += 1
            number = f"-{seen[stem, language]}" if seen[stem, language] > 1 else ""
            found[f"{stem}{number}.{language}"] = code
    return found


LISTINGS = read_listings()
COMMANDS = {
    "c": "c/ferry-in-c.sh",
    "cpp": "linking/pkg-config.sh",
    "cu": "linking/pkg-config-2.sh",
    "f90": "fortran/ferry-in-fortran.sh",
}
PROJECT = "linking/cmake.cmake"


def need(program):
    if not shutil.which(program):
        pytest.skip(f"there is no {program}")
