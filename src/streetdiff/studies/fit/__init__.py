"""How would a proposed layout fit its place?"""

from streetdiff.results.schema import Schema, match_tiles

PLANS = Schema(
    "fit",
    text="plan pattern grain pattern_surroundings grain_surroundings place",
    number="percentile_surroundings percentile_city pattern_share pattern_share_surroundings "
    "detour unlikeness_surroundings unlikeness_surroundings_today unlikeness_city "
    "unlikeness_city_today area_ha ground_ha street_km replaced_km cut_off_km lat lon",
    whole="connection_rank likeness_rank site "
    "places_surroundings places_city separate_places_surroundings separate_places_city "
    "surroundings_m joins",
    flag="has_outline is_unmatched",
    answer="fit of plans",
)
PLAN_CHECKS = Schema(
    "plan_checks", text="plan check bound limit_from", number="value limit today", flag="passes"
)
PLAN_LINKS = Schema(
    "plan_links",
    text="plan",
    number="length_m detour_before detour_after reach_km_before reach_km_after",
    whole="rank",
)
PLAN_PROPERTIES = Schema(
    "plan_properties",
    text="plan property",
    number="value surroundings surroundings_low surroundings_high whole_city "
    "percentile_surroundings percentile_city",
)
PLAN_CONNECTIONS = Schema("plan_connections", text="plan measure", number="before after")
PLAN_MATCHES = Schema(
    "plan_matches", text="plan among city country place", number="lat lon distance", whole="rank"
)
PLAN_SHAPES = Schema(
    "plan_shapes", text="plan part among", whole="rank", shape="geometry", geopackage="plans.gpkg"
)
MATCH_TILES = match_tiles(text="plan", whole="rank")

TABLES = (
    PLANS,
    PLAN_CHECKS,
    PLAN_LINKS,
    PLAN_PROPERTIES,
    PLAN_CONNECTIONS,
    PLAN_MATCHES,
    PLAN_SHAPES,
    MATCH_TILES,
)
