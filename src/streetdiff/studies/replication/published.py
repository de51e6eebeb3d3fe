"""The paper's published rates, and whether its claims hold for a study's rates.

Each claim has a two-sided test of its own at 5%. One that is not shown may still be true.

- The correlation: shuffling the cities (Mantel's test), if every pair has a rate.
- One region against another: Welch's test on the cities' mean rates. Each region needs two cities.
- Within and across regions: shuffling the cities' regions.
- A named pair: its contrast with the mean over all pairs, since models read at different levels.

Istanbul is in Europe, Dubai in Asia-Pacific, and Johannesburg in none. The regions are
model-labelled.

A city stands for the one of the paper's where most of its tiles lie, and others are left out with a
note. Three are needed.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from streetdiff.arrays import Array
from streetdiff.inference.claims import CONTRADICTED, HOLDS
from streetdiff.inference.estimates import LEVEL, Estimates, Measurements, satterthwaite
from streetdiff.inference.likeness import mean_rates, rate_matrix
from streetdiff.inference.mantel import mantel
from streetdiff.sources.city_table import GAWC30

PUBLISHED_RATES = GAWC30.with_name("published_rates.csv")
NOT_SHOWN, NOT_TESTED = "not_shown", "not_tested"
OF_REGIONS, ALIKE_PAIR, DIFFERENT_PAIR = "regions", "alike_pair", "different_pair"  # kinds of claim
REGIONS = ("Europe", "Asia-Pacific", "North America")  # from the lowest rates, as it orders them
# Those that it maps in its Fig. 3, and whether it calls each alike.
NAMED_PAIRS = {
    ("Frankfurt", "Warsaw"): True,
    ("Los Angeles", "Frankfurt"): True,
    ("Tokyo", "Seoul"): True,
    ("Frankfurt", "Mexico City"): False,
    ("Los Angeles", "Tokyo"): False,
}
_SQUARE_HALF_DEG = 0.1  # of the ground that it took round each centre


def paper_cities() -> pd.DataFrame:
    """By name: `lat`, `lon` and `region`."""
    return pd.read_csv(GAWC30, index_col="name")


def published_matrix() -> pd.DataFrame:
    """The rates of its Fig. 2g, with a row and a column per city."""
    return rate_matrix(pd.read_csv(PUBLISHED_RATES), paper_cities().index)


def paper_name_of(centres: Array) -> str | None:
    """The city of the paper's in whose square most of these tiles lie, if there is one."""
    cities = paper_cities()
    gaps = np.abs(centres[:, None] - cities[["lon", "lat"]].to_numpy()).max(axis=2)
    shares = (gaps < 1.5 * _SQUARE_HALF_DEG).mean(axis=0)  # a square in km is wider in the north
    return str(cities.index[shares.argmax()]) if shares.max() > 0.5 else None


