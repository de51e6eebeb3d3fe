"""Recognise atlas:NAME. A study looks the name up, as sources may not import atlases."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

PREFIX = "atlas:"
PAPER_ENTRIES = f"{PREFIX}gawc30"  # names a table of cities, not one city
_ATLAS_NAME = re.compile(rf"(?:(?P<label>.*)=)?\s*{PREFIX}(?P<name>.*)", re.IGNORECASE)


@dataclass(frozen=True)
class AtlasName:
    """The source of a city that is an entry of an atlas."""

    name: str
    label: str | None = None  # None takes the entry's title


@dataclass(frozen=True)
class EntryGround:
    """The entry on whose ground a request asks for streets."""

    source: str  # as atlas:KEY
    date: str | None
    reading: Mapping[str, Any]  # the options that shaped it
    need: str  # what needs the streets, as the subject of a sentence


def atlas_name(city: object) -> AtlasName | None:
    """The entry that "atlas:NAME" or "LABEL=atlas:NAME" names. None for any other city."""
    match = _ATLAS_NAME.fullmatch(city.strip()) if isinstance(city, str) else None
    if match is None:
        return None
    return AtlasName(match["name"].strip(), (match["label"] or "").strip() or None)
