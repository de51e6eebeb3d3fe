"""The app in Chromium: its first screen, the scorecard after an edit, and the server's memory."""

import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import geopandas as gpd
import psutil
from common import SHARED, STREETDIFF, cold_cache, measured, run_chosen, timed
from playwright.sync_api import sync_playwright

import streetdiff as sd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_user import App, User
from made_up import placed
from made_up_plans import tree

# From the click to the frame that shows the new scorecard.
_EDIT_MS = """async (name) => {
    const card = document.querySelector(".scorecard"), start = performance.now();
    [...document.querySelectorAll("button")].find((one) => one.textContent === name).click();
    await new Promise((shown) => new MutationObserver(() => card.ariaBusy === "false" && shown())
        .observe(card, { attributeFilter: ["aria-busy"] }));
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def first_screen():
    """From the command to the questions and the drawn map, with the browser already open."""
    with cold_cache() as folder, chromium() as browser:
        demo = (*STREETDIFF, "demo", "--no-report", "--quiet", "-o", folder / "demo")
        measured(*demo)
        demos, starts = [], []
        for _ in range(7):
            demos.append(measured(*demo)[0])
            page, start = browser.new_page(), time.perf_counter()
            with App(folder / "app") as app:
                page.goto(app.address)
                page.wait_for_selector("#map[data-state=ready]")
                starts.append(time.perf_counter() - start)
            page.close()
    print(
        f"{median(starts):.2f} s against {median(demos):.2f}: {median(starts) / median(demos):.2f}"
    )


def edits():
    """A link is added and taken back. The engine is `sd.fit` on the same plans, in turn."""
    for name in ("bilbao", "madrid", "new-york"):
        source = SHARED / f"data/cities/{name}.parquet"
        with cold_cache() as folder, chromium() as browser, App(folder / "app") as app:
            city = sd.load(source)
            lon, lat = city.centres[len(city.centres) // 2]
            placed(tree(), lon, lat).to_file(folder / "tree.geojson")
            user = User(browser.new_page())
            user.page.goto(f"{app.address}#/ask/fit")
            user.choose_files("cities", source)
            user.choose_files("plans", folder / "tree.geojson")
            user.scorecard()
            shown_s, engine_s = [], []
            for action in ["Add link 1", *["Undo", "Redo"] * 8]:
                shown_s.append(user.page.evaluate(_EDIT_MS, action) / 1000)
                time.sleep(0.3)
                (features,) = app.plans().values()
                plan = gpd.GeoDataFrame.from_features(features, crs=4326)
                engine_s.append(timed(sd.fit, plan, city)[0])
        shown, engine = median(shown_s[1:]), median(engine_s[1:])
        print(f"{name}: {shown:.3f} s against {engine:.3f}: {shown / engine:.2f}")


def memory():
    """The server's, and that of all the app's processes, after each of twenty studies."""
    with cold_cache() as folder, App(folder / "app") as app:
        keys = ["auckland", "liege", "douala", "wuhan", "aleppo"]
        server = psutil.Process(app.process.pid)
        app.client.get("api/world")
        for number in range(20):
            cities = [{"kind": "sample", "key": keys[(number + step) % 5]} for step in (0, 1)]
            for city in cities:
                app.client.post("api/preview", json={"command": "compare", "city": city})
            form = {"command": "compare", "cities": cities}
            name = app.client.post("api/results", json=form).json()["name"]
            while (state := app.client.get(f"api/results/{name}").json()["state"]) != "finished":
                assert state != "stopped"
                time.sleep(0.2)
            for file in ("report.html", "tables.zip"):
                app.client.get(f"results/{name}/{file}").raise_for_status()
            if number + 1 in (1, 5, 10, 15, 20):
                time.sleep(3)  # until the next study's worker is ready
                family = [server, *server.children(recursive=True)]
                sizes = [one.memory_info().rss / 1e6 for one in family]
                print(
                    f"{number + 1}: {sizes[0]:.0f} MB; {sum(sizes):.0f} in {len(sizes)} processes"
                )


if __name__ == "__main__":
    run_chosen(first_screen, edits, memory)
