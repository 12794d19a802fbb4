"""`sonotile plan` as a user runs it: its folder, its messages and its page."""

import base64
import io
import json
import re
import shutil
import sys

import matplotlib.image
import pytest

import sonotile as st
from harness import REPOSITORY
from installation import call
from plans import run, save, small_head, small_plan, synthetic_head, target
from sonotile._plan.command import main
from sonotile._plan.folder import MANIFEST, ResultFolder

NAME = "<img src=x onerror=alert(1)> $\\u00e9_{ {{7*7}} & 'a'"
PLAN = f"""scan = {{ ct = "my head.nii.gz" }}
transducer = {{ type = "bowl", curvature_radius_mm = 34, diameter_mm = 36 }}
drive = {{ frequency_hz = 150e3, surface_pressure_pa = 2e6 }}
protocol = {{ pulse_duration_s = 0.1, pulse_interval_s = 0.5, train_duration_s = 2, cooling_s = 1 }}
grid = {{ points_per_wavelength = 5 }}
targets = [{{ name = "{NAME}", position_mm = [-42, 0, 0], target_mm = [-8, 0, 0] }}]
"""
TYPED = NAME.replace("\\u00e9", "é")
DISCLAIMER = "This is a research simulation. Sonotile is not a medical device."


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(sonotile, tmp_path_factory):
    """A plan that is over the levels, as Notepad saves it, and what the binary made of it."""
    folder = tmp_path_factory.mktemp("plan")
    save(folder / "my head.nii.gz", *small_head())
    (folder / "my plan.toml").write_text(PLAN, encoding="utf-8-sig", newline="\r\n")
    done = sonotile.run("plan", folder / "my plan.toml", "-t", 1, "--backend", "cpu")
    assert done.returncode == 0, done.stderr
    return folder / "my plan_results", done


def test_the_binary_writes_maps_and_reports_beside_the_plan(finished, sonotile):
    folder, done = finished
    assert files_in(folder) == {
        *("report.html", "report.json", "labels.nii.gz", "temperature_max.nii.gz", "cem43.nii.gz"),
        *(f"{TYPED}/pressure.nii.gz", f"{TYPED}/pressure_free_field.nii.gz", MANIFEST),
    }
    report = json.loads((folder / "report.json").read_text())
    assert report["disclaimer"] == DISCLAIMER
    assert f"sonotile v{report['version']}\n" in sonotile.run("--version").stdout
    assert report["verdict"]["nonsignificant_risk"] is False
    assert done.stderr == "".join(f"sonotile: warning: {text}\n" for text in report["warnings"])


@pytest.mark.parametrize("width", [1280, 794])
def test_the_page_is_offline_and_fits_a_desktop_and_a4(width, finished):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    address, events = (finished[0] / "report.html").as_uri(), []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(address)
        assert events == [address]
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == 8 * [True]
        assert f"Target 1: {TYPED}" in page.locator("h2").all_inner_texts()
        assert DISCLAIMER in page.inner_text("body")
        assert page.inner_text(".verdict").startswith("Over the ITRUSST levels")


def test_no_picture_is_clipped(finished):
    page = (finished[0] / "report.html").read_text()
    pictures = re.findall(r'base64,([^"]+)"', page)
    assert len(pictures) == 8
    for text in pictures:
        pixels = matplotlib.image.imread(io.BytesIO(base64.b64decode(text)))
        assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 1


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def publish(folder, check=False):
    """Does to a folder what a plan in water does."""
    with ResultFolder(folder, ["b"], check, []).staged() as staging:
        for name in ["placement.html"] if check else ["report.json", "b/pressure.nii.gz"]:
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text("new")


def test_a_run_removes_earlier_results_and_nothing_else(finished, tmp_path):
    folder = shutil.copytree(finished[0], tmp_path / "out")
    shutil.copytree(folder / TYPED, folder / "copy")
    (folder / "notes.txt").write_text("mine")
    (folder / TYPED / "pressure.nii.gz").write_text("edited")
    publish(folder, check=True)
    publish(folder)
    assert files_in(folder) == {
        *("report.json", "b/pressure.nii.gz", MANIFEST, "notes.txt", f"{TYPED}/pressure.nii.gz"),
        *("copy/pressure.nii.gz", "copy/pressure_free_field.nii.gz"),
    }


def test_a_check_keeps_a_finished_run(finished, tmp_path):
    folder = shutil.copytree(finished[0], tmp_path / "out")
    before = contents(folder)
    tables = small_plan(scan={"labels": str(folder / "labels.nii.gz")})
    with pytest.raises(ValueError, match="would replace the input"):
        run(tables, folder)
    assert "of an earlier run" in run(tables, folder, check=True)["warnings"][-1]
    changed = {name for name, _ in contents(folder).items() ^ before.items()}
    assert changed == {"placement.html", "placement_labels.nii.gz", MANIFEST}
    publish(folder)
    assert files_in(folder) == {"report.json", "b/pressure.nii.gz", MANIFEST}
    assert not (folder / TYPED).exists()


