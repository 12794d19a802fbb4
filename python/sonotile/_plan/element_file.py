"""Reads a CSV file of elements."""

import csv
import io
import math
from pathlib import Path

import numpy as np

from sonotile._plan.element_checks import first_overlap
from sonotile._plan.elements import Disc, Rectangle
from sonotile._plan.plan_file import quoted, read_text
from sonotile._plan.schema import MOST_ELEMENTS
from sonotile._plan.volumes import unit

LARGEST_CSV_MB = 10
SMALLEST_ELEMENT_MM = 0.1
_PLACE = ("x_mm", "y_mm", "z_mm", "nx", "ny", "nz")
_SIZES = (("diameter_mm",), ("width_mm", "height_mm"))


def read_elements(path: Path) -> list[Disc | Rectangle]:
    reader = csv.reader(io.StringIO(read_text(path, LARGEST_CSV_MB)), skipinitialspace=True)
    header: list[str] = []
    elements: list[Disc | Rectangle] = []
    rows = []
    try:
        for row in reader:
            fields = [field.strip() for field in row]
            if not any(fields):
                continue
            try:
                if header:
                    elements.append(_element(header, fields))
                    rows.append(reader.line_num)
                else:
                    header = _header(fields)
            except ValueError as error:
                text = quoted(",".join(row))
                raise ValueError(f"row {reader.line_num}, {text}, {error}") from None
            if len(elements) > MOST_ELEMENTS:
                raise ValueError(f"is too large: it has over {MOST_ELEMENTS:,} elements")
    except csv.Error as error:
        raise ValueError(f"row {reader.line_num} is not CSV: {error}") from None
    if not elements:
        raise ValueError("has no elements; expected a header, and a row for each")
    if pair := first_overlap(elements):
        one, other = sorted(pair)
        apart = math.dist(elements[one].centre, elements[other].centre)
        raise ValueError(
            f"the elements of rows {rows[one]} and {rows[other]} overlap, with centres {apart:.3g} "
            "mm apart; expected each element once, side by side, with all lengths in mm"
        )
    return elements


def _header(fields: list[str]) -> list[str]:
    names = [field.lower() for field in fields]
    if not any(sorted(names) == sorted(_PLACE + sizes) for sizes in _SIZES):
        raise ValueError(
            f"is not the header; expected {','.join(_PLACE)} and either diameter_mm or "
            "width_mm,height_mm, with commas between them"
        )
    return names


def _element(header: list[str], fields: list[str]) -> Disc | Rectangle:
    if len(fields) != len(header):
        raise ValueError(
            f"has {len(fields)} fields; expected {len(header)}, with commas between them and "
            "points in decimals"
        )
    values = {name: _number(name, text) for name, text in zip(header, fields, strict=True)}
    centre, direction = np.reshape([values.pop(name) for name in _PLACE], (2, 3))
    if not direction.any():
        raise ValueError("has a normal of no length; expected the direction that it faces")
    for name, size in values.items():
        if size <= 0:
            raise ValueError(f"has {size:g} for {name}, which must be positive")
        if size < SMALLEST_ELEMENT_MM:
            raise ValueError(
                f"has {size:g} for {name}, which must be at least {SMALLEST_ELEMENT_MM}, in mm"
            )
    normal = unit(direction)
    if "diameter_mm" in values:
        return Disc(centre, normal, values["diameter_mm"])
    if math.hypot(normal[0], normal[2]) < 1e-6:
        raise ValueError("faces along y, which leaves its height no direction")
    return Rectangle(centre, normal, values["width_mm"], values["height_mm"])


def _number(name: str, text: str) -> float:
    try:
        if abs(number := float(text)) < 1e12:
            return number
    except ValueError:
        pass
    raise ValueError(f"has {quoted(text)} for {name}; expected a finite number, such as -12.5")
