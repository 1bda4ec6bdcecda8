"""The part of tests/bench/run that times the socket, with an earlier release and the bare exchange beside each figure."""

from contextlib import ExitStack
from typing import NamedTuple

from harness import Bench, Row, add_figures, daemon, device_used_mb, release_daemon

MANY = ("--clients", 8, "--in-flight", 4)
LONE = ("--clients", 1, "--in-flight", 1)
ONE_BUSY = ("--clients", 1, "--in-flight", 16)
ENCODING = ("--pack", "cells")
# 16 bytes for each measurement.
COLUMNS = ("--measurement-columns", "module,u,v", "--seed-columns", "quality,hit_start,hit_source")
MEASUREMENTS = ("--all-measurements", *COLUMNS)


class Case(NamedTuple):
    name: str
    load: tuple[object, ...]
    flags: tuple[object, ...] = ()
    in_release: bool = True


CASES = (
    Case("8 clients", MANY),
    Case("8 clients, encoding", MANY, ENCODING),
    Case("lone", LONE),
    Case("lone, encoding", LONE, ENCODING),
    Case("16 in flight", ONE_BUSY),
    Case("measurements", MANY, MEASUREMENTS, in_release=False),
)


def bare_exchange(bench: Bench, case: Case, row: Row) -> Row:
    sizes = ["--request-bytes", row["request_bytes"], "--reply-bytes", row["reply_bytes"]]
    return bench.exchange(f"{case.name}, bare", bench.beside, bench.program("gbts-bare-bench"), *sizes, *case.load)


def part_socket(bench: Bench) -> None:
    with ExitStack() as stack:
        server = stack.enter_context(daemon(bench, geometry=bench.chip_geometry()))
        release = None
        bare: dict[object, Row] = {}  # encoding does not change the sizes
        for case in CASES:
            flags = [*case.load, *case.flags, bench.event]
            length = bench.socket if case.load != LONE else bench.beside
            command = [bench.program("gbtsctl"), "bench", "--server", server.endpoint, *flags]
            row = bench.exchange(case.name, length, *command)
            if not bare and bench.backend != "cpu":
                add_figures(row, device_used_mb=device_used_mb())  # before the release takes its own
            key = (case.load, case.flags == MEASUREMENTS)
            bare[key] = bare.get(key) or bare_exchange(bench, case, row)
            figures = {
                "share_of_bare": round(row["events_per_second"] / bare[key]["events_per_second"], 3),
                "above_bare_ms": round(row["latency_p50_ms"] - bare[key]["latency_p50_ms"], 3),
            }
            if bench.options.release and case.in_release:
                release = release or stack.enter_context(release_daemon(bench))
                command = [bench.release_program("gbtsctl"), "bench", "--server", release.endpoint, *flags]
                old = bench.exchange(f"{case.name}, release", bench.beside, *command, watched=release)
                figures["times_release"] = round(row["events_per_second"] / old["events_per_second"], 2)
            add_figures(row, **figures)
