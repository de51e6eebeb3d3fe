"""Streets from an OSMnx or NetworkX graph, or from its GraphML."""

import warnings
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from streetdiff.arrays import Array, norm
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources import filters
from streetdiff.sources.crs import parse_crs
from streetdiff.sources.edges import parse_lines, paths_of_edges
from streetdiff.sources.lines import OWN_LINES
from streetdiff.sources.raw import OPENSTREETMAP, GraphFacts, RawStreets


def read_graphml(path: Path, reading: Reading) -> RawStreets:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # NetworkX remarks on keys without a type
            graph = nx.read_graphml(path, force_multigraph=True)
    except (SyntaxError, ValueError, KeyError, TypeError, LookupError, nx.NetworkXError) as error:
        raise InputError(
            f"Cannot read {path} as GraphML ({error}). If it is truncated, save it again."
        ) from None
    return read_graph(graph, reading)


def read_graph(graph: Any, reading: Reading) -> RawStreets:
    if not graph.number_of_edges():
        raise InputError("The graph has no edges, and so no streets. Save a larger area.")
    nodes = pd.DataFrame([data for _, data in graph.nodes(data=True)], index=range(len(graph)))
    positions = np.column_stack([_numbers(nodes, "x"), _numbers(nodes, "y")])
    if np.isnan(positions).any():
        raise InputError(
            "The graph's nodes have no positions (x and y). "
            "Save it from OSMnx without gephi=True, or add them."
        )
    number = {node: index for index, node in enumerate(graph)}
    listed = list(graph.edges(data=True))
    ends = np.array([(number[u], number[v]) for u, v, _ in listed])
    edges = pd.DataFrame([data for _, _, data in listed], index=range(len(listed)))
    is_osm = "highway" in edges and filters.has_osm_classes(edges["highway"])
    keep = filters.wanted_rows(edges, reading.network) if is_osm else np.ones(len(edges), bool)
    if not keep.any():
        raise InputError(f"The graph has no {reading.network} streets. Try --network all.")
    shapes = parse_lines(edges.reindex(columns=["geometry"])["geometry"])
    crs = reading.crs or graph.graph.get("crs")
    paths = paths_of_edges(positions, ends[keep], shapes[keep], crs)
    ways = np.tile([1, 0], (len(paths), 1)) if graph.is_directed() else None
    kind = OPENSTREETMAP if is_osm else OWN_LINES
    date = str(graph.graph.get("created_date", ""))[:10] or None
    if not keep.all():  # its own counts no longer hold, so it is simplified afresh
        note = f"{(~keep).sum():,} edges are not {reading.network} streets and were left out."
        return RawStreets(paths.compact(), ways, kind, date, (note,))
    straight_m, length_m = np.full(len(ends), np.nan), _numbers(edges, "length")
    if crs is not None and (system := parse_crs(crs)).is_projected:
        unit_m = system.axis_info[0].unit_conversion_factor
        straight_m = norm(positions[ends[:, 0]] - positions[ends[:, 1]]) * unit_m
    if not is_osm:  # only OSMnx promises that `length` is in metres
        length_m = np.full(len(ends), np.nan)
    facts = GraphFacts(_street_counts(graph, nodes), length_m, straight_m)
    return RawStreets(paths, ways, kind, date, graph=facts)


def _numbers(table: pd.DataFrame, column: str) -> Array:
    values = pd.to_numeric(table.reindex(columns=[column])[column], errors="coerce")
    return np.array(values, float)


def _street_counts(graph: Any, nodes: pd.DataFrame) -> Array:
    stated = graph.graph.get("streets_per_node")  # OSMnx 0.x kept them on the graph
    if "street_count" in nodes or stated is None:
        return _numbers(nodes, "street_count")
    pairs = (entry.partition(":") for entry in str(stated).strip("{}").split(","))
    counts = {node.strip(" 'L"): count for node, _, count in pairs}
    return _numbers(pd.DataFrame({"count": [counts.get(str(node)) for node in graph]}), "count")
