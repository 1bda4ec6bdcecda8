"""The programs under test, and ways to compare with what gbtsctl writes."""

import io
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("GBTS_PROGRAMS", ROOT / "build/bin"))
PATIENCE = 120  # seconds, after which a wait has failed


def run(*command, status=0, **options):
    """`status` None takes any."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE * 3, check=False, **options)
    assert status in (None, done.returncode), done.stdout[-2000:] + done.stderr
    return done


def gbtsctl(*arguments, **options):
    return run(PROGRAMS / "gbtsctl", *arguments, **options).stdout


def python(source, *arguments, **options):
    return run(sys.executable, "-c", source, *arguments, **options)


def pairs(firsts, seconds):
    """zip(strict=True), which Python 3.9 lacks."""
    firsts, seconds = list(firsts), list(seconds)
    assert len(firsts) == len(seconds)
    return [(first, seconds[i]) for i, first in enumerate(firsts)]


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"module": np.uint64, "cell_indices": str})


def columns_of(cells):
    return cells.module, cells.channel0, cells.channel1, cells.activation


def assert_same_floats(actual, written):
    assert actual.dtype == np.float32
    np.testing.assert_array_equal(actual, np.asarray(written, np.float32))


def assert_same_seeds(seeds, rows):
    """`rows` are gbtsctl's for one event."""
    assert len(seeds) == rows.seed_id.nunique() > 0
    hits = np.diff(seeds.hit_start)
    np.testing.assert_array_equal(hits, rows.groupby("seed_id").size())
    for name in "xyz":
        assert_same_floats(getattr(seeds, f"hit_{name}"), rows[name])
    for name in ("quality", "q_over_pt", "phi", "eta", "z0", "d0", "chi2"):
        assert_same_floats(np.repeat(getattr(seeds, name), hits), rows[name])


@contextmanager
def raises(kind, code, words=None):
    with pytest.raises(kind, match=words) as caught:
        yield
    assert caught.value.code == code


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the wait was in vain"
        time.sleep(0.01)
    return value


class Daemon:
    """A real gbtsd, on a free loopback port unless the arguments say where."""

    def __init__(self, geometry, log, *arguments, programs=PROGRAMS):
        listen = () if "--listen" in arguments else ("--listen", "tcp://127.0.0.1:*")
        backend = os.environ.get("GBTS_TEST_BACKEND", "cpu")
        command = [programs / "gbtsd", "--geometry", geometry, "--backend", backend, "--slots", "2", *listen]
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen([*command, *arguments], stdout=output, stderr=output)

    def __enter__(self):
        try:
            self.endpoint = wait_until(self._ready)[1]
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def _ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"ready on (\S+)\n", self.log.read_text())

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()
