"""Heat inputs as plain dictionaries, and the same problems as arguments of `sonotile.heat`."""

import numpy as np

import kwave_file as kw
from heat_reference import BLOOD

ALL_FLAGS = ("--T_final", "--T_max", "--cem43", "--T_raw")
OF_TISSUE = ("thermal", "diffusion", "density", "specific", "perfusion", "blood")
SOFT_TISSUE = {"thermal_conductivity": 0.5, "density": 1000.0, "specific_heat": 4000.0}
# Water, skin, skull and brain.
HEAD = {
    "density": [1000, 1090, 1850, 1046],
    "specific_heat": [4178, 3391, 1793, 3630],
    "thermal_conductivity": [0.6, 0.37, 0.32, 0.51],
    "perfusion_coeff": [0, 2e-3, 6e-4, 1e-2],
}


def grid(size, spacing=1e-3):
    data = dict(zip(("Nx", "Ny", "Nz"), (*map(int, size), 1), strict=False))
    spacings = np.broadcast_to(spacing, len(size))
    return data | {f"d{a}": float(d) for a, d in zip("xyz", spacings, strict=False)}


def protocol(*segments, repeats=None):
    """Each segment is (steps, dt, scale), or has a map's number as well."""
    steps, dts, scales, *maps = zip(*segments, strict=True)
    data = {"segment_steps": steps, "segment_dt": np.array(dts, float)}
    data["segment_Q_scale"] = np.array(scales, float)
    if maps:
        data["segment_Q_index"] = maps[0]
    return data | ({"segment_repeats": [repeats]} if repeats else {})


