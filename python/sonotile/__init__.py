"""Ultrasound and photoacoustic waves, on GPUs and CPUs.

    import sonotile as st

    sim = st.Simulation(st.Grid((128, 128), spacing=0.1e-3), st.Medium(sound_speed=1500))
    ring = st.Array([st.Point(position) for position in positions])
    data = sim.run(st.InitialPressure(p0), duration=10e-6, sensors=ring).p

Units are SI, except `alpha_coeff`. Bad input raises `ValueError` or `TypeError`, and a run that
does not fit raises `MemoryError`.
"""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sonotile._errors import ConvergenceError, DivergenceError, SonotileWarning
    from sonotile._grid import Grid
    from sonotile._heat import heat
    from sonotile._medium import Medium
    from sonotile._plan import plan
    from sonotile._protocol import Protocol
    from sonotile._results import DeviceArray, HeatResult, Result, SteadyField
    from sonotile._simulation import Simulation
    from sonotile._sources import InitialPressure, PressureSource, StressSource, VelocitySource
    from sonotile._tissue import Tissue
    from sonotile._transducers import (
        Annulus,
        Arc,
        Array,
        Bowl,
        Disc,
        Element,
        Line,
        Point,
        Rectangle,
        tone_burst,
    )
else:
    _PARTS = (
        *("errors", "plan", "grid", "medium", "transducers", "sources", "results", "simulation"),
        "heat",
    )

    def __getattr__(name: str) -> object:
        # The commands import this package too, and should start without NumPy and the solver.
        for part in _PARTS if name in __all__ else ():
            if found := getattr(importlib.import_module(f"sonotile._{part}"), name, None):
                return found
        raise AttributeError(f"module 'sonotile' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__version__ = "0.1.0"

__all__ = [
    "Annulus",
    "Arc",
    "Array",
    "Bowl",
    "ConvergenceError",
    "DeviceArray",
    "Disc",
    "DivergenceError",
    "Element",
    "Grid",
    "HeatResult",
    "InitialPressure",
    "Line",
    "Medium",
    "Point",
    "PressureSource",
    "Protocol",
    "Rectangle",
    "Result",
    "Simulation",
    "SonotileWarning",
    "SteadyField",
    "StressSource",
    "Tissue",
    "VelocitySource",
    "binary_path",
    "heat",
    "matlab_folder",
    "plan",
    "tone_burst",
    "use_in_k_wave_python",
]


def _installed(name: str) -> Path:
    path = Path(__file__).parent / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: install sonotile with pip or with CMake")
    return path.resolve()


def binary_path() -> Path:
    """The solver. It runs on a GPU if one is usable, and otherwise on the CPU."""
    return _installed("bin/sonotile")


def matlab_folder() -> Path:
    """The folder for MATLAB.

    It has `sonotileDiffusion.m`, and `kspaceFirstOrder-CUDA` and `-OMP`, which insist on a GPU and
    on the CPU.
    """
    return _installed("matlab")


def use_in_k_wave_python() -> None:
    """Run Sonotile wherever this process's SimulationExecutionOptions name no binary.

    This is for programs that call k-wave-python and have no setting for the binary. It changes no
    file, and `is_gpu_simulation` chooses between the GPU and the CPU as before.
    """
    # kwave.BINARY_PATH is left alone, because k-wave-python downloads its own binaries into it.
    options = importlib.import_module("kwave.options.simulation_execution_options")
    vars(options)["BINARY_DIR"] = matlab_folder()
