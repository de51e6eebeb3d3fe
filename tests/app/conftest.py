import shutil

import pytest
from app_user import App, User
from made_up import grid_city, placed
from made_up_plans import town_lines


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """These tests share one app, since each start loads the libraries three times."""
    for item in items:
        if "shared_app" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("app"))


@pytest.fixture(scope="session")
def shared_app(tmp_path_factory, surroundings):
    with App(tmp_path_factory.mktemp("app")) as running:
        yield running


@pytest.fixture
def app(shared_app):
    """With an empty folder."""
    for section in shared_app.folder.iterdir():
        shutil.rmtree(section)
        section.mkdir()
    return shared_app


@pytest.fixture
def visit(browser):
    """Opens an app's first screen in a new browser. The page may ask nothing of anyone else."""
    contexts, trouble = [], []

    def open_page(app, **options):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 800}, **options))
        page, own = contexts[-1].new_page(), ("http://127.0.0.1:", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request))
        page.on("console", lambda said: "Content Security" in said.text and trouble.append(said))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.accept())
        page.goto(app.address)
        return User(page)

    yield open_page
    for context in contexts:
        context.close()
    assert not trouble


@pytest.fixture
def user(app, visit):
    return visit(app)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Made-up towns, as users have them."""
    folder = tmp_path_factory.mktemp("files")
    grid_city(km=5).to_parquet(folder / "Fine.parquet")
    grid_city(lon=11, km=5, spacing=230, seed=1).to_file(folder / "Coarse.shp")
    grid_city(km=5).to_file(folder / "years.gpkg", layer="2010")
    grid_city(km=5, dead_ends=0.2).to_file(folder / "years.gpkg", layer="2020")
    placed(town_lines()).to_parquet(folder / "Gridton.parquet")
    milan = grid_city(lon=9.19, lat=45.46, km=5).to_crs(32632)
    milan.set_crs(None, allow_override=True).to_parquet(folder / "Unplaced.parquet")
    return folder
