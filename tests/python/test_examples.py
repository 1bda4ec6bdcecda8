"""The programs of client/examples, and the code that docs/python.md shows."""

import re
import sys

import pytest
from support import PROGRAMS, ROOT, gbtsctl, python, run

COMMANDS = {
    "c": [PROGRAMS / "seed_blocking"],
    "c++": [PROGRAMS / "seed_async"],
    "pyzmq": [sys.executable, ROOT / "client/examples/seed_zmq.py"],
}


def first_columns(text):
    rows = [line.split(",")[:5] for line in text.splitlines()]
    assert len(rows) > 1
    return rows


@pytest.fixture
def bad_file(frames, tmp_path):
    frames[0].assign(channel0=99999).to_csv(tmp_path / "bad.csv", index=False)
    return tmp_path / "bad.csv"


@pytest.mark.parametrize("name", COMMANDS)
def test_seeds_are_those_of_gbtsctl(name, endpoint, files):
    written = gbtsctl("seed", "--server", endpoint, files[0])
    assert first_columns(run(*COMMANDS[name], endpoint, files[0]).stdout) == first_columns(written)


def test_the_sample_gives_seeds(endpoint):
    """Two of its three simulated particles cross the four layers that a seed needs by default."""
    rows = first_columns(run(*COMMANDS["c"], endpoint, ROOT / "client/examples/cells.csv").stdout)
    assert {row[1] for row in rows[1:]} == {"0", "1"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_bad_event_is_named(name, endpoint, bad_file):
    assert "99999" in run(*COMMANDS[name], endpoint, bad_file, status=1).stderr


@pytest.mark.parametrize("name", ["c", "c++"])
def test_a_bad_endpoint_or_table_is_an_error(name, endpoint, files, tmp_path):
    assert "bad argument" in run(*COMMANDS[name], "no-scheme", files[0], status=1).stderr
    for text in ("channel0,channel1,module,activation\n1,2,3,4\n", files[0].read_text() + "1,2,3\n"):
        (tmp_path / "odd.csv").write_text(text)
        assert "odd.csv: not a table" in run(*COMMANDS[name], endpoint, tmp_path / "odd.csv", status=1).stderr


def test_many_threads_lose_nothing_beside_a_bad_event(endpoint, files, bad_file):
    paths = [*files * 10, bad_file, *files * 10]
    written = gbtsctl("seed", "--server", endpoint, *paths, status=1)
    done = run(*COMMANDS["c++"], endpoint, *paths, status=1)
    assert first_columns(done.stdout) == first_columns(written)
    assert done.stderr.count("\n") == done.stderr.count("bad.csv") == 1


def test_the_manual_s_code_runs(endpoint, folder, expected):
    """The later blocks go on from the first."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks[0].splitlines()) <= 10
    source, count = re.subn(r'"(tcp|ipc)://[^"]*"', repr(endpoint), "\n".join(blocks))
    assert count > 0
    assert python(source, cwd=folder).stdout.startswith(f"{expected[0].seed_id.nunique()} seeds")
