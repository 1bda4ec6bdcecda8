"""The parts of tests/bench/run that load a daemon as a farm would."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from harness import (
    Bench,
    Daemon,
    Failure,
    Length,
    Row,
    add_figures,
    daemon,
    device_used_mb,
    output_of,
    release_daemon,
)

FULL_LOAD = ("--clients", 8, "--in-flight", 4)
LATENCY_LOAD = 0.8  # of the peak
BURSTS = ((12_000, False), (20_000, True))  # cells of noise, and whether they pass max-work
BURST_LOAD = 0.3  # of the peak: low enough that the host's processors add little to the latency
OVERLOAD = 3
WIRE_SHARE = 0.7  # of the bare exchange's rate: the most that an overload may ask of the network
COSTLIER_MIN_PT = (500, 250)
LEVEL_GROWTH = 0.05
MIB = 2**20


def resident_mb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // MIB


def is_level(samples: list[int]) -> bool:
    """The first third of a run is left for buffers to fill."""
    third = len(samples) // 3
    if third == 0:
        return False
    return statistics.median(samples[-third:]) <= statistics.median(samples[third:-third]) * (1 + LEVEL_GROWTH)


def load(bench: Bench, server: Daemon, label: str, length: Length, *flags: object, device: bool = False) -> Row:
    """Runs gbts-farm-load, and samples the daemon's memory while the load lasts. label is PART/NAME."""
    began = time.monotonic()
    command: list[object] = [bench.program("gbts-farm-load"), "--server", server.endpoint]
    command += ["--geometry", server.geometry, "--rounds", length[0], "--duration", length[1], *flags]
    command += [] if "--warm-up" in flags else ["--warm-up", 0.5]
    host: list[int] = []
    card: list[int | None] = []
    log = bench.work / "load.log"
    with log.open("w") as file, subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=file) as run:
        while run.poll() is None:
            if "the load begins" in log.read_text():
                host.append(resident_mb(server.pid))
                if device and len(host) % 4 == 1:
                    card.append(device_used_mb())
            time.sleep(0.25)
        text = run.communicate()[0]
    if run.returncode != 0:
        raise Failure(f"{label}: {log.read_text().strip()}")
    row = {**json.loads(text), "host_mb": host, **({"device_mb": card} if device else {})}
    if "events_per_second" not in row:
        raise Failure(f"{label}: no request was served during the rounds")
    part, name = label.split("/")
    return bench.record(part, name, length, began, row)


def seconds(bench: Bench, full: float) -> Length:
    return (1, 2 if bench.quick else full)


def peak(bench: Bench, server: Daemon, label: str, *flags: object) -> Row:
    return load(bench, server, label, (1, 1) if bench.quick else (3, 0.7), *FULL_LOAD, *flags, bench.event)


def require_all_right(row: Row) -> None:
    if row["events_right"] != row["events_sent"]:
        raise Failure(f"{row['part']}: only {row['events_right']} of {row['events_sent']} events were served")


def latency_at(bench: Bench, server: Daemon, name: str, rate: float, large: bool) -> None:
    more = ["--large", 400 if bench.quick else 2000] if large else []
    flags = ["--clients", 8, "--rate", rate, "--timeout", 10, *more, bench.event]
    row = load(bench, server, f"latency/{name}{', large events' if large else ''}", seconds(bench, 5), *flags)
    within = round(row["requests_prompt"] / row["requests_due"], 5)
    add_figures(row, offered_per_second=round(rate), share_within_10_ms=within, slowest_ms=row["latency_max_ms"])
    if large:
        add_figures(row, large_cells=row["large"]["cells"], large_p50_ms=row["large"].get("latency_p50_ms"))
        require_all_right({**row, **row["large"]})


def part_latency(bench: Bench) -> None:
    with daemon(bench, geometry=bench.chip_geometry()) as server:
        rate = LATENCY_LOAD * peak(bench, server, "latency/peak")["events_per_second"]
        for large in bench.scan([False, True], [False]):
            latency_at(bench, server, f"{LATENCY_LOAD:.0%}", rate, large)
    if bench.options.release and not bench.quick:
        with release_daemon(bench) as server:
            rate = LATENCY_LOAD * peak(bench, server, "latency/peak, release")["events_per_second"]
            latency_at(bench, server, f"{LATENCY_LOAD:.0%}, release", rate, large=False)


def part_bursts(bench: Bench) -> None:
    with daemon(bench) as server:
        rate = BURST_LOAD * peak(bench, server, "bursts/peak")["events_per_second"]
        flags = ["--clients", 8, "--rate", rate, "--timeout", 60, bench.event]
        calm = load(bench, server, "bursts/none", seconds(bench, 4), *flags)
        for cells, refused in bench.scan(list(BURSTS), list(BURSTS[1:])):
            for in_flight in bench.scan([1, 16], [1]):
                more = ["--burst", cells, "--in-flight", in_flight, *(["--refused"] if refused else [])]
                name = f"bursts/{in_flight} of {cells} cells"
                row = load(bench, server, name, seconds(bench, 4), *more, *flags)
                add_figures(
                    row,
                    p99_over_calm=round(row["latency_p99_ms"] / calm["latency_p99_ms"], 2),
                    bursts_per_second=row["large"].get("events_per_second"),
                    burst_p50_ms=row["large"].get("latency_p50_ms"),
                )
                require_all_right({**row, **row["large"]})


