"""The keywords that the public functions share, declared for editors and type checkers.

`settings.py` has their defaults and checks. None always stands for the default.
"""

import datetime
import os
from collections.abc import Sequence
from typing import Literal, Protocol, TypeAlias, TypedDict

FilePath: TypeAlias = str | os.PathLike[str]

AreaName: TypeAlias = Literal["urban", "square", "admin"]
CleaningName: TypeAlias = Literal["none", "basic", "merge", "centerlines"]
DeviceName: TypeAlias = Literal["auto", "cpu", "cuda", "mps"]
ExperimentName: TypeAlias = Literal[
    "replication", "tune", "layers", "learning-curve", "features", "sensitivity"
]
InputsName: TypeAlias = Literal["coordinates", "constant", "degree", "turned"]
NetworkName: TypeAlias = Literal["drive", "walk", "bike", "all"]
PrecisionName: TypeAlias = Literal["auto", "float32", "bfloat16"]
ProtocolName: TypeAlias = Literal["standard", "paper"]
RecipeName: TypeAlias = Literal["conditioned", "plain"]
SplitName: TypeAlias = Literal["blocks", "random"]
TrainingName: TypeAlias = Literal["joint", "pair"]


class Polygons(Protocol):
    """A GeoDataFrame or a Shapely polygon. Models import this module, so it names neither."""

    @property
    def geom_type(self) -> object: ...


class CityOptions(TypedDict, total=False):
    """Which streets to take, and how to cut them into tiles."""

    area: AreaName | None
    """The ground round a place. Default: "urban"."""
    size: float | None
    """The side of the square round a centre, in km. Default: 20."""
    boundary: FilePath | Polygons | None
    """Take the ground inside these polygons. A Shapely polygon is in degrees."""
    all_tiles: bool | None
    """Keep the countryside too, and the tiles that the data's edge cuts. Default: False."""
    date: str | datetime.date | None
    """Download the map of that day, such as "2018-01-31"."""
    osm: FilePath | Sequence[FilePath] | None
    """Cut places from these extracts instead of downloading."""
    atlas: FilePath | None
    """Your own atlas, in place of the packaged one."""
    crs: str | int | None
    """The true coordinate system of a file, such as "EPSG:32610", or "lat,lon" if swapped."""
    layer: str | Sequence[str] | None
    """The layer of a GIS file, or several to read together."""
    where: str | None
    """Keep the streets that match this SQL condition."""
    network: NetworkName | None
    """Whose streets to take. Default: "drive"."""
    tile_column: str | None
    """The files are already cut, and this column names the tiles."""
    direction_column: str | None
    """The column of a GIS file that says which streets are one-way. Default: "oneway"."""
    attribute: str | Sequence[str] | None
    """Columns or tags whose values join the description, such as "highway"."""
    largest_component: bool | None
    """Take a city's indicators from its largest part, as OSMnx does. Default: False."""
    clean: CleaningName | None
    """How streets are cleaned before they are cut. Default: "merge"."""
    tile_size: float | None
    """The side of a tile, in metres. Default: 1000."""
    degrees: bool | None
    """Cut in degrees, where a tile size of 1000 stands for 0.01°. Default: False."""
    grid_offset: float | None
    """Move the grid to the north-east by this share of a tile. Default: 0."""
    protocol: ProtocolName | None
    """The set of defaults. Default: "standard"."""
    jobs: int | None
    """Worker processes. Default: one per core."""


class StudyOptions(CityOptions, total=False):
    """Also how tiles are held out, and how models are trained."""

    split: SplitName | None
    """Hold out blocks of neighbouring tiles, or single tiles at random. Default: "blocks"."""
    balanced: bool | None
    """Both cities weigh the same, however many tiles each has. Default: True."""
    training: TrainingName | None
    """One neural model for all cities, or one per pair. Default: "joint"."""
    test_share: float | None
    """The share of the tiles that is held out at a time. Default: 0.2."""
    all_folds: bool | None
    """A random split also tests every tile once. Default: False."""
    seed: int | None
    """Of the folds, the fits and resampling. No rate of morphology depends on it. Default: 0."""
    grids: int | None
    """Positions of the grid that windows are averaged over. Default: 4."""
    distance_only: bool | None
    """Give the distances, and fit no model. Default: False."""
    layers: int | None
    """Of a neural model. Default: 3."""
    width: int | None
    """Of a neural model's layers. Default: 128."""
    epochs: int | None
    """Of a neural model's training. Default: 20."""
    learning_rate: float | None
    """Default: the recipe's own; 0.001 under the paper's protocol."""
    recipe: RecipeName | None
    """How neural models start and train. Default: "conditioned"."""
    inputs: InputsName | None
    """What a neural model sees of each junction. Default: "coordinates"."""
    device: DeviceName | None
    """Where neural models train. Default: "auto"."""
    precision: PrecisionName | None
    """Of edgecnn. Default: "auto"."""
    rounds: int | None
    """Of the model wl. Default: the best of 1 to 5."""
    scheduler: str | None
    """Train on the Dask cluster at this address."""
