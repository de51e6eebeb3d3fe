"""The page of `compare` in Chromium, and with it the parts that all pages share."""

import re
from dataclasses import replace
from functools import cache
from urllib.parse import urlencode
from xml.etree import ElementTree

import pandas as pd
import pytest
from made_up import STORED, grid_lines, placed, three_towns, town
from page_reader import HOSTILE, PHONE

import streetdiff as sd
from streetdiff.notes import Note
from streetdiff.results.result import with_record

pytestmark = pytest.mark.xdist_group("page")
DATA = STORED
MAPS, PAIRS = "Where they differ", "The figures of each pair"
STREET = "<b onclick=alert(3)>High Street"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    lines = grid_lines(spacing=170)
    named = placed(lines, 0, name=[STREET] * len(lines))
    cities = [sd.load(named, label=HOSTILE[0])] + [
        replace(town("Any", 10 * n, spacing=170 + 15 * n, dead_ends=n / 12), label=label)
        for n, label in enumerate(HOSTILE[1:], 1)
    ]
    result = sd.compare(cities, model=["morphology", "edgecnn"], width=16, epochs=2)
    table = pd.DataFrame(
        {
            "name": [*HOSTILE, "Atlantis"],
            "<b>income": range(6),
            "rain": [1, 2, None, None, 3, 4],
            "coast": list("aaabbb"),
        }
    )
    return sd.relate(result, table, group="coast").save(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def result(folder):
    return sd.open_result(folder)


@pytest.fixture
def reader(read_page, folder):
    return read_page(folder / "report.html")


def row_of(result, a, b, model="morphology"):
    return result.rates.set_index(["city_a", "city_b", "model"]).loc[a, b, model]


def pair_shown(reader):
    page = reader.page
    canvases = page.locator("#explorer .map canvas")
    pictures = canvases.evaluate_all("all => all.map(canvas => canvas.toDataURL())")
    return [*map(page.inner_text, ("#pair-title", "#pair-figures", "#reasons")), *pictures]


def find_pair(reader, words):
    reader.page.fill("#find-pair", words)
    reader.page.press("#find-pair", "Enter")
    reader.wait()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_page_is_plain_legible_and_accessible(read_page, folder, theme):
    reader = read_page(folder / "report.html", color_scheme=theme)
    reader.choose_tile(MAPS)
    reader.check()


def test_the_matrix_opens_a_pair_and_back_and_forward_follow(reader, result):
    shown = reader.table("The rate of each pair").set_index("")
    shown.columns = shown.index  # long headings are shortened
    for row in result.rates.query("model == 'morphology'").itertuples():
        assert shown.loc[row.city_a, row.city_b] == f"{row.rate:.2f}"
    first, (a, b) = pair_shown(reader), HOSTILE[::4]
    reader.page.locator(f'.matrix:visible a[href="#{urlencode({"a": a, "b": b})}"]').click()
    reader.wait()
    second, row = pair_shown(reader), row_of(result, a, b)
    assert second[0] == f"{a} and {b}" and reader.address == {"a": a, "b": b}
    assert f"{row.rate:.2f} (95% interval {row.low:.2f} to {row.high:.2f})" in second[1]
    assert f"distance is {row.distance:.3f}" in second[1]
    assert all(one != other for one, other in zip(first, second, strict=True))
    assert 0 <= reader.page.locator("#pair-title").bounding_box()["y"] < 400
    for move, expected in ((reader.page.go_back, first), (reader.page.go_forward, second)):
        move()
        reader.page.wait_for_function(
            "title => document.querySelector('#pair-title').innerText == title", arg=expected[0]
        )
        reader.wait()
        assert pair_shown(reader) == expected


def test_a_pair_is_found_by_typing_and_has_the_saved_reasons(reader, result):
    find_pair(reader, "sao =1")
    a, b = HOSTILE[1], HOSTILE[3]
    assert reader.page.inner_text("#pair-title") == f"{a} and {b}"
    shown = reader.page.locator(".reason").all_inner_texts()
    assert len(shown) == 4
    for text, reason in zip(shown, result.explain(a, b).itertuples(), strict=False):
        measure = result.record.properties[reason.property]
        assert text.lower().startswith(measure.title.lower())
        assert f"a rate of {reason.evidence:.2f}" in text
        assert re.search(rf"{re.escape(b)}\s+{re.escape(measure.show(reason.median_b))}", text)
    reader.page.fill("#find-pair", "Nowhere")
    assert reader.page.inner_text("#found-count") == "No pair has those names"


def test_a_model_changes_the_whole_page(reader, result):
    find_pair(reader, "東京 =1")
    before = pair_shown(reader)
    reader.page.select_option("#model", "edgecnn")
    reader.wait()
    row = row_of(result, "=1+1", "東京", "edgecnn")
    assert re.search(f"a rate of {row.rate:.2f} .* is by edgecnn", pair_shown(reader)[1])
    assert pair_shown(reader)[3] != before[3] and reader.address["model"] == "edgecnn"
    assert reader.table("The rate of each").set_index("").loc["=1+1", "東京"] == f"{row.rate:.2f}"
    findings = reader.page.inner_text("#findings")
    assert "edgecnn" in reader.lead and "The two models agree on whether" in findings
    assert len(reader.table("Each grouping over pairs, by morphology")) == 1
    assert "model=edgecnn" in reader.page.locator(".matrix:visible a").first.get_attribute("href")
    assert "Yardstick of the first" not in reader.table(PAIRS)  # a neural model has none
    assert "The halves of" not in reader.page.inner_text("#pair-rate")
    reader.page.select_option("#explorer select.shade", "Junctions recognised")
    reader.wait()
    assert reader.page.locator(".legend:visible").get_attribute("data-of") == "edgecnn"


def test_a_link_opens_a_tile_with_its_saved_figures(read_page, folder, result):
    a, b = HOSTILE[0], HOSTILE[2]
    reader = read_page(folder / "report.html", "#" + urlencode({"a": b, "b": a}))
    name = reader.choose_tile(MAPS, "ArrowUp", "Enter")
    tile = result.rows_of("tiles", a).set_index("tile").loc[name]
    score = result.scores(a, b, "morphology").set_index("tile").loc[name]
    again = read_page(folder / "report.html", "#" + urlencode(reader.address), **PHONE)
    for card in (reader.card, again.card):
        assert card["lat"] == pytest.approx((tile.south + tile.north) / 2, abs=1e-4)
        assert card["lon"] == pytest.approx((tile.west + tile.east) / 2, abs=1e-4)
        assert card["Junctions"] == f"{tile.junction_count:.0f} in a tile"
        assert card["Recognised"] == f"{score.hit:.0%} given to {a}"
        assert f"Its streets include {STREET}." in card["text"]
    find_pair(reader, "東京 sao")
    assert not reader.page.locator(".card:visible").count()  # it does not outlive its pair


def test_the_examples_are_the_tiles_that_the_map_colours_so(reader, result):
    a, b = HOSTILE[:2]
    find_pair(reader, "alert(1) =1")
    hits = result.scores(a, b, "morphology").set_index("tile")["hit"]
    best = reader.choose_place(MAPS, 1)
    assert hits[best] == hits.max() and "Most surely" in reader.page.inner_text(
        "[aria-pressed=true]"
    )
    worst = reader.choose_place(MAPS, 2)
    listed = reader.page.inner_text("[aria-pressed=true]")
    assert reader.card["Recognised"] == f"{hits[worst]:.0%} given to {a}"
    assert reader.card["Recognised"] in listed and ("Taken for" in listed) == (hits[worst] < 0.5)
    reader.page.click(".card .close")
    reader.wait()
    assert not reader.page.locator("[aria-pressed=true]").count()
    reader.figure(MAPS).locator(".map").first.click()  # the map has gone to that tile
    reader.wait()
    assert reader.address["tile"] == worst


def test_a_link_is_followed_whatever_its_case_and_says_what_it_cannot_find(read_page, folder):
    reader = read_page(folder / "report.html", "#a=SAO+PAULO+1+a+b&b=東京&model=EdgeCNN")
    assert reader.page.inner_text("#pair-title") == f"{HOSTILE[3]} and 東京"
    assert "edgecnn" in reader.lead and not reader.page.is_visible("#notice")
    reader = read_page(folder / "report.html", "#a=<b>Atlantis&b=東京&model=gin&map=map-1&tile=x")
    notice = reader.page.inner_text("#notice")
    assert "no pair “<b>Atlantis” and “東京”" in notice and "no model “gin”" in notice
    assert reader.page.inner_text("#pair-title") in notice and "tile" in notice


def test_the_address_holds_the_colouring(read_page, folder, reader):
    find_pair(reader, "東京 vs sao")
    reader.page.select_option("#explorer select.shade", "Street pattern")
    reader.wait()
    link = reader.page.locator(".matrix:visible a[data-chosen]").first.get_attribute("href")
    again = read_page(folder / "report.html", link)
    assert again.page.inner_text("#pair-title") == f"{HOSTILE[3]} and 東京"
    assert again.page.locator(".legend:visible").get_attribute("data-shade") == "Street pattern"


def test_a_finding_leads_to_the_others_that_may_lead(reader, result):
    reader.page.locator("#findings a:visible").first.click()
    rates = result.rates.query("model == 'morphology'")
    assert reader.page.locator("#rivals table:visible").first.bounding_box()["y"] < 400
    shown = reader.table("pairs that may be the most alike")
    expected = rates[rates["rank_low"] == 1].sort_values("distance")[["city_a", "city_b"]]
    assert shown.iloc[:, :2].to_numpy().tolist() == expected.to_numpy().tolist()
    assert not reader.address


def test_a_card_stays_with_its_map_when_the_page_has_moved_on(reader):
    reader.choose_tile(MAPS)
    reader.page.evaluate("scrollTo(0, 0)")
    reader.page.select_option("#model", "edgecnn")
    reader.wait()
    card = reader.page.locator(".card:visible").bounding_box()
    assert card["y"] == pytest.approx(
        reader.figure(MAPS).locator(".frame").first.bounding_box()["y"], abs=9
    )


def test_a_double_click_zooms(reader):
    frame = reader.figure(MAPS).locator(".map").first
    frame.scroll_into_view_if_needed()
    scale = frame.locator(".leaflet-control-scale-line")
    before, box = (scale.inner_text(), scale.bounding_box()["width"]), frame.bounding_box()
    frame.dblclick(delay=60)
    reader.wait()
    assert frame.bounding_box() == box
    assert (scale.inner_text(), scale.bounding_box()["width"]) != before


def test_a_wide_matrix_is_printed_whole_with_its_numbers(read_page):
    entries = sd.atlas().nlargest(17, "tiles")
    result = sd.compare(["atlas:" + key for key in entries["key"]], distance_only=True)
    page = read_page(result, viewport={"width": 680, "height": 900}).page
    page.emulate_media(media="print")
    cells = page.locator(".matrix td > :visible")
    assert cells.count() == 17 * 16
    assert (
        max(cells.evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")) <= 680
    )


def test_a_table_sorts_and_saves_every_digit(reader, result):
    rates = result.rates.query("model == 'morphology'").sort_values("distance")
    heading = "Distance (95% interval)"
    for _ in range(2):
        reader.figure(PAIRS).get_by_role("button", name=heading).click()
    shown = reader.table(PAIRS)[heading].str.split().str[0]
    assert shown.tolist() == [f"{value:z.3f}" for value in rates["distance"][::-1]]
    saved = reader.saved_table(PAIRS)
    # pandas 3.0 reads only 16 decimals.
    for column, name in ((heading, "distance"), (f"{heading}, high end", "distance_high")):
        assert saved[column].tolist() == pytest.approx(rates[name].tolist(), rel=0, abs=1e-15)
    assert saved["Rank (1 is most alike)"].tolist() == list(range(1, 11))
    assert saved["Rank (1 is most alike), low end"].tolist() == rates["rank_low"].tolist()
    assert set(saved["Model"]) == {"morphology"}
    assert saved["First place"].tolist() == rates["city_a"].replace("=1+1", "'=1+1").tolist()


def test_figures_save_as_svg_with_labels_as_text(reader):
    matrix, maps = reader.saved_svg("The rate of each pair"), reader.saved_svg(MAPS)
    assert {"=1+1", "東京"} < set(matrix.itertext())
    for svg in (matrix, maps):
        assert {node.tag.split("}")[1] for node in svg.iter()} <= {
            "svg",
            "rect",
            "line",
            "text",
            "path",
        }
    assert sum(node.get("d", "").count("L") for node in maps.iter()) > 1000  # the streets
    assert "GeoNames" in "".join(maps.itertext())


def test_the_method_is_copied_with_its_citation(read_page, folder):
    reader = read_page(folder / "report.html", permissions=["clipboard-read", "clipboard-write"])
    reader.page.click("#method-fold summary")
    reader.page.click("#copy-methods")
    reader.page.get_by_text("Copied.").wait_for()
    text = reader.page.evaluate("navigator.clipboard.readText()")
    for words in ("Area: ", "kernel ridge regression", "PERMANOVA", "Scientific Reports, doi:"):
        assert words in text
    assert "Map data" not in text  # these streets are made up
    assert "The atlas and other cities: © OpenStreetMap" in text and "opendatacommons.org" in text


def test_what_the_tests_left_out_stands_near_the_top(reader, result):
    answer = reader.page.inner_text("#answer")
    assert "left out of the tests: Atlantis." in answer
    assert "rain cannot be tested: a test needs 7 countries, and it has 3" in reader.text
    test = result.tables["indicator_tests"].iloc[0]
    shown = reader.table("Each figure over pairs").iloc[0]
    expected = ["<b>income", f"{test.correlation:.2f}"]
    assert [shown["Figure"], shown["Correlation over pairs"]] == expected


def test_labels_stay_text_and_figures_stay_legible(reader):
    page = reader.page
    assert reader.table("Each place's data")["Place"].tolist() == HOSTILE
    assert page.locator("script:not([type*=octet])").count() == 2 and not page.locator("b").count()
    smallest = """images => images.map(image => {
        const svg = atob(image.src.split(",")[1]);
        const sizes = [...svg.matchAll(/font(?:-size)?: (?:\\w+ )*?([\\d.]+)px/g)].map(m => +m[1]);
        return Math.min(...sizes) * image.clientWidth / svg.match(/width="([\\d.]+)pt/)[1];
    })"""
    page.set_viewport_size(PHONE["viewport"])
    sizes = page.locator(".picture img").evaluate_all(smallest)
    assert len(sizes) == 3 and 10.95 < min(sizes) < 20


def test_without_scripts_the_answer_still_shows(read_page):
    reader = read_page(sd.compare(three_towns()[::2]), java_script_enabled=False)
    assert reader.lead.startswith("Fine and Coarse can be told apart")
    assert reader.page.locator("#answer .still img:visible").count() == 2
    assert "Scripts are off" in reader.text and "95% interval" in reader.lead
    assert not reader.page.locator("button:visible, select:visible").count()


@cache
def other_study(name):
    towns = three_towns()
    return {
        "two cities": lambda: sd.compare(towns[::2]),
        "distances": lambda: sd.compare(towns, distance_only=True),
        "paper": lambda: sd.compare(towns, model="wl", split="random", balanced=False),
        "format 1": lambda: sd.open_result(DATA / "format-1-kinds" / "compare"),
    }[name]()


@pytest.mark.parametrize("name", ["two cities", "distances", "paper", "format 1"])
def test_other_studies_show_their_saved_figures(read_page, name):
    result = other_study(name)
    reader = read_page(result)
    rates = result.rates[result.rates["model"] == result.main_model]
    measure, form = ("rate", "{:.2f}") if result.models else ("distance", "{:z.3f}")
    shown = reader.table(PAIRS).set_index(["First place", "Second place"])
    for row in rates.itertuples():
        cell = shown.loc[(row.city_a, row.city_b), f"{measure.title()} (95% interval)"]
        assert cell.startswith(form.format(getattr(row, measure)))
    assert reader.choose_tile(MAPS) in set(result.tiles["tile"]) and reader.card["place"]
    assert reader.page.locator(".reason").count() == 4
    if name == "paper":  # it opens on Fine and Twin, which do not differ
        assert "single tiles may be chance" in reader.text and "Most surely" not in reader.text
    assert ("Always naming the larger" in reader.text) == (name == "paper")
    assert ("coin toss" in reader.page.inner_text("#answer")) >= bool(result.models)
    assert ("Rate (95% interval)" in shown) == bool(result.models)
    reader.check()


def test_every_pair_of_a_large_study_has_figures_and_reasons(read_page, result, monkeypatch):
    for module in ("pairs", "explorer", "pair_blocks"):
        monkeypatch.setattr(f"streetdiff.report.{module}.MOST_CITIES", 2)
    monkeypatch.setattr("streetdiff.report.pairs._EXTREME_PAIRS", 1)
    reader = read_page(result)
    assert reader.figure("The first and the last of 10 pairs").locator("a").count() == 10
    without_streets = 0
    for row in result.rates.query("model == 'morphology'").itertuples():
        reader.page.evaluate(
            "hash => location.hash = hash", urlencode({"a": row.city_a, "b": row.city_b})
        )
        reader.page.locator("#pair-title", has_text=f"{row.city_a} and {row.city_b}").wait_for()
        reader.wait()
        assert f"a rate of {row.rate:.2f} (" in reader.page.inner_text("#pair-figures")
        assert reader.page.locator(".reason").count() == 4
        without_streets += "left out, to keep this page small" in reader.text
    assert without_streets == 9


def test_notes_reach_the_reader_without_commands(read_page):
    notes = [Note("few", "{city} has few tiles.", "Give {--size:30}.", city="Fine")]
    reader = read_page(with_record(other_study("two cities"), notes=notes))
    assert "Fine has few tiles." in reader.page.locator("#answer p").all_inner_texts()


def test_labels_stay_text_in_figures_file_names_and_csv(folder):
    names = {path.name for path in (folder / "figures").iterdir()}
    wanted = ("epochs", "matrix", "likeness-map", "indicators", "groups", "effects")
    wanted += ("matrix-by-group-1", "likeness-map-by-group-1")
    assert {f"{name}.{suffix}" for name in wanted for suffix in ("svg", "png")} == names
    assert all(re.fullmatch(r"[a-z0-9-]+\.(svg|png)", name) for name in names)
    drawn = ElementTree.parse(folder / "figures/matrix.svg").getroot().itertext()
    assert {"=1+1", *HOSTILE[3:]} < {text.strip() for text in drawn}
    escaped = [f"'{label}" if label == "=1+1" else label for label in HOSTILE]
    assert pd.read_csv(folder / "cities.csv")["city"].tolist() == escaped
    assert list(pd.read_csv(folder / "matrix.csv"))[1:] == escaped


def test_a_result_shows_itself_in_a_notebook(result):
    html = result._repr_html_()
    assert "<table" in html and "&lt;script&gt;" in html and "<script" not in html
