"""`similar` among the user's own candidates."""

import numpy as np
import pandas as pd
import pytest
from known_parts import samples
from made_up import notes_of, three_towns

import streetdiff as sd
from streetdiff.inference.sides import halves_of
from streetdiff.sources.samples import SAMPLES


@pytest.mark.parametrize("sizes", [[999] * 7, [50, 80, 200, 120, 65, 30, 40]])
def test_similar_ranks_a_citys_other_half_first(sizes):
    rng = np.random.default_rng(0)
    west, east = zip(
        *([city.take(rows) for rows in halves_of(city.outlines, 0)] for city in samples()),
        strict=True,
    )
    among = [
        own.take(np.sort(rng.permutation(len(own.tiles))[:size]))
        for own, size in zip(west, sizes, strict=True)
    ]
    rankings = [sd.similar({"east": own}, among).tables["ranking"] for own in east]
    own = pd.concat(map(lambda table, name: table[table["city"] == name], rankings, SAMPLES))
    # The two banks of Wuhan differ about as much as its east does from the west of Aleppo.
    assert own["tied_with_first"].all() and (own["rank"][own["city"] != "Wuhan"] == 1).all()


def test_similar_finds_tiles_and_neighbourhoods_and_says_when_none_is_near():
    fine, twin, coarse = three_towns()
    result = sd.similar(fine, [coarse, twin, fine], districts="sectors")
    assert result.tables["ranking"][["city", "tied_with_first"]].to_numpy().tolist() == [
        ["Twin", True],
        ["Coarse", False],
    ]
    assert (result.tables["closest_tiles"]["city"] == "Twin").mean() > 0.8
    assert result.tables["neighbourhoods"].iloc[0, :3].tolist() == ["Centre", 1, "Twin"]
    assert notes_of(sd.similar(fine, [coarse]))["none_near"]["city"] == "Fine"


def test_similar_among_a_countrys_cities_leaves_out_the_city_itself(server):
    with pytest.raises(sd.InputError) as caught:
        sd.similar("Liège", country="BE", min_population=180_000, size=5)
    failed = [line.split(":")[0] for line in str(caught.value).splitlines()]
    assert "Brussels" in failed and "Liège" not in failed
