"""Cancel, a killed study and a restart lose nothing, and leave no process behind."""

import shutil
import socket
from pathlib import Path

import psutil
from app_user import App
from made_up import grid_city
from playwright.sync_api import expect

import streetdiff as sd

LINE = {"geometry": {"type": "LineString", "coordinates": [[10, 45], [10.01, 45]]}}


def test_cancel_kill_and_restart(tmp_path, visit, monkeypatch):
    # A download that is never answered keeps a study running for as long as is needed.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        monkeypatch.setenv("STREETDIFF_OVERPASS_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        sd.describe({"Earlier": grid_city(km=3)}).save(tmp_path / "results/mine", report=False)
        place = {"id": "a", "kind": "place", "label": "Braga", "lat": 41.55, "lon": -8.42}
        form = {"question": "describe", "command": "describe"}
        form["cities"] = [place | {"download": True}]

        def start_study(app):
            name = app.client.post("api/results", json=form).json()["name"]
            connection, _ = silent.accept()
            (worker,) = [one for one in app.workers if one.net_connections("tcp")]
            return name, worker, connection

        with App(tmp_path) as app:
            user = visit(app)
            app.client.post("api/plans", json={"label": "Kept", "features": [LINE]})
            name, worker, connection = start_study(app)
            with connection:
                user.page.goto(f"{app.address}#/result/{name}")
                user.press("Cancel")
                expect(user.page.locator(".saved").first.locator("a")).to_have_text(["mine"])
                assert not worker.is_running()

            name, worker, connection = start_study(app)
            with connection:
                user.page.goto(f"{app.address}#/result/{name}")
                worker.kill()
                expect(user.page.locator("#panel .problem")).to_contain_text("stopped from outside")

            name, worker, connection = start_study(app)
            workers = app.workers
        connection.close()
    assert not psutil.wait_procs(workers, 10)[1]
    user.open("Your results and plans")
    expect(user.page.locator("#offline")).to_be_visible()

    with App(tmp_path) as again:
        assert again.address != app.address
        user = visit(again)
        user.open("Your results and plans")
        expect(user.page.locator(".saved small", has_text="stopped")).to_have_count(2)
        expect(user.page.get_by_role("link", name="Kept")).to_be_visible()
        assert again.client.get(f"api/results/{name}").json()["form"] == form
        assert "Earlier" in again.client.get("results/mine/report.html").text


def test_a_released_result_is_listed(app):
    stored = next(Path(__file__).parents[1].glob("data/**/run.json")).parent
    shutil.copytree(stored, app.folder / "results" / "from before")
    states = {one["name"]: one["state"] for one in app.client.get("api/results").json()}
    assert states["from before"] == "finished"
