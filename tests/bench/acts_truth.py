"""Which particles of an ACTS event a track finder has found, and at which step it lost the others."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from acts_events import PIXEL_VOLUMES, event_file, rows_of

MIN_PT, MAX_ETA, MIN_HITS = 1, 3, 7  # of a target; pT in GeV
MATCHING_SHARE = 0.75
LOSSES = (
    "under 3 pixel hits",
    "no seed",
    "only a neighbour's seed",
    "a wrong hit on the seed",
    "a bad estimate",
    "the CKF",
    "ambiguity resolution",
)

Hits = Sequence[int]  # rows of ACTS's measurements


@dataclass(frozen=True)
class Particle:
    q_over_pt: float
    d0: float
    vertex_radius: float


@dataclass
class Seed:
    quality: float
    hits: list[int]
    points: list[tuple[float, float, float]]

    def q_over_pt(self) -> float:
        """In 1/GeV and 2 T, from the circle through the two ends and the middle."""
        a, b, c = (complex(*self.points[i][:2]) for i in (0, len(self.points) // 2, -1))
        curvature = 2 * ((b - a).conjugate() * (c - a)).imag / abs((b - a) * (c - a) * (c - b))
        return -curvature / 0.0006


def particle_id(row: dict[str, str]) -> str:
    return "/".join(value for name, value in row.items() if name.startswith("particle_id"))


class Truth:
    def __init__(self, folder: Path, event: int) -> None:
        rows = list(rows_of(event_file(folder, event, "measurements")))
        self.modules = [int(row["geometry_id"]) for row in rows]
        self.places = [complex(float(row["local0"]), float(row["local1"])) for row in rows]
        self.on_module: dict[int, list[int]] = defaultdict(list)
        for hit, module in enumerate(self.modules):
            self.on_module[module].append(hit)

        crossed_by = [particle_id(row) for row in rows_of(event_file(folder, event, "hits"))]
        self.owners: dict[int, set[str]] = defaultdict(set)
        self.hits: dict[str, set[int]] = defaultdict(set)
        for row in rows_of(event_file(folder, event, "measurement-simhit-map")):
            hit, particle = int(row["measurement_id"]), crossed_by[int(row["hit_id"])]
            self.owners[hit].add(particle)
            self.hits[particle].add(hit)

        self.targets: dict[str, Particle] = {}
        for row in rows_of(event_file(folder, event, "particles_simulated")):
            x, y, px, py, pz, charge = (float(row[name]) for name in ("vx", "vy", "px", "py", "pz", "q"))
            pt = math.hypot(px, py)
            if pt > MIN_PT and abs(pz) < pt * math.sinh(MAX_ETA) and len(self.hits[particle_id(row)]) >= MIN_HITS:
                radius = charge * pt / 0.0006
                d0 = math.hypot(x + radius * py / pt, y - radius * px / pt) - abs(radius)
                self.targets[particle_id(row)] = Particle(charge / pt, abs(d0), math.hypot(x, y))

    def hit_at(self, module: int, u: float, v: float) -> int:
        return min(self.on_module[module], key=lambda hit: abs(self.places[hit] - complex(u, v)))

    def shares(self, hits: Hits) -> Counter[str]:
        return Counter(particle for hit in hits for particle in self.owners[hit])

    def match(self, hits: Hits) -> str | None:
        """One particle at most, though merged clusters may give two the same share."""
        particle, count = max(self.shares(hits).items(), key=lambda item: (item[1], item[0]))
        return particle if count >= MATCHING_SHARE * len(hits) else None

    def pixel_layers(self, particle: str) -> int:
        modules = (self.modules[hit] for hit in self.hits[particle])
        return len({module >> 36 for module in modules if module >> 56 in PIXEL_VOLUMES})

    def losses(self, seeds: Sequence[Seed], candidates: Sequence[Hits], found: Collection[str]) -> dict[str, str]:
        """For each target that was not found, the furthest step that it reached."""
        on_candidate = set(map(self.match, candidates))
        reached = {name: int(self.pixel_layers(name) >= 3) for name in self.targets if name not in found}
        for seed in seeds:
            shares = self.shares(seed.hits)
            for name in shares.keys() & reached.keys():
                truth = self.targets[name].q_over_pt
                if shares[name] == len(seed.hits):
                    # The CKF starts with errors of 10% and of 0.1 / GeV.
                    step = 5 if abs(seed.q_over_pt() - truth) < 3 * math.hypot(0.1 * truth, 0.1) else 4
                elif 2 * shares[name] < len(seed.hits):
                    continue
                else:
                    step = 3 if shares[name] == max(shares.values()) else 2
                reached[name] = max(reached[name], step)
        return {name: LOSSES[6 if name in on_candidate else step] for name, step in reached.items()}
