"""Where the Sonotile solver is, for the programs that start it.

SimulationExecutionOptions(binary_path=sonotile.binary_path())
kspaceFirstOrder(..., backend="cpp", binary_path=sonotile.binary_path())
"""

from pathlib import Path

__all__ = ["binary_path", "matlab_folder"]


def _installed(name: str) -> Path:
    path = Path(__file__).resolve().parent / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: this copy of sonotile is not from a wheel")
    return path


def binary_path() -> Path:
    """The solver. It runs on a GPU if one is usable, and otherwise on the CPU."""
    return _installed("bin/sonotile")


def matlab_folder() -> Path:
    """The folder of `kspaceFirstOrder-CUDA` and `-OMP`, which insist on a GPU and on the CPU."""
    return _installed("matlab")
