"""Words that a reader may not know. The page explains each where it first stands."""

import re
from collections.abc import Mapping

from streetdiff.patterns.rules import PATTERNS
from streetdiff.report.pairs import has_distances
from streetdiff.results.result import Result

_NEURAL = "a neural network that learns from the junctions of a tile and how streets join them"
MODELS = {
    "morphology": (
        "kernel ridge regression on measures of shape: the kinds of junction, the "
        "lengths and angles of streets, and the sizes and shapes of blocks"
    ),
    "pretrained": (
        "kernel ridge regression on measures of shape, joined with the outputs of two small graph "
        "networks that were trained once, on about 200 cities that may include these"
    ),
    **dict.fromkeys(("edgecnn", "gin", "graphsage", "film", "gat", "gcn"), _NEURAL),
    "wl": "a graph kernel (Weisfeiler and Lehman's), which counts the patterns round junctions",
    "sp": "a graph kernel that counts the shortest routes between junctions",
    "rw": "a graph kernel that counts random walks along the streets",
}
_IN_PLAIN_WORDS = {
    "morphology": "The model that measures the shapes of junctions, streets and blocks.",
    "pretrained": (
        "The model that measures the shapes of junctions, streets and blocks, and also uses what "
        "it once learnt from about 200 cities."
    ),
}
_TERMS = {
    "rate": (
        "How often a program, having learnt from some tiles of two places, names the right place "
        "for tiles that it has not seen. 0.5 is a coin toss, and 1 is always. A low rate does not "
        "prove likeness: a better program might see more."
    ),
    "tile": "",  # by the study's own size
    "95% interval": "The range that the true figure is likely to lie in.",
    "distance": (
        "How far apart two places' mixes of street layouts are, and nothing to do with kilometres. "
        "Where they do not differ it is about 0, or by chance a little under. It has no "
        "ceiling, so pairs are ranked by it."
    ),
    "yardstick": "The rate between a place's own two halves: how much it differs from itself.",
    "rank": "A place in the order of distance. “2 to 5” means that the data allow any of those.",
    "atlas": "A stored collection of cities from round the world, for comparison.",
    "percentile": "The share of others, out of 100, that have a lower figure. 50 is the middle.",
    "median": "The middle one: half are lower, and half are higher.",
    "reach": "The length of street within a walk of 800 m, or about ten minutes, from a junction.",
    "detour": "The shortest route along streets, over the straight line. 1 is direct.",
    "ha": "A hectare: 100 m by 100 m.",
    "grain": (
        "How much ground the streets serve for each closed block: fine, medium or coarse. "
        "Among many dead ends it is coarse, however small the few blocks are."
    ),
    "model": "A program that learns to tell two places' tiles apart.",
    "p-value": (
        "How often chance alone would give a result this strong. At most 0.05 counts as found. "
        "A corrected one allows for the number of tests."
    ),
    "correlation": "How closely two things rise together: 1 is fully, 0 not at all, −1 opposite.",
    "resampling": "Repeating the analysis on parts of the data drawn at random.",
}


def terms_of(result: Result) -> dict[str, str]:
    options = result.record.options
    side = f"{options['tile_size'] / 1000:g} km"
    tile = f"A square of the map, {'about ' * bool(options['degrees'])}{side} across."
    if any(facts.precut for facts in result.record.sources.values()):
        tile = "A small piece of the map, as the data was cut."
    models = {
        name: _IN_PLAIN_WORDS.get(name, f"The model: {MODELS[name]}.")
        for name in result.models
        if name in MODELS
    }
    patterns = {name: f"A street pattern: {meaning}." for name, meaning in PATTERNS.items()}
    terms = _TERMS | {"tile": tile} | models | patterns
    if not has_distances(result):
        del terms["distance"]
    return terms


class Glossary:
    """Gives each term once."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._waiting = dict(terms)

    def first_met_in(self, text: str) -> dict[str, str]:
        """The terms that are new in this text, and those that their meanings use."""
        found: dict[str, str] = {}
        for term in list(self._waiting):
            if term in self._waiting and re.search(
                rf"\b{re.escape(term)}{'s?' * (len(term) > 2)}\b", text, re.I
            ):
                meaning = self._waiting.pop(term)
                if meaning.partition(": ")[2].rstrip(".") not in text or ": " not in meaning:
                    found[term] = meaning  # unless a legend has just said it
        return found | self.first_met_in(" ".join(found.values())) if found else found
