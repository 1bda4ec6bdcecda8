"""Events that ACTS simulates and digitises in its generic detector, and their files."""

import csv
import json
import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from acts_chain import (
    QUIET,
    UNITS,
    WORK,
    acts,
    examples,
    hepmc3,
    reconstruction,
    sequencer,
    simulation,
)
from studies import run

PIXEL_VOLUMES = (7, 8, 9)
# Volumes; the pitch and half length along x and y; the thickness. In mm. Long strips have one cell along y.
SENSORS = (
    (PIXEL_VOLUMES, (0.05, 8.4), (0.05, 36), 0.15),
    ((12, 13, 14), (0.08, 40), (1.2, 78), 0.25),
    ((16, 17, 18), (0.12, 72), (156, 78), 0.35),
)
SENSOR_VOLUMES = tuple(sensor[0] for sensor in SENSORS)
# Pions for each collision, and the ends of their pT in GeV. With them an event has about TrackML's hits and targets.
SPECTRUM = ((35, 0.15, 1), (6, 1, 3))
HARD_COLLISION = (60, 3, 50)
BEAM_WIDTH, BEAM_LENGTH = 0.015, 55  # mm
JET_HALF_WIDTHS = (0.1, 0.03, 0.01)  # in eta and in phi
DECAY_SPREADS = (0.7, 3, 12)  # mm, in x and in y
FIELD = acts.ConstantBField(acts.Vector3(0, 0, 2 * UNITS.T))


def digitization(volumes_of_sensors: Sequence[Sequence[int]] = SENSOR_VOLUMES) -> dict[str, Any]:
    def binning(direction: str, pitch: float, half: float) -> dict[str, Any]:
        bins = round(2 * half / pitch)
        return {"value": direction, "type": "equidistant", "option": "open", "bins": bins, "min": -half, "max": half}

    entries = []
    for volumes, (_, x, y, thickness) in zip(volumes_of_sensors, SENSORS, strict=True):
        axes = [binning("AxisX", *x), binning("AxisY", *y)]
        geometric = {
            "indices": [index for index, axis in enumerate(axes) if axis["bins"] > 1],
            "segmentation": {"binningdata": axes},
            "thickness": thickness,
            "threshold": 0.01,
            "digital": False,
            "charge-smearing": {"type": "Gauss", "mean": 0, "stddev": 0.01},
        }
        entries += [{"volume": volume, "value": {"geometric": geometric}} for volume in volumes]
    header = {"format-version": 0, "value-identifier": "digitization-configuration"}
    return {"acts-geometry-hierarchy-map": header, "entries": entries}


def write_detector(folder: Path, detector: Any) -> None:
    (folder / "digitization.json").write_text(json.dumps(digitization(), indent=1))
    steps = sequencer(1)
    geometry = detector.trackingGeometry()
    steps.addWriter(examples.CsvTrackingGeometryWriter(level=QUIET, trackingGeometry=geometry, outputDir=str(folder)))
    steps.run()


def event_file(folder: Path, event: int, part: str) -> Path:
    return folder / f"event{event:09}-{part}.csv"


def rows_of(path: Path) -> Iterator[dict[str, str]]:
    with path.open(newline="") as file:
        yield from csv.DictReader(file)


def make_geometry(folder: Path, name: str = "detector", *options: str) -> Path:
    geometry, cells = folder / f"{name}.geometry", ("--digitization", folder / "digitization.json")
    run("gbtsctl", "geometry", folder / "detectors.csv", *cells, *options, "-o", geometry)
    return geometry


def gun(vertices: int, pions: int, low: float, high: float, spread: float = BEAM_WIDTH, **ranges: object) -> Any:
    """So many pions from each vertex, with a pT from `low` to `high` GeV."""
    return examples.EventGenerator.Generator(
        multiplicity=examples.FixedMultiplicityGenerator(n=vertices),
        vertex=examples.GaussianVertexGenerator(
            mean=acts.Vector4(0, 0, 0, 0), stddev=acts.Vector4(spread, spread, BEAM_LENGTH, 0)
        ),
        particles=examples.ParametricParticleGenerator(
            numParticles=pions,
            pdg=acts.PdgParticle.ePionPlus,
            randomizeCharge=True,
            p=(low * UNITS.GeV, high * UNITS.GeV),
            pTransverse=True,
            pLogUniform=True,
            etaUniform=True,
            **({"eta": (-4, 4)} | ranges),
        ),
    )


def soft_collisions(count: int) -> list[Any]:
    return [gun(count, *part) for part in SPECTRUM]


def collisions(count: int) -> list[Any]:
    return [gun(1, *HARD_COLLISION), *soft_collisions(count)]


def jets(seed: int) -> list[Any]:
    """Six of each width. Their axes are the same in all events of a run."""
    dice, guns = random.Random(seed), []
    for half in JET_HALF_WIDTHS * 6:
        eta, phi = dice.uniform(-2.5, 2.5), dice.uniform(half - math.pi, math.pi - half)
        guns.append(gun(1, 20, 5, 200, eta=(eta - half, eta + half), phi=(phi - half, phi + half)))
    return guns


def decays() -> list[Any]:
    return [gun(100, 3, 1, 10, spread, eta=(-3, 3)) for spread in DECAY_SPREADS]


def add_simulation(steps: Any, guns: list[Any], seed: int, detector: Any, folder: Path, field: Any = FIELD) -> None:
    """Writes the events to the folder, which must have the detector's files."""
    geometry, dice = detector.trackingGeometry(), examples.RandomNumbers(seed=seed)
    steps.addReader(examples.EventGenerator(level=QUIET, generators=guns, randomNumbers=dice, outputEvent="event"))
    outputs = {"outputParticles": "generated", "outputVertices": "vertices"}
    steps.addAlgorithm(hepmc3.HepMC3InputConverter(level=QUIET, inputEvent="event", mergePrimaries=False, **outputs))
    simulation.addFatras(
        steps, geometry, field, dice, inputParticles="generated", pMin=0.05 * UNITS.GeV, outputDirCsv=folder
    )
    merging = {"doMerge": True, "mergeCommonCorner": True}
    simulation.addDigitization(steps, geometry, field, folder / "digitization.json", folder, rnd=dice, **merging)


def add_pixel_points(steps: Any, detector: Any) -> None:
    selection = WORK / "pixels.json"
    selection.write_text(json.dumps([{"volume": volume} for volume in PIXEL_VOLUMES]))
    points = reconstruction.addSpacePointsMaking(steps, detector.trackingGeometry(), selection, None)
    steps.addWhiteboardAlias("points", points)
