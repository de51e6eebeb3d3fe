"""Do the tests against the user's data find what is there, and nothing else? Uses ../shared."""

from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from common import SHARED, run_chosen
from scipy.cluster.vq import kmeans2
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import norm

import streetdiff as sd
from streetdiff.geometry.earth import on_sphere_m
from streetdiff.inference.effects import Design, gram_of
from streetdiff.results.exports import with_shapes
from streetdiff.studies.relate import CONNECTION

DATA = SHARED / "data"
TRIALS = 200
RANGES_KM = (0, 1, 3, 6, 12)  # of a random field; 0 has no likeness between neighbours


@cache
def districts_of(name):
    """Real districts, or for other cities 60 patches with equal numbers of junctions."""
    city, options = DATA / f"cities/{name}.parquet", {"distance_only": True}
    if name == "chicago":
        return sd.within(
            city, districts=DATA / "districts/chicago-community-areas.parquet", **options
        )
    if name == "new-york":
        tracts = DATA / "districts/new-york-tracts.parquet"
        return sd.within(city, districts=tracts, district_column="ntacode", **options)
    seeds = shapely.multipoints(kmeans2(sd.load(city).points, 60, minit="++", rng=0)[0])
    cells = shapely.get_parts(shapely.voronoi_polygons(seeds)) & seeds.convex_hull.buffer(0.01)
    return sd.within(city, districts=gpd.GeoDataFrame(geometry=cells, crs=4326), **options)


def fields_over(districts, range_km, rng):
    """Smooth random fields, (trials, districts), each with a mean of 0 and a deviation of 1."""
    centres = on_sphere_m(shapely.get_coordinates(shapely.centroid(districts.geometry.to_numpy())))
    covariance = np.exp(-((cdist(centres, centres) / (1000 * range_km + 1e-6)) ** 2) / 2)
    fields = rng.multivariate_normal(np.zeros(len(centres)), covariance, TRIALS, method="eigh")
    return (fields - fields.mean(axis=1)[:, None]) / fields.std(axis=1)[:, None]


def equity_of(result, values):
    table = pd.DataFrame({"name": result.tables["districts"]["district"], "value": values})
    return sd.relate(result, table).tables["equity"].set_index("measure")


def random_fields():
    for name in ("chicago", "new-york", "madrid", "memphis"):
        result, rng = districts_of(name), np.random.default_rng(1)
        districts = with_shapes(result.tables["districts"])
        shares = {
            km: np.mean(
                [equity_of(result, f)["is_clear"].any() for f in fields_over(districts, km, rng)]
            )
            for km in RANGES_KM
        }
        print(name, len(districts), {km: f"{share:.1%}" for km, share in shares.items()})


def planted_correlation():
    """Half of a measure's normal scores, and the rest a random field."""
    result, rng = districts_of("chicago"), np.random.default_rng(2)
    districts = with_shapes(result.tables["districts"])
    for km in RANGES_KM[:4]:
        found = {}
        for name in CONNECTION:
            scores = norm.ppf(districts[name].rank() / (len(districts) + 1))
            planted = 0.5 * scores + np.sqrt(0.75) * fields_over(districts, km, rng)
            found[name] = (
                f"{np.mean([equity_of(result, one)['is_clear'][name] for one in planted]):.0%}"
            )
        print(f"the rest smooth over {km} km:", found)


@cache
def study_of(name):
    """A result, and its cities' countries."""
    table = pd.read_csv(DATA / "great-cities/SOURCES.csv", keep_default_na=False)
    if name == "great cities":
        result = sd.compare(DATA / "great-cities/SOURCES.csv", distance_only=True)
        return result, table["country"].to_numpy()
    result = sd.compare(sd.atlas(), distance_only=True)
    return result, sd.atlas()["country"].to_numpy()


def random_labels():
    """Also a random value for each pair: the gap between two figures that were dealt alike."""
    for name in ("great cities", "atlas"):
        (result, countries), rng = study_of(name), np.random.default_rng(3)
        country, labels = pd.factorize(countries)[0], np.array(result.labels)
        a, b = np.transpose(rng.permutation(np.transpose(np.triu_indices(len(labels), 1)))[:3000])
        for unit, dealt in (("city", np.arange(len(country))), ("country", country)):
            found = []
            for _ in range(TRIALS):
                values = rng.normal(size=dealt.max() + 1)[dealt]
                table = pd.DataFrame({"name": labels, "label": np.where(values > 0, "a", "b")})
                pairs = pd.DataFrame(
                    {"a": labels[a], "b": labels[b], "gap": abs(values[a] - values[b])}
                )
                tested = sd.relate(result, table, group="label", pairs=pairs)
                row = {
                    part: tested.tables[part]["is_clear"][0] for part in ("effects", "pair_tests")
                }
                if name != "atlas":  # which has places on common ground
                    row["contrast"] = tested.contrast("a", "b", group="label").is_clear
                    alone = sd.relate(tested, cluster_by="city").tables["effects"]
                    row["with --cluster-by city"] = alone["is_clear"][0]
                found.append(row)
            shares = pd.DataFrame(found).mean().map("{:.1%}".format).to_dict()
            print(f"{name}, dealt by {unit}:", shares, flush=True)


