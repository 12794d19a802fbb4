"""What the tests of the Python interface share."""

import numpy as np
import pytest

import sonotile as st

# For a test that the emulator would be too slow for, or would add nothing to.
on_real_backends = pytest.mark.parametrize(
    "backend", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
)
on_the_cpu = pytest.mark.parametrize("backend", ["cpu"])
WATER = st.Medium(1500)


def points_of(grid):
    return np.stack(np.meshgrid(*grid.axes, indexing="ij"), axis=-1)


def gaussian(grid, radius, centre=0.0):
    return np.exp(-(((points_of(grid) - centre) ** 2).sum(-1)) / radius**2)


def mask_at(grid, *points):
    mask = np.zeros(grid.shape, bool)
    mask[tuple(np.transpose(points))] = True
    return mask


def tone(dt, steps, frequency=500e3):
    """Of 1 Pa, after a ramp of three periods."""
    turns = np.arange(steps) * dt * frequency
    return np.cos(2 * np.pi * turns) * np.sin(np.pi / 2 * np.minimum(turns / 3, 1)) ** 2


def error_of(actual, expected):
    """The largest difference, over the expected peak."""
    assert np.shape(actual) == np.shape(expected)
    return np.abs(np.asarray(actual) - expected).max() / np.abs(expected).max()


def assert_same_bits(actual, expected):
    assert list(actual) == list(expected)
    for name, values in expected.items():
        np.testing.assert_array_equal(np.asarray(actual[name]), np.asarray(values), name)
