"""Inputs with the official solver's results: the repository's, and SONOTILE_SHARED_DIR's."""

import os
from dataclasses import dataclass
from pathlib import Path

import h5py

import compare
import heat_compare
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


class HeatCase(Case):
    """Its results are those of kWaveDiffusion."""

    def check(self, output):
        with (
            h5py.File(self.input) as problem,
            h5py.File(self.expected) as expected,
            h5py.File(output) as actual,
        ):
            figure, name = heat_compare.compare(problem, expected, actual, TOLERANCE)
        assert figure <= TOLERANCE, f"{name} differs by {figure:.2e}"


def assert_same_output(expected_path, actual_path, tolerance=TOLERANCE):
    with h5py.File(expected_path, "r") as expected, h5py.File(actual_path, "r") as actual:
        figure, name = max(compare.compare(expected, actual, tolerance))
    assert figure <= tolerance, f"{name} differs by {figure:.2e}"


def _find(folder, kind=Case):
    cases = [kind(path.parent) for path in sorted(folder.glob("*/input.h5"))]
    assert cases, f"{folder} holds no cases"
    return cases


def _shared(local, *folders):
    if not (shared := os.environ.get("SONOTILE_SHARED_DIR")):
        return []
    paths = [Path(shared).resolve() / folder for folder in folders]
    known = {str(case) for case in local}
    found = [case for path in paths if path.parent.exists() for case in _find(path, type(local[0]))]
    return [case for case in found if str(case) not in known]


LOCAL = _find(REPOSITORY / "tests/cases")
ALL = LOCAL + _shared(LOCAL, "kwave/cases", "kwave/real")
_LOCAL_HEAT = _find(REPOSITORY / "tests/heat_cases", HeatCase)
HEAT = _LOCAL_HEAT + _shared(_LOCAL_HEAT, "thermal/cases")
_LOCAL_ELASTIC = _find(REPOSITORY / "tests/elastic_cases")
ELASTIC = _LOCAL_ELASTIC + _shared(_LOCAL_ELASTIC, "elastic/cases")


def named(*names):
    return [next(case for case in LOCAL + HEAT + ELASTIC if str(case) == name) for name in names]
