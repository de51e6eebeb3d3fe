"""Results of earlier formats, in the shape of the present one. Nothing else knows of them.

An old result keeps its files and its public tables as they were saved, also when it is saved
again. So each step here goes by what a result lacks, and not by its format's number.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from streetdiff.arrays import Array
from streetdiff.cities.city import City, ground_of
from streetdiff.cities.standouts import highest_apart, numbered
from streetdiff.descriptions.properties import tile_properties
from streetdiff.inference.jobs import hits_of
from streetdiff.notes import as_note
from streetdiff.results.record import Record
from streetdiff.settings import Reading
from streetdiff.sources.places.nearest import place_names
from streetdiff.sources.raw import OPENSTREETMAP
from streetdiff.sources.tags.values import STANDARD
from streetdiff.tiles.grid import OUTLINE, block_side_km, blocks_of, centres_of

Tables: TypeAlias = dict[str, pd.DataFrame]

UNEXPORTED_TABLES = ("sketches",)  # format 1 had no networks, and kept these lines of a small area
# Only other cities give these, so they show that a result of format 2 drew on some.
_OF_OTHER_CITIES = {"atlas_values", "percentiles", "plan_matches", "match_streets", "targets"}
_MOST_PLACES = 5

_SHUFFLED = (
    "the saved p-values take no account of likeness between neighbours or within a country, so "
    "give the table again"
)
_FORMAT_1_UNUSUALNESS = (
    "A tile's unusualness is the distance of its description from the city's median tile. "
    "The places are the furthest tiles that do not touch, among those that lie in a "
    "district and have at least half the median number of junctions."
)
_FORMAT_2_JOINING = (
    "Each plan was joined to the network in place of the streets more than 20 m inside its site, "
    "and cleaned like the city. It was described in a window that is its site, and the same window "
    "was laid on a lattice over the built-up parts of the city."
)
_FORMAT_2_SCORE = (
    "How much a place looks like the targets, from 0 to 100. Their own places average 50. "
    "At 25 it is more like them than a quarter of their own places are, and counts as alike."
)
_FORMAT_2_SCORING = (
    "A disc was ranked among the targets' own discs twice: by its mean Gaussian kernel value with "
    "them, and by that value less the same with its own city. Its score is the percentile of its "
    "lower rank among theirs, and a tile has the mean of its discs. Each target weighs the same. "
    "Scores are not tested, and cannot be compared between studies."
)


def present_run(run: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a run.json of any format, with all that `Record.from_json` needs."""
    # Format 1 says how cities were read for the whole study, and not for each.
    reading = {option.name: run["settings"].get(option.name) for option in fields(Reading)}
    sources = {
        label: _present_facts({"reading": reading, **facts})
        for label, facts in run["sources"].items()
    }
    failures = {label: as_note(text).to_json() for label, text in run.get("failures", {}).items()}
    absent = {"note_data": _as_note_data(run["notes"]), "failure_data": failures}
    if _OF_OTHER_CITIES & set(run["tables"]):
        absent["other_kinds"] = [OPENSTREETMAP]
    return {**absent, **run, "sources": sources}


def _present_facts(facts: Mapping[str, Any]) -> dict[str, Any]:
    # Up to format 2, only an urban area left the countryside out. Format 1 has no `area_kind`.
    is_urban = facts.get("area_kind") == "urban" or facts["area"].startswith("the built-up")
    absent = {
        "keeps_countryside": not is_urban,
        "has_ground_rule": "all_tiles" in facts["reading"],
        "note_data": _as_note_data(facts["notes"]),
        "attribute_uses": [],
    }
    return {**absent, **facts}


def _as_note_data(texts: Iterable[str]) -> list[dict[str, Any]]:
    """Up to format 2, a note is only its text."""
    return [as_note(text).to_json() for text in texts]


def saved_reading(record: Record) -> dict[str, Any]:
    """The options of `Reading` that a saved study read its sources under."""
    reading = {option.name: record.options.get(option.name) for option in fields(Reading)}
    if "all_tiles" not in record.options:
        reading["all_tiles"] = all(facts.keeps_countryside for facts in record.sources.values())
    return reading


def earlier_methods(record: Record, tables: Mapping[str, pd.DataFrame]) -> dict[str, str]:
    """How a result's figures were made, by subject, where this release makes them otherwise."""
    methods = {}
    if "grids" not in record.options:  # format 1 had no closed form
        methods["folds"] = (
            f"{round(1 / (record.options['test_share'] or 0.2))} folds of spatial blocks"
        )
    if "unusual" in tables and "districts" not in tables:
        methods["unusualness"] = _FORMAT_1_UNUSUALNESS
    if "resemblance" in tables and "gap" not in tables["resemblance"]:
        methods |= {"score": _FORMAT_2_SCORE, "scoring": _FORMAT_2_SCORING}
    if "fit" in tables and "plan_checks" not in tables:
        methods["plan"] = _FORMAT_2_JOINING
    return methods


def present_tables(record: Record, saved: Mapping[str, pd.DataFrame]) -> Tables:
    """The tables with what follows from them, where an earlier format did not save that."""
    tables = dict(saved)
    if "block" not in tables["tiles"]:
        tables["tiles"] = _with_blocks_and_places(record, tables["tiles"])
    if "rates" in tables and "differs" not in tables["rates"]:
        tables["rates"] = _with_claims(record, tables["rates"], tables["cities"])
    if "change" in tables:
        # Format 1 compared every tile, and format 2 only whole ones. One step has no number.
        absent = {"compared": True, "left_out_m": 0.0, "step": 1}
        table = tables["change"]
        tables["change"] = table.assign(
            **{name: absent[name] for name in absent if name not in table}
        )
    if "unusual" in tables and "districts" not in tables:
        tables |= _districts_and_places(record, tables["unusual"], tables["tiles"])
    if "closest_tiles" in tables and "place" not in tables["closest_tiles"]:
        tables |= _located_matches(tables)
    return tables | _present_tests(record, tables)


