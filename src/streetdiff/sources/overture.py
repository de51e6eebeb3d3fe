"""The classes and access rules of Overture's transportation segments."""

from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.sources import filters

KIND = "Overture"
_MODES = {"drive": {"car", "motor_vehicle", "vehicle"}, "bike": {"bicycle", "vehicle"}}


def is_overture(table: pd.DataFrame) -> bool:
    return {"subtype", "class"} <= set(table) and bool(
        table["subtype"].isin(["road", "rail", "water"]).all()
    )


def wanted(table: pd.DataFrame, network: str) -> Array:
    """Overture names its classes as OpenStreetMap does, so the same filter serves."""
    classes = table["class"].fillna("unknown").replace("unknown", "path")
    keep = filters.wanted_rows(pd.DataFrame({"highway": classes}), network)
    is_open = [network == "all" or None not in closed for closed in _closures(table, network)]
    usable: Array = keep & (table["subtype"] == "road").to_numpy(bool) & np.array(is_open, bool)
    return usable


def direction(table: pd.DataFrame, network: str) -> Array | None:
    if "access_restrictions" not in table:
        return None
    one_way = [("backward" in c) - ("forward" in c) for c in _closures(table, network)]
    return np.array(one_way, np.int8) * (network != "walk")


def _closures(table: pd.DataFrame, network: str) -> list[set[str | None]]:
    """For each segment, the headings that are always closed. None stands for both."""
    rules = table.get("access_restrictions", [None] * len(table))
    modes = _MODES.get(network, {"foot"})
    return [_closed(own, modes) if isinstance(own, list | np.ndarray) else set() for own in rules]


def _closed(rules: Any, modes: set[str]) -> set[str | None]:
    closed: set[str | None] = set()
    for rule in rules:
        when = {key: value for key, value in (rule.get("when") or {}).items() if value is not None}
        heading = when.pop("heading", None)
        if rule.get("between") is not None or not modes & set(when.pop("mode", modes)):
            continue
        private = "as_private" in list(when.get("recognized", ()))
        if private or (rule.get("access_type") == "denied" and not when):
            closed.add(heading)
        elif not when or "using" in when:  # a later rule opens what an earlier one closed
            closed.discard(heading)
    return closed
