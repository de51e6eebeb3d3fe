"""What `fit` found about a plan, in plain words. A plan is a row of the table "fit"."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.patterns.rules import NO_GRAIN
from streetdiff.report.wording import MISSING, counted, listed
from streetdiff.results.result import Result
from streetdiff.results.schema import Schema
from streetdiff.studies.fit import PLAN_CONNECTIONS, PLAN_MATCHES, PLAN_PROPERTIES, PLANS

UNUSUAL = 90  # a percentile
NOT_BAD = "Unusual is not bad"
TITLES = {name: one.title for name, one in PROPERTIES.items()} | {
    "junction_count": "junctions and dead ends"
}
CONNECTIONS = {
    "junctions": ("Junctions on and beside the site", "{:,.0f}"),
    "dead_ends": ("Dead ends on and beside the site", "{:,.0f}"),
    "block_size_ha": ("Half the site lies in blocks of up to", "{:,.1f} ha"),
    "reach_km": ("Street within an 800 m walk of those junctions", "{:.1f} km"),
    "detour": ("Detour from them to the junctions round them", "{:.2f}"),
    "detour_out": ("Detour to the surroundings", "{:.2f}"),
    "detour_across": ("Detour across the site", "{:.2f}"),
}
_FEW_PLACES = 20  # that do not overlap
_MOST_REASONS = 3


def title(result: Result) -> str:
    plans = PLANS.of(result)["plan"].tolist()
    named = listed(plans) if len(plans) <= 3 else f"{len(plans)} plans"
    return f"How {named} would fit in {result.record.subject}"


def findings(result: Result) -> Iterator[str]:
    plans = PLANS.of(result)
    for plan in plans.itertuples():
        yield from standing(result, plan)
        if len(plans) == 1:  # several are set side by side in tables
            yield from details(result, plan)
    yield (
        f"{NOT_BAD}. These figures say how far a layout is from what is there, and not whether "
        "either is good to live in."
    )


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


def lead(result: Result) -> str:
    """By the surroundings or, where a plan has too few, by the city."""
    fit, city = PLANS.of(result), result.record.subject
    has_surroundings = fit["percentile_surroundings"].notna().all()
    percentiles = fit["percentile_surroundings" if has_surroundings else "percentile_city"]
    where = "from the streets round it" if has_surroundings else f"in {city}"
    if has_surroundings and len(fit) > 1:
        where = "from the surrounding streets"
    groups = {
        f"would stand out {where}": percentiles > UNUSUAL,
        f"would not stand out {where}": percentiles <= UNUSUAL,
        f"cannot be ranked, as {city} has too few built-up places of that size": percentiles.isna(),
    }
    verdicts = [
        f"{listed(fit['plan'][is_in].tolist(), 4)} {what}."
        for what, is_in in groups.items()
        if is_in.any()
    ]
    return f"{' '.join(verdicts)} {NOT_BAD}: this measures likeness, and not quality."


def standing(result: Result, plan: Any) -> Iterator[str]:
    """Whether it stands out, and in what."""
    yield _verdict(plan, result.record.subject)
    if not plan.joins:
        yield (
            f"{plan.plan} touches no existing street, so no route leads to it. If it should, "
            "draw its access roads, and check its coordinate system."
        )
    yield from _reasons(plan.plan, rows_of(result, PLAN_PROPERTIES, plan))


def details(result: Result, plan: Any) -> Iterator[str]:
    """Its pattern, its connections and its matches."""
    yield _character(plan)
    yield _connections(plan, rows_of(result, PLAN_CONNECTIONS, plan).set_index("measure"))
    yield from _matches(plan, rows_of(result, PLAN_MATCHES, plan))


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
    text = f"The pattern of {plan.plan} is {plan.pattern}{_with_grain(plan.grain)}."
    if pd.isna(plan.pattern_surroundings):
        return text
    return (
        f"{text} The commonest round it is {plan.pattern_surroundings}, in "
        f"{plan.pattern_share_surroundings:.0%} of places"
        f"{_with_grain(plan.grain_surroundings, ', and the commonest grain is {}')}."
    )


def _with_grain(grain: str, form: str = ", with a {} grain") -> str:
    return "" if grain == NO_GRAIN else form.format(grain)


def _reasons(plan: str, properties: pd.DataFrame) -> Iterator[str]:
    value = properties["value"]
    is_apart = (value < properties["surroundings_low"]) | (value > properties["surroundings_high"])
    reasons = [
        f"{TITLES[row.property]} ({ours} in the plan, {theirs} round it)"
        for row in properties[is_apart].itertuples()
        if (ours := shown(row.property, row.value))
        != (theirs := shown(row.property, row.surroundings))
    ]
    if reasons:
        yield f"{plan} differs most from its surroundings in {listed(reasons[:_MOST_REASONS])}."


def _connections(plan: Any, table: pd.DataFrame) -> str:
    def change(measure: str) -> str:
        before, after = (state(measure, table[when][measure]) for when in ("before", "after"))
        return f"stay at {after}" if before == after else f"go from {before} to {after}"

    replaced = f"{plan.replaced_km:,.1f} km" if plan.replaced_km else "none"
    text = (
        f"{plan.plan} has {plan.street_km:,.1f} km of streets, replaces {replaced} "
        f"and meets existing streets at {counted(plan.joins, 'point')}. On and beside the site, "
        f"junctions {change('junctions')}, and dead ends {change('dead_ends')}."
    )
    trips = {"detour_out": "from the site to its surroundings", "detour_across": "across the site"}
    detours = [
        f"{trip} {change(measure)}"
        for measure, trip in trips.items()
        if table.loc[measure, ["before", "after"]].notna().all()
    ]
    if not detours:
        return text
    return f"{text} Detours (route over straight line) {', and '.join(detours)}."


def _matches(plan: Any, matches: pd.DataFrame) -> Iterator[str]:
    for row in matches[matches["rank"] == 1].itertuples():
        if row.among == "atlas":
            yield f"The closest match found for {plan.plan} in the atlas: {row.city} ({row.place})."
        elif plan.is_unmatched:
            yield f"No place found in {row.city} is a close match for {plan.plan}."
        else:
            yield f"The closest match found for {plan.plan} in {row.city}: {row.place}."
