#!/usr/bin/env python3
"""Runs the commands of docs/tutorial.md in one shell. What it shows as their output must be in theirs.

test_tutorial.py BUILD_FOLDER
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

TUTORIAL = Path(__file__).resolve().parents[2] / "docs/tutorial.md"
MARK = "== the next block =="


def run(script: str, folder: Path) -> str:
    log = folder / "output"
    with log.open("w") as file:
        shell = subprocess.Popen(["bash", "-euc", script], cwd=folder, stdout=file, stderr=file, start_new_session=True)
    try:
        status = shell.wait(timeout=600)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    assert status == 0, f"a command ended with status {status}:\n{log.read_text()}"
    return log.read_text()


def main() -> None:
    text = TUTORIAL.read_text()
    steps = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", text, re.DOTALL)
    assert 2 * len(steps) + 2 * sum(bool(shown) for _, shown in steps) == text.count("```"), "a block is not run"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "build").symlink_to(Path(sys.argv[1]).resolve())
        # -e passes over a failure before &&.
        script = f"echo '{MARK}'\n".join(commands.replace(" && ", "; ") for commands, _ in steps)
        for (commands, shown), output in zip(steps, run(script, folder).split(MARK), strict=True):
            lines = [line.split() for line in output.splitlines()]
            for line in shown.splitlines():
                assert line.split() in lines, f"'{line}' is not in the output of\n{commands}\n{output}"
        for picture in set(re.findall(r"[\w/]+\.svg", text)):
            ElementTree.parse(folder / "tutorial" / picture)


if __name__ == "__main__":
    main()
