"""What a request asks for, besides its events."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from ._arguments import MAX_ID, integer, number
from ._enums import Option
from ._errors import bad_argument, check
from ._library import Handle, c


@dataclass(frozen=True)
class Region:
    """Tracks that leave the beam line within these ranges. phi runs anticlockwise, and may cross pi."""

    eta_min: float
    eta_max: float
    phi_min: float
    phi_max: float
    z_min: float
    z_max: float


@dataclass(frozen=True, kw_only=True)
class Versions:
    """What a result was computed with. In a reply, 0 means "none"; in Options.insist, "any"."""

    geometry: int = 0
    conditions: int = 0
    settings: int = 0


@dataclass(frozen=True, kw_only=True)
class Options:
    """These hold for all events of a request. The server checks their physical ranges."""

    triplets: bool = False  # seeds of exactly three hits
    min_hits: int = 0  # 3 or 4; 0 means 4
    min_pt: float = 0  # MeV; 0 means the server's setting
    beam_x: float = 0
    beam_y: float = 0
    regions: Sequence[Region] = ()  # none: everywhere
    covariance: bool = False
    measurements: bool = False  # with seeds, also the measurements that lie on them
    cells: bool = False  # the cells of each measurement; implies measurements
    stage_times: bool = False
    insist: Versions = Versions()  # refuses servers with other versions


def apply_options(request: Handle, options: Options) -> None:
    if not isinstance(options, Options):
        raise bad_argument(f"options must be gbts.Options, not {type(options).__name__}")
    for option in Option:
        name = option.name.lower()
        value = getattr(options, name)
        check(c.gbts_request_set(request, option, number(name, value)), if_bad_argument=f"{name} cannot be {value!r}")
    _add_regions(request, options.regions)
    _insist(request, options.insist)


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
