"""Several servers, keys, waiting, threads and the end of a client."""

import asyncio
import gc
import os
import pickle
import select
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import gbts
import pytest
from gbts import Code
from support import (
    PATIENCE,
    assert_same_seeds,
    gbtsctl,
    pairs,
    python,
    raises,
    wait_until,
)


def readable(client, seconds=PATIENCE):
    return bool(select.select([client], [], [], seconds)[0])


def test_no_server(nowhere):
    with raises(gbts.UnavailableError, Code.NO_SERVER, "nobody"):
        gbts.Client(nowhere, timeout=0.05)


def test_failover_to_a_second_server_and_then_the_fallback(start, nowhere, events, expected):
    daemons = [start() for _ in range(3)]
    endpoints = [daemon.endpoint for daemon in daemons]
    with gbts.Client([*endpoints[:2], nowhere], fallbacks=endpoints[2], connections=2, io_threads=2) as client:
        assert client.servers == (*endpoints[:2], nowhere, endpoints[2])
        wait_until(lambda: not any(map(client.state, (0, 1, 3))))
        assert client.state(2).code == Code.NO_SERVER
        for lost, serving in ((0, 1), (1, 3)):
            daemons[lost].kill()
            reply = client.call("seed", events[:1])
            assert reply.server == serving
            assert_same_seeds(reply.results[0].seeds, expected[0])


def test_a_server_with_other_physics_must_be_accepted(start, tmp_path, events):
    endpoint = f"ipc://{tmp_path}/s"
    first = start("--listen", endpoint)
    with gbts.Client(endpoint, reconnect_ms=20) as client:
        before = client.call("seed", events[:1]).versions
        first.kill()
        wait_until(client.state)
        with pytest.raises(gbts.Error):
            client.accept()
        start("--listen", endpoint, "--min-pt", "2000")
        wait_until(lambda: client.state().code == Code.PHYSICS)
        with raises(gbts.MismatchError, Code.PHYSICS):
            client.seed(events[0])
        client.accept()
        reply = client.call("seed", events[:1])
        assert reply.error is None and reply.versions.settings != before.settings


def test_keys(start, tmp_path, events, expected):
    for name in ("server", "node", "stranger"):
        gbtsctl("keygen", "-o", tmp_path / name)
    endpoint = start("--secret-key", tmp_path / "server.secret", "--allowed-keys", tmp_path / "node.public").endpoint

    def connect(name):
        return gbts.Client(endpoint, key=tmp_path / f"{name}.secret", server_key=str(tmp_path / "server.public"))

    assert_same_seeds(connect("node").seed(events[0]).seeds, expected[0])
    with raises(gbts.MismatchError, Code.KEY):
        connect("stranger")
    with raises(gbts.MismatchError, Code.KEY, "absent.secret"):
        connect("absent")


def test_limits(start, events):
    with gbts.Client(start("--max-events", "2", "--max-cells", "1000").endpoint) as client:
        assert client.max_cells == 1000
        reply = client.call("seed", events)
        assert [outcome.error.code for outcome in (reply, *reply.results)] == [Code.TOO_LARGE] * 4
        with raises(gbts.EventError, Code.TOO_LARGE, "1,?000"):
            client.seed(events[0])


def test_submit_and_collect(start, events, expected):
    daemon = start()
    with gbts.Client(daemon.endpoint, max_pending=3, silence_ms=10**6) as client:
        daemon.freeze()
        for number, event in enumerate(events):
            client.submit("seed", [event], tag={"number": number})
        with raises(gbts.UnavailableError, Code.QUEUE_FULL):
            client.submit("seed", events)
        assert client.collect(timeout=0) is client.collect(timeout=0.02) is None
        assert not readable(client, 0)
        daemon.thaw()
        assert readable(client)
        replies = {reply.tag["number"]: reply for reply in (client.collect() for _ in events)}
        for number, rows in enumerate(expected):
            assert_same_seeds(replies[number].results[0].seeds, rows)
        assert not readable(client, 0)


def test_asyncio(client, events, expected):
    async def seed_all():
        loop = asyncio.get_running_loop()

        def finish():
            while reply := client.collect(timeout=0):
                reply.tag.set_result(reply.results[0])

        futures = [loop.create_future() for _ in events]
        loop.add_reader(client, finish)
        for event, future in pairs(events, futures):
            client.submit("seed", [event], tag=future)
        return await asyncio.wait_for(asyncio.gather(*futures), PATIENCE)

    for result, rows in pairs(asyncio.run(seed_all()), expected):
        assert_same_seeds(result.seeds, rows)


def test_time_out_and_loss(start, events):
    daemon = start()
    with gbts.Client(daemon.endpoint, tries=1, silence_ms=10**6) as client:
        daemon.freeze()
        client.submit("seed", events[:1])
        with raises(gbts.UnavailableError, Code.TIMEOUT):
            client.seed(events[0], timeout=0.0001)
        with raises(gbts.UnavailableError, Code.TIMEOUT):
            client.ping(timeout=0.02)
        daemon.kill()
        with raises(gbts.FaultError, Code.LOST):
            len(client.collect().results[0].seeds)


