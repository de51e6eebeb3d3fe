"""Download a city's streets from Overpass, in one query.

Cities are asked for one at a time. The reply is cached until you clear the cache, and the report
gives its date. A query that fails midway is never used or cached.

`--date 2018-01-01` asks for the map of that day, back to September 2012. If the server's data ends
before that day, you get its latest map under that map's own date, and it is not cached.

| The server | streetdiff |
|---|---|
| Is busy, or times out | Tries three times, with waits |
| Refuses with 429 or 406 | Waits at least 30 s before the next request, for any city |
| Runs out of memory, or has no history for `--date` | Stops at once, and names the cause |

`STREETDIFF_OVERPASS_URL` names another server, and may hold a key, as in `?key=…`. `HTTPS_PROXY`
and `ALL_PROXY` are followed. A SOCKS proxy needs `pip install "httpx[socks]"`.
"""

import os
from dataclasses import replace
from typing import Any

from streetdiff import limits
from streetdiff.errors import InputError, ServiceError
from streetdiff.geometry.earth import Box
from streetdiff.notes import Note, warn
from streetdiff.settings import Reading
from streetdiff.sources.osm.overpass_json import failure_of, read_overpass_json
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.service import PermanentError, Service, TransientError
from streetdiff.sources.tags.filters import EXCLUSIONS

_TIMEOUT_S = 180
_QUEUE_ALLOWANCE_S = 45
# By Overpass's words for it, the cause and the remedy of each failure that a retry cannot mend.
_PERMANENT_FAILURES = {
    "out of memory": (
        "the query ran out of memory on the server",
        "Choose a smaller area, or pass an extract with {--osm}.",
    ),
    "no museum files": (
        "this server keeps no history, which {--date} needs",
        "Leave out {--date}, set STREETDIFF_OVERPASS_URL to a server with history, "
        "or pass an extract of that day with {--osm} in place of {--date}.",
    ),
    "duplicate_query": (
        "the server refuses to run the same query again so soon",
        f"Wait {_TIMEOUT_S // 60} minutes, or pass an extract with {{--osm}}.",
    ),
}
_PERMANENT_FAILURES["_attic."] = _PERMANENT_FAILURES["no museum files"]  # a missing history file


def server() -> str:
    return os.environ.get("STREETDIFF_OVERPASS_URL", "https://overpass-api.de/api/interpreter")


def query(box: Box, network: str, date: str | None) -> str:
    tags = '["highway"]' + "".join(f'["{k}"!~"{v}"]' for k, v in EXCLUSIONS[network].items())
    spans = [(max(box.west + turn, -180), min(box.east + turn, 180)) for turn in (-360, 0, 360)]
    ways = "".join(
        f"way{tags}({box.south:.6f},{west:.6f},{box.north:.6f},{east:.6f});"
        for west, east in spans
        if west < east
    )
    day = f'[date:"{date}T00:00:00Z"]' if date else ""
    return f"[out:json][timeout:{_TIMEOUT_S}]{day};({ways});out body qt;>;out skel qt;"


def _check_permanent(words: str) -> None:
    for sign, (cause, remedy) in _PERMANENT_FAILURES.items():
        if sign in words:
            raise PermanentError(Note("", cause), Note("", remedy))


def _check(reply: Any) -> None:
    if not isinstance(reply, dict) or "elements" not in reply:
        raise ServiceError("the reply is not Overpass JSON")
    if failure := failure_of(reply):
        _check_permanent(failure)
        raise TransientError(failure.rstrip("."))


def _reaches(reply: dict[str, Any], date: str | None) -> bool:
    """Whether the server's data goes as far as that day. If not, it answers with its latest."""
    latest = str(reply.get("osm3s", {}).get("timestamp_osm_base", ""))[:10]
    return not (date and latest and latest < date)


def check_download_size(box: Box) -> None:
    """Refuse an area that is too large to ask for. The margin read round it does not count."""
    area_km2 = box.sides_km.prod()
    if area_km2 > limits.DOWNLOAD_AREA_KM2:
        raise InputError.of(
            "download_too_large",
            "The area is {area_km2:,.0f} km², and the limit for a download is {most_km2:,}.",
            "Choose a smaller one, or pass an extract with {--osm}.",
            area_km2=area_km2,
            most_km2=limits.DOWNLOAD_AREA_KM2,
        )


def download(box: Box, reading: Reading) -> RawStreets:
    """The streets in a box, on a day or else the latest, labelled with the day that they show."""
    date = reading.date
    service = Service(
        "Overpass",
        server(),
        "POST",
        timeout_s=_TIMEOUT_S + _QUEUE_ALLOWANCE_S,
        pause_s=0,
        remedy=Note("", "Try later, set STREETDIFF_OVERPASS_URL, or pass an extract with {--osm}."),
        check=_check,
        check_page=_check_permanent,
        is_final=lambda reply: _reaches(reply, date),
    )
    reply = service.ask({"data": query(box, reading.network, date)})
    streets = read_overpass_json(reply, reading)
    if not _reaches(reply, date):
        warn(
            Note(
                "older_map",
                "The server's data ends before {date}. This is the map of {map_date}.",
                date=date,
                map_date=streets.date,
            )
        )
    elif date:
        streets = replace(streets, date=date)
    return streets.crop(box.holds(streets.paths.points))
