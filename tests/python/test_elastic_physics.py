"""Elastic waves follow exact solutions, and a run that does not fails."""

import json

import numpy as np
import pytest

import kwave_file as kw
from elastic_problems import AIR, BONE, STEEL, WATER, maps_of, solid
from harness import assert_small


def mode_problem(size, wave, losses, cfl=0.2, steps=60, turns=(2, 1, 3)):
    """One Fourier mode, whose velocity lies along its wave vector or across it."""
    data = solid(size, BONE, steps, pml=0, cfl=cfl, losses=losses)
    k = 2 * np.pi * np.array(turns[: len(size)]) / size
    direction = k if wave == "P" else np.array([k[1], -k[0], 0])[: len(size)]
    phase = sum(k_a * j for k_a, j in zip(k, np.indices(kw.field_shape(data))[::-1], strict=False))
    signals = {
        f"u{a}": share * np.cos(phase + k_a / 2).reshape(1, -1)
        for a, share, k_a in zip("xyz", direction, k, strict=False)
    }
    data |= kw.velocity_source(1 + np.arange(phase.size), **signals)
    return data, np.linalg.norm(k) / 1e-3


@pytest.mark.parametrize("size", [(16, 15), (12, 9, 14)])
@pytest.mark.parametrize("losses", [None, (8, 20)])
@pytest.mark.parametrize("wave", ["P", "S"])
def test_a_mode_obeys_its_recurrence(simulate, size, losses, wave):
    data, k = mode_problem(size, wave, losses)
    result = simulate(data | {"sensor_mask_index": np.arange(1, 100, 7)}, "-p", "-u")
    speed, loss = BONE[wave == "S"], losses[wave == "S"] * kw.NEPERS if losses else 0
    w = (speed * k * data["dt"]) ** 2
    v = 2 * loss * speed * w / data["dt"]
    u = result["ux"].astype(float)
    assert_small(
        "recurrence", u[3:] - (2 - w - v) * u[2:-1] + (1 - v) * u[1:-2], 2e-6 * abs(u).max()
    )
    # The bound above says something only if the wave changes by far more.
    assert w > 5e-3
    assert (abs(result["p"]).max() > 1e-4 * 1850 * speed * abs(u).max()) == (wave == "P")


@pytest.mark.parametrize("size", [(40, 33), (20, 18, 21)])
def test_a_solid_without_shear_is_the_fluid(simulate, size):
    rng, shape = np.random.default_rng(1), (*size, 1)[2::-1]
    speed, density = rng.uniform(1400, 1800, shape), rng.uniform(950, 1200, shape)
    points = 1 + rng.choice(np.prod(size), 9, replace=False)
    signal = 1e5 * rng.uniform(-1, 1, (20, 9))
    # So low a reference speed removes the k-space correction, and the PML is scaled back.
    fluid = kw.problem(size, 80, pml=5, cfl=0.1) | {"c_ref": 1.5, "sensor_mask_index": points}
    fluid |= {f"pml_{a}_alpha": 2000.0 for a in kw.axes_of(fluid)}
    elastic = kw.elastic(fluid, speed, 0, density, ratio=0)
    elastic |= kw.stress_source(points, **{f"s{a}{a}": signal for a in kw.axes_of(fluid)})
    fluid |= {name: values for name, values in elastic.items() if name.startswith("rho0_")}
    fluid |= {"c0": speed, "rho0": density}
    fluid |= kw.pressure_source(points, -signal / speed.flat[points - 1] ** 2)
    flags = "-p", "--p_final", "--u_final"
    expected, actual = simulate(fluid, *flags), simulate(elastic, *flags)
    for name in ("p", "p_final", "ux_final", "uy_final"):
        assert_small(name, actual[name] - expected[name], 2e-5 * abs(expected[name]).max())


def noisy(data):
    """Starts every mode of the grid."""
    rng, count = np.random.default_rng(2), np.prod(kw.field_shape(data))
    signals = {f"u{a}": rng.uniform(-1, 1, (1, count)) for a in kw.axes_of(data)}
    return data | kw.velocity_source(1 + np.arange(count), **signals)


