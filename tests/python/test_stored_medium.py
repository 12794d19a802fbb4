"""What a medium does not need is neither stored nor computed, and that changes no result."""

import json
import re

import numpy as np
import pytest

import kwave_file as kw
import reference
from harness import runs_on
from legs import assert_same_bits
from split import attribute, speckled

FLAGS = ["--p_raw", "--p_final", "--u_final"]
SIZE = (20, 12, 14)
FIELD = 4 * np.prod(SIZE)


def with_own_faces(data, axes="xyz"):
    """Writers differ on the last face, so it may hold anything."""
    rng = np.random.default_rng(2)
    for a in axes:
        face = np.moveaxis(data[f"rho0_sg{a}"], "zyx".index(a), 0)[-1]
        face[...] = rng.uniform(700, 1300, face.shape)
    return data


def with_one_odd_value(data):
    data["rho0_sgy"][9, 5, 7] *= 1.5
    return data


def of_many_materials(data):
    """Their densities fit in a byte, but the pairs of neighbours do not."""
    return data | kw.density(np.round(data["rho0"] / 2) * 2, "xyz") | {"c0": 1450.0}


MEDIA = {
    "own faces": lambda: with_own_faces(speckled(SIZE)),
    "own faces in 2D": lambda: with_own_faces(speckled((41, 32)), "xy"),
    "one odd value": lambda: with_one_odd_value(speckled(SIZE)),
    "many materials": lambda: of_many_materials(speckled(SIZE)),
}


@pytest.mark.parametrize(("backend", "medium"), runs_on(cpu=MEDIA, gpu=MEDIA))
def test_the_files_staggered_densities_count_and_a_split_changes_no_bit(solver, medium, tmp_path):
    source = kw.write_input(tmp_path / "in.h5", MEDIA[medium]())
    whole = solver.solve(source, tmp_path / "whole.h5", *FLAGS)
    reference.solve(source, FLAGS).check(whole, 2e-5)
    assert_same_bits(solver.solve(source, tmp_path / "split.h5", *FLAGS, "--slabs", 4), whole)


def most_bytes(sonotile, data, path):
    done = sonotile.run("check", kw.write_input(path, data), "--json")
    return json.loads(done.stdout)["bytes_per_gpu"][1]


def test_check_counts_three_fields_less_where_they_are_means(sonotile, tmp_path):
    means, odd = (
        most_bytes(sonotile, MEDIA[name](), tmp_path / "in.h5")
        for name in ("own faces", "one odd value")
    )
    assert odd - means == 3 * FIELD


def test_a_run_takes_no_more_than_check_says_and_no_second_gpu(sonotile, tmp_path):
    size = (64, 48, 40)
    source = tmp_path / "in.h5"
    cap = f"{most_bytes(sonotile, speckled(size, steps=2), source) // 1024 + 1}K"
    gpus = sonotile.on("emulated").with_env(FERRY_HOST_DEVICES=2)
    output = gpus.solve(source, tmp_path / "out.h5", "--max_gpu_memory", cap)
    assert "GPU 1" not in attribute(output, "gpus")


def capped_run(sonotile, share, data, folder, *flags):
    """The stderr of a run on two GPUs, which get that share of the least that `check` gives."""
    source, flags = kw.write_input(folder / "in.h5", data), ["--gpus", "0,1", *flags]
    least, _ = json.loads(sonotile.run("check", source, "--json", *flags).stdout)["bytes_per_gpu"]
    gpus = sonotile.on("emulated").with_env(FERRY_HOST_DEVICES=2)
    cap = ["--max_gpu_memory", f"{int(share * least) // 1024 + 1}K"]
    return gpus.run("-i", source, "-o", folder / "out.h5", *flags, *cap).stderr


def test_a_medium_that_does_not_fit_says_how_much_it_may_need(sonotile, tmp_path):
    error = capped_run(sonotile, 1, speckled(SIZE), tmp_path)
    assert re.search(r"error: .* allows it, perhaps [\d.]+ KiB", error)


def test_a_run_without_room_to_send_early_says_so_and_goes_on(sonotile, tmp_path):
    data = kw.problem((64, 48, 40), steps=2) | kw.pressure_source([700], [1.0])
    warning = capped_run(sonotile, 1.2, data, tmp_path, "--send_early", "on")
    assert re.search(r"not sent .* lack of [\d.]+ .iB more for each slab", warning)
    assert (tmp_path / "out.h5").exists()


@pytest.mark.parametrize("zero", [0.0, np.zeros(SIZE[::-1])], ids=["number", "field"])
def test_maps_of_zeros_run_as_a_linear_lossless_medium(sonotile, zero, tmp_path):
    data = speckled(SIZE)
    data["p0_source_input"] *= 1e7
    zeros = data | {"alpha_coeff": zero, "nonlinear_flag": 1, "BonA": zero}
    plain, output = (
        sonotile.on("cpu").solve(kw.write_input(tmp_path / "in.h5", d), tmp_path / name, *FLAGS)
        for name, d in (("plain.h5", data | {"absorbing_flag": 0}), ("zeros.h5", zeros))
    )
    assert attribute(output, "physics") == "linear, lossless"
    for name in ("p", "p_final"):
        np.testing.assert_array_equal(kw.read_datasets(output)[name], kw.read_datasets(plain)[name])
