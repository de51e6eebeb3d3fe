"""What needs the streets of an entry that has none gets them on its ground, and says so."""

import pandas as pd
import pytest
import shapely
from made_up import grid_lines, notes_of, placed, sample_elements, write_osm

import streetdiff as sd

pytestmark = pytest.mark.xdist_group("entry_streets")
LIEGE, AUCKLAND = "atlas:liege", "atlas:auckland"


@pytest.fixture(scope="module")
def files(tmp_path_factory, surroundings):
    """The server's two maps as extracts, and their atlas of figures."""
    folder = tmp_path_factory.mktemp("entries")
    extracts = {
        name: write_osm(folder / f"{number}.osm.pbf", sample_elements(name, 0.05))
        for number, name in enumerate(("Liège", "Auckland"))
    }
    table = pd.DataFrame({"name": list(extracts), "source": list(extracts.values())})
    table = table.assign(part="no", mapped="2019-03-04")
    sd.build_atlas(table, folder / "two.atlas", size=6, figures_only=True)
    return {"atlas": folder / "two.atlas", **extracts}


@pytest.fixture
def offline(monkeypatch, server):
    server.replays += [(403, "Forbidden")] * 20


def test_figures_need_no_network(files, server):
    sd.compare([LIEGE, AUCKLAND], atlas=files["atlas"])
    sd.describe(LIEGE, atlas=files["atlas"])
    sd.resemble(LIEGE, [AUCKLAND], atlas=files["atlas"])
    sd.similar(LIEGE, districts="sectors", atlas=files["atlas"])
    assert server.requests == []


def test_fetched_streets_have_the_tiles_and_the_figures_of_the_entry(files, server):
    entry = sd.load(LIEGE, atlas=files["atlas"])
    for osm, requests in ((files["Liège"], 0), (None, 1)):
        city = sd.load(LIEGE, atlas=files["atlas"], streets=True, osm=osm)
        assert city.has_streets and len(server.requests) == requests
        pd.testing.assert_frame_equal(city.table, entry.table, rtol=1e-5)


@pytest.mark.parametrize(
    ("option", "need"),
    [
        ({"model": "sp"}, "The model sp"),
        ({"attribute": "highway"}, "The attribute highway"),
        ({"grids": 8}, "A grid at more"),
        ({"protocol": "paper", "model": "morphology"}, "A random split"),
    ],
)
def test_what_needs_streets_downloads_them_and_says_so(files, server, option, need):
    result = sd.compare([LIEGE, AUCKLAND], atlas=files["atlas"], **option)
    assert len(server.requests) == 2
    if "protocol" not in option:  # which has other tiles
        direct = sd.compare([files["Liège"], files["Auckland"]], area="urban", size=6, **option)
        assert result.rates["rate"][0] == pytest.approx(direct.rates["rate"][0])
    assert notes_of(result)["streets_fetched"]["need"].startswith(need)
    assert result.run["settings"]["degrees"] is ("protocol" in option)
    assert result.run["sources"]["Liège"]["area"] == f"the ground of {LIEGE}"


def test_within_and_fit_take_them_from_an_extract(files, server):
    options = {"atlas": files["atlas"], "osm": files["Liège"]}
    districts = sd.within(LIEGE, tile_size=500, **options)
    assert "0.osm.pbf" in notes_of(districts)["streets_fetched"]["how"]
    assert districts.run["settings"]["tile_size"] == 500
    facts = sd.load(LIEGE, atlas=files["atlas"]).facts
    fitted = sd.fit({"Plan": placed(grid_lines(0.6, 100), facts.lon, facts.lat)}, LIEGE, **options)
    match = fitted.tables["plan_matches"].query("among == 'atlas'").iloc[0]
    tile = fitted.tables["match_tiles"].query("is_match").iloc[0]
    assert (match["city"], match["country"]) == ("Auckland", "NZ") and server.requests == []
    assert (
        tile["west"] < match["lon"] < tile["east"] and tile["south"] < match["lat"] < tile["north"]
    )


