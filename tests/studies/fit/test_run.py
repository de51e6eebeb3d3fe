"""`fit` on made-up towns, as a planner would run it."""

import shutil
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import grid_city, grid_lines, notes_of, placed, town

import streetdiff as sd
from streetdiff.studies.questions import findings

pytestmark = pytest.mark.xdist_group("fit")
SQUARE = shapely.box(-480, -480, 480, 480)


def piece(**shape):
    cut = shapely.intersection(grid_lines(**shape), SQUARE)
    return cut[shapely.length(cut) > 0]


def comb():
    """Three through streets, with a dead end every 80 m."""
    spines = [[(-480, y), (480, y)] for y in (-320, 0, 320)]
    teeth = [[(x, y), (x, y + 110)] for x in range(-400, 401, 80) for y in (-320, 0, 320)]
    return placed([*spines, *teeth, SQUARE])


@cache
def fitted():
    return sd.fit({"Same": placed(piece()).to_crs(3857), "=Comb": comb()}, town("Fine", 10))


def test_a_towns_own_streets_are_usual_and_a_comb_is_not():
    same, other = fitted().tables["fit"].itertuples()
    assert same.percentile_surroundings < 90 and same.percentile_city < 90
    assert other.percentile_surroundings == other.percentile_city == 100
    assert (same.pattern, other.pattern, other.pattern_surroundings) == (
        *("gridiron", "comb", "gridiron"),
    )
    assert other.street_km == pytest.approx(3 * 0.96 + 33 * 0.11, rel=0.1)
    properties = fitted().tables["plan_properties"].set_index(["plan", "property"])
    assert properties["percentile_surroundings"]["=Comb", "dead_ends"] == 100
    assert properties["value"]["Same", "block_size_ha"] == pytest.approx(1.6**2, rel=0.05)
    text = " ".join(findings(fitted()))
    assert "=Comb would stand out from the surrounding streets. Same would not" in text
    assert (same.likeness_rank, other.likeness_rank) == (1, 2)
    assert same.unlikeness_city == pytest.approx(same.unlikeness_city_today, rel=0.03)
    assert (same.is_unmatched, other.is_unmatched) == (False, True)


def test_matches_are_named_in_order_and_lie_off_the_site_and_one_another():
    tables = fitted().tables
    matches = tables["plan_matches"].query("plan == 'Same'")
    assert matches.groupby("among")["distance"].is_monotonic_increasing.tolist() == [True, True]
    assert matches["place"].str.len().min() > 0 and len(matches) == 6
    shapes = tables["plan_shapes"].query("plan == 'Same' and among != 'atlas'")
    rims = shapely.from_wkb(shapes["geometry"][shapes["part"].str.endswith("outline")].to_numpy())
    site, *others = areas = shapely.build_area(rims)
    assert shapely.area(others) == pytest.approx(site.area, rel=0.01)
    assert shapely.union_all(areas).area > 3.7 * site.area


def test_a_foreign_quarter_is_the_match_for_a_plan_like_it():
    teeth = shapely.transform(comb().to_crs(32632).geometry[:-1].to_numpy(), lambda p: p + 1600)
    moved = gpd.GeoSeries(teeth, crs=32632)
    streets = grid_city().to_crs(32632).geometry
    outside = streets[~streets.intersects(moved.union_all().convex_hull)]
    match = sd.fit(comb(), pd.concat([outside, moved])).tables["plan_matches"].iloc[0]
    found = gpd.GeoSeries.from_xy([match.lon], [match.lat], crs=4326).to_crs(32632)[0]
    assert found.distance(moved.union_all().centroid) < 400


def test_the_command_reads_layers_and_labels_and_its_result_needs_no_source(
    cli, tmp_path, coarse_figures
):
    (tmp_path / "in").mkdir()
    grid_city().to_parquet("in/town.parquet")
    drawn = comb().to_crs(32632)
    for layer, rows in (("east", drawn[:-1]), ("west", drawn[:20]), ("site", drawn[-1:])):
        rows.to_file("in/plans.gpkg", layer=layer)
    assert "FILE:LAYER" in cli("fit", "in/plans.gpkg", "--in", "in/town.parquet").err
    plans = ["in/plans.gpkg:east", "B=in/plans.gpkg:west"]
    run = cli("fit", *plans, "--in", "in/town.parquet", "-o", "out", "--no-report")
    shutil.rmtree("in")
    table = pd.read_csv("out/fit.csv")
    assert run.code == 0 and table["plan"].tolist() == ["east", "B"] and table["has_outline"].all()
    assert table["percentile_city"][0] == 100
    shapes = gpd.read_file("out/plans.gpkg").query("plan == 'east' and part == 'streets'")
    assert shapes.to_crs(32632).length.sum() == pytest.approx(1000 * table["street_km"][0], 0.01)
    assert cli("report", "out").code == 0 and (tmp_path / "out/figures/plans.png").exists()


