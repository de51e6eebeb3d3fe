"""The scorecard, the ranks and the links, against figures worked out by hand or by NetworkX."""

from functools import cache
from itertools import combinations, pairwise

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import grid_lines, placed, town
from made_up_plans import ANY_LIMITS, GRID, HERE, card_of, fitted, grid_town, lattice, tree

import streetdiff as sd
from streetdiff.geometry.paths import Paths
from streetdiff.studies.fit import setting
from streetdiff.studies.fit.limits import CHECKS, limits_met_by, read_limits
from streetdiff.studies.fit.links import LinkSearch, best_links
from streetdiff.studies.fit.ranks import ranks_of
from streetdiff.studies.fit.routes import Doors, Routes, Trips
from streetdiff.studies.fit.streets import Streets
from streetdiff.studies.questions import findings

pytestmark = pytest.mark.xdist_group("scorecard")
FIELD = shapely.box(-400, -400, 400, 400)
FINE = lattice(range(-300, 301, 100), 400)


@cache
def options():
    plans = {"Tree": placed([*tree(), FIELD]), "Grid": placed([*FINE, FIELD])}
    return fitted(plans, grid_town(hole=400))


def test_the_scorecard_of_a_grid_and_of_a_tree():
    table = options().tables["plan_checks"].set_index(["plan", "check"])
    checks = ["block_side_m", "cul_de_sac_m", "ways_in", "junctions_per_km2"]
    # Junctions on the outline count half, and those at its corners a quarter.
    grid, estate = (49 + 28 / 2 + 4 / 4) / 0.64, (5 + 12 / 2 + 4 / 4) / 0.64
    assert table["value"]["Grid"][checks].tolist() == pytest.approx([100, 0, 28, grid], rel=1e-3)
    assert table["value"]["Tree"][checks].tolist() == pytest.approx([800, 850, 1, estate], rel=1e-3)
    assert table["passes"]["Grid"].all() and not table["passes"]["Tree"].any()
    assert table["limit"]["Tree"].to_dict() == ANY_LIMITS


def test_the_grid_connects_better_and_the_findings_say_why():
    assert options().tables["fit"]["connection_rank"].tolist() == [2, 1]
    lead, *others = findings(options())
    assert lead.startswith("Grid connects better: its detour is 1.")
    assert "Tree has one way in, and fails 6 of 6 limits" in others[0]
    assert "know nothing of land, water or buildings" in others[-1]


def test_a_plan_that_lengthens_the_routes_is_said_to():
    result = fitted({"B": placed([*tree(), FIELD])}, grid_town())
    before, after = result.tables["plan_connections"].set_index("measure").loc["detour_out"][1:]
    text = " ".join(findings(result))
    assert (
        f"to its surroundings {after / before:.1f} times as long" in text and after > 1.5 * before
    )
    assert "B connects the site worse than today" in text and "blocks of 64 ha or more" in text


def test_plans_of_one_site_are_measured_on_the_same_ground_and_can_be_level():
    smaller, elsewhere = placed(lattice(range(-250, 251, 100), 250)), placed(GRID, lat=45.009)
    result = fitted({"A": placed(GRID), "Twin": placed(np.add(GRID, 0.5)), "B": smaller})
    plans, today = result.tables["fit"], result.tables["plan_checks"].groupby("check")["today"]
    assert plans["ground_ha"].tolist() == pytest.approx([36] * 3, rel=0.01)
    assert (today.nunique() == 1).all() and plans["area_ha"][2] == pytest.approx(25, rel=0.01)
    assert plans["connection_rank"][0] == plans["connection_rank"][1]
    assert "are level" in findings(result)[0]
    apart = fitted([placed(GRID), elsewhere])
    assert apart.tables["fit"]["site"].tolist() == [1, 2] and "today" not in findings(apart)[0]


def test_two_plans_that_both_stand_out_are_still_ranked():
    plans = {"Finer": placed(lattice(range(-360, 361, 120), 400)), "Tree": placed([*tree(), FIELD])}
    table = fitted(plans, town("Fine", 10)).tables["fit"]
    assert (table["percentile_surroundings"] == 100).all()
    assert table["likeness_rank"].tolist() == [1, 2]


def test_ranks_are_shared_only_by_figures_that_are_level():
    ranks = ranks_of(np.array([1.5, 1.52, np.nan, 1.4, np.inf]), 0.02)
    assert ranks.tolist() == [2, 2, pd.NA, 1, 4]


def test_without_limits_they_are_what_nine_in_ten_places_meet():
    places = pd.DataFrame(dict.fromkeys(CHECKS, np.arange(1.0, 21)))
    limits = limits_met_by(places)
    assert (limits["block_side_m"], limits["ways_in"]) == (18, 3)
    result = sd.fit(placed(GRID), grid_town(), limits={"ways_in": 30})
    assert card_of(result, "limit")[["block_side_m", "cul_de_sac_m", "ways_in"]].tolist() == [
        200,
        0,
        30,
    ]
    assert "A limit was given for ways in. The others are what nine in ten" in findings(result)[-1]