def random_groups_of_districts():
    """Three groups, cut from a smooth random field."""
    for name in ("chicago", "madrid"):
        result, rng = districts_of(name), np.random.default_rng(6)
        districts, found = with_shapes(result.tables["districts"]), []
        for field in fields_over(districts, 3, rng):
            table = pd.DataFrame(
                {"name": districts["district"], "kind": pd.qcut(field, 3, list("abc"))}
            )
            found.append(
                sd.relate(result, table, group="kind").tables["group_tests"]["p"][0] <= 0.05
            )
        print(name, f"{np.mean(found):.1%}")


def confounders():
    """A figure that follows the dead ends, and one that follows only that figure."""
    (result, _), rng = study_of("great cities"), np.random.default_rng(4)
    dead_ends = result.tiles.groupby("city")["dead_ends"].median()[result.labels].to_numpy()
    found = []
    for _ in range(TRIALS):
        cause = (dead_ends - dead_ends.mean()) / dead_ends.std() + rng.normal(
            0, 0.7, len(dead_ends)
        )
        echo = cause + rng.normal(0, 0.7, len(cause))
        table = pd.DataFrame({"name": result.labels, "cause": cause, "echo": echo})
        plain, controlled = (
            sd.relate(result, table, control=control).tables["effects"]["is_clear"]
            for control in ((), "cause")
        )
        found.append([*plain, *controlled])
    print(
        "planted {:.1%}; its echo {:.1%}, and under --control {:.1%}".format(
            *np.mean(found, axis=0)
        )
    )


def intervals():
    """Whether the interval from 25 of the atlas's countries holds the share among them all."""
    (result, countries), rng = study_of("atlas"), np.random.default_rng(5)
    distances, country = result.distances.to_numpy().clip(0), pd.factorize(countries)[0]
    dead_ends, none = sd.atlas()["dead_ends"].to_numpy(), np.zeros((len(country), 0))
    for noise in (0.02, 0.1, 0.3):
        values = (
            pd.Series(dead_ends + rng.normal(0, noise, len(country))).rank().to_numpy()[:, None]
        )
        truth, held = Design(values, none, country).share(gram_of(distances)), []
        for _ in range(TRIALS):
            rows = np.isin(country, rng.choice(country.max() + 1, 25, replace=False))
            design = Design(values[rows], none[rows], country[rows])
            gram = gram_of(distances[np.ix_(rows, rows)])
            low, high, _ = design.interval(gram)
            held.append(low <= truth <= high)
        print(f"a share of {truth:.1%} is held in {np.mean(held):.1%}")


def urban_centres():
    """For each entry of the atlas, the figures of the urban centre whose ground it lies on."""
    centres = pd.read_parquet(SHARED / "reference/world-urban-centres.parquet")
    entries, points = sd.atlas(), on_sphere_m(centres[["centroid_lng", "centroid_lat"]].to_numpy())
    gap_m, nearest = KDTree(points).query(on_sphere_m(entries[["lon", "lat"]].to_numpy()))
    rows = centres.iloc[nearest].reset_index(drop=True)
    columns = {
        "slope": rows["grade_mean"],
        "population": rows["resident_pop"],
        "gdp_per_head": (rows["gdp_ppp"] / rows["resident_pop"]).where(rows["gdp_ppp"] > 0),
    }
    table = pd.DataFrame(columns).assign(gap_m=gap_m, centre=nearest)
    table = table[gap_m < 1000 * (5 + np.sqrt(rows["area"] / np.pi))]
    return table.sort_values("gap_m").drop_duplicates("centre").drop(columns=["gap_m", "centre"])


def real_answers():
    result, table = study_of("atlas")[0], urban_centres()
    table["name"] = np.array(result.labels)[table.index]
    for control in ((), "geography"):
        tested = sd.relate(result, table, control=control)
        print(tested.tables["effects"].round(4).to_string(index=False))
        print(
            tested.tables["effect_traits"].groupby("name").head(2).round(3).to_string(index=False)
        )


if __name__ == "__main__":
    run_chosen(
        random_fields,
        planted_correlation,
        random_groups_of_districts,
        random_labels,
        confounders,
        intervals,
        real_answers,
    )
