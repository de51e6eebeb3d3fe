"""The method in words, ready to cite, and the table of where each city's streets came from."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from streetdiff.cities.facts import Facts
from streetdiff.models import MODULE_OF
from streetdiff.models.catalogue import built_in
from streetdiff.models.interface import Model, traits_of
from streetdiff.notes import Note
from streetdiff.report.blocks import Report
from streetdiff.report.pairs import has_distances
from streetdiff.report.tables import Column, Table
from streetdiff.report.terms import MODELS
from streetdiff.report.wording import counted, listed
from streetdiff.results.exports import credits_of
from streetdiff.results.result import Result, method_of
from streetdiff.results.schema import CITIES, PATTERN_SHARES, RATES

_DOI = "doi:10.1038/s41598-025-90839-x"
_MOST_VALUES = 8
_CLEANING = {
    "none": "were not cleaned",
    "basic": "were cleaned of duplicates, loops and fragments",
    "merge": "were cleaned, with junction clusters and dual carriageways merged",
    "centerlines": "were reduced to centrelines with neatnet, and junction clusters merged",
}
_ATTRIBUTE_KINDS = {
    "hierarchy": "ordered levels of road, and the levels that meet at junctions",
    "number": "numbers on a signed logarithmic scale",
    "category": "categories",
}


def method_paragraphs(result: Result, report: Report) -> list[str]:
    """The data, how places were compared, and whatever else was done."""
    comparing = [
        *(_training(result) if result.models and report.is_trained(result) else ()),
        *(_distance(result) if has_distances(result) else ()),
        *_attributes(result),
    ]
    further = [*_patterns(result), *report.methods(result)]
    paragraphs = [
        [*_streets(result), *credits_of(result.record)],
        comparing,
        further,
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def short_methods(result: Result) -> str:
    return f"{_streets(result)[0]} {_dates(result)} The full report has the whole method."


def citation(result: Result) -> str:
    return (
        f"Cite: The streetdiff authors, streetdiff {result.record.streetdiff_version} (software); "
        "and “Quantifying the non-isomorphism of global urban road networks using GNNs and graph "
        f"kernels”, Scientific Reports, {_DOI}."
    )


def sources_table(result: Result) -> Table:
    sources = result.record.sources
    rows = pd.DataFrame(
        [
            (label, facts.source, facts.date, facts.area, _for_readers(facts.notes))
            for label, facts in sources.items()
        ],
        columns=["city", "source", "date", "area", "notes"],
    ).merge(CITIES.of(result)[["city", "tiles", "tiles_left_out"]], "left")
    headings = {"city": "Place", "source": "Source", "date": "Date", "area": "Area"}
    headings |= {"tiles": "Tiles used", "tiles_left_out": "Tiles left out", "notes": "Notes"}
    return Table("Each place's data", rows, [Column(*heading) for heading in headings.items()])


def _for_readers(notes: Sequence[Note]) -> str:
    """The account of cleaning counts the tiles' junctions, which is not the city's count."""
    return " ".join(note.worded("page") for note in notes if note.code != "cleaned")


def _by_value(values: Mapping[str, str]) -> str:
    """Each distinct value, with whose it is unless all have it."""
    owners: dict[str, list[str]] = {}
    for label, value in values.items():
        owners.setdefault(value, []).append(label)
    if len(owners) == 1:
        return next(iter(owners))
    if len(owners) > _MOST_VALUES:
        return "various, as the table of each place's data lists them"
    return "; ".join(f"{value} ({listed(labels)})" for value, labels in owners.items())


def _dates(result: Result) -> str:
    dates = {label: facts.date or "not stated" for label, facts in result.record.sources.items()}
    return f"Data dates: {_by_value(dates)}."


def _streets(result: Result) -> list[str]:
    record, settings = result.record, result.record.options
    sources, size = record.sources, settings["tile_size"]
    tiles = (
        f"cut into tiles of {size / 1e5:g}°"
        if settings["degrees"]
        else f"cut into square tiles of {size:g} m"
    )
    if any(facts.precut for facts in sources.values()):
        tiles = "came already cut into tiles"
    cleanings = dict.fromkeys(_CLEANING[facts.tiling.clean] for facts in sources.values())
    networks = list(dict.fromkeys(facts.network for facts in sources.values()))
    return [
        f"Street networks ({listed(networks)}) were analysed with streetdiff "
        f"{record.streetdiff_version}, after the method of {_DOI}.",
        f"Area: {_by_value({label: facts.area for label, facts in sources.items()})}.",
        f"The streets {' or '.join(cleanings)}, and {tiles}. Each tile is its largest connected "
        "part. Classic indicators were computed before cleaning.",
        f"Tiles: {_by_value({label: _ground(facts) for label, facts in sources.items()})}.",
        _dates(result),
    ]


def _ground(facts: Facts) -> str:
    if facts.precut or not facts.has_ground_rule:
        return "those with 10 streets or more"
    if facts.reading["all_tiles"] and facts.keeps_countryside:
        return "all with 10 streets or more, or 4 among large blocks"
    if facts.keeps_countryside:
        return "those clear of the data's edge with 10 streets or more, or 4 among large blocks"
    return (
        "the built-up ones clear of the data's edge, where built up means 20 junctions to the km², "
        "or closed city blocks of up to 20 ha"
    )


def _patterns(result: Result) -> Iterator[str]:
    if len(PATTERN_SHARES.of(result)):
        yield (
            "Street patterns were named by fixed rules on the density, dead ends, junctions, "
            "corners, alignment and curvature of the streets. The 95% interval of a pattern's "
            "share comes from the variation between blocks of tiles."
        )


def _built_in_models(result: Result) -> list[Model]:
    return [built_in(name, result.record.settings) for name in result.models if name in MODULE_OF]


def _attributes(result: Result) -> list[str]:
    uses = result.record.attribute_uses
    if not uses or not RATES.is_in(result):
        return []
    described = [
        f"{use.name} (as {_ATTRIBUTE_KINDS[use.kind]}"
        + (f", leaving out {listed(list(use.left_out), 99)})" if use.left_out else ")")
        for use in uses
    ]
    seeing = [model.name for model in _built_in_models(result) if traits_of(model).on_windows]
    users = listed(["the distance", *seeing], 99)
    others = [name for name in result.models if name not in seeing]
    return [
        f"For {users}, the streets' own values joined the description: {listed(described, 99)}.",
        *([f"The rates of {listed(others, 99)} did not use them."] if others else []),
    ]


def _distance(result: Result) -> list[str]:
    grids = result.record.options.get("grids")
    described = (
        f"windows of the whole network, each of a tile's area, at {counted(grids, 'position')} "
        "of the grid"
        if grids
        else "tiles"
    )
    return [
        "A pair's distance is the squared maximum mean discrepancy between the descriptions of "
        f"its {described}. Its 95% interval is from the jackknife over spatial blocks.",
        "Differences were tested with Benjamini and Hochberg's correction, and ranks by paired "
        "tests with Bonferroni's.",
    ]


def _training(result: Result) -> list[str]:
    settings = result.record.options
    score = "balanced accuracy" if settings["balanced"] else "accuracy"
    share = settings["test_share"] or 0.2
    models = _built_in_models(result)
    if settings["split"] == "blocks":
        has_closed_form = not settings["test_share"]
        by_block = [m.name for m in models if has_closed_form and traits_of(m).closed_form]
        folds = f"{round(1 / share)} folds of spatial blocks"
        if by_block == result.models:
            folds = "cross-validation that holds out one spatial block at a time"
        elif by_block:
            folds += f" (for {listed(by_block)}, one block at a time)"
        folds = method_of(result, "folds", folds)
        split = f"{folds}. Its 95% interval comes from the variation between blocks"
    else:
        sets = f"{int(1 / share + 1e-9)} disjoint sets of {share:.0%}"
        kernels = "ten disjoint sets of 10%" if settings["test_share"] is None else sets
        held_out = (
            f"in which {sets} of the tiles were held out in turn"
            if settings.get("all_folds")
            else f"with {share:.0%} of the tiles held out"
        )
        exception = "" if kernels in held_out else f" (for kernels, {kernels} in turn)"
        split = f"a random split {held_out}{exception}. Its 95% interval is binomial (Wilson's)"
    sentences = [
        f"A pair's non-isomorphism rate is the {score} of a classifier "
        f"({listed(result.models, 99)}) on "
        f"held-out tiles, under {split}. The seed was {result.record.seed}.",
        *(f"The model {name} is {MODELS[name]}." for name in result.models if name in MODELS),
    ]
    if any("epochs" in traits_of(model).options for model in models):
        together = "for all cities jointly" if settings["training"] == "joint" else "for each pair"
        rate = (
            f" at a learning rate of {settings['learning_rate']:g}"
            if settings["learning_rate"]
            else ""
        )
        sentences.append(
            f"Neural models had {settings['layers']} layers of width "
            f"{settings['width']}, and were trained afresh "
            f"{together}, for {settings['epochs']} epochs{rate}, by the "
            f"{settings['recipe']} recipe."
        )
    if result.record.yardstick_model in result.models:
        sentences.append(
            "A city's yardstick is the mean of its east-west and north-south rates, by the "
            "same model."
        )
    return sentences
