"""The order of `similar`, and what it says of each candidate."""

import numpy as np
import pandas as pd
from made_up import three_towns

import streetdiff as sd
from streetdiff.studies.common.match_views import country_of
from streetdiff.studies.similar.ranking import ranking_of, yardstick_note


def candidates(yardstick, **rows):
    columns = ["rate", "low", "high", "distance", "rank_low", "common_ground"]
    table = pd.DataFrame(rows.values(), columns=columns).astype({"rank_low": "Int64"})
    unused = dict.fromkeys(["distance_low", "distance_high", "rank_high", "tiles_b"], 0)
    unused["shares_streets"] = False
    return table.assign(city_a="Own", city_b=list(rows), model="m", yardstick_a=yardstick, **unused)


def test_near_needs_the_whole_interval_and_the_order_is_by_distance():
    rates = candidates(
        0.7,
        Town=(0.9, 0.65, 1, 0.03, 1, 0),
        Suburb=(0.5, 0.45, 0.55, 0, None, 0.8),
        Far=(0.85, 0.8, 0.9, 0.2, 3, 0),
        Twin=(0.68, 0.62, 0.74, 0.01, 1, 0),
    )
    table = ranking_of(rates, {"Twin": "PT"})
    assert table["city"].tolist() == ["Twin", "Town", "Far", "Suburb"]
    assert table["near_yardstick"].tolist() == [True, False, False, False]
    assert table["tied_with_first"].tolist() == [True, True, False, False]
    assert table["country"].dropna().tolist() == ["PT"]
    assert not ranking_of(rates[:1].assign(yardstick_a=0.97), {})["near_yardstick"].any()


def test_none_is_said_to_be_near_only_where_every_interval_says_so():
    far, unsure = (0.85, 0.8, 0.9, 0.2, 1, 0), (0.9, 0.65, 1, 0.03, 1, 0)
    assert "No candidate is near" in yardstick_note(candidates(0.7, Far=far), True)
    assert yardstick_note(candidates(0.7, Far=far, Town=unsure), True) is None
    assert "too few tiles" in yardstick_note(candidates(np.nan, Far=far), False)


def test_a_country_is_given_only_where_it_is_known():
    made_up = three_towns()[0]
    assert country_of(sd.load("sample:liege")) == "BE"
    assert country_of(made_up.with_facts(attributes={"country": "Italy"})) == "IT"
    assert country_of(sd.load(made_up.network.to_geopandas(), label="Paris")) is None
