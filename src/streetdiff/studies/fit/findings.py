"""What `fit` found about a plan, in plain words. A plan is a row of the table "fit"."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.patterns.rules import NO_GRAIN
from streetdiff.report.wording import MISSING, counted, listed
from streetdiff.results.result import Result
from streetdiff.results.schema import Schema
from streetdiff.studies.fit import PLAN_CHECKS, PLAN_CONNECTIONS, PLAN_LINKS, PLAN_PROPERTIES, PLANS
from streetdiff.studies.fit.limits import CHECKS
from streetdiff.studies.fit.ranks import LEVEL_DETOUR, is_lower, likeness_basis
from streetdiff.studies.fit.scorecard import BLIND_LINKS, limits_said

UNUSUAL = 90  # a percentile
TITLES = {name: one.title for name, one in PROPERTIES.items()} | {
    "junction_count": "junctions and dead ends"
}
CONNECTIONS = {
    "junctions": ("Junctions on and beside the site", "{:,.0f}"),
    "dead_ends": ("Dead ends on and beside the site", "{:,.0f}"),
    "block_size_ha": ("Half the site lies in blocks of up to", "{:,.1f} ha"),
    "reach_km": ("Reach", "{:.1f} km"),
    "detour": ("Detour on short walks", "{:.2f}"),
    "detour_out": ("Detour to the surroundings", "{:.2f}"),
    "detour_across": ("Detour across the site", "{:.2f}"),
}
_FEW_PLACES = 20  # that do not overlap
_MOST_REASONS = 3
_MARKED = 1.2  # a long detour or a block that changes by less is left to the tables
_LARGE_BLOCK_HA = 20


def title(result: Result) -> str:
    plans = PLANS.of(result)["plan"].tolist()
    named = listed(plans) if len(plans) <= 2 else f"{len(plans)} plans"
    return f"How {named} would fit in {result.record.subject}"


def findings(result: Result) -> Iterator[str]:
    plans, has_links = list(PLANS.of(result).itertuples()), bool(len(PLAN_LINKS.of(result)))
    for plan in plans:
        link = _first_link(rows_of(result, PLAN_LINKS, plan))
        sentences = [
            _ways_and_limits(plan, rows_of(result, PLAN_CHECKS, plan)),
            f"It cuts off {plan.cut_off_km:,.1f} km of existing streets."
            * bool(plan.cut_off_km >= 0.05),
            *_marked_changes(rows_of(result, PLAN_CONNECTIONS, plan).set_index("measure")),
            link * bool(plan.joins),
        ]
        yield " ".join(filter(None, sentences))
    if len(plans) == 1:  # of several, each has a section
        yield from likeness(result, plans[0])
    else:
        yield _who_stands_out(result)
    if PLANS.of(result)["site"].nunique() > 1:
        yield "The plans are for different sites, and each is measured on its own."
    yield " ".join([limits_said(result), *[BLIND_LINKS] * has_links])


def _ways_and_limits(plan: Any, checks: pd.DataFrame) -> str:
    if not plan.joins:
        return (
            f"No road leads to {plan.plan}: it touches no existing street that leads anywhere. "
            "Draw its access roads, and check its coordinate system."
        )
    if checks.empty:
        return ""
    ways = "one way in" if plan.joins == 1 else f"{plan.joins:,} ways in"
    checked = checks[checks["passes"].notna()]
    failed = [CHECKS[name].title for name in checked["check"][~checked["passes"].astype(bool)]]
    if failed:
        limits = counted(len(checked), "limit")
        which = f": {listed(failed)}" if len(failed) <= _MOST_REASONS else ""
        return f"{plan.plan} has {ways}, and fails {len(failed)} of {limits}{which}."
    return f"{plan.plan} has {ways}{', and meets every limit' * bool(len(checked))}."


def _marked_changes(table: pd.DataFrame) -> Iterator[str]:
    """Of the measures that the scorecard lacks."""
    trips = {"detour_out": "to its surroundings", "detour_across": "across the site"}
    changes = []
    for measure, trip in trips.items():
        before, after = table.loc[measure, ["before", "after"]]
        if np.isfinite(before + after) and max(after / before, before / after) >= _MARKED:
            how = (
                f"{after / before:.1f} times as long"
                if after > before
                else f"{1 - after / before:.0%} shorter"
            )
            changes.append(f"{trip} {how}")
    if changes:
        yield f"It makes routes {', and '.join(changes)}."
    before, after = table.loc["block_size_ha", ["before", "after"]]
    if after >= _LARGE_BLOCK_HA and not after < _MARKED * before:
        today = "" if np.isnan(before) else f", against {before:,.1f} today"
        yield f"Half the site lies in blocks of {after:,.0f} ha or more{today}."


def _first_link(links: pd.DataFrame) -> str:
    for link in links.head(1).itertuples():
        if not is_lower(link.detour_after, link.detour_before, LEVEL_DETOUR):
            return f"The best link found gains under {LEVEL_DETOUR:.0%}."
        return (
            f"Link 1, of {link.length_m:,.0f} m, would take its detour to {link.detour_after:.2f} "
            f"and its reach to {link.reach_km_after:.1f} km."
        )
    return ""


def rows_of(result: Result, table: Schema, plan: Any) -> pd.DataFrame:
    rows = table.of(result)
    return rows[rows["plan"] == plan.plan]


def shown(name: str, value: float) -> str:
    """A property's value."""
    if math.isnan(value):
        return MISSING
    return f"{value:,.0f}" if name == "junction_count" else PROPERTIES[name].show(value)


