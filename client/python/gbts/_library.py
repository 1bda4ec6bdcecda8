"""libgbts through ctypes: its functions, the owners of its handles, and waiting in it."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from ctypes import POINTER, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)
Signatures = dict[str, tuple[Any, ...]]  # the type returned, then those of the arguments

_address, _made, _size, _number = c_void_p, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_double)
_message = (c_char_p, c_size_t)

# These wait, take the client's lock or go through an event, so other Python threads run meanwhile.
SLOW: Signatures = {
    "gbts_client_set_keys": (c_int, _address, c_char_p, c_char_p, *_message),
    "gbts_connect": (c_int, _address, c_int, *_message),
    "gbts_disconnect": (None, _address),
    "gbts_client_destroy": (None, _address),
    "gbts_server_state": (c_int, _address, c_size_t, *_message),
    "gbts_server_accept": (c_int, _address, c_size_t),
    "gbts_request_add_cells": (c_int, _address, c_uint64, c_int, c_size_t, *[_address] * 4),
    "gbts_request_add_compact": (c_int, _address, c_uint64, c_size_t, _address, _address, c_size_t, _address),
    "gbts_request_add_points": (c_int, _address, c_uint64, c_size_t, *[_address] * 5),
    "gbts_request_add_packed": (c_int, _address, c_uint64, _address, c_size_t),
    "gbts_call": (c_int, _address, _address, c_int, _made),
    "gbts_ping": (c_int, _address, c_size_t, c_int, _made),
    "gbts_status": (c_int, _address, c_size_t, c_int, _made),
    "gbts_submit": (c_int, _address, _address, c_int, _address),
    "gbts_collect": (c_int, _address, c_int, _made),
}

# These keep the GIL. A reply takes dozens of them, and to win the GIL back from a busy thread takes 5 ms each time.
QUICK: Signatures = {
    "gbts_strerror": (c_char_p, c_int),
    "gbts_version": (c_char_p,),
    "gbts_client_create": (c_int, _made),
    "gbts_client_set": (c_int, _address, c_int, c_int64),
    "gbts_client_add_server": (c_int, _address, c_char_p),
    "gbts_client_add_fallback": (c_int, _address, c_char_p),
    "gbts_client_max_cells": (c_size_t, _address),
    "gbts_module_ids": (_address, _address, _size),
    "gbts_module_fingerprint": (c_uint64, _address),
    "gbts_module_get": (c_int, _address, c_uint64, c_int, _number),
    "gbts_request_create": (c_int, _address, c_int, _made),
    "gbts_request_destroy": (None, _address),
    "gbts_request_set": (c_int, _address, c_int, c_double),
    "gbts_request_add_region": (c_int, _address, *[c_float] * 6),
    "gbts_request_set_columns": (c_int, _address, c_char_p, c_char_p, *_message),
    "gbts_request_set_trial": (c_int, _address, c_int, c_size_t, _address),
    "gbts_request_insist": (None, _address, c_uint64, c_uint64, c_uint64),
    "gbts_descriptor": (c_int, _address),
    "gbts_reply_destroy": (None, _address),
    "gbts_reply_code": (c_int, _address),
    "gbts_reply_message": (c_char_p, _address),
    "gbts_reply_tag": (_address, _address),
    "gbts_reply_get": (c_uint64, _address, c_int),
    "gbts_reply_beam": (None, _address, _number, _number),
    "gbts_reply_stage": (c_char_p, _address, c_size_t, _number),
    "gbts_reply_event_count": (c_size_t, _address),
    "gbts_reply_event": (_address, _address, c_size_t),
    "gbts_fact_name": (c_char_p, _address, c_size_t),
    "gbts_fact_text": (c_char_p, _address, c_char_p),
    "gbts_fact_number": (c_int, _address, c_char_p, _number),
    "gbts_result_event_id": (c_uint64, _address),
    "gbts_result_code": (c_int, _address),
    "gbts_result_message": (c_char_p, _address),
    "gbts_count_name": (c_char_p, c_int),
    "gbts_result_count": (c_size_t, _address, c_int),
    "gbts_result_floats": (_address, _address, c_int, _size),
    "gbts_result_integers": (_address, _address, c_int, _size),
    "gbts_result_modules": (_address, _address, _size),
}


def _load() -> SimpleNamespace:
    path = Path(__file__).with_name("libgbts.so")
    if not path.exists():
        raise ImportError(
            f"{path} is missing. pip builds it: run `pip install ./client/python` in gbts's sources, "
            "and import gbts from another folder than client/python"
        )
    try:
        libraries = ((ctypes.CDLL(str(path)), SLOW), (ctypes.PyDLL(str(path)), QUICK))
    except OSError as error:
        raise ImportError(
            f"libgbts cannot be loaded: {error}. It needs libzmq and libprotobuf-c. "
            "On Debian or Ubuntu: apt-get install libzmq5 libprotobuf-c1"
        ) from error
    functions = SimpleNamespace()
    for library, signatures in libraries:
        for name, (returned, *arguments) in signatures.items():
            function = library[name]
            function.restype, function.argtypes = returned, arguments
            setattr(functions, name, function)
    return functions


c = _load()


class Handle(c_void_p):
    """Owns what the library puts in it. A running call holds a reference, so nothing is freed while it is in use."""

    def __init__(self, destroy: Callable[[c_void_p], None]) -> None:
        super().__init__()
        self._destroy = destroy
        self.process = os.getpid()

    # A forked child has the client's descriptors and locks but not its threads, and at exit a daemon thread may still
    # be inside the library: both leave the freeing to the system. The defaults outlive this module's names.
    def __del__(self, getpid: Callable[[], int] = os.getpid, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        if self.value and self.process == getpid() and not exiting():
            self._destroy(self)


def interruptibly(function: Callable[..., int], *arguments: object) -> int:
    """Makes a call that waits. Signal handlers run only in the main thread, and not while that is in C.

    So there another thread makes the call. If Ctrl-C ends the waiting, that thread sees the call out and drops it.
    """
    call = partial(function, *arguments)
    if threading.current_thread() is not threading.main_thread():
        return call()
    outcome: Future[int] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:  # noqa: BLE001 - the caller gets it
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="gbts call", daemon=True).start()
    except RuntimeError:  # no thread can be started, as in an atexit function
        return call()
    return outcome.result()


def text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def copy_column(dtype: type[Scalar], lend: Callable[..., int | None], *arguments: object) -> NDArray[Scalar]:
    """An array that owns its values, from a function that returns a column and sets its length."""
    length = c_size_t()
    address = lend(*arguments, length)
    if not address:
        return np.empty(0, dtype)
    return np.frombuffer(ctypes.string_at(address, length.value * np.dtype(dtype).itemsize), dtype).copy()
