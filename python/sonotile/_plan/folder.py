"""The folder of results. A run fills a hidden one, and only a finished run changes the real one."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

# The reports are the first to go and the last to come, so that they never describe other maps.
REPORTS = ("report.json", "report.html", "placement.html")
RESULT_FILES = (*REPORTS, "labels.nii.gz", "temperature_max.nii.gz", "cem43.nii.gz")
TARGET_FILES = ("pressure.nii.gz", "pressure_free_field.nii.gz")


class ResultFolder:
    """Touches no file but those that a run writes. `is_own` tells our maps from a user's."""

    def __init__(self, path: Path, targets: Sequence[str], is_own: Callable[[Path], bool]) -> None:
        self.path, self._targets, self._is_own = path, targets, is_own

    def _replaced(self) -> list[Path]:
        maps = [
            path
            for name in TARGET_FILES
            for path in self.path.glob(f"*/{name}")
            if path.parent.name in self._targets or self._is_own(path)
        ]
        return [self.path / name for name in RESULT_FILES] + maps

    def check(self, inputs: Sequence[Path]) -> None:
        for folder in [*self.path.parents, self.path, *(self.path / t for t in self._targets)]:
            if (folder.exists() or folder.is_symlink()) and not folder.is_dir():
                raise ValueError(f"'{folder}' is not a folder; choose another for the results")
        for path in self._replaced():
            if path.is_dir():
                raise ValueError(f"'{path}' is a folder; choose another for the results")
            if path.exists() and any(read.exists() and path.samefile(read) for read in inputs):
                raise ValueError(
                    f"the results would replace the input '{path}'; choose another folder"
                )

    @contextlib.contextmanager
    def staged(self) -> Iterator[Path]:
        """Gives an empty folder, whose files become the results unless the block raises."""
        path = self.path.absolute()
        nearest = next(folder for folder in (path, *path.parents) if folder.exists())
        with tempfile.TemporaryDirectory(prefix=".sonotile-", dir=nearest) as name:
            yield Path(name)
            self._publish(Path(name))

    def _publish(self, staging: Path) -> None:
        for old in self._replaced():
            old.unlink(missing_ok=True)
            if old.parent != self.path:
                with contextlib.suppress(OSError):  # The folder holds other files too.
                    old.parent.rmdir()
        files = [path for path in staging.rglob("*") if path.is_file()]
        for new in sorted(files, key=lambda path: path.name in REPORTS):
            place = self.path / new.relative_to(staging)
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(new, place)