def overload_peak(bench: Bench, server: Daemon) -> tuple[float, int]:
    """Lowers the pT floor while the network cannot carry the overload. Gives the peak rate and that floor."""
    row = peak(bench, server, "overload/peak")
    sizes = ["--request-bytes", row["request_bytes"], "--reply-bytes", row["reply_bytes"]]
    bare = bench.exchange("bare", (1, 1), bench.program("gbts-bare-bench"), *sizes, *FULL_LOAD, part="overload")
    floor = 0
    for lower in COSTLIER_MIN_PT:
        if OVERLOAD * row["events_per_second"] <= WIRE_SHARE * bare["events_per_second"]:
            break
        floor = lower
        row = peak(bench, server, f"overload/peak at {floor} MeV", "--min-pt", floor)
    return row["events_per_second"], floor


def part_overload(bench: Bench) -> None:
    # No socket carries 3 times what a whole card takes, and the CPU would need most of the run to fill the queue.
    smaller = ["--slots", 1, "--batch-events", 1] if bench.backend != "cpu" else ["--queue-mb", 64]
    with daemon(bench, *smaller) as server:
        most, floor = overload_peak(bench, server)
        # Enough clients that their credit windows together hold more than the queue.
        flags = ["--clients", 32, "--rate", OVERLOAD * most, "--min-pt", floor, "--warm-up", 2, "--timeout", 10]
        flags.append("--bare")  # libgbts would keep the excess from the daemon
        row = load(bench, server, "overload/3 times the peak", seconds(bench, 10), *flags, bench.event)
    busy = row.get("busy", {})
    answered = row["events_per_second"] + busy.get("events_per_second", 0)
    add_figures(row, min_pt=floor, share_of_peak=round(row["events_per_second"] / most, 3))
    add_figures(row, answered_over_peak=round(answered / most, 2), events_late=row["events_late"])
    add_figures(row, busy_p50_ms=busy.get("latency_p50_ms"), busy_p99_ms=busy.get("latency_p99_ms"))
    add_figures(row, host_most_mb=max(row["host_mb"]), host_level=is_level(row["host_mb"]))


def part_crowd(bench: Bench) -> None:
    events = [bench.event] if bench.backend != "cpu" else ["--mixture", 20]
    with daemon(bench) as server:
        row = load(bench, server, "crowd/500 clients", seconds(bench, 3), "--clients", 500, "--in-flight", 1, *events)
    add_figures(row, clients_served=row["clients_served"], host_most_mb=max(row["host_mb"]))
    require_all_right(row)


def part_soak(bench: Bench) -> None:
    on_card = bench.backend != "cpu"
    events = (1_000_000 if on_card else 20_000) // (20 if bench.quick else 1)
    flags = ["--clients", 8, "--in-flight", 8, "--mixture", 200 if on_card else 20, "--events", events, "--warm-up", 0]
    with daemon(bench) as server, daemon(bench, "--backend", "cpu", "--slots", 1, name="reference") as reference:
        flags += ["--reference", reference.endpoint]
        row = load(bench, server, f"soak/{events} events", (1, 150), *flags, device=on_card)
    level = is_level(row["host_mb"]) and (not on_card or (all(row["device_mb"]) and is_level(row["device_mb"])))
    # A quick run ends before the buffers have filled.
    passed = (level or bench.quick) and events <= row["events_sent"] == row["events_right"]
    add_figures(row, events_sent=row["events_sent"], events_right=row["events_right"], bad_events=row["bad_events"])
    for key in ("host_mb", "device_mb")[: 1 + on_card]:
        print(" " * 39, key, row[key][:: 1 + len(row[key]) // 12])
    add_figures(row, memory_level=level, passed=passed)
    if not passed:
        raise Failure("soak: not every event was served in time, or memory did not level off")


def part_curve(bench: Bench) -> None:
    control, keys = bench.program("gbtsctl"), bench.work
    for name in ("server", "client"):
        output_of(control, "keygen", "-o", keys / name)
    locks = ["--secret-key", keys / "server.secret", "--allowed-keys", keys / "client.public"]
    own = ["--key", keys / "client.secret", "--server-key", keys / "server.public"]
    rows = []
    for name, server_flags, client_flags in (("plain", [], []), ("CURVE", locks, own)):
        with daemon(bench, *server_flags, geometry=bench.chip_geometry()) as server:
            service = [control, "bench", "--server", server.endpoint, *client_flags, *FULL_LOAD, bench.event]
            rows.append(bench.exchange(name, (1, 1) if bench.quick else (3, 0.7), *service, part="curve"))
    add_figures(rows[1], share_of_plain=round(rows[1]["events_per_second"] / rows[0]["events_per_second"], 3))


FARM_PARTS: dict[str, Callable[[Bench], None]] = {
    "latency": part_latency,
    "bursts": part_bursts,
    "overload": part_overload,
    "crowd": part_crowd,
    "soak": part_soak,
    "curve": part_curve,
}
