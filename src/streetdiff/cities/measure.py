"""The classic indicators of a city's area and of its tiles."""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.cities.facts import Measures
from streetdiff.geometry.earth import middle, offset_m
from streetdiff.network.container import Network
from streetdiff.network.indicators import fractal_dimension, indicators
from streetdiff.tiles.grid import sides_m

_CITY_BOXES_M = np.array([100, 200, 400, 800])
_TILE_BOXES = np.array([1, 2, 4, 8]) / 16  # as shares of a tile's side
_CITY_SAMPLE_M, _TILE_SAMPLE_M = 25, 20


def measure_area(network: Network) -> Measures:
    """Indicators, bearing counts and centre."""
    table, bearings = indicators(network, np.zeros(len(network.junctions), np.int64), 1)
    centre = middle(network.junctions)
    metres = offset_m(network.points_every(_CITY_SAMPLE_M)[0], centre)
    metres -= metres.min(axis=0, initial=0)
    table["fractal_dimension"] = fractal_dimension(
        metres, np.zeros(len(metres), np.int64), 1, _CITY_BOXES_M
    )
    values = table.astype(object).where(table.notna(), None).to_dict("records")[0]
    lon, lat = centre.round(6).tolist()
    return Measures(values, bearings[0].tolist(), lat, lon)


def measure_tiles(network: Network, tile: Array, outlines: Array) -> pd.DataFrame:
    """`tile` numbers each junction's tile, or is -1."""
    table, _ = indicators(network, tile, len(outlines))
    inner = np.equal(*tile[network.ends.T]) & (tile[network.ends[:, 0]] >= 0)
    points, segment = network.points_every(_TILE_SAMPLE_M)
    street = network.paths.segments()[1][segment]
    part = tile[network.ends[street, 0]][inner[street]]
    sides = np.maximum(sides_m(outlines), 1)
    unit = offset_m(points[inner[street]], outlines[part, :2]) / sides[part]
    dimension = fractal_dimension(unit.clip(0, 0.999), part, len(outlines), _TILE_BOXES)
    return table.assign(fractal_dimension=dimension)
