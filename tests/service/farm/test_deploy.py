"""The files of deploy/, with the real tools and the real daemon. Only their paths, ports and back end are changed.

python3 test_deploy.py FOLDER [CLASS...]     FOLDER has the programs
"""

import csv
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.parse
import urllib.request
from pathlib import Path

HERE = Path(__file__).resolve().parent
DEPLOY = HERE.parents[2] / "deploy"
PROGRAMS = Path(sys.argv[1]).resolve()
HANG_SECONDS = 300
EXIT_SKIPPED = 77
HELD_MIN_PT = 901  # as in daemon/held.h
SMALL_DAEMON = ["--backend", "cpu", "--cpu-threads", "2", "--arena-mb", "64", "--input-mb", "8", "--output-mb", "8"]
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(what, condition):
    end = time.monotonic() + HANG_SECONDS
    while not (result := condition()):
        assert time.monotonic() < end, f"waited in vain for {what}"
        time.sleep(0.02)
    return result


def run(*command, text=None, status=0):
    done = subprocess.run(
        list(map(str, command)), input=text, capture_output=True, text=True, timeout=HANG_SECONDS, check=False
    )
    assert done.returncode == status, f"{command} ended with {done.returncode}: {done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def get(url):
    with WITHOUT_PROXY.open(url, timeout=HANG_SECONDS) as answer:
        return answer.read().decode()


def adapted(name, changes):
    text = (DEPLOY / name).read_text()
    for old, new in changes.items():
        assert old in text, f"{name} no longer has {old}"
        text = text.replace(old, str(new))
    return text


class Process(subprocess.Popen):
    def __init__(self, log, command, **options):
        self.log = log
        with log.open("w") as file:
            super().__init__(list(map(str, command)), stdout=file, stderr=file, **options)

    def says(self, pattern):
        def search():
            ended = self.poll() is not None
            found = re.search(pattern, self.log.read_text())
            assert found or not ended, f"it never said {pattern}: {self.log.read_text()}"
            return found

        return wait_for(pattern, search)[1]

    def endpoint(self):
        return self.says(r"ready on (\S+)\n")

    def http(self):
        return self.says(r"health on http://(\S+)\n")

    def metric(self, series):
        return float(re.search(rf"^{re.escape(series)} (\S+)$", get(f"http://{self.http()}/metrics"), re.MULTILINE)[1])

    def served(self):
        return self.metric('gbts_events_total{status="ok"}')

    def finish(self):
        assert self.wait(HANG_SECONDS) == 0, self.log.read_text()
        return self.log.read_text()


