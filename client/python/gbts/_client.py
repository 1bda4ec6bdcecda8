"""The connections to one or more daemons, and the calls made through them."""

from __future__ import annotations

import itertools
import os
import select
import time
from collections.abc import Callable, Iterable
from ctypes import c_double, create_string_buffer
from functools import cached_property
from typing import Any, Literal, NoReturn, TypeVar, Union

import numpy as np
from numpy.typing import NDArray

from ._arguments import MAX_INT, c_string, integer, milliseconds
from ._enums import FOREVER, MESSAGE_BYTES, ClientSetting, Code, ModuleProperty, Task
from ._errors import ClosedError, Error, bad_argument, check, error_of
from ._events import Event
from ._library import Handle, c, copy_column, interruptibly
from ._options import Options, apply_options
from ._record import record
from ._replies import Reply, Result, read_facts, read_reply

TaskName = Literal["seed", "cluster"]
FilePath = Union[str, os.PathLike[str]]
AnyClient = TypeVar("AnyClient", bound="Client")

_TASKS = {task.name.lower(): task for task in Task}
_DEFAULTS = Options()
_REPLY_SECONDS = 60
_ANSWER_SECONDS = 5


@record(eq=False)
class Modules:
    """The module table: read-only columns with a value a module, by rising id."""

    fingerprint: int
    id: NDArray[np.uint64]
    layer: NDArray[np.int64]  # -1: clustered, but not used for seeds
    channels0: NDArray[np.int64]  # how many
    channels1: NDArray[np.int64]
    channel0_bits: NDArray[np.int64]  # of a compact word: from the top, channel1, channel0, and a code in the bits left
    channel1_bits: NDArray[np.int64]
    activation_scale: NDArray[np.float32]  # activation = code * scale
    saturates: NDArray[np.int64]  # 1: an activation beyond the largest code gets that code. 0: it fails its event

    def __len__(self) -> int:
        return len(self.id)


