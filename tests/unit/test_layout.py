"""tests/layout passes a small tree that keeps the rules, and names each fault that is planted in it."""

import subprocess
import tempfile
import unittest
from pathlib import Path

LAYOUT = Path(__file__).resolve().parents[1] / "layout"


def include(*headers):
    return "".join(f"#include {header}\n" if header[0] == "<" else f'#include "{header}"\n' for header in headers)


GOOD = {
    ".gitignore": "/build/\n",
    "build/ignored.c": include("build/ignored.h"),
    "proto/envelope.h": include("<zmq.h>", "proto/support/failure.h"),
    "kernels/cluster/measure.h": include("kernels/seed/points.h", "proto/columns.h", "proto/support/count_of.h"),
    "kernels/seed/points.h": include("kernels/cluster/cell.h"),
    "server/daemon.c": include("server/admin/http.h", "server/config/settings.h"),
    "server/admin/http.c": include("server/admin/http.h", "server/transport/reply.h"),
    "server/transport/reply.h": include("server/core/request.h", "proto/envelope.h"),
    "server/core/request.h": include("<uv.h>", "server/config/settings.h", "kernels/engine.h"),
    "server/config/address.h": include("<sys/socket.h>"),
    "client/lib/client.c": include("client/lib/farm/retry.h"),
    "client/lib/farm/retry.h": include("client/lib/link/connection.h"),
    "client/lib/link/connection.h": include("client/lib/message/pack.h", "client/lib/gbts.h"),
    "client/toolkit/files/table.c": '// printf("a") on stdout\nfprintf(file, "stderr"); snprintf(text, 1, "");\n',
    "client/toolkit/truth/score.h": include("client/toolkit/files/table.h"),
    "client/cli/main.c": include("client/toolkit/truth/score.h", "client/lib/gbts.h") + 'puts("");\n',
    "tests/unit/test_plan.c": include("kernels/host/plan.h", "server/daemon.h"),
}

WRONG_DIRECTIONS = [
    ("proto/keys.c", "kernels/engine.h"),
    ("proto/support/hash.c", "proto/envelope.h"),
    ("kernels/host/run.c", "proto/envelope.h"),
    ("server/main.c", "kernels/host/plan.h"),
    ("server/main.c", "client/lib/gbts.h"),
    ("server/main.c", "tests/support/runner.h"),
    ("server/admin/control.c", "server/daemon.h"),
    ("server/transport/intake.c", "server/admin/metrics.h"),
    ("server/core/workers.c", "server/transport/results.h"),
    ("server/config/check.c", "server/core/log.h"),
    ("client/lib/client.c", "client/toolkit/files/table.h"),
    ("client/lib/farm/health.c", "client/lib/client.h"),
    ("client/lib/link/hello.c", "client/lib/farm/health.h"),
    ("client/lib/message/unpack.c", "client/lib/link/hello.h"),
    ("client/toolkit/files/path.c", "client/lib/gbts.h"),
    ("client/toolkit/files/path.c", "client/cli/output.h"),
    ("client/cli/output.c", "client/lib/client.h"),
    ("client/examples/seed.c", "proto/columns.h"),
]

OTHER_FAULTS = [
    ({"scripts/run": ""}, "scripts: there is no such top-level folder"),
    ({"server/config/check.c": include("<server/core/log.h>")}, "may not include server/core/log.h"),
    ({"server/config/check.c": include("../core/request.h")}, "may not include server/core/request.h"),
    ({"server/core/workers.c": include("<zmq.h>")}, "server/core/workers.c includes <zmq.h>"),
    ({"server/core/workers.c": include("proto/envelope.h")}, "proto/envelope.h includes <zmq.h>"),
    ({"server/config/settings.h": include("server/config/address.h")}, "request.h: it may know no socket"),
    ({"server/core/workers.c": "uv_tcp_t listener;"}, "uv_tcp_t: it may know no socket"),
    ({"client/toolkit/files/path.c": include("<netinet/in.h>")}, "path.c: it may know no socket"),
    ({"client/toolkit/files/path.c": 'printf("//");'}, "printf(: the toolkit does not print"),
    ({"client/toolkit/files/path.c": "fputc('\"', stderr);"}, "stderr: the toolkit does not print"),
    ({"kernels/cluster/cell.h": include("kernels/cluster/measure.h")}, "a circle: kernels/"),
    ({"tests/a.c": include("tests/b.h"), "tests/b.c": include("tests/a.h")}, "tests/b.c includes tests/a.h"),
    ({"client/toolkit/files/path.c": include("client/toolkit/truth/index.h")}, "/ -> client/toolkit/truth/"),
]


class Layout(unittest.TestCase):
    def check(self, planted):
        with tempfile.TemporaryDirectory() as root:
            subprocess.run(["git", "init", "--quiet", root], check=True)
            for name, text in (GOOD | planted).items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(text)
            done = subprocess.run([LAYOUT, root], capture_output=True, text=True, check=False)
        return done.returncode, done.stderr

    def test_a_good_tree_passes(self):
        self.assertEqual(self.check({}), (0, ""))

    def test_each_planted_fault_is_named(self):
        directions = [({source: include(header)}, f"may not include {header}") for source, header in WRONG_DIRECTIONS]
        for planted, complaint in directions + OTHER_FAULTS:
            with self.subTest(planted):
                status, printed = self.check(planted)
                self.assertEqual(status, 1)
                self.assertIn(complaint, printed)


if __name__ == "__main__":
    unittest.main()
