"""Each figure of the report as a function from a result to a matplotlib `Figure`."""

from streetdiff.report.figures.curves import epochs, experiment
from streetdiff.report.figures.indicators import radar, roses
from streetdiff.report.figures.likeness import likeness_map, network
from streetdiff.report.figures.maps import city_maps, pair_map
from streetdiff.report.figures.matrices import cosine, matrix, spearman
from streetdiff.report.figures.part_views import best_parts, district_profiles
from streetdiff.report.figures.patterns import pattern_examples, pattern_map
from streetdiff.report.figures.plans import plan_map
from streetdiff.report.figures.published import replication
from streetdiff.report.figures.rankings import groups, indicator_tests, ranking
from streetdiff.report.figures.specimens import closest_tiles, world
from streetdiff.report.figures.value_maps import (
    change_map,
    changed_streets,
    resemblance_map,
    unusual_map,
)

__all__ = [
    "best_parts",
    "change_map",
    "changed_streets",
    "city_maps",
    "closest_tiles",
    "cosine",
    "district_profiles",
    "epochs",
    "experiment",
    "groups",
    "indicator_tests",
    "likeness_map",
    "matrix",
    "network",
    "pair_map",
    "pattern_examples",
    "pattern_map",
    "plan_map",
    "radar",
    "ranking",
    "replication",
    "resemblance_map",
    "roses",
    "spearman",
    "unusual_map",
    "world",
]
