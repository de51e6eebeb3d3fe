"""How do the rates move as a setting varies?"""

from streetdiff.results.schema import AGREEMENT, RATE_COLUMNS, Schema
from streetdiff.studies.relate import EFFECT_COLUMNS

AS_GIVEN = "as given"  # the `setting` of the study's own options

MEAN_RATES = Schema(
    "experiment",
    text="model setting value",
    number="mean_rate lowest highest mean_shift roughness",
    whole="pairs failed",
    answer="experiment",
)
EXPERIMENT_RATES = Schema(
    "experiment_rates",
    text="setting value model city_a city_b training note",
    number=RATE_COLUMNS,
    whole="tiles_a tiles_b",
    flag="as_given shares_streets",
)
SURVIVAL = Schema(
    "survival",
    text="model kind claim no_longer_shown_under contradicted_under",
    whole="holds no_longer_shown contradicted",
)
EXPERIMENT_EFFECTS = Schema(
    "experiment_effects",
    text="model setting value name kind note",
    number=EFFECT_COLUMNS,
    whole="places clusters",
    flag="is_clear",
    option="indicators",
)

TABLES = (MEAN_RATES, EXPERIMENT_RATES, SURVIVAL, EXPERIMENT_EFFECTS, AGREEMENT)
