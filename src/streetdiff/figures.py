"""Each figure of the report as a function from a result to a matplotlib `Figure`."""

from streetdiff.report.exhibits import epochs, pair_map
from streetdiff.report.figures.cities import radar, roses, world
from streetdiff.report.figures.likeness import cosine, likeness_map, matrix, network, spearman
from streetdiff.studies.change.page import change_map, changed_streets
from streetdiff.studies.describe.page import city_maps, pattern_examples, pattern_map
from streetdiff.studies.experiment.page import experiment
from streetdiff.studies.fit.page import plan_map
from streetdiff.studies.relate.effect_blocks import effects
from streetdiff.studies.relate.equity_blocks import equity, equity_maps
from streetdiff.studies.relate.pair_blocks import groups, indicator_tests
from streetdiff.studies.replication.page import replication
from streetdiff.studies.resemble.page import best_parts, resemblance_map
from streetdiff.studies.similar.page import closest_tiles, ranking
from streetdiff.studies.within.page import district_profiles, unusual_map

__all__ = [
    "best_parts",
    "change_map",
    "changed_streets",
    "city_maps",
    "closest_tiles",
    "cosine",
    "district_profiles",
    "effects",
    "epochs",
    "equity",
    "equity_maps",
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
