"""The data behind the page's pair explorer.

Every pair has its figures, and every city the spread of its tiles' properties, from which the
script finds reasons. The pairs of `page_pairs` also have each tile's verdicts and tested reasons.

- Recognised: each tile's `hit`: the share of its windows that were given to its own city.
- Junctions recognised: for a neural model, its `node_share`.
- Examples: of the built-up tiles, those with the highest and the lowest `hit`. The `score` breaks
  ties.
- How they differ: the first four rows of `Result.explain`. They describe the cities, not the inside
  of the model. Under `within`, the medians and the patterns are those of the profiles.

Pairs are ranked by their distance. Where another pair has the lowest or the highest rate, the
finding says so.

With several models, the choice of one changes the findings, matrix, maps, yardsticks and tables.
Tests against your data rest on the distances, so they stay. Their tables by pairs are of the main
model, and name it.

The address holds the pair, the model, the colourings and the tile, so it can be sent, and Back and
Forward work: `report.html#a=Auckland&b=Liège&model=wl`. Case and accents do not matter. The page
says so where an address names something that it does not have.

Above 30 cities, the five most and the five least alike pairs have their verdicts and tested
reasons, and 30 cities have a map. Every other pair has its figures, and the properties whose
quantiles lie furthest apart. Streets are stored to the metre, and more coarsely, up to 8 m, as a
page has more.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.inference.explain import ranked_evidence
from streetdiff.inference.sides import MOST_COMMON_GROUND
from streetdiff.patterns.rules import FRINGE
from streetdiff.report import pair_findings
from streetdiff.report.blocks import PairExplorer
from streetdiff.report.colours import DIVERGING, NO_VALUE, Scale, ink_on
from streetdiff.report.maps import ByValue, Map, SideBySide
from streetdiff.report.pairs import (
    MOST_CITIES,
    first_pair,
    main_rates,
    models_with_rates,
    page_pairs,
    shown_cities,
)
from streetdiff.report.pattern_blocks import PATTERN_KEYS, pattern_shades, pattern_shares
from streetdiff.report.scenes import Scenes
from streetdiff.report.strokes import Parcels, rounded
from streetdiff.report.wording import capitalised
from streetdiff.results.contrast import rates_by
from streetdiff.results.result import Result
from streetdiff.results.schema import TILES

_REASONS = 4
_QUANTILES = np.linspace(0.05, 0.95, 19)
_MOST_MAP_BYTES = 9_000_000  # beyond them, further cities have no map
_HIT, _JUNCTIONS = "Recognised", "Junctions recognised"
_SHARES = Scale(
    (0, 0.2, 0.4, 0.6, 0.8, 1),
    ("Taken for the other place", "Recognised as its own"),
    "{:.0%}",
    DIVERGING,
)
_VERDICTS = ["fold", "hit", "score", "node_share"]


class Explorer:
    def __init__(
        self, result: Result, scenes: Scenes, parcels: Parcels, block: PairExplorer
    ) -> None:
        self._result, self._scenes, self._parcels = result, scenes, parcels
        self._block = block
        self.models = models_with_rates(result)
        self.pairs = rates_by(result)
        self._detailed = page_pairs(result) if self.models else []
        self._verdicts = self._read_verdicts(self._detailed)
        self.first = first_pair(result)

    def _read_verdicts(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, ...], Array]:
        """By city, opponent and model: its tiles' folds, hits, scores and shares of junctions."""
        opponents: dict[str, list[str]] = {}
        for a, b in pairs:
            opponents.setdefault(a, []).append(b)
            opponents.setdefault(b, []).append(a)
        verdicts: dict[tuple[str, ...], Array] = {}
        for label, others in opponents.items():
            scores = self._result.scores(label)
            figures = scores[_VERDICTS].to_numpy(float)
            groups = scores.groupby(["opponent", "model"], observed=True).indices
            for (other, model), rows in groups.items():
                if other in others:
                    verdicts[label, other, model] = figures[rows].T
        return verdicts

    @property
    def first_sentence(self) -> str:
        """Stands in for the script's own."""
        rates = main_rates(self._result).set_index(["city_a", "city_b"], drop=False)
        if self.first not in rates.index:
            return ""
        return pair_findings.account_of(self._result, rates.loc[self.first])

    def _shades(self, model: str) -> list[tuple[ByValue, int]]:
        """The ways to colour by a model's verdicts, each with its row of those."""
        return _verdict_shades([side for key, side in self._verdicts.items() if key[2] == model])

    def legends(self) -> list[dict[str, Any]]:
        by_model = [
            {"shade": shade, "has_missing": self._has_untested, "model": model}
            for model in self.models
            for shade, _ in self._shades(model)
        ]
        patterns = pattern_shades(TILES.of(self._result).head(1))
        return by_model + [{"shade": one, "has_missing": False, "model": None} for one in patterns]

    @property
    def _has_untested(self) -> bool:
        return any(np.isnan(side[2]).any() for side in self._verdicts.values())

    def first_maps(self) -> SideBySide:
        def shades(city: str, other: str) -> Sequence[Any]:
            side = self._verdicts.get((city, other, self._result.main_model))
            if side is None:
                return pattern_shades(TILES.of(self._result, city))
            return [ByValue(_HIT, side[1], _SHARES, "Not tested")]

        a, b = self.first
        caption = "Both maps start at one scale."
        if self.models:
            caption = (
                "A model that had not seen a tile judged the streets in and round it. “Recognised” "
                f"is the share of its verdicts that named the right place. {caption}"
            )
        maps = [Map(city, [city], shades(city, other)) for city, other in ((a, b), (b, a))]
        return SideBySide("Where they differ", maps, caption)

    def data(self) -> dict[str, Any]:
        result = self._result
        index = pd.Index(result.labels)
        values = {label: self._values(label) for label in result.labels}
        details = {
            f"{index.get_loc(a)}-{index.get_loc(b)}": self._detail(a, b, values)
            for a, b in self._detailed
        }
        maps = {}
        for label in shown_cities(result, MOST_CITIES):
            if label in self.first or sum(map(len, self._parcels.names)) < _MOST_MAP_BYTES:
                maps[label] = self._map(label)
        shares = pattern_shares(result) if self._block.patterns is None else self._block.patterns
        cities = [
            {"label": label, "map": maps.get(label), "spreads": self._spreads(label, values[label])}
            | {"patterns": _as_percent(shares.loc[label]) if label in shares.index else None}
            for label in result.labels
        ]
        return {
            "cities": cities,
            "first": index.get_indexer(self.first).tolist(),
            "pairs": self._pair_figures(index),
            "figures": {
                model: self._figures(model) for model in self.models or [result.main_model]
            },
            "details": details,
            "shades": {model: self._shade_data(model) for model in self.models},
            "properties": [
                {"title": capitalised(measure.title), "unit": measure.unit.strip()}
                for measure in result.record.properties.values()
            ],
            "patterns": [
                [key.label, key.colour, ink_on(key.colour), key.meaning] for key in PATTERN_KEYS
            ],
            "models": self.models,
            "hasOwnMedians": self.has_own_medians,
            "leastEvidence": pair_findings.LEAST_EVIDENCE,
        }

    def _values(self, label: str) -> Array:
        tiles = TILES.of(self._result, label)
        return np.asarray(tiles[list(self._result.record.properties)].to_numpy(float))

    def _map(self, label: str) -> dict[str, Any]:
        tiles = TILES.of(self._result, label)
        is_example = tiles["junction_count"] >= tiles["junction_count"].quantile(0.25)
        is_example &= tiles["pattern"] != FRINGE
        scene = self._scenes.of(Map(label, [label], pattern_shades(tiles)))
        return self._scenes.data_of(scene) | {"examplesAmong": np.flatnonzero(is_example).tolist()}

    @property
    def has_own_medians(self) -> bool:
        """Whether the reasons give the page's own medians, which are not those of the tiles."""
        return self._block.medians is not None

    def _spreads(self, label: str, values: Array) -> list[dict[str, Any] | None]:
        """For each property: its tiles' quantiles, and its median."""

        def spread(column: Array, name: str) -> dict[str, Any] | None:
            if not (known := column[np.isfinite(column)]).size:
                return None
            quantiles = np.quantile(known, _QUANTILES)
            return {
                "quantiles": [float(f"{value:.4g}") for value in quantiles.tolist()],
                "median": self._median(label, name, np.median(known)),
            }

        return list(map(spread, values.T, self._result.record.properties))

    def _median(self, label: str, name: str, of_tiles: Any) -> list[Any]:
        """As a number, and as text, plainly and more finely."""
        own, measure = self._block.medians, self._result.record.properties[name]
        value = own.loc[label].get(name, np.nan) if own is not None else np.nan
        value = float(of_tiles if np.isnan(value) else value)
        return [float(f"{value:.4g}"), *(measure.show(value, more) for more in (0, 1))]

    def _pair_figures(self, index: pd.Index) -> dict[str, Any]:
        pairs, common = self.pairs, self.pairs["common_ground"]
        return {
            "a": index.get_indexer(pairs["city_a"]).tolist(),
            "b": index.get_indexer(pairs["city_b"]).tolist(),
            "distance": [
                rounded(pairs[name], 3) for name in ("distance", "distance_low", "distance_high")
            ],
            "commonGround": _as_percent(common.where(common > MOST_COMMON_GROUND)),
        }

    def _figures(self, model: str) -> dict[str, Any]:
        """In the order of `pairs`."""
        result, ends = self._result, ["city_a", "city_b"]
        rates = self.pairs[ends].merge(rates_by(result, model), "left", ends)
        is_unbalanced = self.models and not result.record.settings.evaluation.balanced
        ranks = rates[["rank_low", "rank_high"]].astype(float)
        ranked = self._block.ranked or int(ranks["rank_low"].count())
        wordings, wording = pair_findings.wordings_of(result, model, rates, ranked > 1)
        return {
            "rate": [rounded(rates[name], 2) for name in ("rate", "low", "high")],
            "yardsticks": [rounded(rates[f"yardstick_{end}"], 2) for end in "ab"],
            "ranks": [rounded(ranks[name], 0) for name in ranks],
            "ranked": ranked,
            "wordings": wordings,
            "wording": wording,
            "baseline": rounded(rates["majority_baseline"], 2) if is_unbalanced else None,
            "differs": rates["differs"].eq(True).astype(int).tolist(),
            "notes": {row: note for row, note in enumerate(rates["note"].fillna("")) if note},
        }

    def _shade_data(self, model: str) -> list[dict[str, Any]]:
        return [
            {"title": shade.title, "row": row - 1, "colours": [*shade.colours, NO_VALUE]}
            | {"edges": list(shade.scale.edges[1:-1])}
            for shade, row in self._shades(model)
        ]

    def _detail(self, a: str, b: str, values: dict[str, Array]) -> dict[str, Any]:
        """The reasons are those of `Result.explain`. Verdicts are in thousandths."""
        models = [model for model in self._result.models if (a, b, model) in self._verdicts]
        if not models:
            return {"reasons": None, "verdicts": {}}
        sides = {one: [self._verdicts[a, b, one], self._verdicts[b, a, one]] for one in models}
        folds = [side[0] for side in sides[models[0]]]
        order, evidence, medians = ranked_evidence([values[a], values[b]], folds)
        best = order[:_REASONS]
        verdicts = {
            model: self._parcels.of_integers(
                np.nan_to_num(np.hstack(both)[1:] * 1000, nan=-1e6).clip(-1e6, 1e6).round().ravel()
            )
            for model, both in sides.items()
        }
        names = list(self._result.record.properties)
        reasons = [  # a pair's own medians leave out any tiles that went to the other side
            [
                at,
                float(evidence[at]),
                list(map(self._median, (a, b), [names[at]] * 2, medians[:, at])),
            ]
            for at in best.tolist()
        ]
        return {"reasons": reasons, "verdicts": verdicts}


