"""Gathers a plan and the files that it names."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sonotile._plan.ct_checks import require_bone, require_hu
from sonotile._plan.element_checks import require_aperture, require_facing
from sonotile._plan.element_file import read_elements
from sonotile._plan.elements import FLAT_RADIUS_MM, Elements, Ring
from sonotile._plan.frames import directions_of, frame_of
from sonotile._plan.head import Head, RegionMap
from sonotile._plan.masks import air_in_ct, head_in_ct, regions_from_ct, regions_from_labels
from sonotile._plan.nifti import read_scan
from sonotile._plan.placement import DEFAULT_MARGIN_MM, Sonication
from sonotile._plan.plan_file import read_tables, validate
from sonotile._plan.schema import Drive, Plan, Scan
from sonotile._plan.tissues import AIR, DEFAULTS, Tissue, tissue_table
from sonotile._plan.volumes import Volume

Source = str | os.PathLike[str] | Mapping[str, Any]
# A drive under this is far more likely to be in kPa or MPa than to be meant.
WEAKEST_DRIVE_PA = 1000


@contextlib.contextmanager
def about(subject: str) -> Iterator[None]:
    """Puts the file or the target that a refusal concerns before its message."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{subject}: {error}") from None


@dataclass(frozen=True)
class Inputs:
    """`folder` is what the plan's paths are relative to, and `files` are all that it reads."""

    plan: Plan
    folder: Path
    files: list[Path]
    tissues: dict[str, Tissue]
    elements: Elements
    sonications: list[Sonication]


def read_inputs(source: Source) -> Inputs:
    if isinstance(source, Mapping):
        subject, folder, files = "plan", Path(), []
    else:
        subject, folder, files = f"plan file '{source}'", Path(source).parent, [Path(source)]
    with about(subject):
        plan = validate(source if isinstance(source, Mapping) else read_tables(Path(source)))
        tissues = tissue_table(plan.tissues)
        if (new := tissues.keys() - DEFAULTS) and not (plan.scan and plan.scan.labels):
            raise ValueError(f"'scan.labels' is missing, which the tissue {min(new)!r} needs")

    transducer = plan.transducer
    elements: Elements
    if transducer.csv is None:
        radius = min(transducer.curvature_radius_mm or 0, FLAT_RADIUS_MM)
        elements = [Ring(radius, inner, outer) for inner, outer in transducer.rings_mm]
    else:
        with about(f"elements file '{folder / transducer.csv}'"):
            elements = read_elements(folder / transducer.csv)

    sonications = []
    with about(subject):
        if plan.drive:
            _check_counts("drive", plan.drive, len(elements))
        for number, target in enumerate(plan.targets):
            drive = target.drive or plan.drive
            assert drive
            _check_counts(f"targets[{number}].drive", drive, len(elements))
            protocol, place = target.protocol or plan.protocol, np.array(target.target_mm)
            with about(f"target {target.name!r}"):
                sonication = Sonication(target.name, frame_of(target), place, drive, protocol)
                require_aperture(elements, sonication.wavelength_mm(tissues["water"]))
                require_facing(elements, sonication.frame.local(place))
            sonications.append(sonication)
    named = [transducer.csv, *([plan.scan.ct, plan.scan.labels] if plan.scan else [])]
    files += [folder / name for name in named if name is not None]
    return Inputs(plan, folder, files, tissues, elements, sonications)


def _check_counts(key: str, drive: Drive, elements: int) -> None:
    for name, values in (("phases", drive.phases), ("weights", drive.weights)):
        if isinstance(values, list | tuple) and len(values) != elements:
            raise ValueError(f"'{key}.{name}' has {len(values)} values for {elements} elements")


def read_head(inputs: Inputs, scan: Scan) -> Head:
    tissues = list(inputs.tissues.values())
    is_solid = np.array([tissue.kind != "water" for tissue in tissues])
    first, ct, coverage = inputs.sonications[0], None, []
    if scan.labels is not None:
        with about(f"scan '{inputs.folder / scan.labels}'"):
            labels, space = read_scan(inputs.folder / scan.labels, scan.transform)
            listed = any(0 in (change.labels or ()) for change in inputs.plan.tissues.values())
            regions = Volume(regions_from_labels(labels, tissues, listed), labels.affine)
        coverage.append(Volume(is_solid[regions.values], regions.affine))
    if scan.ct is not None:
        with about(f"scan '{inputs.folder / scan.ct}'"):
            ct, space = read_scan(inputs.folder / scan.ct, scan.transform)
            require_hu(ct, scan, first.target_mm)
            if scan.labels is None:
                found = regions_from_ct(ct, scan.skull_hu, first.target_mm)
            else:
                found = RegionMap(regions, tissues).on(ct.lattice, first.frame.axes[2])
                require_bone(ct, np.array([t.kind == "skull" for t in tissues])[found], scan)
                found[air_in_ct(ct, head_in_ct(ct))] = AIR
        regions = Volume(found, ct.affine)
        coverage.append(Volume(is_solid[found], ct.affine))
    return Head(scan, space, tissues, regions, ct, coverage)


def drive_gaps(drive: Drive) -> list[str]:
    return [
        f"its {key} is only {pressure:g}; it must be in Pa, not kPa or MPa"
        for key in ("surface_pressure_pa", "free_field_pressure_pa")
        if (pressure := getattr(drive, key)) and pressure < WEAKEST_DRIVE_PA
    ]


def unused_settings(inputs: Inputs) -> list[str]:
    """Warnings of values that the plan changes in vain."""
    if not (inputs.plan.scan and inputs.plan.scan.ct):
        return []
    return [
        f"'tissues.{name}.{key}' is not used, since the CT gives it"
        for name, tissue in inputs.tissues.items()
        for key in ("sound_speed_m_s", "density_kg_m3", "alpha_db_cm_mhz", "alpha_power")
        if tissue.kind == "skull" and getattr(tissue, key) != getattr(DEFAULTS["skull"], key)
    ]


def with_defaults(inputs: Inputs, points_per_wavelength: Sequence[float] = ()) -> dict[str, Any]:
    """The plan as plain data, with every default that is the same for all of its targets."""
    plan = inputs.plan
    tables = plan.model_dump()
    tables["tissues"] = {
        name: dataclasses.asdict(tissue) | {"labels": list(tissue.labels)}
        for name, tissue in inputs.tissues.items()
    }
    tables["transducer"] = plan.transducer.model_dump(exclude_none=True)
    if plan.transducer.curvature_radius_mm == np.inf:
        tables["transducer"]["curvature_radius_mm"] = "inf"  # JSON has no such number.
    tables["grid"]["margin_mm"] = plan.grid.margin_mm or DEFAULT_MARGIN_MM
    if len(set(points_per_wavelength)) == 1:
        tables["grid"]["points_per_wavelength"] = points_per_wavelength[0]
    for target, table in zip(plan.targets, tables["targets"], strict=True):
        table["axis"], table["x_direction"] = directions_of(target)
    for owner, table in zip([plan, *plan.targets], [tables, *tables["targets"]], strict=True):
        if table["drive"] and not table["drive"]["weights"]:
            table["drive"]["weights"] = [1.0] * len(inputs.elements)
        if protocol := getattr(owner, "protocol", None):
            table["protocol"]["train_interval_s"] = protocol.period_s
    return tables
