"""The checks of `fit` on real sites, and its speed. docs/checks.md gives the figures."""

import logging
import os
import subprocess
import sys
import time

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from common import SHARED, cold_cache, released, run_chosen
from pyproj import Proj
from scipy.spatial import KDTree

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.studies.fit.drawings import read_plans
from streetdiff.studies.fit.joining import join
from streetdiff.studies.fit.limits import CHECKS
from streetdiff.studies.fit.links import LinkSearch, obstacles_of
from streetdiff.studies.fit.routes import Doors, Routes
from streetdiff.studies.fit.setting import kept_atlas, setting_of
from streetdiff.studies.fit.site import site_of

logging.getLogger("streetdiff").setLevel("ERROR")

TRIALS = 50
# Each city takes pieces of its partner: a grid against a web, or a suburb against a dense town.
PARTNERS = [
    (SHARED / "data/cities/chicago.parquet", SHARED / "data/cities/madrid.parquet"),
    (SHARED / "data/cities/memphis.parquet", SHARED / "data/cities/sevilla.parquet"),
    ("sample:salt-lake-city", "sample:liege"),
]
LEAST_STREETS_PER_KM2 = 60  # of the tile round which a piece is cut, and of the piece
SLIP_M = 4
# None of these set a constant of `fit`. Those with classes have motorways too.
OTHERS = [
    *(SHARED / f"data/cities/{name}.parquet" for name in ("new-york", "bilbao", "zaragoza")),
    *(f"sample:{name}" for name in ("salt-lake-city", "liege")),
    *sorted((SHARED / "data/great-cities").glob("*.parquet"))[::5][:5],
]
ANY = dict.fromkeys(CHECKS, 10)  # where the city's own limits are not needed


class Town:
    def __init__(self, source, **options):
        self.city = sd.load(source, **options)
        self.streets = self.city.network.to_geopandas().geometry
        self.built = self.city.centres[
            np.diff(self.city.tiles.street_offsets) >= LEAST_STREETS_PER_KM2
        ]

    def piece(self, side_m, rng):
        """A random built-up square: the flat map round it, and its streets in metres."""
        while True:
            lon, lat = rng.choice(self.built) + rng.uniform(-0.003, 0.003, 2)
            flat = Proj(proj="aeqd", lon_0=lon, lat_0=lat, datum="WGS84")
            near = self.streets.cx[lon - 0.02 : lon + 0.02, lat - 0.02 : lat + 0.02]
            square = shapely.box(*np.array([-1, -1, 1, 1]) * side_m / 2)
            cut = shapely.intersection(near.to_crs(flat.crs).to_numpy(), square)
            lines = shapely.get_parts(cut)
            lines = lines[shapely.length(lines) > 0]
            is_filled = (
                shapely.multilinestrings(lines).convex_hull.area > 0.7 * square.area
                if len(lines)
                else False
            )
            if is_filled and len(lines) >= max(12, LEAST_STREETS_PER_KM2 * square.area / 1e6):
                return flat, lines


def redrawn(lines, flat, rng):
    """In Web Mercator, with each end up to 4 m short or long, so that no two share a vertex."""
    loose = []
    for line in shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines))):
        points = shapely.get_coordinates(shapely.simplify(line, 0.2))
        for end, inner in ((0, 1), (-1, -2)):
            step = points[end] - points[inner]
            length_m = max(np.hypot(*step), 0.01)
            points[end] += step / length_m * max(rng.uniform(-SLIP_M, SLIP_M), -length_m / 3)
        loose.append(shapely.LineString(points))
    return gpd.GeoSeries(loose, crs=flat.crs).to_crs(3857)


def trials(partners, count, sizes, seed=0):
    """A row per plan. A foreign piece takes the place of the own one of its trial."""
    rng = np.random.default_rng(seed)
    pairs = [tuple(map(Town, pair)) for pair in partners]
    pairs += [pair[::-1] for pair in pairs]
    rows = []
    for number, (home, other) in enumerate(pairs):
        plans = {}
        for trial in range(number, count, len(pairs)):
            for size, draw_side_m in sizes.items():
                side_m = draw_side_m(rng)
                flat, own = home.piece(side_m, rng)
                plans[f"{size}/own/{trial}"] = redrawn(own, flat, rng)
                plans[f"{size}/foreign/{trial}"] = redrawn(other.piece(side_m, rng)[1], flat, rng)
        for label, plan in plans.items():  # one by one, as those that overlap would share a site
            rows.append(sd.fit({label: plan}, home.city, limits=ANY).tables["fit"])
    table = pd.concat(rows, ignore_index=True)
    table[["size", "piece", "trial"]] = table["plan"].str.split("/", expand=True)
    return table


