import shutil
from itertools import count
from pathlib import Path

import pytest
from page_reader import Reader
from playwright.sync_api import sync_playwright

from streetdiff.report.page import brief_html, report_html


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def read_page(browser, tmp_path):
    """Opens a file, or a result's page without its figure files. Options are a browser context's.

    The test fails if the page makes a request, logs anything, or opens a dialog.
    """
    contexts, trouble, numbers = [], [], count()

    def read(source, address="", brief=False, **options):
        if not isinstance(path := source, Path):
            path = tmp_path / f"page-{next(numbers)}.html"
            path.write_text(brief_html(source) if brief else report_html(source, {}), "utf-8")
        contexts.append(browser.new_context(**{"reduced_motion": "reduce", **options}))
        page = contexts[-1].new_page()
        page.on("console", lambda said: "willReadFrequently" in said.text or trouble.append(said))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        own = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request))
        page.goto(path.as_uri() + address)
        reader = Reader(page)
        if not brief and options.get("java_script_enabled", True):
            reader.wait()
        return reader

    yield read
    for context in contexts:
        context.close()
    assert not trouble
