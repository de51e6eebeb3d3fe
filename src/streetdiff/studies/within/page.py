"""The report of `within`: one city's districts against the city, and against each other."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.likeness import on_common_ground
from streetdiff.patterns.rules import FRINGE
from streetdiff.report import pair_blocks, pair_findings, places
from streetdiff.report.access_blocks import ACCESS_METHOD, access_shades, has_reach
from streetdiff.report.blocks import Block, Exhibit, Page, PairExplorer, Report, Section, Text
from streetdiff.report.colours import Scale, round_ticks
from streetdiff.report.exhibits import (
    chart_figure,
    map_figure,
    matrix_exhibits,
    pair_exhibits,
    paper_exhibits,
)
from streetdiff.report.maps import Areas, ByValue, Map
from streetdiff.report.pairs import is_ordered, main_rates, may_be_distinctive, notes_on_rates
from streetdiff.report.pattern_blocks import pattern_shades
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import capitalised
from streetdiff.results.result import Result, method_of
from streetdiff.results.schema import DISTRICTS, RATES
from streetdiff.studies.within import (
    DISTRICT_PROPERTIES,
    UNUSUAL_PLACES,
    UNUSUAL_TILES,
    district_blocks,
)
from streetdiff.studies.within.unusual import with_plainest_property

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_SET_OFF = "#0072b2"  # apart from the warm colours of the tiles


def title(result: Result) -> str:
    return f"The districts of {result.record.subject}"


def has_profiles(result: Result) -> bool:
    """Whether its districts and its tiles were measured in plain figures."""
    return DISTRICT_PROPERTIES.is_in(result)


def _tiles(result: Result) -> pd.DataFrame:
    """Every tile of the city with its `district`, and no `unusualness` where it is nearly empty."""
    tiles = UNUSUAL_TILES.of(result)
    is_empty = (tiles["pattern"] == FRINGE) | tiles["is_passed_over"]
    return tiles.assign(unusualness=tiles["unusualness"].mask(is_empty))


def _unusual_places(result: Result) -> pd.DataFrame:
    """With what sets each apart as `difference`, from the same figures as its tile's card."""
    tiles = UNUSUAL_TILES.of(result)
    unusual = places.with_outlines(UNUSUAL_PLACES.of(result), tiles)
    if not has_profiles(result):
        return unusual.assign(difference="")
    unusual = with_plainest_property(unusual, tiles)
    return unusual.assign(difference=list(map(_among_tiles, unusual.itertuples())))


def _among_tiles(place: Any) -> str:
    shown = PROPERTIES[place.property]
    side = "higher" if place.percentile > 50 else "lower"
    share = int(50 + abs(place.percentile - 50))
    return (
        f"{shown.title}: {shown.show(place.value)}{shown.unit}, {side} than in {share}% of the "
        "city's built-up tiles"
    )


def _is_led_by_rates(result: Result) -> bool:
    """Whether most of the districts were compared in pairs, so that those tests are the answer."""
    with_streets = DISTRICTS.of(result)["windows"].ne(0).fillna(True).sum()
    return RATES.is_in(result) and 2 * len(result.labels) > with_streets


def findings(result: Result) -> Iterator[str]:
    by_profile = [*district_blocks.leaders(result)] if has_profiles(result) else []
    distinctive, pairs = _of_pairs(result)
    if _is_led_by_rates(result):
        yield from [*distinctive, *pairs] if distinctive else [*pairs, *by_profile]
    else:
        # A second leader among a few of the districts is news only if it is a clear one.
        is_clear = len(may_be_distinctive(result)) == 1
        yield from [*by_profile, *pairs[:1], *distinctive * is_clear, *pairs[1:]]
    if has_profiles(result):
        yield from district_blocks.findings(result)
    yield _most_unusual(result)


def _of_pairs(result: Result) -> tuple[list[str], list[str]]:
    """Any finding on the most distinctive of the districts that were compared, and the others."""
    if not RATES.is_in(result):
        return [], []
    rates, count = main_rates(result), len(result.labels)
    apart = rates[~on_common_ground(rates)]
    is_all = not (~DISTRICTS.of(result).query("windows > 0")["has_rates"]).any()
    which = "district" if is_all else f"of the {count:,} large districts"
    pairs = [*pair_findings.which_differ(result, apart, f" of {'large ' * (not is_all)}districts")]
    distinctive: list[str] = []
    if is_ordered(result, apart):
        distinctive += pair_findings.most_distinctive(result, which, partial(_plainest, result))
        pairs += [*pair_findings.extremes(result, apart), *pair_findings.groups(result)]
    pairs += [*pair_findings.common_ground(rates), *pair_findings.shared_streets(result)]
    return distinctive, [*pairs, *pair_findings.agreement_sentences(result)]


def _plainest(result: Result, district: str) -> str:
    rows = district_blocks.profiles(result).dropna(subset="value")
    return "".join(
        f" It differs from the city most plainly in {district_blocks.against_city(row)}."
        for row in rows[rows["district"] == district].itertuples()
    )


def _most_unusual(result: Result) -> str:
    city = result.record.subject
    for top in _unusual_places(result).head(1).itertuples():
        district = "" if pd.isna(top.district) else f", in the district {top.district}"
        why = f" Its plainest difference is in {top.difference}." * bool(top.difference)
        return (
            f"The most unusual built-up place lies {places.located(top.place, city)}{district}."
            f"{why} Every city has one, and unusual is not bad."
        )
    return f"{city} has too few built-up tiles to name an unusual place."


