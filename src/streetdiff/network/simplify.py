"""From raw streets to a network, with the junctions and streets that OSMnx would give."""

from dataclasses import replace

import numpy as np

from streetdiff.arrays import Array, group_mean, group_sum, offsets_of, owner_of
from streetdiff.geometry.earth import great_circle_m
from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network, lengths_m
from streetdiff.network.lineage import distinct_links, trace
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.raw import GraphFacts, RawStreets


def simplify(raw: RawStreets) -> Network:
    """Keep the points where streets branch, end, or change between one-way and two-way.

    Boeing (2025), "Topological graph simplification solutions to the street intersection
    miscount problem". A ready-made graph keeps its own nodes.
    """
    if raw.graph is not None:
        return _from_graph(raw.paths, raw.directions, raw.graph, raw.attributes)
    points = raw.paths.points
    segments, path = raw.paths.segments()
    if not raw.keep_repeats:
        has_length = segments[:, 0] != segments[:, 1]
        segments, path = segments.compress(has_length, axis=0), path[has_length]
    directions = np.ones((len(raw.paths), 2)) if raw.directions is None else raw.directions
    directions = directions.take(path, axis=0)
    links, link = distinct_links(segments)
    edges = _edge_counts(link, directions, segments[:, 0] > segments[:, 1], len(links))
    if not raw.keep_repeats:
        edges = edges.clip(max=1)

    is_inner = _is_inner(links, edges, len(points))
    if raw.tile is not None:  # whoever cut the tiles has chosen their junctions
        is_inner[raw.paths.ends] = False
    streets, first, chain = trace(points, links, is_inner)
    link_m = great_circle_m(*points.take(links.T, axis=0)) / np.bincount(link)  # shared by repeats
    attributes = raw.attributes.blend(path, chain[link], link_m[link], len(streets))
    edges = np.column_stack([edges.ravel()[first], edges.ravel()[first ^ 1]])
    has_bends = np.diff(streets.offsets) > 2
    edges[has_bends] = edges[has_bends].clip(max=1)
    street, street_directions = _streets_of(edges)
    network = Network.of_streets(
        streets.take(street),
        None if raw.directions is None else street_directions,
        attributes.take(street),
    )
    counts = _street_counts(network.ends, street_directions, len(network.street_count))
    return replace(network, street_count=counts)


def _edge_counts(group: Array, directions: Array, is_reversed: Array, size: int) -> Array:
    way = 2 * group + is_reversed
    counts = group_sum(way, directions[:, 0], 2 * size) + group_sum(
        way ^ 1, directions[:, 1], 2 * size
    )
    return counts.reshape(size, 2).astype(np.int64)


def _is_inner(links: Array, edges: Array, size: int) -> Array:
    leaving = group_sum(links.ravel(), edges.ravel(), size)
    arriving = group_sum(links.ravel(), edges[:, ::-1].ravel(), size)
    is_inner: Array = (np.bincount(links.ravel(), minlength=size) == 2) & (leaving * arriving > 0)
    is_inner &= np.isin(leaving + arriving, (2, 4))
    is_inner[links[links[:, 0] == links[:, 1], 0]] = False
    return is_inner


def _streets_of(edges: Array) -> tuple[Array, Array]:
    """Pair off the edges forward and back along each line: each street's line, and directions."""
    offsets = offsets_of(edges.max(axis=1, initial=0))
    line = owner_of(offsets)
    return line, (np.arange(len(line)) - offsets[line])[:, None] < edges[line]


def _street_counts(ends: Array, directions: Array, size: int) -> Array:
    """As OSMnx counts: opposite edges between two junctions are one street; loops count once."""
    pairs, pair = distinct_links(ends)
    streets = _edge_counts(pair, directions, ends[:, 0] > ends[:, 1], len(pairs)).max(
        axis=1, initial=0
    )
    streets[pairs[:, 0] == pairs[:, 1]] = 1
    return group_sum(pairs.ravel(), np.repeat(streets, 2), size).astype(np.int64)


def _from_graph(
    paths: Paths, directions: Array | None, facts: GraphFacts, attributes: Attributes
) -> Network:
    length_m = np.where(np.isnan(facts.length_m), lengths_m(paths), facts.length_m)
    on_globe_m = great_circle_m(*paths.points[paths.ends.T])
    straight_m = np.where(np.isnan(facts.straight_m), on_globe_m, facts.straight_m)
    if directions is not None:
        line, sample, is_reversed = _same_lines(paths)
        edges = _edge_counts(
            line, directions, is_reversed != is_reversed[sample][line], len(sample)
        )
        street, directions = _streets_of(edges)
        attributes = attributes.blend(
            np.arange(len(line)), line, np.ones(len(line)), len(sample)
        ).take(street)
        length_m = group_mean(line, length_m, len(sample))[street]
        paths, straight_m = paths.take(sample[street]), straight_m[sample[street]]
    two_way = np.ones((len(paths), 2), bool)
    counted = _street_counts(
        paths.ends, two_way if directions is None else directions, len(facts.street_count)
    )
    street_count = np.where(np.isnan(facts.street_count), counted, facts.street_count)
    return Network(
        paths, street_count.astype(np.int64), length_m, straight_m, directions, attributes
    )


def _same_lines(paths: Paths) -> tuple[Array, Array, Array]:
    """Each path's line, one path of each line, and whether a path runs from its higher end."""
    ends = paths.ends
    next_to_ends = paths.point_index[
        np.column_stack([paths.offsets[:-1] + 1, paths.offsets[1:] - 2])
    ]
    is_loop = ends[:, 0] == ends[:, 1]
    is_reversed = np.where(is_loop, np.diff(next_to_ends)[:, 0], np.diff(ends)[:, 0]) < 0
    point_sum = np.add.reduceat(paths.point_index, paths.offsets[:-1])
    traits = np.column_stack([np.sort(ends), np.sort(next_to_ends), point_sum])
    _, sample, line = np.unique(traits, axis=0, return_index=True, return_inverse=True)
    return line, sample, is_reversed
