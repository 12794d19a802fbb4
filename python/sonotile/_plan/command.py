"""`sonotile plan`."""

import argparse
import functools
import logging
import signal
import sys
from pathlib import Path
from typing import NoReturn

from sonotile._plan import missing_library

_HARDWARE = (
    *("backend", "gpus", "slabs", "max_gpu_memory", "cpu_isa", "clusters", "kernel_cache"),
    *("transport", "decomposition", "overlap", "contexts"),
)


def _tell(level: str, message: object) -> None:
    """Writes one line, whatever characters a user's text holds."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(message))
    print(f"sonotile: {level}: {text}", file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _tell("error", f"{message}; see sonotile plan --help")
        sys.exit(1)


def _parser() -> _Parser:
    parser = _Parser(
        prog="sonotile plan",
        description="Turn a scan, a transducer, targets and a protocol into maps and a safety "
        "report. This is research software, and not a medical device.",
        allow_abbrev=False,
    )
    parser.add_argument("plan", type=Path, metavar="PLAN.toml")
    parser.add_argument("-o", type=Path, metavar="DIR", help="default: PLAN_results")
    parser.add_argument("--check", action="store_true", help="show the placement; solve nothing")
    hardware = parser.add_argument_group("hardware, as in sonotile --help")
    hardware.add_argument("-g", dest="gpus", metavar="DEVICE")
    hardware.add_argument("-t", dest="threads", metavar="THREADS")
    for name in _HARDWARE:
        hardware.add_argument(f"--{name}")
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    hardware = {name: getattr(options, name) for name in (*_HARDWARE, "threads")}
    hardware["backend"] = hardware["backend"] or "auto"
    # nibabel logs a damaged header before it raises, which would say the same twice.
    logging.getLogger("nibabel.global").disabled = True
    try:
        from sonotile._plan.run import run
    except ImportError as error:
        _tell("error", missing_library(error))
        return 1
    log = functools.partial(print, flush=True)
    try:
        report = run(options.plan, options.o, options.check, log, hardware)
    except (OSError, ValueError, MemoryError, RuntimeError) as error:
        _tell("error", str(error) or "out of host memory")
        return 1
    except KeyboardInterrupt:
        _tell("error", "interrupted")
        return 128 + signal.SIGINT
    for warning in report["warnings"]:
        _tell("warning", warning)
    return 0
