"""The exceptions, grouped by what a caller can do about them."""

from __future__ import annotations

from ._enums import Code
from ._library import c, text


class Error(Exception):
    """Whatever this package raises. Act on the class or on `code`: the wording of `message` may change."""

    def __init__(self, message: str, code: Code) -> None:
        super().__init__(message, code)
        self.message = message
        self.code = code

    def __str__(self) -> str:
        return f"{self.message} [{self.code.name}]"


class ArgumentError(Error, ValueError):
    """An argument or an option is not valid."""


class EventError(Error):
    """An event is bad, or an event or a request passes a limit. Sent again as it is, it would fail again."""


class MismatchError(Error):
    """Client and server do not suit each other: in keys, protocol, module table or physics."""


class UnavailableError(Error):
    """No usable answer came. It is worth trying again."""


class FaultError(Error):
    """Servers failed while they had the request. It may be the cause, so do not send it again."""


class ClosedError(Error):
    """The client was closed, or belongs to the process that this one was forked from."""


_CODES: dict[type[Error], tuple[Code, ...]] = {
    ArgumentError: (Code.ARGUMENT, Code.OPTION),
    EventError: (Code.EVENT, Code.BAD_EVENT, Code.WORK_LIMIT, Code.MEMORY_LIMIT, Code.TOO_LARGE),
    MismatchError: (Code.KEY, Code.MALFORMED, Code.VERSION, Code.MODULE_TABLE, Code.PHYSICS),
    UnavailableError: (
        Code.NO_SERVER,
        Code.TIMEOUT,
        Code.BAD_REPLY,
        Code.QUEUE_FULL,
        Code.BUSY,
        Code.EXPIRED,
        Code.SHUTTING_DOWN,
        Code.SERVER,
    ),
    FaultError: (Code.LOST, Code.DEVICE),
    ClosedError: (Code.CLOSED,),
}
_CLASSES = {code: kind for kind, codes in _CODES.items() for code in codes}


def error_of(code: int, cause: bytes = b"") -> Error | None:
    """None for success. A server's sentence is escaped, since exceptions end up on terminals and in logs."""
    if code == Code.OK:
        return None
    sentence = text(cause or c.gbts_strerror(code))
    escaped = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in sentence)
    return _CLASSES.get(Code(code), Error)(escaped, Code(code))


def bad_argument(message: str) -> ArgumentError:
    return ArgumentError(message, Code.ARGUMENT)


def check(code: int, cause: bytes = b"", *, if_bad_argument: str = "") -> None:
    """Raises for a code of the library. Most calls do not say which argument was bad, so the caller may."""
    if code == Code.ARGUMENT and if_bad_argument:
        raise bad_argument(if_bad_argument)
    if error := error_of(code, cause):
        raise error
