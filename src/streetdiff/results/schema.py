"""The kinds of result, by the tables that each adds to the cities and their tiles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Tables:
    answers: Mapping[str, str]  # those that a save must not lose, with what a message calls each
    details: tuple[str, ...] = ()


_PATTERNS = Tables({}, ("patterns", "grains", "pattern_examples"))  # of every kind
_RATES = {"rates": "rates"}
# By the command that makes them, or the experiment. Each has a module of its name in report/kinds.
KINDS = {
    "describe": Tables({}, ("percentiles",)),
    "change": Tables(
        {"change": "map of change"} | _RATES, ("changed_streets", "steps", "new_patterns")
    ),
    "within": Tables(
        {"unusual": "map of unusual tiles"} | _RATES,
        ("unusual_places", "districts", "district_patterns", "district_properties"),
    ),
    "resemble": Tables(
        {"resemblance": "map of resemblance"},
        ("best_parts", "targets", "typical_places", "stability"),
    ),
    "similar": Tables({"ranking": "ranking"} | _RATES, ("closest_tiles",)),
    "compare": Tables(_RATES),
    "experiment": Tables({"experiment": "experiment"}, ("experiment_rates", "survival")),
    "replication": Tables(
        {"replication": "replication"} | _RATES,
        ("replication_pairs", "replication_cities", "replication_claims"),
    ),
    "fit": Tables(
        {"fit": "fit of plans"},
        ("plan_properties", "plan_connections", "plan_matches", "plan_shapes"),
    ),
}
_BY_OPTION = {
    "districts": Tables({"neighbourhoods": "closest neighbourhoods"}, ("district_tiles",)),
    "indicators": Tables({"indicator_tests": "indicator tests"}, ("indicator_values", "unmatched")),
    "group": Tables({"group_tests": "group tests"}, ("group_means",)),
}
# The tables with outlines, or with WKB in `geometry`. Each is a layer of its file, in this order.
GEOPACKAGE_OF = {
    "tiles": "tiles.gpkg",
    "change": "change.gpkg",
    "changed_streets": "change.gpkg",
    "unusual": "unusual.gpkg",
    "plan_shapes": "plans.gpkg",
    "districts": "districts.gpkg",
    "resemblance": "resemblance.gpkg",
    "typical_places": "resemblance.gpkg",
}


def layers_of(file: str) -> list[str]:
    """The tables that a GeoPackage may hold. Empty for any other file."""
    return [table for table, its_file in GEOPACKAGE_OF.items() if its_file == file]


def tables_of(command: str, options: Iterable[str]) -> list[str]:
    """The tables that a command will make, given these options."""
    kinds = [KINDS[command], _PATTERNS]
    kinds += [_BY_OPTION[option] for option in options if option in _BY_OPTION]
    return [table for kind in kinds for table in (*kind.answers, *kind.details)]


def answers_among(tables: Iterable[str]) -> list[str]:
    """What a message calls the answers among these tables."""
    kinds = (*KINDS.values(), *_BY_OPTION.values())
    called = {table: text for kind in kinds for table, text in kind.answers.items()}
    # Nearly every kind has rates, so they say least about what is at stake.
    ordered = sorted(called.keys() & set(tables), key=lambda table: (table in _RATES, table))
    return [called[table] for table in ordered]
