"""The tables of a plan, with their defaults and the rules that need no other file."""

import itertools
import math
import unicodedata
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from sonotile._plan.folder import MANIFEST, RESULT_FILES

MOST_TARGETS = 100
MOST_ELEMENTS = 10_000
MOST_PULSES = 10**9
LONGEST_PROTOCOL_S = 24 * 3600
LONGEST_NAME_BYTES = 100
# Times that differ by less than this share are equal, so that 3 * 0.1 s fits into 0.3 s.
TIME_ROUNDING = 1e-9
# From fat to metal. Only air may be lighter.
DENSITIES_KG_M3 = 500, 25_000


class BrokenRule(ValueError):
    """A rule between the keys of a table. The message follows the name of `key`."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def _rule(holds: Any, demand: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(demand)
        return value

    return AfterValidator(check)


def _between(low: float, high: float, unit: str, or_zero: bool = False) -> AfterValidator:
    """A range that holds any material in a head, and leaves out its value in other units."""
    return _rule(
        lambda value: low <= value <= high or (or_zero and value == 0),
        f"must be between {low:g} and {high:g}{' or be 0' if or_zero else ''}, in {unit}",
    )


def _as_whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_folder_name(name: str) -> bool:
    return (
        name not in ("", ".", "..")
        and len(name.encode()) <= LONGEST_NAME_BYTES
        and name.casefold() not in (*RESULT_FILES, MANIFEST)
        and not any(c in "/\\" or unicodedata.category(c) == "Cc" for c in name)
    )


def _is_phases(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(
            type(v) is not bool and isinstance(v, int | float) and abs(v) < 1e9 for v in value
        )
    return isinstance(value, str) and value in ("geometric", "time_reversal")


_positive = _rule(lambda value: value > 0, "must be positive")
# Larger numbers mean nothing here, and their squares would overflow in float32.
_moderate = _rule(lambda value: abs(value) <= 1e12, "is too large")
Number = Annotated[float, Field(strict=True, allow_inf_nan=False), _moderate]
Positive = Annotated[Number, _positive]
NotNegative = Annotated[Number, _rule(lambda value: value >= 0, "must be positive or 0")]
Whole = Annotated[int, Field(strict=True), BeforeValidator(_as_whole), _moderate]
Pair = Annotated[list[Number], _rule(lambda values: len(values) == 2, "must have 2 values")]
Vector = Annotated[list[Number], _rule(lambda values: len(values) == 3, "must have 3 values")]
Direction = Annotated[Vector, _rule(any, "must have a length")]
Kind = Literal["water", "air", "skin", "brain", "skull"]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Scan(Table):
    ct: str | None = None
    labels: str | None = None
    mapping: Literal["kplan", "bric", "webb"] = "kplan"
    skull_hu: Positive = 300.0
    hu_max: Positive = 2000.0
    hu_density: list[Pair] = [[-990, 1.2], [60, 1060], [1000, 1530], [1950, 2150]]
    transform: Literal["sform", "qform"] | None = None

    @model_validator(mode="after")
    def _check(self) -> "Scan":
        if self.ct is None and self.labels is None:
            raise BrokenRule("ct", "is missing; a scan needs ct, labels or both")
        if self.hu_max <= self.skull_hu:
            raise BrokenRule("skull_hu", f"is {self.skull_hu:g}; it must be under hu_max")
        rows = self.hu_density
        if len(rows) < 2 or any(a[0] >= b[0] for a, b in itertools.pairwise(rows)):
            raise BrokenRule("hu_density", f"is {rows}; it needs two rows or more, by rising HU")
        if min(density for _, density in rows) <= 0:
            raise BrokenRule("hu_density", f"is {rows}; each density must be positive")
        inner = [hu for hu, _ in rows if self.skull_hu < hu < self.hu_max]
        bone = np.interp([self.skull_hu, *inner, self.hu_max], *np.transpose(rows))
        low, high = DENSITIES_KG_M3
        if bone.min() < low or bone.max() > high:
            raise BrokenRule(
                "hu_density",
                f"is {rows}; the density of bone must be between {low} and {high}, in kg/m³",
            )
        return self


class TissueChanges(Table):
    kind: Kind | None = None
    labels: list[Whole] | None = None
    absorbed_fraction: (
        Annotated[Number, _rule(lambda share: 0 <= share <= 1, "must be between 0 and 1")] | None
    ) = None
    sound_speed_m_s: Annotated[Positive, _between(300, 12_000, "m/s")] | None = None
    density_kg_m3: Positive | None = None  # Its range depends on the kind.
    alpha_db_cm_mhz: Annotated[NotNegative, _between(0, 100, "dB/cm at 1 MHz")] | None = None
    alpha_power: (
        Annotated[Number, _rule(lambda power: 0 <= power <= 3, "must be between 0 and 3")] | None
    ) = None
    conductivity_w_m_k: (
        Annotated[NotNegative, _between(0.01, 100, "W/(m K)", or_zero=True)] | None
    ) = None
    specific_heat_j_kg_k: Annotated[Positive, _between(100, 10_000, "J/(kg K)")] | None = None
    perfusion_ml_min_kg: (
        Annotated[NotNegative, _between(1, 10_000, "mL/(min kg)", or_zero=True)] | None
    ) = None


class Transducer(Table):
    type: Literal["bowl", "annular", "elements"]
    curvature_radius_mm: Annotated[float, Field(strict=True), _positive] | None = None
    diameter_mm: Positive | None = None
    diameters_mm: list[Pair] | None = None
    csv: str | None = None

    @property
    def rings_mm(self) -> list[list[float]]:
        """The inner and outer diameters of a bowl or of an annular array."""
        return [[0, self.diameter_mm]] if self.diameter_mm else self.diameters_mm or []

    @model_validator(mode="after")
    def _check(self) -> "Transducer":
        needed = {
            "bowl": ["diameter_mm", "curvature_radius_mm"],
            "annular": ["diameters_mm", "curvature_radius_mm"],
            "elements": ["csv"],
        }[self.type]
        given = self.model_dump(exclude_none=True, exclude={"type"})
        if stray := given.keys() - needed:
            raise BrokenRule(min(stray), f"is an unknown key for the type {self.type!r}")
        if absent := [key for key in needed if key not in given]:
            raise BrokenRule(absent[0], "is missing")
        if self.curvature_radius_mm is not None:
            self._check_rings(needed[0], 2 * self.curvature_radius_mm)
        return self

    def _check_rings(self, key: str, sphere: float) -> None:
        rings = sorted(self.rings_mm)
        if not rings:
            raise BrokenRule(key, "is empty")
        if len(rings) > MOST_ELEMENTS:
            raise BrokenRule(key, f"is too large: {len(rings)} rings, of at most {MOST_ELEMENTS}")
        for inner, outer in rings:
            if not 0 <= inner < outer:
                raise BrokenRule(
                    key, f"has [{inner:g}, {outer:g}]; a ring's width must be positive, from 0 out"
                )
            if outer > sphere:
                raise BrokenRule(key, f"has {outer:g}, which exceeds its sphere's {sphere:g} mm")
        for first, second in itertools.pairwise(rings):
            if second[0] < first[1]:
                raise BrokenRule(key, f"has {first} and {second}, which overlap")


class Drive(Table):
    frequency_hz: Annotated[
        Positive, _rule(lambda f: 50e3 <= f <= 10e6, "must be between 50e3 and 10e6, in Hz")
    ]
    surface_pressure_pa: Positive | None = None
    free_field_pressure_pa: Positive | None = None
    free_field_isppa_w_cm2: Positive | None = None
    phases: Annotated[
        Any, _rule(_is_phases, "must be 'geometric', 'time_reversal' or a list of degrees")
    ] = "geometric"
    weights: Annotated[list[Number], _rule(any, "must have a value that is not 0")] | None = None

    @model_validator(mode="after")
    def _check(self) -> "Drive":
        levels = ("surface_pressure_pa", "free_field_pressure_pa", "free_field_isppa_w_cm2")
        if sum(getattr(self, key) is not None for key in levels) != 1:
            raise BrokenRule("", f"needs exactly one of {', '.join(levels)}")
        return self


class Protocol(Table):
    pulse_duration_s: Positive
    pulse_interval_s: Positive
    train_duration_s: Positive
    repeats: Annotated[Whole, _positive] = 1
    train_interval_s: Positive | None = None
    cooling_s: NotNegative = 60.0

    @property
    def pulses(self) -> int:
        """In one train."""
        share = self.train_duration_s / self.pulse_interval_s
        return max(1, math.floor(share * (1 + TIME_ROUNDING / 10) + 0.5))

    @property
    def duty_cycle(self) -> float:
        return self.pulse_duration_s / self.pulse_interval_s

    @property
    def train_s(self) -> float:
        """The length of a train, once it is rounded to whole pulses."""
        return self.pulses * self.pulse_interval_s

    @property
    def period_s(self) -> float:
        """From the start of one train to that of the next."""
        return self.train_interval_s or self.train_s

    @property
    def total_s(self) -> float:
        return (self.repeats - 1) * self.period_s + self.train_s + self.cooling_s

    @model_validator(mode="after")
    def _check(self) -> "Protocol":
        on, interval = self.pulse_duration_s, self.pulse_interval_s
        if on > interval:
            raise BrokenRule(
                "pulse_duration_s", f"is {on:g}, which exceeds pulse_interval_s, {interval:g}"
            )
        if self.train_duration_s > 2 * MOST_PULSES * interval or (
            self.pulses * self.repeats > MOST_PULSES
        ):
            count = self.repeats * self.train_duration_s / interval
            raise BrokenRule("", f"is too large: {count:.4g} pulses, of at most {MOST_PULSES:,}")
        train = max(self.train_duration_s, self.train_s - interval + on)
        if self.train_interval_s and train > self.train_interval_s * (1 + TIME_ROUNDING):
            raise BrokenRule(
                "train_duration_s",
                f"gives a train of {train:g} s, which exceeds train_interval_s, {self.period_s:g}",
            )
        if self.total_s > LONGEST_PROTOCOL_S:
            raise BrokenRule("", f"is too large: it lasts {self.total_s:g} s, of at most 24 hours")
        return self


class Grid(Table):
    points_per_wavelength: (
        Annotated[Number, _rule(lambda n: n >= 3, "must be at least 3")] | None
    ) = None
    margin_mm: Positive | None = None
    beyond_mm: Positive | None = None


class Target(Table):
    name: Annotated[str, _rule(_is_folder_name, "cannot be a folder name")]
    position_mm: Vector
    target_mm: Vector
    axis: Direction | None = None
    x_direction: Direction | None = None
    drive: Drive | None = None
    protocol: Protocol | None = None


class Plan(Table):
    scan: Scan | None = None
    tissues: dict[str, TissueChanges] = {}
    transducer: Transducer
    drive: Drive | None = None
    protocol: Protocol | None = None
    grid: Grid = Grid()
    targets: list[Target]

    @model_validator(mode="before")
    @classmethod
    def _count_targets(cls, tables: Any) -> Any:
        targets = tables.get("targets")
        if isinstance(targets, list | tuple) and (count := len(targets)) > MOST_TARGETS:
            raise BrokenRule("targets", f"is too large: {count} targets, of at most {MOST_TARGETS}")
        return tables

    @model_validator(mode="after")
    def _check(self) -> "Plan":
        if not self.targets:
            raise BrokenRule("targets", "is empty; a target is missing")
        seen = set()
        for number, target in enumerate(self.targets):
            # File systems that ignore case also take an accent as one character or as two.
            name = unicodedata.normalize("NFD", target.name).casefold()
            if name in seen:
                raise BrokenRule(
                    f"targets[{number}].name", f"is {target.name!r}, which is used twice"
                )
            seen.add(name)
            if not (target.drive or self.drive):
                raise BrokenRule("drive", "is missing")
        return self
