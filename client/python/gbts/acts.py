"""gbts in the place of ACTS's seeding, for a chain that is built with ACTS's Python package.

with gbts.Client("tcp://127.0.0.1:5555") as client:
    gbts.acts.add_seeding(sequencer, client, tracking_geometry, field)
    acts.examples.reconstruction.addCKFTracks(sequencer, tracking_geometry, field)
    sequencer.run()
"""

from __future__ import annotations

import dataclasses
import math
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._client import Client
from ._errors import bad_argument
from ._events import Cells, Event, Points
from ._options import Options
from ._replies import Measurements, Seeds

try:
    import acts
    from acts import examples
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("gbts.acts needs ACTS's Python package: pip install pyacts", name=error.name) from error

__all__ = ["add_seeding", "read_cells"]

_DEFAULTS = Options(min_hits=3)
_LEVEL = acts.logging.WARNING
_SEED_COLUMNS = ("quality", "z0", "hit_start", "hit_x", "hit_y", "hit_z", "hit_source")
_MEASUREMENT_COLUMNS = ("module", "u", "v", "position_var_u", "position_var_v")
_CELL_TYPES = {"geometry_id": "u8", "measurement_id": "u4", "channel0": "u4", "channel1": "u4", "value": "f4"}


def _read_table(path: str | Path, names: list[str]) -> NDArray[np.void]:
    with open(path, encoding="utf-8") as file, warnings.catch_warnings():
        header = file.readline().strip().split(",")
        if missing := [name for name in names if name not in header]:
            raise bad_argument(f"{path} has no column {missing[0]!r}")
        warnings.filterwarnings("ignore", ".*no data")
        types = [(name, _CELL_TYPES[name]) for name in names]
        try:
            return np.loadtxt(file, types, delimiter=",", usecols=[header.index(name) for name in names], ndmin=1)
        except ValueError as error:
            raise bad_argument(f"{path}: {error}") from None


def _cells_of(rows: NDArray[np.void]) -> Cells:
    return Cells(rows["geometry_id"], rows["channel0"], rows["channel1"], rows["value"])


def read_cells(path: str | Path) -> Cells:
    """An eventN-cells.csv of ACTS."""
    return _cells_of(_read_table(path, ["geometry_id", "channel0", "channel1", "value"]))


def _space_points(seeds: Seeds, modules: NDArray[np.uint64], measurements: NDArray[np.uint32]) -> Any:
    """One for each hit, which names that module and that measurement."""
    has = acts.SpacePointColumns
    points = acts.SpacePointContainer(has.SourceLinks | has.X | has.Y | has.Z | has.R | has.Time)
    columns = (modules, measurements, seeds.hit_x, seeds.hit_y, seeds.hit_z)
    for module, measurement, x, y, z in zip(*(column.tolist() for column in columns)):
        point = points.createSpacePoint()
        point.assignSourceLinks([examples.IndexSourceLink(acts.GeometryIdentifier(module), measurement).toSourceLink()])
        point.x, point.y, point.z, point.r, point.time = x, y, z, math.hypot(x, y), math.nan
    return points


def _seed_container(seeds: Seeds, points: Any, point_of_hit: Sequence[int]) -> Any:
    """The best first, as the track finder skips a seed that an earlier one's track covers."""
    container, starts = acts.SeedContainer(), seeds.hit_start.tolist()
    container.assignSpacePointContainer(points)
    for index in np.argsort(-seeds.quality, kind="stable").tolist():
        seed = container.createSeed()
        seed.assignSpacePointIndices(point_of_hit[starts[index] : starts[index + 1]])
        seed.quality, seed.vertexZ = float(seeds.quality[index]), float(seeds.z0[index])
    return container


def _measurement_container(ours: Measurements, strips: frozenset[int]) -> Any:
    """A strip as long as its module measures only u."""
    container = examples.MeasurementContainer()
    container.reserve(len(ours))
    for module, u, v, var_u, var_v in zip(*(getattr(ours, name).tolist() for name in _MEASUREMENT_COLUMNS)):
        values = ([0], [u], [var_u]) if module in strips else ([0, 1], [u, v], [var_u, var_v])
        container.emplaceMeasurement(acts.GeometryIdentifier(module), *values)
    return container


