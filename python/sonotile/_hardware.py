"""The hardware options, from arguments and from the command line's variables."""

import os
import re
from typing import Any

from sonotile import _arguments as argument
from sonotile import _core

_NAMES = (
    "backend",
    "gpus",
    "slabs",
    "threads",
    "max_gpu_memory",
    "cpu_isa",
    "clusters",
    "kernel_cache",
    "transport",
    "decomposition",
    "overlap",
    "blocks",
    "send_early",
    "contexts",
)


def hardware_options(**given: Any) -> _core.HardwareOptions:
    """An argument beats its variable. `None` and a `backend` of "auto" count as not given."""
    if unknown := given.keys() - _NAMES:
        raise TypeError(f"there is no argument {min(unknown)!r}")
    given = dict.fromkeys(_NAMES) | given
    if given["backend"] == "auto":
        given["backend"] = None
    values = {name: _variable(name) if given[name] is None else given[name] for name in _NAMES}
    # As on the command line, the two variables yield to an argument that contradicts them.
    if given["gpus"] is None and values["backend"] == "cpu":
        values["gpus"] = None
    if given["backend"] is None and given["gpus"] is not None:
        values["backend"] = None

    def word(name: str, *words: str) -> str:
        return words[0 if values[name] is None else argument.choice(name, values[name], words)]

    options = _core.HardwareOptions()
    options.backend = _core.Backend[word("backend", "auto", "gpu", "cpu")]
    options.cpu_isa = _core.CpuIsa[word("cpu_isa", "auto", "generic", "avx2", "avx512")]
    options.clusters = word("clusters", "auto", "on", "off")
    options.transport = word("transport", "auto", "p2p", "ipc", "mpi", "nccl", "staged")
    options.local_decomposition = word("decomposition", "exact", "local") == "local"
    options.separate_contexts = word("contexts", "shared", "separate") == "separate"
    options.send_early = word("send_early", "auto", "on", "off")
    if values["blocks"] is not None:
        options.blocks = _blocks(values["blocks"])
    for name in ("slabs", "threads", "overlap"):
        if values[name] is not None:
            setattr(options, name, _count(name, values[name]))
    if (gpus := values["gpus"]) is not None:
        options.all_gpus = isinstance(gpus, str) and gpus == "all"
        if not options.all_gpus:
            listed = gpus.split(",") if isinstance(gpus, str) else argument.reals("gpus", gpus)
            options.gpus = [_count("gpus", gpu) for gpu in listed]
    if values["max_gpu_memory"] is not None:
        options.max_gpu_memory = _bytes(values["max_gpu_memory"])
    if (cache := values["kernel_cache"]) is not None:
        options.cache_kernels = cache != "off"
        options.kernel_cache = os.fsdecode(cache)
    return options


def communicator(comm: Any) -> int | None:
    """The handle of an mpi4py communicator."""
    if comm is not None and not (hasattr(comm, "py2f") and comm):
        raise TypeError(f"comm must be an mpi4py communicator, not {comm!r}")
    return None if comm is None else int(comm.py2f())


def _variable(name: str) -> str | None:
    if name == "threads":
        first = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
        return first if first.isdecimal() and int(first) > 0 else None
    return os.environ.get(f"SONOTILE_{name.upper()}") or None


def _count(name: str, value: Any) -> int:
    if isinstance(value, str):
        if not value.strip().isdecimal():
            raise ValueError(f"{name} has {value!r}, which is not a whole number")
        value = int(value)
    return argument.small_whole(name, value)


def _blocks(shape: Any) -> list[int]:
    parts = shape.lower().split("x") if isinstance(shape, str) else argument.reals("blocks", shape)
    if len(parts) != 2:
        raise ValueError(f"blocks is {shape!r}; it must be the parts along y and z, as in (2, 4)")
    return [_count("blocks", part) for part in parts]


def _bytes(size: Any) -> int:
    """As on the command line, a plain number is of MiB."""
    parts = re.fullmatch(r"(\d{1,12}(?:\.\d*)?)([KMGT]?)", str(size).strip().upper())
    if not parts:
        raise ValueError(f"max_gpu_memory is {size!r}; it must be a size, such as '512M' or '1.5G'")
    return min(2**62, int(float(parts[1]) * 1024 ** (1 + "KMGT".index(parts[2] or "M"))))
