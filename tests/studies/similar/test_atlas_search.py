"""`similar` and percentiles, on an atlas of twelve grids whose blocks grow from one to the next."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from atlas_towns import walled_lines
from made_up import grid_lines, notes_of, placed
from scipy.stats import percentileofscore

import streetdiff as sd
from streetdiff.geometry.earth import great_circle_m
from streetdiff.studies.questions import findings, summary_tables

SPACINGS = range(110, 230, 10)
pytestmark = pytest.mark.xdist_group("atlas_search")


def grid(spacing, lon, lat=45, seed=0, **shape):
    return placed(walled_lines(spacing=spacing, seed=seed, **shape), lon, lat)


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    path = tmp_path_factory.mktemp("atlas") / "grids.atlas"
    towns = {
        f"G{m}": grid(m, 7.5 + n, seed=m).assign(highway="primary") for n, m in enumerate(SPACINGS)
    }
    sd.build_atlas(towns, path)
    return path


@pytest.fixture(scope="module")
def mine():
    return sd.load(grid(150, 2, 47), label="Mine")


@pytest.fixture(scope="module")
def found(atlas, mine):
    return sd.similar(mine, atlas=atlas, districts="sectors")


@pytest.fixture(scope="module")
def all_pairs(atlas):
    return sd.compare([f"atlas:g{m}" for m in SPACINGS], atlas=atlas, distance_only=True)


def test_all_are_ranked_as_compare_would_and_ten_are_rated(atlas, found):
    ranking = found.tables["ranking"]
    assert ranking["city"][0] == "G150" and ranking["rank"].tolist() == list(range(1, 13))
    assert ranking["distance"].is_monotonic_increasing and ranking["country"].notna().all()
    for column in ("rate", "distance_low", "rank_high"):
        assert ranking[column].notna().tolist() == [True] * 10 + [False] * 2
    named = [f"atlas:{key}" for key in ranking["key"]]
    among = sd.similar(found.city("Mine"), named, atlas=atlas, distance_only=True)
    expected = among.rates["distance"].tolist()
    assert ranking["distance"].tolist() == pytest.approx(expected, abs=1e-3)


def test_ranks_are_no_narrower_than_among_the_ten(atlas, found):
    ten = sd.similar(found.city("Mine"), list(map(found.city, found.labels[1:])), atlas=atlas).rates
    assert (found.rates["rank_low"] <= ten["rank_low"]).all()
    assert (found.rates["rank_high"] >= ten["rank_high"]).all()
    assert found.rates["rank_high"].max() > 10 and "atlas's 12 places" in findings(found)[0]


def test_matches_are_named_and_keep_their_streets(found, tmp_path, coarse_figures):
    tables = sd.open_result(found.save(tmp_path / "out")).tables
    best = tables["closest_tiles"].query("rank == 1").set_index("tile")
    assert best["city"].isin(["G140", "G150", "G160"]).mean() > 0.8 and best["place"].notna().all()
    streets = tables["match_streets"]
    assert set(streets["district"].dropna()) == set(tables["neighbourhoods"]["district"])
    assert set(streets["highway"]) == {"primary"}
    streets = streets.dropna(subset="tile")
    middles = shapely.get_coordinates(shapely.centroid(shapely.from_wkb(streets["geometry"])))
    apart_m = great_circle_m(middles, best.loc[streets["tile"], ["lon", "lat"]].to_numpy())
    assert streets["tile"].nunique() > 5 and 500 < apart_m.max() < 720


def test_own_ground_is_left_out_and_named_unless_asked_for(atlas):
    left = sd.similar("atlas:g150", atlas=atlas, distance_only=True)
    assert len(left.tables["ranking"]) == 11
    assert notes_of(left)["own_ground_left_out"]["named"] == "G150 (atlas:g150)"
    assert left.tables["closest_tiles"]["distance"].min() > 0.01
    kept = sd.similar("atlas:g150", atlas=atlas, own_ground=True, distance_only=True)
    assert kept.tables["ranking"]["key"][0] == "g150" and "in common" in " ".join(findings(kept))


def test_a_country_narrows_the_atlas(atlas, mine):
    italian = set(sd.atlas("IT", atlas=atlas)["key"])
    result = sd.similar(mine, atlas=atlas, country="Italy", distance_only=True)
    assert set(result.tables["ranking"]["key"]) == italian and 1 < len(italian) < 12
    assert set(result.tables["closest_tiles"]["country"]) == {"IT"}
    with pytest.raises(sd.InputError, match=r"no entry in Peru.*min_population"):
        sd.similar(mine, atlas=atlas, country="PE")


def test_an_entry_that_was_only_ranked_has_its_row(found):
    last = found.tables["ranking"]["city"].iloc[-1]
    assert last not in found.labels
    assert found.rows_of("ranking", last)["rank"].tolist() == [12]


def test_it_says_when_nothing_is_close(atlas, found):
    comb = sd.similar({"Comb": grid(150, 2, 47, dead_ends=0.7)}, atlas=atlas)
    assert findings(comb)[0].startswith("Nothing that was searched is close to Comb")
    assert "Nothing" not in " ".join(findings(found))


def test_countryside_is_left_out_of_the_city(atlas):
    hamlet = grid_lines(km=0.2, spacing=60, jitter=0)
    country = shapely.transform(hamlet, lambda xy: xy + np.array([400, 9000]))
    whole = sd.load(placed([*walled_lines(spacing=150), *country], 2, 47), area="square", size=40)
    result = sd.similar(whole, atlas=atlas, distance_only=True)
    assert result.rows_of("tiles", whole.label)["north"].max() < 47.04 < whole.outlines.max()
    assert notes_of(result)["built_up_only"]["count"] == len(whole.tiles)


def test_a_city_unlike_the_entries_is_refused_before_any_download(atlas, mine, server):
    for city, options, message in (
        ("Porto", {"tile_size": 500}, "tile_size=500, and the atlas has tile_size=1000"),
        ("Porto", {"network": "walk"}, "walk.*the atlas has .*drive"),
        ("Porto", {"protocol": "paper", "model": "morphology"}, "in degrees"),
        (replace(mine, networks=None), {}, "only its tiles' streets. Give its source"),
        (mine.with_facts(precut=True), {}, "came cut"),
        (mine, {"among": ["atlas:g110"], "own_ground": True}, "applies to a search"),
    ):
        with pytest.raises(sd.InputError, match=message):
            sd.similar(city, atlas=atlas, **options)


def test_percentiles_are_scipys(atlas, mine, found, all_pairs):
    entries = sd.atlas(atlas=atlas)
    described = sd.describe(mine, atlas=atlas)
    table = described.tables["percentiles"].set_index("measure")
    for name in ("street_length_avg", "block_size_ha"):
        expected = percentileofscore(entries[name], table["value"][name], "mean")
        assert table["percentile"][name] == pytest.approx(expected) and 25 < expected < 50
    shown = summary_tables(described)[-1].as_text(99)
    assert f"m ({table['percentile']['street_length_avg']:.0f})" in " ".join(shown["Mine"])

    expected = percentileofscore(all_pairs.rates["distance"], found.rates["distance"], "mean")
    assert found.rates["distance_percentile"].tolist() == pytest.approx(expected, abs=2)
    reason = found.explain("Mine", "G110").set_index("property").loc["block_size_ha"]
    assert (
        reason["percentile_b"] == pytest.approx(50 / 12)
        and "in G110 (percentile 4)" in reason["text"]
    )


def test_other_settings_have_no_percentiles(atlas):
    cities = {"A": grid(150, 2), "B": grid(110, 3)}
    result = sd.compare(cities, atlas=atlas, tile_size=900)
    assert result.rates["distance_percentile"].isna().all()
    assert "no_percentiles" in notes_of(result)
    assert "percentile" not in " ".join(result.explain("A", "B")["text"])
    assert pd.isna(sd.describe(result, atlas=atlas).tables["percentiles"]["percentile"]).all()


def test_traits_are_the_tiles_own_among_the_atlass(atlas, found):
    entries, traits = sd.atlas(atlas=atlas), found.tables["traits"]
    own = traits[traits["district"].isna() & (traits["city"] == "Mine")].set_index("trait")
    tiles = found.rows_of("tiles", "Mine")
    size = tiles["block_size_ha"].median()
    expected = [
        size,
        percentileofscore(entries["block_size_ha"], size, "mean"),
        entries["block_size_ha"].median(),
    ]
    assert own.loc[
        "block_size_ha", ["value", "percentile", "atlas_median"]
    ].tolist() == pytest.approx(expected)
    mixes = sd.describe(["atlas:" + key for key in entries["key"]], atlas=atlas).tables["patterns"]
    grids = mixes["share"][mixes["pattern"] == "gridiron"]
    share = (tiles["pattern"] == "gridiron").mean()
    assert own["percentile"]["gridiron"] == pytest.approx(percentileofscore(grids, share, "mean"))
