"""Inputs with the official solver's results: the repository's, and SONOTILE_SHARED_DIR's."""

import os
from dataclasses import dataclass
from pathlib import Path

import h5py

import compare
from harness import REPOSITORY

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Case:
    folder: Path

    def __str__(self):
        return self.folder.name

    @property
    def input(self):
        return self.folder / "input.h5"

    @property
    def expected(self):
        return self.folder / "expected.h5"

    @property
    def flags(self):
        return (self.folder / "flags").read_text().split()

    @property
    def axisymmetric(self):
        return self.folder.name.startswith("as_")

    def check(self, output):
        assert_same_output(self.expected, output)


def assert_same_output(expected_path, actual_path, tolerance=TOLERANCE):
    with h5py.File(expected_path, "r") as expected, h5py.File(actual_path, "r") as actual:
        figure, name = max(compare.compare(expected, actual, tolerance))
    assert figure <= tolerance, f"{name} differs by {figure:.2e}"


def _find(folder):
    cases = [Case(path.parent) for path in sorted(folder.glob("*/input.h5"))]
    assert cases, f"{folder} holds no cases"
    return cases


def _shared():
    if not (shared := os.environ.get("SONOTILE_SHARED_DIR")):
        return []
    root = Path(shared).resolve() / "kwave"
    known = {str(case) for case in LOCAL}
    return [case for case in _find(root / "cases") + _find(root / "real") if str(case) not in known]


LOCAL = _find(REPOSITORY / "tests/cases")
ALL = LOCAL + _shared()


def named(*names):
    return [next(case for case in LOCAL if str(case) == name) for name in names]
