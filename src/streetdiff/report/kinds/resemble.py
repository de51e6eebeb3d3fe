"""The report of `resemble`: the parts of one city against some others, taken together."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.analysis.parts.resemblance import ALIKE
from streetdiff.report.kinds.kind import Kind, never
from streetdiff.report.parts.exhibits import Exhibit
from streetdiff.report.parts.tables import MOST_ROWS
from streetdiff.report.wording import MISSING, counted, intervals, listed
from streetdiff.results.result import Result

_STABLE = 0.8
SCALE = (
    "A score is the percentage of the targets' own places that look less like the targets. Their "
    f"own places average 50, and a tile is said to look like them from {ALIKE}."
)


def targets_of(result: Result) -> str:
    names = result.tables["targets"]["target"].tolist()
    return listed(names) if len(names) <= 3 else f"{len(names):,} cities"


def title(result: Result) -> str:
    return f"Where {result.record.subject} looks like {targets_of(result)}"


def findings(result: Result) -> Iterator[str]:
    city, targets = result.record.subject, targets_of(result)
    overall, tiles = next(result.tables["stability"].itertuples()), result.tables["resemblance"]
    best = result.tables["best_parts"].iloc[0]
    where = f"lies at {best['lat']:.3f},{best['lon']:.3f} ({best['place']})"
    built_up = counted(overall.tiles_scored, "built-up tile")
    if overall.tiles_alike:
        verb = "looks" if overall.tiles_alike == 1 else "look"
        yield (
            f"Of the {built_up} of {city}, {overall.tiles_alike:,} {verb} like {targets}. The most "
            f"alike {where}. Its pattern is {best['pattern']}, and it scores {best['score']:.0f}."
        )
    else:
        yield (
            f"No part of {city} looks like {targets}: the highest score of its {built_up} is "
            f"{int(best['score'])}."
        )
    yield SCALE
    if overall.tiles_alike:
        yield _stability(overall.grids, overall.tiles_alike_throughout, overall.correlation)
    if fringe := len(tiles) - overall.tiles_scored:
        yield f"Fringe has too few streets for a score: {counted(fringe, 'tile')}."


def _stability(grids: int, throughout: int, correlation: float) -> str:
    if grids == 1:
        return "With one position of the grid, nothing shows how stable the map is."
    text = f"Tiles that look alike at every position of the grid: {throughout:,}."
    if pd.isna(correlation):
        return text
    text += f" The maps from two halves of the positions have a correlation of {correlation:.2f}"
    return text + ("." if correlation >= _STABLE else ", so read areas, and not single tiles.")


def tables(result: Result) -> dict[str, pd.DataFrame]:
    best, targets = result.tables["best_parts"], result.tables["targets"].head(MOST_ROWS)
    scores = intervals(best, "score", "score_low", "score_high", "{:.0f}")
    best = best[["rank", "place", "lat", "lon", "pattern"]].assign(
        **{"score (over positions)": scores, "looks alike": best["looks_alike"]}
    )
    return {
        "The parts with the highest scores": best,
        "The targets": targets[["target", "country", "tiles", "kind", "date"]]
        .astype({"country": "str", "date": "str"})
        .fillna(MISSING)
        .rename(columns={"kind": "mapped by"}),
    }


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = f"{SCALE} Numbers mark the most alike, if any. Grey is fringe."
    yield Exhibit("resemblance", "answer", caption, "resemblance_map")
    caption = "The parts with the highest scores, above the targets' most typical places."
    yield Exhibit("best-parts", "answer", caption, "best_parts")


KIND = Kind(title, findings, tables, exhibits, is_trained=never)
