"""Do the figures depend on how a city was handed in? On held-out cities, by the public API."""

import logging

import geopandas as gpd
import pandas as pd
import shapely
from common import ATLAS_TABLE, CITY_TABLES, SHARED, run_chosen
from learn_scale import halves, shaken

import streetdiff as sd

MODELS = "morphology", "pretrained"
DATA = SHARED / "data"
GRIDS = (
    *("great-cities/los-angeles", "great-cities/buenos-aires", "great-cities/san-francisco"),
    *("cities/new-york", "atlas/terre-haute"),
)
IRREGULAR = (
    *("great-cities/paris", "great-cities/tokyo", "great-cities/nairobi"),
    *("atlas/porto", "atlas/surprise"),
)
WORST_KNOWN = "cities/chicago", "great-cities/khartoum"  # of some fifty large cities
ACROSS_WATER = (
    *("sample:wuhan", "great-cities/nanjing", "great-cities/minsk"),
    *("great-cities/wellington", "great-cities/auckland", "great-cities/hong-kong"),
)
WAYS_TO_CUT = {
    "clipped": lambda streets, polygon: streets.clip(polygon, keep_geom_type=True),
    "streets that meet it": lambda streets, polygon: streets[streets.intersects(polygon)],
    "streets inside it": lambda streets, polygon: streets[streets.within(polygon)],
}


def file_of(name):
    return name if name.startswith("sample:") else DATA / f"{name}.parquet"


def held_out(table_path):
    table = halves(*CITY_TABLES)[1]
    return table[[path.parent == table_path.parent for path in table["path"]]]


def in_metres(row):
    """A city's streets in its UTM zone, and its centre there."""
    streets = gpd.read_parquet(row.path)
    streets = streets.to_crs(streets.estimate_utm_crs())
    centre = gpd.GeoSeries.from_xy([row.lon], [row.lat], crs=4326).to_crs(streets.crs)
    return streets, centre.get_coordinates().to_numpy()[0]


def shares_of(result):
    return result.tables["patterns"].pivot(index="pattern", columns="city", values="share")


def precision(names=(*GRIDS, *IRREGULAR)):
    """Each city against itself, with a normal error on every vertex."""
    rows = {}
    for name in names:
        streets = gpd.read_parquet(file_of(name))
        for error_m in (1, 2):
            pair = {"a": streets, "b": shaken(streets, error_m, seed=error_m)}
            result = sd.compare(pair, model=MODELS)
            shares = shares_of(result)
            rows[error_m, name] = {
                **result.rates.set_index("model")["rate"],
                "distance": result.rates["distance"][0],
                "pattern_share": (shares["a"] - shares["b"]).abs().max(),
                "reason": result.explain("a", "b")["evidence"].max(),
            }
    table = pd.DataFrame(rows).T.sort_index()
    print(table.round(3).to_string(), table.groupby(level=0).max().round(3), sep="\n")


def worst_precision():
    precision(WORST_KNOWN)


def tiger():
    sources = {
        "TIGER": DATA / "pairs/san-francisco-tiger-2014.parquet",
        "OpenStreetMap": DATA / "great-cities/san-francisco.parquet",
    }
    boundary = shapely.box(-122.505, 37.715, -122.385, 37.80)
    result = sd.compare(sources, boundary=boundary, model=MODELS)
    print(result.rates[["model", "rate", "low", "high", "distance"]].round(3))
    print(result.explain(*sources).head(2)[["evidence", "text"]].to_string())


def countryside():
    """Towns whose files are over 30% countryside: the whole file against `--area urban`."""
    forms = {}
    for path in held_out(ATLAS_TABLE)["path"]:
        cities = [sd.load(path, **rule) for rule in ({}, {"area": "urban"}, {"all_tiles": True})]
        whole, urban, every = (len(city.tiles) for city in cities)
        if urban < 0.7 * every and min(whole, urban) >= 15:
            forms[path.stem] = cities
    whole, urban, every = (
        sd.compare(cities, distance_only=True).rates["distance"]
        for cities in zip(*forms.values(), strict=True)
    )
    for name, distances in (("whole file", whole), ("with --all-tiles", every)):
        change = (distances / urban - 1).abs()
        print(f"{len(forms)} towns, {name}: {change.quantile([0.5, 0.9]).round(3).to_dict()}")


