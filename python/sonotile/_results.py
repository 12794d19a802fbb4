"""What a shot, a steady state or a heat run gives."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sonotile import _core
from sonotile._files import FilePath, replacing
from sonotile._grid import Grid
from sonotile._medium import Medium
from sonotile._tissue import Tissue
from sonotile._transducers import place

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEAT_ALIASES = {"lesion": "lesion_map", "T_raw": "T"}


class DeviceArray:
    """A result on a GPU, which `from_dlpack` of CuPy, PyTorch or JAX takes without a copy.

    Its values are float32 or complex64, and complete. `np.asarray` copies them to the host.
    """

    def __init__(self, field: _core.Field, is_complex: bool = False) -> None:
        self._field = field
        self._to_dlpack = field.pairs_to_dlpack if is_complex else field.to_dlpack
        self._to_numpy = field.pairs_to_numpy if is_complex else field.to_numpy
        self.dtype = np.dtype(np.complex64 if is_complex else np.float32)
        self.shape = tuple(field.shape[1:] if is_complex else field.shape)
        self.ndim = len(self.shape)

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        # No stream need wait, since the run has ended.
        return self._to_dlpack().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        cuda = 2
        return cuda, self._field.gpu or 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._to_numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, gpu={self._field.gpu})"


def _array_of(field: _core.Field, is_complex: bool = False) -> Any:
    if field.gpu is not None:
        return DeviceArray(field, is_complex)
    return field.pairs_to_numpy() if is_complex else field.to_numpy()


class _Arrays(Mapping[str, Any]):
    """Arrays on a grid, each of which is an attribute and an item."""

    def __init__(self, values: dict[str, Any], grid: Grid) -> None:
        self._values = values
        self.grid = grid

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
        shapes = ", ".join(f"{name}: {values.shape}" for name, values in self.items())
        return f"{type(self).__name__}({shapes})"

    def _on_host(self, names: tuple[str, ...]) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(getattr(self, name)) for name in names or self}

    def _save(self, path: FilePath, others: dict[str, Any]) -> None:
        arrays: dict[str, Any] = self._on_host(()) | others
        arrays |= dict(zip("xyz", self.grid.axes, strict=False))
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


class Result(_Arrays):
    """The results of one shot. Each is an attribute, and also an item, named as in `record`.

    A series, such as `p`, has the shape (sensors, samples). `p_max` and its like have a value for
    each sensor, and `p_final` and `p_max_all` the grid's shape. A velocity gives `ux`, `uy` and
    `uz`, as in `ux_max`. These lie half a cell further along their axes and half a step earlier,
    as in k-Wave; `ux_non_staggered` lies at the sensors. The stresses are `sxx`, `sxy` and so on.

    A result can be pickled, as can a `Grid` and a `Medium`, so a worker process may return it.
    Other objects cannot; build them in the process that uses them.

    Attributes:
        t: The times of the samples, in seconds.
        grid: The `Grid` of the simulation.
        medium: Its `Medium`.
        stepping_seconds: How long the steps took.
    """

    def __init__(
        self, core: _core.Result, t: NDArray[np.float64], grid: Grid, medium: Medium
    ) -> None:
        values = {name: _array_of(field) for name, field in core.values.items()}
        super().__init__(values, grid)
        self.medium = medium
        self.t, self.stepping_seconds = t, core.stepping_seconds

    def plot(self, *names: str, db: bool = False) -> "Figure":
        """Draws the results, or those that are named, and gives matplotlib's figure.

        A field is drawn in slices through its peak, with the medium's boundaries over it. `db`
        shows magnitudes in decibels below the peak.
        """
        from sonotile._plot.results import draw

        return draw(self._on_host(names), self.t, self.grid, self.medium, db)

    def save(self, path: FilePath) -> None:
        """Writes the results, `t` and the grid's axes `x`, `y` and `z` to an HDF5 file.

        A name that ends in `.npz` gives NumPy's format. Arrays are indexed as they are here.
        """
        self._save(path, {"t": self.t})


class SteadyField(_Arrays):
    """The field that sources of one frequency settle to. Its arrays have the grid's shape.

    Attributes:
        p: The pressure's phasor, in Pa. It stands for Re(p exp(i omega t)).
        Q: The heat that absorption deposits, in W/m³.
        intensity: |p|² / (2 density sound_speed), in W/m².
        frequency: In Hz.
        periods: How many the iteration took.
        error: An estimate of the largest error in `p`, over its peak.
        grid: The `Grid` of the simulation.
        medium: Its `Medium`.
        stepping_seconds: How long the iteration took.
    """

    def __init__(
        self, core: _core.SteadyField, frequency: float, grid: Grid, medium: Medium
    ) -> None:
        values = {"p": _array_of(core.p, True), "Q": _array_of(core.heat)}
        super().__init__(values | {"intensity": _array_of(core.intensity)}, grid)
        self._core, self.medium = core, medium
        self.frequency, self.periods, self.error = frequency, core.periods, core.error
        self.stepping_seconds = core.stepping_seconds

    def at(self, where: Any) -> NDArray[np.complex64]:
        """The mean phasor on each element of an `Array`, or the phasor at each point of a mask."""
        return np.asarray(self._core.at(place("where", where)), np.complex64)

    def plot(self, *names: str, db: bool = False) -> "Figure":
        """Draws the amplitude of `p`, or the arrays that are named, as `Result.plot` does."""
        from sonotile._plot.results import draw_steady

        return draw_steady(self._on_host(names or ("p",)), self.grid, self.medium, db)

    def save(self, path: FilePath) -> None:
        """Writes the arrays, the axes, `frequency`, `periods` and `error`, like `Result.save`."""
        self._save(
            path, {"frequency": self.frequency, "periods": self.periods, "error": self.error}
        )


class HeatResult(_Arrays):
    """The results of `heat`. Each is an attribute, and also an item, named as in `record`.

    Attributes:
        T_final: The last temperature, in °C.
        T_max: The highest temperature at each point, with the one at the start.
        cem43: The thermal dose, in cumulative equivalent minutes at 43 °C.
        lesion_map: 1 where the dose is at least 240 minutes, and otherwise 0. It is also `lesion`.
        lesion_size: The volume of those points, or in 2D their area.
        T: The sensors' temperatures after each step, of shape (sensors, steps).
        t: The times of those, in seconds.
        substeps: Into how many the steps of each segment were cut.
        grid: The `Grid`.
        tissue: The `Tissue`.
        hardware: What it ran on.
        stepping_seconds: How long the steps took, with the runs that chose the substeps.
    """

    def __init__(self, core: _core.HeatResult, grid: Grid, tissue: Tissue) -> None:
        values = {name: _array_of(field) for name, field in core.values.items()}
        if "lesion_size" in values:
            values["lesion_size"] = np.float32(values["lesion_size"])
        super().__init__(values, grid)
        self.tissue, self.t = tissue, np.asarray(core.times())
        self.substeps, self.hardware = tuple(core.substeps), core.hardware
        self.stepping_seconds = core.stepping_seconds

    def __getattr__(self, name: str) -> Any:
        return super().__getattr__(_HEAT_ALIASES.get(name, name))

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__(_HEAT_ALIASES.get(name, name))

    def plot(self, *names: str) -> "Figure":
        """Draws the results, or those that are named, as `Result.plot` does."""
        from sonotile._plot.results import draw_heat

        return draw_heat(self._on_host(names), self.t, self.grid, self.tissue)

    def save(self, path: FilePath) -> None:
        """Writes the results, `t` and the axes, like `Result.save`."""
        self._save(path, {"t": self.t})
