"""The folders use each other only as the table in docs/architecture.md says."""

import re

import pytest

from harness import REPOSITORY

TABLE = re.findall(
    r"^\| (`.*?) \|", (REPOSITORY / "docs/architecture.md").read_text(), re.MULTILINE
)
ORDER = re.findall(r"`src/([\w/]+)`", " ".join(TABLE))
SOURCE = REPOSITORY / "src"
FOLDERS = sorted(
    str(path.relative_to(SOURCE))
    for path in [*SOURCE.iterdir(), *(SOURCE / "models").iterdir()]
    if path.is_dir() and path.name != "models"
)
MODELS = {folder for folder in FOLDERS if folder.startswith("models/")} - {"models/common"}


def folders_included_by(folder):
    texts = [path.read_text() for path in (REPOSITORY / folder).rglob("*") if path.is_file()]
    included = re.findall(r'^#include ["<]((?:models/)?\w+)/', "\n".join(texts), re.MULTILINE)
    return set(included) & set(FOLDERS)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_uses_only_those_before_it(folder):
    used = folders_included_by(f"src/{folder}")
    assert folder in used
    assert used <= set(ORDER[: ORDER.index(folder) + 1])


def test_the_back_ends_are_independent():
    assert "cpu" not in folders_included_by("src/gpu")


@pytest.mark.parametrize("model", sorted(MODELS))
def test_a_model_uses_no_other(model):
    assert folders_included_by(f"src/{model}") & MODELS == {model}


@pytest.mark.parametrize("folder", ["ferry/src", "ferry/include", "include", "python/binding"])
def test_the_solvers_own_headers_stay_private(folder):
    own = {path.name for path in (REPOSITORY / folder).iterdir()}
    assert folders_included_by(folder) <= own
