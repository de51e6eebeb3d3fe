"""Which cities are most like one city?"""

from streetdiff.results.schema import OF_PAIRS, Schema, match_tiles

RANKING = Schema(
    "ranking",
    text="city country key",
    number="rate low high common_ground distance distance_low distance_high lat lon "
    "distance_percentile nearest_percentile",
    whole="rank tiles rank_low rank_high",
    flag="tied_with_first near_yardstick shares_streets",
    answer="ranking",
)
CLOSEST_TILES = Schema(
    "closest_tiles",
    text="tile city closest_tile country place",
    number="distance lat lon",
    whole="rank",
)
NEIGHBOURHOODS = Schema(
    "neighbourhoods",
    text="district city neighbourhood country place",
    number="lat lon distance_not_a_rate",
    whole="rank tiles",
    answer="closest neighbourhoods",
    option="districts",
)
DISTRICT_TILES = Schema(
    "district_tiles", text="district tile", is_exported=False, option="districts"
)
TRAITS = Schema("traits", text="district city trait", number="value percentile atlas_median")
MATCH_TILES = match_tiles(text="district own_tile")
MATCH_STREETS = Schema(
    "match_streets", text="district tile city highway", shape="geometry", is_exported=False
)

TABLES = (
    RANKING,
    CLOSEST_TILES,
    NEIGHBOURHOODS,
    TRAITS,
    DISTRICT_TILES,
    MATCH_TILES,
    MATCH_STREETS,
    *OF_PAIRS,
)
