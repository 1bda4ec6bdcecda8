"""The client of gbtsd: pixel cells in, track seeds out, as NumPy arrays. Units: mm, rad, MeV.

with gbts.Client("tcp://127.0.0.1:5555") as client:
    seeds = client.seed(gbts.Cells(module, channel0, channel1, activation)).seeds
"""

from . import _library
from ._client import Client, Modules
from ._enums import NO_MEASUREMENT, NO_VERTEX, Code, Round
from ._errors import ArgumentError, ClosedError, Error, EventError, FaultError, MismatchError, UnavailableError
from ._events import Cells, Event, Packed, Points, Words
from ._options import Options, Region, Trial, Versions
from ._replies import Counts, Measurements, Reply, Result, Seeds, Vertices

__version__: str = _library.text(_library.c.gbts_version())

__all__ = [
    "NO_MEASUREMENT",
    "NO_VERTEX",
    "ArgumentError",
    "Cells",
    "Client",
    "ClosedError",
    "Code",
    "Counts",
    "Error",
    "Event",
    "EventError",
    "FaultError",
    "Measurements",
    "MismatchError",
    "Modules",
    "Options",
    "Packed",
    "Points",
    "Region",
    "Reply",
    "Result",
    "Round",
    "Seeds",
    "Trial",
    "UnavailableError",
    "Versions",
    "Vertices",
    "Words",
]
