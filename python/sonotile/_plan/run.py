"""The order of a plan's parts."""

import json
import math
import os
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np
from scipy import fft

import sonotile as st
from sonotile._hardware import hardware_options
from sonotile._plan import figures
from sonotile._plan.beam_path import BeamPath
from sonotile._plan.ct_checks import registration_gaps
from sonotile._plan.exposure import describe_in_situ, describe_target
from sonotile._plan.focus import Beam
from sonotile._plan.folder import LABELS, ResultFolder
from sonotile._plan.frames import Box
from sonotile._plan.heating import Exposure, Heating, heat_box, solve_heat
from sonotile._plan.inputs import (
    Inputs,
    Source,
    about,
    drive_gaps,
    read_head,
    read_inputs,
    unused_settings,
    with_defaults,
)
from sonotile._plan.medium import BODY_C, SampledHead
from sonotile._plan.nifti import Space, write_map
from sonotile._plan.page import DISCLAIMER, render
from sonotile._plan.placement import Sonication, check_placement, wave_box
from sonotile._plan.resolution import Resolution
from sonotile._plan.verdict import escapes, judge
from sonotile._plan.volumes import Volume
from sonotile._plan.wave import Solver, solve_free_field

Log = Callable[[str], object]


def run(
    source: Source,
    output: str | os.PathLike[str] | None,
    check: bool,
    log: Log,
    hardware: Mapping[str, Any],
) -> dict[str, Any]:
    threads = hardware_options(**hardware).threads or len(os.sched_getaffinity(0))
    if output is None:
        if isinstance(source, Mapping):
            raise ValueError("output is missing, which a plan that is a dictionary needs")
        output = Path(source).parent / f"{Path(source).stem}_results"
    inputs = read_inputs(source)
    names = [each.name for each in inputs.sonications]
    folder = ResultFolder(Path(output), names, check, inputs.files)
    with fft.set_workers(threads):
        planner = Planner(inputs, log, hardware)
        with folder.staged() as staging:
            report = planner.check(staging, folder) if check else planner.solve(staging)
    log(str(folder.path / ("placement.html" if check else "report.html")))
    return report