def test_the_remedy_for_a_drawing_without_a_coordinate_system_works(cli):
    grid_city().to_parquet("town.parquet")
    drawn = comb()[:-1].to_crs(32632)
    drawn.loc[99, "geometry"] = shapely.LineString([(0, 0), (900, 0)])
    drawn.assign(Layer=[*["ROADS"] * (len(drawn) - 1), "FRAME"]).to_file("plan.dxf")
    command = ["fit", "plan.dxf", "--in", "town.parquet", "--no-report", "-o", "out"]
    assert "--plan-crs" in cli(*command).err
    assert cli(*command, "--plan-crs", "EPSG:32632", "--plan-where", "Layer='ROADS'").code == 0
    assert sd.open_result("out").tables["fit"]["lat"][0] == pytest.approx(45, abs=0.002)


@pytest.mark.parametrize(
    ("plans", "message"),
    [
        (lambda: placed(piece(), lon=10.2), r"Plan 1: It lies outside Fine, 1\d km"),
        (lambda: placed([SQUARE]), "holds no lines"),
        (lambda: placed(piece())[:0], "holds no lines"),
        (lambda: placed(grid_lines(km=0.2, spacing=100, jitter=0)), r"spans 4\.0 ha"),
        (lambda: placed(grid_lines(km=12, spacing=3000, jitter=0)), r"covers 14,[34]\d\d ha"),
        (lambda: placed([*piece(), [(0, 0), (50_000, 0)]]), "spans 50 km"),
        (lambda: placed([[(0, 0), (900, 0), (900, 900)]]), "single roads"),
        (lambda: ["a.gpkg", "other/a.gpkg"], "Two plans have the label 'a'"),
        (lambda: [], "not 0"),
        (lambda: 5, "Give a plan as"),
    ],
)
def test_a_plan_that_cannot_be_judged_is_refused(plans, message):
    with pytest.raises(sd.InputError, match=message):
        sd.fit(plans(), town("Fine", 10))


def test_an_option_of_the_city_points_to_that_of_the_plan():
    with pytest.raises(sd.InputError, match="For a plan, give `plan_crs`"):
        sd.fit(comb(), "sample:auckland", crs=32632)


def test_an_attribute_is_refused():
    with pytest.raises(sd.InputError, match="attribute"):
        sd.fit(comb(), town("Fine", 10), attribute="highway")


def test_a_plan_beside_a_small_town_is_said_to_touch_nothing_and_gets_no_percentile():
    result = sd.fit(
        placed(shapely.transform(piece(), lambda p: np.add(p, (1500, 0)))), grid_city(km=1.5)
    )
    text = " ".join(findings(result))
    assert "touches no existing street" in text and "cannot be ranked" in text
    assert (
        result.tables["fit"][["percentile_surroundings", "percentile_city"]].isna().all(axis=None)
    )


def test_the_surroundings_of_a_green_field_reach_the_town_and_near_misses_are_noted():
    # The town ends at x = 2000. A grid of 10 ha lies 1.3 km off, and its road stops 20 m short.
    streets = grid_city(km=4, jitter=0)
    own = shapely.transform(
        grid_lines(km=0.32, spacing=80, jitter=0), lambda p: np.add(p, (3500, 0))
    )
    east = shapely.bounds(grid_lines(km=4, jitter=0))[:, 2].max()
    result = sd.fit(placed([*own, [(east + 20, 40), (3500, 40)]]), streets)
    plan = next(result.tables["fit"].itertuples())
    assert plan.surroundings_m > 1500 and plan.places_surroundings >= 30
    assert notes_of(result)["near_misses"]["found"].startswith("Plan 1 has 1, as at")


def test_a_small_grid_is_a_gridiron_whatever_lies_round_it():
    field = shapely.box(-130, -250, 130, 250)
    around = shapely.difference(grid_lines(spacing=90, jitter=30), field)
    own = shapely.intersection(grid_lines(km=0.8, spacing=80, jitter=0), field)
    streets = placed([*around[shapely.length(around) > 0], field.exterior])
    result = sd.fit(placed(own[shapely.length(own) > 0]), streets)
    assert result.tables["fit"][["pattern", "pattern_surroundings"]].values.tolist() == [
        ["gridiron", "web"]
    ]
