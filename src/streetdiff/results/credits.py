"""Whose data a result holds, for its pages and for the files that are passed on without them."""

from collections.abc import Collection

from streetdiff.results.record import Record
from streetdiff.sources.licences import GEONAMES_CREDIT, street_credits
from streetdiff.sources.raw import OPENSTREETMAP

# Only other cities give these, so they show that a result of an earlier format drew on some.
_OF_OTHER_CITIES = {"atlas_values", "percentiles", "plan_matches", "match_streets", "targets"}


def credits_of(record: Record, tables: Collection[str]) -> list[str]:
    """A line each for the cities' streets, for any atlas or targets, and for the place names."""
    own = street_credits(facts.kind for facts in record.sources.values())
    others = record.other_kinds or [OPENSTREETMAP] * bool(_OF_OTHER_CITIES & set(tables))
    credits = [f"Map data {credit}" if credit.startswith("©") else credit for credit in own]
    if others:
        credits.append(f"The atlas and other cities: {' '.join(street_credits(others))}")
    return [*credits, GEONAMES_CREDIT]
