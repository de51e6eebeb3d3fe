"""within, change, similar and the indicator test, each on a truth planted in real cities."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from common import SAMPLE_CITIES, WHOLE_CITIES, run_chosen

import streetdiff as sd
from streetdiff.analysis.likeness import flat_map, lengths_of
from streetdiff.evaluation.yardstick import halves_of
from streetdiff.geometry.earth import Plane


def transplant(host, donor):
    """The host's streets before and after a 5 km square is replaced, and its districts."""
    home, away = Plane(host.centres), Plane(donor.centres)
    before = host.network.to_geopandas()
    own = shapely.transform(before.geometry.to_numpy(), home.to_metres)
    foreign = shapely.transform(donor.network.to_geopandas().geometry.to_numpy(), away.to_metres)
    x, y = np.median(home.to_metres(host.centres), axis=0)
    squares = [
        shapely.box(x + i - 2500, y + j - 2500, x + i + 2500, y + j + 2500)
        for i in (0, -5000, 5000)
        for j in (0, -5000, 5000)
    ]
    foreign = shapely.transform(
        foreign, lambda xy: xy - np.median(away.to_metres(donor.centres), axis=0) + (x, y)
    )
    lines = np.concatenate(
        [own[~shapely.within(own, squares[0])], foreign[shapely.within(foreign, squares[0])]]
    )
    after, districts = (
        gpd.GeoDataFrame(geometry=shapely.transform(g, home.to_degrees), crs=4326)
        for g in (lines, squares)
    )
    return before, after.assign(u=0, v=0), districts.assign(name=["planted", *"ABCDEFGH"])


def planted():
    cities = [sd.load(source) for source in SAMPLE_CITIES]
    for host, donor in ((cities[3], cities[5]), (cities[0], cities[4]), (cities[4], cities[3])):
        before, after, districts = transplant(host, donor)
        means = sd.within(after, districts=districts).cities.set_index("city").mean_rate
        print(
            f"{donor.label} in {host.label}: mean rate {means['planted']:.2f}, others at most "
            f"{means.drop('planted').max():.2f}"
        )
        table = sd.change(before, after).tables["change"]
        tiles = shapely.box(*table[["west", "south", "east", "north"]].to_numpy().T)
        gap = shapely.distance(tiles, districts.geometry[0])
        inside, outside = table[shapely.within(tiles, districts.geometry[0])], table[gap > 0]
        print(
            f"  marked {(inside.added_m + inside.removed_m > 0).sum()} of "
            f"{len(inside)} tiles inside; of "
            f"{len(outside)} outside, "
            f"{(outside.added_m + outside.removed_m > 0).sum()} with metres and "
            f"{(outside.distance > 0).sum()} with a distance"
        )


def halves():
    cities = [sd.load(source) for source in SAMPLE_CITIES]
    west, east = zip(
        *([c.take(rows) for rows in halves_of(c.outlines, 0)] for c in cities), strict=True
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


def indicators():
    result, rng = sd.compare(WHOLE_CITIES), np.random.default_rng(0)
    axis = flat_map(lengths_of(result.rates, result.labels))[0][:, 0]

    def p_of(values):
        table = pd.DataFrame({"name": result.labels, "value": values})
        return sd.relate(result, table).tables["indicator_tests"].p[0]

    found = np.mean(
        [p_of(axis + rng.normal(0, axis.std() / 4, len(axis))) <= 0.05 for _ in range(50)]
    )
    false = np.mean([p_of(rng.normal(size=len(axis))) <= 0.05 for _ in range(1000)])
    print(
        f"planted relation found in {found:.0%} of 50; random indicators "
        f"rejected in {false:.1%} of 1,000"
    )


if __name__ == "__main__":
    run_chosen(planted, halves, indicators)
