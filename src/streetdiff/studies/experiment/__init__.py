"""How do the rates move as a setting varies?"""

from streetdiff.results.schema import AGREEMENT, RATE_COLUMNS, Schema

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

TABLES = (MEAN_RATES, EXPERIMENT_RATES, SURVIVAL, AGREEMENT)
