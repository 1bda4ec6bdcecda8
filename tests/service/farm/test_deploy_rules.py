"""The alerts, the dashboard and the autoscaler's query, with promtool, on made-up farms scraped in several ways.

python3 test_deploy_rules.py [FOLDER]     FOLDER takes the place of deploy/
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

DEPLOY = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).resolve().parents[3] / "deploy").resolve()
EXIT_SKIPPED = 77
MINUTE = 60
ONSET, END = 5 * MINUTE, 26 * MINUTE  # a fault lasts longer than any window
GRID = 2  # seconds; scrapes lag the evaluations by this, as promtool would else show a window one sample too many

Curve = Callable[[int], float]  # of the time in seconds
Check = dict[str, Any]


class SetUp(NamedTuple):
    labels: str  # of a target, with NAME for its name
    scrape_seconds: int
    evaluation_seconds: int


POD = 'job="kubernetes-pods",namespace="farm",pod="NAME",instance="NAME"'
SET_UPS = {
    "the job gbts, scraped often": SetUp('job="gbts",instance="NAME"', 6, 30),
    "the job gbts, at Prometheus's defaults": SetUp('job="gbts",instance="NAME"', MINUTE, MINUTE),
    "annotated pods, at the defaults": SetUp(POD + ',app="gbtsd"', MINUTE, MINUTE),
    "pods without their labels, evaluated often": SetUp(POD, MINUTE, 30),
}


def steady(value: float) -> Curve:
    return lambda _: value


def rising(per_second: float, since: int = 0) -> Curve:
    return lambda t: per_second * max(t - since, 0)


def during(start: int, end: int = END + MINUTE, inside: float = 1, outside: float = 0) -> Curve:
    return lambda t: inside if start <= t < end else outside


def info(conditions: int) -> str:
    return f'gbts_info{{geometry="1",conditions="{conditions}",settings="1"}}'


ALWAYS = steady(1)


class Target(NamedTuple):
    series: dict[str, Curve]
    up: Curve = ALWAYS
    labels: str = ""  # in place of the set-up's


def daemon(series: dict[str, Curve], up: Curve = ALWAYS) -> Target:
    return Target({"gbts_ready": steady(1), **series}, up)


def input_series(farm: dict[str, Target], set_up: SetUp) -> Iterator[dict[str, str]]:
    for name, target in farm.items():
        labels = (target.labels or set_up.labels).replace("NAME", name)
        for selector, curve in {"up": target.up, **target.series}.items():
            metric, _, own = selector.rstrip("}").partition("{")
            values = [
                f"{curve(t) if metric == 'up' or target.up(t) else 'stale'} _x{set_up.scrape_seconds // GRID - 1}"
                for t in range(GRID, END, set_up.scrape_seconds)
            ]
            yield {"series": f"{metric}{{{labels},{own}}}", "values": " ".join(["_", *values])}


def gives(expression: str, samples: dict[str, float], time: int = END) -> Check:
    wanted = [{"labels": labels, "value": value} for labels, value in samples.items()]
    return {"expr": expression, "eval_time": f"{time}s", "exp_samples": wanted}


def fire(alerts: dict[str, str]) -> list[Check]:
    """These alerts fire at the end, each for the daemons named, and no other ever has."""
    wanted = {
        f'{{alertname="{alert}",instance="{name}"}}'.replace(',instance=""', ""): 1.0
        for alert, names in alerts.items()
        for name in names.split(" ")
    }
    firing = 'ALERTS{alertstate="firing"}'
    return [gives(f"group by (alertname, instance) ({x})", wanted) for x in (firing, f"last_over_time({firing}[1h])")]


OK, START, OWED = 'gbts_events_total{status="ok"}', "process_start_time_seconds", "gbts_reload_owed"
FAST, TIMED = 'gbts_request_seconds_bucket{le="0.01"}', "gbts_request_seconds_count"
LOSING, FAILED_RELOADS = 'gbts_losing_tracks{cause="beam"}', 'gbts_reloads_total{result="failed"}'
HIGH_WATER, ARENA = "gbts_arena_high_water_bytes", "gbts_arena_bytes"
BUSY, BAD = 'gbts_events_total{status="busy"}', 'gbts_events_total{status="bad_event"}'

# Other programs, which fail in the ways that are not told by a series of gbtsd's own.
STRANGERS = {
    "dead_stranger": Target({}, during(0, ONSET), POD + ',app="other"'),
    "restarting_stranger": Target({START: rising(1), "process_resident_memory_bytes": steady(1)}, labels=POD),
}

# Each comes as near to an alert as it may.
NEAR_MISSES = {
    "restarted_once": daemon({START: during(ONSET)}, up=during(ONSET - MINUTE, ONSET, 0, 1)),
    "seldom_busy": daemon({OK: rising(1000), BUSY: rising(9)}),
    "seldom_failing": daemon({OK: rising(10000), BAD: rising(9)}),
    "seldom_slow": daemon({FAST: rising(9991), TIMED: rising(10000)}),
    "idle": daemon({OK: steady(5), BUSY: steady(5), BAD: steady(5), FAST: steady(0), TIMED: steady(5)}),
    "reloading_at_a_scrape": daemon({OWED: during(ONSET, ONSET + 6), FAILED_RELOADS: steady(0), info(1): steady(1)}),
    "briefly_losing": daemon({info(1): steady(1), LOSING: during(ONSET, ONSET + MINUTE)}),
    "roomy": daemon({HIGH_WATER: steady(89), ARENA: steady(100)}),
    "draining": daemon({"gbts_ready": during(0, ONSET)}),
}

FAULTS = {
    "dead": daemon({}, up=during(0, ONSET)),
    "restarting": daemon({START: lambda t: t // (3 * MINUTE)}),
    "busy": daemon({OK: rising(1000), BUSY: rising(11, ONSET)}),
    "failing": daemon({OK: rising(10000), BAD: rising(11, ONSET)}),
    "slow": daemon({FAST: rising(9989), TIMED: rising(10000)}),
    "refused_a_reload": daemon({FAILED_RELOADS: during(END - 2 * MINUTE), info(1): steady(1)}),
    "stuck_in_a_reload": daemon({OWED: during(ONSET), info(2): steady(1)}),
    "losing": daemon({LOSING: during(ONSET)}),
    "dense": daemon({HIGH_WATER: steady(91), ARENA: steady(100)}),
}
ALERTS = {
    "GbtsDaemonDown": "dead",
    "GbtsDaemonRestarting": "restarting",
    "GbtsOverloaded": "busy",
    "GbtsEventsFailing": "failing",
    "GbtsSlow": "slow",
    "GbtsReloadFailed": "refused_a_reload stuck_in_a_reload",
    "GbtsPhysicsDiffers": "",
    "GbtsLosingTracks": "losing",
    "GbtsArenaNearlyFull": "dense",
}


def dashboard_queries() -> Iterator[str]:
    """As Grafana sends them at first. Its window is four of a query's least steps, or four times 15 s without one."""
    dashboard = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())
    chosen = {f"${each['name']}": each.get("current", {}).get("value") for each in dashboard["templating"]["list"]}
    for panel in dashboard["panels"]:
        for query in panel["targets"]:
            step = chosen[query["interval"]] if "interval" in query else "15s"
            yield query["expr"].replace("$daemon", ".*").replace("$__rate_interval", f"{4 * int(step[:-1])}s")


