"""What the benchmarks' scripts share: the programs, a daemon, and the list of measurements."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TRACKML_EVENT = "event000021000"
SHOWN = ("events_per_second", "call_median_us", "call_p99_us", "latency_p50_ms", "latency_p99_ms", "latency_p999_ms")
SHOWN_TOO = ("queue_p50_ms", "copy_p50_ms", "compute_p50_ms", "daemon_processor_us", "arena_high_water_mb")
CHIP_FLAGS = ("--charge-bits", 4, "--max-activation", 0.45)  # as the chips of the next detectors give their charges

Row = dict[str, Any]
Length = tuple[int, float]  # how many measurements, and the seconds of each


class Failure(Exception):
    pass


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(words)} ended with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def device_used_mb() -> int | None:
    """On the first card, by all programs."""
    try:
        return int(output_of("nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"))
    except (OSError, Failure, ValueError):
        return None


def add_figures(row: Row, **figures: object) -> None:
    row.update(figures)
    print(" " * 39, *(f"{key}={value}" for key, value in figures.items()), flush=True)


@dataclass
class Daemon:
    endpoint: str
    pid: int
    geometry: str


@dataclass
class Bench:
    options: argparse.Namespace
    work: Path
    backend: str = "cpu"
    event: str = ""
    detector: tuple[object, ...] = ("--builtin", "small")  # as gbtsctl geometry takes it
    rows: list[Row] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.quick: bool = self.options.quick
        self.geometry = self.work / "detector.gbts"
        self.headline: Length = (1, 0.5) if self.quick else (3, 1)
        self.aside: Length = (1, 0.3) if self.quick else (3, 0.5)
        self.socket: Length = (1, 0.5) if self.quick else (3, 0.8)
        self.beside: Length = (1, 0.3) if self.quick else (3, 0.3)
        self.point: Length = (1, 0.1) if self.quick else (1, 0.3)

    def program(self, name: str) -> str:
        folder = self.options.programs
        path = shutil.which(name, path=folder or f"{ROOT / 'build/bin'}:{os.environ.get('PATH', '')}")
        if not path:
            raise Failure(f"{name} is not in {folder or 'build/bin or on the PATH'}")
        return path

    def release_program(self, name: str) -> str:
        path = shutil.which(name, path=self.options.release)
        if not path:
            raise Failure(f"{name} is not in {self.options.release}")
        return path

    def make_geometry(self, control: str, name: str, *flags: object) -> Path:
        path = self.work / name
        if not path.exists():
            output_of(control, "geometry", *self.detector, *flags, "-o", path)
        return path

    def chip_geometry(self) -> Path:
        """The flags suit TrackML's charges alone."""
        return self.make_geometry(self.program("gbtsctl"), "chip.gbts", *(CHIP_FLAGS if self.options.data else ()))

    def prepare(self) -> None:
        control = self.program("gbtsctl")
        if self.options.data:
            folder = Path(self.options.data)
            folder = folder / "trackml" if (folder / "trackml").is_dir() else folder
            tables = sorted(folder.glob("detectors.csv*"))
            if not tables:
                raise Failure(f"{folder} has no detectors.csv")
            self.detector = (tables[0],)
            self.make_geometry(control, self.geometry.name)
            self.event = str(folder / TRACKML_EVENT)
        else:
            self.make_geometry(control, self.geometry.name)
            output_of(control, "simulate", "--geometry", self.geometry, "--collisions", 200, "-o", self.work)
            self.event = str(self.work / "event000000000")
        self.backend = self.options.backend or ("cpu" if device_used_mb() is None else "cuda")
        if self.backend == "cpu":  # a short round might end before its first reply
            self.socket = self.beside = (self.socket[0], 1.5)

    def record(self, part: str, name: str, length: Length, began: float, row: Row) -> Row:
        row = {"part": part, "name": name, "repeats": length[0], "seconds": length[1], **row}
        self.rows.append(row)
        figures = " ".join(f"{key}={row[key]:g}" for key in SHOWN + SHOWN_TOO if row.get(key) is not None)
        print(f"{part:10} {name:28} {figures} ({time.monotonic() - began:.1f} s)", flush=True)
        return row

    def engine(
        self,
        part: str,
        name: str,
        length: Length,
        *flags: object,
        cpu: bool = False,
        geometry: Path | None = None,
        **facts: object,
    ) -> None:
        """A failure is noted, and costs no other measurement."""
        began = time.monotonic()
        backend = "cpu" if cpu else self.backend
        command = [self.program("gbts-engine-bench"), "--geometry", geometry or self.geometry, "--backend", backend]
        try:
            text = output_of(*command, "--stages", "--repeats", length[0], "--seconds", length[1], *flags)
        except Failure as failure:
            self.fail(failure)
            return
        row: Row = {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", text)}
        row["events_per_second"] = row.pop("events_per_s")
        row["stage_us"] = {stage: float(us) for us, stage in re.findall(r"^ *([\d.]+) us +(.+)$", text, re.MULTILINE)}
        self.record(part, name, length, began, {**row, **facts})

    def usage(self, server: Daemon) -> tuple[float, int]:
        """The seconds of processor time and the events so far, also of a daemon that does not report the former."""
        ticks = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        status = json.loads(output_of(self.program("gbtsctl"), "status", "--json", "--server", server.endpoint))
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), status["events"]

    def exchange(
        self, name: str, length: Length, *command: object, part: str = "socket", watched: Daemon | None = None
    ) -> Row:
        began = time.monotonic()
        rounds = ["--rounds", length[0], "--duration", length[1], "--warm-up", max(0.2, length[1] / 6)]
        before = self.usage(watched) if watched else (0, 0)
        row = json.loads(output_of(*command, *rounds, "--json"))
        if watched:
            seconds, events = self.usage(watched)
            row["daemon_processor_us"] = round((seconds - before[0]) / (events - before[1]) * 1e6)
        return self.record(part, name, length, began, row)

    def fail(self, failure: Exception) -> None:
        self.failures.append(str(failure))
        print(f"FAILED: {failure}", file=sys.stderr, flush=True)

    def scan(self, full: list[Any], quick: list[Any]) -> list[Any]:
        return quick if self.quick else full


@contextmanager
def serving(log: Path, program: object, *flags: object) -> Iterator[Daemon]:
    """Runs gbtsd on a free loopback port."""
    command = [str(word) for word in (program, "--listen", "tcp://127.0.0.1:*", *flags)]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
        try:
            while not (ready := re.search(r"ready on (\S+)\n", log.read_text())):
                if process.poll() is not None:
                    raise Failure(f"gbtsd did not start: {log.read_text().strip()}")
                time.sleep(0.02)
            yield Daemon(ready[1], process.pid, command[command.index("--geometry") + 1])
        finally:
            process.terminate()


def daemon(
    bench: Bench, *flags: object, name: str = "gbtsd", geometry: Path | None = None
) -> AbstractContextManager[Daemon]:
    common = ["--geometry", geometry or bench.geometry, "--backend", bench.backend]
    common += shlex.split(bench.options.daemon_flags)
    return serving(bench.work / f"{name}.log", bench.program("gbtsd"), *common, *flags)


def release_daemon(bench: Bench) -> AbstractContextManager[Daemon]:
    """With its own defaults, and a geometry that it can read."""
    geometry = bench.make_geometry(bench.release_program("gbtsctl"), "release.gbts")
    flags = ["--geometry", geometry, "--backend", bench.backend]
    return serving(bench.work / "release.log", bench.release_program("gbtsd"), *flags)
