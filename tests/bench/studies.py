"""What the studies of physics share: the programs, a daemon on the CPU, a scratch folder and tables of scores."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Failure, output_of, serving

PROGRAMS = ROOT / os.environ.get("GBTS_BUILD_DIR", "build") / "bin"
WORK = tempfile.TemporaryDirectory(prefix="gbts-physics-")
MODES = ("", "--triplets", "--min-hits 3")
SCORES = ("efficiency", "efficiency_3", "fake_rate", "duplicate_rate")

Figures = dict[str, float]


@dataclass(frozen=True)
class Sample:
    title: str
    geometry: str
    events: tuple[str, ...]
    daemon_options: tuple[str, ...] = ()


def run(program: str, *arguments: object) -> str:
    try:
        return output_of(PROGRAMS / program, *arguments)
    except Failure as failure:
        sys.exit(str(failure))


@contextmanager
def serve(sample: Sample) -> Iterator[str]:
    options = ("--geometry", sample.geometry, "--backend", "cpu", "--slots", "2", *sample.daemon_options)
    try:
        with serving(Path(WORK.name, "gbtsd.log"), PROGRAMS / "gbtsd", *options) as daemon:
            yield daemon.endpoint
    except Failure as failure:
        sys.exit(str(failure))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |\n" for row in (header, *rows)]
    return lines[0] + "|---" * len(header) + "|\n" + "".join(lines[1:])


def mode_name(mode: str) -> str:
    return f"`{mode}`" if mode else "default"


def score_cells(figures: Figures) -> list[str]:
    return [f"{figures['seeds'] / figures['events']:,.0f}", *(f"{figures[name]:.4f}" for name in SCORES)]


def score_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return table([*header, "seeds an event", *(f"`{name}`" for name in SCORES)], rows)


def require_programs(*programs: str) -> None:
    for program in programs:
        if not (PROGRAMS / program).exists():
            sys.exit(f"{PROGRAMS / program} is missing: tests/run builds it")
