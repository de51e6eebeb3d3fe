"""The page's opening: which plan connects better, and which is more like its surroundings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetdiff.report.wording import listed
from streetdiff.results.result import Result
from streetdiff.studies.fit import PLAN_CHECKS, PLANS
from streetdiff.studies.fit.ranks import LEVEL_DETOUR, LEVEL_UNLIKENESS, is_lower, likeness_basis

_MOST_NAMED = 3


@dataclass(frozen=True)
class _Figure:
    """One that plans are ranked by, and its words. The lower is the better."""

    name: str
    level: float
    one: list[str]  # what a plan does that is better than, level with or worse than today
    without_today: str
    better: str
    best: str
    both_best: str


def lead(result: Result) -> str:
    """Empty for a result that has no ranks."""
    plans = PLANS.of(result).set_index("plan")
    checks = PLAN_CHECKS.of(result)
    today = checks["today"][checks["check"] == "detour"].to_numpy()
    if not len(today):
        return ""
    is_cut_off = plans["joins"] == 0
    sentences = []
    if not is_cut_off.all():
        connects = _Figure(
            "detour",
            LEVEL_DETOUR,
            [
                f"connects the site {how} today"
                for how in ("better than", "about as well as", "worse than")
            ],
            "on a site with few streets today",
            "connects better",
            "connects best",
            "connect best",
        )
        table = plans.assign(rank=plans["connection_rank"], value=plans["detour"], today=today)
        sentences.append(_compared(table[~is_cut_off], connects))
    if is_cut_off.any():
        sentences.append(f"No road leads to {listed(plans.index[is_cut_off].tolist(), 4, 'or')}.")

    basis, city = likeness_basis(plans), result.record.subject
    its, their = ("its surroundings", "their surroundings") if basis != "city" else (city, city)
    is_like = _Figure(
        "unlikeness",
        LEVEL_UNLIKENESS,
        [
            f"is {how} like {its} {than} today's streets"
            for how, than in (("more", "than"), ("about as", "as"), ("less", "than"))
        ],
        f"where the middling place in {its} has 1",
        f"is more like {its}",
        f"is the most like {its}",
        f"are the most like {their}",
    )
    value, today = (plans[f"unlikeness_{basis}{when}"] for when in ("", "_today"))
    table = plans.assign(rank=plans["likeness_rank"], value=value, today=today)
    if value.notna().any():
        table = table.set_axis(["It"]) if len(plans) == 1 and today.notna().all() else table
        sentences.append(_compared(table[table["value"].notna()], is_like))
    return " ".join(sentences)


def _compared(plans: pd.DataFrame, figure: _Figure) -> str:
    plans = plans.sort_values("value", kind="stable")
    names, values = plans.index.tolist(), plans["value"].tolist()
    today = plans["today"].iloc[0] if plans["site"].nunique() == 1 else np.nan
    if len(plans) == 1:
        return _beside_today(names[0], values[0], today, figure)
    first = int((plans["rank"] == plans["rank"].iloc[0]).sum())
    ending = "." if np.isnan(today) else f", and {today:.2f} today."
    leaders = listed(names[:first], 4)
    if first == len(plans):
        ending = ending.replace(", and", ", against")
        return f"{leaders} are level in {figure.name}, at {_some(values)}{ending}"
    others = f"{_some(values[first:])} for the others"
    if len(plans) - first < _MOST_NAMED:
        pairs = zip(names[first:], values[first:], strict=True)
        others = ", ".join(f"{value:.2f} for {name}" for name, value in pairs)
    if first > 1:
        claim = f"{leaders} are level, and {figure.both_best}: their {figure.name} is"
    else:
        claim = (
            f"{leaders} {figure.best if plans[2:].size else figure.better}: its {figure.name} is"
        )
    return f"{claim} {_some(values[:first])}, against {others}{ending}"


def _beside_today(name: str, value: float, today: float, figure: _Figure) -> str:
    if np.isnan(today):
        return f"The {figure.name} of {name} is {value:.2f}, {figure.without_today}."
    step = 1 - int(is_lower(value, today, figure.level)) + int(is_lower(today, value, figure.level))
    return f"{name} {figure.one[step]}: its {figure.name} is {value:.2f}, against {today:.2f}."


def _some(values: list[float]) -> str:
    """In order, and of many only the least and the most."""
    texts = list(dict.fromkeys(f"{value:.2f}" for value in values))
    return f"{texts[0]} to {texts[-1]}" if texts[2:] else listed(texts)
