"""The arguments and options that several commands share, declared once."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from streetdiff.cli.parsing import Parameter
from streetdiff.models import MODULE_OF
from streetdiff.settings import AREAS, CLEANINGS, NETWORKS, PROTOCOLS


def _section(title: str, *options: Parameter) -> list[Parameter]:
    return [replace(option, section=title) for option in options]


def without(options: Iterable[Parameter], *names: str) -> list[Parameter]:
    """The options other than those of these names."""
    return [option for option in options if option.name not in names]


CITY_FORMS = "A place name, lat,lon, a file, sample:NAME or atlas:NAME"
CITY = Parameter(
    "city", "CITY", f"{CITY_FORMS}, with an optional LABEL= in front.", is_required=True
)
CITIES = replace(CITY, name="named", nargs="+", is_required=False)
RESULT = Parameter("folder", "DIR", "A result folder.", Path, is_required=True)

ATLAS = Parameter("atlas", "FILE", "Your own atlas, in place of the packaged one.", Path)
DISTRICT_COLUMN = Parameter("district_column", "NAME", "The column with the districts' names.")
QUIET = Parameter("quiet", "", "Show no progress, only warnings and the result.")

OUTPUT = _section(
    "Output",
    Parameter(
        "output", "DIR", "The result folder. Default: a new folder here.", Path, short_flag="-o"
    ),
    Parameter("no_report", "", "Write the tables only."),
    QUIET,
)
TABLE = _section(
    "Cities",
    Parameter("cities", "TABLE", "gawc30, atlas:gawc30, a CSV or xlsx table, or a result folder."),
)
REGIONS = _section(
    "Cities",
    Parameter("country", "CC", "Add the atlas's entries of this country.", is_repeatable=True),
    Parameter("continent", "NAME", "Or of this continent.", is_repeatable=True),
)
DRAWING = _section(
    "Cities",
    Parameter("streets", "", "Get the streets of the atlas's first matches, to draw them."),
)
STREETS = [
    *_section(
        "Cities",
        Parameter(
            "osm",
            "FILE",
            "Cut places from this extract instead of downloading.",
            Path,
            is_repeatable=True,
        ),
        ATLAS,
        Parameter("date", "YYYY-MM-DD", "Download the map of that day."),
    ),
    *_section(
        "Ground",
        Parameter("area", "KIND", f"The ground round a place: {', '.join(AREAS)}. Default: urban."),
        Parameter("size", "KM", "The side of the square round a centre. Default: 20.", float),
        Parameter(
            "boundary",
            "FILE",
            "Take the ground inside these polygons. FILE:LAYER names a layer.",
            Path,
        ),
        Parameter(
            "all_tiles", "", "Keep the countryside too, and the tiles that the data's edge cuts."
        ),
    ),
    *_section(
        "Streets",
        Parameter("network", "|".join(NETWORKS), "Which streets to take. Default: drive."),
        Parameter(
            "crs",
            "CRS",
            "The true coordinate system of a file, such as EPSG:32610, or lat,lon if swapped.",
        ),
        Parameter(
            "layer",
            "NAME",
            "The layer of a GIS file. Several are read together.",
            is_repeatable=True,
        ),
        Parameter("where", "SQL", "Keep the rows, edges or OpenStreetMap ways that match."),
        Parameter("direction_column", "NAME", "The column that says which streets are one-way."),
        Parameter(
            "attribute",
            "NAME",
            "A column or tag whose values join the description, such as highway.",
            is_repeatable=True,
        ),
        Parameter(
            "largest_component",
            "",
            "Take a city's indicators from its largest part, as OSMnx does.",
        ),
    ),
    *_section(
        "Tiles",
        Parameter("clean", "HOW", f"{', '.join(CLEANINGS)}. Default: merge."),
        Parameter("tile_size", "METRES", "The side of a tile. Default: 1000.", float),
        Parameter(
            "tile_column", "NAME", "The files are already cut, and this column names the tiles."
        ),
        Parameter("protocol", "NAME", f"{' or '.join(PROTOCOLS)}. Default: standard."),
    ),
]
JOBS = _section("Running", Parameter("jobs", "N", "Worker processes. Default: one per core.", int))
MODELS = [
    *_section(
        "Models",
        Parameter(
            "model", "NAME", f"{', '.join(MODULE_OF)}. Default: morphology.", is_repeatable=True
        ),
        Parameter("grids", "N", "Positions of the grid to average over. Default: 4.", int),
        Parameter("distance_only", "", "Give the distances, and fit no model."),
        Parameter("seed", "N", "Of folds, fits and resampling. Default: 0.", int),
        Parameter(
            "test_share",
            "SHARE",
            "Of the tiles, held out at a time. Default: 0.2, or one block.",
            float,
        ),
    ),
    *_section(
        "Neural models",
        Parameter("training", "joint|pair", "One model for all cities, or one per pair."),
        Parameter("recipe", "NAME", "How they start and train: conditioned or plain."),
        Parameter("layers", "N", "Default: 3.", int),
        Parameter("width", "N", "Default: 128.", int),
        Parameter("epochs", "N", "Default: 20.", int),
        Parameter(
            "learning_rate",
            "RATE",
            "Default: the recipe's own; 0.001 under the paper's protocol.",
            float,
        ),
        Parameter("device", "NAME", "Where they train: auto, cpu, cuda or mps."),
        Parameter("precision", "TYPE", "Of edgecnn: auto, float32 or bfloat16."),
    ),
    *_section("Running", Parameter("scheduler", "ADDRESS", "Train on this Dask cluster.")),
]
_TESTS = "Tests against your data"
_TABLE_AND_GROUPS = _section(
    _TESTS,
    Parameter("indicators", "FILE", "A table with a row per place. Its numbers are tested.", Path),
    Parameter("group", "COLUMN", "Test whether these groups' streets differ.", is_repeatable=True),
)
CLUSTER_BY = Parameter(
    "cluster_by",
    "COLUMN",
    "What counts as one witness: country (default), nearby, city or a column.",
)
EFFECTS = [
    *_TABLE_AND_GROUPS,
    *_section(
        _TESTS,
        Parameter("control", "COLUMN", "Allow for this column, or geography.", is_repeatable=True),
        CLUSTER_BY,
    ),
]
TESTS = [
    *EFFECTS,
    *_section(
        _TESTS,
        Parameter(
            "pairs", "FILE", "Two names and a value per row, to test against the distances.", Path
        ),
    ),
]
EQUITY = [
    *_section(
        _TESTS,
        Parameter("by", "COLUMN", "A figure of the districts, such as income.", is_repeatable=True),
        Parameter("weight", "COLUMN", "Their populations, by which fifths are counted."),
    ),
    *_TABLE_AND_GROUPS,
]