class Planner:
    """Reads the scan and refuses a bad placement when it is made, before anything is written."""

    def __init__(self, inputs: Inputs, log: Log, hardware: Mapping[str, Any]) -> None:
        self._inputs, self._log, self._hardware = inputs, log, hardware
        self._lap = time.perf_counter()
        self._water = inputs.tissues["water"]
        self._warnings = unused_settings(inputs)
        self._gaps: list[str] = []
        self._coarse: list[str] = []
        self._points_per_wavelength: list[float] = []
        self._exposures: list[Exposure] = []
        self._head = read_head(inputs, inputs.plan.scan) if inputs.plan.scan else None
        if head := self._head:
            if head.ct and head.scan.labels is not None:
                self._gaps += registration_gaps(head.ct, head.is_kind(head.regions.values, "skull"))
            self._ended("scan and masks")
        self._boxes = [self._place(sonication) for sonication in inputs.sonications]
        protocols = [each.protocol for each in inputs.sonications if each.protocol]
        if self._head and protocols:
            heat_box(self._boxes, protocols, self._head)  # One that cannot fit is refused now.
        self._ended("placement")

    def _ended(self, part: str, box: Box | None = None) -> None:
        before, self._lap = self._lap, time.perf_counter()
        size = f", on {' × '.join(map(str, box.shape))} points" if box else ""
        self._log(f"{self._lap - before:6.1f} s  {part}{size}")

    def _place(self, sonication: Sonication) -> Box:
        elements, head, subject = self._inputs.elements, self._head, f"target {sonication.name!r}"
        grid, wavelength = self._inputs.plan.grid, sonication.wavelength_mm(self._water)
        with about(subject):
            resolution = Resolution.chosen(grid.points_per_wavelength, wavelength, math.inf)
            # A transducer whose grid cannot fit has too many points to test.
            box = wave_box(sonication, elements, grid, resolution.spacing_mm, head)
            if head:
                check_placement(sonication, elements, head, step=min(0.5, box.spacing))
                path = BeamPath.of(sonication, elements, head, sonication.target_mm)
                resolution = Resolution.chosen(
                    grid.points_per_wavelength, wavelength, path.skull_mm
                )
                box = wave_box(sonication, elements, grid, resolution.spacing_mm, head)
                self._gaps += [
                    f"{subject}: {g}" for g in path.gaps() + drive_gaps(sonication.drive)
                ]
                if sonication.protocol is None:
                    self._gaps.append(f"{subject} has no protocol, and so no heat run")
                if shortfall := resolution.shortfall:
                    doubts = self._gaps if resolution.misses_skull else self._coarse
                    doubts.append(f"{subject}: {shortfall}")
        self._points_per_wavelength.append(resolution.points_per_wavelength)
        return box

    def check(self, folder: Path, results: ResultFolder) -> dict[str, Any]:
        notes = self._warnings + [f"there will be no verdict: {gap}" for gap in self._gaps]
        notes += [
            f"only results far under the levels will get a verdict: {c}" for c in self._coarse
        ]
        if results.keeps_run:
            notes.append(
                "the reports and maps in the folder are those of an earlier run; this check wrote "
                f"only placement.html and {results.labels_name}"
            )
        plan = with_defaults(self._inputs, self._points_per_wavelength)
        report = {"plan": plan, "warnings": notes}
        pictures = [
            figures.placement(sonication, self._inputs.elements, box, self._head)
            for sonication, box in zip(self._inputs.sonications, self._boxes, strict=True)
        ]
        self._write_labels(folder / results.labels_name)
        self._write_page(folder / "placement.html", report, pictures, {})
        self._ended("labels and page")
        return report

    def solve(self, folder: Path) -> dict[str, Any]:
        targets = []
        drawings: list[Future[figures.Pictures]] = []
        # A target's pictures are drawn while the next part is solved.
        with ThreadPoolExecutor(1) as painter, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", st.SonotileWarning)
            for number, sonication in enumerate(self._inputs.sonications):
                with about(f"target {sonication.name!r}"):
                    described, beam, free = self._solve_target(number, folder / sonication.name)
                targets.append(described)
                wait(drawings)  # Or the fields of many targets could pile up.
                drawings.append(painter.submit(self._draw_target, sonication, beam, free))
            heating = self._solve_heat(folder) if self._exposures else None
            pictures = [drawing.result() for drawing in drawings]
        thermal, heat_pictures = None, {}
        if heating and self._head:
            thermal, protocols = heating.tissues, [each.protocol for each in self._exposures]
            heat_pictures = figures.heat(heating, protocols, self._head)
        # The solvers repeat their warnings for each grid.
        ours = {str(each.message) for each in caught if each.category is st.SonotileWarning}
        self._warnings += sorted(ours)
        verdict, reasons = judge(targets, thermal, self._gaps, self._coarse)
        report = {
            "version": st.__version__,
            "plan": with_defaults(self._inputs, self._points_per_wavelength),
            "warnings": reasons + self._warnings,
            "disclaimer": DISCLAIMER,
            "targets": targets,
            "thermal": thermal,
            "verdict": verdict,
        }
        self._write_labels(folder / LABELS)
        text = json.dumps(report, indent=2, ensure_ascii=False, allow_nan=False)
        (folder / "report.json").write_text(text + "\n", encoding="utf-8")
        self._write_page(folder / "report.html", report, pictures, heat_pictures)
        self._ended("pictures and reports")
        return report

    def _solve_target(self, number: int, folder: Path) -> tuple[dict[str, Any], Beam, Beam]:
        """Writes its maps, and gives its part of the report, its beam and its free field."""
        sonication, elements = self._inputs.sonications[number], self._inputs.elements
        drive, name, head = sonication.drive, sonication.name, self._head
        grid = self._inputs.plan.grid
        may_grow = grid.margin_mm is None and grid.beyond_mm is None
        free = solve_free_field(
            sonication, elements, self._water, self._boxes[number], may_grow, self._hardware
        )
        self._boxes[number] = box = free.beam.box
        if free.is_cut:
            self._warnings.append(
                f"target {name!r}: the grid ends within the free field's -6 dB focus, so that "
                "focus is larger than reported"
            )
        self._ended(f"{name}: free field", box)

        beam, phases, in_situ = free.beam, free.phases, None
        if head:
            sampled = SampledHead.on(head, box.lattice)
            brain = head.is_kind(sampled.regions, "brain")
            if not brain.any():
                raise ValueError(
                    "no point of the grid is in the brain; raise points_per_wavelength"
                )
            with Solver(
                box, sampled.medium(drive.frequency_hz), elements, self._hardware
            ) as solver:
                self._ended(f"{name}: medium")
                if drive.phases == "time_reversal":
                    phases = solver.reversed_phases(sonication)
                    self._ended(f"{name}: time reversal")
                amplitude = solver.amplitude(drive, free.surface_pressure_pa, phases)
            self._ended(f"{name}: wave in the head")
            beam = Beam.within(box, amplitude, brain)
            in_situ = describe_in_situ(beam, sampled, sonication, free)
            # An axis or phases may send the beam past the target, by a path that was not tested.
            gaps = (
                [] if self._gaps else BeamPath.of(sonication, elements, head, beam.peak_mm).gaps()
            )
            self._gaps += [f"target {name!r}: {gap}" for gap in gaps + escapes(beam, sampled)]
            if protocol := sonication.protocol:
                self._exposures.append(Exposure(box, amplitude**2, drive.frequency_hz, protocol))

        described = describe_target(sonication, elements, self._water, free, phases, in_situ)
        folder.mkdir()
        maps = {"pressure": (beam.volume, 0.0), "pressure_free_field": (free.beam.volume, 0.0)}
        self._write_maps(folder, maps)
        self._ended(f"{name}: measures and maps")
        return described, beam, free.beam

    def _draw_target(self, sonication: Sonication, beam: Beam, free: Beam) -> figures.Pictures:
        elements, head = self._inputs.elements, self._head
        placement = figures.placement(sonication, elements, beam.box, head)
        return placement | figures.pressure(sonication, elements, beam, free, head)

    def _solve_heat(self, folder: Path) -> Heating:
        assert self._head
        box = heat_box(self._boxes, [each.protocol for each in self._exposures], self._head)
        heating = solve_heat(box, self._head, self._exposures, self._hardware)
        self._gaps += heating.gaps
        self._ended("heat", box)
        maps = {"temperature_max": (heating.temperature, BODY_C), "cem43": (heating.dose, 0.0)}
        self._write_maps(folder, maps)
        self._ended("heat: maps")
        return heating

    def _write_maps(self, folder: Path, maps: Mapping[str, tuple[Volume, float]]) -> None:
        """Each map comes with its value outside the grid. They are compressed side by side."""
        with ThreadPoolExecutor(fft.get_workers()) as pool:
            writes = []
            for name, (volume, outside) in maps.items():
                space = self._head.space if self._head else Space(volume.lattice)
                values = volume.on(space.lattice, outside) if self._head else volume.values
                path = folder / f"{name}.nii.gz"
                writes.append(pool.submit(write_map, path, np.asarray(values, np.float32), space))
            for write in writes:
                write.result()

    def _write_labels(self, path: Path) -> None:
        if head := self._head:
            labels = head.labels_of(head.regions.values).astype(np.float32)
            write_map(path, labels, head.space)

    def _write_page(
        self,
        path: Path,
        report: Mapping[str, Any],
        pictures: list[figures.Pictures],
        heat_pictures: figures.Pictures,
    ) -> None:
        text = render(
            path.name,
            report=report,
            inputs=self._inputs,
            boxes=self._boxes,
            pictures=pictures,
            heat_pictures=heat_pictures,
        )
        path.write_text(text, encoding="utf-8")
