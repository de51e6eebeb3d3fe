"""--attribute sees other values on the same streets, and nothing but those."""

from functools import cache

import numpy as np
import pytest
import shapely
from made_up import grid_lines, notes_of, placed

import streetdiff as sd
from streetdiff.cities.described import windows_of
from streetdiff.results.contrast import estimates_of
from streetdiff.settings import Reading
from streetdiff.sources.files import read_object

LINES = grid_lines(km=6, spacing=200)
X, Y = shapely.get_coordinates(shapely.centroid(LINES)).T
IS_MAIN = np.abs((Y + 400) % 800 - 400) < 50  # every fourth east-west street
CLASSES = np.where(IS_MAIN, "primary", "residential")
NAMES = ["highway", "slope", "surface", "traffic"]
GAPS = {
    "at random": np.random.default_rng(9).random(len(X)) < 0.4,
    "in districts": X < -600,
    "on minor roads": ~IS_MAIN & (np.random.default_rng(9).random(len(X)) < 0.46),
}


def streets(seed=0, lon=10, **changes):
    rng = np.random.default_rng(seed)
    columns = {
        "highway": CLASSES,
        "traffic": np.where(IS_MAIN, 9000, 300) * rng.lognormal(0, 0.5, len(X)),
        "slope": rng.normal(1, 1, len(X)),
        "surface": rng.choice(["paving stones", "gravel"], len(X), p=[0.8, 0.2]),
    }
    return placed(LINES, lon, **columns).assign(**changes)


def shuffled(seed):
    return streets(highway=np.random.default_rng(seed).permutation(CLASSES))


@cache
def town(seed=0):
    return sd.load(streets(seed), attribute=NAMES)


def compared(other, attribute, one=None, **options):
    cities = {"A": town() if one is None else one, "B": other}
    return sd.compare(cities, attribute=attribute, jobs=1, **options)


def rate(*arguments, **options):
    return compared(*arguments, **options).rates["rate"][0]


def test_the_same_shares_laid_out_otherwise_differ_only_with_the_attribute():
    assert rate(shuffled(1), None) == pytest.approx(0.5, abs=0.01)
    assert rate(shuffled(1), "highway") > 0.9
    assert rate(shuffled(1), "highway", shuffled(2)) == pytest.approx(0.5, abs=0.12)


def test_links_go_with_their_roads():
    links = streets(highway=np.where(IS_MAIN, "primary_link", "living_street"))
    assert rate(links, "highway") == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("traffic", lambda s: s.traffic * 3, "median traffic: 3"),
        ("slope", lambda s: -s.slope, "against -"),
        ("surface", lambda s: s.surface.where(X % 400 < 150, "gravel"), "surface "),
        ("highway", lambda s: "residential", "% of length in A against"),
    ],
)
def test_other_values_show_in_the_rate_the_distance_and_the_reasons(name, change, reason):
    result = compared(streets(1, **{name: change}), name)
    assert result.rates["rate"][0] > 0.9 and result.rates["distance_low"][0] > 0
    best = result.explain("A", "B").query("evidence > 0.9")
    assert best["text"].str.contains(reason).any()


def test_two_draws_read_alike_despite_outliers_and_capitals():
    other = streets(1, surface=lambda s: s.surface.str.upper().str.replace(" ", "_"))
    other.loc[::150, "traffic"] = 1e9
    assert rate(other, NAMES) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("name", ["traffic", "surface", "highway"])
@pytest.mark.parametrize("how", GAPS)
def test_missing_values_give_no_city_away(name, how):
    other = streets(1, **{name: lambda s: s[name].mask(GAPS[how])})
    if how == "on minor roads" and name != "highway":
        result = compared(other, name)
        assert result.rates["rate"][0] == pytest.approx(0.5, abs=0.12)
        assert notes_of(result)["unlike_gaps_left_out"]["names"].startswith("local streets")
    else:
        with pytest.raises(sd.InputError, match="gaps alone would tell the cities apart"):
            compared(other, name)


def test_equal_gaps_in_other_places_are_refused():
    one, other = (
        streets(traffic=lambda s, how=how: s.traffic.mask(GAPS[how]))
        for how in ("at random", "in districts")
    )
    with pytest.raises(sd.InputError, match="different amounts or places"):
        compared(other, "traffic", one)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("traffic", "busy", "numbers in A and text in B"),
        ("surface", "Pflaster", "'paving stones', which B lacks"),
        ("traffic", np.where(np.arange(len(X)) % 90, np.nan, 5), r"B: Only \d\.\d% of its"),
        ("highway", "Landweg", "road class"),
    ],
)
def test_values_that_cannot_be_compared_are_refused(name, values, message):
    with pytest.raises(sd.InputError, match=message):
        compared(streets(**{name: values}), name)


def test_a_loaded_city_is_read_again_and_a_saved_one_serves_only_its_classes():
    plain = sd.load(streets(1))
    assert rate(plain, "traffic") == rate(town(1), "traffic")
    saved = sd.describe(plain).city(plain.label)
    assert rate(saved, "highway") == pytest.approx(0.5, abs=0.01)
    with pytest.raises(sd.InputError, match="kept without 'traffic'"):
        compared(saved, "traffic")
    with pytest.raises(sd.InputError, match="no column 'traffic'"):
        compared(streets().drop(columns="traffic"), "traffic")