def test_a_file_of_limits_reads_as_people_type_it(cli, tmp_path):
    text = "# Ours\r\n[limits]\r\nblock_side_m = 99\r\ndetour = 3.5\r\n"
    (tmp_path / "ours.toml").write_bytes(text.encode("utf-8-sig"))
    placed(GRID).to_file("plan.geojson")
    placed(grid_lines(km=1.2)).to_parquet("hamlet.parquet")
    run = cli(
        "fit",
        "plan.geojson",
        "--in",
        "hamlet.parquet",
        "--limits",
        "ours.toml",
        "-o",
        "out",
        "--no-report",
    )
    table = pd.read_csv("out/plan_checks.csv").set_index("check")
    assert run.code == 0 and "(fails)" in run.out
    given = table.query("limit_from == 'given'")
    assert given["passes"].to_dict() == {"block_side_m": False, "detour": True}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("block_side = 200", "Unknown limit 'block_side'. Choose from: block_side_m"),
        ("block_side_m = 200 m", "Cannot read .* as TOML.*line 1"),
        ("detour = 1,5", "Cannot read .* as TOML"),
        ('detour = "1.5"', "detour must be a number"),
        ("detour = 50", "between 1 and 20"),
        ("reach_km = 8000", "between 0 and 200"),
        ("# Nothing", "No limit is given"),
    ],
)
def test_a_bad_file_of_limits_is_refused(tmp_path, text, message):
    (tmp_path / "ours.toml").write_text(text)
    with pytest.raises(sd.InputError, match=message):
        read_limits(tmp_path / "ours.toml")


def shaken_routes(seed, links=()):
    """A site of 16 ha among streets of which many stop halfway."""
    lines = [*grid_lines(km=1.6, spacing=160, dead_ends=0.6, seed=seed), *links]
    paths = Paths.of_lines(shapely.get_parts(shapely.union_all(lines, grid_size=0.001)))
    kind = np.zeros(len(paths), np.int64)
    streets = Streets.chained(paths, kind, kind > 0, np.zeros((0, 2)))
    doors = Doors(streets, shapely.box(-200, -200, 200, 200))
    return Routes(doors, Trips.over(doors), is_cleaned=True), doors.ground


@pytest.mark.parametrize("seed", range(2))
def test_the_detour_and_the_reach_equal_those_of_networkx(seed):
    routes, _ = shaken_routes(seed)
    trips, lines, graph = routes.trips, routes.streets.lines, nx.MultiGraph()
    points = shapely.points(trips.points)
    (_, nearest), leg_m = shapely.STRtree(lines).query_nearest(
        points, return_distance=True, all_matches=False
    )
    for number, (line, (first, last)) in enumerate(zip(lines, routes.streets.ends, strict=True)):
        doors = [(line.project(points[n]), f"door {n}") for n in np.flatnonzero(nearest == number)]
        stops = [(0, first), *sorted(doors), (line.length, last)]
        for (start_m, start), (end_m, end) in pairwise(stops):
            graph.add_edge(start, end, weight=end_m - start_m)
    found = [nx.single_source_dijkstra_path_length(graph, f"door {n}") for n in range(trips.starts)]
    directness = [
        straight_m / (leg_m[start] + found[start].get(f"door {goal}", np.inf) + leg_m[goal])
        for start, goal, straight_m in zip(trips.start, trips.goal, trips.straight_m, strict=True)
    ]
    reach_m = [
        sum(
            min(length_m, sum(max(800 - leg - walk.get(end, np.inf), 0) for end in ends))
            for *ends, length_m in graph.edges(data="weight")
        )
        for walk, leg in zip(found, leg_m, strict=False)
    ]
    assert trips.straight_m.min() >= 200 and trips.straight_m.max() <= 400
    assert routes.walked.detour == pytest.approx(1 / np.mean(directness), rel=1e-5)
    assert routes.walked.reach_km == pytest.approx(np.mean(reach_m) / 1000, rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_link_is_within_a_twentieth_of_the_best_that_a_full_search_finds(seed):
    routes, ground = shaken_routes(seed)
    ends = routes.end_marks[routes.streets.touches(ground.buffer(30))]
    marks = np.concatenate([[a, *np.arange(a + 11, b - 11, 25), b] for a, b in ends])
    pairs = np.array(list(combinations(marks, 2)))
    search = LinkSearch(routes, routes.streets.lines, ground, 10)
    pairs = pairs[search.has_room(pairs)]
    directness = (routes.trips.straight_m / search.routes_m(pairs)).mean(axis=1)
    best = routes.with_link(pairs[directness.argmax()]).detour
    first = best_links(routes, routes.streets.lines, ground, 10)[0]
    assert best == pytest.approx(1 / directness.max(), rel=1e-3)
    assert routes.walked.detour - first.detour >= 0.95 * (routes.walked.detour - best) > 0


def test_each_link_crosses_nothing_and_gives_what_was_promised(tmp_path):
    options().save(tmp_path / "out", report=False)
    shapes = gpd.read_file(tmp_path / "out/plans.gpkg").query("plan == 'Tree'").to_crs(HERE)
    lines = shapes.query("part == 'link'").sort_values("rank").geometry.tolist()
    links = pd.read_csv(tmp_path / "out/plan_links.csv").query("plan == 'Tree'")
    assert links["rank"].tolist() == [1, 2, 3] and links["detour_after"].is_monotonic_increasing
    streets = shapes.query("part in ('streets', 'existing')").union_all()
    for line, link in zip(lines, links.itertuples(), strict=True):
        assert line.length == pytest.approx(link.length_m, abs=0.1) and link.length_m <= 201
        middle = shapely.ops.substring(line.geoms[0], 1, -1)
        assert not middle.intersects(shapely.union_all([streets, *(set(lines) - {line})]))
        built = card_of(fitted(placed([*tree(), line, FIELD]), grid_town(hole=400)))
        assert built["detour"] == pytest.approx(link.detour_after, rel=1e-3)
        assert built["reach_km"] == pytest.approx(link.reach_km_after, rel=1e-2)


def test_an_edited_plan_gets_the_same_figures_as_when_nothing_was_kept():
    fitted(placed(GRID))
    warm = fitted(placed(GRID[:-2]))
    setting._kept.clear()
    for name, table in fitted(placed(GRID[:-2])).tables.items():
        pd.testing.assert_frame_equal(warm.tables[name], table)
