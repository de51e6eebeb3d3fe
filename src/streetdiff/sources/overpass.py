"""Download a city's streets from Overpass, in one query."""

import os
from dataclasses import replace
from typing import Any

from streetdiff import limits
from streetdiff.earth import Box
from streetdiff.errors import InputError, ServiceError
from streetdiff.sources.filters import EXCLUSIONS
from streetdiff.sources.overpass_json import failure_of, read_overpass_json
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.service import Service, TransientError

_TIMEOUT_S = 180
_QUEUE_ALLOWANCE_S = 45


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


def _check(reply: Any) -> None:
    if not isinstance(reply, dict) or "elements" not in reply:
        raise ServiceError("the reply is not Overpass JSON")
    if failure := failure_of(reply):
        raise TransientError(failure.rstrip("."))


def check_download_size(box: Box) -> None:
    area_km2 = box.sides_km.prod()
    if area_km2 > limits.DOWNLOAD_AREA_KM2:
        raise InputError(
            f"The area is {area_km2:,.0f} km², and the limit for a download is "
            f"{limits.DOWNLOAD_AREA_KM2:,}. Choose a smaller one, or pass an extract with --osm."
        )


def download(box: Box, network: str, date: str | None) -> RawStreets:
    check_download_size(box)
    remedy = "Try later, set STREETDIFF_OVERPASS_URL, or pass an extract with --osm."
    service = Service(
        "Overpass", server(), "POST", _TIMEOUT_S + _QUEUE_ALLOWANCE_S, 0, remedy, _check
    )
    streets = read_overpass_json(service.ask({"data": query(box, network, date)}), network)
    return replace(streets.crop(box.holds(streets.paths.points)), date=date or streets.date)
