"""Which order a mask's points are listed in.

k-wave-python's `kspaceFirstOrder` lists them in C order, while its legacy functions and, by
default, its kWaveArray use Fortran order. Mixing the two scrambles an array's points, silently.
"""

import hashlib
from collections import defaultdict
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Order = Literal["C", "F"]


def points_of(mask: Any, order: Order) -> NDArray[np.int64]:
    """A mask's points, numbered in C order and listed in `order`."""
    if order == "C":
        return np.flatnonzero(mask)
    return np.ravel_multi_index(np.nonzero(mask.T)[::-1], mask.shape).astype(np.int64)


class OrdersSeen:
    """The orders in which each mask's rows have gone to the script, since an ndarray cannot say."""

    def __init__(self) -> None:
        self._orders: defaultdict[tuple[tuple[int, ...], bytes], set[Order]] = defaultdict(set)

    def of(self, shape: tuple[int, ...], points: NDArray[np.int64]) -> set[Order]:
        return self._orders[shape, hashlib.sha1(np.sort(points).tobytes()).digest()]


signal_orders, trace_orders = OrdersSeen(), OrdersSeen()


def orders_differ(shape: tuple[int, ...], points: NDArray[np.int64]) -> bool:
    """They do not for a straight line along an axis, say."""
    numbers = np.ravel_multi_index(np.unravel_index(np.sort(points), shape), shape, order="F")
    return bool(np.any(np.diff(numbers) < 0))
