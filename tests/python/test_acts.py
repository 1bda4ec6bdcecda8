"""gbts.acts in ACTS's own chain, and the example that shows it."""

import os
import sys

import gbts
import pandas as pd
import pytest
from support import PROGRAMS, ROOT, Daemon, gbtsctl, python, raises, run

acts = pytest.importorskip("acts", reason="pyacts needs Python 3.11")

import gbts.acts
from acts import examples

EXAMPLE = ROOT / "client/examples/acts_full_chain.py"
EVENTS, PIONS = 4, 100  # of the example
FIELD, FATAL = acts.ConstantBField(acts.Vector3(0, 0, 2 * acts.UnitConstants.T)), acts.logging.FATAL


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """The example's folder after a run, and its daemon's endpoint."""
    path = tmp_path_factory.mktemp("acts")
    run(sys.executable, EXAMPLE, "describe", path)
    gbtsctl("geometry", path / "detectors.csv", "--digitization", path / "digitization.json", "-o", path / "geometry")
    with Daemon(path / "geometry", path / "log") as daemon:
        run(sys.executable, EXAMPLE, "run", path, daemon.endpoint, cwd=path)
        yield path, daemon.endpoint


def sequencer(folder):
    return examples.Sequencer(events=1, numThreads=1, logLevel=FATAL, outputDir=str(folder))


class Inspector(examples.IAlgorithm):
    """Keeps each measurement's module and parameters, and each seed's quality and measurements."""

    def __init__(self, prefix, points):
        examples.IAlgorithm.__init__(self, "inspector", FATAL)
        kinds = {
            "our_measurement_subset": examples.MeasurementSubset,
            points: acts.SpacePointContainer,
            f"{prefix}estimatedseeds": acts.SeedContainer,
        }
        self.handles = [examples.ReadDataHandle(self, kind, key) for key, kind in kinds.items()]
        for handle, key in zip(self.handles, kinds, strict=True):
            handle.initialize(key)

    def execute(self, context):
        measurements, points, seeds = (handle(context.eventStore) for handle in self.handles)
        self.measurements = [(m.geometryId.value, *(m.fullParameters[i] for i in range(m.size))) for m in measurements]
        named = [examples.IndexSourceLink.fromSourceLink(next(point.sourceLinks)).index() for point in points]
        self.seeds = [(seed.quality, [named[i] for i in seed.spacePointIndices]) for seed in seeds]
        return examples.ProcessCode.SUCCESS


def inspect(folder, endpoint, cells):
    steps, inspector, detector = sequencer(folder), Inspector("our_", "our_seed_points"), examples.GenericDetector()
    with gbts.Client(endpoint) as client:
        gbts.acts.add_seeding(steps, client, detector.trackingGeometry(), FIELD, cells=cells, prefix="our_")
        steps.addAlgorithm(inspector)
        steps.run()
    return inspector


def test_the_example_fits_nearly_every_pion_once(chain):
    tracks = pd.concat(
        pd.read_csv(chain[0] / f"event{event:09}-tracks.csv").assign(event=event) for event in range(EVENTS)
    )
    assert 0.97 * EVENTS * PIONS <= len(tracks) <= EVENTS * PIONS
    assert tracks.truthMatchProbability.min() >= 0.75
    assert not tracks.duplicated(["event", "particleId"]).any()


def test_one_request_gives_the_measurements_of_acts_and_seeds_that_name_them(chain, tmp_path):
    folder, endpoint = chain
    cells = gbts.acts.read_cells(folder / "event000000000-cells.csv")
    seen = inspect(tmp_path, endpoint, lambda _: cells)
    theirs = pd.read_csv(folder / "event000000000-measurements.csv")
    wanted = [(m.geometry_id, m.local0, m.local1)[: 3 if m.var_local1 else 2] for m in theirs.itertuples()]
    assert {len(measurement) for measurement in wanted} == {2, 3}
    # ACTS keeps two clusters that touch apart here.
    same = sum(any(a[0] == b[0] and a[1:] == pytest.approx(b[1:], abs=1e-4) for b in wanted) for a in seen.measurements)
    assert len(wanted) >= len(seen.measurements) >= same >= 0.99 * len(wanted)

    with gbts.Client(endpoint) as client:
        result = client.seed(cells, gbts.Options(min_hits=3, all_measurements=True))
    starts, sources = result.seeds.hit_start, result.seeds.hit_source
    seeds = [(quality, sources[starts[i] : starts[i + 1]].tolist()) for i, quality in enumerate(result.seeds.quality)]
    assert len(seeds) >= 0.97 * PIONS
    assert seen.seeds == sorted(seeds, key=lambda seed: -seed[0])


