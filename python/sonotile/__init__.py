"""Where the Sonotile solver is, for the programs that start it.

SimulationExecutionOptions(binary_path=sonotile.binary_path())
"""

import importlib
from pathlib import Path

__all__ = ["binary_path", "matlab_folder", "use_in_k_wave_python"]


def _installed(name: str) -> Path:
    path = Path(__file__).resolve().parent / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: install sonotile with pip or with CMake")
    return path.resolve()


def binary_path() -> Path:
    """The solver. It runs on a GPU if one is usable, and otherwise on the CPU."""
    return _installed("bin/sonotile")


def matlab_folder() -> Path:
    """The folder of `kspaceFirstOrder-CUDA` and `-OMP`, which insist on a GPU and on the CPU."""
    return _installed("matlab")


def use_in_k_wave_python() -> None:
    """Run Sonotile wherever this process's SimulationExecutionOptions name no binary.

    This is for programs that call k-wave-python and have no setting for the binary. It changes no
    file, and `is_gpu_simulation` chooses between the GPU and the CPU as before.
    """
    # kwave.BINARY_PATH is left alone, because k-wave-python downloads its own binaries into it.
    options = importlib.import_module("kwave.options.simulation_execution_options")
    vars(options)["BINARY_DIR"] = matlab_folder()