def state(measure: str, value: float) -> str:
    """A measure of connections."""
    if math.isnan(value):
        return MISSING
    return "no route" if math.isinf(value) else CONNECTIONS[measure][1].format(value)


def percentile_text(percentile: float) -> str:
    """Rounding takes no figure to 100, nor across the line of standing out."""
    if math.isnan(percentile):
        return MISSING
    if percentile > UNUSUAL and round(percentile) == UNUSUAL:
        return f"{max(percentile, UNUSUAL + 0.1):.1f}"
    return f"{percentile if percentile == 100 else min(percentile, 99):.0f}"


def _who_stands_out(result: Result) -> str:
    """By the surroundings or, where a plan has too few, by the city."""
    fit, city = PLANS.of(result), result.record.subject
    basis = likeness_basis(fit)
    percentiles = fit[f"percentile_{basis}"]
    where = f"in {city}" if basis == "city" else "from the surrounding streets"
    groups = {
        f"would stand out {where}": percentiles > UNUSUAL,
        f"would not stand out {where}": percentiles <= UNUSUAL,
        f"cannot be ranked, as {city} has too few built-up places of that size": percentiles.isna(),
    }
    verdicts = [
        f"{'Each plan' if is_in.all() else listed(fit['plan'][is_in].tolist(), 4)} {what}."
        for what, is_in in groups.items()
        if is_in.any()
    ]
    return " ".join(verdicts)


def likeness(result: Result, plan: Any) -> Iterator[str]:
    """Whether it stands out, in what, and its pattern."""
    yield _verdict(plan, result.record.subject)
    yield " ".join([_character(plan), *_reasons(rows_of(result, PLAN_PROPERTIES, plan))])


def _verdict(plan: Any, city: str) -> str:
    parts, is_rough = [], False
    around = f"in its surroundings, up to {plan.surroundings_m / 1000:.1f} km away"
    for name, where in (("surroundings", around), ("city", f"in {city}")):
        percentile, places = (getattr(plan, f"{of}_{name}") for of in ("percentile", "places"))
        if math.isnan(percentile):
            parts.append(f"cannot be ranked {where}, for too few built-up places of its size")
            continue
        is_rough |= getattr(plan, f"separate_places_{name}") < _FEW_PLACES
        share = "all" if percentile == 100 else f"{percentile_text(percentile)}% of"
        parts.append(
            f"{'stands out' if percentile > UNUSUAL else 'does not stand out'} {where} "
            f"(less usual than {share} {places:,} places of its size and shape)"
        )
    caution = " The places are few and overlap, so take the ranking as rough." if is_rough else ""
    return f"{plan.plan} {parts[0]}, and {parts[1]}.{caution}"


def _character(plan: Any) -> str:
    grain = "" if plan.grain == NO_GRAIN else f", with a {plan.grain} grain"
    text = f"The pattern of {plan.plan} is {plan.pattern}{grain}"
    if pd.isna(plan.pattern_surroundings):
        return f"{text}."
    share = f"{plan.pattern_share_surroundings:.0%} of places"
    return f"{text}, and the commonest round it is {plan.pattern_surroundings} ({share})."


def _reasons(properties: pd.DataFrame) -> Iterator[str]:
    value = properties["value"]
    is_apart = (value < properties["surroundings_low"]) | (value > properties["surroundings_high"])
    reasons = [
        f"{TITLES[row.property]} ({ours} in the plan, {theirs} round it)"
        for row in properties[is_apart].itertuples()
        if (ours := shown(row.property, row.value))
        != (theirs := shown(row.property, row.surroundings))
    ]
    if reasons:
        yield f"It differs most from its surroundings in {listed(reasons[:_MOST_REASONS])}."