@pytest.mark.parametrize(
    ("name", "check"),
    [
        *((name, False) for name in ("report.html", "cem43.nii.gz", "a/pressure.nii.gz")),
        *((name, True) for name in ("labels.nii.gz", "placement.html")),
    ],
)
def test_a_users_file_is_never_replaced(name, check, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(ValueError, match=f"{name}' is in the way"):
        run(small_plan(), tmp_path, check=check)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_result_that_is_edited_during_a_run_is_never_replaced(tmp_path):
    publish(tmp_path)
    folder = ResultFolder(tmp_path, ["b"], False, [])
    with pytest.raises(ValueError, match="is in the way"), folder.staged():
        (tmp_path / "report.json").write_text("edited")
    assert (tmp_path / "report.json").read_text() == "edited"
    assert (tmp_path / "b/pressure.nii.gz").exists()


def test_a_manifest_names_only_results_in_its_folder(tmp_path):
    publish(folder := tmp_path / "out")
    manifest = json.loads((folder / MANIFEST).read_text())
    others = ["../pressure.nii.gz", "notes.txt"]
    for name in others:
        (folder / name).write_text("new")
    manifest |= dict.fromkeys(others, manifest["report.json"])
    (folder / MANIFEST).write_text(json.dumps(manifest))
    publish(folder)
    assert all((folder / name).exists() for name in others)


def test_a_field_that_does_not_settle_leaves_the_folder_as_it_was(finished, monkeypatch, capsys):
    def fail(*_, **__):
        raise st.ConvergenceError("the field has not settled")

    monkeypatch.setattr(st.Simulation, "steady", fail)
    folder = finished[0].parent
    before = sorted(folder.rglob("*"))
    assert main([str(folder / "my plan.toml"), "--backend", "cpu"]) == 1
    assert capsys.readouterr().err == "sonotile: error: the field has not settled\n"
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (PLAN.replace("frequency_hz", "freq"), [], "plan file 'p.toml': unknown key 'drive.freq'"),
        (PLAN.replace("= 5 ", "= 5,5 "), [], "line 5, 'grid = { points_per_wavelength = 5,5 }'"),
        ('"a\\nb" = 1\n' + PLAN, [], "unknown key 'a\\nb'"),
        (PLAN + "#" * 2**20, [], "is too large"),
        (PLAN, [], "scan 'my head.nii.gz': cannot be read"),
        (PLAN, ["-o", "p.toml"], "'p.toml' is not a folder"),
        (PLAN, ["--backend", "fast"], "'fast'"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_gets_one_line(text, flags, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.toml").write_text(text)
    assert main(["p.toml", *flags]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("sonotile: error: ")
    assert words in line
    assert [path.name for path in tmp_path.iterdir()] == ["p.toml"]


def test_a_python_without_the_libraries_is_told_what_to_install():
    command = [sys.executable, "-S", "-m", "sonotile", "plan", "plan.toml"]
    with pytest.raises(AssertionError, match=r"error: plan needs .* sonotile\[plan\]"):
        call(*command, env={"PYTHONPATH": REPOSITORY / "python"})


def test_a_package_without_the_solver_says_so():
    with pytest.raises(AssertionError, match=r"error: plan needs .* not built for this Python"):
        call(
            sys.executable, "-m", "sonotile", "plan", "p", env={"PYTHONPATH": REPOSITORY / "python"}
        )


def test_the_python_call_warns_of_a_verdict_that_will_be_withheld(tmp_path):
    scan = {"ct": save(tmp_path / "ct.nii", *small_head())}
    with pytest.warns(st.SonotileWarning, match="no verdict: target 'b' has no protocol"):
        st.plan(small_plan(scan=scan, grid={}, targets=[target("b")]), tmp_path / "out", check=True)
    assert files_in(tmp_path / "out") == {"placement.html", "labels.nii.gz", MANIFEST}


def test_the_manuals_plan_can_be_placed_on_the_demos_head(tmp_path):
    text = (REPOSITORY / "docs/planning.md").read_text().split("```toml\n")[1].split("```")[0]
    (tmp_path / "plan.toml").write_text(text)
    synthetic_head(2.0).to_filename(tmp_path / "head.nii.gz")
    assert run(tmp_path / "plan.toml", None, check=True)["warnings"] == []
    assert (tmp_path / "plan_results/placement.html").exists()
