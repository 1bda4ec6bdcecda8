#!/usr/bin/env python3
"""From simulation to fitted tracks in ACTS's generic detector, with gbts in the place of ACTS's seeding.

python3 acts_full_chain.py describe FOLDER
gbtsctl geometry FOLDER/detectors.csv --digitization FOLDER/digitization.json --field 2 -o FOLDER/geometry
gbtsd --geometry FOLDER/geometry --listen tcp://127.0.0.1:5555 &
python3 acts_full_chain.py run FOLDER tcp://127.0.0.1:5555

The tracks go to FOLDER/eventN-tracks.csv.
"""

import json
import sys
from pathlib import Path
from typing import Any

import acts
import gbts.acts
from acts import examples
from acts.examples import reconstruction, simulation

UNITS, QUIET = acts.UnitConstants, acts.logging.WARNING
# Volumes; the half length and the cells along each axis; the thickness. In mm.
SENSORS = (
    ((7, 8, 9), (8.4, 336), (36, 1440), 0.15),
    ((12, 13, 14), (40, 1000), (78, 130), 0.25),
    ((16, 17, 18), (72, 1200), (78, 1), 0.35),
)


def describe(folder: Path, geometry: Any) -> None:
    """Writes the two files from which gbtsctl makes its geometry."""
    entries = []
    for volumes, x, y, thickness in SENSORS:
        axes = [
            {"value": name, "type": "equidistant", "option": "open", "bins": cells, "min": -half, "max": half}
            for name, (half, cells) in (("AxisX", x), ("AxisY", y))
        ]
        sensor = {
            "indices": [0, 1] if y[1] > 1 else [0],
            "segmentation": {"binningdata": axes},
            "thickness": thickness,
            "threshold": 0.01,
            "digital": False,
        }
        entries += [{"volume": volume, "value": {"geometric": sensor}} for volume in volumes]
    header = {"format-version": 0, "value-identifier": "digitization-configuration"}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "digitization.json").write_text(json.dumps({"acts-geometry-hierarchy-map": header, "entries": entries}))
    steps = examples.Sequencer(events=1, numThreads=1, logLevel=QUIET, outputDir=str(folder))
    steps.addWriter(examples.CsvTrackingGeometryWriter(level=QUIET, trackingGeometry=geometry, outputDir=str(folder)))
    steps.run()


def run(folder: Path, geometry: Any, client: gbts.Client) -> None:
    field, random = acts.ConstantBField(acts.Vector3(0, 0, 2 * UNITS.T)), examples.RandomNumbers(seed=1)
    steps = examples.Sequencer(events=4, numThreads=2, trackFpes=False, logLevel=QUIET, outputDir=str(folder))
    simulation.addParticleGun(
        steps,
        simulation.MomentumConfig(1 * UNITS.GeV, 10 * UNITS.GeV, transverse=True),
        simulation.EtaConfig(-2.5, 2.5, uniform=True),
        simulation.ParticleConfig(10, acts.PdgParticle.ePionPlus, randomizeCharge=True),
        vtxGen=examples.GaussianVertexGenerator(mean=acts.Vector4(0, 0, 0, 0), stddev=acts.Vector4(0.01, 0.01, 50, 0)),
        multiplicity=10,
        rnd=random,
    )
    simulation.addFatras(steps, geometry, field, random)
    simulation.addDigitization(steps, geometry, field, folder / "digitization.json", folder, rnd=random)

    gbts.acts.add_seeding(steps, client, geometry, field)

    reconstruction.addCKFTracks(
        steps,
        geometry,
        field,
        reconstruction.TrackSelectorConfig(nMeasurementsMin=7, maxHoles=2),
        reconstruction.CkfConfig(numMeasurementsCutOff=1, seedDeduplication=True, stayOnSeed=True),
    )
    reconstruction.addAmbiguityResolution(steps, reconstruction.AmbiguityResolutionConfig(maximumSharedHits=3))
    steps.addWriter(
        examples.CsvTrackWriter(
            level=QUIET,
            inputTracks="tracks",
            inputMeasurementParticlesMap="measurement_particles_map",
            outputDir=str(folder),
            fileName="tracks.csv",
        )
    )
    steps.run()


def main(words: list[str]) -> None:
    if (*words[:1], len(words)) not in (("describe", 2), ("run", 3)):
        sys.exit(__doc__)
    detector = examples.GenericDetector(logLevel=QUIET)
    if words[0] == "describe":
        describe(Path(words[1]), detector.trackingGeometry())
        return
    try:
        with gbts.Client(words[2]) as client:
            run(Path(words[1]), detector.trackingGeometry(), client)
    except gbts.Error as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