def squared_distance(data, centre=(0, 0, 0)):
    """From a point that is given in cells from the middle, in square metres."""
    offsets = [
        (np.arange(data[f"N{a}"]) - data[f"N{a}"] // 2 - shift) * data.get(f"d{a}", 0)
        for a, shift in zip("xyz", centre, strict=True)
    ]
    z, y, x = np.ix_(*offsets[::-1])
    return x**2 + y**2 + z**2


def head(size=(12, 10, 20), power=4e7):
    """Layers along the last axis at 0.5 mm, and a beam that heats the skull most."""
    data = grid(size, 0.5e-3)
    shape, axis = kw.field_shape(data), 3 - len(size)
    layers = np.searchsorted([0.15, 0.3, 0.55], np.indices(shape)[axis] / shape[axis], "right")
    data |= {name: np.array(values, float)[layers] for name, values in HEAD.items()}
    beam = np.exp(-squared_distance(data) / (2 * 1.5e-3**2))
    data["Q"] = power * np.array([0, 0.05, 1, 0.1])[layers] * beam
    data["sensor_mask_index"] = 1 + np.array([data["Q"].argmax(), data["Q"].size * 3 // 4, 0])
    return data | {"T0": 37.0, "blood_ambient_temperature": 37.0}


def with_air(data):
    """True air in a corner of the medium."""
    air = {"density": 1.2, "specific_heat": 1005, "thermal_conductivity": 0.026}
    inside = np.indices(kw.field_shape(data)).max(axis=0) < 4
    return data | {name: np.where(inside, value, data[name]) for name, value in air.items()}


def random_problem(seed):
    """It mixes sizes, faces, forms of the medium, kinds of map, sources and repeats."""
    rng = np.random.default_rng(seed)
    size = rng.integers((1, 2, 3), (24, 14, 12))[: rng.choice([2, 3])]
    data = grid(size, rng.uniform(0.4e-3, 1e-3, len(size)))
    shape = kw.field_shape(data)
    boundary = data["boundary_condition"] = int(rng.choice([0, 0, 0, 1, 2]))
    labels = rng.integers(3, size=shape)

    def values(low, high, may_vary=boundary == 0):
        kind = rng.integers(3) if may_vary else 0
        return (
            rng.uniform(low, high, 3)[labels]
            if kind == 1
            else rng.uniform(low, high, shape if kind else None)
        )

    conducts, perfusion = rng.random() < 0.7, rng.choice(["none", "rate", "blood"])
    free = boundary == 0 or not (conducts or perfusion == "blood")
    data |= {"density": values(950, 1200, free), "specific_heat": values(3300, 4200, free)}
    if conducts:
        data["thermal_conductivity"] = values(0.3, 0.6)
    else:
        data["diffusion_coeff"] = values(1e-7, 2e-7)
    if perfusion == "rate":
        data["perfusion_coeff"] = values(0.01, 0.1) * (
            (labels > 0) if boundary == 0 and rng.random() < 0.3 else 1
        )
    if perfusion == "blood":
        data |= dict(
            zip(BLOOD, (values(1000, 1100), values(3500, 3700), values(0, 0.1)), strict=True)
        )
    if perfusion != "none":
        data["blood_ambient_temperature"] = values(36, 39)
    if rng.random() < 0.3:
        data |= {"diffusion_coeff_ref": 1.8e-7, "perfusion_coeff_ref": 0.03}
    data |= {name: values(-2e6, 2e7, True) for name in ("Q", "Q_2")}
    data |= {"T0": values(38, 42, True), "cem43_initial": values(0, 1e-3, True)}
    data["sensor_mask_index"] = 1 + rng.integers(np.prod(shape), size=5)
    lengths = rng.uniform(0.01, 0.2, rng.choice([1, 3, 6]))
    segments = [
        (
            int(rng.integers(1, 4)),
            rng.choice(lengths),
            rng.choice([0, 0.5, 1, 1]),
            int(rng.choice([1, 1, 2])),
        )
        for _ in range(7)
    ]
    rows = [(2, 3, 2), (1, 5, 2), (7, 7, 3), (4, 4, 1)]
    return data | protocol(*segments, repeats=[row for row in rows if rng.random() < 0.6])


def from_file(values, data):
    """An array of a file, indexed as in Python."""
    if np.size(values) == 1:
        return float(np.ravel(values)[0])
    values = np.asarray(values, np.float32).T
    return values if data["Nz"] > 1 else values[..., 0]


def arguments(st, data):
    """The arguments of `st.heat` that give a file's problem, but for its sensors."""
    axes = kw.axes_of(data)
    tissue = {
        name: from_file(values, data) for name, values in data.items() if name.startswith(OF_TISSUE)
    }
    rows = np.reshape(data.get("segment_repeats", []), (-1, 3)) - [1, 1, 0]
    steps, dt, scale = (data[f"segment_{name}"] for name in ("steps", "dt", "Q_scale"))
    return {
        "grid": st.Grid([data[f"N{a}"] for a in axes], [data[f"d{a}"] for a in axes]),
        "tissue": st.Tissue(**tissue),
        "Q": [from_file(data[name], data) for name in ("Q", "Q_2") if name in data],
        "protocol": st.Protocol(
            steps, dt, scale, np.subtract(data.get("segment_Q_index", 1), 1), rows
        ),
        "T0": from_file(data["T0"], data),
        "cem43_initial": from_file(data.get("cem43_initial", 0), data),
        "boundary": ("periodic", "insulating", "conducting")[data.get("boundary_condition", 0)],
    }


def assert_agree(found, expected, start, rise_tolerance, dose_tolerance):
    """Temperatures over the peak rise, and the dose wherever it is over a quarter of its peak."""
    rise = max(np.abs(expected[name] - start).max() for name in ("T_final", "T_max"))
    rounding = 2 * np.spacing(np.float32(expected["T_max"].max()))
    for name in {"T_final", "T_max", "T"} & set(found):
        error = np.abs(np.ravel(found[name]) - np.ravel(expected[name])).max()
        print(f"{name}: {error / rise:.1e} of {rise:.3g} K")
        assert error <= rise_tolerance * rise + rounding, name
    high = np.ravel(expected["cem43"]) > expected["cem43"].max() / 4
    error = np.abs(np.ravel(found["cem43"])[high] / np.ravel(expected["cem43"])[high] - 1).max()
    print(f"cem43: {error:.1e}")
    assert error <= dose_tolerance
