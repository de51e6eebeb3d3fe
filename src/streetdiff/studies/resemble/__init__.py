"""Which parts of one city look like some other cities?"""

from streetdiff.results.schema import OUTLINE_COLUMNS, Schema, match_tiles

_PLACE, _SCORES = "tile pattern grain place", "score score_low score_high leaning gap"

RESEMBLANCE = Schema(
    "resemblance",
    text=_PLACE,
    number=f"{OUTLINE_COLUMNS} {_SCORES}",
    flag="looks_alike",
    answer="map of resemblance",
    geopackage="resemblance.gpkg",
)
BEST_PARTS = Schema(
    "best_parts", text=_PLACE, number=f"{_SCORES} lat lon", whole="rank", flag="looks_alike"
)
TARGETS = Schema(
    "targets",
    text="target country area kind date source",
    number="own_score lat lon",
    whole="tiles fringe_tiles",
)
TYPICAL_PLACES = Schema(
    "typical_places",
    text=f"target {_PLACE}",
    number=f"{OUTLINE_COLUMNS} score",
    shape="geometry",
    geopackage="resemblance.gpkg",
)
STABILITY = Schema(
    "stability", number="correlation", whole="grids tiles_scored tiles_alike tiles_alike_throughout"
)
MATCH_TILES = match_tiles()

TABLES = (RESEMBLANCE, BEST_PARTS, TARGETS, TYPICAL_PLACES, STABILITY, MATCH_TILES)
