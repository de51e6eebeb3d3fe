import gc
import os
import shutil
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from osm_server import OsmServer
from page_reader import Reader
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from streetdiff.cli.main import run as run_command
from streetdiff.notes import log

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_finish():
    """Spare the garbage collector the libraries' objects, and most of its passes."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def surroundings(tmp_path_factory):
    """No test touches the user's cache or a public server, or takes more than one core."""
    import scipy.linalg  # noqa: F401  # so that its BLAS is loaded, and is limited too

    with OsmServer() as own, threadpool_limits(1):
        os.environ["STREETDIFF_CACHE"] = str(tmp_path_factory.mktemp("cache"))
        os.environ["STREETDIFF_OVERPASS_URL"] = os.environ["STREETDIFF_NOMINATIM_URL"] = own.url
        os.environ["no_proxy"] = "127.0.0.1"
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"
        os.environ["OMP_NUM_THREADS"] = "1"
        yield own
        own.shutdown()


@pytest.fixture
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(surroundings, cold_cache, monkeypatch):
    surroundings.reset()
    surroundings.waits = []
    monkeypatch.setattr("time.sleep", surroundings.waits.append)
    return surroundings


@pytest.fixture
def coarse_figures(monkeypatch):
    """Figures are drawn in full, but with few pixels, which take most of a report's time."""
    from matplotlib.figure import Figure

    savefig = Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda *args, **options: savefig(*args, **options | {"dpi": 30})
    )


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["streetdiff", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            run_command()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    yield run
    log.handlers = []
    log.setLevel(0)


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
    from streetdiff.report.page import brief_html, report_html
    from streetdiff.studies.questions import report_of

    contexts, trouble, numbers = [], [], count()

    def read(source, address="", brief=False, **options):
        if not isinstance(path := source, Path):
            path = tmp_path / f"page-{next(numbers)}.html"
            html = brief_html if brief else report_html
            path.write_text(html(source, report_of(source)), "utf-8")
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
