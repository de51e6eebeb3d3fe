"""How do the districts of one city differ?"""

from streetdiff.results.schema import (
    ACCESS_COLUMNS,
    DISTRICTS,
    OF_PAIRS,
    OUTLINE_COLUMNS,
    PROPERTY_COLUMNS,
    Schema,
)

UNUSUAL_TILES = Schema(
    "unusual",
    text="tile pattern grain place district",
    number=f"{OUTLINE_COLUMNS} unusualness {PROPERTY_COLUMNS} {ACCESS_COLUMNS}",
    flag="is_passed_over",
    answer="map of unusual tiles",
    geopackage="unusual.gpkg",
)
UNUSUAL_PLACES = Schema(
    "unusual_places",
    text="tile pattern grain place district property",
    number="unusualness lat lon value city_value percentile",
    whole="rank",
)
DISTRICT_PATTERNS = Schema("district_patterns", text="district pattern", number="share city_share")
DISTRICT_PROPERTIES = Schema(
    "district_properties", text="district property", number="value city_value percentile"
)

TABLES = (
    UNUSUAL_TILES,
    UNUSUAL_PLACES,
    DISTRICTS,
    DISTRICT_PATTERNS,
    DISTRICT_PROPERTIES,
    *OF_PAIRS,
)
