"""The data behind the page's pair explorer, packed small."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from streetdiff.analysis.explain import explain_values
from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.report.ground import boxes_km, flat_km, origin_of
from streetdiff.report.parts.pair_findings import LEAST_EVIDENCE
from streetdiff.report.parts.rates import with_yardsticks
from streetdiff.results.result import Result
from streetdiff.tiles.grid import sides_m
from streetdiff.tiles.values import properties_with

_UNTESTED = -32768
_REASONS = 4


def explorer_data(result: Result, pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    number = {label: at for at, label in enumerate(result.labels)}
    opponents: dict[str, list[str]] = {}
    for a, b in pairs:
        opponents.setdefault(a, []).append(b)
        opponents.setdefault(b, []).append(a)
    cities, values, scores = {}, {}, {}
    for label, others in opponents.items():
        city = result.city(label)
        cities[number[label]] = _city(city)
        values[label] = city.table[list(result.record.properties)].to_numpy(float)
        held_out = result.scores(label)
        for (other, model), rows in held_out[held_out["opponent"].isin(others)].groupby(
            ["opponent", "model"], observed=True
        ):
            scores[label, other, model] = rows[["fold", "score", "node_share"]].to_numpy(float).T
    figures = with_yardsticks(result, result.rates).set_index(["city_a", "city_b", "model"])
    figures = figures[["rate", "low", "high", "yardstick_a", "yardstick_b"]]
    rates = figures.astype(object).where(figures.notna(), None).to_dict("index")
    packed = {}
    for a, b in pairs:
        sides = {
            m: (scores[a, b, m], scores[b, a, m]) for m in result.models if (a, b, m) in scores
        }
        folds = [side[0] for side in next(iter(sides.values()))]
        among = result.tables.get("atlas_values")
        reasons = explain_values(
            [values[a], values[b]], folds, (a, b), among, result.record.properties
        )
        reasons = reasons.head(_REASONS)
        packed[f"{number[a]}-{number[b]}"] = {
            "models": [
                {"name": m, **rates[a, b, m], **_verdicts(both)} for m, both in sides.items()
            ],
            "reasons": reasons[["property", "text", "evidence"]].to_dict("records"),
        }
    properties = {name: asdict(measure) for name, measure in result.record.properties.items()}
    return {
        "cities": cities,
        "pairs": packed,
        "properties": properties,
        "leastEvidence": LEAST_EVIDENCE,
    }


def _encoded(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def _city(city: City) -> dict[str, Any]:
    """A street is four bytes: its two ends, in 255ths of its tile."""
    origin = origin_of(city.outlines)
    boxes = boxes_km(city.outlines, origin)
    box = boxes[city.tiles.junction_tile]
    unit = (flat_km(city.points, origin) - box[:, :2]) / np.maximum(box[:, 2:], 1e-6)
    return {
        "label": city.label,
        "names": city.table["tile"].tolist(),
        "boxes": _encoded(boxes, "<f4"),
        "sideKm": float(sides_m(city.outlines).max()) / 1000,
        "offsets": _encoded(city.tiles.street_offsets, "<i4"),
        "streets": _encoded((unit * 255).round().clip(0, 255)[city.tiles.edges], "u1"),
        "properties": {
            name: _encoded(city.table[name].to_numpy(), "<f4")
            for name in properties_with(city.facts.attribute_uses)
        },
    }


def _verdicts(sides: Sequence[Array]) -> dict[str, list[str] | None]:
    def thousandths(values: Array) -> str:
        """Rounded away from zero, so that no verdict becomes a tie."""
        rounded = np.sign(values) * np.ceil(np.abs(values) * 1000 - 1e-4).clip(1, 32767)
        return _encoded(np.where(np.isnan(values), _UNTESTED, rounded), "<i2")

    has_nodes = np.isfinite(sides[0][2]).any()
    return {
        "scores": [thousandths(side[1]) for side in sides],
        "shares": [thousandths(side[2]) for side in sides] if has_nodes else None,
    }
