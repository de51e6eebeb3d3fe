"""The options that several commands share, declared once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from streetdiff.models import MODULE_OF
from streetdiff.notes import Option
from streetdiff.settings import AREAS, CLEANINGS, NETWORKS, PROTOCOLS

Command = Callable[..., None]
Group = dict[str, Any]


def _group(panel: str, **options: tuple[Any, str, str]) -> Group:
    """Each option is its type, what stands for its value, and its help."""
    found = {}
    for name, (kind, value, text) in options.items():
        flags = [Option(name).flag, *(["-o"] if name == "output" else [])]
        option = typer.Option(
            *flags, metavar=value or " ", help=text, rich_help_panel=panel, show_default=False
        )
        found[name] = Annotated[kind | None, option]
    return found


OUTPUT = _group(
    "Output",
    output=(Path, "DIR", "The result folder. Default: a new folder here."),
    no_report=(bool, "", "Write the tables only."),
    quiet=(bool, "", "Show no progress, only warnings and the result."),
)
TABLE = _group(
    "Cities",
    cities=(str, "TABLE", "gawc30, atlas:gawc30, a CSV or xlsx table, or a result folder."),
)
REGIONS = _group(
    "Cities",
    country=(list[str], "CC", "Add the atlas's entries of this country. Repeatable."),
    continent=(list[str], "NAME", "Or of this continent. Repeatable."),
)
DRAWING = _group(
    "Cities",
    streets=(bool, "", "Get the streets of the atlas's first matches, to draw them."),
)
STREETS = _group(
    "Cities",
    osm=(list[Path], "FILE", "Cut places from this extract instead of downloading. Repeatable."),
    atlas=(Path, "FILE", "Your own atlas, in place of the packaged one."),
    area=(str, "|".join(AREAS), "The ground round a place. Default: urban."),
    size=(float, "KM", "The side of the square round a centre. Default: 20."),
    boundary=(Path, "FILE", "Take the ground inside these polygons. FILE:LAYER names a layer."),
    all_tiles=(bool, "", "Keep the countryside too, and the tiles that the data's edge cuts."),
    date=(str, "YYYY-MM-DD", "Download the map of that day."),
    network=(str, "|".join(NETWORKS), "Default: drive."),
    crs=(
        str,
        "CRS",
        "The true coordinate system of a file, such as EPSG:32610, or lat,lon if swapped.",
    ),
    layer=(list[str], "NAME", "The layer of a GIS file. Repeat it to read several together."),
    where=(str, "SQL", "Keep the rows, edges or OpenStreetMap ways that match."),
    direction_column=(str, "NAME", "The column that says which streets are one-way."),
    attribute=(
        list[str],
        "NAME",
        "A column or tag whose values join the description, such as highway. Repeatable.",
    ),
    largest_component=(bool, "", "Take a city's indicators from its largest part, as OSMnx does."),
) | _group(
    "Tiles",
    clean=(str, "HOW", f"{', '.join(CLEANINGS)}. Default: merge."),
    tile_size=(float, "METRES", "Default: 1000."),
    tile_column=(str, "NAME", "The files are already cut, and this column names the tiles."),
    protocol=(str, "|".join(PROTOCOLS), "Default: standard."),
)
JOBS = _group("Running", jobs=(int, "N", "Worker processes. Default: one per core."))
MODELS = _group(
    "Models",
    model=(
        list[str],
        "NAME",
        f"{', '.join(MODULE_OF)}. Default: morphology. Repeatable.",
    ),
    grids=(int, "N", "Positions of the grid to average over. Default: 4."),
    distance_only=(bool, "", "Give the distances, and fit no model."),
    seed=(int, "N", "Of folds, fits and resampling. Default: 0."),
    test_share=(
        float,
        "SHARE",
        "Of the tiles, held out at a time. Default: 0.2, or one block.",
    ),
    training=(str, "joint|pair", "One neural model for all cities, or one per pair."),
    recipe=(str, "conditioned|plain", "How neural models start and train."),
    layers=(int, "N", "Default: 3."),
    width=(int, "N", "Default: 128."),
    epochs=(int, "N", "Default: 20."),
    learning_rate=(float, "RATE", "Default: the recipe's own; 0.001 under the paper's protocol."),
) | _group(
    "Running",
    device=(str, "auto|cpu|cuda|mps", "Where neural models train."),
    precision=(str, "TYPE", "Of edgecnn: auto, float32 or bfloat16."),
    scheduler=(str, "ADDRESS", "Train on this Dask cluster."),
)
TESTS = _group(
    "Tests against your data",
    indicators=(Path, "FILE", "A table with a row per place, to test the rates against."),
    group=(list[str], "COLUMN", "Compare rates within and between these groups. Repeatable."),
)


def with_options(*groups: Group) -> Callable[[Command], Command]:
    """Show Typer these options in place of the command's **options."""

    def extend(command: Command) -> Command:
        *declared, _ = inspect.signature(command).parameters.values()
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for group in groups
            for name, kind in group.items()
        ]
        command.__signature__ = inspect.Signature([*declared, *shared])  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in (*declared, *shared)}
        return command

    return extend
