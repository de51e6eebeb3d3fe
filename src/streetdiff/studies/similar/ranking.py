"""The candidates of `similar` in order of distance, and what the tests say of each."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from streetdiff.cities.city import City
from streetdiff.geometry.earth import great_circle_m
from streetdiff.inference.likeness import main_model_of, on_common_ground
from streetdiff.sources.places import towns
from streetdiff.sources.places.gazetteer import country_code, fold

NEAR = 0.05  # how far a rate may lie above the yardstick, and count as the same
_NAMESAKE_M = 30_000
_FIGURES = ["rate", "low", "high", "tiles", "tied_with_first", "near_yardstick", "common_ground"]
_DISTANCE = ["distance", "distance_low", "distance_high", "rank_low", "rank_high"]


def ranking_of(
    rates: pd.DataFrame, countries: Mapping[str, str | None], widening: float = 1
) -> pd.DataFrame:
    """Candidates without a rank, as on the city's own ground, come last.

    Intervals are so many times wider, by `widening`, when they are held against the yardstick.
    """
    rates = _main(rates).rename(columns={"city_b": "city", "tiles_b": "tiles"})
    rates = rates.assign(is_unranked=rates["rank_low"].isna())
    rates = rates.sort_values(["is_unranked", "distance"], kind="stable", ignore_index=True)
    # An interval that reaches 1 was cut off there, and so bounds nothing.
    high = rates["high"] + (widening - 1) * (rates["high"] - rates["rate"])
    is_near = (high <= rates["yardstick_a"] + NEAR) & (high < 1)
    table = rates.assign(
        rank=range(1, len(rates) + 1),
        country=rates["city"].map(countries).astype("str"),
        tied_with_first=rates["rank_low"].eq(1).fillna(False).astype(bool),
        near_yardstick=is_near & ~rates["is_unranked"],
    )
    return table[["rank", "city", *_FIGURES, *_DISTANCE, "country", "shares_streets"]]


def yardstick_note(rates: pd.DataFrame, has_halves: bool, what: str = "candidate") -> str | None:
    """Why no candidate is near, where that is known. A wide interval alone shows neither."""
    rates = _main(rates)
    subject, model, yardstick = rates.iloc[0][["city_a", "model", "yardstick_a"]]
    if np.isnan(yardstick):
        cause = (
            f"{model} is too slow for a yardstick"
            if has_halves
            else f"{subject} has too few tiles for a yardstick"
        )
        return f"{cause}, so no candidate can be called near."
    lows = rates["low"][~on_common_ground(rates)]
    if len(lows) and (lows > yardstick + NEAR).all():
        return (
            f"No {what} is near the yardstick of {subject} ({yardstick:.2f}): every "
            f"interval lies more than {NEAR} above it."
        )
    return None


def country_of(city: City) -> str | None:
    """That of the place asked for, of its row in a table, or of a town of its name nearby."""
    if city.request and city.request.place and city.request.place.country:
        return city.request.place.country
    if (listed := city.facts.attributes.get("country")) and (code := country_code(listed)):
        return code
    point = np.array([city.facts.lon, city.facts.lat])
    namesakes = towns.named(fold(city.label.split(",")[0]), towns.CITY)
    nearby = {town.country for town in namesakes if great_circle_m(town.point, point) < _NAMESAKE_M}
    return nearby.pop() if len(nearby) == 1 else None


def _main(rates: pd.DataFrame) -> pd.DataFrame:
    rates = rates[rates["model"] == main_model_of(rates)]
    return rates if "yardstick_a" in rates else rates.assign(yardstick_a=np.nan)
