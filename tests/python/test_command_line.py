"""The command line, as k-Wave's wrappers and people use it."""

import os
import pty
import re
import subprocess

import h5py
import pytest

from harness import BINARY, REPOSITORY
from kwave_file import problem, read_datasets, write_input
from small_problem import STEPS, every_dataset


@pytest.fixture
def cpu(sonotile):
    return sonotile.on("cpu")


@pytest.fixture
def source(tmp_path):
    return write_input(tmp_path / "in.h5", every_dataset())


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.h5"


def results(path):
    data = read_datasets(path)
    return {n: v.shape for n, v in data.items() if re.fullmatch(r"(p|u[xyz])(_max|_final)?", n)}


@pytest.mark.parametrize("flag", ["-h", "--help", "--version"])
def test_help_and_version_exit_0_and_touch_nothing(sonotile, output, flag):
    output.write_text("an older result")
    done = sonotile.run("-o", output, flag)
    assert (done.returncode, done.stderr) == (0, "")
    assert "kspaceFirstOrder" in done.stdout
    assert output.exists()


def test_the_manual_has_every_flag_and_variable_of_the_help(sonotile):
    pattern = r"(?<![\w-])(?:--?[a-z]\w*|SONOTILE_\w+)"
    in_help = set(re.findall(pattern, sonotile.run("--help").stdout))
    assert {"-i", "--p_max_all", "SONOTILE_BACKEND"} <= in_help
    assert in_help <= set(re.findall(pattern, (REPOSITORY / "docs/usage.md").read_text()))


def test_the_binary_needs_no_hdf5_library():
    libraries = subprocess.run(["ldd", BINARY], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in libraries
    assert not re.search(r"lib(hdf5|curl|crypto|sz|aec|z\.)", libraries)


def test_pressure_is_recorded_only_by_default_or_on_request(cpu, source, output):
    assert results(cpu.solve(source, output, "--copy_sensor_mask")) == {"p": (1, STEPS, 4)}
    assert results(cpu.solve(source, output, "--p_max")) == {"p_max": (1, 1, 4)}


def test_benchmark_replaces_the_number_of_steps(cpu, source, output):
    data = read_datasets(cpu.solve(source, output, "--b=20", "-s15"))
    assert (data["Nt"].item(), data["t_index"].item(), data["p"].shape) == (20, 20, (1, 6, 4))


def test_empty_and_run_together_arguments_work(cpu, source, output):
    done = cpu.run("", "-s", "5-t", "12", "", "-t 1", "-o", output, "-pu", "-i", source)
    assert done.returncode == 0, done.stderr
    assert results(output) == dict.fromkeys(("p", "ux", "uy", "uz"), (1, 2, 4))


def test_a_warning_reaches_stdout_too_but_one_pipe_only_once(cpu, source, output):
    done = cpu.run("-i", source, "-o", output, "-s", 2.7)
    warning = "warning: -s is '2.7', which is read as 2"
    assert done.stderr.count(warning) == done.stdout.count(warning) == 1
    joined = subprocess.check_output(done.args, env=cpu.env, stderr=subprocess.STDOUT, text=True)
    assert joined.count(warning) == 1


def test_a_misspelt_variable_is_refused(cpu, source, output):
    error = cpu.with_env(SONOTILE_ALPHAMODE="no_dispersion").refuse(source, output)
    assert "SONOTILE_ALPHAMODE sets no option; write SONOTILE_ALPHA_MODE" in error


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (["--frobnicate"], [], "unknown flag '--frobnicate'"),
        ([], ["-mode"], "unknown flag '-m' in '-mode'"),
        (["--p_m"], [], "'--p_m' is ambiguous"),
        (["-s"], [], "-s is '-o'"),
        ([], ["\N{EN DASH}s", "2"], "type it again with a plain hyphen"),
        (["-s", "1,000"], [], "-s is '1,000'"),
        ([], ["-t"], "-t needs a value"),
        (["-c", "10"], [], "-c is '10'; it must be a whole number from 0 to 9"),
        (["-g", "0", "--backend", "cpu"], [], "-g asks for a GPU"),
        (["--checkpoint_interval", "5"], [], "--checkpoint_file"),
    ],
)
def test_a_refused_command_line_leaves_no_older_result(cpu, source, output, before, after, message):
    cpu.solve(source, output)
    done = cpu.run("-i", source, *before, "-o", output, *after, cwd=output.parent)
    assert done.returncode == 1
    assert message in done.stderr
    assert not output.exists()


def test_a_bad_variable_is_named_unless_a_flag_overrides_it(sonotile, source, output):
    confused = sonotile.with_env(SONOTILE_BACKEND="tpu")
    assert "SONOTILE_BACKEND is 'tpu'" in confused.refuse(source, output)
    confused.solve(source, output, "--backend", "cpu")


def test_a_verbose_log_names_the_compiler_of_a_gpus_kernels(solver, backend, source, output):
    log = solver.run("-i", source, "-o", output, "--verbose", 1).stdout
    named = re.search(r"Kernels come from NVRTC \d+\.\d+ \(.*libnvrtc.*\) for \w+_\d+", log)
    assert bool(named) == (backend != "cpu")


def test_stderr_never_fills_a_pipe(cpu, source, output):
    done = cpu.run("-i", source, "-o", output, "--" + "\x01" * 100000)
    assert done.returncode == 1
    assert len(done.stderr.encode()) < 32768
    assert "unknown flag" in done.stderr.splitlines()[-1]


def test_a_closed_stdout_pipe_does_not_stop_the_run(cpu, source, output):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([BINARY, "-i", source, "-o", output], env=cpu.env, stdout=writer, check=True)
    os.close(writer)
    assert results(output) == {"p": (1, STEPS, 4)}


def test_the_log_does_not_land_in_the_result_when_streams_are_closed(cpu, source, output):
    command = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", BINARY, "-i", source, "-o", output]
    subprocess.run(command, env=cpu.env, check=True)
    assert b" left\n" not in output.read_bytes()
    with h5py.File(output) as file:
        assert file.attrs["file_type"] == b"output"


def test_progress_is_plain_lines_in_a_pipe(cpu, tmp_path, output):
    source = write_input(tmp_path / "long.h5", problem((8, 8), steps=1000))
    log = cpu.run("-i", source, "-o", output, "-r", 25).stdout
    assert 1 <= len(re.findall(r"%  step \d+ of 1000, .* left\n", log)) <= 4
    assert "\x1b" not in log


def test_progress_is_a_bar_on_a_terminal(cpu, source, output):
    screen, terminal = pty.openpty()
    subprocess.run([BINARY, "-i", source, "-o", output], env=cpu.env, stdout=terminal, check=True)
    shown = b""
    os.write(terminal, b"<end>")
    while not shown.endswith(b"<end>"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert re.search(rb"\[[#.]+\] +\d+%  step \d+ of 6, [^\n]* left\r", shown)
