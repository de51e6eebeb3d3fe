"""How well a site is connected, by measures that apply alike to today, a plan and any place.

`plan_connections.csv` has the scorecard's figures and these, before and after:

- `junctions`, `dead_ends`: on the site or within 50 m of it.
- `block_size_ha`: half of the site lies in blocks of up to this size. Empty if streets do not
  enclose that much.
- `detour_out`: the median of route over straight line, from the site's junctions to up to 32
  junctions about 300 m outside it. Infinite if most have no route.
- `detour_across`: the same between those outer junctions, where the straight line crosses the site.
"""

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components, norm
from streetdiff.geometry.earth import Plane
from streetdiff.network.access import median_detours, street_graph
from streetdiff.network.clean import cleaned_chains, is_fragment
from streetdiff.network.merge import SHORT_STREET_M
from streetdiff.studies.fit.routes import Walked
from streetdiff.studies.fit.site import RIM_M, probes_in
from streetdiff.studies.fit.site_windows import SHIFTS_M
from streetdiff.studies.fit.streets import ORDINARY, Streets

_CLEANED_ROUND_M = 150
_EDGE_M = 50  # junctions this near the site count with it
_RING_M, _GATES = 300, 32  # routes end at the junctions nearest to so many points round the site
_BLOCK_MARGINS_M = (150, 600, np.inf)  # wider ones are tried until the site is enclosed
_NARROWEST_BLOCK_M = 25  # a narrower one is a median
_OF_THE_BLOCK, _OF_THE_SITE = 1 / 2, 1 / 3  # a block counts if so much of either is shared


def cleaned_round(
    streets: Streets, ground: shapely.Geometry, cleaning: str, plane: Plane
) -> Streets:
    """The streets on and beside the site that can be walked, cleaned like the city's."""
    near = streets.on_foot.around(ground, _CLEANED_ROUND_M)
    if not len(near):
        return near
    paths = cleaned_chains(near.paths, cleaning, plane).paths
    paths = paths.take(~is_fragment(paths))
    ends = np.unique(paths.ends)
    # Cleaning moves the exits, but all lie beyond the margin.
    beyond = ~shapely.contains_xy(
        ground.envelope.buffer(_CLEANED_ROUND_M / 2), *paths.points[ends].T
    )
    gap_m = KDTree(near.paths.points[near.is_exit]).query(paths.points[ends])[0]
    exits = paths.points[ends[beyond & (gap_m < 2 * SHORT_STREET_M)]]
    return Streets(paths, np.full(len(paths), ORDINARY), np.zeros(len(paths), bool), exits)


def site_measures(
    streets: Streets, cleaned: Streets, ground: shapely.Geometry, walked: Walked | None
) -> dict[str, float]:
    """The scorecard's six, and the counts and the size of block that go with them.

    Args:
        streets: Those round the site, as far as routes may go.
        cleaned: Those on and beside it that can be walked, cleaned like the city's.
        ground: The site.
        walked: Its trips along the streets, if any can be walked.
    """
    ends = np.flatnonzero(cleaned.degree)
    at, degree = cleaned.paths.points[ends], cleaned.degree[ends]
    shapely.prepare(ground)
    on_site = shapely.contains_xy(ground, *(at[:, None] + SHIFTS_M).T).mean(axis=0)
    is_beside = shapely.contains_xy(ground.buffer(_EDGE_M), *at.T)
    return {
        "junctions": float((is_beside & (degree > 2)).sum()),
        "dead_ends": float((is_beside & (degree == 1) & ~cleaned.is_exit[ends]).sum()),
        **_blocks(streets.on_foot, ground),
        "cul_de_sac_m": _longest_cul_de_sac_m(cleaned, ground),
        "ways_in": float(len(ways_in(streets, ground))),
        "junctions_per_km2": float(on_site @ (degree > 2) / (ground.area / 1e6)),
        "detour": walked.detour if walked else np.nan,
        "reach_km": walked.reach_km if walked else np.nan,
    }


def ways_in(streets: Streets, ground: shapely.Geometry) -> Array:
    """(points, 2) where the site's streets meet others that lead somewhere.

    The site's are those that a plan adds, and those over 20 m inside it. Points within 30 m of
    each other are one.
    """
    is_inside = streets.is_new | (
        streets.touches(ground.buffer(-RIM_M - 1)) & (streets.kind == ORDINARY)
    )
    ends = np.unique(streets.ends[is_inside])
    points = streets.paths.points[ends[streets.leads_somewhere(~is_inside)[ends]]]
    close = KDTree(points).query_pairs(SHORT_STREET_M, output_type="ndarray")
    found: Array = points[np.unique(components(len(points), close), return_index=True)[1]]
    return found


