"""What a shot gives."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sonotile import _core
from sonotile._files import FilePath, replacing
from sonotile._grid import Grid
from sonotile._medium import Medium

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class DeviceArray:
    """A result on a GPU, which `from_dlpack` of CuPy, PyTorch or JAX takes without a copy.

    Its values are float32, and complete. `np.asarray` copies them to the host.
    """

    dtype = np.dtype(np.float32)

    def __init__(self, field: _core.Field) -> None:
        self._field = field
        self.shape = tuple(field.shape)
        self.ndim = len(self.shape)

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        # No stream need wait, since the run has ended.
        return self._field.to_dlpack().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        cuda = 2
        return cuda, self._field.gpu or 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._field.to_numpy(), dtype)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, gpu={self._field.gpu})"


class Result(Mapping[str, Any]):
    """The results of one shot. Each is an attribute, and also an item, named as in `record`.

    A series, such as `p`, has the shape (sensors, samples). `p_max` and its like have a value for
    each sensor, and `p_final` and `p_max_all` the grid's shape. A velocity gives `ux`, `uy` and
    `uz`, as in `ux_max`. These lie half a cell further along their axes and half a step earlier,
    as in k-Wave; `ux_non_staggered` lies at the sensors.

    Attributes:
        t: The times of the samples, in seconds.
        grid: The `Grid` of the simulation.
        medium: Its `Medium`.
        stepping_seconds: How long the steps took.
    """

    def __init__(
        self, core: _core.Result, t: NDArray[np.float64], grid: Grid, medium: Medium
    ) -> None:
        self._values = {
            name: field.to_numpy() if field.gpu is None else DeviceArray(field)
            for name, field in core.values.items()
        }
        self.t, self.grid, self.medium = t, grid, medium
        self.stepping_seconds = core.stepping_seconds

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._values:
            raise AttributeError(f"{name} was not recorded; this result has {', '.join(self)}")
        return self._values[name]

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"Result({', '.join(f'{name}: {values.shape}' for name, values in self.items())})"

    def plot(self, *names: str, db: bool = False) -> "Figure":
        """Draws the results, or those that are named, and gives matplotlib's figure.

        A field is drawn in slices through its peak, with the medium's boundaries over it. `db`
        shows magnitudes in decibels below the peak.
        """
        from sonotile._plot.results import draw

        for name in names:
            getattr(self, name)
        chosen = {name: np.asarray(self[name]) for name in names or self}
        return draw(chosen, self.t, self.grid, self.medium, db)

    def save(self, path: FilePath) -> None:
        """Writes the results, `t` and the grid's axes `x`, `y` and `z` to an HDF5 file.

        A name that ends in `.npz` gives NumPy's format. Arrays are indexed as they are here.
        """
        arrays: dict[str, Any] = {name: np.asarray(values) for name, values in self.items()}
        arrays |= {"t": self.t} | dict(zip("xyz", self.grid.axes, strict=False))
        if Path(path).suffix.lower() in (".png", ".pdf", ".svg", ".jpg"):
            raise ValueError(f"path is {str(path)!r}; for a picture, call plot().savefig(path)")
        with replacing(path) as pending:
            if Path(path).suffix == ".npz":
                with pending.open("wb") as stream:
                    np.savez(stream, **arrays)
                return
            import h5py

            with h5py.File(pending, "w") as file:
                file.update(arrays)
