"""The classic indicators, as OSMnx defines them, for a whole network or for parts of it.

These are computed before cleaning, and equal OSMnx 2.1's within 1e-6.

- `k_avg`, `edge_length_avg`: over directed edges; empty for a source without directions.
- `streets_per_node_avg`, `street_length_avg`, `circuity_avg`: over undirected streets.
- `share_2_or_fewer`, `share_3_way`, `share_4_way`, `share_5_or_more`: of junctions, by street
  count.
- `orientation_entropy`: H, in nats, over 36 bins centred on 0°, 10°, ...
- `orientation_order`: 1 - ((H - ln 4) / (ln 36 - ln 4))².
- `fractal_dimension`: by box counting, with boxes of 100 to 800 m for a city, and of 1/16 to 1/2 of
  the side for a tile.

The first nine are the paper's. For cosine and Spearman, each is scaled from the lowest city to the
highest, or the lengths would decide everything.

Where figures can differ from OSMnx's:

- streetdiff keeps both sides of a river, as with `retain_all=True`. `--largest-component` gives
  OSMnx's default.
- A graph with footways is filtered and simplified again, unless you pass `--network all`.
- Lines and GMNS tables are simplified afresh, so a GeoPackage exported from OSMnx loses the nodes
  that have only two streets left.
- A two-way street's bearing depends, by the convergence of meridians, on the end that it is taken
  from. For a file not sorted by id, OSMnx may take the other end, which can move the entropy in its
  fourth decimal.
"""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, group_mean, group_sum, ratio, starts_of_runs
from streetdiff.geometry.earth import bearing_deg
from streetdiff.network.container import Network

NINE = (
    *("k_avg", "edge_length_avg", "streets_per_node_avg", "street_length_avg", "circuity_avg"),
    *("share_2_or_fewer", "share_3_way", "share_4_way", "share_5_or_more"),
)
BEARING_BINS = 36


def indicators(network: Network, part: Array, size: int) -> tuple[pd.DataFrame, Array]:
    """A row for each part, and its bearing counts (parts, 36).

    `part` numbers each junction's part, or is -1. A street counts where both its ends lie.
    """
    network, part = network.within(part >= 0), part[part >= 0]
    inner = np.equal(*part[network.ends.T])
    street_part, ends = part[network.ends[inner, 0]], network.ends[inner]
    length_m, count = network.length_m[inner], network.street_count

    def total(values: Array | None) -> Array:
        return group_sum(street_part, values, size)

    edges = (
        np.full(len(ends), np.nan)
        if network.directions is None
        else network.directions[inner].sum(axis=1)
    )
    junctions = group_sum(part, None, size)
    bearings = _bearing_counts(network.junctions, _as_osmnx_runs(network)[inner], street_part, size)
    shares = (count <= 2, count == 3, count == 4, count >= 5)
    nine = [
        ratio(2 * total(edges), junctions) * (np.nan if network.directions is None else 1),
        ratio(total(edges * length_m), total(edges)),
        group_mean(part, count, size),
        ratio(total(length_m), total(None)),
        ratio(total(length_m), total(network.straight_m[inner])),
        *(group_mean(part, share, size) for share in shares),
    ]
    entropy = orientation_entropy(bearings)
    columns = {
        **dict(zip(NINE, nine, strict=True)),
        "orientation_entropy": entropy,
        "orientation_order": 1 - ((entropy - np.log(4)) / np.log(BEARING_BINS / 4)) ** 2,
        "junctions": junctions.astype(np.int64),
        "streets": total(None).astype(np.int64),
        "street_km": total(length_m) / 1000,
    }
    return pd.DataFrame(columns), bearings


def _as_osmnx_runs(network: Network) -> Array:
    """Each street's ends, in the order from which OSMnx takes its bearing.

    Meridians converge, so the order can tip a bearing into the next bin.
    """
    ends, directions = network.ends, network.directions
    if directions is None:
        return np.sort(ends)
    is_back = np.where(directions.all(axis=1), ends[:, 0] < ends[:, 1], directions[:, 1])
    return np.where(is_back[:, None], ends[:, ::-1], ends)


def _bearing_counts(junctions: Array, ends: Array, part: Array, size: int) -> Array:
    """Both directions of each street, in bins centred on 0, 10, ... degrees."""
    has_bearing = ends[:, 0] != ends[:, 1]
    bearing = bearing_deg(*junctions[ends[has_bearing].T])
    bins = np.floor(np.concatenate([bearing, bearing + 180]) / 10 + 0.5).astype(int) % BEARING_BINS
    cell = np.tile(part[has_bearing], 2) * BEARING_BINS + bins
    return np.bincount(cell, minlength=size * BEARING_BINS).reshape(size, BEARING_BINS)


def orientation_entropy(bearings: Array) -> Array:
    """H = -sum(p ln p) over the bins. Boeing (2019), "Urban spatial order"."""
    share = ratio(bearings, bearings.sum(axis=-1, keepdims=True))
    entropy: Array = -(share * np.log(np.where(share > 0, share, 1))).sum(axis=-1)
    return entropy


def fractal_dimension(metres: Array, part: Array, size: int, sides_m: Array) -> Array:
    """Minus the slope of log(boxes that hold a point) on log(box side), for each part.

    Each side is twice the one before. The points are measured from their part's own corner.
    """
    column, row = np.floor(metres / sides_m[0]).astype(np.int64).T
    boxes = part << 40 | column << 20 | row
    counts = []
    for _ in sides_m:
        boxes = np.sort(boxes)
        boxes = boxes[starts_of_runs(boxes)]
        counts.append(np.bincount(boxes >> 40, minlength=size))
        column, row = boxes >> 20 & 0xFFFFF, boxes & 0xFFFFF
        boxes = boxes >> 40 << 40 | column // 2 << 20 | row // 2
    logs = np.log(np.where(np.array(counts) > 0, counts, np.nan))
    spread = np.log(sides_m) - np.log(sides_m).mean()
    slope: Array = spread @ logs / (spread @ spread)
    return -slope
