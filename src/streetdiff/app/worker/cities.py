"""A city as it was read: its streets, its tiles, and the line that says what was left out."""

import base64
import json
from functools import lru_cache
from pathlib import Path

import numpy as np

from streetdiff import api
from streetdiff.app.problems import Json, for_page
from streetdiff.arrays import Array
from streetdiff.cities.town import town_of
from streetdiff.geometry.earth import unwrap
from streetdiff.patterns.rules import pattern_of
from streetdiff.sources.licences import street_credits
from streetdiff.studies.common.study import account_of

_STEPS_PER_DEGREE = 1e7


def loaded(arguments: Json) -> api.City:
    """As `load`. The last few are kept, since a dropped file never changes."""
    return _loaded(json.dumps(arguments, sort_keys=True))


@lru_cache(2)
def _loaded(arguments: str) -> api.City:
    return api.load(**json.loads(arguments))


def preview(city: Json) -> Json:
    """Its `streets`, if it has any, are ten-millionths of a degree from an origin, with offsets."""
    found = loaded(city)
    is_unnamed = found.label == Path(city["city"]).parent.name  # GMNS takes its folder's name
    town = town_of(found) if is_unnamed else None
    shown = {
        "label": town.name if town else "Streets" if is_unnamed else found.label,
        "notes": [for_page(account_of(found))],
        "tiles": found.outlines.round(6).tolist(),
        "patterns": pattern_of(found.surveyed).tolist()
        if len(found.tiles) and found.surveyed
        else [],
        "credit": " ".join(street_credits([found.facts.kind])),
    }
    if found.networks is None:
        return shown
    paths, _ = found.networks.drawing()
    origin = np.array([found.facts.lon, found.facts.lat]).round(2)
    points = unwrap(paths.points[paths.point_index], origin[0]) - origin
    steps = np.rint(points * _STEPS_PER_DEGREE)
    streets = {
        "origin": origin.tolist(),
        "steps": _packed(steps),
        "offsets": _packed(paths.offsets),
    }
    return shown | {"streets": streets}


def _packed(numbers: Array) -> str:
    return base64.b64encode(numbers.astype("<i4").tobytes()).decode()