class Client:
    """Connects to daemons, such as "tcp://gpu1:5555", and waits up to `timeout` seconds for one to answer.

    `fallbacks` get work only while no other server is healthy. `key` and `server_key` are files from `gbtsctl keygen`.
    The rest are the C library's settings, and None leaves one at its default.

    Every method is safe from any thread. A time-out is in seconds, and None waits for ever.
    """

    def __init__(
        self,
        servers: str | Iterable[str],
        *,
        fallbacks: str | Iterable[str] = (),
        key: FilePath | None = None,
        server_key: FilePath | None = None,
        timeout: float | None = _ANSWER_SECONDS,
        connections: int | None = None,
        io_threads: int | None = None,
        ping_ms: int | None = None,
        silence_ms: int | None = None,
        reconnect_ms: int | None = None,
        tries: int | None = None,
        busy_tries: int | None = None,
        max_pending: int | None = None,
    ) -> None:
        self._handle = Handle(c.gbts_client_destroy)
        self._tags: dict[int, object] = {}
        self._tickets = itertools.count(1)
        check(c.gbts_client_create(self._handle))
        self._set(
            connections=connections,
            io_threads=io_threads,
            ping_ms=ping_ms,
            silence_ms=silence_ms,
            reconnect_ms=reconnect_ms,
            tries=tries,
            busy_tries=busy_tries,
            max_pending=max_pending,
        )
        self._servers = self._add(c.gbts_client_add_server, servers) + self._add(c.gbts_client_add_fallback, fallbacks)
        self._set_keys(key, server_key)
        self._connect(timeout)

    @property
    def servers(self) -> tuple[str, ...]:
        """The endpoints, with the fallbacks last. Elsewhere a server is named by its index here."""
        return self._servers

    @cached_property
    def modules(self) -> Modules:
        ids = copy_column(np.uint64, c.gbts_module_ids, self._handle)
        columns: dict[str, Any] = {"id": ids}
        for name, which in ModuleProperty.__members__.items():
            values = [self._module_value(module, which) for module in ids.tolist()]
            columns[name.lower()] = np.array(values, np.float32 if name == "ACTIVATION_SCALE" else np.int64)
        for column in columns.values():
            column.flags.writeable = False
        return Modules(fingerprint=c.gbts_module_fingerprint(self._handle), **columns)

    @property
    def max_cells(self) -> int:
        """The most cells or space points that any of the servers takes in one event."""
        return int(c.gbts_client_max_cells(self._handle))

    def seed(self, event: Event, options: Options = _DEFAULTS, *, timeout: float | None = _REPLY_SECONDS) -> Result:
        """Finds the seeds of one event, or raises its error."""
        return self._call_one("seed", event, options, timeout)

    def cluster(self, event: Event, options: Options = _DEFAULTS, *, timeout: float | None = _REPLY_SECONDS) -> Result:
        """Finds the measurements of one event, or raises its error."""
        return self._call_one("cluster", event, options, timeout)

    def call(
        self,
        task: TaskName,
        events: Iterable[Event],
        options: Options = _DEFAULTS,
        *,
        timeout: float | None = _REPLY_SECONDS,
    ) -> Reply:
        """Sends a batch and waits for its end. It raises only if the request is not accepted: see Reply.error."""
        return read_reply(self._wait_for(c.gbts_call, self._request(task, events, options), timeout))

    def submit(
        self,
        task: TaskName,
        events: Iterable[Event],
        options: Options = _DEFAULTS,
        *,
        timeout: float | None = _REPLY_SECONDS,
        tag: object = None,
    ) -> None:
        """Sends a batch, and does not wait. Unless this raises an Error, collect gives one reply with this tag."""
        request, timeout_ms = self._request(task, events, options), milliseconds(timeout)
        ticket = next(self._tickets)
        self._tags[ticket] = tag
        code = c.gbts_submit(self._own(), request, timeout_ms, ticket)
        if code != Code.OK:
            del self._tags[ticket]
        check(code)

    def collect(self, *, timeout: float | None = None) -> Reply | None:
        """The submitted request that ended first, or None if none ends in time. `timeout` may be 0."""
        timeout_ms = milliseconds(timeout, may_be_zero=True)
        deadline = time.monotonic() + timeout_ms / 1000
        reply = Handle(c.gbts_reply_destroy)
        # The waiting is done here, where Ctrl-C can end it without a reply having been taken.
        ready = select.poll()
        ready.register(self, select.POLLIN)
        while (code := c.gbts_collect(self._own(), 0, reply)) == Code.NOT_READY:
            left_ms = None if timeout_ms == FOREVER else (deadline - time.monotonic()) * 1000
            if left_ms is not None and left_ms <= 0:
                return None
            ready.poll(left_ms)
        check(code)
        return read_reply(reply, self._tags.pop(c.gbts_reply_tag(reply)))

    def fileno(self) -> int:
        """A descriptor that is readable while collect would not wait. Only poll it. It lasts as long as this object."""
        return int(c.gbts_descriptor(self._own()))

    def ping(self, server: int = 0, *, timeout: float | None = _ANSWER_SECONDS) -> dict[str, Any]:
        """What a server runs, and its limits. Hashes are texts of 16 hexadecimal digits."""
        return read_facts(self._wait_for(c.gbts_ping, self._index(server), timeout))

    def status(self, server: int = 0, *, timeout: float | None = _ANSWER_SECONDS) -> dict[str, Any]:
        """What ping gives, and the server's counters."""
        return read_facts(self._wait_for(c.gbts_status, self._index(server), timeout))

    def state(self, server: int = 0) -> Error | None:
        """Why a server gets no work, or None if it is fit."""
        cause = create_string_buffer(MESSAGE_BYTES)
        return error_of(c.gbts_server_state(self._own(), self._index(server), cause, len(cause)), cause.value)

    def accept(self, server: int = 0) -> None:
        """Lets a server whose state is Code.PHYSICS, and all like it, serve. Raises if it is unfit in another way."""
        if code := c.gbts_server_accept(self._own(), self._index(server)):
            raise self.state(server) or Error("the server was not fit for work", Code(code))

    def close(self) -> None:
        """Hangs up, and ends all unanswered requests with ClosedError. Those submitted can still be collected."""
        if self._handle.process == os.getpid():
            c.gbts_disconnect(self._handle)

    def __enter__(self: AnyClient) -> AnyClient:  # noqa: PYI019 - typing.Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a gbts.Client cannot be copied or pickled: each process makes its own")

    def __repr__(self) -> str:
        return f"<gbts.Client of {', '.join(self._servers)}>"

    def _own(self) -> Handle:
        if self._handle.process != os.getpid():
            raise ClosedError("a client does not survive fork(): make another in this process", Code.CLOSED)
        return self._handle

    def _index(self, server: int) -> int:
        return integer("server", server, 0, len(self._servers) - 1)

    def _set(self, **settings: int | None) -> None:
        for name, value in settings.items():
            if value is not None:
                code = c.gbts_client_set(self._handle, ClientSetting[name.upper()], integer(name, value, 1, MAX_INT))
                check(code, if_bad_argument=f"{name} is {value}, which is too many")

    def _add(self, add: Callable[..., int], endpoints: str | Iterable[str]) -> tuple[str, ...]:
        listed = (endpoints,) if isinstance(endpoints, str) or not isinstance(endpoints, Iterable) else tuple(endpoints)
        for endpoint in listed:
            code = add(self._handle, c_string("an endpoint", endpoint))
            check(code, if_bad_argument=f"{endpoint!r} is not tcp://HOST:PORT or ipc://PATH")
        return listed

    def _set_keys(self, key: FilePath | None, server_key: FilePath | None) -> None:
        if key is None and server_key is None:
            return
        if key is None or server_key is None:
            raise bad_argument("give both key and server_key, or neither")
        cause = create_string_buffer(MESSAGE_BYTES)
        paths = c_string("key", key), c_string("server_key", server_key)
        check(c.gbts_client_set_keys(self._handle, *paths, cause, len(cause)), cause.value)

    def _connect(self, timeout: float | None) -> None:
        cause = create_string_buffer(MESSAGE_BYTES)
        try:
            check(interruptibly(c.gbts_connect, self._handle, milliseconds(timeout), cause, len(cause)), cause.value)
        except BaseException:
            self.close()  # or the library would go on trying for as long as the traceback is kept
            raise

    def _module_value(self, module: int, which: ModuleProperty) -> float:
        value = c_double()
        check(c.gbts_module_get(self._handle, module, which, value))
        return value.value

    def _request(self, task: TaskName, events: Iterable[Event], options: Options) -> Handle:
        if not isinstance(task, str) or task not in _TASKS:
            raise bad_argument(f"task is {task!r}, but must be one of {list(_TASKS)}")
        if not isinstance(events, Iterable):
            raise bad_argument(f"events must be a list of events, not {type(events).__name__}")
        request = Handle(c.gbts_request_destroy)
        check(c.gbts_request_create(self._own(), _TASKS[task], request))
        apply_options(request, options)
        for place, event in enumerate(events):
            if not isinstance(event, Event):
                raise bad_argument(f"an event must be gbts.Cells, Words, Points or Packed, not {type(event).__name__}")
            event._pack(request, place if event.id is None else event.id)
        return request

    def _wait_for(self, function: Callable[..., int], subject: object, timeout: float | None) -> Handle:
        reply = Handle(c.gbts_reply_destroy)
        code = interruptibly(function, self._own(), subject, milliseconds(timeout), reply)
        if not reply:
            check(code)
        return reply

    def _call_one(self, task: TaskName, event: Event, options: Options, timeout: float | None) -> Result:
        (result,) = self.call(task, [event], options, timeout=timeout).results
        if result.error:
            raise result.error
        return result