def _present_tests(record: Record, tables: Tables) -> Tables:
    """Up to format 2, places were shuffled one by one, and their columns had no names."""
    found, labels = {}, list(record.sources)
    columns = tables.get("indicator_columns")
    if columns is None and "indicator_values" in tables:
        values = tables["indicator_values"].pivot(index="city", columns="indicator", values="value")
        columns = values.reindex(labels).reset_index(drop=True)
    if columns is not None and "name" not in columns:
        found["indicator_columns"] = columns.assign(name=labels)
    if "test_options" not in tables:
        for name in {"indicator_tests", "group_tests"} & tables.keys():
            found[name] = tables[name].assign(p=np.nan, p_corrected=np.nan, note=_SHUFFLED)
    return found


def _with_blocks_and_places(record: Record, tiles: pd.DataFrame) -> pd.DataFrame:
    centres, block = centres_of(tiles[OUTLINE].to_numpy(float)), np.zeros(len(tiles), np.int64)
    for label, rows in tiles.groupby("city").indices.items():
        facts = record.sources[label]
        side_km = block_side_km(len(rows), facts.tiling.tile_size, facts.precut)
        block[rows] = blocks_of([centres[rows]], side_km)[0]
    return tiles.assign(
        block=block, place=pd.array(place_names(centres) if len(tiles) else [], "str")
    )


def _with_claims(record: Record, rates: pd.DataFrame, cities: pd.DataFrame) -> pd.DataFrame:
    """Format 1 has only each pair's own interval as a test, and one model's yardsticks."""
    is_balanced = record.settings.evaluation.balanced
    yardstick = cities.set_index("city").reindex(columns=["yardstick"])["yardstick"]
    is_its_model = rates["model"] == record.yardstick_model
    return rates.assign(
        differs=rates["low"] > (0.5 if is_balanced else rates["majority_baseline"]),
        yardstick_a=rates["city_a"].map(yardstick).where(is_its_model),
        yardstick_b=rates["city_b"].map(yardstick).where(is_its_model),
    )


def _districts_and_places(record: Record, unusual: pd.DataFrame, tiles: pd.DataFrame) -> Tables:
    """Format 1 of `within` has no patterns, and knows its districts only by their tiles."""
    known = tiles.drop_duplicates("tile")[["tile", "city", "junctions"]]
    unusual = unusual.merge(known.rename(columns={"city": "district"}), "left", "tile")
    junctions = unusual.pop("junctions")
    unusual["is_passed_over"] = ~(junctions >= junctions.median() / 2)
    values = unusual["unusualness"].mask(unusual["is_passed_over"])
    centres = centres_of(unusual[OUTLINE].to_numpy(float))
    candidates = values.where(values > values.median()).to_numpy(float)
    rows = highest_apart(candidates, centres, record.options["tile_size"], _MOST_PLACES)
    borders = {
        name: ground_of(its[OUTLINE].to_numpy(float)).wkb
        for name, its in tiles.groupby("city", sort=False)
    }
    return {
        "unusual": unusual,
        "unusual_places": numbered(unusual.iloc[rows]).drop(columns=OUTLINE),
        "districts": pd.DataFrame({"district": list(borders), "geometry": list(borders.values())}),
    }


def _located_matches(tables: Tables) -> Tables:
    """Format 1 of `similar` names no places."""
    tiles = tables["tiles"].set_index(["city", "tile"])
    lon, lat = centres_of(tiles[OUTLINE].to_numpy(float)).T
    where = tiles[["place"]].assign(lon=lon, lat=lat)
    found = {"closest_tiles": tables["closest_tiles"].join(where, on=["city", "closest_tile"])}
    if (table := tables.get("neighbourhoods")) is not None:
        places = place_names(table[["lon", "lat"]].to_numpy(float))
        is_square = table["neighbourhood"].str.fullmatch(r"round [-\d.]+,[-\d.]+")
        names = table["neighbourhood"].mask(is_square, places)
        found["neighbourhoods"] = table.assign(place=places, neighbourhood=names)
    return found


def present_rows(table: pa.Table) -> pa.Table:
    """Rows of the streets or the scores. Format 1 has no classes, names or hits."""
    if "geometry" in table.column_names:
        for name in (name for name in STANDARD if name not in table.column_names):
            texts = pa.nulls(len(table), pa.dictionary(pa.int32(), pa.string()))
            table = table.add_column(table.num_columns - 1, name, texts)
    elif "score" in table.column_names and "hit" not in table.column_names:
        hits = hits_of(table["score"].to_numpy())
        table = table.append_column("hit", pa.array(hits, mask=np.isnan(hits)))
    return table


def present_city(city: City) -> City:
    """Up to format 2, a tile's angles were counted within other limits than a new one's."""
    if city.facts.has_ground_rule or not city.has_streets:
        return city
    return replace(city, table=city.table.assign(**tile_properties(city.tiles)))


def sketch_of(tables: Mapping[str, pd.DataFrame], label: str) -> Array:
    """The ends of any lines that stand in for a city's network, (lines, 4) in degrees."""
    sketches = tables.get("sketches", pd.DataFrame(columns=["city"]))
    return np.asarray(sketches[sketches["city"] == label].drop(columns="city"), float)
