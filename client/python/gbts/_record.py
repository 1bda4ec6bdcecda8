"""Frozen dataclasses that take keywords only, which Python 3.9 cannot make by itself."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

Kind = TypeVar("Kind")

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_: object) -> Callable[[object], object]:
        return lambda function: function


def _refuse_positions(kind: Any) -> Any:
    positional = kind.__init__

    @functools.wraps(positional)
    def by_keyword(self: object, **values: object) -> None:
        positional(self, **values)

    signature = inspect.signature(positional)
    self, *others = signature.parameters.values()
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in others]
    vars(by_keyword)["__signature__"] = signature.replace(parameters=[self, *keywords])
    kind.__init__ = by_keyword
    return kind


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(dataclasses.field,))
def record(*, eq: bool = True) -> Callable[[type[Kind]], type[Kind]]:
    if sys.version_info >= (3, 10):
        return dataclasses.dataclass(frozen=True, eq=eq, kw_only=True)
    return lambda kind: _refuse_positions(dataclasses.dataclass(frozen=True, eq=eq)(kind))
