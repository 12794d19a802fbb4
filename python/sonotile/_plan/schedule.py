"""Turns protocols into the segments of a heat run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import sonotile as st
from sonotile._plan.schema import TIME_ROUNDING, Protocol

LONGEST_STEP_S = 1.0
# A longer span is a repeated step, which the solver can jump over.
MOST_PLAIN_STEPS = 200


@dataclass
class Schedule:
    """Rows of (steps, dt, scale, map) and of (first, last, count), as `st.Protocol` takes them."""

    segments: list[tuple[int, float, float, int]] = field(default_factory=list)
    repeats: list[tuple[int, int, int]] = field(default_factory=list)

    def span(self, seconds: float, scale: float, source: int) -> None:
        if seconds <= 0:
            return
        steps = math.ceil(seconds / LONGEST_STEP_S)
        if steps <= MOST_PLAIN_STEPS:
            self.segments.append((steps, seconds / steps, scale, source))
        else:
            self.repeat(steps, lambda: self.segments.append((1, seconds / steps, scale, source)))

    def repeat(self, count: int, add: Callable[[], object]) -> None:
        if count > 0:
            first = len(self.segments)
            add()
            if count > 1:
                self.repeats.append((first, len(self.segments) - 1, count))

    def protocol(self) -> "st.Protocol":
        steps, dt, scales, sources = zip(*self.segments, strict=True)
        return st.Protocol(steps, dt, scales, sources, self.repeats)


def _add_trains(schedule: Schedule, protocol: Protocol, source: int, averaged: bool) -> None:
    on, interval = protocol.pulse_duration_s, protocol.pulse_interval_s
    is_continuous = averaged or interval - on <= TIME_ROUNDING * interval

    def pulse(pause: float) -> None:
        schedule.span(on, 1, source)
        schedule.span(pause, 0, source)

    def train(pulses: int) -> None:
        if is_continuous:
            schedule.span(pulses * interval, protocol.duty_cycle, source)
        else:
            schedule.repeat(pulses, lambda: pulse(interval - on))

    def train_and_pause() -> None:
        if pause > 0:
            train(protocol.pulses)
            schedule.span(pause, 0, source)
        else:  # Rounding has added a pulse, whose interval the next train cuts short.
            train(protocol.pulses - 1)
            pulse(interval - on + pause)

    pause = protocol.period_s - protocol.train_s
    if abs(pause) <= TIME_ROUNDING * protocol.period_s:
        train(protocol.pulses * protocol.repeats)
    else:
        schedule.repeat(protocol.repeats - 1, train_and_pause)
        train(protocol.pulses)


def schedule_of(protocols: Sequence[Protocol], most_pulses: float = math.inf) -> Schedule:
    """Protocol i heats with map i. One with over `most_pulses` heats with its mean power."""
    schedule = Schedule()
    for source, protocol in enumerate(protocols):
        pulses, active = protocol.pulses * protocol.repeats, protocol.total_s - protocol.cooling_s
        if protocol.repeats > most_pulses:
            schedule.span(active, pulses * protocol.pulse_duration_s / active, source)
        else:
            _add_trains(schedule, protocol, source, averaged=pulses > most_pulses)
        schedule.span(protocol.cooling_s, 0, source)
    return schedule
