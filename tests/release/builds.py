"""The release and this checkout, each as a user has it, and ways to compare what they write."""

import csv
import io
import json
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from support import PROGRAMS, ROOT, Daemon, run

RELEASE = Path(os.environ["GBTS_RELEASE"])


@dataclass(frozen=True)
class Build:
    name: str
    source: Path
    programs: Path
    libraries: Path
    python_path: str  # empty for the package in the venv

    def run(self, *command, **options):
        """LD_LIBRARY_PATH comes before the folder that the linker wrote into a program."""
        paths = {"LD_LIBRARY_PATH": str(self.libraries), "PYTHONPATH": self.python_path}
        return run(*command, env=os.environ | paths, **options)

    def gbtsctl(self, *arguments, **options):
        return self.run(self.programs / "gbtsctl", *arguments, **options).stdout

    def python(self, *arguments, **options):
        return self.run(sys.executable, *arguments, **options).stdout

    def daemon(self, geometry, log, *arguments):
        return Daemon(geometry, log, *arguments, programs=self.programs)

    def facts(self, daemon, *arguments):
        return json.loads(self.gbtsctl("ping", "--json", "--server", daemon.endpoint, *arguments))


OLD = Build("old", RELEASE / "source", RELEASE / "build/bin", RELEASE / "build/lib", str(RELEASE / "python"))
NEW = Build("new", ROOT, PROGRAMS, PROGRAMS.parent / "lib", "")
RELINKED = replace(OLD, name="old-on-new-library", libraries=NEW.libraries)


def name_of(build):
    return build.name


def columns(text):
    """A CSV table's values, as text, by the names of their columns."""
    header, *rows = csv.reader(io.StringIO(text))
    return {name: [row[index] for row in rows] for index, name in enumerate(header)}


def assert_same_table(old, new):
    """Columns may have been added. Nine digits tell any two floats apart, so equal text means equal bytes."""
    old, new = columns(old), columns(new)
    assert all(old.values()), "the table is empty"
    changed = [name for name in old if new.get(name) != old[name]]
    assert not changed, f"columns that are gone or differ: {changed}"


def leaves(value, path=()):
    """Each plain value within a JSON value, with the keys and indices that lead to it."""
    if not isinstance(value, dict | list):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, item in items for leaf in leaves(item, (*path, key))}


def assert_kept(old, new):
    """Both are sets."""
    assert old, "nothing was found in the release"
    gone = sorted(old - new, key=str)
    assert not gone, f"gone or changed since the release: {gone}"
