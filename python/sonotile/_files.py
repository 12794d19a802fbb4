"""Files that the package writes."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonotile import _core

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Gives a new file to write, which takes the place of `path` only once it is complete."""
    target = Path(path).resolve()
    pending = target.with_name(f"{target.name}.{secrets.token_hex(4)}.pending{target.suffix}")
    if target.exists() and not (target.is_file() and target.stat().st_mode & 0o222):
        raise PermissionError(f"{path} is read-only or not a file, so it is not replaced")
    pending.touch(exist_ok=False)
    try:
        if target.exists():
            shutil.copymode(target, pending)
        yield pending
        pending.replace(target)
    finally:
        pending.unlink(missing_ok=True)


def write_k_wave_input(
    path: FilePath, simulation: _core.Simulation, shot: _core.Shot, alpha_mode: str
) -> list[str]:
    """Gives the flags that record the shot's results."""
    import h5py

    header = {
        "file_type": "input",
        "major_version": "1",
        "minor_version": "2",
        "created_by": "Sonotile",
        "creation_date": str(np.datetime64("now")),
        "file_description": "A problem from Sonotile's Python interface",
    }
    if alpha_mode != "checked":
        header["alpha_mode"] = alpha_mode
    with replacing(path) as pending, h5py.File(pending, "w") as file:

        def write(name: str, shape: list[int], values: NDArray[Any]) -> None:
            whole = values.dtype.kind == "i"
            dataset = file.create_dataset(name, shape, "<u8" if whole else "<f4", values)
            dataset.attrs["data_type"] = np.bytes_("long" if whole else "float")
            dataset.attrs["domain_type"] = np.bytes_("real")

        file.attrs.update({name: np.bytes_(text) for name, text in header.items()})
        return simulation.describe_input(shot, write).split()
