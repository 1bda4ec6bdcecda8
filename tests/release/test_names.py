"""Every name that the release has is still there. Each list comes from the release itself."""

import json
import re
import urllib.request
from pathlib import Path

import pytest
from builds import NEW, OLD, assert_kept, columns, leaves
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from support import run

COMMANDS = re.findall(r"(?m)^  ([a-z]+)  ", OLD.gbtsctl("--help"))
# Every option that names no choices takes one of these.
VALUES = ["4", "100", "0.5", "0,1", "0,1,0,1,0,1"]


def options_in(text):
    """Each spelling of each option in a help text, with the placeholder of its value, if any."""
    rows = re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)(?: (\S+))?", text)
    return [(flag, value) for short, long, value in rows for flag in (short, long) if flag]


def accepts(build, program, *arguments):
    return build.run(build.programs / program, *arguments, status=None).returncode == 0


def assert_still_accepted(program, alternatives):
    """The release takes some of these command lines, and the new program must take all of those."""
    assert_kept(*({line for line in alternatives if accepts(build, program, *line)} for build in (OLD, NEW)))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_flags_of_gbtsctl(command):
    def parses(build, *words):
        """gbtsctl names only the first fault, so if it names the bad flag at the end, all before it were good."""
        done = build.run(build.programs / "gbtsctl", command, *words, "--last-word", status=None)
        return done.returncode == 0 or "--last-word" in done.stderr

    assert not parses(NEW, "--no-such-flag")
    options = options_in(OLD.gbtsctl(command, "--help"))
    assert len(options) > 2
    for flag, value in options:
        lines = [(flag, each) for each in (value.split("|") if "|" in value else VALUES)] if value else [(flag,)]
        assert_kept(*({line for line in lines if parses(build, *line)} for build in (OLD, NEW)))


def test_the_flags_of_the_programs_themselves(stored, tmp_path):
    assert "seed" in COMMANDS
    assert_still_accepted("gbtsctl", [("--help",), ("-h",), ("help",), ("--version",)])
    (tmp_path / "empty.ini").write_text("[gbtsd]\n")
    for flag, value in options_in(OLD.run(OLD.programs / "gbtsd", "--help").stdout):
        if not value.startswith("<"):
            words = (flag, tmp_path / "empty.ini") if value else (flag,)
            assert_still_accepted("gbtsd", [(*words, "--check", "--geometry", stored / "geometry")])


def test_the_settings_as_flags_and_in_a_file(stored, tmp_path):
    """With their defaults, their choices and the ends of their ranges."""
    text = OLD.run(OLD.programs / "gbtsd", "--help").stdout
    settings = re.findall(r"(?m)^  --([\w-]+) <(.*)>(?:  \(default (.*)\))?$", text)
    assert len(settings) == text.count(" <") > 0
    keys = {"secret-key": stored / "server.secret", "allowed-keys": stored / "client.public"}
    given = {"geometry": stored / "geometry", "conditions": stored / "conditions", **keys}
    given |= {"control": tmp_path / "control", "http": "127.0.0.1:*", "failed-events": tmp_path}
    for name, kind, default in settings:
        values = [given[name]] if name in given else [default, *(re.findall(r"[\d.]+", kind) or kind.split("|"))]
        flags = [f"--{other}={value}" for other, value in given.items() if other != name] + ["--check"]
        assert_still_accepted("gbtsd", [(f"--{name}={value}", *flags) for value in values])
        (tmp_path / f"{name}.ini").write_text(f"[gbtsd]\n{name} = {values[0]}\n")
        assert_still_accepted("gbtsd", [("--config", tmp_path / f"{name}.ini", *flags)])


def json_keys(text):
    """With the kinds of their values. A number may be null, when there is nothing to take it from."""
    found = leaves(json.loads(text))
    return {(*(key for key in path if isinstance(key, str)), isinstance(value, str)) for path, value in found}


