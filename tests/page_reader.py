"""A report in Chromium, handled as a reader would. `read_page` in report/conftest.py opens one."""

import re
from importlib.resources import files
from xml.etree import ElementTree

import pandas as pd

HOSTILE = [
    "</script><script>alert(1)</script>",
    "=1+1",
    "<img src=x onerror=alert(2)> & 'a\"",
    "São Paulo #1?a=b",
    "東京",
]
DESK = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
_JARGON = re.compile(
    r"\b[a-z]+_[a-z_]+\b|(?<![\w-])--[a-z]+|\br-?\d+c\d+\b|\bnan\b|\bNone\b(?! is)"
)
_SMALLEST_TEXT = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    let least = [99, ""];
    while (walker.nextNode()) {
        const { data, parentElement } = walker.currentNode;
        const size = parseFloat(getComputedStyle(parentElement).fontSize);
        if (data.trim() && parentElement.checkVisibility() && size < least[0]) least = [size, data];
    }
    return least;
}"""
_ROWS = """rows => rows.map(row =>
    [...row.cells].map(cell => cell.textContent.replace("†", "").trim()))"""


def serious_faults(page):
    """By axe's rules. A report in a frame has tests of its own."""
    page.evaluate(files("axe_playwright_python").joinpath("axe.min.js").read_text("utf-8"))
    faults = page.evaluate("axe.run({resultTypes: ['violations'], iframes: false})")["violations"]
    serious = [fault for fault in faults if fault["impact"] in ("serious", "critical")]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in serious]


class Reader:
    def __init__(self, page):
        self.page = page  # Playwright's

    def wait(self):
        """Until the page shows what its address says."""
        self.page.wait_for_selector("body[data-state=ready]")

    def unfold(self):
        self.page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")

    @property
    def lead(self):
        return self.page.locator(".lead:visible").inner_text()

    @property
    def text(self):
        return self.page.inner_text("body")

    def figure(self, title):
        """The chart, map or table in view whose title holds this text."""
        self.unfold()
        return self.page.locator(
            "figure:visible", has=self.page.locator("h3", has_text=title)
        ).first

    def table(self, title):
        """A table or a matrix as it is shown, in text, without the marks of small places."""
        headings, *rows = self.figure(title).locator(".scroll tr").evaluate_all(_ROWS)
        return pd.DataFrame(rows, columns=headings)

    def _download(self, title):
        with self.page.expect_download() as saving:
            self.figure(title).locator("button.save").click()
        return saving.value.path()

    def saved_table(self, title):
        return pd.read_csv(self._download(title))

    def saved_svg(self, title):
        return ElementTree.parse(self._download(title)).getroot()

    def choose_tile(self, title, *keys):
        """By the keyboard, from the middle of the first map of a figure. Gives the tile's id."""
        for key in ("ArrowRight", *keys):
            self.figure(title).locator(".map").first.press(key)
            self.wait()
        return self.address["tile"]

    def choose_place(self, title, number):
        """From a map's list, counted from 1. Gives the id of its tile, or else "place-N"."""
        self.figure(title).locator(".places button").nth(number - 1).click()
        self.wait()
        return self.address["tile"]

    @property
    def address(self):
        return self.page.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")

    @property
    def card(self):
        """What is said of the chosen tile: its `place`, `lat`, `lon`, `text`, and each figure."""
        card = self.page.locator(".card:visible")
        lat, lon = re.search(
            r"mlat=(.+)&mlon=(.+)#", card.locator("a").get_attribute("href")
        ).groups()
        figures = zip(*(card.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True)
        place, text = card.locator(".card-title strong").inner_text(), card.inner_text()
        return {"place": place, "lat": float(lat), "lon": float(lon), "text": text, **dict(figures)}

    def pixels_of(self, title, colour):
        """How many pixels of a figure's maps have just this colour, as a line layer's do."""
        count = """(canvases, [r, g, b]) => canvases.reduce((sum, one) => {
            const { data } = one.getContext("2d").getImageData(0, 0, one.width, one.height);
            const is = (at, value) => Math.abs(data[at] - value) < 6;
            for (let i = 0; i < data.length; i += 4)
                sum += is(i, r) && is(i + 1, g) && is(i + 2, b);
            return sum;
        }, 0)"""
        self.figure(title).locator(".map canvas").first.wait_for()
        canvases = self.figure(title).locator(".map canvas")
        return canvases.evaluate_all(count, list(bytes.fromhex(colour[1:])))

    def check(self):
        """What every page must meet: plain words, legible text, no overflow, and axe's rules."""
        page = self.page
        self.unfold()
        sources = self.figure("Each place's data").inner_text()  # file names are the user's
        assert not _JARGON.findall(self.text.replace(sources, ""))
        assert not serious_faults(page)
        size = page.viewport_size
        page.set_viewport_size(PHONE["viewport"])
        # An open card moves to fit the new width only as the next frame is drawn.
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        assert (least := page.evaluate(_SMALLEST_TEXT))[0] >= 11, least
        page.set_viewport_size(size)
        page.emulate_media(media="print")
        assert (least := page.evaluate(_SMALLEST_TEXT))[0] >= 7 * 96 / 72 - 0.01, least
        page.emulate_media(media="screen")

    @property
    def printed_pages(self):
        return len(re.findall(rb"/Type\s*/Page\b", self.page.pdf(prefer_css_page_size=True)))


def check_with_brief_and_still(read_page, result):
    read_page(result).check()
    assert read_page(result, brief=True).printed_pages <= 2
    unscripted = read_page(result, java_script_enabled=False)
    assert unscripted.page.locator(".still img:visible").count() and unscripted.lead
