"""The scorecard's checks, and the limits that a town gives for them.

- `block_side_m`, at most: the long side of the least rectangle round a block, so a cul-de-sac does
  not shorten it. A block counts if half of it is on the site, or it holds a third of the site.
  Infinite if streets do not enclose that much.
- `cul_de_sac_m`, at most: from a dead end to the nearest street that leads on in two directions.
- `ways_in`, at least: points where the site's streets meet others that lead somewhere. Those within
  30 m are one.
- `junctions_per_km2`, at least: without dead ends. One on the site's edge counts half.
- `detour`, at most: the harmonic mean of route over straight line, for walks of 200 to 400 m.
- `reach_km`, at least: the mean length of street within a walk of 800 m. A dual carriageway counts
  once.

A town's limits come as TOML. One that is not given is what nine in ten of the city's places meet,
by an even sample of 100. A city with under 10 places sets none.
"""

import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from streetdiff.errors import InputError, check_choice, checked, wrong_type
from streetdiff.keywords import FilePath
from streetdiff.notes import Option, about
from streetdiff.sources.tables import check_file

LimitsLike: TypeAlias = FilePath | Mapping[str, float]
GIVEN, OF_THE_CITY = "given", "city"
MET_BY = 0.9  # of the city's places, for a limit that is not given
CHECK_COLUMNS = {
    "check": "str",
    "value": float,
    "limit": float,
    "passes": "boolean",
    "bound": "str",
    "limit_from": "str",
    "today": float,
}
_LARGEST_FILE_BYTES = 1_000_000


@dataclass(frozen=True)
class Check:
    """A figure of the scorecard. It is shown and checked with so many decimals."""

    title: str
    is_most: bool  # whether its limit is the most that passes, and not the least
    decimals: int = 0
    unit: str = ""
    plausible: tuple[float, float] = (0, np.inf)  # a limit beyond this is in some other unit

    def passes(self, value: float, limit: float) -> bool:
        shown = round(value, self.decimals)
        return shown <= limit if self.is_most else shown >= limit


CHECKS = {
    "block_side_m": Check("longest block side", True, 0, "m", (10, 100_000)),
    "cul_de_sac_m": Check("longest cul-de-sac", True, 0, "m", (0, 100_000)),
    "ways_in": Check("ways in", False, 0, "", (0, 1000)),
    "junctions_per_km2": Check("junctions to the km²", False, 0, "", (0, 2000)),
    "detour": Check("detour", True, 2, "", (1, 20)),
    "reach_km": Check("reach", False, 1, "km", (0, 200)),
}


def read_limits(source: LimitsLike | None) -> dict[str, float]:
    """A town's limits for some or all of `CHECKS`, from a TOML file or a mapping.

    Raises:
        InputError: The file cannot be read, or has an unknown name or an impossible value.
    """
    if source is None:
        return {}
    if isinstance(source, Mapping):
        return _checked(source)
    if not isinstance(source, str | os.PathLike):
        raise wrong_type(Option("limits"), "a TOML file or a mapping", source)
    path = Path(source).expanduser()
    check_file(path, _LARGEST_FILE_BYTES)
    try:
        stated = tomllib.loads(path.read_text("utf-8-sig"))
        return _checked(stated.get("limits", stated) if len(stated) == 1 else stated)
    except InputError as error:
        raise InputError(about(str(path), error.note)) from None
    except (ValueError, OSError) as error:
        raise InputError(
            f"Cannot read {path} as TOML: {error}. Save it as UTF-8, with a line for each limit "
            "and no units, such as: block_side_m = 200"
        ) from None


def _checked(stated: Any) -> dict[str, float]:
    if not isinstance(stated, Mapping) or not stated:
        raise InputError("No limit is given. Write a line for each, such as: block_side_m = 200")
    for name, value in stated.items():
        check_choice("limit", name, CHECKS)
        low, high = CHECKS[name].plausible
        if not low <= checked(name, value, float) <= high:
            raise InputError(f"{name} must be between {low:,} and {high:,}, not {value:,}.")
    return {name: float(value) for name, value in stated.items()}


def limits_met_by(places: pd.DataFrame) -> dict[str, float]:
    """What nine in ten of these places meet, as it is shown.

    One at the shore or the town's edge may have an endless block, and does not count for that.
    """
    limits = {}
    for name, check in CHECKS.items():
        values = np.sort(places[name][np.isfinite(places[name])].round(check.decimals))
        ordered = values if check.is_most else values[::-1]
        if len(ordered):
            limits[name] = float(ordered[int(np.ceil(MET_BY * len(ordered))) - 1])
    return limits


def checked_figures(
    today: Mapping[str, float],
    built: Mapping[str, float],
    given: Mapping[str, float],
    usual: Mapping[str, float],
) -> Iterator[tuple[Any, ...]]:
    """A row of `CHECK_COLUMNS` for each check. `passes` needs both a value and a limit."""
    for name, check in CHECKS.items():
        value, limit = built[name], given.get(name, usual.get(name, np.nan))
        passes = None if np.isnan(value + limit) else check.passes(value, limit)
        source = GIVEN if name in given else None if np.isnan(limit) else OF_THE_CITY
        yield name, value, limit, passes, "most" if check.is_most else "least", source, today[name]