def stable_dt(sonotile, data, folder):
    done = sonotile.run("check", "--json", kw.write_input(folder / "checked.h5", data))
    return json.loads(done.stdout)["largest_stable_dt"]


@pytest.mark.parametrize(
    ("size", "materials", "losses", "too_long"),
    [
        ((24, 20), (BONE, BONE), None, 1.01),
        ((12, 10, 8), (BONE, BONE), (40, 20), 1.01),
        ((32, 28), (WATER, BONE), (8, 20), 1.1),
        ((32, 28), (AIR, BONE), None, 1.6),
        ((32, 28), (BONE, AIR), (8, 20), 1.7),
        ((16, 14, 12), (AIR, STEEL), None, 1.6),
        ((16, 14, 12), (BONE, AIR), None, 1.6),
    ],
)
def test_the_step_that_check_gives_is_stable_and_near_the_limit(
    sonotile, size, materials, losses, too_long, tmp_path
):
    places = np.indices((*size, 1)[2::-1])[3 - len(size) :]
    ball = sum((j / n - 0.5) ** 2 for j, n in zip(places, size[::-1], strict=True)) < 0.1
    data = noisy(solid(size, maps_of(ball, *materials), 600, pml=0, losses=losses))
    dt, solver = stable_dt(sonotile, data, tmp_path), sonotile.on("cpu")
    source = kw.write_input(tmp_path / "in.h5", data | {"dt": 0.99 * dt})
    done = solver.run("-i", source, "-o", tmp_path / "out.h5", "-t", 1)
    assert done.returncode == 0
    assert "unstable" not in done.stderr
    source = kw.write_input(tmp_path / "in.h5", data | {"dt": too_long * dt})
    message = solver.refuse(source, tmp_path / "out.h5", "-t", 1)
    assert f"the likely cause: dt is {too_long * dt:.3g} s, which may be unstable" in message


@pytest.mark.parametrize("steps", [12, 40, 400])
def test_a_run_fails_if_only_shear_grows(sonotile, steps, tmp_path):
    """Along one row, a velocity across it has no part in the pressure."""
    data = solid((32, 1), BONE, steps, pml=0, cfl=1.3)
    data |= kw.velocity_source([9], uy=[1.0]) | {"sensor_mask_index": [9]}
    source = kw.write_input(tmp_path / "in.h5", data)
    message = sonotile.on("cpu").refuse(source, tmp_path / "out.h5", "-p")
    assert "blown up" in message or "no longer finite" in message
    sound = kw.write_input(tmp_path / "in.h5", data | {"dt": data["dt"] / 1.2})
    result = kw.read_datasets(sonotile.on("cpu").solve(sound, tmp_path / "out.h5", "-p", "-u"))
    assert result["uy"].any()
    assert not result["p"].any()


@pytest.mark.parametrize("ratio", [0, 0.1])
def test_a_plate_that_grows_in_a_plain_pml_fails(sonotile, ratio, tmp_path):
    plate = abs(np.indices((1, 48, 48))[1] - 24) < 4
    data = solid((48, 48), maps_of(plate, WATER, BONE), 8000, pml=10, cfl=0.3, ratio=ratio)
    data |= kw.velocity_source([24 * 48 + 21], uy=np.hanning(30))
    source = kw.write_input(tmp_path / "in.h5", data)
    done = sonotile.on("cpu").run("-i", source, "-o", tmp_path / "out.h5", "-t", 1)
    assert ("blown up" in done.stderr and "PML" in done.stderr) == (ratio == 0)
    assert done.returncode == (1 if ratio == 0 else 0)


@pytest.mark.parametrize("material", [WATER, (1500, 3, 1000)])
def test_a_stress_that_keeps_pushing_a_fluid_is_no_blow_up(simulate, material):
    data = solid((24, 20), material, 3000, pml=0, cfl=0.3) | kw.stress_source([250], sxx=[1e5])
    speeds = abs(simulate(data | {"sensor_mask_index": [250]}, "-u")["ux"])
    assert speeds.max() > 10 * speeds[:10].max()
