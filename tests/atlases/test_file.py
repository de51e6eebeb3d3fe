"""An atlas gives back what went in, and says so when it cannot."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import shapely
from atlas_towns import towns
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from
from made_up import STORED
from scipy.spatial import KDTree

import streetdiff as sd
from streetdiff import limits
from streetdiff.atlases import probe, reader
from streetdiff.atlases.archive import from_bytes, to_bytes
from streetdiff.atlases.reader import WORLD, open_atlas
from streetdiff.atlases.streets import EntryStreets, ground_arrays
from streetdiff.cities.described import windows_of
from streetdiff.descriptions.description import mean_of_windows
from streetdiff.geometry.earth import offset_m
from streetdiff.inference.distances import Profile

FORMAT_1 = STORED / "format-1.atlas"


@given(arrays(sampled_from(["i8", "i2", "f2", "f8"]), array_shapes(min_side=0, max_dims=2)))
def test_any_array_comes_back(array):
    back = from_bytes(to_bytes({"texts": np.array(["é", "a\nb"]), "numbers": array}))
    np.testing.assert_array_equal(back["numbers"], array)
    assert back["numbers"].shape == array.shape and back["texts"].tolist() == ["é", "a\nb"]


def test_real_streets_keep_their_places_shapes_and_classes():
    city = sd.load("sample:auckland")
    before = city.networks.cleaned()
    stored = to_bytes(ground_arrays(before, city.outlines, np.zeros((0, 2)), city.tiling))
    ground = EntryStreets.from_arrays(from_bytes(stored))
    after, origin = ground.network, city.centres[0]
    tree = KDTree(offset_m(before.junctions, origin))
    gap_m, junction = tree.query(offset_m(after.junctions, origin))
    assert gap_m.max() < 0.08 and (after.street_count == before.street_count[junction]).all()
    assert np.array_equal(ground.cut.tiles.street_offsets, city.tiles.street_offsets)

    def streets(network, ends):
        lines = shapely.transform(network.paths.lines(), lambda xy: offset_m(xy, origin))
        table = pd.DataFrame(np.sort(ends)).assign(line=lines, road=network.attributes["highway"])
        return table.drop_duplicates([0, 1], keep=False)

    both = streets(before, before.ends).merge(streets(after, junction[after.ends]), on=[0, 1])
    assert len(both) > 0.9 * len(before.ends) and (both["road_x"] == both["road_y"]).all()
    assert shapely.hausdorff_distance(both["line_x"], both["line_y"]).max() < 3


def check_equals_its_own_description(atlas, rows):
    descriptions = np.vstack([values for _, values in atlas.tile_chunks()])
    for row in rows:
        city, is_own = atlas.city(row), atlas.tiles["entry"] == row
        windows = windows_of([city], 4)[0]
        profile = Profile.of(windows, city.block)
        np.testing.assert_allclose(atlas.vectors[row], profile.mean, atol=1e-4)
        assert atlas.likeness_within[row] == pytest.approx(profile.likeness_within, rel=1e-3)
        np.testing.assert_allclose(descriptions[is_own], mean_of_windows(windows), 2e-3, 1e-3)
        assert atlas.tiles["tile"][is_own].tolist() == city.table["tile"].tolist()
        assert atlas.entries["dead_ends"][row] == pytest.approx(city.table["dead_ends"].median())


def test_an_entry_equals_its_own_description_and_nearly_its_source(small_atlas):
    atlas = open_atlas(small_atlas)
    check_equals_its_own_description(atlas, range(4))
    entry, source = atlas.city(2), sd.load(towns()["Comb"], area="urban")
    pd.testing.assert_frame_equal(entry.table, source.table, rtol=0.05, atol=0.03)
    pd.testing.assert_series_equal(entry.indicators, source.indicators, check_names=False)
    within = atlas.likeness_within
    _, to_twin, to_comb, _ = within + within[0] - 2 * atlas.vectors @ atlas.vectors[0]
    assert abs(to_twin) < to_comb / 5


def test_descriptions_of_other_code_are_made_again_once(small_atlas, monkeypatch, cold_cache):
    stored, described = open_atlas(small_atlas).vectors, []
    monkeypatch.setattr(
        reader,
        "describe_entry",
        lambda *args: described.append(1) or probe.describe_entry(*args),
    )
    assert open_atlas(small_atlas).vectors.shape == stored.shape and not described
    monkeypatch.setattr("streetdiff.descriptions.numbers._SMOOTHING", 6.0)
    monkeypatch.setattr("streetdiff.cache.code_version", lambda: "edited")
    for _ in range(2):
        check_equals_its_own_description(open_atlas(small_atlas), [0, 3])
    assert len(described) == 4 and np.abs(open_atlas(small_atlas).vectors - stored).max() > 1e-3


def test_the_stored_atlas_of_format_1_still_opens():
    atlas = open_atlas(FORMAT_1)
    assert atlas.entries["key"].tolist() == ["eden", "twin", "comb", "cutout"]
    assert set(atlas.city(0).street_attributes()["highway"]) == {"residential"}
    assert atlas.city(1).table["street_length_m"].median() == pytest.approx(200, abs=5)
    check_equals_its_own_description(atlas, [3])


def test_the_packaged_atlas_is_wide_small_credited_and_current():
    atlas = open_atlas()  # which refuses one that is out of date
    entries = atlas.entries
    assert len(entries) >= 280 and (entries["tiles"] >= 100).sum() >= 80
    assert WORLD.stat().st_size < 25e6 and entries["tiles"].min() >= 15
    assert "OpenStreetMap contributors" in atlas.credit and "Open Database License" in atlas.credit
    assert entries["origin"].str.startswith("https://").all() and entries["date"].notna().all()
    assert atlas.city(atlas.find("cairo")).label == "Cairo" and not atlas.has_streets
    check_equals_its_own_description(atlas, [atlas.find("delft"), atlas.find("liege")])


def test_every_released_key_that_has_ground_enough_still_works():
    released = FORMAT_1.with_name("atlas-keys-0.2.0.txt").read_text("utf-8").split()
    too_small = {"banlung", "furstenwalde", "kaman", "kampong-chhnang", "lincoln-illinois", "poso"}
    too_small |= {"sao-luiz-gonzaga", "yozgat"}
    assert set(released) - set(sd.atlas()["key"]) == too_small


def test_an_entry_that_another_release_stored_follows_the_rule_of_ground(monkeypatch, cold_cache):
    monkeypatch.setattr(
        reader, "tiles_in_use", lambda ground, _: np.arange(len(ground.outlines)) > 0
    )
    entry, stored = (
        sd.load("atlas:cutout", atlas=FORMAT_1, all_tiles=is_asked) for is_asked in (False, True)
    )
    assert stored.facts.keeps_countryside and not entry.facts.keeps_countryside
    assert entry.table["tile"].tolist() == stored.table["tile"].tolist()[1:]


def rewritten(source, path, changes, packing=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = changes.get(name, bytes)(old.read(name))
            if content is not None:
                new.writestr(name, content, packing * (name != "manifest.json"))
    return path


def read_whole(path):
    atlas = open_atlas(path)
    return atlas.entries, list(atlas.tile_chunks()), list(map(atlas.city, range(len(atlas))))


@pytest.mark.parametrize("kind", ["small_atlas", "figures_atlas"])
def test_a_file_that_is_no_sound_atlas_is_refused(kind, request, tmp_path, monkeypatch):
    small_atlas = request.getfixturevalue(kind)
    content, path = small_atlas.read_bytes(), tmp_path / "other.atlas"
    with zipfile.ZipFile(small_atlas) as archive:
        starts = {item.filename: item.header_offset for item in archive.infolist()}
    cases = [(b"name,country\n", "not an atlas"), (content[:-500], "damaged or incomplete")]
    for at in (start + 150 for start in starts.values()):
        cases.append((content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :], "damaged"))
    for bad, message in cases:
        path.write_bytes(bad)
        with pytest.raises(sd.InputError, match=message):
            read_whole(path)
    for name in list(starts)[1:]:
        for change in (lambda _: None, lambda _: b"[]\n"):
            with pytest.raises(sd.InputError, match="damaged"):
                read_whole(rewritten(small_atlas, path, {name: change}))

    def newer(text):
        return json.dumps(json.loads(text) | {"format_version": 3})

    with pytest.raises(sd.InputError, match=r"format 3.*Upgrade"):
        open_atlas(rewritten(small_atlas, path, {"manifest.json": newer}))
    with pytest.raises(sd.InputError, match="packed in an unknown way"):
        open_atlas(rewritten(small_atlas, path, {}, zipfile.ZIP_BZIP2))
    monkeypatch.setattr(limits, "ATLAS_MEMBER_BYTES", 10**6)
    with pytest.raises(sd.InputError, match="unpacks to over"):
        read_whole(rewritten(small_atlas, path, {"vectors": lambda _: bytes(2 * 10**6)}))
