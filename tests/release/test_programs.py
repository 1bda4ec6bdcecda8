"""The release's clients work with the new daemon and library, and the new clients with the release's daemon."""

import json
import re

import pytest
from builds import NEW, OLD, RELINKED, assert_same_table, columns, name_of
from support import run

each_daemon = pytest.mark.parametrize("server", [OLD, NEW], ids=name_of)

SEEDING = [
    "seed events",
    "seed --compact --covariance --cells events",
    "seed --triplets --min-hits 3 --min-pt 1200 --beam 0.01,-0.02 --measurements events",
    "seed --region=-1,1,3,0,-150,150 events",
    "seed --beam 0,0 cells.csv",
    "seed points.csv",
]
CLUSTERING = ["cluster --cells events", "cluster --compact events"]


@pytest.fixture
def ask(stored, daemons):
    return lambda client, server, line: client.gbtsctl(*line.split(), "--server", daemons[server].endpoint, cwd=stored)


def test_the_relinked_programs_load_the_new_library():
    for build in (OLD, RELINKED):
        assert f"=> {build.libraries}/libgbts." in build.run("ldd", build.programs / "gbtsctl").stdout


def test_each_python_has_its_own_package():
    old, new = (build.python("-c", "import gbts; print(gbts.__file__)") for build in (OLD, NEW))
    assert old.startswith(OLD.python_path) and not new.startswith(OLD.python_path)


@each_daemon
@pytest.mark.parametrize("line", SEEDING + CLUSTERING)
def test_every_gbtsctl_gets_the_same_from_one_daemon(ask, server, line):
    expected = ask(OLD, server, line)
    for client in (RELINKED, NEW):
        assert_same_table(expected, ask(client, server, line))


@pytest.mark.parametrize("line", CLUSTERING)
def test_clusters_are_the_release_s(ask, line):
    assert_same_table(ask(OLD, OLD, line), ask(OLD, NEW, line))


def test_seeds_are_the_release_s_while_the_settings_hash_is(ask, daemons):
    if OLD.facts(daemons[OLD])["settings"] != OLD.facts(daemons[NEW])["settings"]:
        pytest.skip("the settings hash tells clients that seeds differ from the release's")
    for line in SEEDING:
        assert ask(OLD, OLD, line) == ask(OLD, NEW, line), line


@pytest.mark.parametrize(
    ("line", "feature"),
    [
        ("cluster --position-errors", "position_errors"),
        ("cluster --measurement-columns u,v", "columns"),
        ("seed --seed-columns phi", "columns"),
        ("seed --all-measurements more.csv", "all_measurements"),
        ("seed --vertices more.csv", "vertices"),
        ("seed --near-vertices 1", "near_vertices"),
        ("seed --max-d0 30", "max_d0"),
    ],
)
def test_the_release_s_daemon_is_refused_by_name_for_what_it_cannot_do(stored, daemons, line, feature, tmp_path):
    command = [NEW.programs / "gbtsctl", *line.split(), "--server", daemons[OLD].endpoint, stored / "cells.csv"]
    assert f"needs the feature '{feature}'" in NEW.run(*command, status=2, cwd=tmp_path).stderr


@each_daemon
@pytest.mark.parametrize("client", [OLD, RELINKED, NEW], ids=name_of)
def test_the_other_commands_and_the_failures(ask, client, server, stored, daemons, tmp_path):
    load = "bench --json --clients 1 --in-flight 1 --batch 2 --warm-up 0 --duration 1 --rounds 1 --stages cells.csv"
    assert json.loads(ask(client, server, load))["request_bytes"] > 0
    assert json.loads(ask(client, server, "status --json"))["events"] >= 2
    client.gbtsctl("reload", "--control", stored / f"{server.name}.control")

    module = columns((stored / "cells.csv").read_text())["module"][0]
    (tmp_path / "bad.csv").write_text(f"module,channel0,channel1,activation\n{module},60000,1,0.5\n")
    seed = [client.programs / "gbtsctl", "seed", "--server", daemons[server].endpoint]
    done = client.run(*seed, stored / "cells.csv", tmp_path / "bad.csv", status=1)
    assert "60000" in done.stderr
    assert_same_table(ask(OLD, server, "seed cells.csv"), done.stdout)
    client.run(*seed, "--min-pt", 1, stored / "cells.csv", status=2)


@pytest.mark.parametrize("header", [OLD, NEW], ids=name_of)
@pytest.mark.parametrize(("compiler", "name"), [("cc", "seed_blocking.c"), ("c++", "seed_async.cpp")])
def test_the_release_s_examples_run_on_the_new_library(ask, stored, daemons, compiler, name, header, tmp_path):
    """As they were built then, and built again now."""
    flags = [f"-I{header.programs.parent}/include", f"-L{header.libraries}", "-lgbts", "-pthread"]
    run(compiler, OLD.source / "client/examples" / name, *flags, "-o", tmp_path / "example")
    for server, daemon in daemons.items():
        written = NEW.run(tmp_path / "example", daemon.endpoint, stored / "cells.csv").stdout
        assert_same_table(written, ask(OLD, server, "seed cells.csv"))


def test_the_release_s_example_of_the_bare_protocol(ask, stored, daemons, tmp_path):
    run("protoc", f"--python_out={tmp_path}", "detector.proto", "service.proto", cwd=OLD.source / "proto")
    (tmp_path / "example.py").write_bytes((OLD.source / "client/examples/seed_zmq.py").read_bytes())
    written = OLD.python(tmp_path / "example.py", daemons[NEW].endpoint, stored / "cells.csv")
    assert_same_table(written, ask(OLD, NEW, "seed cells.csv"))


@each_daemon
@pytest.mark.parametrize("package", [OLD, NEW], ids=name_of)
def test_the_python_of_the_release_s_manual(ask, stored, daemons, package, server):
    blocks = re.findall(r"```python\n(.*?)```", (OLD.source / "docs/python.md").read_text(), re.DOTALL)
    source = re.sub(r'"(tcp|ipc)://[^"]*"', repr(daemons[server].endpoint), "\n".join(blocks))
    source += "print(*(f'{x:.9g}' for x in seeds.hit_x))"
    *_, last_batch, hits = package.python("-c", source, cwd=stored).splitlines()
    assert re.fullmatch(r"(first|second) 1 [1-9]\d*", last_batch)
    assert hits.split() == columns(ask(OLD, server, "seed cells.csv"))["x"]
