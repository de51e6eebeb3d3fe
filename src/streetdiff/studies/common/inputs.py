"""The forms in which the public functions take cities and districts."""

from collections.abc import Iterable, Mapping
from typing import Protocol, TypeAlias

import geopandas as gpd
import pandas as pd

from streetdiff.cities.city import City
from streetdiff.keywords import FilePath
from streetdiff.results.result import Result


class Graph(Protocol):
    """A NetworkX graph, as OSMnx makes them."""

    def is_multigraph(self) -> bool: ...


CityLike: TypeAlias = (
    FilePath  # also a place name, "lat,lon", "sample:NAME" or "atlas:NAME"
    | tuple[float, float]  # latitude and longitude
    | City
    | Graph
    | gpd.GeoDataFrame
    | gpd.GeoSeries
    | tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]  # OSMnx's nodes and edges
)
CitiesLike: TypeAlias = (
    CityLike  # also "gawc30", "atlas:gawc30", or the path of a table or of a result folder
    | Mapping[str, CityLike]  # by label
    | Iterable[CityLike | Mapping[str, CityLike] | Result]
    | pd.DataFrame
    | Result
)
DistrictsLike: TypeAlias = FilePath | gpd.GeoDataFrame
