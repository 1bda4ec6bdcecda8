"""The package as pip delivers it. tests/python/run has installed it from the folder for all the other tests."""

import importlib.metadata
import os
import shutil
import sys
from pathlib import Path

import gbts
from support import ROOT, python, run

USE = """
import gbts, sys
print(gbts.Client(sys.argv[1]).seed(gbts.Cells([], [], [], [])).counts.cells, gbts.__version__)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libgbts" in line})
"""


def test_one_version_and_types():
    assert importlib.metadata.version("gbts") == gbts.__version__
    assert f"project(gbts VERSION {gbts.__version__} " in (ROOT / "CMakeLists.txt").read_text()
    assert Path(gbts.__file__).with_name("py.typed").exists()
    assert not Path(gbts.__file__).is_relative_to(ROOT / "client")


def test_from_a_git_url_into_a_fresh_venv(endpoint, tmp_path):
    """From a repository of the sources as they are now, committed or not. It is gone before the package is used."""
    sources = tmp_path / "sources"
    for name in ("client", "proto"):
        shutil.copytree(ROOT / name, sources / name)
    for name in ("CMakeLists.txt", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, sources)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], [*identity, "commit", "--message", "Sources"]):
        run("git", *command, cwd=sources, env={"PATH": os.environ["PATH"]})

    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    url = f"git+{sources.as_uri()}#subdirectory=client/python"
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", url)
    shutil.rmtree(sources)
    seeded, library = run(venv / "bin/python", "-c", USE, endpoint, cwd=tmp_path, env={}).stdout.splitlines()
    assert seeded == f"0 {gbts.__version__}"
    assert Path(library).is_relative_to(venv)


def test_missing_build_dependencies_are_named(tmp_path):
    bare = {"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": str(tmp_path)}
    message = run("cmake", "-S", ROOT / "client/python", "-B", tmp_path, env=bare, status=1).stderr
    assert "apt-get install" in message and "libzmq3-dev" in message


def test_a_missing_or_unloadable_library_is_named(tmp_path):
    shutil.copytree(Path(gbts.__file__).parent, tmp_path / "gbts")
    library = tmp_path / "gbts/libgbts.so"
    library.write_bytes(library.read_bytes().replace(b"libzmq.so", b"libxxx.so"))
    message = python("import gbts", cwd=tmp_path, status=1).stderr
    assert "libxxx.so" in message and "apt-get install libzmq5" in message
    library.unlink()
    assert "pip install ./client/python" in python("import gbts", cwd=tmp_path, status=1).stderr
