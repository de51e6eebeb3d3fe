"""Streets from a folder with a CSV file of nodes and one of edges."""

import re
from pathlib import Path

from streetdiff import limits
from streetdiff.settings import Reading
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.tables import column_called, numbers, read_table

_NAMES = ("node|vertex|vertices", "edge|link")


def edge_list_files(folder: Path) -> list[Path]:
    """The file of nodes and the file of edges, or nothing unless the folder has one of each."""
    tables = [path for path in folder.glob("[!.]*") if path.suffix.lower() == ".csv"]
    nodes, edges = ([p for p in tables if re.search(name, p.stem.lower())] for name in _NAMES)
    return nodes + edges if len(nodes) == len(edges) == 1 and nodes != edges else []


def is_edge_list(folder: Path) -> bool:
    """Whether the folder holds node and edge lists, other than GMNS tables."""
    return bool(edge_list_files(folder)) and not (folder / "link.csv").exists()


def read_edge_lists(folder: Path, reading: Reading) -> RawStreets:
    """The streets of a folder for which `is_edge_list` holds."""
    from streetdiff.sources.formats import graph  # NetworkX is slow to import

    node_file, edge_file = edge_list_files(folder)
    nodes = read_table(node_file, graph.X_COLUMNS, {}, limits.UNPACKED_BYTES)
    starts = [start for start, _ in graph.END_COLUMNS]
    edges = read_table(edge_file, starts, {}, limits.UNPACKED_BYTES)
    for names in (graph.X_COLUMNS, graph.Y_COLUMNS):
        if column := column_called(nodes.columns, names):
            nodes[column] = numbers(nodes[column], node_file, grouped=False)
    # Where no column is called an id, the first holds them.
    nodes = nodes.set_index(column_called(nodes.columns, graph.NODE_COLUMNS) or nodes.columns[0])
    return graph.read_frames(nodes.rename_axis(graph.NODE_COLUMNS[0]), edges, reading)
