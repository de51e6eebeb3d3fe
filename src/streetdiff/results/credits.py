"""Whose data a result holds, for its pages and for the files that are passed on without them."""

from collections.abc import Collection

from streetdiff.results.record import Record
from streetdiff.sources.licences import GEONAMES_CREDIT, street_credits
from streetdiff.sources.raw import OPENSTREETMAP

# Only an atlas gives these, so they show that an earlier format, which does not say so, used one.
_FROM_AN_ATLAS = {"atlas_values", "percentiles", "plan_matches", "match_streets"}


def credits_of(record: Record, tables: Collection[str]) -> list[str]:
    """A sentence or two each for the cities' streets, for any atlas, and for the place names."""
    own = street_credits(facts.kind for facts in record.sources.values())
    of_atlas = record.atlas_kinds or [OPENSTREETMAP] * bool(_FROM_AN_ATLAS & set(tables))
    credits = [f"Map data {credit}" if credit.startswith("©") else credit for credit in own]
    if of_atlas:
        credits.append(f"The atlas of other cities: {' '.join(street_credits(of_atlas))}")
    return [*credits, GEONAMES_CREDIT]
