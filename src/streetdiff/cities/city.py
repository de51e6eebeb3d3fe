"""A `City`: its tiles, and what is known of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, take_rows, under_prefix
from streetdiff.cache import pack_json, unpack_json
from streetdiff.cities.facts import Facts
from streetdiff.descriptions.survey import Survey
from streetdiff.network.container import Network
from streetdiff.network.lineage import attributes_between
from streetdiff.network.packed import PackedNetworks
from streetdiff.settings import Tiling
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.request import Request
from streetdiff.tiles.container import AbsentTiles, Tiles
from streetdiff.tiles.grid import OUTLINE, block_side_km, blocks_of, centres_of


@dataclass(frozen=True, eq=False)
class City:
    """A city cut into tiles, as `load` gives it. Every function takes one in place of a source.

    A city that was read from its source has everything. One whose tiles came cut has only those,
    so it lacks `has_windows`. An entry of an atlas has no `network` as mapped and, in an atlas of
    figures, lacks `has_streets`.

    Attributes:
        label: What results call it.
        tiles: The graphs that models see. Without `has_streets`, they can only be counted.
        table: A row per tile: its name, outline, indicators and properties.
        facts: Where it came from, and how it was read.

    Examples:
        >>> city = sd.load("sample:auckland")
        >>> city.label, len(city.tiles) == len(city.table)
        ('Auckland', True)
    """

    label: str
    tiles: Tiles
    points: Array  # (junctions, 2) the tiles' junctions in degrees
    table: pd.DataFrame  # a row per tile: its name, outline, indicators and properties
    left_out: Array  # (n, 4) outlines of the tiles that have streets but are not used
    facts: Facts
    # None where only its tiles were saved. A city without streets may have them for its maps.
    networks: PackedNetworks | None = None
    request: Request | None = None  # with it, the city can be cut again
    # By tile, its `place` and the measures of its pattern. Empty where they were not taken with it.
    surveyed: dict[str, Array] = field(default_factory=dict)
    # (tiles, grids, columns) as `windows_of` gives them, where they stand in for the streets.
    windows: Array | None = None

    def __repr__(self) -> str:
        return f"<City {self.label!r}: {len(self.tiles):,} tiles, {self.facts.area}>"

    @property
    def has_streets(self) -> bool:
        """False for an entry of an atlas that holds only figures, as the packaged one does."""
        return self.windows is None

    @property
    def has_windows(self) -> bool:
        """False for a city that has only separate tiles, with no network round them."""
        return not self.has_streets or (self.networks is not None and not self.facts.precut)

    @cached_property
    def network(self) -> Network | None:
        """The streets of the whole area, before cleaning.

        None for an entry of an atlas, and for a city that was saved with only its tiles.
        """
        return None if self.networks is None else self.networks.mapped()

    def street_attributes(self) -> Attributes:
        """The attributes of the tiles' streets, in the order of `tiles.edges`.

        A city without streets has none, and nor has one that was saved with only its tiles.

        Returns:
            An array by name, with a value per street.

        Examples:
            >>> attributes = city.street_attributes()
        """
        if self.networks is None or not self.has_streets:
            return Attributes()
        return attributes_between(cleaned_network(self), self.points[self.tiles.edges])

    @cached_property
    def outlines(self) -> Array:
        """(tiles, 4) each tile's west, south, east and north, in degrees."""
        outlines: Array = self.table[OUTLINE].to_numpy(float)
        return outlines

    @property
    def centres(self) -> Array:
        """(tiles, 2) each tile's longitude and latitude."""
        return centres_of(self.outlines)

    @property
    def given_outlines(self) -> Array:
        """(n, 4) as `outlines`, and then those of the tiles with streets that were left out."""
        return np.vstack([self.outlines, self.left_out])

    @property
    def given_centres(self) -> Array:
        """(n, 2) the centres of `given_outlines`."""
        return centres_of(self.given_outlines)

    @property
    def block_km(self) -> float:
        """The side of its blocks of tiles. A part of a city has that of the whole."""
        facts = self.facts
        return facts.block_km or block_side_km(
            len(self.tiles), facts.tiling.tile_size, facts.precut
        )

    @cached_property
    def block(self) -> Array:
        """(tiles,) a number for each tile's block, the square of tiles that is held out with it."""
        return blocks_of([self.centres], self.block_km)[0]

    @property
    def tiling(self) -> Tiling:
        """How it was cleaned and cut."""
        return self.facts.tiling

    @property
    def indicators(self) -> pd.Series:
        """The classic indicators of the whole city, by name."""
        return pd.Series(self.facts.indicators, name=self.label, dtype=float)

    def to_geopandas(self) -> gpd.GeoDataFrame:
        """The tiles, for a map.

        Returns:
            A polygon per tile, with its indicators.

        Examples:
            >>> city.to_geopandas().crs.to_epsg()
            4326
        """
        return with_outlines(self.table)

    def take(self, rows: Array) -> Self:
        """Only these tiles. The facts and the network stay those of the whole.

        Args:
            rows: The tiles' numbers, from 0.

        Returns:
            A copy, which cannot be cut again.

        Examples:
            >>> len(city.take(np.arange(20)).tiles)
            20
        """
        points, windows = self.points, self.windows
        if windows is None:
            points = points[take_rows(self.tiles.junction_offsets, rows)[0]]
        table = self.table.iloc[rows].reset_index(drop=True)
        part = self.with_facts(block_km=self.block_km)
        return replace(
            part,
            tiles=self.tiles[rows],
            points=points,
            table=table,
            request=None,
            surveyed={name: values[rows] for name, values in self.surveyed.items()},
            windows=None if windows is None else windows[rows],
        )

    def with_facts(self, **facts: Any) -> Self:
        """The same city, with some facts replaced.

        Args:
            **facts: New values for fields of `facts`.

        Returns:
            A copy.

        Examples:
            >>> city.with_facts(area="the isthmus").facts.area
            'the isthmus'
        """
        return replace(self, facts=replace(self.facts, **facts))