class _Step(examples.IAlgorithm):  # type: ignore[misc]
    def __init__(self, name: str, work: Callable[[Any], None]) -> None:
        examples.IAlgorithm.__init__(self, name, _LEVEL)
        self._work = work

    def execute(self, context: Any) -> Any:
        self._work(context)
        return examples.ProcessCode.SUCCESS

    def reads(self, content: Any, key: str) -> Any:
        handle = examples.ReadDataHandle(self, content, key)
        handle.initialize(key)
        return handle

    def writes(self, content: Any, key: str) -> Any:
        handle = examples.WriteDataHandle(self, content, key)
        handle.initialize(key)
        return handle


class _Source(ABC):
    """Where an event comes from. Seeds point into the white board's containers, so a second step makes them."""

    def __init__(self, client: Client, options: Options, points: str, seeds: str, columns: Sequence[str] = ()) -> None:
        self._client = client
        self._options = dataclasses.replace(options, seed_columns=_SEED_COLUMNS, measurement_columns=columns)
        self._waiting: dict[int, tuple[Seeds, Sequence[int]]] = {}
        self._first, self._second = _Step("gbts: request", self._begin), _Step("gbts: seeds", self._finish)
        self._points = self._second.reads(acts.SpacePointContainer, points)
        self._write_seeds = self._second.writes(acts.SeedContainer, seeds)

    def add_to(self, sequencer: Any) -> None:
        sequencer.addAlgorithm(self._first)
        sequencer.addAlgorithm(self._second)

    @abstractmethod
    def _request(self, context: Any) -> tuple[Seeds, Sequence[int]]:
        """The seeds, and the space point of each hit."""

    def _begin(self, context: Any) -> None:
        self._waiting[context.eventNumber] = self._request(context)

    def _finish(self, context: Any) -> None:
        seeds, point_of_hit = self._waiting.pop(context.eventNumber)
        self._write_seeds(context, _seed_container(seeds, self._points(context.eventStore), point_of_hit))


class _SpacePoints(_Source):
    def __init__(self, client: Client, options: Options, prefix: str, key: str) -> None:
        super().__init__(client, options, key, f"{prefix}seeds")
        self._given = self._first.reads(acts.SpacePointContainer, key)

    def _request(self, context: Any) -> tuple[Seeds, Sequence[int]]:
        points, unpack = self._given(context.eventStore), examples.IndexSourceLink.fromSourceLink
        modules = np.array([unpack(next(point.sourceLinks)).geometryId().value for point in points], np.uint64)
        seeds = self._client.seed(Points(modules, points.x, points.y, points.z), self._options).seeds
        return seeds, seeds.hit_source.tolist()


class _Digitisation(_Source):
    """Python cannot read the cells of ACTS's clusters, so they pass through a file."""

    def __init__(self, client: Client, options: Options, prefix: str) -> None:
        columns = ("module", "cell_start", "cell_index")
        super().__init__(client, options, f"{prefix}seed_points", f"{prefix}seeds", columns)
        self._write_points = self._first.writes(acts.SpacePointContainer, f"{prefix}seed_points")
        self._unused = client.modules.id[client.modules.layer < 0]
        self._folder = tempfile.TemporaryDirectory(prefix="gbts-acts-")

    def add_to(self, sequencer: Any) -> None:
        writer = examples.CsvMeasurementWriter(
            level=_LEVEL,
            inputMeasurements="measurements",
            inputClusters="clusters",
            inputMeasurementSimHitsMap="measurement_simhits_map",
            outputDir=self._folder.name,
        )
        sequencer.addWriter(writer)
        super().add_to(sequencer)

    def _take_rows(self, event: int) -> NDArray[np.void]:
        folder, stem = Path(self._folder.name), f"event{event:09}"
        rows = _read_table(folder / f"{stem}-cells.csv", list(_CELL_TYPES))
        if len(rows) == 0 and (folder / f"{stem}-measurements.csv").read_bytes().count(b"\n") > 1:
            raise bad_argument(f"event {event} has no cells: the digitisation must be geometric, or give space_points")
        for path in folder.glob(f"{stem}-*"):
            path.unlink()
        return rows[~np.isin(rows["geometry_id"], self._unused)]

    def _request(self, context: Any) -> tuple[Seeds, Sequence[int]]:
        """A hit names ACTS's measurement of its cluster's first cell."""
        rows = self._take_rows(context.eventNumber)
        result = self._client.seed(_cells_of(rows), self._options)
        seeds, ours = result.seeds, result.measurements
        theirs = rows["measurement_id"][ours.cell_index[ours.cell_start[seeds.hit_source]]]
        self._write_points(context, _space_points(seeds, ours.module[seeds.hit_source], theirs))
        return seeds, range(len(theirs))


