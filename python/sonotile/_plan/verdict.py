"""Sets the results against the levels of Aubry et al. (2025), and finds gaps in the evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sonotile._plan.focus import Beam
from sonotile._plan.medium import SampledHead
from sonotile._plan.placement import spelled
from sonotile._plan.tissues import HEAD_KINDS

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
    faces = {
        "grid": (on_grid, "raise grid.margin_mm or grid.beyond_mm"),
        "scan": (on_scan, "use a scan that holds more of the head"),
    }
    return [
        f"the beam leaves through a face of the {name} at {spelled(lattice.world(points[on][0]))} "
        f"with over half of the brain's peak, so bone beyond it would be heated unseen; {remedy}"
        for name, (on, remedy) in faces.items()
        if on.any()
    ]


def judge(
    targets: Sequence[Mapping[str, Any]], thermal: Mapping[str, Any] | None, gaps: Sequence[str]
) -> tuple[dict[str, bool | None], list[str]]:
    """The verdict, and the warnings that explain it. `gaps` say what was not simulated."""
    verdict: dict[str, bool | None]
    verdict = dict.fromkeys(("mechanical", "temperature", "dose", "nonsignificant_risk"))
    if targets[0]["in_situ"] is None:
        return verdict, ["there is no verdict: the plan has no scan, so all is water"]
    heated = {kind: values for kind, values in (thermal or {}).items() if values}
    excesses = {
        "mechanical": [
            f"{key} of target {target['name']!r} is {index:.3g}, over {MECHANICAL_INDEX}"
            for target in targets
            for key in ("mitc", "mi_skin")
            if not (index := target["in_situ"][key] or 0) <= MECHANICAL_INDEX
        ]
    }
    if heated:
        excesses["temperature"] = [
            f"the {kind} rises by {values['max_rise_c']:.3g} °C, over {RISE_C:g}"
            for kind, values in heated.items()
            if not values["max_rise_c"] <= RISE_C
        ]
        excesses["dose"] = [
            f"the dose in the {kind} is {values['max_cem43_min']:.3g} min, over {DOSE_MIN[kind]:g}"
            for kind, values in heated.items()
            if not values["max_cem43_min"] <= DOSE_MIN[kind]
        ]
    verdict |= {name: not found for name, found in excesses.items()}
    if excesses["mechanical"] or (heated and excesses["temperature"] and excesses["dose"]):
        verdict["nonsignificant_risk"] = False
        reasons = "; ".join(reason for found in excesses.values() for reason in found)
        return verdict, [f"the plan exceeds the levels of nonsignificant risk: {reasons}", *gaps]
    verdict["nonsignificant_risk"] = True if heated and not gaps else None
    return verdict, [f"there is no verdict: {gap}" for gap in gaps]