SIZES = {"1.3 km": lambda rng: 1300, "10-30 ha": lambda rng: np.sqrt(rng.uniform(10, 30) * 1e4)}


def planted():
    """How many plans are over the 90th percentile."""
    start = time.process_time()
    table = trials(PARTNERS, TRIALS, SIZES)
    percentiles = table[["percentile_surroundings", "percentile_city"]]
    over = (percentiles > 90).assign(trials=1, without=percentiles.isna().any(axis=1))
    print(over.groupby([table["size"], table["piece"]]).sum().to_string())
    print(percentiles.groupby([table["size"], table["piece"]]).median().round().to_string())
    print(f"{time.process_time() - start:.0f} s of CPU")


def sites(count, side_m, seed=1, cities=OTHERS):
    """Random built-up squares: the city, the flat map, the streets, and the square."""
    rng = np.random.default_rng(seed)
    for source in cities:
        town = Town(source)
        for _ in range(count // len(cities)):
            side = side_m(rng)
            yield (
                town.city,
                *town.piece(side, rng),
                shapely.box(*np.array([-1, -1, 1, 1]) * side / 2),
            )


def drawn(shapes, flat):
    return gpd.GeoSeries(list(shapes), crs=flat.crs)


def grid_and_tree(square):
    """Blocks of about 100 m, and a cross of streets with culs-de-sac as far apart."""
    half = square.bounds[2]
    steps = np.linspace(-half, half, round(half / 50) + 1)
    grid = np.array([[(x, -half), (x, half)] for x in steps])
    teeth = [[(x, 40 - half), (x, half - 40)] for x in steps[1:-1] if abs(x) > 30]
    tree = [[(-half, 0), (half, 0)], [(0, -half), (0, half)], *teeth]
    return shapely.linestrings(np.concatenate([grid, grid[..., ::-1]])), shapely.linestrings(tree)


def redrawn_sites(**chosen):
    """The existing streets as a plan, and a grid against a tree, on sites of 15 to 100 ha."""
    rows, checks, ratios = [], [], []
    for city, flat, lines, square in sites(TRIALS, lambda rng: rng.uniform(390, 1000), **chosen):
        ways = {
            "within 2 m": shapely.simplify(lines, 2),
            "within 2 m, with the outline": [*shapely.simplify(lines, 2), square],
            "one line a street": [*shapely.simplify(lines[~shapely.is_closed(lines)], 1e4), square],
        }
        for way, shapes in ways.items():
            tables = sd.fit(drawn(shapes, flat), city).tables
            card, others = tables["plan_checks"], tables["plan_connections"]
            before = np.append(card["today"], others["before"])
            after = np.append(card["value"], others["after"])
            is_same = np.isclose(after, before, rtol=0.02, equal_nan=True)
            plan = tables["fit"].iloc[0]
            rows.append(
                {
                    "way": way,
                    "changed over 2%": not is_same.all(),
                    "detour or reach changed": not is_same[4:6].all(),
                    "stands out round it": plan["percentile_surroundings"] > 90,
                    "in the city": plan["percentile_city"] > 90,
                }
            )
            ratios.append(
                (
                    way,
                    *(
                        plan[f"unlikeness_{among}"] / plan[f"unlikeness_{among}_today"]
                        for among in ("surroundings", "city")
                    ),
                )
            )
            if not is_same.all() and way != "one line a street":
                names = np.append(card["check"], others["measure"])[~is_same]
                print(city.label, way, names, before[~is_same], after[~is_same])
            checks += [card] if "outline" in way else []
        grid, tree = (drawn([*lines, square], flat) for lines in grid_and_tree(square))
        ranks = sd.fit([grid, tree], city, limits=ANY).tables["fit"]["connection_rank"].tolist()
        rows.append({"way": "grid and tree", "grid first": ranks == [1, 2]})
    table = pd.DataFrame(rows).assign(sites=1).set_index("way").astype(float)
    print(table.groupby("way", sort=False).sum(min_count=1).T.to_string(na_rep=""))
    print("Unlikeness over today's, round the site and in the city:")
    print(pd.DataFrame(ratios).groupby(0).quantile([0.05, 0.5, 0.95]).round(2).to_string())
    print("Share of the sites that meet the city's limit:")
    print(pd.concat(checks).groupby("check", sort=False)["passes"].mean().round(2).to_string())


def best_of_all(plan, city):
    """The lowest detour that any allowed link gives, with ends tried every 5 m."""
    setting = setting_of(city, kept_atlas())
    site = site_of(*read_plans(plan, Reading())).on(setting.plane)
    today = setting.today(site.outline, site.lines)
    joined = join(site, today.streets, today.reach_m)
    routes = Routes(Doors(joined.after.on_foot, today.ground), today.trips)
    search = LinkSearch(routes, obstacles_of(joined, site.outline), site.outline, today.reach_m)
    room_m, streets = today.reach_m + 1, routes.streets
    ends = routes.end_marks[streets.touches(site.outline.buffer(30)) & (streets.kind == 0)]
    marks = np.concatenate([[a, *np.arange(a + room_m, b - room_m, 5), b] for a, b in ends])
    pairs = marks[KDTree(routes.points_at(marks)).query_pairs(200, output_type="ndarray")]
    pairs = pairs[search.has_room(pairs)]
    batches = np.array_split(pairs, len(pairs) // 500 + 1)
    gains = [search.gains(search.routes_m(some), routes.walked.route_m, False) for some in batches]
    best = pairs[np.argsort(-np.concatenate(gains))[:20]]
    return min(routes.with_link(link).detour for link in best)


def links(**chosen):
    """On sites of 15 to 25 ha, as a tree of culs-de-sac and as they are."""
    rows = []
    for city, flat, lines, square in sites(40, lambda rng: rng.uniform(390, 500), seed=2, **chosen):
        for kind, shapes in (("tree", grid_and_tree(square)[1]), ("as it is", lines)):
            plan = drawn([*shapes, square], flat)
            tables = sd.fit(plan, city, limits=ANY).tables
            first = tables["plan_links"].iloc[0]
            promised = first["detour_before"] - first["detour_after"]
            row = {"kind": kind}
            best = best_of_all(plan, city)
            row["of the best gain"] = promised / (first["detour_before"] - best)
            row["over the best detour, %"] = 100 * (first["detour_after"] / best - 1)
            for name, plan in (("", plan), (", no outline", plan[:-1])):  # noqa: B020
                tables = sd.fit(plan, city, limits=ANY).tables
                first = tables["plan_links"].iloc[0]
                line = tables["plan_shapes"].query("part == 'link'")["geometry"].iloc[0]
                line = gpd.GeoSeries.from_wkb([line], crs=4326).to_crs(plan.crs)
                built = sd.fit(pd.concat([plan, line]), city, limits=ANY).tables["plan_checks"]
                built = built.set_index("check")["value"]
                for figure in ("detour", "reach_km"):
                    row[f"{figure} off, %{name}"] = 100 * abs(
                        built[figure] / first[f"{figure}_after"] - 1
                    )
            rows.append(row)
    table = pd.DataFrame(rows)
    print(table.groupby("kind").quantile([0, 0.1, 0.5, 0.9, 1]).round(3).to_string())
    print(
        "Within 5% of the best gain:", (table["of the best gain"] >= 0.95).sum(), "of", len(table)
    )


EDITS = """
import sys, time, geopandas, numpy, streetdiff
city, seconds = streetdiff.load(sys.argv[1]), []
for path in sys.argv[2:]:
    plan, start = geopandas.read_parquet(path), time.perf_counter()
    streetdiff.fit(plan, city)
    seconds.append(time.perf_counter() - start)
print(len(city.tiles), seconds[0], numpy.median(seconds[1:]), max(seconds[1:]))
"""


def speed():
    """An edited plan, with the city loaded, against release 0.2.0. Each edit drops one street."""
    rng, rows = np.random.default_rng(0), []
    with cold_cache() as folder:
        for name in ("madrid", "chicago", "new-york"):
            source = SHARED / f"data/cities/{name}.parquet"
            town = Town(source)
            for side_m in (600, 1300):
                flat, lines = town.piece(side_m, rng)
                square = shapely.box(*np.array([-1, -1, 1, 1]) * side_m / 2)
                for kind, shapes in (("as it is", lines), ("grid", grid_and_tree(square)[0])):
                    paths = [folder / f"{number}.parquet" for number in range(10)]
                    for path, row in zip(paths, rng.permutation(len(shapes)), strict=False):
                        drawn(np.delete(shapes, row), flat).to_frame("geometry").to_parquet(path)
                    now, then = (
                        subprocess.check_output(
                            [sys.executable, "-c", EDITS, source, *paths],
                            env=os.environ | env,
                            stderr=subprocess.DEVNULL,
                        ).split()
                        for env in ({}, released())
                    )
                    rows.append((name, side_m, kind, *map(float, now), float(then[2])))
    columns = ["city", "side_m", "plan", "tiles", "first", "edit", "slowest", "0.2.0"]
    table = pd.DataFrame(rows, columns=columns)
    print(table.assign(ratio=table["edit"] / table["0.2.0"]).round(2).to_string(index=False))


if __name__ == "__main__":
    run_chosen(planted, redrawn_sites, links, speed)
