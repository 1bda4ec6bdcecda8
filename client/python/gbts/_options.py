"""What a request asks for, besides its events."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import create_string_buffer
from dataclasses import dataclass, fields

from numpy.typing import ArrayLike

from ._arguments import MAX_ID, float_column, integer, number
from ._enums import MESSAGE_BYTES, Option, TrialPart
from ._errors import bad_argument, check
from ._library import Handle, c, text
from ._record import record


@dataclass(frozen=True)
class Region:
    """Tracks that leave the beam line within these ranges. phi runs anticlockwise, and may cross pi."""

    eta_min: float
    eta_max: float
    phi_min: float
    phi_max: float
    z_min: float
    z_max: float


@record()
class Versions:
    """What a result was computed with. In a reply, 0 means "none"; in Options.insist, "any"."""

    geometry: int = 0
    conditions: int = 0
    settings: int = 0


@record(eq=False)
class Trial:
    """A calibration for one request, in place of the server's. detector.proto explains it. 0 means "not measured"."""

    beam: ArrayLike = ()  # x and y; none: the server's
    beam_spread: float = 0
    # Each is empty, or has a value for every layer.
    error_across: ArrayLike = ()
    error_along: ArrayLike = ()
    material: ArrayLike = ()
    length_spread: ArrayLike = ()


@record()
class Options:
    """These hold for all events of a request. The server checks their physical ranges."""

    triplets: bool = False  # seeds of exactly three hits
    min_hits: int = 0  # 3 or 4; 0 means 4
    min_pt: float = 0  # MeV; 0 means the server's setting
    beam_x: float | None = None  # without both, the server's calibration gives the beam
    beam_y: float | None = None
    regions: Sequence[Region] = ()  # none: everywhere
    covariance: bool = False
    measurements: bool = False  # with seeds, also the measurements that lie on them
    cells: bool = False  # the cells of each measurement; implies measurements
    stage_times: bool = False
    residuals: bool = False
    position_errors: bool = False  # of the measurements that are returned
    all_measurements: bool = False  # with seeds, all that clustering gives, whatever the regions
    vertices: bool = False
    near_vertices: int = 0  # seeks tracks down to min_pt only around this many of the hardest vertices
    max_d0: float = 0  # mm; also seeks tracks that miss the beam by up to this much
    # Fields of Seeds and of Measurements, as ["module", "u", "v"]. The others are then empty. None named: the usual.
    seed_columns: Sequence[str] = ()
    measurement_columns: Sequence[str] = ()
    trial: Trial | None = None
    insist: Versions = Versions()  # refuses servers with other versions


def apply_options(request: Handle, options: Options) -> None:
    if not isinstance(options, Options):
        raise bad_argument(f"options must be gbts.Options, not {type(options).__name__}")
    for option in Option:
        name = option.name.lower()
        value = getattr(options, name)
        if value is None and option in (Option.BEAM_X, Option.BEAM_Y):
            continue
        check(c.gbts_request_set(request, option, number(name, value)), if_bad_argument=f"{name} cannot be {value!r}")
    _add_regions(request, options.regions)
    _set_columns(request, options)
    _insist(request, options.insist)
    if options.trial is not None:
        _set_trial(request, options.trial)


def _column_names(option: str, names: Sequence[str]) -> bytes:
    if isinstance(names, str):
        names = [names]
    if not isinstance(names, Sequence) or not all(isinstance(name, str) and name.isprintable() for name in names):
        raise bad_argument(f"{option} must be a list of names")
    return ",".join(names).encode()


def _set_columns(request: Handle, options: Options) -> None:
    names = (_column_names(option, getattr(options, option)) for option in ("seed_columns", "measurement_columns"))
    message = create_string_buffer(MESSAGE_BYTES)
    code = c.gbts_request_set_columns(request, *names, message, len(message))
    check(code, if_bad_argument=text(message.value))


def _set_trial(request: Handle, trial: Trial) -> None:
    if not isinstance(trial, Trial):
        raise bad_argument(f"trial must be gbts.Trial, not {type(trial).__name__}")
    for part in TrialPart:
        name = part.name.lower()
        given = getattr(trial, name)
        values = float_column(name, [number(name, given)] if part is TrialPart.BEAM_SPREAD else given)
        code = c.gbts_request_set_trial(request, part, len(values), values.ctypes.data)
        check(code, if_bad_argument=f"the trial's {name} cannot have {len(values)} values")


def _add_regions(request: Handle, regions: Sequence[Region]) -> None:
    if not isinstance(regions, Sequence) or not all(isinstance(region, Region) for region in regions):
        raise bad_argument("regions must be a list of gbts.Region")
    for count, region in enumerate(regions):
        bounds = (number(field.name, getattr(region, field.name)) for field in fields(Region))
        check(c.gbts_request_add_region(request, *bounds), if_bad_argument=f"a request takes at most {count} regions")


def _insist(request: Handle, versions: Versions) -> None:
    if not isinstance(versions, Versions):
        raise bad_argument(f"insist must be gbts.Versions, not {type(versions).__name__}")
    names = (field.name for field in fields(Versions))
    c.gbts_request_insist(request, *(integer(name, getattr(versions, name), 0, MAX_ID) for name in names))
