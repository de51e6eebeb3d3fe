"""The methods paragraph, ready to cite."""

from streetdiff.models import MODULE_OF
from streetdiff.models.catalogue import built_in
from streetdiff.models.traits import traits_of
from streetdiff.report.kinds import kind_of
from streetdiff.report.wording import counted, listed
from streetdiff.results.result import Result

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
_CREDITS = {
    "OpenStreetMap": "Map data © OpenStreetMap contributors, under the Open Database License.",
    "Overture": "Map data © OpenStreetMap contributors and the Overture Maps Foundation (ODbL).",
}


def methods(result: Result) -> str:
    record, settings = result.record, result.record.options
    sources = record.sources
    size = settings["tile_size"]
    tiles = (
        f"cut into tiles of {size / 1e5:g}°"
        if settings["degrees"]
        else f"cut into square tiles of {size:g} m"
    )
    if any(facts.precut for facts in sources.values()):
        tiles = "came already cut into tiles"
    cleanings = dict.fromkeys(_CLEANING[facts.tiling.clean] for facts in sources.values())
    networks = list(dict.fromkeys(facts.network for facts in sources.values()))
    by_date: dict[str, list[str]] = {}
    for label, facts in sources.items():
        by_date.setdefault(facts.date or "not stated", []).append(label)
    dates = "; ".join(f"{date} ({listed(labels)})" for date, labels in by_date.items())
    sentences = [
        f"Street networks ({listed(networks)}) were analysed with streetdiff "
        f"{record.streetdiff_version}, "
        "after the method of doi:10.1038/s41598-025-90839-x.",
        f"They {' or '.join(cleanings)}, and {tiles}. Each tile is its largest connected part; "
        "tiles with under 10 streets were left out. Classic indicators "
        "were computed before cleaning.",
        *(_training(result) if result.models and kind_of(result).is_trained(result) else ()),
        *(_distance(result) if "distance" in result.tables.get("rates", ()) else ()),
        *_attributes(result),
        f"Data dates: {dates}.",
        *(
            credit
            for kind, credit in _CREDITS.items()
            if any(f.kind == kind for f in sources.values())
        ),
    ]
    return " ".join(sentences)


def _attributes(result: Result) -> list[str]:
    uses = result.record.attribute_uses
    if not uses or "rates" not in result.tables:
        return []
    described = [
        f"{use.name} (as {_ATTRIBUTE_KINDS[use.kind]}"
        + (f", leaving out {listed(list(use.left_out), 99)})" if use.left_out else ")")
        for use in uses
    ]
    users = "the distance" + (" and morphology" if "morphology" in result.models else "")
    others = [name for name in result.models if name != "morphology"]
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
    models = [built_in(n, result.record.settings) for n in result.models if n in MODULE_OF]
    if settings["split"] == "blocks":
        has_closed_form = "grids" in settings and not settings["test_share"]  # format 1 has none
        by_block = [m.name for m in models if has_closed_form and traits_of(m).closed_form]
        folds = f"{round(1 / share)} folds of spatial blocks"
        if by_block == result.models:
            folds = "cross-validation that holds out one spatial block at a time"
        elif by_block:
            folds += f" (for {listed(by_block)}, one block at a time)"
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
        f"held-out tiles, under {split}. The seed was {result.record.seed}."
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
    if (model := result.record.yardstick_model) in result.models:
        sentences.append(
            "A city's yardstick is the mean of its east-west and north-south rates, by "
            + ("the same model." if "yardstick_a" in result.rates else f"{model}.")
        )
    return sentences
