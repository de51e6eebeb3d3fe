"""What changed in one city between dates?"""

from streetdiff.results.schema import OF_PAIRS, OUTLINE_COLUMNS, Schema

_METRES = "added_m removed_m before_m after_m"

CHANGE = Schema(
    "change",
    text="tile present",
    number=f"{OUTLINE_COLUMNS} distance {_METRES} left_out_m",
    whole="step",
    flag="compared",
    answer="map of change",
    geopackage="change.gpkg",
)
CHANGED_STREETS = Schema(
    "changed_streets",
    text="change tile highway name pattern",
    number="length_m",
    whole="step",
    shape="geometry",
    geopackage="change.gpkg",
)
STEPS = Schema("steps", text="before after", number=_METRES, whole="step tiles tiles_changed")
NEW_PATTERNS = Schema("new_patterns", text="pattern", number="added_m share", whole="step")

TABLES = (CHANGE, CHANGED_STREETS, STEPS, NEW_PATTERNS, *OF_PAIRS)
