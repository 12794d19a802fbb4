"""The MATLAB function gives kWaveDiffusion's results. It runs in Octave, with the stand-ins of
tests/matlab for the HDF5 functions that Octave lacks."""

import shutil
import sys

import numpy as np
import pytest

import cases
import heat_problems as hp
import heat_reference
import kwave_file as kw
from harness import BINARY, REPOSITORY
from installation import call, install

pytestmark = pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
mat_files = pytest.importorskip("scipy.io")
CALL = "sonotileDiffusion(kgrid, medium, source, sensor, protocol, options{:})"


def cell(*items):
    array = np.empty(len(items), object)
    for place, item in enumerate(items):
        array[place] = item
    return array


def arguments_of(data):
    """A file's problem as kWaveDiffusion's structures. Its sensors are sorted, as a mask's are."""
    values = {name: np.squeeze(np.asarray(v, float).T) for name, v in data.items()}
    flat = values["Nz"] == 1
    kgrid = {name: values.get(name, 0.0) for name in ("Nx", "Ny", "Nz", "dx", "dy", "dz")}
    medium = {name: v for name, v in values.items() if name.startswith(hp.OF_TISSUE)}
    maps = cell(values["Q"], values["Q_2"]) if "Q_2" in values else values["Q"]
    source = {"T0": values["T0"], "Q": maps, "cem43": values.get("cem43_initial", 0.0)}
    shape = [int(values[name]) for name in ("Nx", "Ny", "Nz")][: 2 if flat else 3]
    numbers = 1 + np.arange(np.prod(shape)).reshape(shape, order="F")
    protocol = {n[len("segment_") :]: v.T for n, v in values.items() if n.startswith("segment_")}
    return {
        "kgrid": kgrid | ({"dim": 2, "Nz": 0.0} if flat else {"dim": 3}),
        "medium": medium,
        "source": source,
        "sensor": {"mask": np.isin(numbers, values["sensor_mask_index"])},
        "protocol": protocol,
    }


@pytest.fixture
def octave(sonotile, tmp_path):
    """Runs statements on the arguments and options, and gives what they print."""

    def run(statements, arguments, *options, folder=REPOSITORY / "matlab"):
        mat_files.savemat(tmp_path / "arguments.mat", arguments | {"options": cell(*options)})
        env = sonotile.on("cpu").with_env(PYTHON=sys.executable, OMP_NUM_THREADS=1).env
        flags = "--norc", "--no-history", "--path", folder, "--path", REPOSITORY / "tests/matlab"
        script = f"load arguments.mat; {statements}"
        return call("octave-cli", *flags, "--eval", script, env=env, cwd=tmp_path, timeout=300)

    return run


def results_of(octave, tmp_path, *arguments, **options):
    octave(
        f"result = {CALL}; save('-v7', 'result.mat', '-struct', 'result')", *arguments, **options
    )
    found = mat_files.loadmat(tmp_path / "result.mat")
    names = {"T_final": "T", "T_max": "T_max", "cem43": "cem43", "T": "sensor_data"}
    return {name: found[field].T for name, field in names.items()}


def test_an_installed_function_gives_the_results_of_the_class(octave, tmp_path):
    """Its paths hold what a shell would act on."""
    (case,) = cases.named("3d_two_foci_free_maps")
    data, expected = kw.read_datasets(case.input), kw.read_datasets(case.expected)
    _, order = np.unique(data["sensor_mask_index"], return_index=True)
    prefix = install(tmp_path / "plain", "--component", "sonotile")
    prefix = prefix.rename(tmp_path / "it's $(touch here) `id`")
    (scratch := prefix / 'a "b" ;c').mkdir()
    options = "DataPath", str(scratch), "PlotSim", 0.0
    folder = prefix / "share/sonotile/matlab"
    found = results_of(octave, tmp_path, arguments_of(data), *options, folder=folder)
    assert found["T_final"].shape == expected["T_final"].shape
    hp.assert_agree(found, expected | {"T": expected["T"][..., order]}, data["T0"], 1e-5, 1e-4)
    assert not list(scratch.iterdir())
    assert not (tmp_path / "here").exists()


@pytest.mark.parametrize("words", ["references", "faces"])
def test_the_words_of_the_class_are_understood(octave, tmp_path, words):
    data = hp.head((12, 20)) | hp.protocol(
        (1, 0.05, 0.2), (2, 0.2, 0), repeats=[(1, 2, 4), (1, 1, 3)]
    )
    data["sensor_mask_index"] = np.sort(data["sensor_mask_index"])
    if words == "faces":
        data |= hp.SOFT_TISSUE | {"perfusion_coeff": 0.01}
        given, meant = {"boundary_condition": "conducting"}, {"boundary_condition": 2}
    else:
        data["perfusion_coeff"] = 0.05 + 20 * data["perfusion_coeff"]
        diffusivity = data["thermal_conductivity"] / data["density"] / data["specific_heat"]
        given = {"diffusion_coeff_ref": "mean", "perfusion_coeff_ref": "min", "sound_speed": 1500.0}
        meant = {"diffusion_coeff_ref": diffusivity.mean(), "perfusion_coeff_ref": 0.05}
    arguments = arguments_of(data)
    arguments["medium"] |= given
    found = results_of(octave, tmp_path, arguments, "BinaryPath", str(BINARY.parent))
    hp.assert_agree(found, heat_reference.solve(data | meant), 37, 1e-5, 1e-4)


def test_one_dt_serves_all_segments_and_a_stop_is_told_and_resumed(octave, tmp_path):
    data = hp.head((12, 20)) | hp.protocol((3, 0.1, 0.2), (3, 0.1, 0))
    data["sensor_mask_index"] = np.sort(data["sensor_mask_index"])
    arguments = arguments_of(data)
    arguments["protocol"]["dt"] = 0.1
    flags = cell("--checkpoint_file", "saved.h5", "--checkpoint_timesteps", 4.0)
    options = "BinaryPath", str(BINARY.parent), "Flags", flags
    said = octave(f"try; {CALL}; catch fault; disp(fault.message); end", arguments, *options)
    assert "stopped at a checkpoint, after 4 of 6 steps" in said
    found = results_of(octave, tmp_path, arguments, *options)
    hp.assert_agree(found, heat_reference.solve(data), 37, 1e-5, 1e-4)


def test_faults_are_named_and_options_reach_the_solver(octave):
    changes = {
        "medium.densty = 1": "medium.densty is not known",
        "medium.density(2, 3) = NaN": "density is nan at x = 2, y = 3",
        "medium.density = medium.density'": "density has shape",
        "source.Q = 1i": "Q must hold real numbers",
        "sensor.mask = sensor.mask'": "sensor.mask must be",
        "protocol.steps(1) = 1.5": "segment_steps",
        "options(end + (1:2)) = {'Jump', 1}": "no option 'Jump'",
        "options(end + (1:2)) = {'Flags', {'--slabs', 99}}": "99 slabs are more",
        "options(end + (1:2)) = {'Jumps', true}; sensor = []": "With jumps",
    }
    attempt = (
        "load arguments.mat; {}; try; r = {}; catch fault; disp(fault.message); end; disp('==');"
    )
    data = hp.head((12, 20)) | hp.protocol((1, 0.05, 1))
    statements = "".join(attempt.format(change, CALL) for change in changes)
    said = octave(statements, arguments_of(data), "BinaryPath", str(BINARY.parent)).split("==")
    for expected, text in zip(changes.values(), said[:-1], strict=True):
        assert expected in text
