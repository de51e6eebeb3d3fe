"""within, similar, change and the indicator tests, on truths planted in real cities."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import grid_lines, placed, sample_elements, three_towns, town
from pyproj import Geod
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import streetdiff as sd
from streetdiff.inference.mantel import holm, mantel
from streetdiff.inference.sides import halves_of
from streetdiff.sources.samples import SAMPLES
from streetdiff.studies.relate.indicator_table import matched


@cache
def sample(label):
    return sd.load(f"sample:{label}")


def samples():
    return [sample(label) for label in SAMPLES]


@pytest.fixture(scope="module")
def transplant():
    """Central Douala before and after its middle square gets Salt Lake City's streets."""
    host, donor = sample("Douala"), sample("Salt Lake City")
    x, y = np.median(host.centres, axis=0)
    squares = [
        shapely.box(x + i - 0.0225, y + j - 0.0225, x + i + 0.0225, y + j + 0.0225)
        for i in (0, 0.045, -0.045)
        for j in (0, 0.045)
    ]
    before = host.network.to_geopandas().cx[x - 0.07 : x + 0.07, y - 0.03 : y + 0.07]
    foreign = donor.network.to_geopandas()
    foreign.geometry = foreign.translate(*(np.array([x, y]) - np.median(donor.centres, axis=0)))
    after = pd.concat([before[~before.within(squares[0])], foreign[foreign.within(squares[0])]])
    districts = placed([shapely.Point(0, 0)] * 6, name=["planted", *"ABCDE"]).set_geometry(
        squares, crs=4326
    )
    return before, after, districts


def test_within_singles_out_a_planted_district(transplant):
    _, after, districts = transplant
    result = sd.within(after, districts=districts)
    assert result.cities.set_index("city")["mean_rate"].idxmax() == "planted"
    assert result.tiles.groupby("city")["unusualness"].mean().idxmax() == "planted"


def test_within_has_sectors_by_default():
    result = sd.within(sample("Auckland"))
    assert result.labels[0] == "Centre" and set(result.labels) <= {
        "Centre",
        "North",
        "East",
        "South",
        "West",
    }
    by_sector = result.tables["unusual"].groupby("district")["west"].mean()
    assert by_sector["East"] > by_sector["Centre"] > by_sector["West"]


def test_change_marks_the_planted_tiles_and_finds_no_metres_elsewhere(transplant):
    before, after, districts = transplant
    result = sd.change(before, after)
    table = result.tables["change"]
    tiles = shapely.box(*table[["west", "south", "east", "north"]].to_numpy().T)
    inside, outside = (
        table[shapely.within(tiles, districts.geometry[0])],
        table[shapely.disjoint(tiles, districts.geometry[0])],
    )
    assert (inside["added_m"] > 0).all() and (inside["distance"].dropna() > 0.5).all()
    assert len(outside) > 50 and (outside[["added_m", "removed_m"]] == 0).all(axis=None)
    assert "0.5 does not mean unchanged" in " ".join(result.run["notes"])


def metres_by_tile(streets, table):
    """By Shapely and PROJ alone: the length of street in each tile, and how often it leaves it."""
    outlines = shapely.box(*table[["west", "south", "east", "north"]].to_numpy().T)
    lines = shapely.multilinestrings(streets.geometry.to_numpy())
    inside, exits = (shapely.intersection(x, lines) for x in (outlines, shapely.boundary(outlines)))
    metres = np.array([Geod(ellps="WGS84").geometry_length(part) for part in inside])
    return metres, shapely.get_num_coordinates(exits)


@pytest.mark.parametrize("moved_m", [0, 4, 25])
def test_change_gives_each_tile_the_metres_that_were_built_and_closed_in_it(moved_m):
    """Dead ends of 120 m come and go at the middles of a grid's streets, and all is shifted."""
    grid = grid_lines(km=4, spacing=200, jitter=0)
    feet = np.random.default_rng(0).permutation(
        [(x, y) for x in range(-1900, 2000, 200) for y in range(-2000, 2000, 200)]
    )
    tips = feet + np.array([0, 120])
    closed, built = np.split(shapely.linestrings(np.stack([feet, tips], 1)[:24]), 2)
    grid_after, built = (shapely.transform(x, lambda xy: xy + moved_m) for x in (grid, built))
    before, after = placed([*grid, *closed]), placed([*grid_after, *built])
    whole_area = placed([shapely.box(-3000, -3000, 3000, 3000)])
    table = sd.change(before, after, boundary=whole_area).tables["change"]
    grid, closed = (shapely.transform(x, lambda xy: xy + moved_m) for x in (grid, closed))
    streets_of = {  # all where the later date draws them
        "before_m": placed([*grid, *closed]),
        "after_m": after,
        "removed_m": placed(closed),
        "added_m": placed(built),
    }
    for column, streets in streets_of.items():
        expected, exits = metres_by_tile(streets, table)
        # The table samples streets every 5 m, measures on a sphere, and rounds up.
        allowed_m = 2.5 * exits + 0.003 * expected + 1
        assert ((table[column] - expected).abs() <= allowed_m).all(), column
        assert (table[column][expected == 0] == 0).all()


def test_change_measures_metres_and_includes_tiles_of_one_date():
    grid = grid_lines(km=2, spacing=200, jitter=0)
    result = sd.change(placed(grid), placed([*grid[1:], [(5000, 0), (5000, 700)]]))
    table = result.tables["change"]
    assert table[["added_m", "removed_m"]].sum().tolist() == pytest.approx([700, 200], abs=15)
    assert table.query("present == 'after'")["added_m"].sum() == pytest.approx(700, abs=5)
    with pytest.raises(sd.InputError, match="share no ground"):
        sd.change(placed(grid), placed(grid, lon=20))


