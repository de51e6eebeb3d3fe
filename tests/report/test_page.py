"""The report in headless Chromium."""

import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from made_up import town
from playwright.sync_api import sync_playwright

import streetdiff as sd

LABELS = ["</script><script>alert(1)", "=1+1", "a/b", "$x$", "São Paulo", "東京"]
CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.xdist_group("page")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    cities = [
        replace(town("Any", 10 * n, spacing=170 + 15 * n, dead_ends=n / 12), label=label)
        for n, label in enumerate(LABELS)
    ]
    result = sd.compare(cities, model=["morphology", "edgecnn"], width=16, epochs=2)
    table = pd.DataFrame({"name": LABELS, "<b>income": range(6), "coast": list("aaabbb")})
    return sd.relate(result, table, group="coast").save(tmp_path_factory.mktemp("report"))


@pytest.fixture
def page(folder):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(
            has_touch=True
        )
        trouble = []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        address = (folder / "report.html").as_uri()
        page.on(
            "request",
            lambda request: (
                request.url == address or request.url.startswith("data:") or trouble.append(request)
            ),
        )
        page.goto(address)
        yield page
        assert not trouble


def shown(page):
    pictures = page.locator("#maps canvas, #examples canvas").evaluate_all(
        "all => all.map(c => c.toDataURL())"
    )
    return page.inner_text("#pair-title"), page.inner_text("#reasons"), *pictures[:2], pictures[2:]


def test_choosing_a_pair_by_click_or_keyboard_changes_everything(page, folder):
    first = shown(page)
    page.locator('#matrix [data-pair="0-5"]').first.click()
    second = shown(page)
    assert second[0] == f"{LABELS[0]} and 東京"
    assert all(one != other for one, other in zip(first, second, strict=True))
    rate = sd.open_result(folder).matrix.loc[LABELS[0], "東京"]
    assert page.inner_text("#pair-rate").startswith(f"Rate {rate:.2f}, 95% interval")
    page.keyboard.press("ArrowDown")
    assert shown(page)[0] != second[0]
    page.select_option("#model", "edgecnn")
    by_score = shown(page)
    page.select_option("#colour", "shares")
    assert shown(page)[2] != by_score[2] and "junction" in page.inner_text(".legend")


def test_a_tile_shows_its_own_figures_on_a_phone(page, folder):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.select_option("#pair", "1-2")
    page.locator("#maps canvas").first.scroll_into_view_if_needed()
    page.wait_for_timeout(100)  # scrolling closes the tooltip
    page.locator("#maps canvas").first.tap()
    name, score = re.match(r"Tile (\S+)\nScore (\S+):", page.inner_text("#tooltip")).groups()
    scores = sd.open_result(folder).scores("=1+1", "a/b", "morphology").set_index("tile")["score"]
    assert float(score) == pytest.approx(scores[name], abs=0.007)


def test_labels_stay_text_in_the_page(page):
    assert page.locator(".city h3").all_inner_texts() == LABELS
    assert page.locator("script").count() == 2 and page.locator("b").count() == 0
    assert page.locator("img").evaluate_all("all => all.every(image => image.naturalWidth > 0)")
    assert "OpenStreetMap" not in page.inner_text("#methods")  # these streets are made up


def test_labels_stay_text_in_figures_file_names_and_csv(folder):
    names = {path.name for path in (folder / "figures").iterdir()}
    wanted = (
        "world",
        "epochs",
        "matrix",
        "network",
        "likeness-map",
        "radar",
        "roses",
        "cosine",
        "spearman",
        "indicators",
        "groups",
    )
    assert {f"{name}.{suffix}" for name in wanted for suffix in ("svg", "png")} < names
    assert all(re.fullmatch(r"[a-z0-9-]+\.(svg|png)", name) for name in names)
    assert set(LABELS) < {
        text.strip()
        for text in ElementTree.parse(folder / "figures/matrix.svg").getroot().itertext()
    }
    escaped = [f"'{label}" if label == "=1+1" else label for label in LABELS]
    assert pd.read_csv(folder / "cities.csv")["city"].tolist() == escaped
    assert list(pd.read_csv(folder / "matrix.csv"))[1:] == escaped


def test_a_result_shows_itself_in_a_notebook(folder):
    html = sd.open_result(folder)._repr_html_()
    assert "<table" in html and "&lt;script&gt;" in html and "<script" not in html
