"""Prints the reference of the Python interface, from its docstrings.

PYTHONPATH=build/python python tools/python_reference.py > docs/python-reference.md
"""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import sonotile

GROUPS = {
    "The grid and the medium": ("Grid", "Medium"),
    "Running": ("Simulation", "Result", "SteadyField", "DeviceArray"),
    "Sources": (
        "PressureSource",
        "VelocitySource",
        "StressSource",
        "InitialPressure",
        "tone_burst",
    ),
    "Elements and arrays": (
        *("Array", "Element", "Point", "Disc", "Rectangle", "Bowl", "Annulus", "Line", "Arc"),
    ),
    "Heat": ("heat", "Tissue", "Protocol", "HeatResult"),
    "Planning": ("plan",),
    "Exceptions": ("DivergenceError", "ConvergenceError", "SonotileWarning"),
    "The binary": ("binary_path", "matlab_folder", "use_in_k_wave_python"),
}


def call_of(name: str, function: Any) -> str:
    """Without `self` and the types."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}"


def text_of(item: Any) -> str:
    """The docstring, with its arguments or attributes as a list."""
    text = re.sub(r"^(Args|Attributes):\n", "", inspect.getdoc(item) or "", flags=re.MULTILINE)
    return re.sub(r"^ {4}(\w+):", r"- `\1`:", text, flags=re.MULTILINE).replace(
        "\n" + 8 * " ", "\n  "
    )


def blocks_of(name: str) -> Iterator[str]:
    item = getattr(sonotile, name)
    is_made_by_callers = name not in (
        "Result",
        "SteadyField",
        "HeatResult",
        "DeviceArray",
        "Element",
        *GROUPS["Exceptions"],
    )
    yield f"### {name}"
    if is_made_by_callers:
        yield f"    {call_of(name, item)}"
    yield text_of(item)
    members = {key: getattr(item, key) for key in vars(item) if not key.startswith("_")}
    methods = {
        key: member
        for key, member in members.items()
        if inspect.isroutine(member) and callable(member)
    }
    properties = [
        key for key, member in members.items() if hasattr(member, "__get__") and key not in methods
    ]
    if properties:
        rows = (f"| `{key}` | {' '.join(text_of(members[key]).split())} |" for key in properties)
        yield "\n".join(["| Property | Meaning |", "|---|---|", *rows])
    for key, method in methods.items():
        yield from (f"#### {name}.{key}", f"    {call_of(key, method)}", text_of(method))


if __name__ == "__main__":
    blocks = [
        "# Python reference",
        "`tools/python_reference.py` makes this page from the docstrings.",
    ]
    for title, names in GROUPS.items():
        blocks += [f"## {title}", *(block for name in names for block in blocks_of(name))]
    print("\n\n".join(blocks))
