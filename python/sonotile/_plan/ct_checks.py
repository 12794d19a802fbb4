"""Whether a CT is in HU, and whether labels belong to it."""

import numpy as np

from sonotile._plan.masks import GAS_HU
from sonotile._plan.schema import Scan
from sonotile._plan.volumes import Floats, Mask, Volume

# Soft tissue stays under this, even with a contrast agent, and nearly all bone is over it.
SOFT_TISSUE_HU = 200
# No skull fills a cube that reaches this far to each side.
_REACH_MM = 12
LEAST_BONE_IN_SKULL = 0.5
_CAUSES = "it may be an MRI, or a CT that is stored with an offset such as 1024"


def require_hu(ct: Volume, scan: Scan, target_mm: Floats) -> None:
    lowest = ct.values.min()
    # Labels mark the outside themselves, and a scan with no bone has a refusal of its own.
    if scan.labels is None and lowest > GAS_HU and ct.values.max() >= scan.skull_hu:
        raise ValueError(
            f"is not in HU: its lowest value is {lowest:g}, where air has -1000; {_CAUSES}"
        )
    around = target_mm + _REACH_MM * (np.indices((5, 5, 5)).reshape(3, -1).T / 2 - 1)
    if np.quantile(values := ct.at(around), 0.2) > SOFT_TISSUE_HU:
        raise ValueError(
            f"is not in HU: it has {np.median(values):.0f} all round the target, where brain has "
            f"about 30; {_CAUSES}"
        )


def require_bone(ct: Volume, labelled_skull: Mask, scan: Scan) -> None:
    if not (ct.values[labelled_skull] >= scan.skull_hu).any():
        raise ValueError(
            f"has no skull where the labels put one: nothing there reaches skull_hu, "
            f"{scan.skull_hu:g}; the CT must be in HU, and registered to the labels"
        )


def registration_gaps(ct: Volume, labelled_skull: Mask) -> list[str]:
    share = np.mean(ct.values[labelled_skull] > SOFT_TISSUE_HU)
    if share >= LEAST_BONE_IN_SKULL:
        return []
    return [f"only {share:.0%} of the labels' skull is bone in the CT; register them to the CT"]
