"""A kWaveArray's signals at its grid points, without the dense matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonotile import _core
from sonotile.kwave._orders import Order, signal_orders


@dataclass(frozen=True)
class SparseWeights:
    """For each element, its grid points in C order and its weights there."""

    shape: tuple[int, ...]
    rows: list[tuple[NDArray[np.int64], NDArray[Any]]]

    @cached_property
    def points(self) -> NDArray[np.int64]:
        return np.asarray(np.unique(np.concatenate([points for points, _ in self.rows])))

    def covers(self, shape: tuple[int, ...], points: NDArray[np.int64]) -> bool:
        """Whether these are exactly its points, in any order."""
        return self.shape == shape and np.array_equal(self.points, np.sort(points))

    def places(self, order: Order) -> list[NDArray[np.intp]]:
        """Where each element's points come in the list of all."""
        ranks = np.arange(len(self.points))
        if order == "F":
            numbers = np.unravel_index(self.points, self.shape)
            ranks[np.ravel_multi_index(numbers, self.shape, order="F").argsort()] = ranks.copy()
        return [ranks[np.searchsorted(self.points, points)] for points, _ in self.rows]

    def place(self) -> _core.Place:
        points, values = (np.concatenate(column) for column in zip(*self.rows, strict=True))
        starts = np.cumsum([0] + [len(points) for points, _ in self.rows])
        return _core.Place.of_weights(self.shape, starts, points, values.astype(np.float32))


class DistributedSignal(np.lib.mixins.NDArrayOperatorsMixin):
    """Acts as an array of shape (points, steps), which is made only if something looks into it."""

    ndim = 2

    def __init__(self, weights: SparseWeights, signals: NDArray[Any], order: Order) -> None:
        self.weights, self.signals, self.order = weights, signals, order
        self.shape = (len(weights.points), signals.shape[1])
        self.size = self.shape[0] * self.shape[1]
        self.dtype = signals.dtype
        self._dense: NDArray[Any] | None = None

    @property
    def is_unopened(self) -> bool:
        """Once the array has been given out, it may have been changed."""
        return self._dense is None

    def _opened(self) -> NDArray[Any]:
        if self._dense is None:
            dense = np.zeros(self.shape, self.dtype)
            places = self.weights.places(self.order)
            for rows, (_, values), signal in zip(
                places, self.weights.rows, self.signals, strict=True
            ):
                dense[rows] += np.outer(values, signal)
            self._dense = dense
            signal_orders.of(self.weights.shape, self.weights.points).add(self.order)
        return self._dense

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._opened(), dtype) if copy else np.asarray(self._opened(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        others = [value for value in inputs if value is not self]
        scales = ufunc in (np.multiply, np.negative) or (ufunc is np.divide and inputs[0] is self)
        plain = method == "__call__" and not options and len(others) == len(inputs) - 1
        if self.is_unopened and scales and plain and all(map(np.isscalar, others)):
            signals = ufunc(*(self.signals if value is self else value for value in inputs))
            return DistributedSignal(self.weights, signals, self.order)

        def dense(value: Any) -> Any:
            return value._opened() if isinstance(value, DistributedSignal) else value

        if "out" in options:
            options["out"] = tuple(map(dense, options["out"]))
        return getattr(ufunc, method)(*map(dense, inputs), **options)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        return self._opened()[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._opened()[key] = value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self._opened(), name)