def agreement(ours: pd.DataFrame, published: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Both means and Spearman's correlation, with Mantel's p-value if every pair has a rate."""
    upper = np.triu_indices(len(ours), 1)
    both = pd.DataFrame({"ours": ours.to_numpy()[upper], "theirs": published.to_numpy()[upper]})
    known = both.dropna()
    is_whole = len(known) == len(both)
    p_value = (
        mantel(ours.to_numpy(), published.to_numpy(), seed, ranks=True)[1] if is_whole else np.nan
    )
    return {
        "pairs": len(known),
        "mean_rate": known["ours"].mean(),
        "published_mean_rate": known["theirs"].mean(),
        "spearman": known.corr("spearman").iloc[0, 1],
        "p_value": p_value,
    }


def claims(
    ours: pd.DataFrame, published: pd.DataFrame, errors: Estimates, pairs: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """A row for each claim, which is that some `lower` figure lies below some `higher` one.

    Args:
        ours: One model's rates, with the paper's names as rows and columns.
        published: The paper's, for the same cities.
        errors: Of the rates of `pairs`.
        pairs: Their `city_a` and `city_b`, by the paper's names.
        seed: Of the shuffles.
    """
    published = published.where(ours.notna())
    rows = [
        *_order_of_regions(ours, published),
        _likeness_within_regions(ours, published, seed),
        *_named_pairs(published, errors, pairs),
    ]
    figures = ["lower", "higher", "published_lower", "published_higher", "low", "high", "p_value"]
    table = pd.DataFrame(rows, columns=["kind", "claim", *figures])
    table = table.astype(dict.fromkeys(figures, float))
    table.insert(6, "difference", table["higher"] - table["lower"])
    is_clear = table["p_value"] <= 2 * LEVEL
    cases = [table["p_value"].isna(), ~is_clear, table["difference"] > 0]
    return table.assign(outcome=np.select(cases, [NOT_TESTED, NOT_SHOWN, HOLDS], CONTRADICTED))


def _tested(difference: Measurements) -> dict[str, float]:
    (low,), (high,) = difference.interval()
    above = float(difference.p_value_above(0)[0])
    return {"low": low, "high": high, "p_value": 2 * min(above, 1 - above)}


def _order_of_regions(ours: pd.DataFrame, published: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The claim is about regions, so the cities are the sample: Welch's test on their means."""
    regions = paper_cities()["region"]
    own, theirs = (
        mean_rates(matrix).groupby(regions).agg(["mean", "sem", "count"]).reindex(REGIONS)
        for matrix in (ours, published)
    )
    for lower, higher in combinations(REGIONS, 2):
        row: dict[str, Any] = {
            "kind": OF_REGIONS,
            "claim": f"{lower} has lower rates than {higher}",
        }
        both = own.loc[[lower, higher]]
        row |= dict(zip(("lower", "higher"), both["mean"], strict=True))
        row |= {
            "published_lower": theirs["mean"][lower],
            "published_higher": theirs["mean"][higher],
        }
        if (both["count"] >= 2).all():
            variances = both[["sem"]].to_numpy() ** 2
            degrees_of_freedom = satterthwaite(variances, both[["count"]].to_numpy() - 1)
            row |= _tested(
                Measurements(
                    np.diff(both["mean"]), np.sqrt(variances.sum(axis=0)), degrees_of_freedom
                )
            )
        yield row


def _likeness_within_regions(
    ours: pd.DataFrame, published: pd.DataFrame, seed: int
) -> dict[str, Any]:
    """Of the cities in the three regions, by shuffling which region each is in."""
    regions = paper_cities()["region"][ours.index]
    regions = regions[regions.isin(REGIONS)]
    is_across = regions.to_numpy(object)[:, None] != regions.to_numpy(object)
    is_within = ~is_across & ~np.eye(len(regions), dtype=bool)
    row: dict[str, Any] = {
        "kind": OF_REGIONS,
        "claim": "Cities of one region are more alike than cities of two",
    }
    own, theirs = (
        table.loc[regions.index, regions.index].to_numpy() for table in (ours, published)
    )
    if is_across.any() and is_within.any() and not np.isnan(own).any():
        row |= {"lower": own[is_within].mean(), "higher": own[is_across].mean()}
        row["published_lower"] = theirs[is_within].mean()
        row["published_higher"] = theirs[is_across].mean()
        apart = is_across if row["higher"] >= row["lower"] else is_within
        row["p_value"] = min(2 * mantel(own, apart.astype(float), seed, ranks=False)[1], 1)
    return row


def _named_pairs(
    published: pd.DataFrame, errors: Estimates, pairs: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    """Models read at different levels, so each pair is held against the study's mean pair."""
    has_rate = ~np.isnan(errors.value)
    of_mean = has_rate / max(has_rate.sum(), 1)
    published_mean = np.nanmean(published.to_numpy()[np.triu_indices(len(published), 1)])
    for (a, b), is_alike in NAMED_PAIRS.items():
        how = "are more alike" if is_alike else "differ more"
        row: dict[str, Any] = {"kind": ALIKE_PAIR if is_alike else DIFFERENT_PAIR}
        row["claim"] = f"{a} and {b} {how} than the average pair"
        of_pair = pairs.isin([a, b]).all(axis=1).to_numpy() & has_rate
        if of_pair.any():
            order = slice(None, None, 1 if is_alike else -1)
            lower, higher = [of_pair.astype(float), of_mean][order]
            rates = np.nan_to_num(errors.value)
            row |= {"lower": rates @ lower, "higher": rates @ higher}
            theirs = [published.loc[a, b], published_mean][order]
            row |= {"published_lower": theirs[0], "published_higher": theirs[1]}
            # Among a few cities, even the published rate may lie on the other side of the mean.
            if theirs[0] < theirs[1]:
                row |= _tested(errors.combine(sparse.csr_array((higher - lower)[:, None])))
        yield row
