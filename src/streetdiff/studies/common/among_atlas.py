"""A study's figures among those of an atlas. They are saved, so a later atlas changes none.

`describe`, the reasons of a pair and its distance are placed among the atlas's entries, or among
their pairs. A percentile is the share that lies below, where a tie counts half.

- Entries are built-up areas, and no sample of the world. Your city's classic indicators are of all
  the streets that you gave.
- Totals have none, and nor has a pair on common ground.
- All are empty if the atlas has under ten entries, or if a search would refuse one of the cities.
- Above 1,000 entries, the pairs of 1,000 evenly spaced ones stand for all.
"""

import numpy as np
import pandas as pd

from streetdiff.atlases.distances import pair_distances
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import City
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.estimates import LEAST_ENTRIES, percentiles_of
from streetdiff.inference.likeness import on_common_ground
from streetdiff.notes import Note, Option, joined
from streetdiff.patterns.mixes import SHAPES
from streetdiff.results.schema import ATLAS_VALUES, RATES, Schema
from streetdiff.settings import Tiling
from streetdiff.studies.common.study import Study

_TOTALS = ("junctions", "streets", "street_km")  # they say how much ground was taken


def setting_unlike(atlas: Atlas, tiling: Tiling, network: str) -> str | None:
    """What keeps streets that are read and cut so from being set against the atlas."""
    if tiling.degrees != atlas.tiling.degrees:
        return f"its tiles are in {'degrees' if tiling.degrees else 'metres'}, unlike the atlas's"
    for name, ours, theirs in (
        ("tile_size", f"{tiling.tile_size:g}", f"{atlas.tiling.tile_size:g}"),
        ("clean", tiling.clean, atlas.tiling.clean),
        ("network", network, atlas.reading["network"]),
    ):
        if ours != theirs:
            statement = "it has {ours}, and the atlas has {theirs}"
            return Note(
                "unlike_atlas", statement, ours=Option(name, ours), theirs=Option(name, theirs)
            )
    return None


def city_unlike(atlas: Atlas, city: City) -> str | None:
    """What keeps a city from being set against the atlas."""
    if city.facts.precut:
        return "its tiles came cut"
    if not city.has_windows:
        return "it was saved with only its tiles' streets"
    return setting_unlike(atlas, city.tiling, city.facts.network)


def pair_context(study: Study, rates: pd.DataFrame) -> dict[Schema, pd.DataFrame]:
    """The rates with `distance_percentile`, and the `atlas_values` to place reasons among."""
    if not has_context(study):
        return {RATES: rates.assign(distance_percentile=np.nan)}
    distances = rates["distance"].mask(on_common_ground(rates)).to_numpy(float)
    percentiles = percentiles_of(distances, pair_distances(study.atlas), least=LEAST_ENTRIES)
    if study.attribute:  # the atlas's distances are of shape alone
        percentiles[:] = np.nan
    found = {RATES: rates.assign(distance_percentile=percentiles)}
    if study.models:
        found[ATLAS_VALUES] = study.atlas.entries[list(PROPERTIES)]
    return found


def percentile_table(study: Study, mixes: pd.DataFrame) -> pd.DataFrame:
    """A row per city and measure: its classic indicators, and its median tile's properties.

    `mixes` is the study's table of patterns, which says whose streets have their shapes.
    """
    cities = study.cities
    classic = pd.DataFrame([city.indicators for city in cities]).drop(columns=list(_TOTALS))
    medians = [city.table.reindex(columns=list(PROPERTIES)).median() for city in cities]
    values = classic.join(pd.DataFrame(medians, index=classic.index)).astype(float)
    among = study.atlas.entries if has_context(study) else pd.DataFrame()
    among = among.reindex(columns=values.columns).astype(float)
    percentiles = values.apply(
        lambda column: percentiles_of(
            column.to_numpy(), among[column.name].to_numpy(), least=LEAST_ENTRIES
        )
    )
    is_of_part = [bool(city.facts.reading.get("largest_component")) for city in cities]
    percentiles.loc[is_of_part, classic.columns] = np.nan  # an atlas measures all parts
    is_straight = ~percentiles.index.isin(mixes["city"][mixes["basis"] == SHAPES])
    percentiles.loc[is_straight, "circuity_avg"] = np.nan  # it would rank the drawing
    table = pd.DataFrame({"value": values.stack(), "percentile": percentiles.stack()})
    table = table.rename_axis(["city", "measure"]).reset_index()
    return table.assign(entries=table["measure"].map(among.count()))


def has_context(study: Study) -> bool:
    """Whether the study's cities can be set against its atlas."""
    atlas = study.atlas
    causes: list[str] = [
        joined([f"{city.label} cannot be set against the atlas, as", cause])
        for city in study.cities
        if (cause := city_unlike(atlas, city))
    ]
    if len(atlas) < LEAST_ENTRIES:
        causes.append(f"the atlas has under {LEAST_ENTRIES} entries")
    if causes and study.settings.reading.atlas:
        study.note("no_percentiles", "There are no percentiles: {cause}.", cause=causes[0])
    return not causes
