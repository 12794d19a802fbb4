"""Sets the results against the levels of Aubry et al. (2025), and finds gaps in the evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import ndimage

from sonotile._plan.focus import Beam
from sonotile._plan.medium import SampledHead
from sonotile._plan.placement import spelled
from sonotile._plan.resolution import COARSE_PRESSURE_ERROR, COARSE_RISE_ERROR
from sonotile._plan.tissues import HEAD_KINDS, WATER

MECHANICAL_INDEX = 1.9
RISE_C = 2.0
DOSE_MIN = {"brain": 2.0, "skull": 16.0, "skin": 21.0}


def escapes(beam: Beam, sampled: SampledHead) -> list[str]:
    """Where the beam leaves what was simulated, while it is strong and in tissue."""
    head, lattice = sampled.head, beam.box.lattice
    strong = head.is_kind(sampled.regions, *HEAD_KINDS) & (beam.amplitude > beam.peak_pa / 2)
    points = np.argwhere(strong)
    on_grid = ((points == 0) | (points == np.subtract(lattice.shape, 1))).any(axis=1)
    on_scan = np.zeros_like(on_grid)
    # A point lies on a face of the scan if its neighbour is beyond it, and tissue reaches the face.
    for step in 1.05 * np.vstack([np.eye(3), -np.eye(3)]):
        neighbours = lattice.world(points + step)
        for solid in head.coverage:
            indices = solid.lattice.indices(neighbours)
            beyond = ((indices < -0.5) | (indices > np.subtract(solid.values.shape, 0.5))).any(
                axis=1
            )
            on_scan[beyond] |= solid.at(neighbours[beyond], order=0)
    # A scan that was cut off and then padded ends where brain meets water. Labels may also give
    # the fluid round the brain to water, and then that tells nothing.
    on_cut = np.zeros_like(on_grid)
    if head.scan.labels is None or set(head.tissues[WATER].labels) <= {0}:
        wet = ndimage.binary_dilation(sampled.regions == WATER, mask=strong)
        on_cut = (wet & beam.region)[strong] & ~on_scan
    faces = {
        "a face of the grid": (on_grid, "raise grid.margin_mm or grid.beyond_mm"),
        "a face of the scan": (on_scan, "use a scan that holds more of the head"),
        "bare brain": (on_cut, "use a scan that is not cut off there"),
    }
    return [
        f"the beam leaves through {name} at {spelled(lattice.world(points[on][0]))} "
        f"with over half of the brain's peak, so bone beyond it would be heated unseen; {remedy}"
        for name, (on, remedy) in faces.items()
        if on.any()
    ]


def judge(
    targets: Sequence[Mapping[str, Any]],
    thermal: Mapping[str, Any] | None,
    gaps: Sequence[str],
    coarse: Sequence[str] = (),
) -> tuple[dict[str, bool | None], list[str]]:
    """The verdict, and the warnings that explain it.

    `gaps` say what was not simulated. `coarse` say which grids are too coarse to judge by, unless
    all results lie further under their levels than such a grid errs.
    """
    verdict: dict[str, bool | None]
    verdict = dict.fromkeys(("mechanical", "temperature", "dose", "nonsignificant_risk"))
    if targets[0]["in_situ"] is None:
        return verdict, ["there is no verdict: the plan has no scan, so all is water"]
    indices = {
        f"{key} of target {target['name']!r}": target["in_situ"][key]
        for target in targets
        for key in ("mitc", "mi_skin")
    }
    heated = {kind: values for kind, values in (thermal or {}).items() if values}
    excesses = {
        "mechanical": [
            f"{name} is {index:.3g}, over {MECHANICAL_INDEX}"
            for name, index in indices.items()
            if index is not None and not index <= MECHANICAL_INDEX
        ],
        "temperature": [
            f"the {kind} rises by {values['max_rise_c']:.3g} °C, over {RISE_C:g}"
            for kind, values in heated.items()
            if not values["max_rise_c"] <= RISE_C
        ],
        "dose": [
            f"the dose in the {kind} is {values['max_cem43_min']:.3g} min, over {DOSE_MIN[kind]:g}"
            for kind, values in heated.items()
            if not values["max_cem43_min"] <= DOSE_MIN[kind]
        ],
    }
    no_index = [name for name, index in indices.items() if index is None]
    no_heat = [kind for kind in DOSE_MIN if kind not in heated]
    for name, found in excesses.items():
        unknown = no_index if name == "mechanical" else no_heat
        verdict[name] = False if found else None if unknown else True

    gaps = [*gaps, *(f"{name} is not computed, since its grid has no skin" for name in no_index)]
    if thermal:
        gaps += [f"the grid has no {kind}, so its heating is not computed" for kind in no_heat]
    if any(COARSE_PRESSURE_ERROR * (i or 0) > MECHANICAL_INDEX for i in indices.values()) or any(
        COARSE_RISE_ERROR * values["max_rise_c"] > RISE_C for values in heated.values()
    ):
        gaps += coarse
    if excesses["mechanical"] or (excesses["temperature"] and excesses["dose"]):
        verdict["nonsignificant_risk"] = False
        reasons = "; ".join(reason for found in excesses.values() for reason in found)
        return verdict, [f"the plan exceeds the levels of nonsignificant risk: {reasons}", *gaps]
    verdict["nonsignificant_risk"] = True if heated and not gaps else None
    return verdict, [f"there is no verdict: {gap}" for gap in gaps]
