"""The rule of ground: which tiles stand for a city, however it was handed in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from streetdiff.arrays import Array, ratio
from streetdiff.cities.urban import city_round
from streetdiff.descriptions.edge import lay_windows
from streetdiff.descriptions.windows import enough_junctions
from streetdiff.network.container import Network
from streetdiff.patterns.built_up import is_built_up
from streetdiff.patterns.rules import OF_GROUND, Survey
from streetdiff.settings import Reading, Tiling

_GRIDS = 4  # whatever the study's: a tile's ground and pattern depend on its streets alone

# Why a tile is left out. A tile that is used has no reason.
USED = ""
COUNTRYSIDE = "of countryside"
OTHER_TOWNS = "of other towns"
AT_THE_EDGE = "that the data's edge cuts"

Measures = dict[str, Array]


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
        """For each tile, why it is left out, or `USED`. `measures` are `measure_ground`'s."""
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
    measures = measure_ground(Survey(cleaned), outlines, tile_size_m, edge)
    is_used: Array = GroundRule().reasons(outlines, measures) == USED
    return is_used


def left_out_note(reasons: Array) -> list[str]:
    """A sentence that counts the tiles by their reasons, or none if all are used."""
    names, counts = np.unique(reasons[reasons != USED], return_counts=True)
    if not len(names):
        return []
    (most, reason), *others = sorted(zip(counts.tolist(), names, strict=True), reverse=True)
    parts = [f"{most:,} tile{'s' * (most != 1)} {reason}"]
    parts += [f"{count:,} {name}" for count, name in others]
    return [f"Left out: {', '.join(parts)}."]


def measure_ground(survey: Survey, outlines: Array, tile_size_m: float, edge: Array) -> Measures:
    """The measures of the tiles with these outlines, as the mean of four windows each.

    A window that the data's `edge` cuts does not count, unless it is its tile's least cut:
    then `is_clear` is 0. A nearly empty window counts only for how built up it is.
    """
    laid = lay_windows(survey.fabric, outlines, _GRIDS, edge, tile_size_m)
    windows = {
        name: values.reshape(-1, _GRIDS)
        for name, values in survey.measure(laid.centres.reshape(-1, 2), tile_size_m).items()
    }
    is_used = enough_junctions(windows["junction_count"], laid.is_seen)
    measures = {
        name: _mean(values, laid.is_seen if name in OF_GROUND else is_used & ~np.isnan(values))
        for name, values in windows.items()
    }
    return measures | {"is_clear": laid.is_clear.astype(float)}


def _mean(values: Array, is_used: Array) -> Array:
    return ratio(np.where(is_used, values, 0).sum(axis=1), is_used.sum(axis=1))