def summary(result: Result) -> Iterator[Table]:
    if has_profiles(result):
        yield district_blocks.overview(result).without("tiles", "own_share")
    yield _places_table(result).without("unusualness")
    yield from pair_blocks.pair_summary(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("unusual", unusual_map)
    if has_profiles(result):
        yield Exhibit("district-profiles", district_profiles)
    if RATES.is_in(result):
        yield from matrix_exhibits(result)
        yield from pair_exhibits(result)
    yield from paper_exhibits(result)


def _borders(result: Result) -> list[Areas]:
    """Of the districts that lie on the city. The one that the answer names is set off."""
    table = district_blocks.profiles(result)
    table = table[table["windows"].ne(0).fillna(True)]
    named = table["district"][table["is_ranked"]] if len(table) > 1 else []
    if _is_led_by_rates(result):
        named = may_be_distinctive(result)["city"] if is_ordered(result, main_rates(result)) else []
    is_first = table["district"].isin(list(named)[:1])
    first, others = table[is_first], table[~is_first]
    return [
        Areas("Borders of the districts", others["geometry"], names=others["district"].tolist()),
        *(
            Areas(name, [shape], _SET_OFF, names=[name])
            for name, shape in first[["district", "geometry"]].to_numpy()
        ),
    ]


def _why_unusual(place: Any) -> str:
    district = "" if pd.isna(place.district) else f"In {place.district}. "
    if pd.isna(place.pattern):
        return district.strip()
    return f"{district}{capitalised(place.pattern)}. {capitalised(place.difference)}."


def _map(result: Result) -> Map:
    tiles, unusual = _tiles(result), _unusual_places(result)
    scale = Scale(round_ticks(tiles["unusualness"], 12), ("Usual for the city", "Unusual"))
    missing = "Fringe" if has_profiles(result) else "Nearly empty, or in no district"
    return Map(
        f"How unusual each part of {result.record.subject} is",
        result.labels,
        [
            ByValue("Unusualness", tiles["unusualness"], scale, missing),
            *pattern_shades(tiles),
            *access_shades(tiles) * has_reach(tiles),
        ],
        tiles.assign(city=tiles["district"].fillna(result.record.subject)).dropna(
            axis=1, how="all"
        ),
        areas=_borders(result),
        places=places.on_map(unusual, list(map(_why_unusual, unusual.itertuples()))),
        places_title="The most unusual places",
        caption="Thinly built tiles often stand out for that alone, so the list passes them over.",
    )


def _places_table(result: Result) -> Table:
    unusual = _unusual_places(result)
    columns = [
        Column("rank", "Number"),
        Column("place", "Place"),
        Column("district", "District"),
        *places.POSITION,
        Column("unusualness", "Unusualness"),
        Column("pattern", "Street pattern"),
        Column("difference", "Plainest difference"),
    ]
    return Table("The unusual places in figures", unusual, columns)


def page(result: Result) -> Page:
    profiles: list[Block] = []
    on_rates = notes_on_rates(result)
    pairs: list[Block] = [Text("They are too small or too few for that test.")]
    figures: list[Block] = [_places_table(result)]
    if has_profiles(result):
        profiles += [*district_blocks.charts(result), district_blocks.own_streets(result)]
        figures += district_blocks.tables(result)
    if RATES.is_in(result):
        explorer = district_blocks.explorer(result) if has_profiles(result) else PairExplorer()
        pairs = [Text(note.worded("page")) for note in on_rates]
        pairs += [pair_blocks.overview()] if len(result.labels) > 2 else []
        pairs += [explorer, *pair_blocks.models_blocks(result)]
        figures.append(pair_blocks.pair_tables())
    sections = [
        Section("Each district against its city", profiles),
        Section("Can the districts be told apart?", pairs),
        *[pair_blocks.rivals_section()] * RATES.is_in(result),
        Section("All the figures", figures, is_folded=True),
    ]
    unusualness = (
        "How far the layout of a tile's streets lies from that of the city's middling tile. "
        "0 is the same."
    )
    departure = (
        "How far a district's percentiles lie from the city's middle, on average over ten plain "
        "figures. It runs from 0 to 50."
    )
    terms = {"unusualness": unusualness, "departure": departure}
    return Page([_map(result)], sections, terms=terms, placed_notes=on_rates)


def methods(result: Result) -> Iterator[str]:
    yield method_of(
        result,
        "unusualness",
        "A tile's unusualness is the root mean square difference between its measures of shape "
        "and the median of the tiles that are not fringe, on a fixed scale. The places are the "
        "furthest such tiles that do not touch and, if any has, have 80% of their ground within "
        "100 m of a street. A district's profile is from discs of a tile's "
        "area that are centred in it: the shares of their patterns, and their median properties, "
        "each with its percentile among the city's discs. Profiles and places are not tested.",
    )
    if has_reach(DISTRICTS.of(result)):
        yield (
            f"{ACCESS_METHOD} The figures of a district's own streets are of the junctions inside "
            "it, with one on its border counted in part. Routes may leave it."
        )


def unusual_map(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """How far each tile's description lies from its city's median tile.

    Args:
        result: Of `within`. Fringe is grey, and the most unusual places are numbered.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.within("sample:liege")
        >>> sd.figures.unusual_map(result).savefig("unusual-map.pdf")
    """
    UNUSUAL_TILES.require(result)
    return map_figure(result, _map(result), ax=ax)


def district_profiles(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """Each district's percentile in each plain property, among the places of its city.

    Args:
        result: Of `within`. At most 50 districts are drawn, those that depart most from the city.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.within("sample:liege")
        >>> sd.figures.district_profiles(result).savefig("district-profiles.pdf")
    """
    DISTRICT_PROPERTIES.require(result)
    return chart_figure(district_blocks.charts(result)[1], ax=ax)


REPORT = Report(title, findings, summary, exhibits, page, methods=methods)
