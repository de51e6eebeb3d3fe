"""Do the rates go with the user's own data about the places?"""

from streetdiff.results.schema import INDICATOR_COLUMNS, Schema

_TEST = "correlation p p_corrected"

INDICATOR_TESTS = Schema(
    "indicator_tests",
    text="indicator note",
    number=_TEST,
    whole="places",
    answer="indicator tests",
    option="indicators",
)
INDICATOR_VALUES = Schema(
    "indicator_values", text="city indicator", number="value", option="indicators"
)
UNMATCHED = Schema("unmatched", text="name only_in", option="indicators")
GROUP_TESTS = Schema(
    "group_tests",
    text="column note",
    number=f"within within_low within_high between between_low between_high {_TEST}",
    whole="places",
    answer="group tests",
    option="group",
)
GROUP_MEANS = Schema(
    "group_means",
    text="column group_a group_b",
    number="mean_rate mean_distance low high",
    whole="pairs",
    option="group",
)

TABLES = (INDICATOR_TESTS, INDICATOR_VALUES, INDICATOR_COLUMNS, UNMATCHED, GROUP_TESTS, GROUP_MEANS)
