"""Fills the templates of the HTML pages."""

import base64
import math
from collections.abc import Iterable
from typing import Any

import jinja2

import sonotile as st
from sonotile._plan import verdict
from sonotile._plan.heating import MOST_DRAWN_PULSES

DISCLAIMER = "This is a research simulation. Sonotile is not a medical device."


def _number(value: float | None, unit: str = "", scale: float = 1, digits: int = 3) -> str:
    """A value that was not computed is a dash."""
    if value is None:
        return "–"
    value *= scale
    if 1e-4 <= abs(value) < 1e7:
        text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    else:
        text = f"{value:.{digits}g}"
    return f"{text}\N{NO-BREAK SPACE}{unit}" if unit else text


def _numbers(values: Iterable[float], between: str = ", ", decimals: int = 1) -> str:
    return between.join(f"{round(value, decimals) + 0:g}" for value in values)


def render(name: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sonotile._plan"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _number,
        "numbers": _numbers,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    environment.globals |= {
        "disclaimer": DISCLAIMER,
        "version": st.__version__,
        "levels": verdict,
        "most_drawn_pulses": MOST_DRAWN_PULSES,
    }
    return environment.get_template(name).render(values)