def _longest_cul_de_sac_m(streets: Streets, ground: shapely.Geometry) -> float:
    """From a dead end on the site to the nearest street that leads on in two directions."""
    points, ends, size = streets.paths.points, streets.ends, len(streets.paths.points)
    tips = np.flatnonzero((streets.degree == 1) & ~streets.is_exit)
    tips = tips[shapely.dwithin(ground, shapely.points(points[tips]), RIM_M / 2)]
    if not len(tips):
        return 0.0
    through = ends
    while (is_tip := (np.bincount(through.ravel(), minlength=size) == 1) & ~streets.is_exit).any():
        through = through[~is_tip[through].any(axis=1)]
    if not len(sources := np.union1d(through, np.flatnonzero(streets.is_exit))):
        return np.inf
    graph = street_graph(ends, streets.length_m, size)
    return float(dijkstra(graph, indices=sources, min_only=True)[tips].max())


def _blocks(streets: Streets, ground: shapely.Geometry) -> dict[str, float]:
    """The size that half the site's ground lies in blocks of, and the longest side of a block.

    A block's side is that of the least rectangle round it, so a cul-de-sac does not shorten it. A
    block counts if half of it is on the site, or a third of the site is in it. Ground that no
    streets enclose is one endless block.
    """
    probes = shapely.points(probes_in(ground, 400))
    for margin_m in _BLOCK_MARGINS_M:
        is_near = streets.is_near(ground, margin_m)
        lines = shapely.multilinestrings(streets.paths.take(is_near).lines())
        blocks = shapely.get_parts(shapely.polygonize([shapely.node(lines)]))
        probe, block = shapely.STRtree(blocks).query(probes, "intersects")
        open_share = 1 - len(np.unique(probe)) / len(probes)
        if open_share < _OF_THE_SITE:
            break
    size_ha = np.full(len(probes), np.inf)
    size_ha[probe] = shapely.area(blocks[block]) / 1e4
    median_ha = np.sort(size_ha)[len(size_ha) // 2]

    used, counts = np.unique(block, return_counts=True)
    blocks, area_m2 = blocks[used], shapely.area(blocks[used])
    shared_m2 = counts / len(probes) * ground.area
    corners = shapely.get_coordinates(shapely.oriented_envelope(blocks)).reshape(-1, 5, 2)
    side_m = norm(np.diff(corners, axis=1)).max(axis=1, initial=0)
    is_counted = (shared_m2 >= _OF_THE_BLOCK * area_m2) | (shared_m2 >= _OF_THE_SITE * ground.area)
    side_m = side_m[is_counted & (area_m2 > _NARROWEST_BLOCK_M * side_m)]
    longest_m = side_m.max() if len(side_m) else np.nan
    return {
        "block_size_ha": float(median_ha) if np.isfinite(median_ha) else np.nan,
        "block_side_m": np.inf if open_share >= _OF_THE_SITE else float(longest_m),
    }


def gates_of(streets: Streets, ground: shapely.Geometry) -> Array:
    """Existing junctions all round the site, (gates, 2), clear of what a plan changes."""
    junctions = streets.paths.points[streets.degree > 2]
    junctions = junctions[~shapely.contains_xy(ground.buffer(2 * _EDGE_M), *junctions.T)]
    ring = ground.buffer(_RING_M).boundary
    points = shapely.line_interpolate_point(ring, np.arange(_GATES) / _GATES, normalized=True)
    gap_m, nearest = KDTree(junctions).query(shapely.get_coordinates(points))
    gates: Array = junctions[np.unique(nearest[gap_m < 2 * _RING_M])]
    return gates


def long_detours(streets: Streets, ground: shapely.Geometry, gates: Array) -> dict[str, float]:
    """From the site's junctions to the gates, and between the gates across the site."""
    if not len(gates):
        return {"detour_out": np.nan, "detour_across": np.nan}
    used, ends = np.unique(streets.ends, return_inverse=True)
    junctions, core = streets.paths.points[used], ground.buffer(-RIM_M)
    gate = KDTree(junctions, balanced_tree=False).query(gates)[1]
    graph = street_graph(ends.reshape(-1, 2), streets.length_m, len(used))
    route_m = dijkstra(graph, indices=gate)
    shapely.prepare(core)
    inside = np.flatnonzero(shapely.contains_xy(core, *junctions.T) & (streets.degree[used] != 2))
    trips = shapely.linestrings(np.stack(np.broadcast_arrays(gates[:, None], gates), axis=2))
    found = {}
    for name, goals, is_trip in (
        ("detour_out", inside, True),
        ("detour_across", gate, shapely.intersects(core, trips)),
    ):
        straight_m = norm(gates[:, None] - junctions[goals]) * is_trip
        found[name] = float(
            median_detours(route_m[:, goals].reshape(1, -1), straight_m.reshape(1, -1))[0]
        )
    return found
