"""Which figures a result has, and how each is introduced."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from matplotlib.figure import Figure

from streetdiff.analysis.likeness import classic_similarities, scaled_indicators
from streetdiff.report import figures
from streetdiff.report.figures.likeness import LINK_RATE
from streetdiff.report.selection import asked_pairs, first_rates, has_matrix
from streetdiff.results.result import Result


@dataclass(frozen=True)
class Exhibit:
    name: str  # of its files, and never from a label
    section: str  # of the page; "files" is left off it
    caption: str
    draw: Callable[[Result], Figure]


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield from _answers(result)
    if "rates" in result.tables:
        yield from _rates(result)
    if result.record.command == "experiment":
        return
    if result.record.command in ("compare", "similar", "describe"):
        yield Exhibit(
            "world",
            "setting",
            "Where the cities lie, and a middling tile of each. Towns from GeoNames (CC BY 4.0).",
            figures.world,
        )
    if scaled_indicators(result.cities).shape[1] >= 3:
        yield Exhibit(
            "radar",
            "classic",
            "The classic indicators. Two of the nine need to know which streets are one-way.",
            figures.radar,
        )
        yield Exhibit("roses", "files", "The compass bearings of the streets.", figures.roses)
    if classic_similarities(result.cities):
        yield Exhibit(
            "cosine",
            "classic",
            "Cosine similarity of the scaled indicators. Pale is alike, as with rates.",
            figures.cosine,
        )
        yield Exhibit(
            "spearman",
            "classic",
            "Spearman's correlation of the scaled indicators.",
            figures.spearman,
        )


def _answers(result: Result) -> Iterator[Exhibit]:
    tables = result.tables
    for table, name, caption, draw in (
        (
            "change",
            "change",
            "Change in each tile. Grey: too few streets to describe at one date or both.",
            figures.change_map,
        ),
        (
            "unusual",
            "unusual",
            "How unusual each tile is for its own city. Sparse tiles tend to stand out.",
            figures.unusual_map,
        ),
        ("ranking", "ranking", "The candidates' rates, with 95% intervals.", figures.ranking),
        (
            "closest_tiles",
            "closest-tiles",
            "Top row: tiles of the city. Below each: its three closest elsewhere, at one "
            "scale. closest_tiles.csv has every tile.",
            figures.closest_tiles,
        ),
        (
            "experiment",
            "experiment",
            "The mean rate over all pairs, under each setting.",
            figures.experiment,
        ),
        ("indicator_tests", "indicators", "Each dot is a pair of places.", figures.indicator_tests),
        ("group_means", "groups", "Mean rates within and between groups.", figures.groups),
    ):
        if table in tables and len(
            tables[table].dropna() if table == "indicator_tests" else tables[table]
        ):
            yield Exhibit(name, "answer", caption, draw)
    if result.record.command == "describe":
        yield Exhibit(
            "cities",
            "answer",
            "The tiles and their streets.",
            figures.city_maps,
        )


def _rates(result: Result) -> Iterator[Exhibit]:
    if has_matrix(result):
        section = "likeness" if len(result.labels) > 2 else "files"
        yield Exhibit(
            "matrix",
            section,
            "The rates, with alike cities side by side. Branches join the most alike first.",
            figures.matrix,
        )
    if (
        has_matrix(result)
        and len(result.labels) > 2
        and result.matrix.notna().sum(axis=None) > len(result.labels)
    ):
        yield Exhibit(
            "likeness-map",
            "likeness",
            "Close together means hard to tell apart. The axes have no meaning.",
            figures.likeness_map,
        )
        yield Exhibit(
            "network",
            "likeness",
            f"Links join pairs with a rate of at most {LINK_RATE}.",
            figures.network,
        )
    if "curves" in result.tables:
        yield Exhibit(
            "epochs",
            "setting",
            "The held-out rate as training goes on. The last epoch is always the one reported.",
            figures.epochs,
        )
    rates = first_rates(result)
    extremes = rates.iloc[[0, -1]][["city_a", "city_b"]].to_numpy().tolist()
    for a, b in dict.fromkeys([*map(tuple, extremes), *asked_pairs(result)]):
        name = f"pair-{result.labels.index(a) + 1}-{result.labels.index(b) + 1}"
        yield Exhibit(
            name,
            "files",
            "",
            partial(figures.pair_map, city_a=a, city_b=b, model=result.main_model),
        )
