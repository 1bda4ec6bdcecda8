"""Takes seeds through ACTS's parameter estimate, its CKF and its ambiguity resolution."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from acts_chain import QUIET, Step, acts, examples
from acts_events import FIELD
from acts_truth import MIN_HITS, Seed, Truth

MAX_CHI2, MAX_OUTLIER_CHI2, MAX_HOLES = 15, 25, 2
# With this many hits in common, only one of two tracks stays. It is the figure of ACTS's full chains.
TOO_MANY_SHARED = 3


@dataclass
class Outcome:
    """Of one seeder in one event."""

    seeds: list[Seed]
    candidates: list[list[int]] = field(default_factory=list)
    tracks: list[list[int]] = field(default_factory=list)
    ckf_seconds: float = 0


def link_index(link: Any) -> int:
    return int(examples.IndexSourceLink.fromSourceLink(link).index())


def track_hits(tracks: Any) -> list[list[int]]:
    return [
        [
            link_index(state.uncalibratedSourceLink)
            for state in track.trackStatesReversed
            if state.typeFlags.isMeasurement
        ]
        for track in tracks
    ]


def seeds_of(seeds: Any, points: Any) -> list[Seed]:
    chosen = [(seed.quality, [points[index] for index in seed.spacePointIndices]) for seed in seeds]
    return [
        Seed(quality, [link_index(next(p.sourceLinks)) for p in hits], [(p.x, p.y, p.z) for p in hits])
        for quality, hits in chosen
    ]


def container_of(seeds: list[Seed], truth: Truth, points: Any) -> Any:
    """It refers to the points, and does not keep them alive."""
    container = acts.SeedContainer()
    points.clear()
    for seed in seeds:
        first = len(points)
        for hit, position in zip(seed.hits, seed.points, strict=True):
            point, module = points.createSpacePoint(), acts.GeometryIdentifier(truth.modules[hit])
            point.assignSourceLinks([examples.IndexSourceLink(module, hit).toSourceLink()])
            point.x, point.y, point.z = position
            point.time = float("nan")
        made = container.createSeed()
        made.assignSpacePointIndices(range(first, len(points)))
        made.quality = seed.quality
    container.assignSpacePointContainer(points)
    return container


def ckf(name: str, geometry: Any) -> Any:
    finder = examples.TrackFindingAlgorithm
    cuts: tuple[list[int], ...] = ([], [MAX_CHI2], [MAX_OUTLIER_CHI2], [1])  # edges in eta; the most branches last
    return finder(
        level=acts.logging.FATAL,
        inputMeasurements="measurement_subset",
        inputSeeds=f"{name}: estimated",
        inputInitialTrackParameters=f"{name}: parameters",
        outputTracks=f"{name}: candidates",
        measurementSelectorCfg=acts.MeasurementSelector.Config([(acts.GeometryIdentifier(), cuts)]),
        trackSelectorCfg=acts.TrackSelector.Config(minMeasurements=MIN_HITS, maxHoles=MAX_HOLES),
        findTracks=finder.makeTrackFinderFunction(geometry, FIELD, acts.logging.FATAL),
        findTracksBrem=finder.makeBremTrackFinderFunction(geometry, FIELD, acts.logging.FATAL),
        trackingGeometry=geometry,
        magneticField=FIELD,
        twoWay=True,
        stayOnSeed=True,
        seedDeduplication=True,
    )


def add_track_finding(
    steps: Any, name: str, seeds_in: Callable[[Any], list[Seed]], truths: list[Truth], geometry: Any
) -> list[Outcome]:
    """The list that it gives is filled as the sequencer runs."""
    outcomes: list[Outcome] = []
    has = acts.SpacePointColumns
    points = acts.SpacePointContainer(has.SourceLinks | has.X | has.Y | has.Z | has.Time)

    def hand_over(context: Any) -> None:
        outcomes.append(Outcome(sorted(seeds_in(context), key=lambda seed: -seed.quality)))
        seeds(context, container_of(outcomes[-1].seeds, truths[context.eventNumber], points))

    def read_clock(_context: Any) -> None:
        outcomes[-1].ckf_seconds = time.thread_time() - outcomes[-1].ckf_seconds

    def collect(context: Any) -> None:
        outcomes[-1].candidates = track_hits(candidates(context.eventStore))
        outcomes[-1].tracks = track_hits(tracks(context.eventStore))

    first, last = Step(hand_over), Step(collect)
    seeds = first.handle(examples.WriteDataHandle, acts.SeedContainer, f"{name}: seeds")
    candidates = last.handle(examples.ReadDataHandle, examples.ConstTrackContainer, f"{name}: candidates")
    tracks = last.handle(examples.ReadDataHandle, examples.ConstTrackContainer, f"{name}: tracks")
    estimate = examples.TrackParamsEstimationAlgorithm(
        level=acts.logging.FATAL,
        inputSeeds=f"{name}: seeds",
        outputSeeds=f"{name}: estimated",
        outputTrackParameters=f"{name}: parameters",
        spacePointSelection=examples.SeedSpacePointSelection.SpreadTriplet,
        trackingGeometry=geometry,
        magneticField=FIELD,
    )
    resolution = examples.GreedyAmbiguityResolutionAlgorithm(
        level=QUIET,
        inputTracks=f"{name}: candidates",
        outputTracks=f"{name}: tracks",
        maximumSharedHits=TOO_MANY_SHARED,
        nMeasurementsMin=MIN_HITS,
        maximumIterations=1_000_000,
    )
    for step in (first, estimate, Step(read_clock), ckf(name, geometry), Step(read_clock), resolution, last):
        steps.addAlgorithm(step)
    return outcomes
