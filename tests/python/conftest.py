import itertools
from contextlib import ExitStack

import gbts
import pandas as pd
import pytest
from support import Daemon, columns_of, gbtsctl, pairs, table


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Holds `geometry`, and three simulated events in `events`."""
    path = tmp_path_factory.mktemp("detector")
    gbtsctl("geometry", "--builtin", "small", "-o", path / "geometry")
    gbtsctl("simulate", "--geometry", path / "geometry", "--events", 3, "--collisions", 5, "-o", path / "events")
    return path


@pytest.fixture(scope="session")
def frames(folder):
    """The cells of each event."""
    events = []
    for number in range(3):
        prefix = folder / f"events/event{number:09}"
        cells = pd.read_csv(f"{prefix}-cells.csv").merge(pd.read_csv(f"{prefix}-hits.csv"), on="hit_id")
        module = cells.volume_id * 2**56 + cells.layer_id * 2**36 + cells.module_id * 2**8
        events.append(pd.DataFrame({"module": module, "channel0": cells.ch0, "channel1": cells.ch1}))
        events[-1]["activation"] = cells.value
    return events


@pytest.fixture(scope="session")
def files(folder, frames):
    """The same cells, as plain tables."""
    paths = [folder / f"cells-{number}.csv" for number in range(len(frames))]
    for frame, path in pairs(frames, paths):
        frame.to_csv(path, index=False)
    return paths


@pytest.fixture(scope="session")
def events(frames):
    return [gbts.Cells(*columns_of(frame)) for frame in frames]


@pytest.fixture(scope="session")
def endpoint(folder):
    """Of a daemon that no test disturbs."""
    with Daemon(folder / "geometry", folder / "log") as daemon:
        yield daemon.endpoint


@pytest.fixture(scope="session")
def expected(endpoint, files):
    """gbtsctl's seeds of each event."""
    return [table(gbtsctl("seed", "--server", endpoint, path)) for path in files]


@pytest.fixture
def client(endpoint):
    with gbts.Client(endpoint) as connected:
        yield connected


@pytest.fixture
def start(folder, tmp_path):
    """Starts a daemon of the test's own."""
    logs = (tmp_path / f"log-{number}" for number in itertools.count())
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(Daemon(folder / "geometry", next(logs), *arguments))


@pytest.fixture
def nowhere(tmp_path):
    return f"ipc://{tmp_path}/nobody"
