"""within, change, resemble, similar and the indicator test, on truths planted in real cities."""

from itertools import permutations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from common import run_chosen, samples, with_streets
from pyproj import Proj

import streetdiff as sd


def plane(city):
    """From degrees to metres round the city's median tile, and back."""
    lon, lat = np.median(city.centres, axis=0)
    projection = Proj(proj="aeqd", lon_0=lon, lat_0=lat)

    def change(shapes, inverse):
        return shapely.transform(
            shapes, lambda xy: np.column_stack(projection(*xy.T, inverse=inverse))
        )

    return lambda shapes: change(shapes, False), lambda shapes: change(shapes, True)


def streets_m(city):
    return plane(city)[0](city.network.to_geopandas().geometry.to_numpy())


def squares(city, side_m, places):
    boxes = [
        shapely.box(*(side_m * np.array([i, j, i + 1, j + 1]) - side_m / 2)) for i, j in places
    ]
    return gpd.GeoDataFrame(geometry=plane(city)[1](boxes), crs=4326)


def transplant(host, donor, side_m=5000):
    """The host's streets before and after its middle square is replaced, and its districts."""
    own, foreign = streets_m(host), streets_m(donor)
    square = shapely.box(-side_m / 2, -side_m / 2, side_m / 2, side_m / 2)
    kept, new = own[~shapely.within(own, square)], foreign[shapely.within(foreign, square)]
    before, after = (
        gpd.GeoDataFrame(geometry=plane(host)[1](lines), crs=4326).assign(u=0, v=0)
        for lines in (own, np.concatenate([kept, new]))
    )
    districts = squares(host, side_m, [(i, j) for i in (0, -1, 1) for j in (0, -1, 1)])
    return before, after, districts.assign(name=["planted", *"ABCDEFGH"]), shapely.length(new).sum()


def hosts_and_donors():
    cities = samples()
    return (cities[3], cities[5]), (cities[0], cities[4]), (cities[4], cities[3])


def inside_and_outside(table, polygon):
    tiles = shapely.box(*table[["west", "south", "east", "north"]].to_numpy().T)
    return table[shapely.within(tiles, polygon)], table[shapely.disjoint(tiles, polygon)]


def planted():
    for host, donor in hosts_and_donors():
        before, after, districts, new_m = transplant(host, donor)
        result = sd.within(after, districts=districts)
        means = result.cities.set_index("city").mean_rate
        print(
            f"{donor.label} in {host.label}: mean rate {means['planted']:.2f}, others at most "
            f"{means.drop('planted').max():.2f}; the unusual places lie in "
            f"{result.tables['unusual_places'].district.tolist()}"
        )
        tables = sd.change(before, after, distance_only=True).tables
        inside, outside = inside_and_outside(tables["change"], districts.geometry[0])
        added = tables["changed_streets"].query("change == 'added'")
        print(
            f"  change marked {(inside.added_m + inside.removed_m > 0).sum()} of {len(inside)} "
            f"tiles inside, {(outside.added_m + outside.removed_m > 0).sum()} of {len(outside)} "
            f"outside; it exported {added.length_m.sum() / new_m:.0%} of the planted length, and "
            f"{added.length_m.sum() / tables['change'].added_m.sum():.2%} of its table's: "
            f"{tables['new_patterns'].set_index('pattern').share.head(2).round(2).to_dict()}"
        )


def small_districts():
    """Nine districts of 1.2 km square, of which the middle one is planted."""
    for host, donor in hosts_and_donors():
        _, after, districts, _ = transplant(host, donor, 1200)
        tables = sd.within(after, districts=districts).tables
        properties = tables["district_properties"]
        gaps = (properties.percentile - 50).abs().groupby(properties.district).mean()
        print(
            f"{donor.label} in {host.label}: {gaps.count()} profiles; the planted one lies "
            f"{gaps['planted']:.0f} percentiles from the median, and is number "
            f"{gaps.rank(ascending=False)['planted']:.0f}"
        )
    places = [(i - 1.5, j - 0.5) for i in range(4) for j in range(2)]
    town = with_streets(sd.atlas("berkeley"))["Berkeley"]
    print(sd.within(town, districts=squares(town, 1200, places)).tables["districts"].iloc[:, :-1])


def resemble():
    for host, donor in hosts_and_donors():
        _, after, districts, _ = transplant(host, donor)
        rest = streets_m(donor)  # the target lacks the piece that was planted
        rest = rest[shapely.disjoint(rest, shapely.box(-2500, -2500, 2500, 2500))]
        target = {
            donor.label: gpd.GeoDataFrame(geometry=plane(donor)[1](rest), crs=4326).assign(u=0, v=0)
        }
        usual, other = (sd.resemble(after, target, grids=grids).tables for grids in (None, 9))
        table = usual["resemblance"].dropna(subset="score")
        inside, outside = inside_and_outside(table, districts.geometry[0])
        print(
            f"{donor.label} in {host.label}: mean score {inside.score.mean():.0f} inside and "
            f"{outside.score.mean():.0f} outside; "
            f"{inside.looks_alike.sum()} of {len(inside)} "
            f"and {outside.looks_alike.sum()} of {len(outside)} alike; "
            f"16 positions against 9 others "
            f"{usual['resemblance'].score.corr(other['resemblance'].score):.2f}, 8 against 8 "
            f"{usual['stability'].correlation[0]:.2f}"
        )


def resemble_pairs():
    """With nothing planted: how much of each sample is said to look like each other one."""
    rows = [
        sd.resemble(city, target).tables["stability"].assign(city=city.label, to=target.label)
        for city, target in permutations(samples(), 2)
    ]
    table = pd.concat(rows).eval("share = tiles_alike / tiles_scored")
    print(table.pivot_table("share", "city", "to").round(2).to_string())
    print(
        f"no tile alike in {(table.share == 0).sum()} of {len(table)} pairs; "
        f"median share {table.share.median():.0%}"
    )
    print(f"correlation: {table.correlation.min():.2f} to {table.correlation.max():.2f}")


def halves():
    cities = samples()
    is_west = [city.centres[:, 0] < np.median(city.centres[:, 0]) for city in cities]
    west, east = (
        [
            city.take(np.flatnonzero(rows == side))
            for city, rows in zip(cities, is_west, strict=True)
        ]
        for side in (True, False)
    )
    misses = []
    for seed in (None, *range(20)):
        rng = np.random.default_rng(seed)
        sizes = [10**6] * 7 if seed is None else rng.permutation([30, 40, 50, 65, 80, 120, 200])
        among = [
            w.take(np.sort(rng.permutation(len(w.tiles))[:n]))
            for w, n in zip(west, sizes, strict=True)
        ]
        for own in east:
            found = sd.similar({"east": own}, among, distance_only=True).rates
            ranking = found.set_index("city_b")["distance"].sort_values()
            if ranking.index[0] != own.label:
                misses.append(seed)
                print(f"{own.label}, thinning {seed}:\n{ranking.head(2).round(3)}")
    whole = misses.count(None)
    print(f"own half first: {7 - whole} of 7 whole, {140 - len(misses) + whole} of 140 thinned")


if __name__ == "__main__":
    run_chosen(planted, small_districts, resemble, resemble_pairs, halves)
