"""The local Fourier basis is as accurate as docs/multi-gpu.md says, and declares itself."""

import numpy as np
import pytest

import cases
import kwave_file as kw
from split import attribute, on_ranks, speckled

SHARP = [case for case in cases.ALL if str(case).startswith(("3d_z96", "3d_z128"))]


def smooth_beam(absorbing, points_per_wavelength):
    """A 2D beam that starts in the first of four slabs and crosses a tilted bone and the rest."""
    spacing, fastest, power, steps = 1e-3, 2500.0, 1.43, 1100
    y, x = np.mgrid[:256, :48]
    bone = np.exp(-(((y - 120 - 0.3 * x) / 5) ** 2))[None]
    data = kw.problem((48, 256), steps, pml=10, spacing=spacing)
    data |= {"dt": 0.3 * spacing / fastest, "c_ref": fastest, "c0": fastest * (0.6 + 0.4 * bone)}
    data |= dict.fromkeys(["rho0", "rho0_sgx", "rho0_sgy"], 1000 + 800 * bone)
    if absorbing:
        nepers = 0.004 * (1 + 8 * bone) / spacing * (spacing / fastest) ** power
        decibels = nepers * 20 * np.log10(np.e) / 100 * (2e6 * np.pi) ** power
        data |= {"absorbing_flag": 1, "alpha_power": power, "alpha_coeff": decibels}
    shape = np.exp(-(((y - 20) / 1.5) ** 2) - ((x - 24) / 8) ** 2).ravel()
    points, t = np.flatnonzero(shape > 1e-12), np.arange(steps)
    tone = np.sin(2 * np.pi * 0.6 * 0.3 * t / points_per_wavelength) * np.minimum(1, t / 100) ** 2
    return data | kw.pressure_source(1 + points, np.outer(tone, shape[points]))


def local(overlap, slabs=4):
    return ["--decomposition", "local", "--overlap", overlap, "--slabs", slabs]


def errors(solver, source, name, overlaps, folder, *flags):
    """With four slabs, by overlap: the largest error in a dataset, relative to its exact peak."""

    def result(*split):
        output = solver.solve(source, folder / "out.h5", *flags, *split, "-t", 1)
        return kw.read_datasets(output)[name]

    exact = result()
    found = {h: np.abs(result(*local(h)) - exact).max() / np.abs(exact).max() for h in overlaps}
    print(*(f"{overlap}: {error:.1e}" for overlap, error in found.items()))
    return found


@pytest.mark.parametrize("points_per_wavelength", [6, 3])
@pytest.mark.parametrize("absorbing", [False, True], ids=["lossless", "absorbing"])
def test_a_smooth_beam_is_accurate(sonotile, absorbing, points_per_wavelength, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", smooth_beam(absorbing, points_per_wavelength))
    error = errors(sonotile.on("cpu"), source, "p_final", [4, 8, 16, 32], tmp_path, "--p_final")
    assert error[8] < 3e-3
    assert error[16] < 5e-4
    assert error[4] > error[8] > error[16] > error[32] > 0


@pytest.mark.parametrize("case", SHARP, ids=str)
def test_a_sharp_source_is_accurate(sonotile, case, tmp_path):
    assert errors(sonotile.on("cpu"), case.input, "p", [4, 8, 16], tmp_path, "-p")[16] < 5e-3


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_give_what_as_many_slabs_give(sonotile, ranks, tmp_path):
    solver, flags = sonotile.on("cpu"), ["--p_raw", "--u_final"]
    source = kw.write_input(tmp_path / "in.h5", speckled((16, 12, 25)))
    slabs = solver.solve(source, tmp_path / "slabs.h5", *flags, *local(8, ranks))
    output = on_ranks(solver, ranks).solve(source, tmp_path / "ranks.h5", *flags, *local(8, 1))
    cases.assert_same_output(slabs, output, 1e-6)


@pytest.mark.parametrize("slabs", [1, 2])
def test_it_is_declared_an_approximation_once_the_grid_is_cut(sonotile, slabs, tmp_path):
    source, output = kw.write_input(tmp_path / "in.h5", speckled()), tmp_path / "out.h5"
    log = sonotile.on("cpu").run("-i", source, "-o", output, *local(6, slabs)).stdout
    for text in (log, attribute(output, "decomposition")):
        assert ("an approximation, 2 slabs with an overlap of 6" in text) == (slabs == 2)


def test_a_slab_thinner_than_its_overlap_is_refused_with_the_remedy(sonotile, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", speckled())
    message = sonotile.on("cpu").refuse(source, tmp_path / "out.h5", *local(8))
    assert "use --overlap 6 or less, at most 3 slabs, or --decomposition exact" in message
