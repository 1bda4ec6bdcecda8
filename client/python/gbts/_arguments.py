"""Turns a caller's values into C's. NumPy and ctypes would wrap, cut or parse what does not fit: here it is refused."""

from __future__ import annotations

import array
import math
import os
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._enums import FOREVER
from ._errors import bad_argument

Unsigned = TypeVar("Unsigned", np.uint32, np.uint64)

MAX_INT = 2**31 - 1
MAX_ID = 2**64 - 1


def integer(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise bad_argument(f"{name} is {value!r}, but must be an integer from {least} to {most}")
    return int(value)


def number(name: str, value: object) -> float:
    if isinstance(value, (Real, np.bool_)):
        try:
            return float(value)
        except OverflowError:
            pass
    raise bad_argument(f"{name} is {value!r}, but must be a number")


def milliseconds(timeout: float | None, *, may_be_zero: bool = False) -> int:
    if timeout is None:
        return FOREVER
    seconds = number("timeout", timeout)
    if not 0 <= seconds <= MAX_INT // 1000 or (seconds == 0 and not may_be_zero):
        least = "at least 0" if may_be_zero else "above 0"
        raise bad_argument(f"timeout is {timeout!r}, but must be None, or {least} and at most {MAX_INT // 1000} s")
    return math.ceil(seconds * 1000)


def c_string(name: str, value: object) -> bytes:
    if not isinstance(value, (str, os.PathLike)) or b"\0" in os.fsencode(value):
        raise bad_argument(f"{name} is {value!r}, but must be a text with no NUL in it")
    return os.fsencode(value)


def _vector(name: str, values: object) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise bad_argument(f"{name} has masked values")
    try:
        vector = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise bad_argument(f"{name} is not a column of numbers: {error}") from None
    if vector.ndim != 1:
        raise bad_argument(f"{name} must have one dimension, but its shape is {vector.shape}")
    return vector


def _for_c(vector: NDArray[Any], dtype: type[np.generic]) -> NDArray[Any]:
    """No copy where the layout is right. It is a view, whose length the caller cannot change afterwards."""
    return np.require(vector, dtype, ["C_CONTIGUOUS", "ALIGNED"]).view()


def _python_integers(name: str, values: Any) -> NDArray[np.uint64]:
    """NumPy would turn a list with integers on both sides of 2**63 into floats."""
    for kind in set(map(type, values)):
        if kind is bool or not issubclass(kind, Integral):
            raise bad_argument(f"{name} must hold integers, not {kind.__name__}")
    try:
        return np.frombuffer(array.array("Q", values), np.uint64)
    except OverflowError:
        raise bad_argument(f"{name} holds a value that is negative, or too large for 64 bits") from None


def integer_column(name: str, values: ArrayLike, dtype: type[Unsigned]) -> NDArray[Unsigned]:
    vector = _python_integers(name, values) if isinstance(values, (list, tuple)) else _vector(name, values)
    if vector.size == 0:
        return np.empty(0, dtype)
    if vector.dtype == object:
        vector = _python_integers(name, vector)
    if vector.dtype.kind not in "iu":
        hint = ": floats lose the last digits of an id" if vector.dtype.kind == "f" and dtype is np.uint64 else ""
        raise bad_argument(f"{name} must hold integers, not {vector.dtype}{hint}")
    if vector.dtype.kind == "i" and vector.min() < 0:
        raise bad_argument(f"{name}[{vector.argmin()}] is {vector.min()}, but must not be negative")
    if vector.itemsize > np.dtype(dtype).itemsize and vector.max() > np.iinfo(dtype).max:
        raise bad_argument(f"{name}[{vector.argmax()}] is {vector.max()}, which is too large for {np.dtype(dtype)}")
    if vector.itemsize == np.dtype(dtype).itemsize and vector.dtype.isnative:
        vector = vector.view(dtype)  # none is negative, so the bits are right already
    return _for_c(vector, dtype)


def float_column(name: str, values: ArrayLike) -> NDArray[np.float32]:
    """Rounds to single precision. NaN and infinity pass: the server judges them, and fails that event by name."""
    vector = _vector(name, values)
    if vector.size == 0:
        return np.empty(0, np.float32)
    if vector.dtype.kind not in "fiu":
        raise bad_argument(f"{name} must hold real numbers, not {vector.dtype}")
    with np.errstate(all="ignore"):
        column = _for_c(vector, np.float32)
    if vector.dtype != np.float32 and np.isinf(column).any():
        for index in np.flatnonzero(np.isinf(column) & np.isfinite(vector))[:1]:
            raise bad_argument(f"{name}[{index}] is {vector[index]}, which is too large for float32")
    return column


def equally_long(**columns: NDArray[Any]) -> list[NDArray[Any]]:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise bad_argument(f"the columns differ in length: {lengths}")
    return list(columns.values())
