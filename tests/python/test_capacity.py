"""A grid of more than 2³² points on one GPU."""

import math
import subprocess

import numpy as np
import pytest

import kwave_file as kw
from harness import runs_on

CFL, STEPS, WIDTH, PML = 0.5, 25, 3.0, 6
REACH = 13  # Beyond this the ball is below float32's precision.
SMALL, HUGE = (64, 64, 120), (1600, 1600, 1728)


def gpu_gib():
    query = ["nvidia-smi", "-i", "0", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    return int(subprocess.run(query, capture_output=True, text=True, check=True).stdout) / 1024


def ball(r):
    return np.exp(-((r / WIDTH) ** 2))


@pytest.mark.parametrize(("backend", "size"), runs_on(cpu=[SMALL], gpu=[HUGE]), ids=str)
def test_a_ball_in_the_last_corner_spreads_as_it_should(solver, size, tmp_path):
    if size == HUGE and gpu_gib() < 135:
        pytest.skip("needs a GPU with 135 GiB")
    strides = np.array([1, size[0], size[0] * size[1]])
    centre = (np.array(size) - 32) @ strides
    offsets = np.indices([2 * REACH + 1] * 3).reshape(3, -1).T - REACH
    radii = np.linalg.norm(offsets, axis=1)
    # Half in each of two steps is, from the second on, an initial pressure at the first.
    mass = np.tile(ball(radii) / (2 * 3 * 1500**2), (2, 1))
    near = centre + offsets[radii > 0] @ strides
    # An index that wrapped would put the ball at these.
    far = near - (2**32 if size == HUGE else strides[2] * 60)
    data = kw.problem(size, STEPS, PML, cfl=CFL)
    data |= kw.pressure_source(1 + centre + offsets @ strides, mass)
    data["sensor_mask_index"] = 1 + np.concatenate([near, far])

    output = solver.solve(kw.write_input(tmp_path / "in.h5", data), tmp_path / "out.h5", "--p_raw")

    at_near, at_far = np.split(kw.read_datasets(output)["p"][0, 1:], 2, axis=1)
    r, travelled = radii[radii > 0], CFL * np.arange(1, STEPS)[:, None]
    exact = sum((r + way) * ball(r + way) for way in (-travelled, travelled)) / (2 * r)
    error = max(np.abs(at_near - exact).max(), np.abs(at_far).max())
    print(f"{math.prod(size):,} points: the largest error is {error:.1e} of the initial peak")
    assert error <= 1e-5
