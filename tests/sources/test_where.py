"""One condition takes the same streets from every format."""

import datetime
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from made_up import placed

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.sources import files
from streetdiff.sources.where import chosen_rows

COLUMNS = {
    "class": ["Local", "local", "LOCAL", "Artère", "", None],
    "lanes": [1, 2, 10, 4, 2, None],
    "built": [datetime.date(1990 + 5 * n, 1, 1) for n in range(6)],
}
CONDITIONS = {
    "class = 'local'": [0, 1, 2],
    "CLASS IN ('ARTÈRE')": [3],
    "class <> 'local'": [3],
    "class IS NULL": [4, 5],
    "class LIKE 'loc%' AND lanes > 1": [1, 2],
    "class = 'local' COLLATE BINARY": [1],
    "lanes = '2'": [1, 4],
    "lanes >= 4 OR lanes IS NULL": [2, 3, 5],
    "built <= '2000-01-01'": [0, 1, 2],
}


def write_graph(frame, path):
    graph = nx.Graph()
    for row, cells in enumerate(frame.drop(columns="geometry").to_dict("records")):
        for end, (x, y) in enumerate(shapely.get_coordinates(frame.geometry[row])):
            graph.add_node(2 * row + end, x=x, y=y)
        stated = {key: str(cell) for key, cell in cells.items() if pd.notna(cell)}
        graph.add_edge(2 * row, 2 * row + 1, **stated)
    nx.write_graphml(graph, path)


@pytest.mark.parametrize(
    "name", ["a.gpkg", "a.shp", "a.geojson", "a.parquet", "a.csv", "a.graphml", "tags.parquet"]
)
def test_a_condition_takes_the_same_rows_from_every_format(tmp_path, name):
    frame = placed([[(0, 100 * n), (90, 100 * n)] for n in range(6)], **COLUMNS)
    path = tmp_path / name
    if name == "tags.parquet":
        tags = frame[list(COLUMNS)].astype({"built": str}).to_json(orient="records")
        frame[["geometry"]].assign(tags=list(map(json.dumps, json.loads(tags)))).to_parquet(path)
    elif name == "a.graphml":
        write_graph(frame, path)
    elif name == "a.csv":
        frame.to_wkt().to_csv(path)
    else:
        frame.to_parquet(path) if name == "a.parquet" else frame.to_file(path)
    for where, rows in CONDITIONS.items():
        paths = files.read_file(path, Reading(where=where)).paths
        north_m = (paths.points[paths.ends[:, 0], 1] - 45) * 111_130
        assert sorted((north_m / 100).round()) == rows, where
    with pytest.raises(sd.InputError, match=r"no such column: clas\b.*The columns: .*class"):
        files.read_file(path, Reading(where="clas = 'local'"))


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
def test_a_column_keeps_its_type_though_the_rows_that_match_are_whole_numbers(tmp_path, name):
    placed([[(0, y), (90, y)] for y in (0, 100)], width=[5, 3.5]).to_file(tmp_path / name)
    assert len(files.read_file(tmp_path / name, Reading(where="width / 2 > 2")).paths) == 1


@given(st.lists(st.none() | st.integers(-20, 200), min_size=1, max_size=30), st.integers(-20, 200))
def test_numbers_are_filtered_alike_as_numbers_and_as_text(cells, limit):
    cells = [*cells, limit]
    expected = [cell is not None and cell >= limit for cell in cells]
    as_text = [None if cell is None else str(cell) for cell in cells]
    for column in (pd.array(cells, "Int64"), np.array(cells, float), as_text):
        assert chosen_rows(pd.DataFrame({"n": column}), f"n >= {limit}").tolist() == expected
