"""Puts Sonotile's functions in the place of k-wave-python's."""

import importlib
import importlib.util
import logging
import sys
import urllib.request
from types import ModuleType
from typing import Any, NoReturn

_MODULES = (
    "kwave.kspaceFirstOrder",
    "kwave.kspaceFirstOrder2D",
    "kwave.kspaceFirstOrder3D",
    "kwave.kspaceFirstOrderAS",
    "kwave.utils.kwave_array",
)


def _no_download(*_: Any, **__: Any) -> NoReturn:
    raise TimeoutError


def _import_without_binaries() -> None:
    """Its first import downloads k-Wave's binaries, and carries on only if that times out."""
    retrieve, level = urllib.request.urlretrieve, logging.root.manager.disable
    urllib.request.urlretrieve = _no_download
    logging.disable(logging.WARNING)
    try:
        vars(importlib.import_module("kwave"))["urlretrieve"] = retrieve
    finally:
        urllib.request.urlretrieve = retrieve
        logging.disable(level)


def activate() -> None:
    """Makes k-wave-python's solver functions and `kWaveArray` Sonotile's, in this whole process.

    That includes modules which have already imported them. No file is changed.
    """
    _import_without_binaries()
    ours = importlib.import_module("sonotile.kwave")
    replacements = {}
    for module in map(importlib.import_module, filter(importlib.util.find_spec, _MODULES)):
        for name in set(ours.__all__) & set(vars(module)):
            replacements[name] = (getattr(module, name), getattr(ours, name))
    # By identity, since a module may have imported them under other names.
    by_identity = {id(theirs): own for theirs, own in replacements.values()}
    for name, module in list(sys.modules.items()):
        if isinstance(module, ModuleType) and not name.startswith("sonotile."):
            members = vars(module)
            for key in [key for key, value in members.items() if id(value) in by_identity]:
                members[key] = by_identity[id(members[key])]
