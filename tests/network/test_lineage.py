"""Attributes follow each street through simplifying, cleaning, cutting and saving."""

from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import grid_lines, placed, same_tiles

import streetdiff as sd
from streetdiff.cities.build import build_city
from streetdiff.geometry.paths import Paths
from streetdiff.network.clean import clean
from streetdiff.network.simplify import simplify
from streetdiff.settings import Reading, Tiling
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.files import read_object

TRAFFIC = Reading(attribute=("traffic",))


def network_of(frame):
    return simplify(read_object(frame, TRAFFIC))


def planted_grid(**shape):
    """Streets to the east are primary, with traffic 900. Those to the north have neither."""
    lines = grid_lines(km=3, **shape)
    is_east = runs_east(shapely.get_coordinates(lines).reshape(-1, 2, 2))
    return placed(
        lines,
        lat=0,
        highway=np.where(is_east, "primary", "residential"),
        name=np.where(is_east, "=East", None),
        traffic=np.where(is_east, 900, np.nan),
    )


def runs_east(ends):
    return np.greater(*np.abs(ends[:, 1] - ends[:, 0]).T)


def assert_as_planted(attributes, ends):
    """The grid's four corners join a street of each kind, and run diagonally."""
    step = np.sort(np.abs(ends[:, 1] - ends[:, 0]))
    is_plain = step[:, 0] < step[:, 1] / 2
    assert is_plain.mean() > 0.95
    found, is_east = attributes.take(is_plain), runs_east(ends[is_plain])
    assert np.array_equal(found["highway"], np.where(is_east, "primary", "residential"))
    assert np.array_equal(found["name"], np.where(is_east, "=East", ""))
    assert (found["traffic"][is_east] == 900).all()
    return found["traffic"][~is_east]


def test_joined_streets_take_the_longest_text_and_the_mean_number():
    stops = [0, 100, 250, 350, 400]
    frame = placed(
        [[(a, 0), (b, 0)] for a, b in pairwise(stops)],
        highway=["tertiary", "primary", "tertiary", "trunk"],
        name=["Short", None, None, None],
        traffic=[10, 20, 45, None],
    )
    found = network_of(frame).attributes
    assert (found["highway"].tolist(), found["name"].tolist()) == (["tertiary"], [""])
    assert found["traffic"] == pytest.approx([(1000 + 3000 + 4500) / 350], rel=1e-4)