def test_space_points_give_seeds_that_name_them(chain, tmp_path):
    folder, endpoint = chain
    steps, inspector, detector = sequencer(tmp_path), Inspector("", "points"), examples.GenericDetector()
    geometry, cells = detector.trackingGeometry(), gbts.acts.read_cells(folder / "event000000000-cells.csv")
    pixels = [acts.GeometryIdentifier(volume=volume) for volume in (7, 8, 9)]
    keys = {"inputMeasurements": "our_measurement_subset", "outputSpacePoints": "points"}
    with gbts.Client(endpoint) as client:
        gbts.acts.add_seeding(steps, client, geometry, FIELD, cells=lambda _: cells, prefix="our_")
        steps.addAlgorithm(
            examples.SpacePointMaker(level=FATAL, trackingGeometry=geometry, geometrySelection=pixels, **keys)
        )
        gbts.acts.add_seeding(steps, client, geometry, FIELD, space_points="points")
        steps.addAlgorithm(inspector)
        steps.run()
    of_cells = {tuple(hits) for _, hits in inspect(tmp_path, endpoint, lambda _: cells).seeds}
    assert len(of_cells & {tuple(hits) for _, hits in inspector.seeds}) >= 0.95 * PIONS


def test_an_empty_event_gives_nothing(chain, tmp_path):
    (tmp_path / "cells.csv").write_text("geometry_id,channel0,channel1,value\n")
    seen = inspect(tmp_path, chain[1], lambda _: gbts.acts.read_cells(tmp_path / "cells.csv"))
    assert seen.measurements == seen.seeds == []


def test_a_failed_event_stops_the_chain_with_its_cause(chain, tmp_path):
    with raises(gbts.EventError, gbts.Code.BAD_EVENT, "module"):
        inspect(tmp_path, chain[1], lambda _: gbts.Cells([12345], [0], [0], [1]))


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "no column 'geometry_id'"), ("geometry_id,channel0,channel1,value\n1,2,x,4\n", "cells.csv: .*'x'")],
)
def test_a_bad_table_is_named(tmp_path, text, words):
    (tmp_path / "cells.csv").write_text(text)
    with raises(gbts.ArgumentError, gbts.Code.ARGUMENT, words):
        gbts.acts.read_cells(tmp_path / "cells.csv")


def test_measurements_that_were_only_smeared_are_refused(chain, tmp_path):
    smearing = '{"smearing": [{"index": 0, "type": "Gauss", "mean": 0, "stddev": 0.01}]}'
    header = '{"format-version": 0, "value-identifier": "digitization-configuration"}'
    entries = f'[{{"volume": 8, "value": {smearing}}}]'
    (tmp_path / "digitization.json").write_text(f'{{"acts-geometry-hierarchy-map": {header}, "entries": {entries}}}')
    done = run(sys.executable, EXAMPLE, "run", tmp_path, chain[1], cwd=tmp_path, status=1)
    assert "the digitisation must be geometric" in done.stderr


def test_every_json_geometry_of_acts_gives_the_modules_and_seeds_of_its_table():
    script, environment = ROOT / "tests/bench/acts_geometries", os.environ | {"GBTS_BUILD_DIR": str(PROGRAMS.parent)}
    assert "Gen3's 18,728 modules" in run(sys.executable, script, "--events=1", "--collisions=40", env=environment).stdout


def test_without_pyacts_the_import_says_what_to_install():
    assert "pip install pyacts" in python("import sys; sys.modules['acts'] = None; import gbts.acts", status=1).stderr
