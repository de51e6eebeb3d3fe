"""The largest input that streetdiff accepts. docs/inputs.md lists the same figures."""

CITIES = 1_000
DISTRICTS = 5_000  # of one city, in `within`
ATLAS_ENTRIES = 20_000
ATLAS_MEMBER_BYTES = 200_000_000  # of one part of an atlas file, unpacked
TILES_PER_CITY = 20_000
AREA_SIDE_KM = 200
DOWNLOAD_AREA_KM2 = 5_000
FILE_EXTENT_KM = 1_000
STREET_POINTS = 10_000_000
DRAWING_SHAPES = 2_000_000  # in a DXF file, with its blocks in place
UNPACKED_BYTES = 2_000_000_000
OSM_PACKING = 100
UPLOAD_BYTES = 2_000_000_000  # of one file that is dropped on the app
TABLE_BYTES = 50_000_000
NEAR_STRETCHES = 120  # of line, on average, round each point where near lines are sought
