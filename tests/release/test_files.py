"""What the release wrote opens whole in the new programs."""

import json
import re

import pytest
from builds import NEW, OLD, assert_kept, assert_same_table, leaves, name_of
from support import wait_until


def test_geometry_and_conditions_keep_their_hashes(daemons):
    """test_programs.py shows that they also give the same clusters."""
    old, new = (OLD.facts(daemons[build]) for build in (OLD, NEW))
    assert int(old["conditions"], 16) != 0
    assert (new["geometry"], new["conditions"]) == (old["geometry"], old["conditions"])


def test_the_release_refuses_a_calibration_and_no_other_conditions(stored, tmp_path):
    check = [OLD.programs / "gbtsd", "--check", "--backend", "cpu", "--listen", f"ipc://{tmp_path}/socket"]
    check += ["--geometry", stored / "geometry", "--conditions"]
    NEW.gbtsctl("conditions", "--geometry", "geometry", "--masked", "masked.csv", "-o", tmp_path / "new", cwd=stored)
    OLD.run(*check, tmp_path / "new")
    refusal = OLD.run(*check, NEW.source / "tests/data/format-2.conditions", status=1)
    assert "format version 2" in refusal.stderr


def test_the_release_refuses_a_field_map_and_no_other_geometry(tmp_path):
    check = [OLD.programs / "gbtsd", "--check", "--backend", "cpu", "--listen", f"ipc://{tmp_path}/socket", "--geometry"]
    NEW.gbtsctl("geometry", NEW.source / "tests/data/detector.csv", "--field", 2, "-o", tmp_path / "new")
    OLD.run(*check, tmp_path / "new")
    assert "format version 2" in OLD.run(*check, NEW.source / "tests/data/format-2.geometry", status=1).stderr


@pytest.mark.parametrize("version", [2, 3])
def test_the_release_refuses_to_replay_with_options_that_it_lacks(daemons, version):
    saved = NEW.source / f"tests/data/format-{version}.events"
    refusal = OLD.run(OLD.programs / "gbtsctl", "seed", "--server", daemons[OLD].endpoint, saved, status=1)
    assert f"format version {version}" in refusal.stderr


@pytest.mark.parametrize("source", ["--from geometry", "--from plain --tables tables.json"])
def test_a_geometry_s_tables_are_all_read(stored, source, tmp_path):
    NEW.gbtsctl("geometry", *source.split(), "--export-tables", tmp_path / "tables.json", cwd=stored)
    assert_kept(*(leaves(json.loads((folder / "tables.json").read_text())) for folder in (stored, tmp_path)))


@pytest.mark.parametrize("source", ["cells.csv", "--compact cells.csv", "points.csv"])
def test_event_files(stored, daemons, source, tmp_path):
    OLD.gbtsctl("convert", "--geometry", "geometry", "-o", tmp_path / "event.gbts", *source.split(), cwd=stored)
    seed = ["seed", "--cells", "--server", daemons[NEW].endpoint]
    assert_same_table(OLD.gbtsctl(*seed, *source.split(), cwd=stored), NEW.gbtsctl(*seed, tmp_path / "event.gbts"))


def test_a_saved_failed_event_keeps_its_cells_and_options(stored, daemons, tmp_path):
    request = ["--triplets", "--min-pt", 1500, stored / "cells.csv"]
    with OLD.daemon(stored / "geometry", tmp_path / "log", "--failed-events", tmp_path, "--max-work", "1000") as daemon:
        OLD.gbtsctl("seed", "--server", daemon.endpoint, *request, status=1)
        saved = wait_until(lambda: list(tmp_path.glob("failed-*.gbts")))
    seed = ["seed", "--server", daemons[NEW].endpoint]
    replay = NEW.run(NEW.programs / "gbtsctl", *seed, *saved)
    assert_same_table(OLD.gbtsctl(*seed, *request), replay.stdout)
    assert "max-work" in replay.stderr


@pytest.mark.parametrize(("client", "server"), [(OLD, NEW), (NEW, OLD), (NEW, NEW)], ids=name_of)
def test_keys(stored, client, server, tmp_path):
    keys = ["--secret-key", stored / "server.secret", "--allowed-keys", stored / "client.public"]
    with server.daemon(stored / "geometry", tmp_path / "log", *keys) as daemon:
        ping = ["ping", "--server", daemon.endpoint, "--server-key", stored / "server.public", "--key"]
        client.gbtsctl(*ping, stored / "client.secret")
        client.gbtsctl(*ping, stored / "server.secret", status=1)


def test_the_release_s_settings_file_with_every_line_in_use(stored, tmp_path):
    text = re.sub(r"(?m)^# (?=[a-z-]+ = )", "", (OLD.source / "deploy/systemd/gbtsd.ini").read_text())
    for old, new in {"detector.gbts": "geometry", "conditions.gbts": "conditions", "clients.": "client."}.items():
        text = text.replace(old, new)
    (tmp_path / "gbtsd.ini").write_text(text.replace("/etc/gbts", str(stored)) + "max-events = 77\n")
    with NEW.daemon(stored / "geometry", tmp_path / "log", "--config", tmp_path / "gbtsd.ini") as daemon:
        facts = OLD.facts(daemon, "--key", stored / "client.secret", "--server-key", stored / "server.public")
    assert facts["max_events"] == 77 and int(facts["conditions"], 16) != 0


@pytest.mark.parametrize("form", ["table", "acts"])
def test_seeds_score_and_draw_as_they_did(stored, daemons, form, tmp_path):
    seed = ["seed", "--covariance", "--format", form, "--server", daemons[OLD].endpoint]
    OLD.gbtsctl(*seed, "-o", tmp_path / "seeds", "events", cwd=stored)
    inputs = ["--json", "--geometry", "geometry", "--seeds", tmp_path / "seeds", "events"]
    old, new = (json.loads(build.gbtsctl("validate", *inputs, cwd=stored)) for build in (OLD, NEW))
    assert old["efficiency"] > 0.5
    assert_kept(leaves(old), leaves(new))
    old, new = (
        json.loads(build.gbtsctl("show", *inputs, "-o", tmp_path / "a.svg", cwd=stored)) for build in (OLD, NEW)
    )
    assert new["seeds_drawn"] == old["seeds_drawn"] > 0