def test_cleaning_weighs_the_streets_that_it_joins_by_length():
    """One street of a grid is mapped as two, which only differ in their directions."""
    lines = grid_lines(km=1, spacing=200, jitter=0)
    start, end = shapely.get_coordinates(lines[12])
    split = start + (end - start) / 4
    others = len(lines) - 1
    frame = placed(
        [[start, split], [split, end], *np.delete(lines, 12)],
        highway=["primary", "tertiary", *["residential"] * others],
        oneway=["yes", *["no"] * len(lines)],
        traffic=[100, 500, *[np.nan] * others],
    )
    mapped = network_of(frame)
    assert np.isfinite(mapped.attributes["traffic"]).sum() == 2
    for cleaning in ("basic", "merge"):
        found = clean(mapped, cleaning).attributes
        joined = found.take(np.isfinite(found["traffic"]))
        assert joined["highway"].tolist() == ["tertiary"]
        assert joined["traffic"] == pytest.approx([400], rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_blending_agrees_with_pandas(seed):
    rng = np.random.default_rng(seed)
    values = {"text": rng.choice(["", "a", "b"], 50), "number": rng.choice([1, 7, np.nan], 50)}
    source, target, length_m = (
        rng.integers(50, size=200),
        rng.integers(-1, 60, 200),
        rng.random(200),
    )
    found = Attributes.of(values).blend(source, target, length_m + 1, 60)
    pieces = pd.DataFrame(values).iloc[source].assign(length_m=length_m + 1)
    for street in range(60):
        rows = pieces[target == street]
        longest = rows.groupby("text")["length_m"].sum().idxmax() if len(rows) else ""
        known = rows.dropna()
        mean = np.average(known["number"], weights=known["length_m"]) if len(known) else np.nan
        assert found["text"][street] == longest
        assert found["number"][street] == pytest.approx(mean, nan_ok=True)


@pytest.mark.parametrize("cleaning", ["none", "basic", "merge"])
def test_attributes_reach_both_networks_and_the_tiles(cleaning):
    raw = read_object(planted_grid(), TRAFFIC)
    city = build_city(raw, None, TRAFFIC, Tiling(clean=cleaning))
    for network in (city.network, city.networks.cleaned()):
        unknown = assert_as_planted(network.attributes, network.junctions[network.ends])
        assert np.isnan(unknown).all()
    for part in (city, city.take(np.array([5, 2]))):
        assert_as_planted(part.street_attributes(), part.points[part.tiles.edges])


def test_centrelines_take_the_attributes_of_the_nearest_streets(monkeypatch):
    def shifted_and_shuffled(paths, _):
        order = np.random.default_rng(0).permutation(len(paths))
        return Paths(paths.points + 4, paths.point_index, paths.offsets).take(order)

    monkeypatch.setattr("streetdiff.network.clean._centerlines", shifted_and_shuffled)
    network = clean(network_of(planted_grid()), "centerlines")
    assert_as_planted(network.attributes, network.junctions[network.ends])


def test_tiles_that_come_cut_keep_their_attributes():
    frame = planted_grid()
    frame["tile"] = np.where(frame.bounds["minx"] < 10, "west", "east")
    reading = Reading(attribute=("traffic",), tile_column="tile")
    city = build_city(read_object(frame, reading), None, reading, Tiling())
    assert_as_planted(city.street_attributes(), city.points[city.tiles.edges])


def test_the_order_of_rows_changes_no_attribute():
    frame = planted_grid(spacing=60, jitter=18, dead_ends=0.2)  # so that many junctions merge
    frame["traffic"] = np.random.default_rng(0).random(len(frame))
    one, other = (clean(network_of(rows), "merge") for rows in (frame, frame[::-1]))
    assert np.array_equal(one.attributes["highway"], other.attributes["highway"])
    np.testing.assert_allclose(one.attributes["traffic"], other.attributes["traffic"])


def test_exports_hold_the_attributes():
    frame = placed([[(0, 0), (100, 0)], [(0, 50), (100, 50)]], name=["A", None], length=[7, None])
    network = simplify(read_object(frame, Reading(attribute=("length",))))
    table = network.to_geopandas().sort_values("name")
    assert table["name"].isna().tolist() == [False, True]
    assert table["length"].tolist() == pytest.approx([100, 100], rel=0.01)
    edges = [data for *_, data in network.to_networkx().edges(data=True)]
    found = {(edge.get("name"), edge.get("length_attribute")) for edge in edges}
    assert found == {("A", 7), (None, None)}


def test_a_result_keeps_class_and_name_apart_from_its_tiles(tmp_path):
    frame = planted_grid()
    cities = [sd.load(frame, label="Named"), sd.load(frame[["geometry"]], label="Bare")]
    assert same_tiles(*cities)
    for city in cities:
        sd.describe(city).save(tmp_path / city.label)
    assert sd.open_result(tmp_path / "Bare").streets()[["highway", "name"]].isna().all(axis=None)
    streets = gpd.read_parquet(tmp_path / "Named" / "streets.parquet")
    again = sd.describe(sd.open_result(tmp_path / "Named").city("Named")).streets()
    for table in (streets, again):
        is_east = runs_east(shapely.get_coordinates(table.geometry).reshape(-1, 2, 2))
        assert ((table["highway"] == "primary") == is_east).mean() > 0.99
        assert (table["name"].isna() == (table["highway"] != "primary")).all()
