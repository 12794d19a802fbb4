"""What the tests of split runs share: launchers, a problem, and the output's attributes."""

import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest

import kwave_file as kw

FAMILIES = ["openmpi", "mpich"]
# Ranks must start as root, and on fewer processors than there are ranks.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}


def mpirun(family):
    if not (launcher := shutil.which(f"mpirun.{family}")):
        pytest.skip(f"mpirun.{family} is not installed")
    return launcher


def under(solver, *wrapper):
    return replace(solver.with_env(**MPI_SETTINGS), wrapper=tuple(map(str, wrapper)))


def on_ranks(solver, ranks, family="openmpi"):
    return under(solver, mpirun(family), "-n", ranks) if ranks > 1 else solver


def attribute(output, name):
    with h5py.File(output, "r") as file:
        return file.attrs[name].decode()


def speckled(size=(16, 12, 24), steps=8):
    """An absorbing problem whose maps have a value for each point, so they are held as fields."""
    rng, shape = np.random.default_rng(4), (*size, 1)[2::-1]
    data = kw.problem(size, steps) | kw.density(rng.uniform(950, 1050, shape), "xyz"[: len(size)])
    data |= {"c0": rng.uniform(1400, 1500, shape)}
    data |= {"absorbing_flag": 1, "alpha_coeff": 0.5, "alpha_power": 1.5}
    data["sensor_mask_index"] = 1 + rng.choice(np.prod(size), 40, replace=False)
    return data | kw.initial_pressure(rng.uniform(-1, 1, shape))