def test_change_takes_the_entrys_day_and_ground_and_finds_none_in_the_same_streets(files, server):
    later = sd.load(files["Liège"], label="Later")
    saved = sd.describe(later).city("Later")  # which cannot be cut to the entry's ground
    for after in (files["Liège"], later, saved):
        change = sd.change(LIEGE, after, atlas=files["atlas"], distance_only=True).tables["change"]
        assert change["compared"].sum() >= 15
        assert change[["added_m", "removed_m"]].sum(axis=None) == 0
    assert len(server.requests) == 1 and '[date:"2019-03-04' in server.requests[0]["data"]
    sd.change(LIEGE, dates=["2020-01-01", "2021-01-01"], atlas=files["atlas"], distance_only=True)
    assert [request["data"].split('"')[1][:4] for request in server.requests[1:]] == [
        "2020",
        "2021",
    ]


def test_a_search_with_another_model_rates_the_first_entries_on_their_streets(files, server):
    result = sd.similar(files["Liège"], model="sp", atlas=files["atlas"])
    assert result.rates[["city_b", "model"]].to_numpy().tolist() == [["Auckland", "sp"]]
    assert len(server.requests) == 1 and result.city("Auckland").has_streets
    cut = sd.similar(files["Liège"], model="sp", atlas=files["atlas"], osm=files["Auckland"])
    assert cut.rates["rate"][0] == result.rates["rate"][0] and len(server.requests) == 1


def test_a_named_neighbourhood_is_shown_by_the_tiles_of_its_polygon(files):
    cities = [sd.load(name, atlas=files["atlas"]) for name in (LIEGE, AUCKLAND)]
    corner = [(-3500, -3500), (3500, -3500), (-3500, 3500)]
    districts = pd.concat(
        placed([shapely.Polygon(corner)], city.facts.lon, city.facts.lat, name=[f"In {city.label}"])
        for city in cities
    )
    result = sd.similar(cities[0], cities[1:], districts=districts, distance_only=True)
    shown = result.tables["match_tiles"].query("is_match and district == 'In Liège'")
    assert len(shown) == result.tables["neighbourhoods"]["tiles"][0] < len(cities[1].tiles) * 0.7


def test_streets_for_drawing_change_no_figure(files, server, tmp_path, coarse_figures):
    plain, drawn = (sd.similar(LIEGE, atlas=files["atlas"], streets=ask) for ask in (False, True))
    for name in ("rates", "ranking", "closest_tiles"):
        pd.testing.assert_frame_equal(plain.tables[name], drawn.tables[name])
    assert "match_streets" not in plain.tables and plain.city("Auckland").network is None
    saved = sd.open_result(drawn.save(tmp_path / "drawn"))
    assert set(saved.tables["match_streets"]["city"]) == {"Auckland"}
    assert saved.city("Auckland").network.length_m.sum() > 100_000
    assert sd.compare(saved).rates["rate"][0] == plain.rates["rate"][0]


def test_an_extract_that_lacks_a_match_gets_a_note(files, server):
    options = {"atlas": files["atlas"], "streets": True, "osm": files["Liège"]}
    result = sd.resemble(LIEGE, [AUCKLAND], **options)
    assert "no_streets_to_draw" in notes_of(result)
    assert result.city("Liège").network is not None and server.requests == []
    with pytest.raises(sd.InputError, match="absent"):
        sd.resemble(LIEGE, [AUCKLAND], **options | {"osm": "absent.osm.pbf"})


def test_offline_the_error_names_both_remedies(files, offline, cli):
    run = cli("within", LIEGE, "--atlas", files["atlas"])
    assert run.code and "atlas holds none. Download them" in run.err and "--osm FILE" in run.err
    with pytest.raises(sd.IncompleteStudyError, match="Download them") as caught:
        sd.similar(LIEGE, atlas=files["atlas"], streets=True)
    assert caught.value.result.tables["ranking"]["city"].tolist() == ["Auckland"]


def test_a_failed_download_offers_the_entry_where_that_would_serve(offline):
    with pytest.raises(sd.ServiceError, match=r"needs no download: give atlas:new-york-city\."):
        sd.load("New York")
    for failing in (lambda: sd.within("Paris"), lambda: sd.load("Paris, US")):
        with pytest.raises(sd.ServiceError) as caught:
            failing()
        assert "atlas:" not in str(caught.value)


def test_other_ground_is_refused_before_any_download(files, server):
    for option in ({"size": 3}, {"network": "walk"}):
        with pytest.raises(sd.InputError, match="cannot change it"):
            sd.within(LIEGE, atlas=files["atlas"], **option)
    with pytest.raises(sd.InputError, match="no effect"):
        sd.describe(LIEGE, atlas=files["atlas"], osm=files["Liège"])
    assert server.requests == []
