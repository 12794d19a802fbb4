"""Turns what callers pass into what the extension module takes. Errors name the argument."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonotile import _core


def field(name: str, values: Any) -> _core.Field:
    """A copy of a number or of an array, on the device that holds it."""
    if isinstance(values, np.ndarray | np.generic) or not hasattr(values, "__dlpack__"):
        values = _plain_array(name, values)
    elif getattr(values, "requires_grad", False):
        values = values.detach()
    try:
        return _core.Field.copy_of(values)
    except TypeError:
        kind = getattr(values, "dtype", type(values).__name__)
        raise TypeError(f"{name} must hold real numbers, not {kind}") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _plain_array(name: str, values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ValueError(f"{name} has masked values; fill them in")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "biuf":
        kind = array.dtype if array.ndim else type(values).__name__
        raise TypeError(f"{name} must hold real numbers, not {kind}")
    whole_strides = all(stride % array.itemsize == 0 for stride in array.strides)
    if array.dtype.isnative and array.itemsize <= 8 and array.flags.aligned and whole_strides:
        return array
    return array.astype(np.float32)


def host_array(name: str, values: Any) -> NDArray[Any]:
    """The values on the host. They may be the caller's own."""
    if hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] != 1:
        return np.asarray(field(name, values).to_numpy())
    return _plain_array(name, values.detach() if hasattr(values, "detach") else values)


def real(name: str, value: Any) -> float:
    array = host_array(name, value)
    if array.size != 1:
        raise TypeError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(array.item())


def whole(name: str, value: Any) -> int:
    number = int(value) if isinstance(value, numbers.Integral) else real(name, value)
    if not (abs(number) < 2**62 and number == int(number)):
        raise ValueError(f"{name} is {value}; it must be a whole number")
    return int(number)


def small_whole(name: str, value: Any) -> int:
    number = whole(name, value)
    if abs(number) >= 2**31:
        raise ValueError(f"{name} is {value}, which is too large")
    return number


def real_list(name: str, values: Any) -> NDArray[np.float64]:
    array = host_array(name, values)
    if array.ndim > 1 and array.size not in array.shape:
        raise ValueError(f"{name} has the shape {array.shape}; it must be a list of numbers")
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    return np.array(array, np.float64).ravel()


def reals(name: str, values: Any) -> list[float]:
    return [float(value) for value in real_list(name, values)]


def wholes(name: str, values: Any) -> list[int]:
    return [whole(name, value) for value in real_list(name, values)]


def choice(name: str, word: Any, words: Sequence[Any]) -> int:
    """The place of `word` among `words`."""
    if not isinstance(word, str | None) or word not in words:
        raise ValueError(f"{name} is {word!r}; it must be one of {', '.join(map(repr, words))}")
    return words.index(word)


def names(name: str, words: Any) -> list[str]:
    """One name, or several."""
    listed = [words] if isinstance(words, str) or not isinstance(words, Iterable) else list(words)
    if not all(isinstance(word, str) for word in listed):
        raise TypeError(f"{name} must be a list of names, not {words!r}")
    return listed


def instance(name: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a sonotile.{kind.__name__}, not {type(value).__name__}")
