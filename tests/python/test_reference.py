"""The reference judges the solver, so it is itself held to the official solver's results."""

import numpy as np
import pytest

import cases
import reference
from compare import FIELD, family
from kwave_file import read_datasets

# Point-steps; the larger cases would take the reference many seconds each.
WORK_LIMIT = 5e6


def work(case):
    data = reference.load(case.input)
    return data["Nx"] * data["Ny"] * data["Nz"] * data["Nt"]


@pytest.mark.parametrize("case", [c for c in cases.ALL if work(c) < WORK_LIMIT], ids=str)
def test_the_reference_gives_the_official_results(case):
    official = {k: v for k, v in read_datasets(case.expected).items() if FIELD.fullmatch(k)}
    ours = reference.solve(case.input, case.flags).datasets
    assert {k: v.shape for k, v in ours.items()} == {k: v.shape for k, v in official.items()}
    for name, values in official.items():
        scale = max(np.abs(v).max() for k, v in official.items() if family(k) == family(name))
        assert np.abs(ours[name] - values).max() <= 2e-5 * scale, name