def test_a_city_is_described_alike_in_any_company_and_its_shape_as_before():
    other = sd.load(streets(2, 20, traffic=1e-3), label="Other", attribute=NAMES)
    alone = sd.describe({"A": town()}, attribute=NAMES).city("A")
    beside = sd.describe([{"A": town()}, other], attribute=NAMES[::-1]).city("A")
    plain = sd.describe(alone).city("A")
    one, two, shape = (windows_of([city], 4)[0] for city in (alone, beside, plain))
    np.testing.assert_array_equal(one, two)
    np.testing.assert_array_equal(one[:, :, : shape.shape[2]], shape)
    assert "median_traffic" in alone.table and "median_traffic" not in plain.table
    # A quarter of the east-west streets are main roads, and none of the others.
    assert alone.table["main_roads"].mean() == pytest.approx(1 / 8, abs=0.03)


def test_a_saved_result_keeps_its_attributes(tmp_path, coarse_figures):
    other = streets(1, 20, traffic=lambda s: s.traffic * 3)
    result = compared(other, "traffic", model=["morphology", "sp"])
    saved = sd.open_result(result.save(tmp_path / "out"))
    assert saved.run["settings"]["attribute"] == ["traffic"]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "median traffic" in page and "The rates of sp did not use them" in page
    again = sd.compare(saved, model="morphology", jobs=1).rates
    assert again["rate"][0] == result.rates["rate"][0]
    distance = estimates_of(saved, saved.rates[:1], "distance").value[0]
    assert distance == pytest.approx(again["distance"][0], rel=1e-4)
    without = sd.compare(saved, attribute=[], distance_only=True)
    assert without.run["settings"]["attribute"] is None
    assert without.rates["distance"][0] < 0.01 < distance


def test_tiles_that_come_cut_have_their_values():
    tile = (X // 1000 * 10 + Y // 1000).astype(int)
    one, other = streets(tile=tile), shuffled(1).assign(tile=tile)
    assert rate(other, "highway", one, tile_column="tile") > 0.8


def test_a_district_with_other_values_is_unusual():
    busy = streets(traffic=lambda s: s.traffic * np.where((X > 1000) & (Y > 1000), 30, 1))
    halves = placed([shapely.box(x, -4e3, x + 4e3, 4e3) for x in (-4e3, 0)], name=["W", "E"])
    result = sd.within(busy, districts=halves, attribute="traffic", tile_size=700, jobs=1)
    assert (result.tiles.nlargest(3, "unusualness")["median_traffic"] > 3000).all()


def test_a_part_resembles_by_its_values():
    busy = streets(traffic=lambda s: s.traffic * np.where(X > 0, 30, 1))
    target = streets(1, lon=20, traffic=lambda s: s.traffic * 30)
    tiles = sd.resemble(busy, {"B": target}, attribute="traffic", jobs=1).tables["resemblance"]
    assert tiles.score[tiles.east < 9.995].max() < 5
    assert tiles.score[tiles.west > 10.005].mean() > 30


def test_a_change_of_values_shows_in_the_rate_and_not_on_the_map():
    result = sd.change(town(), shuffled(1), attribute="highway", jobs=1)
    assert result.rates["rate"][0] > 0.9
    assert result.tables["changed_streets"].empty
    with pytest.raises(sd.InputError, match="counts only in the rate"):
        sd.change(streets(), shuffled(1), attribute="highway", tile_size=3000, jobs=1)


@pytest.mark.parametrize("options", [{"model": "wl"}, {"split": "random"}])
def test_models_that_cannot_use_it_refuse_it(options):
    with pytest.raises(sd.InputError, match="cannot use `attribute`"):
        compared(town(1), "highway", **options)


def test_the_atlas_is_not_searched_and_places_no_distance():
    with pytest.raises(sd.InputError, match="by shape alone"):
        sd.similar(town(), attribute="highway")
    rates = compared(town(1), "highway", distance_only=True).rates
    assert rates["distance_percentile"].isna().all()


@pytest.mark.parametrize("given", [3, [1], True])
def test_only_names_are_taken(given):
    with pytest.raises(sd.InputError, match="a name or a list of names"):
        compared(town(1), given)


def with_gaps(name, mark, seed=0):
    """The same streets and values, with `mark` for those that are missing."""
    values = streets(seed)[name].astype(object).mask(GAPS["at random"], mark)
    return streets(seed, **{name: values.infer_objects()})


@pytest.mark.parametrize(
    ("name", "mark"),
    [("traffic", -9999), ("traffic", 999999), ("traffic", "N/A"), ("surface", "unknown")],
)
def test_a_placeholder_is_a_missing_value(name, mark):
    assert rate(with_gaps(name, mark), name, with_gaps(name, None)) == pytest.approx(0.5, abs=0.01)
    with pytest.raises(sd.InputError, match=f"B, which has '{mark}(.0)?' for missing"):
        compared(with_gaps(name, mark), name)


@pytest.mark.parametrize("mark", [0, -1])
def test_a_number_that_may_be_a_placeholder_is_refused_and_both_remedies_work(mark):
    with pytest.raises(sd.InputError, match=rf"is {mark} on \d+% of the length of B") as refusal:
        compared(with_gaps("traffic", mark), "traffic")
    true_value = float(str(refusal.value).rpartition(" ")[2].rstrip("."))
    assert rate(with_gaps("traffic", true_value), "traffic") > 0.9


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("traffic", [500, 9999, 20000], [500, 9999, 20000]),
        ("height", [-120, -99, 40], [-120, -99, 40]),
        ("layer", [-1, 0, 1], [-1, 0, 1]),
        ("year", [1950, 2001, 9999], [1950, 2001]),
        ("maxspeed", [0, 60, 99], [60, 99]),
        ("lanes", [1, 4, 99], [1, 4]),
    ],
)
def test_a_number_is_a_placeholder_only_where_it_cannot_be_a_value(name, cells, kept):
    frame = placed([[(0, y), (90, y)] for y in (0, 100, 200)], **{name: cells})
    values = read_object(frame, Reading(attribute=(name,))).attributes[name]
    assert sorted(values[~np.isnan(values)]) == kept
