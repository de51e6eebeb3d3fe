"""Streets from an OSMnx or NetworkX graph, its GraphML, or tables of its nodes and edges."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.arrays import Array, norm
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources.formats.crs import parse_crs
from streetdiff.sources.formats.edges import parse_lines, paths_of_edges, refuse_line_options
from streetdiff.sources.formats.lines import no_streets_message
from streetdiff.sources.raw import OPENSTREETMAP, GraphFacts, RawStreets, directions_of
from streetdiff.sources.tables import column_called, numbers, read_table
from streetdiff.sources.tags import filters
from streetdiff.sources.tags.cell_text import as_text
from streetdiff.sources.tags.table import Tags, tags_of, with_plain_names
from streetdiff.sources.tags.unknown_classes import table_classes_note
from streetdiff.sources.tags.values import table_attributes
from streetdiff.sources.where import chosen_rows

_LIST_NAMES = ("node|vertex|vertices", "edge|link")  # patterns for the names of the two files
_NODE_COLUMNS = ("osmid", "node_id", "nodeid", "id", "node")
_X_COLUMNS = ("x", "lon", "lng", "long", "longitude", "x_coord", "xcoord")
_Y_COLUMNS = ("y", "lat", "latitude", "y_coord", "ycoord")
_SHAPE_COLUMNS = ("geometry", "geom", "wkt", "the_geom", "wkt_geom")  # cityseer writes `geom`
_END_COLUMNS = (
    *(("u", "v"), ("source", "target"), ("from", "to"), ("from_node", "to_node")),
    *(("from_node_id", "to_node_id"), ("start_node", "end_node"), ("node_start", "node_end")),
)


def read_graphml(path: Path, reading: Reading) -> RawStreets:
    import networkx as nx  # slow to import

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
    refuse_line_options(reading, "a graph")
    if not graph.number_of_edges():
        raise InputError("The graph has no edges, and so no streets. Save a larger area.")
    nodes = pd.DataFrame([data for _, data in graph.nodes(data=True)], index=range(len(graph)))
    nodes["street_count"] = _street_counts(graph, nodes)
    number = {node: index for index, node in enumerate(graph)}
    listed = list(graph.edges(data=True))
    ends = np.array([(number[u], number[v]) for u, v, _ in listed])
    edges = pd.DataFrame([data for _, _, data in listed], index=range(len(listed)))
    directions = np.tile([1, 0], (len(ends), 1)) if graph.is_directed() else None
    tags = tags_of(edges, reading.network)
    streets = _streets(nodes, edges, ends, tags, directions, graph.graph.get("crs"), reading)
    return replace(streets, date=str(graph.graph.get("created_date", ""))[:10] or None)


def read_frames(nodes: pd.DataFrame, edges: pd.DataFrame, reading: Reading) -> RawStreets:
    """Streets from a table of nodes and one of edges, as OSMnx's `graph_to_gdfs` gives them.

    Nodes have an id, as their index or in a column, and `x` and `y` or a point. Edges have `u`
    and `v`. Two-way streets may be listed once or in both directions.
    """
    refuse_line_options(reading, "tables of nodes and edges")
    crs = next((part.crs for part in (nodes, edges) if isinstance(part, gpd.GeoDataFrame)), None)
    if isinstance(nodes, gpd.GeoDataFrame) and (nodes.geom_type == "Point").all():
        nodes = nodes.assign(x=nodes.geometry.x, y=nodes.geometry.y)  # to_crs leaves x and y stale
    if crs is not None and isinstance(edges, gpd.GeoDataFrame) and edges.crs is not None:
        edges = edges.to_crs(crs)
    nodes, edges = (
        with_plain_names(pd.DataFrame(table).reset_index(allow_duplicates=True))
        for table in (nodes, edges)
    )
    end_columns = next((pair for pair in _END_COLUMNS if set(pair) <= set(edges)), None)
    if end_columns is None or edges.empty:
        raise InputError(
            "No edges name their nodes. Give the nodes first, then edges with columns u and v."
        )
    ids = pd.Index(_ids(nodes[column_called(nodes, (*_NODE_COLUMNS, "index")) or nodes.columns[0]]))
    if ids.has_duplicates:
        raise InputError(f"Node {ids[ids.duplicated()][0]} is listed twice. Remove one.")
    ends = np.column_stack([ids.get_indexer(pd.Index(_ids(edges[end]))) for end in end_columns])
    if (ends < 0).any():
        raise InputError(
            f"{(ends < 0).any(axis=1).sum():,} edges name nodes that are not among the nodes. "
            "Export both tables from the same graph."
        )
    nodes = nodes.assign(
        x=_numbers(nodes, column_called(nodes, _X_COLUMNS) or "x"),
        y=_numbers(nodes, column_called(nodes, _Y_COLUMNS) or "y"),
    )
    tags = tags_of(edges, reading.network)
    directions = _listed_directions(edges, ends, tags, reading.network)
    return _streets(nodes, edges, ends, tags, directions, crs, reading)


def edge_list_files(folder: Path) -> list[Path]:
    """The file of nodes and the file of edges, or nothing unless the folder has one of each."""
    tables = [path for path in folder.glob("[!.]*") if path.suffix.lower() == ".csv"]
    nodes, edges = ([p for p in tables if re.search(name, p.stem.lower())] for name in _LIST_NAMES)
    return nodes + edges if len(nodes) == len(edges) == 1 and nodes != edges else []


def is_edge_list(folder: Path) -> bool:
    """Whether the folder holds node and edge lists, other than GMNS tables."""
    return bool(edge_list_files(folder)) and not (folder / "link.csv").exists()


def read_edge_lists(folder: Path, reading: Reading) -> RawStreets:
    """The streets of a folder for which `is_edge_list` holds."""
    node_file, edge_file = edge_list_files(folder)
    nodes = read_table(node_file, _X_COLUMNS, {}, limits.UNPACKED_BYTES)
    starts = [start for start, _ in _END_COLUMNS]
    edges = read_table(edge_file, starts, {}, limits.UNPACKED_BYTES)
    for names in (_X_COLUMNS, _Y_COLUMNS):
        if column := column_called(nodes.columns, names):
            nodes[column] = numbers(nodes[column], node_file, grouped=False)
    # Where no column is called an id, the first holds them.
    nodes = nodes.set_index(column_called(nodes.columns, _NODE_COLUMNS) or nodes.columns[0])
    return read_frames(nodes.rename_axis(_NODE_COLUMNS[0]), edges, reading)


def _ids(column: pd.Series) -> pd.Series:
    return as_text(column).str.removesuffix(".0")


def _listed_directions(edges: pd.DataFrame, ends: Array, tags: Tags, network: str) -> Array | None:
    """A table does not say whether it is directed. It is if it lists two-way streets twice."""
    forward, backward = (ends @ order for order in ([1 << 32, 1], [1, 1 << 32]))
    has_reverse, is_loop = np.isin(backward, forward), forward == backward
    direction = filters.direction(tags, "drive")
    two_way = ~is_loop & (direction == 0)
    if not two_way.any() or has_reverse[two_way].mean() > (0.5 if tags.has_directions else 0.1):
        return np.tile([1, 0], (len(ends), 1))
    if not tags.has_directions:
        return None
    if {"u", "from"} <= set(edges):  # an undirected graph of OSMnx keeps the true heading there
        direction = np.where(_ids(edges["u"]) == _ids(edges["from"]), direction, -direction)
    return directions_of(direction * (network != "walk"))


def _streets(
    nodes: pd.DataFrame,
    edges: pd.DataFrame,
    ends: Array,
    tags: Tags,
    directions: Array | None,
    stated_crs: Any,
    reading: Reading,
) -> RawStreets:
    positions = np.column_stack([_numbers(nodes, "x"), _numbers(nodes, "y")])
    if np.isnan(positions).any():
        raise InputError(
            "The graph's nodes have no positions (x and y). "
            "Save it from OSMnx without gephi=True, or add them."
        )
    is_chosen = chosen_rows(edges, reading.where)
    keep = is_chosen & filters.wanted_lines(tags, reading.network, reading.where)
    if not keep.any():
        raise InputError(no_streets_message(tags, reading.network, "The graph"))
    shapes = parse_lines(edges.reindex(columns=[_shape_column(edges)]).iloc[:, 0])
    crs = reading.crs or stated_crs
    paths = paths_of_edges(positions, ends[keep], shapes[keep], crs)
    attributes, notes = table_attributes(
        edges, tags, np.flatnonzero(keep), reading.attribute, has_lists=True
    )
    notes += table_classes_note(tags, paths, np.flatnonzero(keep), reading.network, reading.where)
    is_edge_per_row = directions is None or bool((directions == (1, 0)).all())
    if not (keep.all() and is_edge_per_row):  # then its street counts are stale
        left_out = np.flatnonzero(is_chosen & ~keep)
        notes = filters.left_out_note(tags, left_out, reading.network, "edges") + notes
        kept_directions = None if directions is None else directions[keep]
        return RawStreets(
            paths.compact(), kept_directions, tags.kind, notes=notes, attributes=attributes
        )
    straight_m, length_m = np.full(len(ends), np.nan), _numbers(edges, "length")
    if crs is not None and (system := parse_crs(crs)).is_projected:
        unit_m = system.axis_info[0].unit_conversion_factor
        straight_m = norm(positions[ends[:, 0]] - positions[ends[:, 1]]) * unit_m
    if tags.kind != OPENSTREETMAP:  # only OSMnx promises that `length` is in metres
        length_m = np.full(len(ends), np.nan)
    facts = GraphFacts(_numbers(nodes, "street_count"), length_m, straight_m)
    return RawStreets(paths, directions, tags.kind, notes=notes, graph=facts, attributes=attributes)


def _shape_column(edges: pd.DataFrame) -> str:
    """The edges' column of shapes or, where they are straight, the name that it would have."""
    named = column_called(edges.dropna(axis=1, how="all").columns, _SHAPE_COLUMNS)
    return named or next(iter(edges.select_dtypes("geometry")), _SHAPE_COLUMNS[0])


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
