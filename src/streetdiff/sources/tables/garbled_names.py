"""Refuse a table whose names may be garbled.

A file does not say which Windows code page it has, and Plzeň in one is Plzeò in another.
"""

import re
from functools import cache

import pandas as pd

from streetdiff.errors import InputError
from streetdiff.sources.places import towns
from streetdiff.sources.tables import SAVE_AS_UTF8

_WORD = re.compile(r"[A-Za-z\x80-\uffff]+")
_UNITS_AND_QUOTES = re.compile(
    r"(?<=m)[²³]|(?<=\d)[°º]|(?<![^\W\d])[°€£«“‘–—](?![\x80-\uffff])|(?<=[a-zé])[»”…](?!\w)"
    r"|(?<=[A-Za-z])[’–—](?=[A-ZÉaeiouh]|s\b)"
)
# Letters that another code page has in the same place. The first pattern to occur decides.
_DOUBTFUL = (
    # Central European, and the scripts in which whole words are outside ASCII
    re.compile(
        r"(?i:[^a-záâäçéëíîóôöúüýßšž])|[^A-Za-z]{2}(?<!öß)(?<!üß)(?<!ää)|[a-z][^A-Za-zß-ÿšž]"
    ),
    re.compile("[Ýý]"),  # Turkish
    re.compile("[âçëîšž]"),  # Baltic, and old Macs
)


def check_spelling(table: pd.DataFrame, source: object) -> None:
    """Trust the doubtful letters of a non-Unicode table only where they spell a known town."""
    if table.attrs.get("is_unicode", True):
        return
    text = "\n".join([*table.columns, *table.to_numpy().flat])
    words = list(dict.fromkeys(_WORD.findall(_UNITS_AND_QUOTES.sub(" ", text))))
    for letters in _DOUBTFUL:
        if doubtful := [word for word in words if letters.search(word)]:
            if _town_words().isdisjoint(map(str.casefold, doubtful)):
                raise InputError(
                    f"{source} is not in UTF-8, so its letters are uncertain: one word reads as "
                    f"{doubtful[0]!r}. {SAVE_AS_UTF8}"
                )
            return


@cache
def _town_words() -> frozenset[str]:
    names = " ".join(towns.listed(towns.CITY)["name"].tolist())
    return frozenset(word.casefold() for word in _WORD.findall(names) if len(word) > 2)
