"""The forms in which an event can be given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import MAX_ID, equally_long, float_column, integer, integer_column
from ._enums import CellForm
from ._errors import bad_argument, check
from ._library import Handle, c


class Event(ABC):
    """Cells, Words, Points or Packed. `id` comes back in the result; without one, the event's place in its batch does.

    Columns are checked when the event is made. Those of the right type are not copied until it is sent.
    """

    def __init__(self, id: int | None) -> None:
        self._id = None if id is None else integer("id", id, 0, MAX_ID)

    @property
    def id(self) -> int | None:
        return self._id

    @abstractmethod
    def _pack(self, request: Handle, event_id: int) -> None: ...


class Cells(Event):
    """A value a cell in each column. `compact` sends at most 4 bytes a cell, not 12, with rounded activations."""

    def __init__(
        self,
        module: ArrayLike,
        channel0: ArrayLike,
        channel1: ArrayLike,
        activation: ArrayLike,
        *,
        compact: bool = False,
        id: int | None = None,
    ) -> None:
        super().__init__(id)
        if compact not in (False, True):
            raise bad_argument(f"compact is {compact!r}, but must be True or False")
        self._form = CellForm.COMPACT if compact else CellForm.EXACT
        self._columns = equally_long(
            module=integer_column("module", module, np.uint64),
            channel0=integer_column("channel0", channel0, np.uint32),
            channel1=integer_column("channel1", channel1, np.uint32),
            activation=float_column("activation", activation),
        )

    def _pack(self, request: Handle, event_id: int) -> None:
        check(c.gbts_request_add_cells(request, event_id, self._form, *_for_call(self._columns)))


class Words(Event):
    """Cells as ready compact words: run_module[i] is the module of the next run_length[i] words."""

    def __init__(
        self, run_module: ArrayLike, run_length: ArrayLike, words: ArrayLike, *, id: int | None = None
    ) -> None:
        super().__init__(id)
        self._runs = equally_long(
            run_module=integer_column("run_module", run_module, np.uint64),
            run_length=integer_column("run_length", run_length, np.uint32),
        )
        self._words = integer_column("words", words, np.uint32)
        if (in_runs := self._runs[1].sum(dtype=np.uint64)) != len(self._words):
            raise bad_argument(f"run_length adds up to {in_runs}, but there are {len(self._words)} words")

    def _pack(self, request: Handle, event_id: int) -> None:
        check(c.gbts_request_add_compact(request, event_id, *_for_call(self._runs), *_for_call([self._words])))


class Points(Event):
    """Space points, for seeding. Without `width`, no cut on a cluster's shape is made."""

    def __init__(
        self,
        module: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        width: ArrayLike | None = None,
        *,
        id: int | None = None,
    ) -> None:
        super().__init__(id)
        self._columns = equally_long(
            module=integer_column("module", module, np.uint64),
            x=float_column("x", x),
            y=float_column("y", y),
            z=float_column("z", z),
            **({} if width is None else {"width": float_column("width", width)}),
        )
        self._no_width = [None] if width is None else []

    def _pack(self, request: Handle, event_id: int) -> None:
        code = c.gbts_request_add_points(request, event_id, *_for_call(self._columns), *self._no_width)
        check(code, if_bad_argument="space points can be seeded, but not clustered")


class Packed(Event):
    """A serialised Event of service.proto. It goes as it is, but for its id."""

    def __init__(self, data: bytes | bytearray | memoryview, *, id: int | None = None) -> None:
        super().__init__(id)
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise bad_argument(f"data must be bytes, not {type(data).__name__}")
        self._data = bytes(data)

    def _pack(self, request: Handle, event_id: int) -> None:
        code = c.gbts_request_add_packed(request, event_id, self._data, len(self._data))
        check(code, if_bad_argument=f"the data of event {event_id} is not a serialised Event")


def _for_call(columns: list[NDArray[Any]]) -> list[int]:
    """Their common length, and the address of each."""
    return [len(columns[0]), *(column.ctypes.data for column in columns)]
