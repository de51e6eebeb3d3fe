"""The report of `within`: one city's districts against the city, and against each other."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from streetdiff.patterns.rules import FRINGE
from streetdiff.report import pair_blocks, pair_findings, places
from streetdiff.report.blocks import Block, Exhibit, Page, PairExplorer, Report, Section, Text
from streetdiff.report.colours import Scale, round_ticks
from streetdiff.report.exhibits import (
    chart_figure,
    classic_exhibits,
    map_figure,
    matrix_exhibits,
    pair_exhibits,
)
from streetdiff.report.maps import Areas, ByValue, Map
from streetdiff.report.pairs import notes_on_rates
from streetdiff.report.pattern_blocks import pattern_shades
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import capitalised
from streetdiff.results.result import Result, method_of
from streetdiff.results.schema import RATES
from streetdiff.studies.within import (
    DISTRICT_PROPERTIES,
    DISTRICTS,
    UNUSUAL_PLACES,
    UNUSUAL_TILES,
    district_blocks,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_NAMED_ON_MAP = 60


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
    return places.with_outlines(UNUSUAL_PLACES.of(result), UNUSUAL_TILES.of(result))


def findings(result: Result) -> Iterator[str]:
    city, unusual = result.record.subject, _unusual_places(result)
    if unusual.empty:
        yield f"{city} has too few built-up tiles to name an unusual place."
    for top in unusual.head(1).itertuples():
        district = "" if pd.isna(top.district) else f", in the district {top.district}"
        why = ""
        if has_profiles(result):
            why = f" Its plainest difference is in {district_blocks.against_city(top, 'tile')}."
        where = places.located(top.place, city)
        yield f"The most unusual built-up place in {city} lies {where}{district}.{why}"
        yield "Every city has a most unusual place, and unusual is not bad."
    if has_profiles(result):
        yield from district_blocks.findings(result)
    if RATES.is_in(result):
        if len(result.labels) > 2:
            yield f"{len(result.labels):,} districts were large enough to be compared in pairs."
        yield from pair_findings.agreement_sentences(result)
        yield from pair_findings.of_matrix(result, "district")


def summary(result: Result) -> Iterator[Table]:
    if has_profiles(result):
        yield district_blocks.overview(result).without("tiles")
    yield _places_table(result).without("unusualness")
    yield from pair_blocks.pair_summary(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("unusual", unusual_map)
    if has_profiles(result):
        yield Exhibit("district-profiles", district_profiles)
    if RATES.is_in(result):
        yield from matrix_exhibits(result)
        yield from pair_exhibits(result)
    yield from classic_exhibits(result)


def _borders(result: Result) -> Areas:
    """Of the districts that lie on the city."""
    table = DISTRICTS.of(result)
    table = table[table["windows"].ne(0).fillna(True)]
    names = table["district"].tolist() if len(table) <= _MOST_NAMED_ON_MAP else None
    return Areas("Borders of the districts", table["geometry"], names=names)


def _why_unusual(place: Any) -> str:
    district = "" if pd.isna(place.district) else f"In {place.district}. "
    if pd.isna(place.pattern):
        return district.strip()
    reason = capitalised(district_blocks.against_city(place, "tile"))
    return f"{district}{capitalised(place.pattern)}. {reason}."


def _map(result: Result) -> Map:
    tiles, unusual = _tiles(result), _unusual_places(result)
    scale = Scale(round_ticks(tiles["unusualness"], 12), ("Usual for the city", "Unusual"))
    missing = "Fringe" if has_profiles(result) else "Nearly empty, or in no district"
    return Map(
        f"How unusual each part of {result.record.subject} is",
        result.labels,
        [ByValue("Unusualness", tiles["unusualness"], scale, missing), *pattern_shades(tiles)],
        tiles.assign(city=tiles["district"].fillna(result.record.subject)).dropna(
            axis=1, how="all"
        ),
        areas=[_borders(result)],
        places=places.on_map(unusual, list(map(_why_unusual, unusual.itertuples()))),
        places_title="The most unusual places",
        caption="Thinly built tiles often stand out for that alone, so the list passes them over.",
    )


def _places_table(result: Result) -> Table:
    unusual = _unusual_places(result)
    unusual = unusual.assign(difference=district_blocks.in_short(unusual))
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
        profiles += district_blocks.charts(result)
        figures += district_blocks.tables(result)
    if RATES.is_in(result):
        pairs = [Text(note.worded("page"), True) for note in on_rates]
        pairs += [pair_blocks.overview()] if len(result.labels) > 2 else []
        pairs += [PairExplorer(), *pair_blocks.models_blocks(result)]
        figures.append(pair_blocks.pair_tables())
    sections = [
        Section("Each district against its city", profiles),
        Section("Can the districts be told apart?", pairs),
        Section("All the figures", figures, is_folded=True),
    ]
    unusualness = (
        "How far the layout of a tile's streets lies from that of the city's middling tile. "
        "0 is the same."
    )
    return Page([_map(result)], sections, terms={"unusualness": unusualness}, placed_notes=on_rates)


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


def unusual_map(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """How far each tile's description lies from its city's median tile.

    Args:
        result: Of `within`. Fringe is grey, and the most unusual places are numbered.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Example:
        >>> result = sd.within("sample:liege")
        >>> sd.figures.unusual_map(result).savefig("unusual-map.pdf")
    """
    UNUSUAL_TILES.require(result)
    return map_figure(result, _map(result), ax=ax)


def district_profiles(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """Each district's percentile in each plain property, among the places of its city.

    Args:
        result: Of `within`. At most 40 districts are drawn, those with the most junctions.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Example:
        >>> result = sd.within("sample:liege")
        >>> sd.figures.district_profiles(result).savefig("district-profiles.pdf")
    """
    DISTRICT_PROPERTIES.require(result)
    return chart_figure(district_blocks.charts(result)[1], ax=ax)


REPORT = Report(title, findings, summary, exhibits, page, methods=methods)
