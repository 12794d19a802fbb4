"""What straight lines from a transducer into the brain pass through, and what is amiss there."""

from dataclasses import dataclass

import numpy as np

from sonotile._plan.elements import Elements
from sonotile._plan.head import Head
from sonotile._plan.masks import Regions
from sonotile._plan.placement import Sonication, spelled
from sonotile._plan.schema import Kind
from sonotile._plan.volumes import Floats, Mask

LINES, POINTS_A_LINE = 200, 1000
# A suture or a vessel's canal takes less of a beam than this.
REAL_SHARE = 0.05
# Resampling a scan can leave a rim of this much soft tissue on a cut.
THINNEST_SCALP_MM = 1.5
LARGEST_OFFSET_MM = 2.0


@dataclass(frozen=True)
class BeamPath:
    """Each row is a line that stands for the same share of the power, with `steps` in mm."""

    head: Head
    points: Floats
    steps: Floats
    regions: Regions

    @classmethod
    def of(cls, sonication: Sonication, elements: Elements, head: Head, end: Floats) -> "BeamPath":
        places, powers = [], []
        for element, weight in zip(
            elements, sonication.drive.weights or [1.0] * len(elements), strict=True
        ):
            surface, shares = element.surface(step=2)
            places.append(surface)
            powers.append(shares * element.area * weight**2)
        summed = np.cumsum(np.concatenate(powers))
        chosen = np.searchsorted(summed, summed[-1] * (np.arange(LINES) + 0.5) / LINES)
        starts = sonication.frame.world(np.concatenate(places)[chosen])
        points = np.linspace(starts, end, POINTS_A_LINE, axis=1)
        steps = np.linalg.norm(points[:, 1] - points[:, 0], axis=1)
        return cls(head, points, steps, head.region_map.at(points).reshape(LINES, -1))

    def _is(self, *kinds: Kind) -> Mask:
        return self.head.is_kind(self.regions, *kinds)

    def _length(self, kind: Kind, before: Kind) -> Floats:
        ahead = ~np.logical_or.accumulate(self._is(before), axis=1)
        return np.asarray((self._is(kind) & ahead).sum(axis=1) * self.steps)

    @property
    def skull_mm(self) -> float:
        """The lower quartile of the lines' lengths in skull. No skull counts as infinitely long."""
        lengths = self._length("skull", before="brain")
        return float(np.quantile(np.where(lengths > 0, lengths, np.inf), 0.25, method="lower"))

    def gaps(self) -> list[str]:
        """Signs that the head on the path is not the real one."""
        no_skull = self._length("skull", before="brain") == 0
        no_scalp = self._length("skin", before="skull") < THINNEST_SCALP_MM
        no_scalp &= ~no_skull & ~self._is("skin")[:, 0]  # A transducer may press into the scalp.
        gaps = []
        if no_skull.mean() > REAL_SHARE:
            gaps.append(
                f"{no_skull.mean():.0%} of the beam reaches the brain without crossing skull, as "
                f"at {self._entry(no_skull, 'brain')}; the scan is cut off or lacks bone there, or "
                "the skull has an opening, which a plan cannot tell from missing bone"
            )
        if no_scalp.mean() > REAL_SHARE:
            gaps.append(
                f"{no_scalp.mean():.0%} of the beam reaches the skull without crossing scalp, as "
                f"at {self._entry(no_scalp, 'skull')}; the scan is cut off or lacks skin there"
            )
        return gaps + self._disagreements()

    def _entry(self, lines: Mask, kind: Kind) -> str:
        line = np.argmax(lines)
        return spelled(self.points[line, np.argmax(self._is(kind)[line])])

    def _disagreements(self) -> list[str]:
        """Compares outer and inner surfaces, since marrow between them may be under `skull_hu`."""
        ct, scan, skull = self.head.ct, self.head.scan, self._is("skull")
        if ct is None or scan.labels is None or not skull.any():
            return []
        bone = ct.at(self.points).reshape(LINES, -1) >= scan.skull_hu
        apart = [abs(bone[:, ::way].argmax(1) - skull[:, ::way].argmax(1)) for way in (1, -1)]
        offsets = np.where(bone.any(axis=1), np.mean(apart, axis=0) * self.steps, np.inf)
        if (offset := np.median(offsets[skull.any(axis=1)])) <= LARGEST_OFFSET_MM:
            return []
        found = f"{offset:.1f} mm from the CT's bone" if offset < np.inf else "on no bone of the CT"
        return [f"on the beam's path, the labels' skull lies {found}; register them to the CT"]
