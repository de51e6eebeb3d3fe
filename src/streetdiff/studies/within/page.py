"""The report of `within`: one city's districts against the city, and against each other."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import shapely

from streetdiff.cities.city import OUTLINE, ground_of
from streetdiff.patterns.rules import FRINGE
from streetdiff.patterns.standouts import highest_apart
from streetdiff.report import pair_blocks, pair_findings, places
from streetdiff.report.blocks import Block, Page, PairExplorer, Section, Text
from streetdiff.report.colours import Scale, round_ticks
from streetdiff.report.exhibits import Exhibit, classic_exhibits, matrix_exhibits, pair_exhibits
from streetdiff.report.maps import Areas, ByValue, Map
from streetdiff.report.outline import Kind
from streetdiff.report.pairs import notes_on_rates
from streetdiff.report.pattern_blocks import pattern_shades
from streetdiff.report.rate_tables import agreement_table, rates_table
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, capitalised
from streetdiff.results.result import Result
from streetdiff.studies.within import district_blocks
from streetdiff.tiles.grid import centres_of

_MOST_NAMED_ON_MAP = 60


def title(result: Result) -> str:
    return f"The districts of {result.record.subject}"


def has_rates(result: Result) -> bool:
    """Small districts have profiles, but too few tiles for rates."""
    return "rates" in result.tables


def has_profiles(result: Result) -> bool:
    """False for a result of format 1."""
    return "districts" in result.tables


def _tiles(result: Result) -> pd.DataFrame:
    """Every tile of the city with its `district`, and no `unusualness` where it is nearly empty."""
    tiles = result.tables["unusual"]
    if has_profiles(result):
        return tiles.assign(unusualness=tiles["unusualness"].where(tiles["pattern"] != FRINGE))
    # Format 1 has no patterns, and junctions only for the tiles of its districts.
    known = result.tables["tiles"].drop_duplicates("tile")[["tile", "city", "junctions"]]
    tiles = tiles.merge(known.rename(columns={"city": "district"}), "left", "tile")
    is_built_up = tiles["junctions"] >= tiles["junctions"].median() / 2
    return tiles.assign(unusualness=tiles["unusualness"].where(is_built_up))


def _unusual_places(result: Result) -> pd.DataFrame:
    tiles = _tiles(result)
    if has_profiles(result):
        return places.with_outlines(result.tables["unusual_places"], tiles)
    values, size_m = tiles["unusualness"], result.record.options["tile_size"]
    candidates = values.where(values > values.median()).to_numpy(float)
    centres = centres_of(tiles[OUTLINE].to_numpy(float))
    rows = highest_apart(candidates, centres, size_m, places.MOST_PLACES)
    return places.numbered(tiles.iloc[rows])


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
    if has_rates(result):
        if len(result.labels) > 2:
            yield f"{len(result.labels):,} districts were large enough to be compared in pairs."
        yield from pair_blocks.agreement_sentences(result)
        yield from pair_findings.of_matrix(result, "district")


def tables(result: Result) -> dict[str, pd.DataFrame]:
    found = {}
    if has_profiles(result):
        unusual = result.tables["unusual_places"].fillna({"district": MISSING})
        columns = ["rank", "place", "district", "lat", "lon", "pattern"]
        found["Each district against its city"] = district_blocks.summary(result)
        found["The most unusual places, without fringe"] = unusual[columns].assign(
            **{"plainest difference": district_blocks.in_short(unusual)}
        )
    return found | rates_table(result) | agreement_table(result) if has_rates(result) else found


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("unusual", "files", "", "unusual_map")
    if has_profiles(result):
        yield Exhibit("district-profiles", "files", "", "district_profiles")
    if has_rates(result):
        yield from matrix_exhibits(result)
        yield from pair_exhibits(result)
    yield from classic_exhibits(result)


def _borders(result: Result) -> Areas:
    """Of the districts that lie on the city. Format 1 has only their tiles."""
    if has_profiles(result):
        table = result.tables["districts"].query("windows > 0")
        names, shapes = table["district"].tolist(), shapely.from_wkb(table["geometry"])
    else:
        names = result.labels
        shapes = [ground_of(result.rows_of("tiles", name)[OUTLINE].to_numpy()) for name in names]
    is_legible = len(names) <= _MOST_NAMED_ON_MAP
    return Areas("Borders of the districts", shapes, names=names if is_legible else None)


def _why_unusual(place: Any) -> str:
    district = "" if pd.isna(place.district) else f"In {place.district}. "
    if not hasattr(place, "pattern"):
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
        tiles.assign(city=tiles["district"].fillna(result.record.subject)),
        areas=[_borders(result)],
        places=places.on_map(unusual, list(map(_why_unusual, unusual.itertuples()))),
        places_title="The most unusual places",
        caption="Thinly built tiles often stand out for that alone, so the list passes them over.",
    )


def _places_table(result: Result) -> Table:
    unusual = _unusual_places(result)
    if has_profiles(result):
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
        profiles, figures = district_blocks.charts(result), figures + district_blocks.tables(result)
    if has_rates(result):
        pairs = [Text(note.worded("page"), True) for note in on_rates]
        pairs += [pair_blocks.overview()] if len(result.labels) > 2 else []
        pairs += [PairExplorer(), *pair_blocks.models_blocks(result)]
        figures += [pair_blocks.pairs_table(), pair_blocks.cities_table()]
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
    if not has_profiles(result):
        yield (
            "A tile's unusualness is the distance of its description from the city's median tile. "
            "The places are the furthest tiles that do not touch, among those that lie in a "
            "district and have at least half the median number of junctions."
        )
        return
    yield (
        "A tile's unusualness is the root mean square difference between its measures of shape "
        "and the median of the tiles that are not fringe, on a fixed scale. The places are the "
        "furthest such tiles that do not touch and, if any has, have 80% of their ground within "
        "100 m of a street. A district's profile is from discs of a tile's "
        "area that are centred in it: the shares of their patterns, and their median properties, "
        "each with its percentile among the city's discs. Profiles and places are not tested."
    )


KIND = Kind(title, findings, tables, exhibits, is_trained=has_rates, page=page, methods=methods)