def _as_percent(shares: pd.Series) -> list[float | None]:
    """Whole numbers, as the tables round them."""
    return rounded(100 * shares, 0)


def _verdict_shades(sides: Sequence[Array]) -> list[tuple[ByValue, int]]:
    """The ways to colour by these verdicts, as yet without values, each with its row of those."""
    rows = [(_HIT, 1)] if sides else []
    if any(np.isfinite(side[3]).any() for side in sides):
        rows.append((_JUNCTIONS, 3))
    return [(ByValue(title, [], _SHARES, "Not tested"), row) for title, row in rows]


def verdict_maps(result: Result, city_a: str, city_b: str, model: str) -> list[SideBySide]:
    """A pair by how often one model recognised each tile and, if it judges them, its junctions."""
    city_a, city_b = result._label(city_a), result._label(city_b)
    scores = [result.scores(*pair, model) for pair in ((city_a, city_b), (city_b, city_a))]
    if scores[0].empty:
        raise InputError(f"The result has no {model} rate for {city_a} and {city_b}. Compare them.")
    sides = [table[_VERDICTS].to_numpy(float).T for table in scores]
    return [
        SideBySide(
            f"Held-out verdicts of {model}",
            [
                Map(city, [city], [replace(shade, values=side[row])])
                for city, side in zip((city_a, city_b), sides, strict=True)
            ],
        )
        for shade, row in _verdict_shades(sides)
    ]
