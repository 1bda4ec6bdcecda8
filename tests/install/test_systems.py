"""The README's two commands on other systems and with unusable CUDA toolkits, which stand-in programs play.

Both commands are stopped where they would begin to compile.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = ("deploy/demo", "tests/run")
BUILDING = 42  # the status with which the stand-in for CMake ends a build
NVCC = shutil.which("nvcc", path=os.environ["PATH"] + ":/usr/local/cuda/bin")


class System(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        self.environment = {"PATH": str(self.bin), "GBTS_BUILD_DIR": str(self.folder / "build")}

    def program(self, name: str, script: str) -> str:
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(f"#!/bin/bash\n{script}\n")
        path.chmod(0o755)
        return str(path)

    def run_command(self, status: int, *command: str, **variables: str) -> str:
        done = subprocess.run(command, cwd=ROOT, env=self.environment | variables, text=True, check=False,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout


class Packages(System):
    """Nothing real is on the path but the shell's tools, so no package is ever installed."""

    def setUp(self) -> None:
        super().setUp()
        for name in ("dirname", "env", "ln", "mkdir", "mktemp", "nproc", "realpath", "rm", "sed", "sort"):
            (self.bin / name).symlink_to(str(shutil.which(name)))
        for name in ("cc", "c++", "make", "git", "pkg-config", "protoc", "protoc-gen-c", "python3"):
            self.program(name, "")
        self.program("sudo", '"$@"')
        self.cmake("3.22.1")
        self.calls = self.folder / "calls"

    def cmake(self, version: str) -> None:
        self.program("cmake", f"case $1 in --version) echo cmake version {version} ;; --build) exit {BUILDING} ;; esac")

    def lack_zmq_uv_and_csv(self) -> None:
        self.program("pkg-config", "[[ $2 != libzmq && $2 != libuv ]]")
        self.program("cc", "[[ $(</dev/stdin) != *csv.h* ]]")

    def dnf(self, status: int) -> None:
        self.program("rpm", "exit 1")
        self.program("dnf", f'echo "$*" >{self.calls}; exit {status}')

    def test_another_system_lists_what_is_missing_and_stops(self) -> None:
        self.lack_zmq_uv_and_csv()
        self.cmake("3.20.2")
        for command in COMMANDS:
            listed = re.findall(r"(?m)^    (\S+) \((.*)\)$", self.run_command(1, command))
            self.assertEqual(listed, [("cmake", "cmake"), ("libcsv-dev", "libcsv-devel"), ("libuv1-dev", "libuv-devel"),
                                      ("libzmq3-dev", "zeromq-devel")])

    def test_another_system_goes_on_if_it_lacks_only_systemd(self) -> None:
        self.program("pkg-config", "[[ $2 != libsystemd ]]")
        for command in COMMANDS:
            self.run_command(BUILDING, command)

    def test_dnf_is_given_its_own_names_of_what_is_missing(self) -> None:
        self.lack_zmq_uv_and_csv()
        self.dnf(0)
        for command in COMMANDS:
            self.run_command(BUILDING, command)
            self.assertEqual(self.calls.read_text(), "install --assumeyes --quiet libcsv-devel libuv-devel zeromq-devel\n")
            self.calls.unlink()

    def test_dnf_has_a_name_for_everything(self) -> None:
        for name in ("cc", "c++", "make", "git", "pkg-config", "protoc", "protoc-gen-c", "python3", "cmake"):
            (self.bin / name).unlink()
        self.dnf(1)
        self.run_command(1, "tests/run")
        names = self.calls.read_text().split()
        self.assertLessEqual({"gcc-c++", "check-devel", "python3.11", "systemd-devel", "yajl-devel"}, set(names))
        self.assertEqual([name for name in names if name.endswith(("-dev", "-venv", "-essential"))], [])

    def test_a_failure_of_dnf_names_the_repositories(self) -> None:
        self.lack_zmq_uv_and_csv()
        self.dnf(1)
        for command in COMMANDS:
            self.assertRegex(self.run_command(1, command), "libuv-devel is in CRB\n +zeromq-devel is in EPEL")

    def test_apt_is_given_what_is_missing(self) -> None:
        self.lack_zmq_uv_and_csv()
        self.program("dpkg-query", "[[ $3 == libuv1-dev ]] && echo installed")
        self.program("apt-get", f'echo "$*" >{self.calls}')
        for command in COMMANDS:
            self.run_command(BUILDING, command)
            self.assertRegex(self.calls.read_text(), "^install .*-recommends libcsv-dev libzmq3-dev\n")
            self.calls.unlink()

    def test_what_a_private_prefix_has_is_not_installed(self) -> None:
        self.program("pkg-config", "[[ $2 != libzmq || $PKG_CONFIG_PATH == *'/own/a b/lib64/pkgconfig'* ]]")
        self.program("cc", "[[ $(</dev/stdin) != *csv.h* || $* == *-I/own/c/include* ]]")
        self.dnf(1)
        for command in COMMANDS:
            self.run_command(BUILDING, command, CMAKE_PREFIX_PATH="/own/a b:/own/c")

    def test_the_tests_get_a_newer_python_than_the_system_s(self) -> None:
        self.program("python3", "exit 1")
        self.program("python3.11", '[[ $1 == -c ]] || echo "the newer one"')
        self.program("cmake", f"[[ $1 == --version ]] && echo cmake version 4.0.0 && exit; python3; exit {BUILDING}")
        self.assertIn("the newer one", self.run_command(BUILDING, "tests/run"))


