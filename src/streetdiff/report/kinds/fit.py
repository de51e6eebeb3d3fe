"""The report of `fit`: proposed layouts in their place."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from streetdiff.report.kinds.kind import Kind, never
from streetdiff.report.parts.exhibits import Exhibit
from streetdiff.report.wording import MISSING, counted, listed, number
from streetdiff.results.result import Result
from streetdiff.tiles.properties import PROPERTIES

_UNUSUAL = 90  # a percentile
_FEW_PLACES = 20  # that do not overlap
_MOST_REASONS = 3
_TITLES = {name: one.title for name, one in PROPERTIES.items()} | {
    "junction_count": "junctions and dead ends"
}
_CONNECTIONS = {
    "junctions": ("Junctions on and beside the site", "{:,.0f}"),
    "dead_ends": ("Dead ends on and beside the site", "{:,.0f}"),
    "block_size_ha": ("Half the site lies in blocks of up to", "{:,.1f} ha"),
    "detour_out": ("Detour to the surroundings", "{:.2f}"),
    "detour_across": ("Detour across the site", "{:.2f}"),
}


def title(result: Result) -> str:
    plans = result.tables["fit"]["plan"].tolist()
    named = listed(plans) if len(plans) <= 3 else f"{len(plans)} plans"
    return f"How {named} would fit in {result.record.subject}"


def findings(result: Result) -> Iterator[str]:
    for plan in result.tables["fit"].itertuples():
        yield _verdict(plan, result.record.subject)
        if not plan.joins:
            yield (
                f"{plan.plan} touches no existing street, so no route leads to it. If it should, "
                "draw its access roads, and check its coordinate system."
            )
        yield _character(plan)
        yield from _reasons(plan.plan, _rows(result, "plan_properties", plan.plan))
        yield _connections(plan, _rows(result, "plan_connections", plan.plan).set_index("measure"))
        yield from _matches(plan, _rows(result, "plan_matches", plan.plan))
    yield (
        "Unusual is not bad. These figures say how far a layout is from what is there, and not "
        "whether either is good to live in."
    )


def _rows(result: Result, table: str, plan: str) -> pd.DataFrame:
    return result.tables[table][result.tables[table]["plan"] == plan]


def _verdict(plan: Any, city: str) -> str:
    parts, is_rough = [], False
    around = f"in its surroundings, up to {plan.surroundings_m / 1000:.1f} km away"
    for name, where in (("surroundings", around), ("city", f"in {city}")):
        percentile, places = (getattr(plan, f"{of}_{name}") for of in ("percentile", "places"))
        if math.isnan(percentile):
            parts.append(f"cannot be ranked {where}, for too few built-up places of its size")
            continue
        is_rough |= getattr(plan, f"separate_places_{name}") < _FEW_PLACES
        share = "all" if percentile == 100 else f"{min(percentile, 99):.0f}% of"
        parts.append(
            f"{'stands out' if percentile > _UNUSUAL else 'does not stand out'} {where} "
            f"(less usual than {share} {places:,} places of its size and shape)"
        )
    caution = " The places are few and overlap, so take the ranking as rough." if is_rough else ""
    return f"{plan.plan} {parts[0]}, and {parts[1]}.{caution}"


def _character(plan: Any) -> str:
    text = f"The pattern of {plan.plan} is {plan.pattern}, with a {plan.grain} grain."
    if pd.isna(plan.pattern_surroundings):
        return text
    return (
        f"{text} The commonest round it are {plan.pattern_surroundings} "
        f"({plan.pattern_share_surroundings:.0%} of places) and a {plan.grain_surroundings} grain."
    )


def _reasons(plan: str, properties: pd.DataFrame) -> Iterator[str]:
    value = properties["value"]
    is_apart = (value < properties["surroundings_low"]) | (value > properties["surroundings_high"])
    reasons = [
        f"{_TITLES[row.property]} ({ours} against {theirs})"
        for row in properties[is_apart].itertuples()
        if (ours := _shown(row.property, row.value))
        != (theirs := _shown(row.property, row.surroundings))
    ]
    if reasons:
        yield (
            f"Beside the middling place round it, {plan} differs most in "
            f"{listed(reasons[:_MOST_REASONS])}."
        )


def _shown(name: str, value: float) -> str:
    return MISSING if math.isnan(value) else PROPERTIES[name].show(value)


def _state(measure: str, value: float) -> str:
    if math.isnan(value):
        return MISSING
    return "no route" if math.isinf(value) else _CONNECTIONS[measure][1].format(value)


def _connections(plan: Any, table: pd.DataFrame) -> str:
    def change(measure: str) -> str:
        before, after = (_state(measure, table[when][measure]) for when in ("before", "after"))
        return f"stay at {after}" if before == after else f"go from {before} to {after}"

    text = (
        f"{plan.plan} has {plan.street_km:,.1f} km of streets, replaces {plan.replaced_km:,.1f} km "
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


def tables(result: Result) -> dict[str, pd.DataFrame]:
    matches = result.tables["plan_matches"].drop(columns="among")
    return {
        "The plans": _side_by_side(result.tables["fit"]),
        "Properties, with the middling place round each plan in brackets": _properties(result),
        "Connections, before and after": _before_and_after(result),
        "The most similar existing places": matches.rename(columns=str.capitalize).rename(
            columns={"Lat": "lat", "Lon": "lon"}
        ),
    }


def _side_by_side(fit: pd.DataFrame) -> pd.DataFrame:
    def standing(name: str) -> list[str]:
        rows = zip(fit[f"percentile_{name}"], fit[f"places_{name}"], strict=True)
        return [f"{number(value, '{:.0f}')} ({counted(count, 'place')})" for value, count in rows]

    rows = {
        "Percentile in the surroundings": standing("surroundings"),
        "Percentile in the city": standing("city"),
        "Pattern": fit["pattern"],
        "Pattern of the surroundings": fit["pattern_surroundings"].fillna(MISSING),
        "Grain": fit["grain"],
        "Grain of the surroundings": fit["grain_surroundings"].fillna(MISSING),
        "Site": fit["area_ha"].map("{:,.0f} ha".format),
        "Streets": fit["street_km"].map("{:,.1f} km".format),
        "Streets replaced": fit["replaced_km"].map("{:,.1f} km".format),
        "Joins to existing streets": fit["joins"].map("{:,}".format),
    }
    return _by_plan({name: list(cells) for name, cells in rows.items()}, fit)


def _properties(result: Result) -> pd.DataFrame:
    rows: dict[str, list[str]] = {title.capitalize(): [] for title in _TITLES.values()}
    for row in result.tables["plan_properties"].itertuples():
        cell = f"{_shown(row.property, row.value)} ({_shown(row.property, row.surroundings)})"
        rows[_TITLES[row.property].capitalize()].append(cell)
    return _by_plan(rows, result.tables["fit"])


def _before_and_after(result: Result) -> pd.DataFrame:
    rows: dict[str, list[str]] = {}
    for row in result.tables["plan_connections"].itertuples():
        cell = f"{_state(row.measure, row.before)} to {_state(row.measure, row.after)}"
        rows.setdefault(_CONNECTIONS[row.measure][0], []).append(cell)
    return _by_plan(rows, result.tables["fit"])


def _by_plan(rows: dict[str, list[str]], fit: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        [[name, *cells] for name, cells in rows.items()], columns=[" ", *fit["plan"]]
    )


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = "Each plan in its surroundings, and its closest matches, at one scale."
    yield Exhibit("plans", "answer", caption, "plan_map")


KIND = Kind(title, findings, tables, exhibits, is_trained=never)
