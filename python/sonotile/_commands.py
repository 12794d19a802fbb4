"""The wheel's `sonotile` and `ferry` commands."""

import importlib
import os
import signal
import sys
from typing import NoReturn

from sonotile import _installed


def _become(name: str) -> NoReturn:
    """Replace this process, so that signals and the exit status are the program's own."""
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        program = _installed(f"bin/{name}")
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"{name}: error: {error}")


def sonotile() -> NoReturn:
    if sys.argv[1:2] in (["plot"], ["scaling"]):
        name = sys.argv[1]
        try:
            module = importlib.import_module(f"sonotile._{name}.command")  # It takes a second.
        except ModuleNotFoundError as error:
            sys.exit(
                f"sonotile: error: {name} needs h5py and matplotlib, but {sys.executable} has no "
                f"{error.name}; install them with pip"
            )
        sys.exit(module.main(sys.argv[2:]))
    if sys.argv[1:2] == ["plan"]:
        from sonotile._plan import command

        sys.exit(command.main(sys.argv[2:]))
    _become("sonotile")


def ferry() -> NoReturn:
    _become("ferry")
