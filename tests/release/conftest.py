import re

import pytest
from builds import NEW, OLD, columns


def write_rows(path, header, *values):
    path.write_text("".join(f"{','.join(map(str, row))}\n" for row in [header, *zip(*values, strict=True)]))


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """A folder of what the release wrote: a detector with learned tables, its conditions, keys and events."""
    folder = tmp_path_factory.mktemp("stored")

    def gbtsctl(line):
        return OLD.gbtsctl(*line.split(), cwd=folder)

    gbtsctl("geometry --builtin small -o plain")
    gbtsctl("simulate --geometry plain --events 2 --collisions 20 -o events")
    gbtsctl("geometry --from plain --learn-widths --export-tables tables.json -o geometry events")
    gbtsctl("keygen -o server")
    gbtsctl("keygen -o client")

    hits, cells = (columns((folder / f"events/event000000000-{kind}.csv").read_text()) for kind in ("hits", "cells"))
    ids = zip(hits["hit_id"], hits["volume_id"], hits["layer_id"], hits["module_id"], strict=True)
    module_of = {hit: int(volume) << 56 | int(layer) << 36 | int(module) << 8 for hit, volume, layer, module in ids}
    cell_columns = [[module_of[hit] for hit in cells["hit_id"]], cells["ch0"], cells["ch1"], cells["value"]]
    write_rows(folder / "cells.csv", ["module", "channel0", "channel1", "activation"], *cell_columns)
    write_rows(folder / "points.csv", ["module", *"xyz"], module_of.values(), *(hits[axis] for axis in "xyz"))

    masked = [column[::50] for column in cell_columns[:3]]
    write_rows(folder / "masked.csv", ["module", "channel0", "channel1"], *masked)
    modules = sorted(set(module_of.values()))[::3]
    values = ([value] * len(modules) for value in (0.03, 0.002, -0.003))
    write_rows(folder / "modules.csv", ["module", "threshold", "shift_u", "shift_v"], modules, *values)
    gbtsctl("conditions --geometry geometry --masked masked.csv --modules modules.csv --label run-7 -o conditions")
    return folder


@pytest.fixture(scope="session")
def daemons(stored):
    """The daemon of each build, both on the release's geometry and conditions."""

    def start(build):
        flags = ["--conditions", stored / "conditions", "--http", "127.0.0.1:*"]
        flags += ["--control", stored / f"{build.name}.control"]
        return build.daemon(stored / "geometry", stored / f"{build.name}.log", *flags)

    with start(OLD) as old, start(NEW) as new:
        for daemon in (old, new):
            daemon.http = re.search(r"http://[\d.:]+", daemon.log.read_text())[0]
        yield {OLD: old, NEW: new}