class Rules(unittest.TestCase):
    def holds(self, farm: dict[str, Target], checks: list[Check], only: str = "") -> None:
        """In each set-up whose name matches."""
        for name in filter(re.compile(only).search, SET_UPS):
            series = list(input_series(farm, SET_UPS[name]))
            file = {
                "rule_files": [str(DEPLOY / "monitoring/alerts.yml")],
                "evaluation_interval": f"{SET_UPS[name].evaluation_seconds}s",
                "tests": [{"interval": f"{GRID}s", "input_series": series, "promql_expr_test": checks}],
            }
            with self.subTest(name), tempfile.NamedTemporaryFile("w") as test:
                print(json.dumps(file), file=test, flush=True)
                done = subprocess.run(["promtool", "test", "rules", test.name], capture_output=True, check=False)
                self.assertEqual(done.returncode, 0, (done.stdout + done.stderr).decode())

    def test_each_alert_fires_for_its_fault_and_for_no_near_miss(self) -> None:
        named = re.findall(r"alert: (\w+)", (DEPLOY / "monitoring/alerts.yml").read_text())
        self.assertCountEqual(named, [*ALERTS, "GbtsNoDaemonReady"])
        self.holds(FAULTS | NEAR_MISSES | STRANGERS, fire(ALERTS))

    def test_a_sound_farm_is_silent(self) -> None:
        self.holds(NEAR_MISSES, fire({}), only="annotated")

    def test_a_lone_daemon_may_miss_a_scrape(self) -> None:
        self.holds({"lone": NEAR_MISSES["restarted_once"]}, fire({}), only="pods")

    def test_daemons_that_never_started_are_known_by_their_job_or_their_pods_label(self) -> None:
        alerts = {"GbtsNoDaemonReady": "", "GbtsDaemonDown": "stillborn"}
        self.holds({"stillborn": daemon({}, up=steady(0))}, fire(alerts), only="defaults")

    def test_the_autoscaler_gets_each_pods_mean_wait(self) -> None:
        query = (DEPLOY / "kubernetes/adapter-rules.yaml").read_text().split("metricsQuery: |")[1]
        query = query.replace("<<.GroupBy>>", "pod").replace("<<.LabelMatchers>>", 'namespace="farm",pod=~".+"')
        total, count = "gbts_queue_seconds_sum", "gbts_queue_seconds_count"
        farm = {
            "loaded": daemon({total: rising(3), count: rising(1000)}),
            "missed_a_scrape": daemon({total: rising(1), count: rising(1000)}, up=during(END - 120, END - 60, 0, 1)),
            "idle": daemon({total: steady(7), count: steady(9)}),
        }
        microseconds = {'{pod="loaded"}': 3000.0, '{pod="missed_a_scrape"}': 1000.0, '{pod="idle"}': 0.0}
        self.holds(farm, [gives(f"round(1e6 * ({query}))", microseconds)], only="pods")

    def test_each_query_of_the_dashboard_shows_the_daemon_and_no_stranger(self) -> None:
        queries = list(dashboard_queries())
        names = set(re.findall(r"\b(?:gbts|process)_\w+", " ".join(queries))) - {"gbts_events_total"}
        series = {name: rising(1) for name in names if not name.endswith("_bucket")} | {OK: rising(9), BUSY: rising(1)}
        series |= {f'{name}{{le="{le}"}}': rising(1) for name in names - set(series) for le in ("1", "+Inf")}
        checks = [gives(f"count(({query}) > 0)", {"{}": 1}) for query in queries]
        self.holds({"daemon": Target(series)} | STRANGERS, checks, only="defaults")


if __name__ == "__main__":
    if not shutil.which("promtool"):
        print("skipped: the tests of deploy/ that use promtool (it is not installed)")
        sys.exit(EXIT_SKIPPED)
    unittest.main(argv=sys.argv[:1])
