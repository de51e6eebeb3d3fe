"""What the tests say about single cities, and groups of them."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.wording import form_of, listed, spanning
from streetdiff.results.result import Result


def of_cities(result: Result, noun: str) -> Iterator[str]:
    cities = result.cities
    if "street_group" not in cities:
        return
    yield _most_distinctive(cities, "rate" if "mean_rate" in cities else "distance", noun)
    groups = cities.groupby("street_group")["city"].agg(list)
    if len(groups):
        members = "; ".join(
            f"({number}) {listed(labels, len(labels))}" for number, labels in groups.items()
        )
        yield f"{len(groups)} groups survive resampling the blocks: {members}."


def _most_distinctive(cities: pd.DataFrame, measure: str, noun: str) -> str:
    contenders = cities[cities["distinctive_rank_low"] == 1]
    contenders = contenders.sort_values("mean_distance", ascending=False, kind="stable")
    first = contenders.iloc[0]
    if first["distinctive_rank_high"] == 1:
        mean = first[[f"mean_{measure}{part}" for part in ("", "_low", "_high")]].tolist()
        return (
            f"The most distinctive is {first['city']}, with a mean {measure} of "
            f"{spanning(mean, form_of(measure))} against the others."
        )
    finding = f"No single {noun} is shown to be the most distinctive."
    if len(contenders) == len(cities):
        return finding
    return f"{finding} It may be {listed(contenders['city'].tolist(), joint='or')}."
