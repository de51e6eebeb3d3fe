"""The credit that each kind of data asks for."""

from collections.abc import Iterable

from streetdiff.sources.raw import OPENSTREETMAP
from streetdiff.sources.tags import overture

_ODBL = "under the Open Database License 1.0 (ODbL, https://opendatacommons.org/licenses/odbl/1-0/)"
_OPENSTREETMAP = "© OpenStreetMap contributors (https://www.openstreetmap.org/copyright)"
GEONAMES_CREDIT = (
    "Place names are from GeoNames (https://www.geonames.org), under CC BY 4.0 "
    "(https://creativecommons.org/licenses/by/4.0/)."
)


def street_credits(kinds: Iterable[str]) -> list[str]:
    """Sentences that credit streets of these kinds, as `RawStreets.kind` names them."""
    present = set(kinds)
    credits = []
    if overture.KIND in present:
        credits.append(f"{_OPENSTREETMAP} and the Overture Maps Foundation, {_ODBL}.")
    elif OPENSTREETMAP in present:
        credits.append(f"{_OPENSTREETMAP}, {_ODBL}.")
    if present - {OPENSTREETMAP, overture.KIND}:
        credits.append("Streets not marked as OpenStreetMap's keep the licence of their source.")
    return credits
