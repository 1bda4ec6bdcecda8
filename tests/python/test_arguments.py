"""What fits is taken in any container. What does not is refused by name, and never cast."""

# mypy: disable-error-code="arg-type, list-item"

import array
import sys

import gbts
import numpy as np
import pandas as pd
import pytest
from gbts import Code, Options, Region, Versions
from gbts._errors import error_of
from support import assert_same_seeds, columns_of, raises

GOOD = {"module": [1, 2], "channel0": [1, 2], "channel1": [1, 2], "activation": [1.0, 2.0]}


def unaligned(column):
    values = column.to_numpy(np.float32 if column.dtype.kind == "f" else np.uint64)
    return np.frombuffer(b"x" + values.tobytes(), values.dtype, offset=1)


def refused(words):
    return raises(gbts.ArgumentError, Code.ARGUMENT, words)


@pytest.mark.parametrize(
    "convert",
    [
        lambda column: column.tolist(),
        lambda column: tuple(column.to_numpy()),
        lambda column: column.convert_dtypes(),
        lambda column: column.astype("category"),
        lambda column: column.astype(object) if column.dtype.kind == "i" else column,
        lambda column: column.astype(np.int16) if column.name.startswith("channel") else column,
        lambda column: np.repeat(column.to_numpy(), 2)[::2],
        lambda column: column.to_numpy()[::-1],
        lambda column: column.to_numpy().astype(column.dtype.newbyteorder()),
        lambda column: np.ma.masked_array(column),
        lambda column: array.array(column.dtype.char, column),
        unaligned,
    ],
)
def test_containers(client, frames, expected, convert):
    assert_same_seeds(client.seed(gbts.Cells(*map(convert, columns_of(frames[0])))).seeds, expected[0])


@pytest.mark.parametrize("module", [[2**63 + 1, 1], np.array([2**63 + 1, 1], np.uint64), [2**63 + 1, np.int8(1)]])
def test_large_ids_keep_every_digit(client, module):
    with raises(gbts.EventError, Code.BAD_EVENT, str(2**63 + 1)):
        client.seed(gbts.Cells(**GOOD | {"module": module}))


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("module", [1], "differ in length: module has 1, channel0 has 2"),
        ("activation", [], "activation has 0"),
        ("module", np.array([1.0, 2.0]), "module must hold integers, not float64"),
        ("module", [1, 2.0], "module must hold integers, not float"),
        ("module", pd.Series([1, None], dtype="UInt64"), "module must hold integers"),
        ("module", np.array([1, -2]), r"module\[1\] is -2"),
        ("module", [1, -2], "module holds a value that is negative"),
        ("module", [1, 2**64], "too large for 64 bits"),
        ("module", ["1", "2"], "not str"),
        ("module", pd.Series(["1", "2"]), "not str"),
        ("module", [[1], [2]], "not list"),
        ("module", np.ones((2, 1), int), r"shape is \(2, 1\)"),
        ("module", 1, "one dimension"),
        ("module", None, "one dimension"),
        ("module", b"12", "one dimension"),
        ("module", {1, 2}, "one dimension"),
        ("channel0", np.array([1, 2**32]), r"channel0\[1\] is 4294967296, which is too large"),
        ("channel0", [2**32, 1], "too large for uint32"),
        ("channel0", np.array([-1, 1], np.int8), "must not be negative"),
        ("channel1", [True, False], "not bool"),
        ("channel1", np.array([True, False]), "not bool"),
        ("channel1", np.array([1, 2], "m8[s]"), "not timedelta"),
        ("channel1", np.ma.masked_equal([1, 2], 2), "masked"),
        ("activation", np.ma.masked_equal([1.0, 2.0], 2), "masked"),
        ("activation", [1, 1e39], r"activation\[1\] is 1e\+39"),
        ("activation", [1, 2j], "not complex"),
        ("activation", ["1", "2"], "real numbers"),
        ("activation", [1, None], "real numbers"),
        ("activation", [1, [2, 3]], "activation"),
        ("id", -1, "id is -1"),
        ("id", 2**64, "id is"),
        ("id", 1.0, "id is 1.0"),
        ("compact", "no", "compact is 'no'"),
    ],
)
def test_bad_columns(name, values, words):
    with refused(words):
        gbts.Cells(**GOOD | {name: values})


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1])
def test_a_bad_activation_fails_its_event(client, value):
    with raises(gbts.EventError, Code.BAD_EVENT, "activation"):
        client.seed(gbts.Cells(client.modules.id[:1], [0], [0], [value]))