def test_change_between_dates(server):
    dated = [
        one | {"tags": one["tags"] | {"start_date": "2020"}}
        if one["type"] == "way" and one["id"] % 40 == 0
        else one
        for one in sample_elements("Liège", 0.02)
    ]
    server.maps = [lambda: dated]
    result = sd.change("Liège", dates=("2015-01-01", "2024-01-01"), size=3)
    assert result.labels == ["Liège 2015-01-01", "Liège 2024-01-01"]
    assert result.tables["change"]["added_m"].sum() > 5 * result.tables["change"]["removed_m"].sum()
    longer = sd.change("Liège", dates=("2015-01-01", "2018-01-01", "2024-01-01"), size=3)
    assert longer.tables["steps"]["added_m"].tolist() == [0, *result.tables["steps"]["added_m"]]


@pytest.mark.parametrize("sizes", [[999] * 7, [50, 80, 200, 120, 65, 30, 40]])
def test_similar_ranks_a_citys_other_half_first(sizes):
    rng = np.random.default_rng(0)
    west, east = zip(
        *([city.take(rows) for rows in halves_of(city.outlines, 0)] for city in samples()),
        strict=True,
    )
    among = [
        own.take(np.sort(rng.permutation(len(own.tiles))[:size]))
        for own, size in zip(west, sizes, strict=True)
    ]
    rankings = [sd.similar({"east": own}, among).tables["ranking"] for own in east]
    own = pd.concat(map(lambda table, name: table[table["city"] == name], rankings, SAMPLES))
    # The two banks of Wuhan differ about as much as its east does from the west of Aleppo.
    assert own["tied_with_first"].all() and (own["rank"][own["city"] != "Wuhan"] == 1).all()


def test_similar_finds_tiles_and_neighbourhoods_and_says_when_none_is_near():
    fine, twin, coarse = three_towns()
    result = sd.similar(fine, [coarse, twin, fine], districts="sectors")
    assert result.tables["ranking"][["city", "tied_with_first"]].to_numpy().tolist() == [
        ["Twin", True],
        ["Coarse", False],
    ]
    assert (result.tables["closest_tiles"]["city"] == "Twin").mean() > 0.8
    assert result.tables["neighbourhoods"].iloc[0, :3].tolist() == ["Centre", 1, "Twin"]
    assert "No candidate is near" in " ".join(sd.similar(fine, [coarse]).run["notes"])


def test_similar_among_a_countrys_cities_leaves_out_the_city_itself(server):
    with pytest.raises(sd.InputError) as caught:
        sd.similar("Liège", country="BE", min_population=180_000, size=5)
    failed = [line.split(":")[0] for line in str(caught.value).splitlines()]
    assert "Brussels" in failed and "Liège" not in failed


def test_mantel_is_the_exact_permutation_test():
    rng = np.random.default_rng(0)
    x, y = (squareform(pdist(rng.normal(size=(5, 2)))) for _ in range(2))
    every = [
        stats.spearmanr(squareform(x), squareform(y[np.ix_(o, o)])).statistic
        for o in permutations(range(5))
    ]
    assert mantel(x, y, 0, ranks=True) == pytest.approx(
        (every[0], np.mean(np.array(every) >= every[0] - 1e-12))
    )
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


def test_names_match_loosely_only_where_there_is_no_doubt():
    labels = ["Liège", "Portland, US", "Paris", "Salem, OR", "Salem, MA", "Lima, PE"]
    names = ["LIEGE", "Portland", "Paris, France", "Salem", "Lima, OH"]
    rows, unmatched = matched(pd.DataFrame({"row": range(5)}, names), labels)
    assert rows["row"].dropna().to_dict() == {"Liège": 0, "Portland, US": 1, "Paris": 2}
    assert unmatched["name"].tolist() == [*labels[3:], *names[3:]]


def test_random_indicators_are_rejected_a_twentieth_of_the_time():
    rates, rng = sd.compare(samples()).matrix.to_numpy(), np.random.default_rng(0)
    p = [
        mantel(rates, squareform(pdist(rng.normal(size=(7, 1)))), 0, ranks=True)[1]
        for _ in range(400)
    ]
    assert np.mean(np.array(p) <= 0.05) == pytest.approx(0.05, abs=0.03)


def test_a_planted_relation_is_found_and_strangers_are_listed(tmp_path):
    """Each town is built from its income: the poorer it is, the more of its streets end dead."""
    incomes = {f"Town {n}": 50_000 - 5_000 * n for n in range(8)}
    towns = [
        town(name, 10 + n, km=5, dead_ends=(50_000 - income) / 100_000, seed=n)
        for n, (name, income) in enumerate(incomes.items())
    ]
    rainfall = [700, 300, 900, 500, 600, 1000, 400, 800]  # which had no part in building them
    rows = [
        f"{name.upper()};{income},5;{rain};{'rich' if income > 32_500 else 'poor'}"
        for (name, income), rain in zip(incomes.items(), rainfall, strict=True)
    ]
    table = tmp_path / "a.csv"
    table.write_text("\n".join(["City;income;rainfall;class", *rows, "Atlantis;1;1;poor"]))
    tables = sd.relate(sd.compare(towns), table, group="class").tables
    p = tables["indicator_tests"].set_index("indicator")["p_corrected"]
    assert p["income"] < 0.01 and p["rainfall"] > 0.2
    assert tables["unmatched"].to_numpy().tolist() == [["Atlantis", "the indicators"]]
    test = tables["group_tests"].iloc[0]
    assert test["within"] < test["between"]
    assert test["p"] == pytest.approx(1 / 35, abs=0.006)  # the best of all ways to halve 8 towns
