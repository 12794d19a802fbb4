"""The acoustic figures of one target, as `report.json` holds them."""

import math
from typing import Any

import numpy as np

from sonotile._plan.elements import MM, Elements
from sonotile._plan.focus import LEVELS, Beam
from sonotile._plan.medium import SampledHead
from sonotile._plan.placement import Sonication
from sonotile._plan.tissues import Tissue
from sonotile._plan.volumes import Floats
from sonotile._plan.wave import FreeField

DERATING_DB_CM_MHZ = 0.3
TIC_W_CM = 0.04  # IEC 62359


def _mechanical_index(pressure: float, sonication: Sonication) -> float:
    return pressure / 1e6 / math.sqrt(sonication.drive.frequency_hz / 1e6)


def _impedance(tissue: Tissue) -> float:
    return tissue.density_kg_m3 * tissue.sound_speed_m_s


def _describe_beam(beam: Beam, sonication: Sonication, at_peak: Tissue) -> dict[str, Any]:
    isppa = beam.peak_pa**2 / (2 * _impedance(at_peak)) / 1e4
    return {
        "peak_pressure_pa": beam.peak_pa,
        "peak_mm": beam.peak_mm.tolist(),
        "target_pressure_pa": float(beam.volume.at(sonication.target_mm)[0]),
        "distance_to_target_mm": math.dist(beam.peak_mm, sonication.target_mm),
        "isppa_w_cm2": isppa,
        "ispta_w_cm2": isppa * sonication.protocol.duty_cycle if sonication.protocol else None,
    } | {name: beam.describe_focus(share) for name, share in LEVELS.items()}


def describe_in_situ(
    beam: Beam, sampled: SampledHead, sonication: Sonication, free: FreeField
) -> dict[str, Any]:
    head = sampled.head
    in_skin = beam.amplitude[head.is_kind(sampled.regions, "skin")]
    return _describe_beam(beam, sonication, head.tissues[sampled.regions[beam.peak]]) | {
        "mitc": _mechanical_index(beam.peak_pa, sonication),
        "mi_skin": _mechanical_index(float(in_skin.max()), sonication) if in_skin.size else None,
        "transmission": beam.peak_pa / free.beam.peak_pa,
    }


def describe_target(
    sonication: Sonication,
    elements: Elements,
    water: Tissue,
    free: FreeField,
    phases: Floats,
    in_situ: dict[str, Any] | None,
) -> dict[str, Any]:
    drive = sonication.drive
    areas = MM**2 * np.array([element.area for element in elements])
    pressures = free.surface_pressure_pa * np.array(drive.weights or 1)
    power = float(np.sum(areas * pressures**2)) / (2 * _impedance(water))
    aperture_cm = 100 * math.sqrt(4 * areas.sum() / math.pi)
    duty = sonication.protocol.duty_cycle if sonication.protocol else None
    depth_cm = math.dist(free.beam.peak_mm, sonication.frame.origin) / 10
    derating = 10 ** (-DERATING_DB_CM_MHZ * depth_cm * drive.frequency_hz / 1e6 / 20)
    return {
        "name": sonication.name,
        "surface_pressure_pa": free.surface_pressure_pa,
        "phases_deg": (np.round(np.degrees(phases), 6) % 360).tolist(),
        "duty_cycle": duty,
        "power_w": power,
        "tic": None if duty is None else duty * power / (TIC_W_CM * aperture_cm),
        "mi": _mechanical_index(derating * free.beam.peak_pa, sonication),
        "free_field": _describe_beam(free.beam, sonication, water),
        "in_situ": in_situ,
    }
