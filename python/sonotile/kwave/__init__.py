"""k-wave-python's solver functions and `kWaveArray`, run by Sonotile in this process.

Import them from here in place of `kwave`, call `activate()`, or run an unchanged script with
`python -m sonotile.kwave script.py`. What Sonotile does not support raises `NotImplementedError`.
"""

from typing import TYPE_CHECKING

from sonotile.kwave._activation import activate
from sonotile.kwave._legacy import (
    kspace_first_order_2d_gpu,
    kspaceFirstOrder2D,
    kspaceFirstOrder2DC,
    kspaceFirstOrder2DG,
    kspaceFirstOrder3D,
    kspaceFirstOrder3DC,
    kspaceFirstOrder3DG,
    kspaceFirstOrderAS,
    kspaceFirstOrderASC,
)
from sonotile.kwave._unified import kspaceFirstOrder

if TYPE_CHECKING:
    from sonotile.kwave._array import kWaveArray
else:

    def __getattr__(name: str) -> object:
        # It derives from k-wave-python's class, and that package need not be imported before.
        if name != "kWaveArray":
            raise AttributeError(f"module 'sonotile.kwave' has no attribute {name!r}")
        from sonotile.kwave._array import kWaveArray

        return kWaveArray


__all__ = [
    "activate",
    "kWaveArray",
    "kspaceFirstOrder",
    "kspaceFirstOrder2D",
    "kspaceFirstOrder2DC",
    "kspaceFirstOrder2DG",
    "kspaceFirstOrder3D",
    "kspaceFirstOrder3DC",
    "kspaceFirstOrder3DG",
    "kspaceFirstOrderAS",
    "kspaceFirstOrderASC",
    "kspace_first_order_2d_gpu",
]