class Toolkits(System):
    """With the real CMake."""

    def setUp(self) -> None:
        super().setUp()
        ours = re.compile("CUDA|GBTS_|NVCC_|CMAKE_.*_LAUNCHER")
        self.environment = {name: value for name, value in os.environ.items() if not ours.match(name)} | self.environment
        self.environment["PATH"] += ":" + os.environ["PATH"]
        self.program("cmake", f'[[ $1 == --build ]] && exit {BUILDING}; exec {shutil.which("cmake")} "$@"')
        for name in ("apt-get", "dnf", "sudo"):
            self.program(name, "exit 1")

    def nvcc(self, release: str, script: str = "") -> None:
        self.program("nvcc", f"""
            case $1 in
            --version) echo "Cuda compilation tools, release {release}, V{release}.1" && exit ;;
            --list-gpu-code) printf 'sm_%s\\n' 50 75 80 86 89 90 && exit ;;
            esac
            {script}""")

    def architectures(self) -> set[str]:
        """Of the code and PTX that the build would make."""
        commands = (self.folder / "build/compile_commands.json").read_text()
        return {name for codes in re.findall(r"code=\[(.*?)\]", commands) for name in codes.split(",")}

    def expect_cpu_build(self, command: str, cause: str) -> None:
        self.assertRegex(self.run_command(BUILDING, command), f"No CUDA back end is built: .*nvcc {cause}")
        self.assertEqual(self.architectures(), set())

    def test_an_unusable_toolkit_gives_a_cpu_build_and_its_cause(self) -> None:
        for command in COMMANDS:
            self.nvcc("11.8")
            self.expect_cpu_build(command, "is of CUDA 11.8, and 12.0 or later is needed")
            self.program("nvcc", "echo 'error while loading shared libraries: libx.so' >&2; exit 127")
            self.expect_cpu_build(command, "does not run: error while loading shared libraries: libx.so")
            self.program("nvcc", "echo clang version 14")
            self.expect_cpu_build(command, "is not NVIDIA's compiler")
            self.nvcc("12.0", "echo 'In file a.h:'; echo 'b.h:1: error: #error -- unsupported GNU version!'; exit 1")
            self.expect_cpu_build(command, "cannot compile: .*unsupported GNU version!\n.*CUDAHOSTCXX")
            self.nvcc("12.0", "[[ $* != *-cudart=static* ]] || { echo 'ld: cannot find -lcudart_static'; exit 1; }")
            self.expect_cpu_build(command, "cannot link the static CUDA runtime: ld: cannot find -lcudart_static")
            self.nvcc("12.0", "exit 1")
            self.expect_cpu_build(command, "cannot compile: .*without a word")

    def test_an_architecture_that_the_toolkit_lacks_is_refused(self) -> None:
        self.nvcc("12.6")
        message = " ".join(self.run_command(1, "deploy/demo", CUDAARCHS="90;120-real").split())
        self.assertRegex(message, "does not know the architecture 120.* It knows 50 75 80 86 89 90")

    def test_one_folder_follows_its_toolkit_and_the_architectures_asked_for(self) -> None:
        if not NVCC:
            print("skipped: the test of a mended toolkit (there is no nvcc)")
            return
        self.nvcc("11.8")
        self.expect_cpu_build("tests/run", "is of CUDA 11.8")
        self.program("nvcc", f"""[[ $1 == --list-gpu-code ]] && printf 'sm_%s\\n' 75 89 90 && exit; exec {NVCC} "$@" """)
        self.run_command(BUILDING, "tests/run")
        self.assertEqual(self.architectures(), {"sm_75", "sm_90", "compute_90"})
        self.run_command(BUILDING, "deploy/demo", CUDAARCHS="89-real")
        self.assertEqual(self.architectures(), {"sm_89"})
        self.run_command(BUILDING, "deploy/demo")
        self.assertEqual(self.architectures(), {"sm_89"})
        self.run_command(BUILDING, "tests/run", "-DCMAKE_CUDA_ARCHITECTURES=75", CUDAARCHS="90")
        self.assertEqual(self.architectures(), {"sm_75", "compute_75"})
        self.program("nvcc", "exit 1")
        self.expect_cpu_build("deploy/demo", "does not run")


class PrivatePrefix(System):
    def test_every_file_takes_its_headers_from_there(self) -> None:
        """These are the libraries that pkg-config does not describe."""
        own, system = self.folder / "own/include", "/usr/include"
        if not all(Path(system, name).exists() for name in ("csv.h", "yajl")):
            print("skipped: the test of a private prefix (this build already uses one)")
            return
        shutil.copytree(f"{system}/yajl", own / "yajl")
        shutil.copy(f"{system}/csv.h", own)
        self.run_command(0, "cmake", "-B", str(self.folder / "build"), "-DGBTS_CUDA=OFF", "-DGBTS_TESTS=OFF",
                         PATH=os.environ["PATH"], CMAKE_PREFIX_PATH=str(own.parent))
        headers = set()
        for entry in json.loads((self.folder / "build/compile_commands.json").read_text()):
            if entry["file"].startswith(f"{ROOT}/client/"):
                words = shlex.split(entry["command"])
                rule = self.run_command(0, *words[: words.index("-o")], "-M", "-MG", entry["file"], PATH=os.environ["PATH"])
                headers |= set(re.findall(r"(\S+)/(csv\.h|yajl/yajl_parse\.h)", rule))
        self.assertEqual(headers, {(str(own), "csv.h"), (str(own), "yajl/yajl_parse.h")})


if __name__ == "__main__":
    unittest.main()
