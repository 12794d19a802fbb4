"""One small problem that uses every dataset, for the tests of files and flags to vary."""

import numpy as np

from kwave_file import (
    density,
    initial_pressure,
    pressure_source,
    problem,
    read_datasets,
    transducer,
    velocity_source,
)

SIZE = (12, 10, 8)
SHAPE = SIZE[::-1]
POINTS = int(np.prod(SIZE))
STEPS = 6


def every_dataset():
    """Its real values are exact in float32, so storing them as float64 changes nothing."""
    rng = np.random.default_rng(1)

    def values(low, high, shape=SHAPE):
        return rng.uniform(low, high, shape).astype("f4")

    data = problem(SIZE, STEPS) | density(values(950, 1050), "xyz")
    data |= {"c0": values(1400, 1500), "nonlinear_flag": 1, "BonA": values(5, 7)}
    data |= {"absorbing_flag": 1, "alpha_coeff": values(0.2, 0.8), "alpha_power": 1.5}
    data |= initial_pressure(values(-1, 1))
    data |= pressure_source([400, 410, 405], values(-1e-7, 1e-7, (5, 3)))
    data |= velocity_source([500, 520], uy=values(-1e-6, 1e-6, 4))
    data |= transducer([500, 520], values(-1e-6, 1e-6, 9), [1, 3])
    data["sensor_mask_index"] = [510, 1, POINTS, 510]
    arrays = {name: np.asarray(value) for name, value in data.items()}
    return {name: a.astype("f4") if a.dtype.kind == "f" else a for name, a in arrays.items()}


def assert_same_datasets(actual_path, expected_path):
    actual, expected = read_datasets(actual_path), read_datasets(expected_path)
    assert actual.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_array_equal(actual[name], values, err_msg=name)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