def output_names(build, stored, daemon, folder):
    """The columns, JSON keys and names of figures in all that the commands write."""
    geometry, server, events = f"--geometry {stored}/geometry", f"--server {daemon.endpoint}", stored / "events"
    bench = f"bench {server} --clients 1 --warm-up 0 --duration 1 --rounds 1 {stored}/cells.csv"
    with_json = {
        "geometry": "geometry --builtin small --list --export-tables tables.json",
        "geometry learned": f"geometry --from {stored}/plain --learn-links --link-margin 0.5 --learn-widths -o geometry {events}",
        "conditions": f"conditions {geometry} --masked {stored}/masked.csv --learn-shifts -o conditions {events}",
        "simulate": f"simulate {geometry} --collisions 1 -o simulated",
        "keygen": "keygen -o key",
        "ping": f"ping {server}",
        "status": f"status {server}",
        "status watched": f"status {server} --watch --count 1 --interval 0.1",
        "reload": f"reload --control {stored}/{build.name}.control",
        "validate": f"validate {geometry} --seeds seeds.csv --plots plots {events}",
        "show": f"show {geometry} -o detector.svg",
        "show event": f"show {geometry} --seeds seeds.csv -o event.svg {events}",
        "bench": bench,
    }
    assert_kept({command for command in COMMANDS if "--json" in OLD.gbtsctl(command, "--help")}, set(with_json))
    folder.mkdir()

    def gbtsctl(line):
        return build.gbtsctl(*line.split(), cwd=folder)

    gbtsctl(f"seed {server} --covariance --cells -o seeds.csv {events}")
    for command in ("seed", "cluster"):
        gbtsctl(f"{command} {server} -o plain-{command}.csv {events}")
        gbtsctl(f"{command} {server} --cells --format acts -o acts-{command} {events}")
    gbtsctl(f"seed {server} --measurements -o measurements.csv {events}")
    gbtsctl(f"cluster {server} --cells -o clusters.csv {events}")
    gbtsctl(f"convert -o converted {events}")

    names = {(what, key) for what, line in with_json.items() for key in json_keys(gbtsctl(f"{line} --json"))}
    for what in ("status", "validate", "bench"):
        names |= {(what, line.split()[0]) for line in gbtsctl(with_json[what]).splitlines() if line}
    for path in folder.rglob("*"):
        read = {".csv": columns, ".json": json_keys}.get(path.suffix)
        names |= {(str(path.relative_to(folder)), name) for name in (read(path.read_text()) if read else ["exists"])}
    return names


def test_output_columns_and_json_keys(stored, daemons, tmp_path):
    assert_kept(*(output_names(build, stored, daemons[build], tmp_path / build.name) for build in (OLD, NEW)))


def metrics(daemon):
    """Names and types, labels, and the values of all labels but those that describe one daemon."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{daemon.http}/metrics") as answer:
        text = answer.read().decode()
    found = set(re.findall(r"(?m)^# TYPE (\w+) (\w+)", text))
    for name, labels in re.findall(r"(?m)^(\w+)({.*})? ", text):
        pairs = re.findall(r'(\w+)="(.*?)"', labels)
        found |= {(name,), *((name, label, name == "gbts_info" or value) for label, value in pairs)}
    return found


def test_metrics(stored, daemons):
    for daemon in daemons.values():
        OLD.gbtsctl("seed", "--server", daemon.endpoint, stored / "cells.csv")
    assert_kept(metrics(daemons[OLD]), metrics(daemons[NEW]))


def protocol(build, descriptors):
    folder = build.source / "proto"
    run("protoc", f"--proto_path={folder}", f"--descriptor_set_out={descriptors}", *folder.glob("*.proto"))

    def members(scope, messages, enums):
        for enum in enums:
            yield from ((scope, enum.name, value.name, value.number) for value in enum.value)
        for message in messages:
            name = f"{scope}.{message.name}"
            yield from ((name, f.name, f.number, f.type, f.type_name, f.label) for f in message.field)
            yield from members(name, message.nested_type, message.enum_type)

    files = FileDescriptorSet.FromString(descriptors.read_bytes()).file
    return {
        member for file in files for member in members(f"{file.name}:{file.package}", file.message_type, file.enum_type)
    }


def test_the_protocol_s_fields_and_numbers(tmp_path):
    assert_kept(protocol(OLD, tmp_path / "old"), protocol(NEW, tmp_path / "new"))


def test_the_library_s_symbols_and_their_versions():
    def symbols(build):
        listed = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", build.libraries / "libgbts.so")
        return set(listed.stdout.replace("@@", "@").split())

    assert_kept(symbols(OLD), symbols(NEW))


def test_the_header_s_values_and_prototypes(tmp_path):
    """The compiler refuses a second declaration of a function that differs from the first."""
    header = re.sub(r"//.*", "", (OLD.programs.parent / "include/gbts.h").read_text())
    prototypes = re.findall(r"(?m)^\w[^;{]*\bgbts_\w+\([^;]*;", header)
    assert len(prototypes) == len(re.findall(r"\bgbts_\w+\(", header)) > 0
    names = set(re.findall(r"\bGBTS_\w+", header)) - {"GBTS_H"}
    uses = [f"(void){name};" for name in re.findall(r"\b(gbts_\w+)\(", header)]
    prints = [f'printf("{name}=%lld\\n", (long long){name});' for name in names]
    lines = ["#include <gbts.h>", "#include <stdio.h>", "int main(void) {", *uses, *prints, "}", *prototypes]
    (tmp_path / "values.c").write_text("\n".join(lines))

    def values(build):
        run("cc", f"-I{build.programs.parent}/include", tmp_path / "values.c", "-o", tmp_path / "values")
        return set(run(tmp_path / "values").stdout.split())

    assert_kept(values(OLD), values(NEW))


def test_python_s_public_names():
    assert_kept(*(set(build.python(Path(__file__).with_name("public_names.py")).splitlines()) for build in (OLD, NEW)))
