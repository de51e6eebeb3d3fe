"""The server answers only its own page, which can name no path and start no hidden download."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from starlette.responses import Response

from streetdiff import limits
from streetdiff.app.guard import Guard
from streetdiff.app.workspace import Workspace
from streetdiff.errors import InputError


def awaited(work):
    """In a thread, since Playwright keeps this one's event loop."""
    with ThreadPoolExecutor() as threads:
        return threads.submit(asyncio.run, work).result()


def said(reply):
    assert reply.status_code in (400, 413), reply.text
    return "".join(part for part in reply.json()["problem"]["parts"] if isinstance(part, str))


def refusal(app, command="describe", **form):
    return said(app.client.post("api/results", json={"command": command, **form}))


def test_it_listens_on_loopback_alone(app):
    sockets = psutil.Process(app.process.pid).net_connections()
    listening = [tuple(one.laddr) for one in sockets if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", urlsplit(app.address).port)]


@pytest.mark.parametrize("path", ["", "main.js", "api/results", "api/plans"])
def test_a_request_needs_the_secret_the_host_and_the_origin(app, path):
    url = urlsplit(app.address)
    own = f"http://{url.netloc}"
    assert app.client.get(path, headers={"Origin": own}).status_code == 200
    for wrong in ("/", f"{url.path[:-2]}/", f"{url.path[:-1]}x/", "/é/"):
        assert app.client.get(own + wrong + path).status_code == 403
    for host in (f"rebound.example:{url.port}", f"localhost:{url.port}", "127.0.0.1"):
        assert app.client.get(path, headers={"Host": host}).status_code == 403
    for origin in ("https://other.example", "null", f"http://127.0.0.1:{url.port + 1}"):
        for method in ("GET", "POST"):
            assert app.client.request(method, path, headers={"Origin": origin}).status_code == 403


def test_the_browsers_address_serves_once():
    guard = Guard(Response(), "127.0.0.1:1", "secret")

    async def twice():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(guard)) as client:
            return [await client.get(guard.ticket) for _ in range(2)]

    first, second = awaited(twice())
    assert "secret" not in guard.ticket and guard.address not in second.text
    assert (first.headers["location"], second.status_code) == (guard.address, 403)


def test_the_page_can_name_no_path(app, files):
    outside, inside = files / "Fine.parquet", app.upload(files / "Gridton.parquet")
    (app.folder / "files/0000000a/link.parquet").symlink_to(outside)
    climbing = "../" * len(app.folder.parts) + str(outside)[1:]
    city = {"kind": "file", "file": inside}
    for name in (str(outside), climbing, f"0000000a/../{climbing}", "0000000a/link.parquet", "C:x"):
        choice = {"kind": "file", "file": name}
        assert "only files that were dropped" in refusal(app, cities=[choice])
        for option in ("districts", "indicators", "boundary", "osm"):
            assert "only files" in refusal(app, "within", cities=[city], **{option: choice})
        assert "only files" in refusal(app, "fit", cities=[city], plans=[f"{name}/../x"])
        assert "only files" in said(app.client.post("api/preview", json={"city": choice}))
        assert "only files" in said(
            app.client.post("api/contents", json=choice | {"role": "table"})
        )
        assert "only files" in said(app.client.post("api/drawing", json={"drawing": choice}))
    for kind in ("sample", "atlas"):
        assert "no such city" in refusal(app, cities=[{"kind": kind, "key": f"x={outside}"}])
    assert "cannot hold =" in refusal(app, cities=[city | {"label": f"x={outside}:"}])
    assert "Unknown coordinate" in refusal(app, cities=[city | {"crs": f"+init={outside}:1"}])
    assert "cannot take a layer" in refusal(app, cities=[city | {"layer": f"/{climbing}"}])
    as_label = app.client.post("api/preview", json={"city": city | {"layer": f"x={outside}"}})
    assert "no effect" in said(as_label)
    assert "Unknown question" in refusal(app, "build_atlas", cities=[city])

    escaped = climbing.replace("/", "%2F")
    for path in (f"results/{escaped}/report.html", f"report/{escaped}", escaped):
        assert app.client.get(path).status_code in (400, 404)
    assert "only files" in said(app.client.put("api/files/0000000a/%2E%2E/%2E%2E/x", content=b"x"))
    assert "twice" in said(app.client.put(f"api/files/{inside}", content=b"x"))


@pytest.mark.parametrize(
    ("command", "city"),
    [
        ("describe", {"kind": "place", "lat": 50.63, "lon": 5.57}),
        *((command, {"kind": "atlas", "key": "milan"}) for command in ("within", "fit", "change")),
    ],
)
def test_nothing_is_downloaded_unannounced(app, surroundings, command, city):
    surroundings.reset()
    assert "must be downloaded" in refusal(app, command, cities=[city])
    assert "must be downloaded" in refusal(
        app, "similar", others=[city | {"kind": "place", "lat": 1, "lon": 1}]
    )
    for task in ("preview", "scorecard"):
        reply = app.client.post(f"api/{task}", json={"command": command, "city": city})
        assert "must be downloaded" in said(reply)
    assert "Unknown area" in refusal(app, cities=[{"kind": "sample", "key": "liege"}], area="admin")
    assert not surroundings.requests


def test_a_large_upload_is_refused_before_it_is_sent(app):
    url = urlsplit(app.address)
    with socket.create_connection((url.hostname, url.port), timeout=30) as connection:
        head = f"PUT {url.path}api/files/0000000b/big.pbf HTTP/1.1\r\nHost: {url.netloc}\r\n"
        length = f"Content-Length: {limits.UPLOAD_BYTES + 1}\r\nConnection: close\r\n\r\n"
        connection.sendall((head + length).encode())
        with connection.makefile("rb") as reply:
            assert b"is larger than the limit" in reply.read()


def test_an_upload_of_no_stated_size_is_cut_off_and_leaves_nothing(tmp_path, monkeypatch):
    async def blocks():
        while True:
            yield bytes(4)

    monkeypatch.setattr(limits, "UPLOAD_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        awaited(Workspace.at(tmp_path).receive("0000000a/endless.pbf", 0, blocks()))
    assert not list((tmp_path / "files").iterdir())


@pytest.mark.parametrize("body", [b"", b"[]", b'{"label": NaN}', b'{"label": "\\ud800"}', b"{}"])
def test_a_broken_form_is_refused(app, body):
    for path in ("results", "plans", "preview", "scorecard", "contents"):
        assert said(app.client.post(f"api/{path}", content=body))


def test_a_port_in_use_is_named(app, cli):
    run = cli("app", "--no-browser", "--folder", "own", "--port", urlsplit(app.address).port)
    assert run.code == 2 and "Choose another with --port" in run.err
