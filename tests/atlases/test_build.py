"""Building spares the user's files and work, and gives one file wherever it runs."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from atlas_towns import towns
from made_up import grid_city, sample_elements, write_osm

import streetdiff as sd
from streetdiff import limits
from streetdiff.atlases import writer
from streetdiff.atlases.reader import open_atlas
from streetdiff.cities import prepare
from streetdiff.workers import Workers


@pytest.fixture
def table(tmp_path):
    for name in ("Twin", "Cutout"):
        towns()[name].to_parquet(tmp_path / f"{name}.parquet")
    rows = (
        "name,source,country,part,origin,mapped\nA,Twin.parquet,Namibia,the docks,A survey,2020\n"
    )
    (tmp_path / "cities.csv").write_text(rows + "B,Cutout.parquet,,no,,\n")
    return tmp_path / "cities.csv"


def test_a_table_names_the_entries_and_a_failed_city_spares_the_rest(cli, table, monkeypatch):
    monkeypatch.setattr(limits, "CITIES", 1)
    grid_city(km=2).to_parquet("small.parquet")
    run = cli("atlas", "build", "small.parquet", "--cities", table, "-o", "mine.atlas")
    assert run.code == 2 and "small: Too few tiles" in run.err and "2 of 3, are saved" in run.err
    first, second = sd.atlas(atlas="mine.atlas").to_dict("records")
    assert first["title"] == f"A, {first['tiles']} km² of the docks" and second["title"] == "B"
    stated = [first[column] for column in ("country", "continent", "origin", "date")]
    assert stated == ["NA", "Africa", "A survey", "2020"]
    assert not list(Path().glob(".*"))
    monkeypatch.setattr(limits, "ATLAS_ENTRIES", 1)
    assert "the limit is 1" in cli("atlas", "build", "--cities", table, "-o", "mine.atlas").err


def test_a_stopped_build_leaves_the_old_atlas_and_resumes(
    table, cold_cache, small_atlas, monkeypatch
):
    path, built, build_city = table.with_name("mine.atlas"), [], prepare.build_city
    path.write_bytes(small_atlas.read_bytes())

    def stop(*_):
        raise KeyboardInterrupt

    def stopping_once(*arguments):
        built.append(1)
        return stop() if len(built) == 2 else build_city(*arguments)

    monkeypatch.setattr(prepare, "build_city", stopping_once)
    with monkeypatch.context() as patch:
        patch.setattr(writer, "make_probe", stop)
        for _ in ("while preparing", "while writing"):
            with pytest.raises(KeyboardInterrupt):
                sd.build_atlas(table, path)
            assert path.read_bytes() == small_atlas.read_bytes()
    assert len(sd.build_atlas(table, path)) == 2 and len(built) == 3
    assert not list(path.parent.glob(".*"))


def test_what_cannot_be_built_is_refused_before_any_work(table, small_atlas):
    text, path = table.read_text(), table.with_name("mine.atlas")
    for output in (table, table.parent):
        with pytest.raises(sd.InputError, match="exists, and is not an atlas"):
            sd.build_atlas(table, output)
    assert table.read_text() == text
    for option in ({"area": "square"}, {"largest_component": True}, {"atlas": small_atlas}):
        with pytest.raises(sd.InputError, match=next(iter(option))):
            sd.build_atlas(table, path, **option)
    with pytest.raises(sd.InputError, match="already an entry"):
        sd.build_atlas("atlas:eden", path, atlas=small_atlas)
    table.write_text(text.replace("Namibia", "Narnia"))
    with pytest.raises(sd.InputError, match="A: Unknown country 'Narnia'"):
        sd.build_atlas(table, path)
    assert not path.exists()


def test_places_are_cut_from_an_extract_in_several_passes_and_chunks(tmp_path, monkeypatch):
    write_osm(tmp_path / "nz.osm.pbf", sample_elements("Auckland", 0.04))
    lon, lat = sd.load(tmp_path / "nz.osm.pbf").centres.mean(axis=0)
    places = pd.DataFrame({"name": ["West", "East"], "lat": lat, "lon": [lon - 0.01, lon + 0.01]})
    monkeypatch.setattr(prepare, "_CITIES_PER_PASS", 1)
    monkeypatch.setattr(writer, "_TILES_PER_CHUNK", 1)
    options = {"osm": tmp_path / "nz.osm.pbf", "size": 5, "tile_size": 500}
    entries = sd.build_atlas(places, tmp_path / "nz.atlas", **options)
    assert entries["is_part"].all() and "OpenStreetMap" in entries.attrs["credit"]
    atlas = open_atlas(tmp_path / "nz.atlas")
    assert [len(values) for _, values in atlas.tile_chunks()] == entries["tiles"].tolist()
    assert atlas.city(1).tiling.tile_size == 500


def test_a_cluster_builds_the_same_file(table, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("streetdiff.inference.cluster.threadpool_limits", lambda _: None)
    sd.build_atlas(table, tmp_path / "here.atlas")
    monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / "cache"))
    monkeypatch.delattr(Workers, "run")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        sd.build_atlas(table, tmp_path / "there.atlas", scheduler=cluster.scheduler_address)
    assert (tmp_path / "there.atlas").read_bytes() == (tmp_path / "here.atlas").read_bytes()


def test_a_build_that_fails_in_part_leaves_a_whole_atlas_in_place(table):
    path = table.with_name("mine.atlas")
    sd.build_atlas(table, path)
    whole = path.read_bytes()
    grid_city(km=2).to_parquet(table.with_name("Cutout.parquet"))
    for spare in ("mine-partial.atlas", "mine-partial-2.atlas"):
        with pytest.raises(sd.InputError, match=f"(?s)B: Too few tiles.*saved in .*{spare}"):
            sd.build_atlas(table, path)
        assert sd.atlas(atlas=table.with_name(spare))["key"].tolist() == ["a"]
    assert path.read_bytes() == whole


def test_the_next_build_clears_what_a_killed_one_left(table):
    path = table.with_name("mine.atlas")
    killed_while_writing = (
        "import os, sys, streetdiff as sd; from streetdiff.atlases import writer;"
        "writer.make_probe = lambda: os._exit(9); sd.build_atlas(*sys.argv[1:], jobs=1)"
    )
    run = subprocess.run([sys.executable, "-c", killed_while_writing, table, path], check=False)
    assert run.returncode == 9 and not path.exists()
    sd.build_atlas(table, path)
    assert not list(path.parent.glob(".*"))


def test_a_list_of_entries_is_a_list_of_cities(table):
    kenya = sd.atlas("Kenya")
    sources = sd.compare(kenya, distance_only=True).record.sources
    assert [facts.source for facts in sources.values()] == list("atlas:" + kenya["key"])
    kenya.head(2).to_csv(table.with_name("kenya.csv"))
    assert sd.describe(table.with_name("kenya.csv")).labels == list(sources)[:2]
    own = sd.build_atlas({"Milan": towns()["Twin"]}, table.with_name("mine.atlas"))
    assert sd.describe(own).cities["tiles"].tolist() == own["tiles"].tolist()
