"""The package states gbts.h's constants and functions again. These tests fail when the two drift apart."""

import ctypes
import dataclasses
import enum
import inspect
import re

import gbts
from gbts import _enums, _library
from support import ROOT

HEADER = re.sub(r"//.*", "", (ROOT / "client/lib/gbts.h").read_text())
ENUMS = {  # the name in C, and what its constants begin with
    _enums.Code: ("error", "ERROR_"),
    _enums.ClientSetting: ("client_setting", "CLIENT_"),
    _enums.ModuleProperty: ("module_property", "MODULE_"),
    _enums.Task: ("task", ""),
    _enums.Option: ("option", "OPTION_"),
    _enums.Round: ("round", "ROUND_"),
    _enums.TrialPart: ("trial_part", "TRIAL_"),
    _enums.CellForm: ("cell_form", ""),
    _enums.ReplyValue: ("reply_value", "REPLY_"),
}
UNPREFIXED = re.compile("hit_(?!start)|cell_index|cell_label")
VALUES = {
    "void": None,
    "int": ctypes.c_int,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "char *": ctypes.c_char_p,
    "size_t *": ctypes.POINTER(ctypes.c_size_t),
    "double *": ctypes.POINTER(ctypes.c_double),
}


def ctype(declared):
    name = declared.replace("const ", "").strip()
    if name.startswith("enum "):
        return ctypes.c_int
    if name.endswith("**"):
        return ctypes.POINTER(ctypes.c_void_p)
    return ctypes.c_void_p if name.endswith("*") and name not in VALUES else VALUES[name]


def names(constants):
    return {constant.name.lower() for constant in constants}


def test_enums():
    in_header = {
        name: dict(item.replace(" ", "").split("=") for item in body.replace("\n", "").split(",") if item.strip())
        for name, body in re.findall(r"enum gbts_(\w+)\s*\{(.*?)\}", HEADER, re.DOTALL)
    }
    in_package = {
        name: {f"GBTS_{'' if key == 'OK' else start}{key}": str(int(value)) for key, value in kind.__members__.items()}
        for kind, (name, start) in ENUMS.items()
    }
    counts = enumerate(dataclasses.fields(gbts.Counts), 1)
    in_package["count"] = {f"GBTS_COUNT_{count.name.upper()}": str(number) for number, count in counts}
    for call, name in (("floats", "float_column"), ("integers", "integer_column")):
        in_package[name] = {
            f"GBTS_{'' if UNPREFIXED.match(column.name) else start}{column.name.upper()}": str(column.metadata[call])
            for kind, start in ((gbts.Seeds, "SEED_"), (gbts.Measurements, "MEASUREMENT_"), (gbts.Vertices, "VERTEX_"))
            for column in dataclasses.fields(kind)
            if call in column.metadata
        }
    assert in_package == in_header
    assert set(ENUMS) == {kind for kind in vars(_enums).values() if isinstance(kind, enum.EnumMeta)} - {enum.IntEnum}


def test_macros():
    macros = re.findall(r"#define GBTS_(\w+) +(\S+)", HEADER)
    in_header = {name: 2**32 - 1 if value == "UINT32_MAX" else int(value.strip("()")) for name, value in macros}
    assert {name: value for name, value in vars(_enums).items() if name.isupper()} == in_header


def test_functions():
    in_header = {}
    for returned, name, parameters in re.findall(
        r"^(\w[\w *]*?)(gbts_\w+)\((.*?)\);", HEADER, re.DOTALL | re.MULTILINE
    ):
        types = [] if parameters == "void" else [re.sub(r"\w+$", "", one) for one in parameters.split(",")]
        in_header[name] = tuple(map(ctype, [returned, *types]))
    del in_header["gbts_request_clear"]  # each call makes a request of its own
    assert _library.SLOW | _library.QUICK == in_header


def test_every_setting_and_option_can_be_given():
    assert names(_enums.ClientSetting) <= set(inspect.signature(gbts.Client).parameters)
    assert names(_enums.Option) <= {field.name for field in dataclasses.fields(gbts.Options)}
    assert names(_enums.TrialPart) == {field.name for field in dataclasses.fields(gbts.Trial)}
