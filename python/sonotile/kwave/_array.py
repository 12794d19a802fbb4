"""k-wave-python's kWaveArray, with sparse weights that are built in C++."""

import hashlib
import types
from typing import Any

import numpy as np
from kwave.utils.kwave_array import kWaveArray as _TheirArray
from numpy.typing import NDArray

from sonotile import _core
from sonotile._grid import Grid
from sonotile.kwave._distributed import DistributedSignal, SparseWeights
from sonotile.kwave._objects import shape_of, spacing_of
from sonotile.kwave._orders import Order, orders_differ, trace_orders

Row = tuple[NDArray[np.int64], NDArray[Any]]


class _Integration:
    """Stands in for `off_grid_points` and its result, and keeps what that would have been given."""

    def __init__(self, kgrid: Any, points: NDArray[Any], scale: float, **_: Any) -> None:
        self.grid = Grid(shape_of(kgrid), spacing_of(kgrid))
        self.points, self.scale = np.ascontiguousarray(points.T, np.float64), scale

    def __getitem__(self, _: Any) -> "_Integration":
        return self


# Their own method lays out an element's integration points, so the points are exactly theirs.
_their_method = _TheirArray.get_off_grid_points
_integration_of = types.FunctionType(
    _their_method.__code__, _their_method.__globals__ | {"off_grid_points": _Integration}
)


def _recorded_order(weights: SparseWeights) -> Order:
    seen = trace_orders.of(weights.shape, weights.points)
    if len(seen) > 1 and orders_differ(weights.shape, weights.points):
        raise ValueError(
            'combine_sensor_data needs order="C" for the traces of kspaceFirstOrder, or order="F" '
            "for those of a legacy function, since both have recorded on this mask"
        )
    return next(iter(seen), "F")


class kWaveArray(_TheirArray):  # type: ignore[misc]
    """Has the methods and the weights of k-wave-python's class, and never fills a grid for them."""

    def _row(self, kgrid: Any, number: int) -> Row:
        if self.bli_type != "sinc" or self.bli_tolerance == 0 or kgrid.nonuniform:
            points = np.flatnonzero(_their_method(self, kgrid, number, True))
            return points, np.ravel(_their_method(self, kgrid, number, False))[points]
        found = _integration_of(self, kgrid, number, False)
        settings = (repr(found.grid), found.scale, self.bli_tolerance, self.axisymmetric)
        key = (hashlib.sha1(found.points.tobytes()).digest(), settings)
        known = self.__dict__.setdefault("_known_rows", {})
        if known.get(number, (None,))[0] != key:
            points, values = _core.k_wave_weights(
                found.grid._core, found.points.ravel(), self.bli_tolerance
            )
            if self.axisymmetric:
                x, y = np.divmod(points, 2 * kgrid.Ny)
                points, values = ((x - 1) * kgrid.Ny + y)[y >= kgrid.Ny], values[y >= kgrid.Ny]
            known[number] = key, (points, found.scale * values.astype(self._dtype))
        row: Row = known[number][1]
        return row

    @property
    def _dtype(self) -> type:
        return np.float32 if self.single_precision else np.float64

    def _weights(self, kgrid: Any) -> SparseWeights:
        self.check_for_elements()
        rows = [self._row(kgrid, number) for number in range(self.number_elements)]
        return SparseWeights(shape_of(kgrid), rows)

    def _on_grid(self, kgrid: Any, rows: list[Row], dtype: type) -> NDArray[Any]:
        grid: NDArray[Any] = np.zeros(shape_of(kgrid), dtype)
        for points, values in rows:
            grid.reshape(-1)[points] += True if dtype is bool else values
        return grid

    def get_off_grid_points(self, kgrid: Any, element_num: int, mask_only: bool) -> NDArray[Any]:
        row = self._row(kgrid, element_num)
        return self._on_grid(kgrid, [row], bool if mask_only else self._dtype)

    def get_array_grid_weights(self, kgrid: Any) -> NDArray[Any]:
        return self._on_grid(kgrid, self._weights(kgrid).rows, np.float64)

    def get_array_binary_mask(self, kgrid: Any) -> NDArray[Any]:
        return self._on_grid(kgrid, self._weights(kgrid).rows, bool)

    def get_distributed_source_signal(
        self, kgrid: Any, source_signal: Any, *, order: Order = "F"
    ) -> DistributedSignal:
        """The result acts as an array, but the solver takes it without making one."""
        weights = self._weights(kgrid)
        signals: NDArray[Any] = np.array(source_signal, self._dtype)
        if signals.ndim != 2 or len(signals) < self.number_elements:
            raise ValueError(
                f"source_signal has the shape {signals.shape}; it must have a row for each of the "
                f"{self.number_elements} elements"
            )
        return DistributedSignal(weights, signals[: self.number_elements], order)

    def combine_sensor_data(
        self, kgrid: Any, sensor_data: Any, *, order: Order | None = None
    ) -> NDArray[Any]:
        """Without `order`, takes that of the function which recorded on the array's mask."""
        weights, data = self._weights(kgrid), np.asarray(sensor_data)
        if data.ndim != 2 or len(data) != len(weights.points):
            raise ValueError(
                f"sensor_data has the shape {data.shape}; it must have a row for each of the "
                f"{len(weights.points)} points of the array's mask"
            )
        parts = zip(
            self.elements,
            weights.rows,
            weights.places(order or _recorded_order(weights)),
            strict=True,
        )
        return np.array(
            [
                values @ data[places] * (kgrid.dx**element.dim / element.measure)
                for element, (_, values), places in parts
            ],
            np.float64,
        )
