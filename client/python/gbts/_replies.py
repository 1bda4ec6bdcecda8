"""What comes back. All of it is copied out of the library, so it lasts, and can be pickled."""

from __future__ import annotations

import copy
import itertools
from ctypes import c_double
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._enums import COVARIANCE_VALUES, ReplyValue
from ._errors import Error, check, error_of
from ._library import Handle, c, copy_column, text
from ._options import Versions
from ._record import record

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

# Where each element of the symmetric matrix lies in its lower triangle, taken row by row.
_TRIANGLE = np.array([[max(i, j) * (max(i, j) + 1) // 2 + min(i, j) for j in range(5)] for i in range(5)])


class _Counted:
    """The number of rows, which chosen columns may not tell. It stays out of the fields, which are all columns."""

    __slots__ = ("_count",)

    def __setstate__(self, state: dict[str, Any] | tuple[dict[str, Any], dict[str, int]]) -> None:
        for values in state if isinstance(state, tuple) else [state]:
            for name, value in values.items():
                object.__setattr__(self, name, value)


@record(eq=False)
class Seeds(_Counted):
    """Columns with a value a seed, where it is closest to the beam line, and columns with a value a hit."""

    quality: Floats = field(metadata={"floats": 1})
    q_over_pt: Floats = field(metadata={"floats": 2})  # 1 / MeV
    phi: Floats = field(metadata={"floats": 3})
    eta: Floats = field(metadata={"floats": 4})
    z0: Floats = field(metadata={"floats": 5})
    d0: Floats = field(metadata={"floats": 6})
    chi2: Floats = field(metadata={"floats": 7})
    # With Options.covariance: (seeds, 5, 5), of q_over_pt, phi, eta, z0 and d0.
    covariance: Floats = field(metadata={"floats": 8})
    # Seed i has the hits hit_start[i]:hit_start[i + 1], from the inside out.
    hit_start: Indices = field(metadata={"integers": 1})
    hit_x: Floats = field(metadata={"floats": 9})
    hit_y: Floats = field(metadata={"floats": 10})
    hit_z: Floats = field(metadata={"floats": 11})
    # The hit's space point, or its measurement when those were asked for.
    hit_source: Indices = field(metadata={"integers": 2})
    # With Options.residuals. service.proto defines them.
    hit_layer: Indices = field(metadata={"integers": 7})
    hit_path: Floats = field(metadata={"floats": 22})
    hit_residual_across: Floats = field(metadata={"floats": 23})
    hit_residual_along: Floats = field(metadata={"floats": 24})
    hit_variance_across: Floats = field(metadata={"floats": 25})
    hit_variance_along: Floats = field(metadata={"floats": 26})
    hit_scattering: Floats = field(metadata={"floats": 27})
    hit_length_residual: Floats = field(metadata={"floats": 28})
    # A value a seed. With Options.vertices: its index in those, or NO_VERTEX.
    vertex: Indices = field(metadata={"integers": 8})
    # With Options.near_vertices or max_d0: the Round that made it.
    round: Indices = field(metadata={"integers": 9})

    def __len__(self) -> int:
        return getattr(self, "_count", len(self.quality))


@record(eq=False)
class Measurements(_Counted):
    """Columns with a value a cluster. The last three need Options.cells, and number cells as they were given."""

    module: NDArray[np.uint64]
    cells: Indices = field(metadata={"integers": 3})  # how many distinct channels
    u: Floats = field(metadata={"floats": 12})
    v: Floats = field(metadata={"floats": 13})
    var_u: Floats = field(metadata={"floats": 14})
    var_v: Floats = field(metadata={"floats": 15})
    width: Floats = field(metadata={"floats": 16})
    x: Floats = field(metadata={"floats": 17})
    y: Floats = field(metadata={"floats": 18})
    z: Floats = field(metadata={"floats": 19})
    # With Options.position_errors: the variances of u and v as a position. var_u and var_v are the charge's spread.
    position_var_u: Floats = field(metadata={"floats": 20})
    position_var_v: Floats = field(metadata={"floats": 21})
    # Measurement i has the cells cell_index[cell_start[i]:cell_start[i + 1]].
    cell_start: Indices = field(metadata={"integers": 4})
    cell_index: Indices = field(metadata={"integers": 5})
    # With all measurements: each cell's measurement, or NO_MEASUREMENT.
    cell_label: Indices = field(metadata={"integers": 6})

    def __len__(self) -> int:
        return getattr(self, "_count", len(self.module))


@record(eq=False)
class Vertices:
    """Columns with a value a collision on the beam line, the hardest first."""

    z: Floats = field(metadata={"floats": 29})
    sigma_z: Floats = field(metadata={"floats": 30})
    seeds: Indices = field(metadata={"integers": 10})  # how many
    sum_pt2: Floats = field(metadata={"floats": 31})  # MeV^2

    def __len__(self) -> int:
        return len(self.z)


_COUNT_NAMES = [text(name) for name in itertools.takewhile(bool, map(c.gbts_count_name, itertools.count(1)))]

if TYPE_CHECKING:

    @dataclass(frozen=True, init=False)
    class Counts:
        def __init__(self, **counts: int) -> None: ...
        def __getattr__(self, name: str) -> int: ...

else:
    _COUNTS_BODY = {
        "__doc__": "What each stage counted: an int for each GBTS_COUNT_* of gbts.h, in lower case.",
        "__annotations__": dict.fromkeys(_COUNT_NAMES, int),
        **dict.fromkeys(_COUNT_NAMES, 0),
    }
    Counts = record()(type("Counts", (), _COUNTS_BODY))


class Result:
    """How one event ended. The values of a failed one raise its error, so it cannot pass for an empty event."""

    def __init__(self, id: int, outcome: Error | tuple[Seeds, Measurements, Counts, Vertices]) -> None:
        self.id = id
        self._outcome = outcome

    @property
    def error(self) -> Error | None:
        return self._outcome if isinstance(self._outcome, Error) else None

    @property
    def seeds(self) -> Seeds:
        return self._values()[0]

    @property
    def measurements(self) -> Measurements:
        return self._values()[1]

    @property
    def counts(self) -> Counts:
        return self._values()[2]

    @property
    def vertices(self) -> Vertices:
        return self._values()[3]

    def _values(self) -> tuple[Seeds, Measurements, Counts, Vertices]:
        if isinstance(self._outcome, Error):
            raise copy.copy(self._outcome)  # the one that is kept gathers no traceback
        return self._outcome

    def __repr__(self) -> str:
        summary = self.error or f"{len(self.seeds)} seeds, {len(self.measurements)} measurements"
        return f"<gbts.Result of event {self.id}: {summary}>"


@record(eq=False)
class Reply:
    """How one request ended."""

    results: tuple[Result, ...]  # one an event, in their order. When the request failed, each has its error.
    error: Error | None  # None only if every event succeeded
    tag: Any  # as given to Client.submit
    versions: Versions
    beam: tuple[float, float]  # x and y of the one that was used
    queue_us: int
    copy_us: int
    compute_us: int
    stages: tuple[tuple[str, float], ...]  # with Options.stage_times: names and microseconds
    sent_bytes: int
    received_bytes: int
    server: int  # the index in Client.servers of the one that it was last sent to
    failed_tries: int
    busy_replies: int


# The metadata of a column's field are the call that lends it, and its number in gbts.h.
_LENDERS: dict[str, tuple[Any, Any]] = {
    "floats": (np.float32, c.gbts_result_floats),
    "integers": (np.uint32, c.gbts_result_integers),
}
_SEED_COLUMNS, _MEASUREMENT_COLUMNS, _VERTEX_COLUMNS = (
    [(column.name, *_LENDERS[call], number) for column in fields(kind) for call, number in column.metadata.items()]
    for kind in (Seeds, Measurements, Vertices)
)


def _read_values(result: int) -> tuple[Seeds, Measurements, Counts, Vertices]:
    seeds, measurements, vertices = (
        {name: copy_column(dtype, lend, result, number) for name, dtype, lend, number in columns}
        for columns in (_SEED_COLUMNS, _MEASUREMENT_COLUMNS, _VERTEX_COLUMNS)
    )
    seeds["covariance"] = seeds["covariance"].reshape(-1, COVARIANCE_VALUES).take(_TRIANGLE, axis=1)
    measurements["module"] = copy_column(np.uint64, c.gbts_result_modules, result)
    counts = {name: c.gbts_result_count(result, number) for number, name in enumerate(_COUNT_NAMES, 1)}
    values = Seeds(**seeds), Measurements(**measurements), Counts(**counts), Vertices(**vertices)
    object.__setattr__(values[0], "_count", counts["seeds"])
    object.__setattr__(values[1], "_count", counts["measurements"])
    return values


def _read_result(result: int) -> Result:
    error = error_of(c.gbts_result_code(result), c.gbts_result_message(result))
    return Result(c.gbts_result_event_id(result), error or _read_values(result))


def _read_stages(reply: Handle) -> tuple[tuple[str, float], ...]:
    stages: list[tuple[str, float]] = []
    microseconds = c_double()
    while (name := c.gbts_reply_stage(reply, len(stages), microseconds)) is not None:
        stages.append((text(name), microseconds.value))
    return tuple(stages)


def _read_beam(reply: Handle) -> tuple[float, float]:
    x, y = c_double(), c_double()
    c.gbts_reply_beam(reply, x, y)
    return x.value, y.value


def read_reply(reply: Handle, tag: object = None) -> Reply:
    values = {key.lower(): c.gbts_reply_get(reply, value) for key, value in ReplyValue.__members__.items()}
    versions = Versions(**{name: values.pop(name) for name in ("geometry", "conditions", "settings")})
    return Reply(
        results=tuple(_read_result(c.gbts_reply_event(reply, i)) for i in range(c.gbts_reply_event_count(reply))),
        error=error_of(c.gbts_reply_code(reply), c.gbts_reply_message(reply)),
        tag=tag,
        versions=versions,
        beam=_read_beam(reply),
        stages=_read_stages(reply),
        **values,
    )


def read_facts(reply: Handle) -> dict[str, Any]:
    check(c.gbts_reply_code(reply), c.gbts_reply_message(reply))
    facts: dict[str, Any] = {}
    number = c_double()
    for name in itertools.takewhile(bool, (c.gbts_fact_name(reply, i) for i in itertools.count())):
        if (words := c.gbts_fact_text(reply, name)) is not None:
            facts[text(name)] = text(words)
        else:
            check(c.gbts_fact_number(reply, name, number))
            facts[text(name)] = int(number.value) if number.value.is_integer() else number.value
    return facts
