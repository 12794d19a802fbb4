"""The pictures of the pages. None holds a user's text, which the page alone shows."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from sonotile._plan.elements import Elements, bounds_of, surface_of
from sonotile._plan.focus import LEVELS, Beam
from sonotile._plan.frames import Box
from sonotile._plan.head import Head
from sonotile._plan.heating import Heating
from sonotile._plan.medium import BODY_C
from sonotile._plan.placement import Sonication
from sonotile._plan.schema import Protocol
from sonotile._plan.sections import (
    KIND_COLOURS,
    TRANSDUCER_COLOUR,
    Section,
    anatomical_sections,
    beam_sections,
)
from sonotile._plan.verdict import RISE_C
from sonotile._plan.volumes import Floats, Volume

# PNG files, by the names that the templates know them by.
Pictures = dict[str, bytes]
_CURVE_COLOURS = {"brain": "#7b2cbf", "skull": "#343a40", "skin": "#e07a1f"}


def _row(widths: Sequence[float], height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11, height), layout="constrained")
    return figure, list(figure.subplots(1, len(widths), width_ratios=widths))


def _row_of(sections: Sequence[Section]) -> tuple[Figure, list[Axes]]:
    shapes = [section.lattice.shape for section in sections]
    widths = [shape[0] / shape[1] for shape in shapes]
    return _row(widths, min(5, 0.9 + 8.4 / sum(widths)))


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    # The layout alone pushes the titles of axes with a fixed aspect off the figure.
    figure.savefig(file, format="png", dpi=110, bbox_inches="tight", metadata={"Software": None})
    return file.getvalue()


def _surface(sonication: Sonication, elements: Elements) -> Floats:
    step = max(0.4, float(np.ptp(bounds_of(elements), axis=0).max()) / 200)
    return sonication.frame.world(surface_of(elements, step))


def _sections(
    sonication: Sonication, surface: Floats, box: Box, head: Head | None
) -> list[Section]:
    held = np.vstack([head.outline if head else box.lattice.corners, surface])
    return anatomical_sections(sonication.target_mm, held)


def _overlay(axes: Axes, section: Section, values: Floats, norm: Normalize) -> AxesImage:
    """Low values fade, so that the scan shows through."""
    opacity = np.clip(4 * np.asarray(norm(np.maximum(values, norm.vmin or 0))), 0, 0.85)
    return axes.imshow(
        values, "inferno", norm, alpha=opacity, origin="lower", extent=section.extent
    )


def placement(sonication: Sonication, elements: Elements, box: Box, head: Head | None) -> Pictures:
    surface, pictures = _surface(sonication, elements), {}
    views = {
        "placement": _sections(sonication, surface, box, head),
        "placement_beam": beam_sections(box, sonication.target_mm),
    }
    for name, sections in views.items():
        figure, row = _row_of(sections)
        for axes, section in zip(row, sections, strict=True):
            section.draw_labels(axes, head)
            section.draw_transducer(axes, surface, shadow=True)
            x, y, _ = section.frame.local([sonication.frame.origin, sonication.target_mm]).T
            axes.plot(x, y, "--", color=TRANSDUCER_COLOUR, linewidth=0.8)
            section.draw_cross(axes, sonication.target_mm)
        if name == "placement":
            colours = KIND_COLOURS | {"transducer": TRANSDUCER_COLOUR}
            keys = [Patch(fc=colour, ec="0.5", label=kind) for kind, colour in colours.items()]
            figure.legend(handles=keys, loc="outside lower center", ncols=6, frameon=False)
        pictures[name] = _png(figure)
    return pictures


def pressure(
    sonication: Sonication, elements: Elements, beam: Beam, free: Beam, head: Head | None
) -> Pictures:
    surface, affine = _surface(sonication, elements), beam.box.lattice.affine
    foci = [Volume(beam.focus(share).astype(np.float32), affine) for share in LEVELS.values()]
    views = {
        "pressure": _sections(sonication, surface, beam.box, head),
        "pressure_beam": beam_sections(beam.box, beam.peak_mm),
    }
    pictures = {"profiles": _profiles(sonication, beam, free)}
    norm = Normalize(0, beam.peak_pa / 1e3)
    for name, sections in views.items():
        figure, row = _row_of(sections)
        for axes, section in zip(row, sections, strict=True):
            section.draw_scan(axes, head)
            image = _overlay(axes, section, section.image_of(beam.volume, 0) / 1e3, norm)
            for focus, colour in zip(foci, ("#0050ff", "white"), strict=True):
                if (inside := section.image_of(focus, 0)).max() > 0.5:
                    axes.contour(
                        inside, [0.5], colors=colour, linewidths=0.7, origin="lower",
                        extent=section.extent,
                    )  # fmt: skip
            section.draw_transducer(axes, surface, shadow=False)
            section.draw_cross(axes, sonication.target_mm)
        figure.colorbar(image, ax=row, label="Pressure (kPa)", extend="max", shrink=0.8, pad=0.02)
        pictures[name] = _png(figure)
    return pictures


def _profiles(sonication: Sonication, beam: Beam, free: Beam) -> bytes:
    figure, row = _row([2, 1, 1], 3)
    target = beam.box.frame.local(sonication.target_mm)
    beams = [("Free field", free, TRANSDUCER_COLOUR), ("In situ", beam, "#d00000")]
    for axes, axis in zip(row, (2, 0, 1), strict=True):
        for label, each, colour in beams[: 1 if beam is free else 2]:
            line = tuple(slice(None) if a == axis else i for a, i in enumerate(each.peak))
            axes.plot(each.box.coordinates(axis), each.amplitude[line] / 1e3, c=colour, label=label)
        axes.axvline(target[axis], color="0.4", linestyle=":", label="Target")
        axes.set(title="Axial" if axis == 2 else "Lateral", xlabel=f"{'xyz'[axis]} (mm)")
        axes.set_ylim(bottom=0)
    row[0].set_ylabel("Pressure (kPa)")
    row[0].legend(frameon=False)
    return _png(figure)


def heat(heating: Heating, protocols: Sequence[Protocol], head: Head) -> Pictures:
    tissues = [values for values in heating.tissues.values() if values]
    hottest = max(tissues, key=lambda values: values["max_rise_c"])
    point = np.array(hottest["hottest_mm"])
    sections = anatomical_sections(point, head.outline)
    # Tissue at rest gathers a dose too, which the scale leaves out.
    resting = heating.times[-1] / 60 * 4 ** (BODY_C - 43)
    dose = max(1.1 * resting, *(values["max_cem43_min"] for values in tissues))
    warm = Normalize(BODY_C, BODY_C + max(1e-3, hottest["max_rise_c"]))
    dosed = LogNorm(max(resting, dose / 1e4), dose)
    maps = {
        "temperature": (heating.temperature, BODY_C, warm, "Peak temperature (°C)"),
        "dose": (heating.dose, 0.0, dosed, "Dose (CEM43, min)"),
    }
    pictures = {"course": _course(heating, protocols)}
    for name, (volume, outside, norm, label) in maps.items():
        figure, row = _row_of(sections)
        for axes, section in zip(row, sections, strict=True):
            section.draw_scan(axes, head)
            image = _overlay(axes, section, section.image_of(volume, outside), norm)
            section.draw_cross(axes, point)
        figure.colorbar(image, ax=row, label=label, shrink=0.8, pad=0.02)
        pictures[name] = _png(figure)
    return pictures


def _course(heating: Heating, protocols: Sequence[Protocol]) -> bytes:
    figure, (course, pulses) = _row([2.4, 1], 3.2)
    start = 0.0
    for protocol in protocols:
        if protocol.repeats <= 500:
            trains = [
                (start + i * protocol.period_s, protocol.train_s) for i in range(protocol.repeats)
            ]
        else:
            trains = [(start, protocol.total_s - protocol.cooling_s)]
        course.broken_barh(trains, (0, 1), transform=course.get_xaxis_transform(), color="0.92")
        start += protocol.total_s
    for kind, curve in heating.curves.items():
        course.plot(heating.times, curve, color=_CURVE_COLOURS[kind], label=kind, linewidth=1)
    warmest = max(float(curve.max()) for curve in heating.curves.values()) - BODY_C
    if warmest > RISE_C / 2:
        course.axhline(BODY_C + RISE_C, color="#d00000", linestyle=":", label="level")
    course.set(title="Each tissue's hottest point", xlabel="Time (s)", ylabel="Temperature (°C)")
    course.set_ylim(BODY_C - 0.03 * warmest, BODY_C + max(1e-3, 1.15 * warmest))
    course.ticklabel_format(useOffset=False)
    course.legend(frameon=False)
    for number, protocol in enumerate(protocols, start=1):
        on, interval = 1e3 * protocol.pulse_duration_s, 1e3 * protocol.pulse_interval_s
        spans = [(i * interval, on) for i in range(min(3, protocol.pulses))]
        pulses.broken_barh(spans, (number - 0.3, 0.6), color=TRANSDUCER_COLOUR)
    pulses.set(title="The first pulses", xlabel="Time (ms)", ylabel="Protocol")
    pulses.set_yticks(range(1, len(protocols) + 1, 1 + len(protocols) // 10))
    return _png(figure)