def city_of_figures(
    label: str,
    table: pd.DataFrame,
    left_out: Array,
    facts: Facts,
    surveyed: dict[str, Array],
    windows: Array,
) -> City:
    """A city without streets. The arguments are its fields."""
    tiles, points = AbsentTiles(len(table)), np.zeros((0, 2))
    return City(label, tiles, points, table, left_out, facts, surveyed=surveyed, windows=windows)


def cleaned_network(city: City) -> Network:
    """The cleaned streets of a city that has its networks, with a margin round its area."""
    assert city.networks is not None
    return _unpacked(city.networks)


@lru_cache(maxsize=1)  # the districts of a city share its networks
def _unpacked(networks: PackedNetworks) -> Network:
    return networks.cleaned()


def survey_of(city: City) -> Survey:
    """Lays windows over a city that has its networks."""
    assert city.networks is not None
    return Survey(cleaned_network(city), city.networks.edge())


def on_less_ground(city: City, is_used: Array) -> City:
    """The city with only the marked tiles, in blocks of their own. The others are left out."""
    part = city.take(np.flatnonzero(is_used)).with_facts(block_km=None)
    return replace(part, left_out=np.vstack([city.left_out, city.outlines[~is_used]]))


def ground_of(outlines: Array) -> shapely.Geometry:
    """These tiles as one shape, in degrees."""
    return shapely.union_all(shapely.buffer(shapely.box(*outlines.T), 1e-4, join_style="mitre"))


def with_outlines(table: pd.DataFrame) -> gpd.GeoDataFrame:
    """A table of tiles with a polygon in place of its four outline columns."""
    polygons = shapely.box(*table[OUTLINE].to_numpy(float).T)
    return gpd.GeoDataFrame(table.drop(columns=OUTLINE), geometry=polygons, crs=4326)


def pack_city(city: City) -> dict[str, Array]:
    """A city as named arrays, for the cache."""
    assert city.networks is not None
    return {
        "points": city.points,
        "left_out": city.left_out,
        "facts": pack_json(city.facts.to_json()),
        "networks": np.frombuffer(city.networks.content, np.uint8),
        **{f"tiles.{name}": array for name, array in vars(city.tiles).items()},
        **{f"table.{name}": np.array(column.tolist()) for name, column in city.table.items()},
        **{f"surveyed.{name}": values for name, values in city.surveyed.items()},
    }


def unpack_city(label: str, arrays: dict[str, Array]) -> City:
    """The city that `pack_city` took apart."""
    return City(
        label,
        Tiles(**under_prefix("tiles.", arrays)),
        arrays["points"],
        pd.DataFrame(under_prefix("table.", arrays)).astype({"tile": str}),
        arrays["left_out"],
        Facts.from_json(unpack_json(arrays["facts"])),
        PackedNetworks(arrays["networks"].tobytes()),
        surveyed=under_prefix("surveyed.", arrays),
    )
