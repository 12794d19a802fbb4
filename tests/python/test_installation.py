"""An installation works wherever it is put, from MATLAB's shell line and from Python."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

import cases
import sonotile as st
from harness import EMULATOR, REPOSITORY
from installation import BUILD, call, check_licences, install, require_build, stage_wheel
from kwave_file import problem, write_input

(CASE,) = cases.named("3d_edited_version_1_1_gzip")
BARE = {"PATH": "", "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(scope="module")
def site_packages(tmp_path_factory):
    return stage_wheel(tmp_path_factory.mktemp("wheel") / "site packages")


@pytest.fixture(scope="module")
def moved_prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    return install(folder / "first").rename(folder / "moved here")


@pytest.fixture(params=["prefix", "wheel", "build"])
def matlab_folder(request):
    if request.param == "build":
        return st.matlab_folder()
    if request.param == "prefix":
        return request.getfixturevalue("moved_prefix") / "share/sonotile/matlab"
    return request.getfixturevalue("site_packages") / "sonotile/matlab"


def matlab_line(folder, name, source, output, *flags):
    """What kspaceFirstOrder3DC hands to the shell."""
    line = (
        "export LD_LIBRARY_PATH=; OMP_PLACES=cores; OMP_PROC_BIND=SPREAD; "
        f"cd {shlex.quote(str(folder))}; ./{name} -i {shlex.quote(str(source))} -o {output} "
    )
    return ["/bin/sh", "-c", line + " ".join(flags)]


def check_matlab(folder, name, output, env=BARE):
    log = call(*matlab_line(folder, name, CASE.input, output, *CASE.flags), env=env)
    CASE.check(output)
    return log


def test_the_omp_name_runs_on_the_cpu_without_looking_for_a_gpu(matlab_folder, tmp_path):
    env = BARE | {"SONOTILE_BACKEND": "gpu"}
    log = check_matlab(matlab_folder, "kspaceFirstOrder-OMP", tmp_path / "out.h5", env)
    assert "the CPU" in log
    assert "no GPU is usable" not in log


def test_the_cuda_name_never_falls_back_to_the_cpu(matlab_folder, tmp_path):
    line = matlab_line(matlab_folder, "kspaceFirstOrder-CUDA", CASE.input, tmp_path / "out.h5")
    done = subprocess.run(line, env=BARE, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "--backend gpu" in done.stderr
    assert not (tmp_path / "out.h5").exists()


@pytest.mark.gpu
def test_the_cuda_name_runs_on_a_gpu(sonotile, moved_prefix, tmp_path):
    folder = moved_prefix / "share/sonotile/matlab"
    env = sonotile.env
    assert "GPU 0" in check_matlab(folder, "kspaceFirstOrder-CUDA", tmp_path / "out.h5", env)


def test_a_link_in_k_waves_own_folder_works(matlab_folder, tmp_path):
    (tmp_path / "kspaceFirstOrder-OMP").symlink_to(matlab_folder / "kspaceFirstOrder-OMP")
    check_matlab(tmp_path, "kspaceFirstOrder-OMP", tmp_path / "out.h5")


def test_inherited_openmp_settings_pin_no_thread(moved_prefix, tmp_path):
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("there is only one processor")
    source = write_input(tmp_path / "in.h5", problem((64, 64, 64), steps=10**6))
    folder = moved_prefix / "share/sonotile/matlab"
    line = matlab_line(folder, "kspaceFirstOrder-OMP", source, tmp_path / "out.h5", "-t", "2")
    line[-1] = line[-1].replace("; ./", "; exec ./")  # The solver then has the shell's process ID.
    env = BARE | {"OMP_PLACES": "cores", "OMP_PROC_BIND": "SPREAD"}
    with subprocess.Popen(line, env=env, stdout=subprocess.DEVNULL) as run:
        try:
            while not any(tmp_path.glob("*.sonotile-partial")) or len(threads_of(run)) < 2:
                assert run.poll() is None
                time.sleep(0.02)
            masks = [os.sched_getaffinity(thread) for thread in threads_of(run)]
        finally:
            run.kill()
    assert masks == [allowed] * len(masks)


def threads_of(process):
    return [int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()]


def test_the_tarball_works_where_it_is_unpacked(tmp_path):
    require_build()
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "made")
    (tarball,) = (tmp_path / "made").glob("sonotile-*.tar.gz")
    call("tar", "-xf", tarball, "--strip-components=1", "-C", tmp_path)
    check_matlab(tmp_path / "share/sonotile/matlab", "kspaceFirstOrder-OMP", tmp_path / "out.h5")
    assert "ferry" in call(tmp_path / "bin/ferry", "--version", env=BARE)


def test_an_installed_binary_draws_a_file_with_the_package_beside_it(
    sonotile, moved_prefix, tmp_path
):
    env = {"PATH": Path(sys.executable).parent, "XDG_CACHE_HOME": sonotile.env["XDG_CACHE_HOME"]}
    call(moved_prefix / "bin/sonotile", "plot", CASE.input, "-o", tmp_path / "in.png", env=env)
    assert (tmp_path / "in.png").read_bytes().startswith(b"\x89PNG")


def test_the_licences_of_the_libraries_inside_come_along(moved_prefix, site_packages):
    if not Path("/etc/debian_version").exists():
        pytest.skip("other systems may keep the licences elsewhere")
    check_licences(moved_prefix / "share/doc/sonotile/licenses")
    check_licences(site_packages / "sonotile/licenses")


@pytest.mark.parametrize(
    ("root", "package", "binary", "matlab"),
    [
        ("site_packages", ".", "sonotile/bin/sonotile", "sonotile/matlab"),
        ("moved_prefix", "share/sonotile/python", "bin/sonotile", "share/sonotile/matlab"),
    ],
    ids=["wheel", "prefix"],
)
def test_the_package_names_its_files_and_runs_the_solver(
    request, root, package, binary, matlab, tmp_path
):
    root = request.getfixturevalue(root)
    env = BARE | {"PYTHONPATH": root / package}
    script = "import sonotile; print(sonotile.binary_path()); print(sonotile.matlab_folder())"
    script += "; sonotile.Simulation(sonotile.Grid(8, 1), sonotile.Medium(1))"
    paths = call(sys.executable, "-c", script, env=env).splitlines()
    assert paths == [str(root / binary), str(root / matlab)]
    files = ["-i", CASE.input, "-o", tmp_path / "out.h5"]
    call(sys.executable, "-m", "sonotile", *files, *CASE.flags, env=env)
    CASE.check(tmp_path / "out.h5")


@pytest.mark.parametrize("wheel", ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"])
def test_the_nvrtc_of_an_extra_is_found_without_activating_the_environment(wheel, tmp_path):
    site = stage_wheel(tmp_path / "site")
    # The emulated driver loads only what the emulated NVRTC compiles, so no other NVRTC will do.
    for folder, name in ((site / wheel, "libnvrtc.so.13"), (tmp_path / "driver", "libcuda.so.1")):
        folder.mkdir(parents=True)
        (folder / name).symlink_to(EMULATOR / name)
    env = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": tmp_path / "driver"}
    source = write_input(tmp_path / "in.h5", problem((8, 8)))
    launcher = site / "sonotile/matlab/kspaceFirstOrder-CUDA"
    assert "GPU 0" in call(launcher, "-i", source, "-o", tmp_path / "out.h5", env=env)
    script = "import sonotile as st; print(st.Simulation(st.Grid(8, 1), st.Medium(1)).hardware)"
    assert call(sys.executable, "-c", script, env=env | {"PYTHONPATH": site}).startswith("GPU 0")


def test_pip_gives_a_fresh_environment_both_commands(tmp_path):
    if not (wheel := os.environ.get("SONOTILE_TEST_WHEEL")):
        pytest.skip("SONOTILE_TEST_WHEEL names no wheel or git URL")
    commands = tmp_path / "venv/bin"
    call(sys.executable, "-m", "venv", commands.parent)
    call(commands / "pip", "install", "--no-compile", wheel)
    output = tmp_path / "out.h5"
    call(commands / "sonotile", "-i", CASE.input, "-o", output, *CASE.flags, env=BARE, cwd=tmp_path)
    CASE.check(output)
    assert "ferry" in call(commands / "ferry", "--version", env=BARE)
    call(commands / "sonotile", "plot", output, env=BARE | {"HOME": tmp_path})
    assert (tmp_path / "out.png").exists()
    example = REPOSITORY / "examples/therapy.py", "--small"
    assert "kPa" in call(commands / "python", *example, env=BARE | {"HOME": tmp_path}, cwd=tmp_path)
    # An exception passes from the library to the module, which may each hold a C++ runtime.
    script = "import sonotile\ntry: sonotile.Grid(0, 1)\nexcept ValueError as error: print(error)"
    assert "shape" in call(commands / "python", "-c", script, env=BARE)
