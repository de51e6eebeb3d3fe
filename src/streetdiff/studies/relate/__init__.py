"""Do the streets go with the user's own data about the places?"""

from streetdiff.results.schema import INDICATOR_COLUMNS, TEST_OPTIONS, Schema

_TEST = "correlation p p_corrected"
EFFECT_COLUMNS = "share low high chance_share p p_corrected"
CONNECTION = {"dead_ends": -1, "detour": -1, "reach_km": 1}  # 1 where more is better connected

EFFECTS = Schema(
    "effects",
    text="name kind note",
    number=EFFECT_COLUMNS,
    whole="places clusters",
    flag="is_clear",
    answer="effects",
    option="indicators group",
)
EFFECT_TRAITS = Schema(
    "effect_traits",
    text="name property side_a side_b",
    number=f"value_a value_b {_TEST}",
    flag="is_clear",
    option="indicators",
)
EFFECT_EXAMPLES = Schema(
    "effect_examples",
    text="name side property city tile place",
    number="value lat lon",
    option="indicators",
)
EQUITY = Schema(
    "equity",
    text="by measure note",
    number=f"{_TEST} low high lowest_fifth highest_fifth effective_districts",
    whole="districts",
    flag="is_clear",
    answer="tests of equity",
    option="by",
)
EQUITY_DISTRICTS = Schema(
    "equity_districts",
    text="by district left_out",
    number="value weight percentile connection",
    option="by",
)
PAIR_TESTS = Schema(
    "pair_tests",
    text="name note",
    number=f"{_TEST} low high",
    whole="pairs clusters",
    flag="is_clear",
    answer="tests of pairs",
    option="pairs",
)
PAIR_VALUES = Schema(
    "pair_values", text="name city_a city_b", number="value distance", option="pairs"
)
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
    text="column note measure",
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

# These are made anew together, since their tests are corrected together.
OF_COLUMNS = (
    *(EFFECTS, EFFECT_TRAITS, EFFECT_EXAMPLES, EQUITY, EQUITY_DISTRICTS),
    *(INDICATOR_TESTS, INDICATOR_VALUES, GROUP_TESTS, GROUP_MEANS, TEST_OPTIONS),
)
TABLES = (*OF_COLUMNS, INDICATOR_COLUMNS, UNMATCHED, PAIR_TESTS, PAIR_VALUES)
