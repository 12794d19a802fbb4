"""The progress bar."""

import sys
from typing import Any


class ProgressBar:
    """Is called with the steps that are done and their total. A short run shows nothing."""

    def __init__(self, shown: bool | None, total: int | None = None, unit: str = "step") -> None:
        self.steps_before = 0
        self._total = total
        self._bar: Any = None
        if shown is None:
            shown = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        if shown:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=total, unit=unit, leave=False, delay=0.3)

    def __call__(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total = self._total or self.steps_before + total or None
            self._bar.update(self.steps_before + done - self._bar.n)

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
