"""Reads a plan, and words its mistakes."""

import difflib
import reprlib
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli
from pydantic import ValidationError

from sonotile._plan.schema import BrokenRule, Plan, Table

LARGEST_PLAN_MB = 1

_DEMANDS = {
    "float_type": "must be a number",
    "finite_number": "must be finite",
    "int_type": "must be a whole number",
    "string_type": "must be text in quotes",
    "list_type": "must be a list",
    "model_type": "must be a table",
    "dict_type": "must be a table",
}
_brief = reprlib.Repr()
_brief.maxstring = 160


def quoted(value: Any) -> str:
    return _brief.repr(value)


def file_size(path: Path) -> int:
    try:
        status = path.stat()
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("is not a file")
    return status.st_size


def read_text(path: Path, most_mb: int) -> str:
    if (size := file_size(path)) > most_mb * 2**20:
        raise ValueError(f"is too large: {size:,} bytes, of at most {most_mb} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        text = error.object[max(0, error.start - 20) : error.end + 20]
        raise ValueError(f"line {line} has {text!r}; save the file as UTF-8 text") from None


def read_tables(path: Path) -> dict[str, Any]:
    text = read_text(path, LARGEST_PLAN_MB)
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip()
        raise ValueError(f"line {error.lineno}, {quoted(line)}, is not TOML: {error}") from None


def validate(tables: Mapping[str, Any]) -> Plan:
    try:
        return Plan.model_validate(dict(tables))
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the better clue.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise ValueError(_describe(first)) from None


def _describe(error: Mapping[str, Any]) -> str:
    cause = error.get("ctx", {}).get("error")
    parts = (*error["loc"], cause.key if isinstance(cause, BrokenRule) else "")
    key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts if p != "")[1:]
    if error["type"] == "extra_forbidden":
        typed = str(error["loc"][-1])
        known = {name for table in Table.__subclasses__() for name in table.model_fields}
        if typed in known:
            return f"unknown key {key!r}; it belongs in another table"
        near = difflib.get_close_matches(typed.lower(), sorted(known), n=1)
        return f"unknown key {key!r}" + (f"; is it {near[0]!r}?" if near else "")
    if error["type"] == "missing":
        return f"{key!r} is missing"
    if isinstance(cause, BrokenRule):
        return f"{key!r} {cause}"
    demand = cause or _DEMANDS.get(error["type"]) or error["msg"].replace("Input should", "must")
    return f"{key!r} is {quoted(error['input'])}; it {demand}"
