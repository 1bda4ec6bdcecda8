"""What comes back. All of it is copied out of the library, so it lasts, and can be pickled."""

import copy
import itertools
from ctypes import c_double
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._enums import COVARIANCE_VALUES, Count, FloatColumn, IntegerColumn, ReplyValue
from ._errors import Error, check, error_of
from ._library import Handle, c, copy_column, text
from ._options import Versions

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

# Where each element of the symmetric matrix lies in its lower triangle, taken row by row.
_TRIANGLE = np.array([[max(i, j) * (max(i, j) + 1) // 2 + min(i, j) for j in range(5)] for i in range(5)])


@dataclass(frozen=True, kw_only=True, eq=False)
class Seeds:
    """Columns with a value a seed, where it is closest to the beam line, and columns with a value a hit."""

    quality: Floats
    q_over_pt: Floats  # 1 / MeV
    phi: Floats
    eta: Floats
    z0: Floats
    d0: Floats
    chi2: Floats
    covariance: Floats  # with Options.covariance: (seeds, 5, 5), of q_over_pt, phi, eta, z0 and d0
    hit_start: Indices  # seed i has the hits hit_start[i]:hit_start[i + 1], from the inside out
    hit_x: Floats
    hit_y: Floats
    hit_z: Floats
    hit_source: Indices  # the hit's space point, or its measurement when those were asked for

    def __len__(self) -> int:
        return len(self.quality)


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurements:
    """Columns with a value a cluster. The last three need Options.cells, and number cells as they were given."""

    module: NDArray[np.uint64]
    cells: Indices  # how many distinct channels
    u: Floats
    v: Floats
    var_u: Floats
    var_v: Floats
    width: Floats
    x: Floats
    y: Floats
    z: Floats
    cell_start: Indices  # measurement i has the cells cell_index[cell_start[i]:cell_start[i + 1]]
    cell_index: Indices
    cell_label: Indices  # from clustering: each cell's measurement, or NO_MEASUREMENT

    def __len__(self) -> int:
        return len(self.module)


@dataclass(frozen=True, kw_only=True)
class Counts:
    """What each stage counted."""

    seeds: int
    hits: int
    measurements: int  # in this result
    cells: int
    repeated_cells: int  # beyond the first on their channel
    suppressed_cells: int  # masked, or at or under the threshold
    clusters: int
    nodes: int
    edges: int
    connections: int
    roots: int
    candidates: int
    neighbour_cap_hits: int  # edges that had more neighbours than are kept
    level_cap_hits: int  # edges cut for starting a chain longer than is followed
    pairs_tried: int
    stray_points: int  # space points over 10 mm from their module: other units, or another detector


class Result:
    """How one event ended. The values of a failed one raise its error, so it cannot pass for an empty event."""

    def __init__(self, id: int, outcome: Error | tuple[Seeds, Measurements, Counts]) -> None:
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

    def _values(self) -> tuple[Seeds, Measurements, Counts]:
        if isinstance(self._outcome, Error):
            raise copy.copy(self._outcome)  # the one that is kept gathers no traceback
        return self._outcome

    def __repr__(self) -> str:
        summary = self.error or f"{len(self.seeds)} seeds, {len(self.measurements)} measurements"
        return f"<gbts.Result of event {self.id}: {summary}>"


@dataclass(frozen=True, kw_only=True, eq=False)
class Reply:
    """How one request ended."""

    results: tuple[Result, ...]  # one an event, in their order. When the request failed, each has its error.
    error: Error | None  # None only if every event succeeded
    tag: Any  # as given to Client.submit
    versions: Versions
    queue_us: int
    copy_us: int
    compute_us: int
    stages: tuple[tuple[str, float], ...]  # with Options.stage_times: names and microseconds
    sent_bytes: int
    received_bytes: int
    server: int  # the index in Client.servers of the one that it was last sent to
    failed_tries: int
    busy_replies: int


def _read_values(result: int) -> tuple[Seeds, Measurements, Counts]:
    """A column's name in gbts.h says which class it belongs to, and under what name."""
    seeds: dict[str, Any] = {}
    measurements: dict[str, Any] = {"module": copy_column(np.uint64, c.gbts_result_modules, result)}
    kinds = ((FloatColumn, np.float32, c.gbts_result_floats), (IntegerColumn, np.uint32, c.gbts_result_integers))
    for columns, dtype, lend in kinds:
        for key, column in columns.__members__.items():
            owner = seeds if key.startswith(("SEED_", "HIT_")) else measurements
            name = key.removeprefix("SEED_").removeprefix("MEASUREMENT_").lower()
            owner[name] = copy_column(dtype, lend, result, column)
    seeds["covariance"] = seeds["covariance"].reshape(-1, COVARIANCE_VALUES).take(_TRIANGLE, axis=1)
    counts = {key.lower(): c.gbts_result_count(result, count) for key, count in Count.__members__.items()}
    return Seeds(**seeds), Measurements(**measurements), Counts(**counts)


def _read_result(result: int) -> Result:
    error = error_of(c.gbts_result_code(result), c.gbts_result_message(result))
    return Result(c.gbts_result_event_id(result), error or _read_values(result))


def _read_stages(reply: Handle) -> tuple[tuple[str, float], ...]:
    stages: list[tuple[str, float]] = []
    microseconds = c_double()
    while (name := c.gbts_reply_stage(reply, len(stages), microseconds)) is not None:
        stages.append((text(name), microseconds.value))
    return tuple(stages)


def read_reply(reply: Handle, tag: object = None) -> Reply:
    values = {key.lower(): c.gbts_reply_get(reply, value) for key, value in ReplyValue.__members__.items()}
    versions = Versions(**{name: values.pop(name) for name in ("geometry", "conditions", "settings")})
    return Reply(
        results=tuple(_read_result(c.gbts_reply_event(reply, i)) for i in range(c.gbts_reply_event_count(reply))),
        error=error_of(c.gbts_reply_code(reply), c.gbts_reply_message(reply)),
        tag=tag,
        versions=versions,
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
