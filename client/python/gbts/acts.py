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
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._client import Client
from ._errors import bad_argument
from ._events import Cells, Event
from ._options import Options
from ._replies import Measurements, Result, Seeds

try:
    import acts
    from acts import examples
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("gbts.acts needs ACTS's Python package: pip install pyacts", name=error.name) from error

__all__ = ["Seeding", "add_seeding", "read_cells"]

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


def _seed_container(seeds: Seeds, points: Any) -> Any:
    """The best first, as the track finder skips a seed that an earlier one's track covers."""
    container, starts = acts.SeedContainer(), seeds.hit_start.tolist()
    container.assignSpacePointContainer(points)
    for index in np.argsort(-seeds.quality, kind="stable").tolist():
        seed = container.createSeed()
        seed.assignSpacePointIndices(range(starts[index], starts[index + 1]))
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

    def handle(self, kind: Any, content: Any, key: str) -> Any:
        handle = kind(self, content, key)
        handle.initialize(key)
        return handle


class Seeding:
    """Adds the steps that put "spacepoints" and "seeds" on the sequencer's white board, with one request an event.

    Without `cells`, it takes those of addDigitization, and the seeds name that step's measurements. Otherwise `cells`
    gives the event of each number, and the same request also brings "measurements" and "measurement_subset".
    """

    def __init__(
        self,
        sequencer: Any,
        client: Client,
        options: Options = _DEFAULTS,
        *,
        cells: Callable[[int], Event] | None = None,
        prefix: str = "",
    ) -> None:
        if not isinstance(client, Client) or not isinstance(options, Options):
            raise bad_argument("client must be gbts.Client, and options gbts.Options")
        if cells is not None and not callable(cells):
            raise bad_argument(f"cells must be a function of the event's number, not {type(cells).__name__}")
        self.seeds = f"{prefix}seeds"
        self._client, self._cells = client, cells
        self._options = dataclasses.replace(
            options,
            all_measurements=cells is not None,
            seed_columns=_SEED_COLUMNS,
            measurement_columns=("module", "cell_start", "cell_index") if cells is None else _MEASUREMENT_COLUMNS,
        )
        # Seeds and subsets point into other containers, so they are made once the white board holds those.
        self._waiting: dict[int, Seeds] = {}
        first, second = _Step("gbts: request", self._request), _Step("gbts: seeds", self._finish)
        write, read = examples.WriteDataHandle, examples.ReadDataHandle
        self._write_points = first.handle(write, acts.SpacePointContainer, f"{prefix}spacepoints")
        self._read_points = second.handle(read, acts.SpacePointContainer, f"{prefix}spacepoints")
        self._write_seeds = second.handle(write, acts.SeedContainer, self.seeds)
        modules = client.modules
        if cells is None:
            self._unused = modules.id[modules.layer < 0]
            self._add_cell_writer(sequencer)
        else:
            self._strips = frozenset(modules.id[modules.channels1 == 1].tolist())
            self._write_measurements = first.handle(write, examples.MeasurementContainer, f"{prefix}measurements")
            self._read_measurements = second.handle(read, examples.MeasurementContainer, f"{prefix}measurements")
            self._write_subset = second.handle(write, examples.MeasurementSubset, f"{prefix}measurement_subset")
        sequencer.addAlgorithm(first)
        sequencer.addAlgorithm(second)

    def _add_cell_writer(self, sequencer: Any) -> None:
        """Python cannot read the cells of ACTS's clusters, so they pass through a file."""
        self._folder = tempfile.TemporaryDirectory(prefix="gbts-acts-")
        writer = examples.CsvMeasurementWriter(
            level=_LEVEL,
            inputMeasurements="measurements",
            inputClusters="clusters",
            inputMeasurementSimHitsMap="measurement_simhits_map",
            outputDir=self._folder.name,
        )
        sequencer.addWriter(writer)

    def _seed_digitised(self, event: int) -> tuple[Result, NDArray[np.uint32]]:
        """Also gives ACTS's measurement of each hit: the one with the first cell of its cluster."""
        folder, stem = Path(self._folder.name), f"event{event:09}"
        rows = _read_table(folder / f"{stem}-cells.csv", list(_CELL_TYPES))
        has_measurements = len(rows) > 0 or len((folder / f"{stem}-measurements.csv").read_text().splitlines()) > 1
        for path in folder.glob(f"{stem}-*"):
            path.unlink()
        if has_measurements and len(rows) == 0:
            raise bad_argument(f"event {event} has measurements, but no cells: the digitisation must be geometric")
        rows = rows[~np.isin(rows["geometry_id"], self._unused)]
        result = self._client.seed(_cells_of(rows), self._options)
        ours = result.measurements
        return result, rows["measurement_id"][ours.cell_index[ours.cell_start[result.seeds.hit_source]]]

    def _request(self, context: Any) -> None:
        if self._cells is None:
            result, named = self._seed_digitised(context.eventNumber)
        else:
            result = self._client.seed(self._cells(context.eventNumber), self._options)
            named = result.seeds.hit_source
            self._write_measurements(context, _measurement_container(result.measurements, self._strips))
        modules = result.measurements.module[result.seeds.hit_source]
        self._write_points(context, _space_points(result.seeds, modules, named))
        self._waiting[context.eventNumber] = result.seeds

    def _finish(self, context: Any) -> None:
        seeds = self._waiting.pop(context.eventNumber)
        self._write_seeds(context, _seed_container(seeds, self._read_points(context.eventStore)))
        if self._cells is not None:
            measurements = self._read_measurements(context.eventStore)
            self._write_subset(context, examples.MeasurementSubset(measurements, range(len(measurements))))


def add_seeding(
    sequencer: Any,
    client: Client,
    tracking_geometry: Any,
    field: Any,
    options: Options = _DEFAULTS,
    *,
    cells: Callable[[int], Event] | None = None,
    prefix: str = "",
    **estimation: Any,
) -> None:
    """In the place of addSeeding: Seeding, and then ACTS's estimate of the parameters, which addCKFTracks reads.

    Further keywords, such as initialSigmas, go to the TrackParamsEstimationAlgorithm.
    """
    seeding = Seeding(sequencer, client, options, cells=cells, prefix=prefix)
    usual = {"level": _LEVEL, "spacePointSelection": examples.SeedSpacePointSelection.SpreadTriplet}
    estimate = examples.TrackParamsEstimationAlgorithm(
        inputSeeds=seeding.seeds,
        outputSeeds=f"{prefix}estimatedseeds",
        outputTrackParameters=f"{prefix}estimatedparameters",
        trackingGeometry=tracking_geometry,
        magneticField=field,
        **{**usual, **estimation},
    )
    sequencer.addAlgorithm(estimate)
