"""What servers, redirects and proxies do to a download."""

import json
import sys

import pytest

import streetdiff as sd
from streetdiff.sources.service import Service

SMALL = {"size": 3, "area": "square"}
MEMORY = 'Query run out of memory in "recurse" at line 1 using about 541 MB of RAM.'
NO_HISTORY = "Tried to use museum file but no museum files available on this instance."
NO_HISTORY_FILE = "open64: 2 No such file or directory /db/ways_attic.bin File_Blocks::1"
DUPLICATE = "open64: 0 Success /osm3s_osm_base Dispatcher_Client::request_read::duplicate_query"


def remark(words):
    return 200, json.dumps({"elements": [], "remark": f"runtime error: {words}"})


def page(words):
    return 200, f"<html><p><strong>Error</strong>: runtime error: {words} </p></html>"


def ask(url, method="POST"):
    service = Service("Test", url, method, 5, 0, "Try later.", lambda reply: None)
    return service.ask({"data": "way;"})


@pytest.mark.parametrize("form", [remark, page])
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (MEMORY, "out of memory.*smaller area"),
        (NO_HISTORY, "no history.*Leave out `date`"),
        (NO_HISTORY_FILE, "no history"),
        (DUPLICATE, "same query.*Wait 3 minutes"),
    ],
)
def test_a_permanent_failure_is_asked_once_and_named(server, form, words, message):
    server.replays = [form(words)]
    with pytest.raises(sd.ServiceError, match=message):
        sd.load("Liège", date="2018-01-01", **SMALL)
    assert len(server.requests) == 1


def test_no_fourth_identical_query_is_sent(server):
    server.replays = [(504, "")] * 9
    with pytest.raises(sd.ServiceError, match="too busy"):
        sd.load("Liège", **SMALL)
    assert len(server.requests) == 3


def test_a_later_refusal_does_not_hide_the_first_cause(server):
    server.replays = [remark("Query timed out"), page(DUPLICATE)]
    with pytest.raises(sd.ServiceError, match=r"timed out; then .*same query"):
        sd.load("Liège", **SMALL)


@pytest.mark.parametrize("status", [406, 429])
def test_the_next_attempt_and_the_next_city_wait_after_a_refusal(server, status):
    server.replays = [(status, "")] * 3
    with pytest.raises(sd.ServiceError, match=str(status)):
        sd.load("Liège", **SMALL)
    assert sum(wait >= 30 for wait in server.waits) == 2
    server.waits.clear()
    sd.load("Auckland, NZ", **SMALL)
    assert 20 < server.waits[0] <= 30  # less the time that has passed since


def test_a_date_past_the_servers_data_gets_the_datas_date_until_the_server_catches_up(server):
    def date_given():
        return sd.load("Liège", date="2024-06-01", **SMALL).facts.date

    assert date_given() == "2024-05-06"
    server.latest = "2024-06-01T00:01:00Z"
    assert date_given() == date_given() == "2024-06-01"
    assert len(server.requests) == 2


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_key_in_the_address_is_sent(server, method):
    ask(f"{server.url}/api?key=secret", method)
    (request,) = server.requests
    assert "key=secret" in request["path"] and request["data"] == "way;"


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_keeps_the_post(server, status):
    server.replays = [(status, "/moved")]
    assert ask(server.url)["elements"] == []
    assert [(r["path"], r["data"]) for r in server.requests] == [("/", "way;"), ("/moved", "way;")]


def test_endless_redirects_end(server):
    server.replays = [(301, "/")] * 20
    with pytest.raises(sd.ServiceError, match="redirects"):
        ask(server.url)


@pytest.mark.parametrize(
    ("scheme", "remedy"), [("socks5", r"httpx\[socks\]"), ("socks4", "socks5")]
)
def test_a_proxy_that_cannot_be_used_is_named(server, monkeypatch, scheme, remedy):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("all_proxy", f"{scheme}://name:secret@127.0.0.1:{server.server_port}")
    with pytest.raises(sd.InputError, match=remedy) as refusal:
        ask(server.url)
    assert "secret" not in str(refusal.value)
