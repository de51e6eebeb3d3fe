"""The tables that a decision rests on: the plans' ranks, the scorecard and the links."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.report.places import in_city, map_link
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, capitalised, listed, number
from streetdiff.results.result import Result
from streetdiff.studies.fit import PLAN_CHECKS, PLAN_LINKS, PLAN_MATCHES, PLANS
from streetdiff.studies.fit.limits import CHECKS, GIVEN, OF_THE_CITY
from streetdiff.studies.fit.ranks import likeness_basis

BLIND_LINKS = "Links are straight lines, which know nothing of land, water or buildings."
_ENDLESS = {"block_side_m": "not enclosed", "cul_de_sac_m": "no way out", "detour": "no route"}


def _figure(check: str, value: float) -> str:
    return (
        _ENDLESS[check] if math.isinf(value) else number(value, f"{{:,.{CHECKS[check].decimals}f}}")
    )


def ranking(result: Result) -> Table:
    """A row per plan, with its closest match in the city."""
    plans, matches = PLANS.of(result), PLAN_MATCHES.of(result)
    at_home = matches[(matches["among"] == "city") & (matches["rank"] == 1)]
    places = {
        row.plan: (in_city(row.place, row.city, row.country), map_link(row.lon, row.lat))
        for row in at_home.itertuples()
    }
    found = [places.get(plan, ("", "")) for plan in plans["plan"]]
    doubt = np.where(plans["is_unmatched"], " (not close)", "")
    basis, ranks = likeness_basis(plans), ["connection_rank", "likeness_rank"]
    rows = plans.assign(
        match=np.add([place for place, _ in found], doubt), link=[to for _, to in found]
    )
    columns = [
        Column("plan", "Plan"),
        Column("connection_rank", "Connection rank"),
        Column("detour", "Detour"),
        Column("likeness_rank", "Likeness rank"),
        Column(f"unlikeness_{basis}", "Unlikeness"),
        Column("pattern", "Pattern"),
        Column("match", "Closest match in the city", link="link"),
    ]
    table = Table("The plans", rows, columns)
    return table if plans[1:].size else Table("The plan", rows, table.without(*ranks).columns)


def scorecard(result: Result) -> Table:
    """A row for each plan, after the limits and today's figures of its site."""
    checks, plans = PLAN_CHECKS.of(result), PLANS.of(result)
    has_one_set = checks.groupby("check")["limit"].nunique(dropna=False).le(1).all()
    rows: list[list[Any]] = []
    for site, labels in plans.groupby("site")["plan"]:
        cards = [checks[checks["plan"] == label] for label in labels]
        of_site = f", site {site}" * (plans["site"].nunique() > 1)
        if not (has_one_set and rows):
            rows.append(
                _row("Limit" if has_one_set else f"Limit{of_site}", cards[0], "limit", _limit)
            )
        rows.append(_row(f"Today{of_site}", cards[0], "today", _today))
        rows += [
            _row(label, card, "value", _marked) for label, card in zip(labels, cards, strict=True)
        ]
    columns = [Column(name, _heading(name), shown=f"{name} text") for name in CHECKS]
    columns = [Column("what", "Plan"), *columns]
    table = pd.DataFrame(rows, columns=["what", *CHECKS, *(f"{name} text" for name in CHECKS)])
    return Table("Scorecard", table, columns, limits_said(result))


def check_in_words(check: Any) -> dict[str, str]:
    """A row of the table "plan_checks", as the scorecard shows it."""
    texts = {"value": _marked(check), "today": _today(check), "limit": _limit(check)}
    return {"title": _heading(check.check), **texts}


def _heading(name: str) -> str:
    check = CHECKS[name]
    return capitalised(check.title) + f" ({check.unit})" * bool(check.unit)


def _today(check: Any) -> str:
    return _figure(check.check, check.today)


def _row(what: str, checks: pd.DataFrame, column: str, shown: Callable[[Any], str]) -> list[Any]:
    return [what, *checks[column], *map(shown, checks.itertuples())]


def _limit(check: Any) -> str:
    if math.isnan(check.limit):
        return MISSING
    is_round = round(check.limit, CHECKS[check.check].decimals) == check.limit
    limit = _figure(check.check, check.limit) if is_round else f"{check.limit:,g}"
    return f"{'max' if check.bound == 'most' else 'min'} {limit}"


def _marked(check: Any) -> str:
    return _figure(check.check, check.value) + " (fails)" * bool(
        pd.notna(check.passes) and not check.passes
    )


def limits_said(result: Result) -> str:
    """Where the limits come from. Empty for a result that has no scorecard."""
    checks, city = PLAN_CHECKS.of(result), result.record.subject
    given, usual = (
        checks["check"][checks["limit_from"] == one].unique() for one in (GIVEN, OF_THE_CITY)
    )
    of_city = f"what nine in ten places of the site's size in {city} meet"
    if checks.empty:
        return ""
    if len(given) == len(CHECKS):
        return "The limits are those that were given."
    if len(given):
        those = listed([CHECKS[check].title for check in given])
        rest = f"The others are {of_city}." if len(usual) else ""
        return f"A limit was given for {those}. {rest}".strip()
    if len(usual):
        return f"No limits were given, so each is {of_city}."
    return f"No limits were given, and {city} has too few places of this size to set any."


def link_table(result: Result) -> Table:
    """Each link alone, against the plan as it was drawn."""
    columns = [
        Column("plan", "Plan"),
        Column("rank", "Link"),
        Column("length_m", "Length", "{:,.0f} m"),
        Column("detour_before", "Detour without it"),
        Column("detour_after", "Detour with it"),
        Column("reach_km_before", "Reach without it", "{:.1f} km"),
        Column("reach_km_after", "Reach with it", "{:.1f} km"),
    ]
    caption = f"Each gain is for that link alone, so they do not add up. {BLIND_LINKS}"
    return Table("The links that would help most", PLAN_LINKS.of(result), columns, caption)
