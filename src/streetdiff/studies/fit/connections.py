"""How a plan changes connections: dead ends, blocks and detours, before and after."""

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm
from streetdiff.descriptions.properties import ACCESS
from streetdiff.network.access import Walks, median_detours
from streetdiff.network.container import Network
from streetdiff.studies.fit.joining import RIM_M, Joined
from streetdiff.studies.fit.site import Site, probes_in

_EDGE_M = 50  # junctions this near the site count with it
_RING_M, _GATES = 300, 32  # routes end at the junctions nearest to so many points round the site


def connections(site: Site, joined: Joined) -> pd.DataFrame:
    """A row per measure. NaN where there is nothing to measure, and inf where no route exists."""
    gates = _gates(site, joined.before)
    states = {"before": joined.before, "after": joined.after}
    table = pd.DataFrame({name: _measures(site, net, gates) for name, net in states.items()})
    return table.rename_axis("measure").reset_index()


def _gates(site: Site, network: Network) -> Array:
    """Existing junctions all round the site, (gates, 2), clear of what the plan changes."""
    junctions = site.plane.to_metres(network.junctions)
    is_clear = ~shapely.contains_xy(site.outline.buffer(2 * _EDGE_M), *junctions.T)
    junctions = junctions[is_clear & (network.street_count > 2)]
    ring = site.outline.buffer(_RING_M).boundary
    points = shapely.line_interpolate_point(ring, np.arange(_GATES) / _GATES, normalized=True)
    gap_m, nearest = KDTree(junctions).query(shapely.get_coordinates(points))
    gates: Array = junctions[np.unique(nearest[gap_m < 2 * _RING_M])]
    return gates


def _measures(site: Site, network: Network, gates: Array) -> dict[str, float]:
    junctions = site.plane.to_metres(network.junctions)
    is_near, is_inside = (
        shapely.contains_xy(site.outline.buffer(margin_m), *junctions.T)
        for margin_m in (_EDGE_M, -RIM_M)
    )
    found = {
        "junctions": float((network.street_count[is_near] > 2).sum()),
        "dead_ends": float((network.street_count[is_near] == 1).sum()),
        "block_size_ha": _block_size_ha(site, network),
    }
    walks = Walks(network)
    access = pd.DataFrame(vars(walks.access(np.flatnonzero(is_near))))
    found |= access[list(ACCESS)].mean().to_dict()
    if not len(gates):
        return found | {"detour_out": np.nan, "detour_across": np.nan}
    gate = KDTree(junctions).query(gates)[1]
    route_m, straight_m = walks.routes_m(gate), norm(junctions[gate, None] - junctions)
    trips = shapely.linestrings(np.stack(np.broadcast_arrays(gates[:, None], gates), axis=2))
    is_across = shapely.intersects(trips, site.outline.buffer(-RIM_M))

    is_trip = np.zeros((2, *route_m.shape), bool)
    is_trip[0, :, is_inside], is_trip[1][:, gate] = True, is_across
    out, across = (median_detours(route_m[None, one], straight_m[None, one])[0] for one in is_trip)
    return found | {"detour_out": out, "detour_across": across}


def _block_size_ha(site: Site, network: Network) -> float:
    """Half of the site lies in blocks of up to this size. NaN if no streets enclose that much."""
    lines = shapely.transform(network.paths.lines(), site.plane.to_metres)
    blocks = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
    probes = shapely.points(probes_in(site.outline, 400))
    probe, block = shapely.STRtree(blocks).query(probes, "intersects")
    size_ha = np.full(len(probes), np.inf)
    size_ha[probe] = shapely.area(blocks[block]) / 1e4
    median = _median(size_ha)
    return median if np.isfinite(median) else np.nan


def _median(values: Array) -> float:
    values = values[~np.isnan(values)]
    return float(np.sort(values)[len(values) // 2]) if len(values) else np.nan
