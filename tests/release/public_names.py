"""Prints what a program may rely on in the package `gbts`, a line for each: names, values and parameters."""

import enum
import inspect

import gbts


def describe(name: str, item: object) -> None:
    print(name, item.value if isinstance(item, enum.Enum) else item if isinstance(item, int) else "")
    if not str(getattr(item, "__module__", "")).startswith("gbts"):
        return
    if inspect.isfunction(item):
        for place, parameter in enumerate(inspect.signature(item).parameters.values()):
            print(name, "takes", parameter.name)
            if parameter.kind != parameter.KEYWORD_ONLY:
                print(name, "takes", parameter.name, "at", place)
            if parameter.default is not parameter.empty:
                print(name, "does without", parameter.name)
    elif inspect.isclass(item):
        for base in item.__mro__:
            if not base.__name__.startswith("_"):
                print(name, "is a", base.__name__)
        members = {*dir(item), *(member for base in item.__mro__ for member in inspect.get_annotations(base))}
        for member in members:
            value = getattr(item, member, None)
            if not member.startswith("_") or (member.endswith("__") and inspect.isfunction(value)):
                describe(f"{name}.{member}", value if callable(value) or isinstance(value, enum.Enum) else None)


for public in gbts.__all__:
    describe(public, getattr(gbts, public))