def across_water():
    """The share of the built-up tiles in a square that `--area urban` keeps."""
    for name in ACROSS_WATER:
        for size in (20, 40):
            square = sd.describe(file_of(name), area="square", size=size).tiles
            built_up = square["tile"][square["pattern"] != "fringe"]
            kept = built_up.isin(sd.load(file_of(name), area="urban", size=size).table["tile"])
            print(f"{name}, {size} km: {kept.sum()} of {len(kept)}, {kept.mean():.0%}")


def cuts():
    """The middle 5 km of 20 cities, as a file and as a boundary: the pattern that differs most."""
    rows = {}
    for row in held_out(CITY_TABLES[1]).iloc[::2].head(20).itertuples():
        streets, centre = in_metres(row)
        box = shapely.box(*(centre - 2500), *(centre + 2500))
        forms = {name: sd.load(cut(streets, box)) for name, cut in WAYS_TO_CUT.items()}
        boundary = sd.load(row.path, boundary=gpd.GeoSeries([box], crs=streets.crs))
        shares = shares_of(sd.describe(forms | {"boundary": boundary}))
        # How far the shares move by chance: the same boundary, with other tiles.
        moved = sd.load(row.path, boundary=boundary.request.reading.boundary, grid_offset=0.25)
        shares["boundary, grid moved"] = shares_of(sd.describe(moved)).iloc[:, 0]
        rows[row.city] = shares.drop(columns="boundary").sub(shares["boundary"], axis=0).abs().max()
    table = pd.DataFrame(rows).T
    print(table.round(2).to_string(), table.agg(["median", "mean", "max"]).round(3), sep="\n")
    print("within 0.1:", (table <= 0.1 + 1e-9).sum().to_dict())


def two_cuts():
    """`change` between overlapping cuts of one file, as a share of their common length."""
    rows = []
    cities = halves(*CITY_TABLES)[1].query("city in ['porto', 'lagos', 'rome', 'atlanta', 'lima']")
    for row in cities.drop_duplicates("city", keep="last").itertuples():
        streets, centre = in_metres(row)
        shapes = (
            shapely.box(*(centre - 4000), *(centre + 2500)),
            shapely.box(*(centre - 2700), *(centre + 5000)),
            shapely.Point(centre).buffer(3500),
        )
        files = [cut(streets, at) for cut, at in zip(WAYS_TO_CUT.values(), shapes, strict=True)]
        for one, other in ((0, 1), (1, 2), (2, 0)):
            for pair in ((one, other), (other, one)):
                result = sd.change(*(files[at] for at in pair), distance_only=True)
                step = result.tables["steps"].iloc[0]
                share = (step.added_m + step.removed_m) / min(step.before_m, step.after_m)
                rows.append((row.city, pair, 100 * share))
    table = pd.DataFrame(rows, columns=["city", "cuts", "per cent"])
    print(table.pivot(index="city", columns="cuts", values="per cent").round(2))


def resemblance():
    """The mean score against the atlas's United States."""
    for name in (
        *("cities/chicago", "cities/memphis", "great-cities/los-angeles"),
        *("great-cities/milan", "great-cities/paris", "great-cities/tokyo"),
    ):
        tiles = sd.resemble(file_of(name), country="US").tables["resemblance"]
        print(f"{name}: {tiles['score'].mean():.0f}, and {tiles['looks_alike'].mean():.0%} alike")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_chosen(
        precision, worst_precision, tiger, countryside, across_water, cuts, two_cuts, resemblance
    )
