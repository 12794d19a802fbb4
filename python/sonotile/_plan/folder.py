"""The folder of results. A run fills a hidden one, and only a finished run changes the real one."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

# The reports are the first to go and the last to come, so that they never describe other maps.
REPORTS = ("report.json", "report.html", "placement.html")
LABELS, LABELS_BESIDE_RUN = "labels.nii.gz", "placement_labels.nii.gz"
# The SHA-256 of each file that runs have written, by its path in the folder.
MANIFEST = ".sonotile-files.json"
RESULT_FILES = (*REPORTS, LABELS, LABELS_BESIDE_RUN, "temperature_max.nii.gz", "cem43.nii.gz")
TARGET_FILES = ("pressure.nii.gz", "pressure_free_field.nii.gz")


class ResultFolder:
    """Removes or replaces a file only if a run wrote it there, and nobody has changed it since.

    A check that finds a finished run leaves all of that, and so gives its labels another name.
    """

    def __init__(
        self, path: Path, targets: Sequence[str], check: bool, inputs: Sequence[Path]
    ) -> None:
        self.path, self._inputs = path, inputs
        for folder in [*path.parents, path, *(path / name for name in targets if not check)]:
            if os.path.lexists(folder) and not folder.is_dir():
                raise ValueError(f"'{folder}' is not a folder; choose another for the results")
        self.keeps_run = check and "report.json" in self._manifest()
        self.labels_name = LABELS_BESIDE_RUN if self.keeps_run else LABELS
        self._check = check
        # A run claims even the names that it does not write, which would pass for its results.
        self._claimed = (
            ["placement.html", self.labels_name]
            if check
            else [*RESULT_FILES, *(f"{name}/{file}" for name in targets for file in TARGET_FILES)]
        )
        self._replaced()

    def _manifest(self) -> dict[str, str]:
        try:
            listed = json.loads((self.path / MANIFEST).read_bytes()).items()
        except (OSError, ValueError, AttributeError):
            return {}
        return {name: digest for name, digest in listed if digest and _is_result(name)}

    def _replaced(self) -> list[str]:
        """The files of earlier runs that are to go. Refuses any other that is in the way."""
        own = [
            name
            for name, digest in self._manifest().items()
            if (name in self._claimed or not self._check) and _digest(self.path / name) == digest
        ]
        for name in (*own, *self._claimed):
            if not os.path.lexists(path := self.path / name):
                continue
            if path.exists() and any(
                read.exists() and path.samefile(read) for read in self._inputs
            ):
                raise ValueError(
                    f"the results would replace the input '{path}'; choose another folder"
                )
            if name not in own:
                raise ValueError(
                    f"'{path}' is in the way of the results, and is not as a run left it; move "
                    "it, or choose another folder"
                )
        return own

    @contextlib.contextmanager
    def staged(self) -> Iterator[Path]:
        """Gives an empty folder, whose files become the results unless the block raises."""
        path = self.path.absolute()
        nearest = next(folder for folder in (path, *path.parents) if folder.exists())
        with tempfile.TemporaryDirectory(prefix=".sonotile-", dir=nearest) as name:
            yield Path(name)
            self._publish(Path(name))

    def _publish(self, staging: Path) -> None:
        old = self._replaced()  # The folder may have changed during the run.
        new = [p.relative_to(staging).as_posix() for p in staging.rglob("*") if p.is_file()]
        kept = {n: d for n, d in self._manifest().items() if self._check and n not in old}
        manifest = kept | {name: _digest(staging / name) for name in sorted(new)}
        (staging / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        for name in sorted(old, key=lambda name: name not in REPORTS):
            (path := self.path / name).unlink()
            if path.parent != self.path:
                with contextlib.suppress(OSError):  # The folder holds other files too.
                    path.parent.rmdir()
        # With the manifest first, the next run can clear up after one that is killed here.
        for name in [MANIFEST, *sorted(new, key=lambda name: name in REPORTS)]:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staging / name, self.path / name)


def _is_result(name: str) -> bool:
    folder, _, file = name.partition("/")
    return name in RESULT_FILES or (file in TARGET_FILES and folder not in ("", ".", ".."))


def _digest(path: Path) -> str:
    """Empty for all but a plain file."""
    if path.is_symlink() or not path.is_file():
        return ""
    return hashlib.sha256(path.read_bytes()).hexdigest()
