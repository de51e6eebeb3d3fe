"""The rule of ground: which tiles stand for a city, however it was handed in.

Of the tiles whose centres lie in the area, these are left out:

- Those whose largest connected part has under 10 streets, or under 4 among large blocks.
- Countryside, which is not built up. `--all-tiles`, `--area square` and the paper's protocol keep
  it.
- Those that have no window clear of the data's edge. `--all-tiles` keeps them.
- Under `--area urban`, those of other towns. `--all-tiles` keeps them.

Rates, distances, pattern mixes, plain properties and matches use the tiles that remain. These see
more:

- Classic indicators: all the streets of a file, a boundary or a square. Under `--area urban`, those
  of the city's tiles.
- `change`: every tile, since new streets are often on what was countryside.
- `fit`: every street that was given, for the plan's joins and its surroundings.

Tiles that came cut have no streets round them to judge by, and are all kept. A saved result keeps
its tiles, and a city that joins it takes its rule. A note says when only some cities of a study
keep their countryside.

`--area urban` starts from the largest patch of built-up tiles within 3 km of the centre. It takes
in every patch that lies within half the side of a square of the city's area, and then looks again.
That gap is at least 1 km and at most 6 km. So a town of 16 km² crosses 2 km, and a large city
crosses a harbour or a ridge.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components
from streetdiff.descriptions.survey import Survey
from streetdiff.geometry.earth import great_circle_m, on_sphere_m
from streetdiff.network.container import Network
from streetdiff.notes import Note
from streetdiff.patterns.rules import is_built_up
from streetdiff.settings import Reading, Tiling
from streetdiff.tiles.grid import centres_of, sides_m

# Why a tile is left out. A tile that is used has no reason.
USED = ""
COUNTRYSIDE = "of countryside"
OTHER_TOWNS = "of other towns"
AT_THE_EDGE = "that the data's edge cuts"


_CENTRAL_M = 3000
_GAP_SHARE = 0.5  # of the side of a square with the city's area
_LEAST_GAP_M, _MOST_GAP_M = 1000, 6000


@dataclass(frozen=True)
class GroundRule:
    """By default: the built-up tiles that have a window clear of the data's edge."""

    keeps_countryside: bool = False
    keeps_edge: bool = False
    centre: Array | None = None  # with it, only the city there is kept, and no other town

    @classmethod
    def of(cls, reading: Reading, tiling: Tiling, centre: Array | None = None) -> Self:
        """The rule that these options ask for. `centre` is that of an urban area."""
        is_square = reading.area == "square" or (tiling.degrees and reading.area != "urban")
        return cls(reading.all_tiles or is_square, reading.all_tiles, centre)

    def reasons(self, outlines: Array, measures: Mapping[str, Array]) -> Array:
        """For each tile, why it is left out, or `USED`. `measures` are a `Survey`'s."""
        is_town = is_built_up(measures)
        is_elsewhere = np.zeros(len(outlines), bool)
        if self.centre is not None:
            is_elsewhere[is_town] = ~city_round(outlines[is_town], self.centre)
        cases = {
            OTHER_TOWNS: is_elsewhere,
            AT_THE_EDGE: (measures["is_clear"] == 0) & (not self.keeps_edge),
            COUNTRYSIDE: ~is_town & (not self.keeps_countryside),
        }
        return np.select(list(cases.values()), list(cases), USED)


def is_used_by_default(cleaned: Network, outlines: Array, tile_size_m: float, edge: Array) -> Array:
    """Marks the tiles with these outlines that the default rule keeps."""
    measures = Survey(cleaned, edge).measure_tiles(outlines, tile_size_m)
    is_used: Array = GroundRule().reasons(outlines, measures) == USED
    return is_used


def left_out_note(reasons: Array) -> list[Note]:
    """A sentence that counts the tiles by their reasons, or none if all are used."""
    names, counts = np.unique(reasons[reasons != USED], return_counts=True)
    if not len(names):
        return []
    (most, reason), *others = sorted(zip(counts.tolist(), names, strict=True), reverse=True)
    parts = [f"{most:,} tile{'s' * (most != 1)} {reason}"]
    parts += [f"{count:,} {name}" for count, name in others]
    return [Note("tiles_left_out", "Left out: {counts}.", counts=", ".join(parts))]


def city_round(outlines: Array, centre: Array) -> Array:
    """Marks those of some built-up tiles that make the city at a centre.

    It grows from the largest patch within 3 km of the centre. A larger city goes on across wider
    water and hills: half the side of a square of its area, from 1 to 6 km.
    """
    sides, centres = sides_m(outlines), centres_of(outlines)
    side_m = sides.max(initial=0)
    is_central: Array = great_circle_m(centres, centre) <= max(_CENTRAL_M, side_m)
    if not is_central.any():
        return is_central
    places = on_sphere_m(centres)

    def reach_m(gap_m: float) -> float:
        """Between the centres of tiles with such a gap, and a little for rows that are offset."""
        return float(1.05 * (side_m + max(gap_m, side_m)))

    links = KDTree(places).query_pairs(reach_m(_LEAST_GAP_M), output_type="ndarray")
    patch = components(len(places), links)
    is_city: Array = patch == max(patch[is_central], key=np.bincount(patch).__getitem__)
    while True:
        width_m = np.sqrt(sides[is_city].prod(axis=1).sum())
        gap_m = np.clip(_GAP_SHARE * width_m, _LEAST_GAP_M, _MOST_GAP_M)
        is_near = KDTree(places[is_city]).query(places[~is_city])[0] <= reach_m(gap_m)
        if not is_near.any():
            return is_city
        is_city |= np.isin(patch, patch[~is_city][is_near])
