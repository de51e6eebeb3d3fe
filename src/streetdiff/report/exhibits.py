"""The figures that several kinds of result have, and how each is introduced."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from streetdiff.inference.likeness import LINK_RATE, classic_similarities, scaled_indicators
from streetdiff.report.pairs import asked_pairs, main_rates, measure_of
from streetdiff.results.result import Result


@dataclass(frozen=True)
class Exhibit:
    name: str  # of its files, and never from a label
    section: Literal["likeness", "classic", "setting", "files"]  # "files": not on the page
    caption: str
    figure: str  # a function of `report.figures`, by name so that Matplotlib is not imported
    arguments: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_on_page(self) -> bool:
        return self.section != "files"


WORLD = Exhibit(
    "world",
    "setting",
    "Where the cities lie, and a middling tile of each. Towns from GeoNames (CC BY 4.0).",
    "world",
)


def matrix_exhibits(result: Result) -> Iterator[Exhibit]:
    """The matrix and, of three cities or more, their map and their links."""
    has_several = len(result.labels) > 2
    yield Exhibit(
        "matrix",
        "likeness" if has_several else "files",
        f"The {measure_of(result)}s, with alike cities side by side. Branches join the closest "
        "first, and are no test of groups.",
        "matrix",
    )
    if has_several and len(main_rates(result)):
        caption = (
            "A rough sketch of the distances. A flat picture cannot keep them all, so some pairs "
            "look nearer or further than they are: go by the figures. The axes have no meaning."
        )
        yield Exhibit("likeness-map", "likeness", caption, "likeness_map")
    if has_several and result.models:
        caption = f"Links join pairs with a rate of at most {LINK_RATE}."
        yield Exhibit("network", "likeness", caption, "network")


def pair_exhibits(result: Result) -> Iterator[Exhibit]:
    """Training curves where a model has them, and maps of the extreme and the asked pairs."""
    if not result.models:
        return
    if len(result.tables.get("curves", ())):
        yield Exhibit(
            "epochs",
            "setting",
            "The rate on unseen tiles after each round of training (epoch). The last is reported.",
            "epochs",
        )
    pairs = main_rates(result)[["city_a", "city_b"]].to_numpy().tolist()
    extremes = pairs[:1] + pairs[-1:]
    for a, b in dict.fromkeys([*map(tuple, extremes), *asked_pairs(result)]):
        name = f"pair-{result.labels.index(a) + 1}-{result.labels.index(b) + 1}"
        yield Exhibit(name, "files", "", "pair_map", {"city_a": a, "city_b": b})


def classic_exhibits(result: Result) -> Iterator[Exhibit]:
    """Those figures of the classic indicators that there are enough cities and values for."""
    if scaled_indicators(result.cities).shape[1] >= 3:
        caption = "The classic indicators. Two of the nine need to know which streets are one-way."
        yield Exhibit("radar", "classic", caption, "radar")
        yield Exhibit("roses", "classic", "The compass bearings of the streets.", "roses")
    if classic_similarities(result.cities):
        caption = "Cosine similarity of the scaled indicators. Pale is alike, as with rates."
        yield Exhibit("cosine", "classic", caption, "cosine")
        caption = "Spearman's correlation of the scaled indicators."
        yield Exhibit("spearman", "classic", caption, "spearman")
