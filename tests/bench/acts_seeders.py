"""ACTS's own seeders, set up for its generic detector. They read "points" and "clusters"."""

import json
import math
from typing import Any

from acts_chain import QUIET, UNITS, WORK, acts, examples

MIN_PT = 900 * UNITS.MeV
OUR_CUTS = {"bFieldInZ": 2 * UNITS.T, "collisionRegionMin": -190, "collisionRegionMax": 190}
# The figures of ACTS's examples for its generic detector, which is TrackML's, with our pT floor and |eta| < 4.
TRIPLET_CUTS = OUR_CUTS | {
    "minPt": MIN_PT,
    "cotThetaMax": math.sinh(4),
    "rMax": 200,
    "zMin": -2000,
    "zMax": 2000,
    "deltaRMin": 1,
    "deltaRMax": 300,
    "impactMax": 3,
    "maxSeedsPerSpM": 1,
    "sigmaScattering": 5,
    "radLengthPerSeed": 0.1,
}
# The quickest of those tried on event 21000 that find as many tracks as ACTS's GBTS.
TUNED_TRIPLET_CUTS = TRIPLET_CUTS | {
    "deltaRMin": 8,
    "deltaRMax": 60,
    "rMinMiddle": 40,
    "impactMax": 1,
    "interactionPointCut": True,
    "sigmaScattering": 3,
    "radLengthPerSeed": 0.05,
    "zBinEdges": [-2000, -1000, -500, -250, 0, 250, 500, 1000, 2000],
}


def module_id(text: str) -> int:
    if "/" not in text:
        return int(text)
    volume, layer, module = map(int, text.split("/"))
    return volume << 56 | layer << 36 | module << 8


def layer_modules(layer: dict[str, Any]) -> list[int]:
    ranges = [text.split("..") for text in layer["modules"]]
    return [module for ends in ranges for module in range(module_id(ends[0]), module_id(ends[-1]) + 1, 1 << 8)]


def write_graph_tables(tables: dict[str, Any]) -> dict[str, str]:
    """Our layers and links in ACTS's JSON. It takes the layers' places from its own model of the detector."""
    numbers = {layer["name"]: number for number, layer in enumerate(tables["layers"], 1)}
    layers = []
    for layer in tables["layers"]:
        ids = map(acts.GeometryIdentifier, layer_modules(layer))
        surfaces = [{"volume": volume, "layer": number} for volume, number in {(i.volume, i.layer) for i in ids}]
        kind = "barrel" if layer["type"] == "barrel" else "endcap"
        layers.append({"id": numbers[layer["name"]], "type": kind, "technology": "pixel", "surfaces": surfaces})
    links = [{"inner": numbers[link["from"]], "outer": numbers[link["to"]]} for link in tables["links"]]
    path = WORK / "acts.json"
    path.write_text(json.dumps({"layers": layers, "connections": links}))
    return {"layerMappingFile": str(path), "connectorInputFile": str(path)}


def make_seeders(tables: dict[str, Any], detector: Any) -> dict[str, Any]:
    files = write_graph_tables(tables)

    def graph(name: str, **cuts: object) -> Any:
        return examples.GraphBasedSeedingAlgorithm(
            level=QUIET,
            inputSpacePoints="points",
            inputClusters="clusters",
            outputSeeds=name,
            trackingGeometry=detector.trackingGeometry(),
            graphConfig=examples.GbtsGraphBuilderConfig(minPt=MIN_PT, **cuts),
            **files,
            **OUR_CUTS,
        )

    def grid(name: str, cuts: dict[str, Any]) -> Any:
        return examples.GridTripletSeedingAlgorithm(level=QUIET, inputSpacePoints="points", outputSeeds=name, **cuts)

    seeders = (
        graph("ACTS GBTS"),
        graph("ACTS GBTS, tuned", matchBeforeCreate=True),
        grid("ACTS grid triplets", TRIPLET_CUTS),
        grid("ACTS grid triplets, tuned", TUNED_TRIPLET_CUTS),
    )
    return {seeder.config.outputSeeds: seeder for seeder in seeders}
