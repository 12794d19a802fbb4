"""Runs the user's command, and reads what its output says."""

import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray


class RunError(Exception):
    """The command failed, or did not do what it was meant to."""


@dataclass(frozen=True)
class Timing:
    ms_per_step: float
    waiting_ms: float
    predicted_ms: float | None
    """The solver's model, with the rates that it measured. Only split runs on GPUs have one."""
    transport: str
    decomposition: str


def _solve(command: str, count: int, source: Path, *flags: str) -> tuple[Path, dict[str, str]]:
    output = source.with_name("output.h5")
    words = [word.replace("{n}", str(count)) for word in shlex.split(command)]
    words += ["-i", str(source), "-o", str(output), *flags]
    if not shutil.which(words[0]):
        raise RunError(f"{words[0]} is no program; the command is not given to a shell")
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise RunError(f"{shlex.join(words)} failed: {done.stderr.strip()[-2000:]}")
    with h5py.File(output) as file:
        text = {name: value.decode() for name, value in file.attrs.items()}
    if f" {count} slab" not in text["decomposition"]:
        raise RunError(
            f"{shlex.join(words)} was to use {count} slabs, but ran {text['decomposition']}"
        )
    return output, text


def final_pressure(command: str, count: int, source: Path) -> tuple[NDArray[np.float32], bool]:
    """Also says whether the split was exact."""
    output, text = _solve(command, count, source, "--p_final")
    with h5py.File(output) as file:
        return np.asarray(file["p_final"]), text["decomposition"].startswith("exact")


def time_steps(command: str, count: int, source: Path, steps: int) -> Timing:
    _, text = _solve(command, count, source)

    def ms(name: str) -> float:
        return 1e3 * float(text[name].strip().rstrip("s"))

    # k-Wave's own attribute for the loop is rounded to 10 ms.
    if (loop := ms("computing_time") + ms("waiting_time")) == 0:
        raise RunError("the run was too short to time; give more --steps")
    predicted = ms("predicted_step_time") if "predicted_step_time" in text else None
    return Timing(
        loop / steps,
        ms("waiting_time") / steps,
        predicted,
        text["transport"],
        text["decomposition"],
    )
