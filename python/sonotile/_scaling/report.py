"""The table and the picture."""

from dataclasses import dataclass

from matplotlib.figure import Figure

from sonotile._scaling.problem import Size
from sonotile._scaling.runs import Timing

HEADING = "test    count  grid             ms/step    model  waiting  efficiency  transport"


@dataclass(frozen=True)
class Row:
    test: str
    count: int
    grid: Size
    timing: Timing
    efficiency: float
    """Relative to the test's first count."""

    def __str__(self) -> str:
        timing, grid = self.timing, "x".join(map(str, self.grid))
        model = "" if timing.predicted_ms is None else f"{timing.predicted_ms:.3f}"
        return (
            f"{self.test:6} {self.count:6}  {grid:15} {timing.ms_per_step:8.3f} {model:>8}"
            f" {timing.waiting_ms:8.3f} {self.efficiency:11.0%}  {timing.transport}"
        )


def draw(rows: list[Row]) -> Figure:
    tests = list(dict.fromkeys(row.test for row in rows))
    figure = Figure(figsize=(5 * len(tests), 3.8), layout="constrained")
    for test, axes in zip(tests, figure.subplots(1, len(tests), squeeze=False)[0], strict=True):
        own = [row for row in rows if row.test == test]
        counts = [row.count for row in own]
        axes.plot(counts, [100 * row.efficiency for row in own], "o-", label="Measured")
        modelled = {
            row.count: 100 * row.efficiency * row.timing.ms_per_step / row.timing.predicted_ms
            for row in own
            if row.timing.predicted_ms
        }
        if modelled:
            axes.plot(
                list(modelled), list(modelled.values()), "s--", label="Model, at the measured rates"
            )
        axes.axhline(100, color="0.7", linewidth=0.8)
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, [str(count) for count in counts])
        axes.set(
            title=f"{test.capitalize()} scaling",
            xlabel="Slabs",
            ylabel="Efficiency (%)",
            ylim=(0, None),
        )
        axes.legend()
    return figure
