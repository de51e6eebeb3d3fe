"""What in the streets makes an effect: plain properties, their sizes, and example tiles."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.cities.described import tile_measures
from streetdiff.cities.standouts import is_well_filled
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.effects import clusters_spanned, with_verdicts
from streetdiff.patterns.rules import without_fringe
from streetdiff.report.pairs import lacks_drawing
from streetdiff.results.result import Result
from streetdiff.results.schema import TILES, Schema
from streetdiff.studies.relate import EFFECT_EXAMPLES, EFFECT_TRAITS
from streetdiff.studies.relate.effects import GROUP, Effect
from streetdiff.tiles.grid import OUTLINE, centres_of

LOWEST, HIGHEST = "lowest third", "highest third"
_TRAIT_COUNTS = 3  # times as much as another property, when an example is chosen


def trait_tables(
    result: Result, effects: Sequence[Effect], found: Collection[str]
) -> dict[Schema, pd.DataFrame]:
    """Each tested effect's properties, strongest first, and two tiles for each that was found."""
    built_up = {label: without_fringe(TILES.of(result, label)) for label in result.labels}
    medians = pd.DataFrame(
        {label: its[list(PROPERTIES)].median() for label, its in built_up.items()}
    ).T
    traits = []
    examples: list[dict[str, Any]] = []
    for effect in effects:
        if not effect.obstacle and len(table := _traits(effect, medians.loc[effect.cells.index])):
            traits.append(table)
            if effect.name in found:
                examples += _examples(result, effect, table.iloc[0], medians)
    tables = {EFFECT_TRAITS: pd.concat(traits, ignore_index=True)} if traits else {}
    return tables | ({EFFECT_EXAMPLES: pd.DataFrame(examples)} if examples else {})


def _sides(effect: Effect) -> pd.Series:
    """The group of each city, where that spans several clusters, or else its outer third."""
    cells = effect.cells
    if effect.kind == GROUP:
        return cells[cells.map(clusters_spanned(cells, effect.cluster)) > 1]
    share = (cells.rank() - 0.5) / len(cells)
    ends = {LOWEST: share <= max(1 / 3, share.min()), HIGHEST: share >= min(2 / 3, share.max())}
    return pd.concat([pd.Series(side, cells.index[rows]) for side, rows in ends.items()])


def _traits(effect: Effect, medians: pd.DataFrame) -> pd.DataFrame:
    """Each property of the cities' median tiles is tested by its ranks, as the effect was."""
    by_side, rows = medians.groupby(_sides(effect)).median(), []
    for name, values in medians.dropna(axis=1).astype(np.float32).items():
        ranks = (values.rank() - (len(values) + 1) / 2).to_numpy(float)
        if np.isnan(correlation := effect.design.correlation(ranks)):
            continue
        order = by_side[name].sort_values(kind="stable").index
        a, b = order[[0, -1]] if effect.kind == GROUP else (LOWEST, HIGHEST)
        row = {"name": effect.name, "property": name, "side_a": a, "side_b": b}
        row |= {"value_a": by_side[name][a], "value_b": by_side[name][b]}
        p_value = effect.design.p_value(np.outer(ranks, ranks))
        rows.append(row | {"correlation": correlation, "p": p_value})
    if not rows:
        return pd.DataFrame()
    table = with_verdicts(pd.DataFrame(rows))
    strength = table["correlation"].abs() + table["is_clear"] + 2 * is_as_seen(table)
    return table.loc[strength.sort_values(ascending=False, kind="stable").index]


def is_as_seen(traits: pd.DataFrame) -> pd.Series:
    """False where the controls turn a relation round, so that the sides' figures would mislead."""
    return (traits["value_b"] - traits["value_a"]) * traits["correlation"] > 0


def _examples(
    result: Result,
    effect: Effect,
    trait: pd.Series,
    medians: pd.DataFrame,
) -> Iterator[dict[str, Any]]:
    """For either side, the tile nearest to its medians, in the city that is nearest to them."""
    name, sides = trait["property"], _sides(effect)
    unit = medians.std().replace(0, np.nan)
    unit[name] /= _TRAIT_COUNTS
    for side in trait[["side_a", "side_b"]]:
        members = medians.loc[sides.index[sides == side]]
        usual = members.median()

        def nearest(rows: pd.DataFrame, usual: pd.Series = usual) -> Any:
            return ((rows[list(PROPERTIES)] - usual) / unit).pow(2).mean(axis=1).fillna(0).idxmin()

        drawn = members.loc[[not lacks_drawing(result, label) for label in members.index]]
        city = nearest(drawn if len(drawn) else members)
        tiles = _plain_tiles(result, city)
        tile = tiles.loc[nearest(tiles)]
        lon, lat = centres_of(tile[OUTLINE].to_numpy(float)[None])[0]
        row = {"name": effect.name, "side": side, "property": name, "value": tile[name]}
        yield row | {
            "city": city,
            "tile": tile["tile"],
            "place": tile["place"],
            "lat": lat,
            "lon": lon,
        }


def _plain_tiles(result: Result, label: str) -> pd.DataFrame:
    """The well-filled ones of the commonest pattern, so that none is half water."""
    tiles = TILES.of(result, label)
    is_filled = is_well_filled(tile_measures([result.city(label)])[0])
    tiles = tiles[is_filled] if is_filled.any() else tiles
    pattern = tiles["pattern"].fillna("")
    return tiles[pattern == pattern.mode()[0]]