class Case(unittest.TestCase):
    def setUp(self):
        self.work = Path(tempfile.mkdtemp(prefix="gbts-test-"))
        self.addCleanup(shutil.rmtree, self.work)
        self.geometry = self.work / "detector.gbts"
        self.event = self.work / "event000000000"
        run(PROGRAMS / "gbtsctl", "geometry", "--builtin", "small", "-o", self.geometry)
        run(PROGRAMS / "gbtsctl", "simulate", "--geometry", self.geometry, "--collisions", 2, "-o", self.work)

    def tool(self, name):
        path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
        if not path:
            print(f"skipped: the tests of deploy/ that use {name} (it is not installed)", flush=True)
            self.skipTest(name)
        return path

    def write(self, name, text):
        (self.work / name).write_text(text)
        return self.work / name

    def start(self, *command, **options):
        process = Process(self.work / f"{len(list(self.work.glob('*.log')))}.log", command, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def daemon(self, program="gbtsd"):
        addresses = ["--listen", "tcp://127.0.0.1:*", "--http", "127.0.0.1:*", "--drain-ms", HANG_SECONDS * 1000]
        daemon = self.start(PROGRAMS / program, "--geometry", self.geometry, *SMALL_DAEMON, *addresses)
        daemon.endpoint()
        return daemon

    def load(self, endpoint, events):
        flags = ["--server", endpoint, "--geometry", self.geometry, "--events", events, "--duration", HANG_SECONDS]
        return self.start(PROGRAMS / "gbts-farm-load", *flags, "--clients", 8, "--warm-up", 0, self.event)

    def assert_all_right(self, load, events):
        report = json.loads(load.finish().splitlines()[-1])
        self.assertGreaterEqual(report["events_sent"], events)
        self.assertEqual(report["events_right"], report["events_sent"], report)


class Systemd(Case):
    def unit(self):
        programs = {f"={name} ": f"={PROGRAMS / name} " for name in ("gbtsd", "gbtsctl")}
        return adapted("systemd/gbtsd@.service", programs)

    def test_the_unit_is_valid_and_hardened(self):
        analyze, unit = self.tool("systemd-analyze"), self.write("gbtsd@0.service", self.unit())
        # A misspelt key is only a warning.
        self.assertNotIn("gbtsd@", run(analyze, "verify", unit))
        run(analyze, "security", "--offline=true", "--threshold=20", unit)

    def test_the_settings_are_good_with_every_line_in_use(self):
        text = re.sub(r"(?m)^# (?=[a-z-]+ = )", "", adapted("systemd/gbtsd.ini", {"/etc/gbts": self.work}))
        for name in ("server", "clients"):
            run(PROGRAMS / "gbtsctl", "keygen", "-o", self.work / name)
        masked = self.write("masked.csv", "module,channel0,channel1\n")
        flags = ["--geometry", self.geometry, "--masked", masked, "-o", self.work / "conditions.gbts"]
        run(PROGRAMS / "gbtsctl", "conditions", *flags)
        self.start(PROGRAMS / "gbtsd", "--config", self.write("gbtsd.ini", text), "--check", cwd=self.work).finish()

    def test_its_commands_start_and_reload_a_daemon_that_reports_to_systemd(self):
        settings = self.write("gbtsd.ini", adapted("systemd/gbtsd.ini", {"/etc/gbts": self.work}))
        run(PROGRAMS / "gbtsd", "--config", settings, "--check")
        unit = self.unit().replace("\\\n", "").replace("/etc/gbts", str(self.work))
        unit = re.sub(r"\d{3}%i", "*", unit).replace("%t/gbts/%i", str(self.work))
        for name, value in re.findall(r"(GBTS_\w+)=(\S+)", unit):
            unit = unit.replace(f"${{{name}}}", value)
        commands = {key: shlex.split(value) for key, value in re.findall(r"^Exec(\w+)=(.*)", unit, re.MULTILINE)}

        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(str(self.work / "notify"))
            manager.settimeout(HANG_SECONDS)
            environment = {**os.environ, "NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "1000000"}
            daemon = self.start(*commands["Start"], *SMALL_DAEMON, env=environment)
            daemon.endpoint()
            run(*commands["Reload"])
            self.geometry.write_text("damaged")
            self.assertIn(self.geometry.name, run(*commands["Reload"], status=1))
            if "without libsystemd" in daemon.log.read_text():
                print("skipped: the unit's readiness and watchdog (gbtsd was built without libsystemd)")
            else:
                self.assertIn(b"READY=1", manager.recv(256))
                wait_for("the watchdog", lambda: b"WATCHDOG=1" in manager.recv(256))
        daemon.terminate()
        daemon.finish()


class HAProxy(Case):
    EVENTS = 1500

    def setUp(self):
        haproxy = self.tool("haproxy")
        run(haproxy, "-c", "-f", DEPLOY / "haproxy/haproxy.cfg")
        super().setUp()
        self.first, self.second = self.daemon("gbtsd_held"), self.daemon()
        with socket.create_server(("127.0.0.1", 0)) as front:
            self.front = f"tcp://127.0.0.1:{front.getsockname()[1]}"
            changes = {"127.0.0.1:5540": f"fd@{front.fileno()}", "/run/haproxy": self.work}
            for index, daemon in enumerate((self.first, self.second)):
                address, port = daemon.endpoint().removeprefix("tcp://"), daemon.http().split(":")[1]
                changes[f"127.0.0.1:555{index} port 955{index}"] = f"{address} port {port}"
            settings = self.write("haproxy.cfg", adapted("haproxy/haproxy.cfg", changes))
            self.start(haproxy, "-db", "-f", settings, pass_fds=[front.fileno()])
        wait_for("HAProxy", (self.work / "admin.sock").exists)
        self.wait_for_state("gbtsd0", "UP", "L7OK")
        self.wait_for_state("gbtsd1", "UP", "L7OK")

    def wait_for_state(self, server, status, check):
        def has_state():
            with socket.socket(socket.AF_UNIX) as admin:
                admin.connect(str(self.work / "admin.sock"))
                admin.sendall(b"show stat\n")
                with admin.makefile() as lines:
                    row = next(row for row in csv.DictReader(lines) if row["svname"] == server)
            return (row["status"], row["check_status"]) == (status, check)

        wait_for(f"{server} to be {status}", has_state)

    def signal_under_load(self, number):
        load = self.load(self.front, self.EVENTS)
        wait_for("work on both daemons", lambda: min(self.first.served(), self.second.served()) >= 20)
        self.first.send_signal(number)
        self.assertIsNone(load.poll(), "the load ended too soon to show anything")
        return load

    def finish(self, load):
        self.assert_all_right(load, self.EVENTS)
        self.second.terminate()
        self.second.finish()

    def test_a_killed_daemon_costs_no_event(self):
        self.finish(self.signal_under_load(signal.SIGKILL))
        self.wait_for_state("gbtsd0", "DOWN", "L4CON")

    def test_a_draining_daemon_is_left_out_and_still_answers(self):
        flags = ["--server", self.first.endpoint(), "--min-pt", HELD_MIN_PT, "--timeout", HANG_SECONDS]
        held = self.start(PROGRAMS / "gbtsctl", "seed", *flags, self.event)
        self.first.says(r"(holding batch)")
        load = self.signal_under_load(signal.SIGTERM)
        self.wait_for_state("gbtsd0", "DOWN", "L7STS")
        self.assert_all_right(self.load(self.front, 50), 50)
        self.first.send_signal(signal.SIGUSR1)
        held.finish()
        self.first.finish()
        self.finish(load)


class Prometheus(Case):
    def test_the_rules(self):
        promtool = self.tool("promtool")
        run(promtool, "check", "config", DEPLOY / "monitoring/prometheus.yml")
        run(promtool, "test", "rules", HERE / "alerts_test.yml")
        alerts = re.findall(r"alert: (\w+)", adapted("monitoring/alerts.yml", {}))
        self.assertCountEqual(alerts, re.findall(r'alertname="(\w+)"', (HERE / "alerts_test.yml").read_text()))

    def test_the_alerts_that_no_counter_would_raise(self):
        """A daemon that dies before its first reply, and a reload that failed long ago or never ended."""
        series = {
            'process_start_time_seconds{job="gbts",instance="dying"}': "1+60x60",
            'process_start_time_seconds{job="gbts",instance="stale"}': "1x50 2x10",
            'up{job="gbts",instance="dying"}': "1x60",
            'up{job="gbts",instance="stale"}': "1x60",
            'gbts_reload_owed{instance="stale"}': "1x60",
            'gbts_reload_owed{instance="dying"}': "1x30 0x30",
            "gbts_ready": "1x60",
        }
        alerts = {"GbtsDaemonRestarting": "dying", "GbtsReloadFailed": "stale"}
        check = {
            "expr": 'count by (alertname, instance) (ALERTS{alertstate="firing"})',
            "eval_time": "59m",
            "exp_samples": [{"labels": f'{{alertname="{a}",instance="{i}"}}', "value": 1} for a, i in alerts.items()],
        }
        inputs = [{"series": name, "values": values} for name, values in series.items()]
        tests = [{"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}]
        file = self.write("test.yml", json.dumps({"rule_files": [f"{DEPLOY}/monitoring/alerts.yml"], "tests": tests}))
        run(self.tool("promtool"), "test", "rules", file)

    def scrape(self, daemons):
        """The first in the job gbts, and the second as an annotated pod would be."""
        pod = {"job_name": "pods", "static_configs": [{"targets": [daemons[1].http()], "labels": {"app": "gbtsd"}}]}
        changes = {"127.0.0.1:9550": daemons[0].http(), ', "127.0.0.1:9551"]': f"]\n  - {json.dumps(pod)}"}
        changes |= {"interval: 5s": "interval: 200ms", "alerts.yml": DEPLOY / "monitoring/alerts.yml"}
        settings = self.write("prometheus.yml", adapted("monitoring/prometheus.yml", changes))
        flags = [f"--config.file={settings}", f"--storage.tsdb.path={self.work}/data"]
        prometheus = self.start(self.tool("prometheus"), *flags, "--web.listen-address=127.0.0.1:0")
        prometheus.says("(Server is ready)")
        address = prometheus.says(r'"Listening on" address=(\S+)\s')

        def query(expression):
            answer = json.loads(get(f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"))
            return [float(series["value"][1]) for series in answer["data"]["result"]]

        wait_for("scrapes", lambda: len(query("count_over_time(gbts_ready[5m]) > 1")) == len(daemons))
        return query

    def test_every_series_that_the_files_name_is_scraped(self):
        promtool, daemons = self.tool("promtool"), [self.daemon(), self.daemon()]
        query = self.scrape(daemons)
        self.assert_all_right(self.load(daemons[0].endpoint(), 50), 50)
        run(promtool, "check", "metrics", text=get(f"http://{daemons[0].http()}/metrics"))
        wait_for("the events", lambda: query('sum(gbts_events_total{status="ok"})') == [daemons[0].served()])

        dashboard = json.loads(adapted("monitoring/dashboard.json", {"$daemon": ".*", "$__rate_interval": "5m"}))
        expressions = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        blanks = {"<<.GroupBy>>": "instance", "<<.LabelMatchers>>": 'job="gbts"'}
        expressions.append(adapted("kubernetes/adapter-rules.yaml", blanks).split("metricsQuery: |")[1])
        rules = adapted("monitoring/alerts.yml", {})
        selectors = re.findall(r"\b(?:gbts_\w+|process_\w+|up)\b(?:{[^}]*})?", rules)
        statuses = [name for names in re.findall(r'status[=!]~"(.*?)"', rules) for name in names.split("|")]
        self.assertTrue(expressions and selectors and statuses)
        for expression in expressions + selectors + [f'gbts_events_total{{status="{name}"}}' for name in statuses]:
            self.assertTrue(query(expression), f"nothing matches {expression}")


class Kubernetes(Case):
    def test_the_daemon_takes_the_arguments(self):
        for name in ("server", "clients"):
            run(PROGRAMS / "gbtsctl", "keygen", "-o", self.work / name)
        folders = dict.fromkeys(("/etc/gbts/detector", "/etc/gbts/keys", "/run/gbts"), self.work)
        flags = re.findall(r"^ *- (--\S+)$", adapted("kubernetes/gbtsd.yaml", folders), re.MULTILINE)
        run(PROGRAMS / "gbtsd", *flags, "--check")


class Schemas(Case):
    def rejected(self, changes):
        """The kinds that did not pass. The exit status is 0 even for a kind or a version that has no schema."""
        text = adapted("kubernetes/gbtsd.yaml", changes)
        command = [self.tool("kubernetes-validate"), "--strict", self.write("gbtsd.yaml", text)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS, check=False)
        print(done.stdout, done.stderr)
        kinds = re.findall(r"(?m)^kind: (\w+)", text)
        return [kind for kind in kinds if f"passed for resource {kind.lower()}/" not in done.stdout]

    def test_the_manifests_fit_kubernetes_schemas(self):
        self.assertEqual(self.rejected({}), [])

    def test_planted_faults_do_not(self):
        faults = {"readinessProbe:": "readynessProbe:", "containerPort: ": "containerPort: x", "apps/v1": "apps/v9"}
        for old, new in faults.items():
            with self.subTest(new):
                self.assertEqual(self.rejected({old: new}), ["Deployment"])


if __name__ == "__main__":
    # Without progress dots, since tests/run looks for "skipped:" at the start of a line.
    outcome = unittest.main(argv=[sys.argv[0], *sys.argv[2:]], verbosity=0, exit=False).result
    sys.exit(1 if not outcome.wasSuccessful() else EXIT_SKIPPED if len(outcome.skipped) == outcome.testsRun else 0)
