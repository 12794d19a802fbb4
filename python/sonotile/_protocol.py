"""When, and how strongly, a tissue is heated."""

import math
from typing import Any

import numpy as np

from sonotile import _arguments as argument
from sonotile import _core


class Protocol:
    """Segments of equal steps, which run in order. A single value serves every segment.

    Args:
        steps: How many steps each segment makes.
        dt: Their length, in seconds.
        Q_scale: What multiplies the segment's map of heat. 0 lets the tissue cool.
        Q_index: Which of the maps heats the segment, from 0. `None` takes the first.
        repeats: Rows of (first, last, count): the segments from `first` to `last`, counted from 0
            and with both ends, run `count` times in all. Rows may lie within each other.

    Attributes:
        duration: Of the whole run, in seconds.
    """

    def __init__(
        self, steps: Any, dt: Any, Q_scale: Any, Q_index: Any = None, repeats: Any = None
    ) -> None:
        columns: dict[str, list[Any]] = {
            "steps": argument.wholes("steps", steps),
            "dt": argument.reals("dt", dt),
            "Q_scale": argument.reals("Q_scale", Q_scale),
            "Q_index": [0] if Q_index is None else argument.wholes("Q_index", Q_index),
        }
        longest = max(columns, key=lambda name: len(columns[name]))
        count = len(columns[longest])
        for name, values in columns.items():
            if len(values) not in (1, count):
                raise ValueError(f"{name} has {len(values)} values, but {longest} has {count}")
        self._core = _core.Protocol()
        filled = (values * (count // len(values)) for values in columns.values())
        for segment in zip(*filled, strict=True):
            self._core.add_segment(*segment)
        rows = argument.host_array("repeats", [] if repeats is None else repeats)
        if rows.size and rows.shape[-1:] != (3,):
            raise ValueError(f"repeats has the shape {rows.shape}; a row is (first, last, count)")
        self._core.repeats = [argument.wholes("repeats", row) for row in np.reshape(rows, (-1, 3))]
        self.duration = self._core.duration()

    @classmethod
    def pulses(
        cls, duration: float, interval: float, count: int, cooling: float = 0.0
    ) -> "Protocol":
        """A train of `count` pulses, and then `cooling` seconds.

        Each pulse lasts `duration` seconds, and `interval` runs from the start of one to the next.
        Pulses, pauses and the cooling take steps of at most 1 s, which `heat` cuts as they need.
        """
        on, period = argument.real("duration", duration), argument.real("interval", interval)
        pulses, rest = argument.whole("count", count), argument.real("cooling", cooling)
        if not 0 < on <= period < math.inf:
            raise ValueError(
                f"duration is {on}; it must be positive, and at most interval {period}"
            )
        if pulses < 1:
            raise ValueError(f"count is {pulses}; it must be at least 1")
        if not 0 <= rest < math.inf:
            raise ValueError(f"cooling is {rest}; it must be finite and not negative")
        segments = _span(on, 1) + _span(period - on, 0)
        train = (0, len(segments) - 1, pulses)
        segments += _span(rest, 0)
        steps, dt, scales = zip(*segments, strict=True)
        return cls(steps, dt, scales, repeats=[train])


def _span(seconds: float, scale: float) -> list[tuple[int, float, float]]:
    """The segment that lasts so long, or none for no time."""
    # The rounding of a difference must not add a step.
    steps = math.ceil(seconds * (1 - 1e-9))
    return [(steps, seconds / steps, scale)] if steps else []
