"""Cut a network into tiles.

A tile is an undirected simple graph of straight streets: the largest connected part of the streets
with both ends in its square. A junction on a border keeps the street count that it had in the whole
network.
"""

from dataclasses import dataclass

import numpy as np

from streetdiff.arrays import Array, components, group_argmin, offsets_of
from streetdiff.geometry.earth import offset_m
from streetdiff.network.container import Network
from streetdiff.network.lineage import distinct_links
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.grid import centres_of, sides_m

LEAST_STREETS = 10
LEAST_AMONG_LARGE_BLOCKS = 4  # the sides of one city block


@dataclass(frozen=True)
class Cut:
    tiles: Tiles
    points: Array  # (junctions, 2) the tiles' junctions in degrees
    kept: Array  # (candidates,) whether a candidate has enough streets to be a tile


def cut(
    network: Network,
    candidate: Array,
    outlines: Array,
    *,
    square: bool = True,
    least_streets: int = LEAST_STREETS,
) -> Cut:
    """The largest component of each candidate tile. `candidate` is by junction, or -1."""
    by_position = np.lexsort((*network.junctions.T, candidate))
    number = np.argsort(by_position)
    points, tile = network.junctions[by_position], candidate[by_position]
    links, _ = distinct_links(number[network.ends])
    links = links[
        (links[:, 0] != links[:, 1]) & np.equal(*tile[links.T]) & (tile[links[:, 0]] >= 0)
    ]

    component = components(len(points), links)
    streets = np.bincount(component[links[:, 0]], minlength=len(points))[component]
    largest = group_argmin(tile, -streets)
    largest = largest[streets[largest] >= least_streets]
    kept = np.isin(np.arange(len(outlines)), tile[largest])
    used = np.isin(component, component[largest])

    links = (np.cumsum(used) - 1)[links[used[links[:, 0]]]]
    tile = (np.cumsum(kept) - 1)[tile[used]]
    radius_m = sides_m(outlines[kept]).min(axis=1) / 2 if square else np.full(kept.sum(), np.inf)
    street_count = network.street_count[by_position][used]
    return Cut(
        pack(points[used], street_count, links, tile, outlines[kept], radius_m), points[used], kept
    )


def pack(
    points: Array, street_count: Array, links: Array, tile: Array, outlines: Array, radius_m: Array
) -> Tiles:
    """Tiles from junctions and links that are both sorted by tile."""
    junction_offsets = offsets_of(np.bincount(tile, minlength=len(outlines)))
    street_tile = tile[links[:, 0]]
    return Tiles(
        offset_m(points, centres_of(outlines)[tile]).astype(np.float32),
        street_count.astype(np.int16),
        (links - junction_offsets[street_tile, None]).astype(np.int32),
        junction_offsets,
        offsets_of(np.bincount(street_tile, minlength=len(outlines))),
        radius_m,
    )