def test_many_threads(client, events, expected):
    def work(number):
        client.submit("seed", [events[number % 3]], tag=number)
        gc.collect(0)
        return number, client.seed(events[number % 3]), client.collect()

    with ThreadPoolExecutor(8) as pool:
        done = list(pool.map(work, range(48)))
    assert sorted(reply.tag for _, _, reply in done) == list(range(48))
    for number, result, reply in done:
        assert_same_seeds(result.seeds, expected[number % 3])
        assert_same_seeds(reply.results[0].seeds, expected[reply.tag % 3])


def test_close_wakes_every_waiting_thread(start, events):
    """That this thread can run at all shows that the others have let go of the GIL."""
    daemon = start()
    client = gbts.Client(daemon.endpoint, silence_ms=10**6)
    daemon.freeze()
    calls = (lambda: client.seed(events[0], timeout=None), lambda: client.status(timeout=None), client.collect)
    with ThreadPoolExecutor(len(calls)) as pool, client:
        waiting = [pool.submit(call) for call in calls]
        assert client.collect(timeout=0.2) is None
        assert not any(future.done() for future in waiting)
    assert [type(future.exception()) for future in waiting] == [gbts.ClosedError] * len(calls)


def test_what_was_submitted_ends_once_after_close(start, events):
    daemon = start()
    with gbts.Client(daemon.endpoint, silence_ms=10**6) as client:
        daemon.freeze()
        client.submit("seed", events, tag="late")
    client.close()
    assert readable(client, 0)
    reply = client.collect()
    assert (reply.tag, [result.error.code for result in reply.results]) == ("late", [Code.CLOSED] * 3)
    for call in (client.collect, client.ping, lambda: client.seed(events[0]), lambda: client.submit("seed", events)):
        with raises(gbts.ClosedError, Code.CLOSED):
            call()


@pytest.mark.parametrize("name", ["connect", "seed", "status", "collect"])
def test_ctrl_c(start, nowhere, events, expected, name):
    daemon = start()
    with gbts.Client(daemon.endpoint, silence_ms=10**6) as client:
        daemon.freeze()
        client.submit("seed", events[1:2])
        calls = {
            "connect": lambda: gbts.Client(nowhere, timeout=PATIENCE),
            "seed": lambda: client.seed(events[0], timeout=PATIENCE),
            "status": lambda: client.status(timeout=PATIENCE),
            "collect": lambda: client.collect(timeout=PATIENCE),
        }
        before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            calls[name]()
        signal.signal(signal.SIGINT, before)
        daemon.thaw()
        # A signal that had only been seen when the call timed out would have let this one time out before it.
        assert_same_seeds(client.collect().results[0].seeds, expected[1])
        assert_same_seeds(client.seed(events[2]).seeds, expected[2])
        wait_until(lambda: threading.active_count() == 1)


def test_a_forgotten_client_frees_its_threads_and_descriptors(endpoint, nowhere, events):
    def held():
        gc.collect()
        return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))

    before = held()
    for _ in range(5):
        client = gbts.Client(endpoint)
        client.submit("seed", events, tag=client)  # a cycle, with work in flight
        with pytest.raises(gbts.UnavailableError):
            gbts.Client(nowhere, timeout=0.001)
    assert held()[0] > before[0]
    del client
    wait_until(lambda: all(now <= then for now, then in pairs(held(), before)))


FORK = """
import gbts, gc, os, sys
client, event = gbts.Client(sys.argv[1]), gbts.Cells([], [], [], [])
client.submit("seed", [event], tag="parent's")
if (child := os.fork()) == 0:
    for call in (lambda: client.seed(event), client.collect, client.ping, client.state, client.fileno):
        try:
            call()
        except gbts.ClosedError as error:
            print(error)
    client.close()
    del client, call
    gc.collect()
    print("child", gbts.Client(sys.argv[1]).seed(event).counts.cells)
    sys.exit()
assert os.waitpid(child, 0)[1] == 0
print(client.collect().tag, client.seed(event).counts.cells)
"""


def test_fork(endpoint, client):
    lines = python(FORK, endpoint).stdout.splitlines()
    assert ["fork()" in line for line in lines[:-2]] == [True] * 5
    assert lines[-2:] == ["child 0", "parent's 0"]
    with pytest.raises(TypeError, match="each process makes its own"):
        pickle.dumps(client)


EXIT = """
import atexit, gbts, sys, threading
client, event = gbts.Client(sys.argv[1]), gbts.Cells([], [], [], [])
atexit.register(lambda: print(client.seed(event).counts.cells))
def work():
    while True:
        client.seed(event)
for target in (work, work, client.collect):
    threading.Thread(target=target, daemon=True).start()
client.seed(event)
"""


def test_exit_with_calls_under_way(endpoint):
    done = python(EXIT, endpoint)
    assert (done.stdout, done.stderr) == ("0\n", "")