def test_other_forms(client):
    with refused("run_length has 2"):
        gbts.Words([1], [1, 1], [5, 5])
    with refused("adds up to 4294967297, but there are 1"):
        gbts.Words([1, 2], [2**32 - 1, 2], [5])
    with refused("width has 0"):
        gbts.Points([1], [1], [1], [1], [])
    with refused("not clustered"):
        client.cluster(gbts.Points([1], [1], [1], [1]))
    with raises(gbts.EventError, Code.BAD_EVENT):
        client.seed(gbts.Points(client.modules.id[:1], [float("nan")], [1], [1]))
    with refused("must be bytes"):
        gbts.Packed(5)
    with refused("not a serialised Event"):
        client.seed(gbts.Packed(b"\xff"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"task": "fit"}, "task is 'fit'"),
        ({"events": gbts.Cells([], [], [], [])}, "list of events"),
        ({"events": [GOOD]}, "not dict"),
        ({"options": {"triplets": True}}, "gbts.Options"),
        ({"options": Options(triplets="no")}, "triplets is 'no'"),
        ({"options": Options(triplets=2)}, "triplets cannot be 2"),
        ({"options": Options(min_hits=3.5)}, "min_hits cannot be 3.5"),
        ({"options": Options(min_hits=2**32 + 3)}, "min_hits"),
        ({"options": Options(min_pt=float("nan"))}, "min_pt"),
        ({"options": Options(beam_x=10**400)}, "beam_x"),
        ({"options": Options(regions=[(0, 1, 0, 1, 0, 1)])}, "gbts.Region"),
        ({"options": Options(regions=[Region(0, 1, 0, 1, 0, 1)] * 65)}, "at most 64 regions"),
        ({"options": Options(insist=Versions(geometry=-1))}, "geometry is -1"),
        *[({"timeout": value}, "timeout is") for value in (0, -1, float("nan"), float("inf"), 2**32, "1")],
    ],
)
def test_bad_requests(client, arguments, words):
    arguments = {"task": "seed", "events": []} | arguments
    for send in (client.call, client.submit):
        with refused(words):
            send(**arguments)
    assert client.collect(timeout=0) is None


def test_the_server_judges_ranges(client, events):
    with raises(gbts.ArgumentError, Code.OPTION, "min_hits"):
        client.seed(events[0], Options(min_hits=7))
    with raises(gbts.ArgumentError, Code.OPTION, "region"):
        client.seed(events[0], Options(regions=[Region(0, 1, 0, 1, 0, 1e300)]))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"servers": []}, "no server"),
        ({"servers": "no-scheme"}, "tcp://HOST:PORT"),
        ({"servers": 5}, "must be a text"),
        ({"fallbacks": "no-scheme\0"}, "NUL"),
        ({"connections": 65}, "connections is 65"),
        ({"tries": 2**64 + 1}, "tries is"),
        ({"ping_ms": 0.5}, "ping_ms is 0.5"),
        ({"key": "only.secret"}, "both"),
        ({"timeout": -1}, "timeout is -1"),
    ],
)
def test_bad_clients(endpoint, arguments, words):
    with refused(words):
        gbts.Client(**{"servers": endpoint} | arguments)


@pytest.mark.parametrize("server", [-1, 1, 2**64, "0"])
def test_bad_server_index(client, server):
    for method in (client.ping, client.status, client.state, client.accept):
        with refused("server is"):
            method(server)


def test_python_s_work_does_not_grow_with_the_event(client, frames):
    def steps(frame):
        seen = []
        columns = [column.to_numpy() for column in columns_of(frame)]

        def trace(where, *_):
            if where.f_globals["__name__"].startswith("gbts"):
                seen.append(None)
                return trace
            return None

        sys.settrace(trace)
        try:
            client.cluster(gbts.Cells(*columns), Options(cells=True))
        finally:
            sys.settrace(None)
        return len(seen)

    assert steps(frames[0]) == steps(frames[0][:10]) > 0


def test_errors_have_a_class_and_plain_text():
    general = {code for code in Code if type(error_of(code)) is gbts.Error}
    assert general == {Code.NO_MEMORY, Code.SYSTEM, Code.NOT_READY}
    assert str(error_of(Code.SERVER, b"a\x1b[2J\n\xff")) == r"a\x1b[2J\n\xff [SERVER]"
