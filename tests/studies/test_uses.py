"""within, similar, change and the indicator tests, on truths planted in real cities."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import grid_lines, placed, sample_elements, three_towns
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import streetdiff as sd
from streetdiff.analysis.indicator_table import matched
from streetdiff.analysis.likeness import distances, flat_map
from streetdiff.analysis.mantel import holm, mantel
from streetdiff.evaluation.yardstick import halves_of
from streetdiff.sources.samples import SAMPLES


@cache
def samples():
    return [sd.load(f"sample:{label}") for label in SAMPLES]


@pytest.fixture(scope="module")
def transplant():
    """Central Douala before and after its middle square gets Salt Lake City's streets."""
    host, donor = samples()[3], samples()[5]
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
    result = sd.within(samples()[1])
    assert result.labels[0] == "Centre" and set(result.labels) <= {
        "Centre",
        "North",
        "East",
        "South",
        "West",
    }
    east, west = (result.cities.set_index("city")["lon"][side] for side in ("East", "West"))
    assert east > west


def test_change_marks_the_planted_tiles_and_leaves_the_rest_at_zero(transplant):
    before, after, districts = transplant
    result = sd.change(before, after)
    table = result.tables["change"]
    tiles = shapely.box(*table[["west", "south", "east", "north"]].to_numpy().T)
    inside, outside = (
        table[shapely.within(tiles, districts.geometry[0])],
        table[shapely.disjoint(tiles, districts.geometry[0])],
    )
    assert (inside["added_m"] > 0).all() and (inside["distance"].dropna() > 0.5).all()
    assert len(outside) > 50 and (outside[["distance", "added_m", "removed_m"]] == 0).all(axis=None)
    assert "0.5 does not mean unchanged" in " ".join(result.run["notes"])


def test_change_measures_metres_and_includes_tiles_of_one_date():
    grid = grid_lines(km=2, spacing=200, jitter=0)
    result = sd.change(placed(grid), placed([*grid[1:], [(5000, 0), (5000, 700)]]))
    table = result.tables["change"]
    assert table[["added_m", "removed_m"]].sum().tolist() == pytest.approx([700, 200], abs=15)
    assert table.query("present == 'after'")["added_m"].sum() == pytest.approx(700, abs=5)
    with pytest.raises(sd.InputError, match="share no ground"):
        sd.change(placed(grid), placed(grid, lon=20))


def test_change_between_two_dates(server):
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
    assert [sd.similar({"east": own}, among).tables["ranking"]["city"][0] for own in east] == list(
        SAMPLES
    )


def test_similar_finds_tiles_and_neighbourhoods_and_says_when_none_is_near():
    fine, twin, coarse = three_towns()
    result = sd.similar(fine, [coarse, twin, fine], districts="sectors")
    assert result.tables["ranking"][["city", "near_yardstick"]].to_numpy().tolist() == [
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
    parts = {
        f"{city.label} {n}": city.take(rows)
        for city in samples()[3:]
        for n, rows in enumerate(halves_of(city.outlines, 0))
    }
    result = sd.compare(parts)
    income = 5000 + 1000 * flat_map(distances(result.matrix))[0][:, 0]
    rows = [
        f"{name.upper()};{own:.0f},5;{name[0]}" for name, own in zip(parts, income, strict=True)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["City;income;home", *rows, "Atlantis;1;A"]))
    tables = sd.relate(result, tmp_path / "a.csv", group="home").tables
    assert tables["indicator_tests"]["p_corrected"][0] < 0.05
    assert tables["unmatched"].to_numpy().tolist() == [["Atlantis", "the indicators"]]
    test = tables["group_tests"].iloc[0]
    assert test["within"] < test["between"] and test["p"] == pytest.approx(
        1 / 105, abs=0.004
    )  # pairings of 8
