"""Transcranial planning. Its libraries are optional, so they are imported at the first call."""

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from sonotile._errors import SonotileWarning


def plan(
    source: str | os.PathLike[str] | Mapping[str, Any],
    output: str | os.PathLike[str] | None = None,
    check: bool = False,
    *,
    log: Callable[[str], object] | None = None,
    **hardware: Any,
) -> dict[str, Any]:
    """Turns a scan, a transducer, targets and a protocol into maps and a safety report.

    This is [`sonotile plan`](planning.md), and gives what `report.json` holds. Bad input raises
    `ValueError`, and writes nothing. The hardware's options are those of `Simulation`.

    Args:
        source: The plan file, or a dictionary of its tables. The paths in a dictionary are relative
            to the working folder.
        output: The folder for the results. `None` takes `STEM_results`, beside `STEM.toml`.
        check: Solves nothing, and writes only the labels and `placement.html`. The result then has
            only `plan` and `warnings`.
        log: Is called with a line of text as each part ends.
    """
    try:
        from sonotile._plan.run import run
    except ImportError as error:
        raise ModuleNotFoundError(missing_library(error), name=error.name) from None
    report = run(source, output, check, log or (lambda _: None), hardware)
    for message in report["warnings"]:
        warnings.warn(message, SonotileWarning, stacklevel=2)
    return report


def missing_library(error: ImportError) -> str:
    if error.name == "sonotile":
        return "plan needs Sonotile's Python interface, which was not built for this Python"
    return (
        f"plan needs {error.name}, which this Python lacks; install the extra sonotile[plan], or "
        "run: pip install jinja2 matplotlib nibabel pydantic scipy tomli tqdm"
    )
