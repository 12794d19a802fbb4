"""Planes through the head, and what is drawn on them."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from sonotile._plan.frames import Box, Frame
from sonotile._plan.head import Head
from sonotile._plan.volumes import Floats, Lattice, Volume

KIND_COLOURS = {
    "water": "#f2f7fb",
    "brain": "#cdb4db",
    "skull": "#6c757d",
    "skin": "#f4c9a0",
    "air": "#111111",
}
TRANSDUCER_COLOUR, TARGET_COLOUR = "#0096c7", "#00c853"
PIXELS = 480
CT_WINDOW_HU = (-300, 1300)


@dataclass(frozen=True)
class Section:
    """A rectangle in the plane z = `depth` of a frame. `extent` is left, right, bottom and top."""

    title: str
    frame: Frame
    depth: float
    extent: tuple[float, float, float, float]
    labels: tuple[str, str]
    marks: str = ""

    @property
    def lattice(self) -> Lattice:
        left, right, bottom, top = self.extent
        pixel = max(right - left, top - bottom) / PIXELS
        shape = [max(2, round(length / pixel)) for length in (right - left, top - bottom)]
        steps = np.array([(right - left) / shape[0], (top - bottom) / shape[1], 1])
        affine = np.eye(4)
        affine[:3, :3] = self.frame.axes.T * steps
        affine[:3, 3] = self.frame.world([left + steps[0] / 2, bottom + steps[1] / 2, self.depth])
        return Lattice((*shape, 1), affine)

    def image_of(self, volume: Volume, outside: float) -> Floats:
        return volume.on(self.lattice, outside)[:, :, 0].T

    def draw_labels(self, axes: Axes, head: Head | None) -> None:
        self._draw(axes, self._coloured(head, KIND_COLOURS), "black")

    def draw_scan(self, axes: Axes, head: Head | None) -> None:
        if head and head.ct:
            low, high = CT_WINDOW_HU
            grey = np.clip((self.image_of(head.ct, low) - low) / (high - low), 0, 1)
            self._draw(axes, np.dstack([grey] * 3), "white")
        else:
            greys = {"water": "0", "air": "0.1", "skin": "0.2", "brain": "0.3", "skull": "0.9"}
            self._draw(axes, self._coloured(head, greys), "white")

    def _coloured(self, head: Head | None, colours: dict[str, str]) -> Floats:
        if head is None:
            return np.array([[to_rgb(colours["water"])]])
        table = np.array([to_rgb(colours[tissue.kind]) for tissue in head.tissues])
        return table[head.region_map.on(self.lattice)[:, :, 0].T]

    def _draw(self, axes: Axes, image: Floats, ink: str) -> None:
        axes.imshow(image, origin="lower", extent=self.extent, interpolation="nearest")
        axes.set(title=self.title, xlabel=self.labels[0], ylabel=self.labels[1])
        axes.autoscale(False)
        places = (0.035, 0.5), (0.965, 0.5), (0.5, 0.04), (0.5, 0.96)
        for letter, (x, y) in zip(self.marks, places, strict=False):
            axes.text(
                x, y, letter, color=ink, weight="bold", ha="center", va="center",
                transform=axes.transAxes, zorder=9,
            )  # fmt: skip

    def draw_transducer(self, axes: Axes, surface: Floats, shadow: bool) -> None:
        """Draws the points that lie in the plane, and with `shadow` the others faintly."""
        x, y, z = self.frame.local(surface).T
        if shadow:
            axes.plot(x, y, ",", color=TRANSDUCER_COLOUR, alpha=0.25)
        near = abs(z - self.depth) < 1
        axes.plot(x[near], y[near], ".", color=TRANSDUCER_COLOUR, markersize=2)

    def draw_cross(self, axes: Axes, point: Floats) -> None:
        x, y, _ = self.frame.local(point)
        axes.plot(x, y, "+", color=TARGET_COLOUR, markersize=9, markeredgewidth=1.3, zorder=8)


def anatomical_sections(through: Floats, held: Floats) -> list[Section]:
    """Three planes through a point, which show all of the points `held`. Right is on the right."""
    low, high = held.min(axis=0) - 8, held.max(axis=0) + 8
    sections = []
    for name, order in {"Axial": (0, 1, 2), "Coronal": (0, 2, 1), "Sagittal": (1, 2, 0)}.items():
        across, up, normal = order
        sections.append(
            Section(
                f"{name}, {'RAS'[normal]} = {through[normal]:.1f} mm",
                Frame(np.zeros(3), np.eye(3)[list(order)]),
                through[normal],
                (low[across], high[across], low[up], high[up]),
                (f"{'RAS'[across]} (mm)", f"{'RAS'[up]} (mm)"),
                "".join(("LR", "PA", "IS")[axis] for axis in (across, up)),
            )
        )
    return sections


def beam_sections(box: Box, through: Floats) -> list[Section]:
    """The two planes of a grid that run along the beam, through a point of the world."""
    low, high, point = box.spacing * box.first, box.spacing * box.last, box.frame.local(through)
    return [
        Section(
            f"Along the beam, {'xy'[normal]} = {round(point[normal], 1) + 0:.1f} mm",
            Frame(box.frame.origin, box.frame.axes[[2, up, normal]]),
            point[normal],
            (low[2], high[2], low[up], high[up]),
            ("z (mm)", f"{'xy'[up]} (mm)"),
        )
        for up, normal in ((0, 1), (1, 0))
    ]