class _OwnCells(_Source):
    def __init__(self, client: Client, options: Options, prefix: str, cells: Callable[[int], Event]) -> None:
        options = dataclasses.replace(options, all_measurements=True)
        super().__init__(client, options, f"{prefix}seed_points", f"{prefix}seeds", _MEASUREMENT_COLUMNS)
        self._cells = cells
        self._strips = frozenset(client.modules.id[client.modules.channels1 == 1].tolist())
        self._write_points = self._first.writes(acts.SpacePointContainer, f"{prefix}seed_points")
        self._write_measurements = self._first.writes(examples.MeasurementContainer, f"{prefix}measurements")
        self._measurements = self._second.reads(examples.MeasurementContainer, f"{prefix}measurements")
        self._write_subset = self._second.writes(examples.MeasurementSubset, f"{prefix}measurement_subset")

    def _request(self, context: Any) -> tuple[Seeds, Sequence[int]]:
        result = self._client.seed(self._cells(context.eventNumber), self._options)
        seeds, ours = result.seeds, result.measurements
        self._write_measurements(context, _measurement_container(ours, self._strips))
        self._write_points(context, _space_points(seeds, ours.module[seeds.hit_source], seeds.hit_source))
        return seeds, range(len(seeds.hit_source))

    def _finish(self, context: Any) -> None:
        super()._finish(context)
        measurements = self._measurements(context.eventStore)
        self._write_subset(context, examples.MeasurementSubset(measurements, range(len(measurements))))


def add_seeding(
    sequencer: Any,
    client: Client,
    tracking_geometry: Any,
    field: Any,
    options: Options = _DEFAULTS,
    *,
    cells: Callable[[int], Event] | None = None,
    space_points: str | None = None,
    prefix: str = "",
    **estimation: Any,
) -> None:
    """In the place of addSeeding: one request an event, and then ACTS's estimate of the seeds' parameters.

    It seeds the cells of addDigitization, unless one of these is given:
    `cells` gives the event of each number. The request then also brings all measurements, for the track finder.
    `space_points` is the key of ACTS's space points.

    Further keywords, such as initialSigmas, go to the TrackParamsEstimationAlgorithm.
    """
    if not isinstance(client, Client) or not isinstance(options, Options):
        raise bad_argument("client must be gbts.Client, and options gbts.Options")
    if cells is not None and space_points is not None:
        raise bad_argument("give cells or space_points, not both")
    if cells is not None and not callable(cells):
        raise bad_argument(f"cells must be a function of the event's number, not {type(cells).__name__}")
    if cells is not None:
        _OwnCells(client, options, prefix, cells).add_to(sequencer)
    elif space_points is not None:
        _SpacePoints(client, options, prefix, space_points).add_to(sequencer)
    else:
        _Digitisation(client, options, prefix).add_to(sequencer)
    usual = {"level": _LEVEL, "spacePointSelection": examples.SeedSpacePointSelection.SpreadTriplet}
    estimate = examples.TrackParamsEstimationAlgorithm(
        inputSeeds=f"{prefix}seeds",
        outputSeeds=f"{prefix}estimatedseeds",
        outputTrackParameters=f"{prefix}estimatedparameters",
        trackingGeometry=tracking_geometry,
        magneticField=field,
        **{**usual, **estimation},
    )
    sequencer.addAlgorithm(estimate)
