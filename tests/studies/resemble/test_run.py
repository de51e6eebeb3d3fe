"""Resemblance, on towns whose parts are known."""

import numpy as np
import pytest
from atlas_towns import towns
from known_parts import OLD_TOWN, mixed_town, said
from made_up import notes_of, placed, town
from scipy.spatial.distance import cdist

import streetdiff as sd
from streetdiff.descriptions.description import SHAPE
from streetdiff.results.exports import with_shapes
from streetdiff.studies.resemble.scores import BuiltUpTiles, resemblance, world_sample

pytestmark = pytest.mark.xdist_group("resemble")


def fine_town(lon, km=5):
    return town(f"Fine {lon}", lon, km=km, spacing=100, jitter=6, seed=lon)


def test_resemble_marks_the_part_that_was_built_as_the_targets_were(tmp_path, coarse_figures):
    result = sd.resemble(mixed_town(), [fine_town(20), fine_town(30)])
    result = sd.open_result(result.save(tmp_path / "out"))
    tiles, old_town = with_shapes(result.tables["resemblance"]), placed([OLD_TOWN]).geometry[0]
    assert tiles["looks_alike"][tiles.within(old_town)].tolist() in ([True], [True] * 2, [True] * 4)
    assert not tiles["looks_alike"][tiles.disjoint(old_town)].any()
    assert tiles["score"].isna().equals(tiles["pattern"] == "fringe") and tiles["score"].hasnans
    assert result.labels == ["Mixed"] and len(list((tmp_path / "out/networks").iterdir())) == 1
    typical = with_shapes(result.tables["typical_places"]).to_crs(3035)
    assert typical.length.tolist() == pytest.approx([20_000] * 2, rel=0.1)  # 10 streets each way


def test_nothing_is_claimed_where_nothing_is_alike():
    result = sd.resemble(town("Coarse", 30, spacing=230, seed=2), fine_town(20))
    assert said(result).startswith("No part of Coarse looks like Fine 20")


def of_the_world(rows):
    """Real windows, as a city in the Pacific."""
    windows = world_sample().descriptions[rows].astype(np.float32)[:, None]
    return BuiltUpTiles(windows, np.arange(len(windows)) % 8, np.array([-140.0, 0]))


@pytest.mark.parametrize(("windows", "closest"), [(200, 3), (1500, 5)])
def test_a_gap_is_the_mean_distance_from_the_closest_windows(windows, closest):
    city, target = of_the_world(np.arange(40)), of_the_world(40 + np.arange(windows))
    distances = cdist(*(SHAPE.distance_points(one.windows[:, 0]) for one in (city, target)))
    expected = np.sort(distances)[:, :closest].mean(axis=1)
    assert resemblance(city, [target]).gaps[:, 0] == pytest.approx(expected, abs=1e-3)


def test_a_place_has_one_score_whatever_else_its_city_holds():
    target = of_the_world(np.arange(100, 400))
    alone, among = (resemblance(of_the_world(np.arange(n)), [target]).scores for n in (10, 60))
    assert alone == pytest.approx(among[:10], abs=0.1) and np.ptp(alone) > 1


def test_a_uniform_city_looks_like_targets_of_which_only_one_is_of_its_kind():
    targets = [town("Coarse", 30, spacing=230, seed=2), town("Closed", 20, dead_ends=0.6)]
    without, beside = (
        sd.resemble(fine_town(10), [*targets, *more]).tables["resemblance"]
        for more in ([], [fine_town(40)])
    )
    assert not without["looks_alike"].any() and beside["looks_alike"].all()


def test_targets_by_country_leave_out_the_citys_own_ground(small_atlas):
    entries = sd.atlas(atlas=small_atlas).set_index("key")
    countries = entries["country"][["eden", "twin"]].tolist()
    result = sd.resemble(
        {"Éden": towns()["Éden"]}, "atlas:twin", country=countries, atlas=small_atlas
    )
    assert result.tables["targets"]["target"].tolist() == ["Twin"]
    assert "Éden" in notes_of(result)["targets_left_out"]["why"]
    with pytest.raises(sd.InputError, match=r"no entry in the continent 'Asia'\. It has: Europe"):
        sd.resemble(mixed_town(), continent="Asia", atlas=small_atlas)
    with pytest.raises(sd.InputError, match="no effect"):
        sd.resemble(mixed_town(), fine_town(20), seed=1)
