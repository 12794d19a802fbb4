#!/usr/bin/env python3
"""Prints a model, not a measurement, of the `layers` workload on 2 to 512 GPUs.

Computing takes the time per point that sonotile-passes measured for layers-512 on one H100, with
three kernels to a plane stage, as larger planes take.
Communication takes its counted bytes over the stated link rates.
"""

import argparse
from dataclasses import dataclass

MEASURED_POINTS = 512**3
# Spectra that go into a step's three pencil stages, and that come out of them.
FIELDS_IN, FIELDS_OUT, PENCIL_STAGES = 6, 7, 3
# Of the parts in which a pencil stage travels, the first cannot be hidden.
PARTS = 4


@dataclass(frozen=True)
class Step:
    """One GPU's share of a step, in seconds."""

    planes: float
    pencils: float
    transfers: float
    latency: float

    def times(self) -> list[float]:
        """With no overlap, with overlap inside the pencil stages, and with full overlap."""
        short, long = sorted([self.pencils, self.transfers])
        return [
            self.planes + self.pencils + self.transfers + self.latency,
            self.planes + long + short / PARTS + self.latency,
            max(self.planes + self.pencils, self.transfers + self.latency),
        ]


@dataclass(frozen=True)
class Model:
    size: int
    plane_ms: float
    pencil_ms: float
    gpus_per_node: int
    nvlink: float
    network: float
    latency_us: float

    def step(self, gpus: int, overlap: int) -> tuple[Step, float]:
        """Also the bytes that a GPU sends. An overlap of 0 means the exact decomposition."""
        planes = self.size / gpus
        plane_bytes = 8 * self.size * (self.size // 2 + 1)
        in_node = min(gpus, self.gpus_per_node)
        if overlap:
            to_each: float = FIELDS_IN * overlap * plane_bytes
            # The slowest GPU is one at a node's edge.
            far = 0 if gpus == in_node else 1 if in_node > 1 else 2
            near, rounds = 2 - far, PENCIL_STAGES
        else:
            to_each = (FIELDS_IN + FIELDS_OUT) * planes * plane_bytes / gpus
            near, far, rounds = in_node - 1, gpus - in_node, 2 * PENCIL_STAGES
        share = 1e-3 * planes * self.size**2 / MEASURED_POINTS
        return Step(
            planes=self.plane_ms * share,
            pencils=self.pencil_ms * share * (planes + 2 * overlap) / planes,
            transfers=to_each * max(near / self.nvlink, far / self.network) / 1e9,
            latency=1e-6 * self.latency_us * rounds,
        ), to_each * (near + far)

    def row(self, gpus: int, overlap: int) -> str:
        step, sent = self.step(gpus, overlap)
        exact, _ = self.step(gpus, 0)
        ideal = exact.planes + exact.pencils
        cells = [str(gpus), f"local, {overlap}" if overlap else "exact", f"{sent / 1e6:.0f}"]
        cells += [f"{1e3 * time:.2f} ({ideal / time:.0%})" for time in step.times()]
        return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    option = parser.add_argument
    option("--size", type=int, default=1024, help="points along each axis")
    option("--overlap", type=int, default=16, help="in local mode, or the slab's planes if fewer")
    option("--plane-ms", type=float, default=9.94, help="a step's plane stages at 512^3")
    option("--pencil-ms", type=float, default=2.81, help="a step's pencil stages at 512^3")
    option("--gpus-per-node", type=int, default=8, help="joined by NVLink")
    option("--nvlink", type=float, default=370, help="GB/s out of each GPU, within a node")
    option("--network", type=float, default=45, help="GB/s out of each GPU, between nodes")
    option("--latency-us", type=float, default=10, help="of a round of messages")
    settings = vars(parser.parse_args())
    overlap = settings.pop("overlap")
    model = Model(**settings)
    counts = [2**power for power in range(1, 10) if 2**power <= model.size]

    print("| GPUs | Mode | MB sent by a GPU | No overlap | In the pencil stages | Full overlap |")
    print("|---|---|---|---|---|---|")
    for gpus in counts:
        print(model.row(gpus, 0))
    for gpus in counts:
        print(model.row(gpus, min(overlap, model.size // gpus)))


if __name__ == "__main__":
    main()
