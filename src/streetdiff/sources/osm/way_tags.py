"""The tags of some ways, looked up by key, however they were read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from streetdiff.arrays import Array

_ESCAPE = re.compile(r"%([0-9a-f]+)%")
_NEEDS_ESCAPE = re.compile(r"[^!-$&-+\--<>?A-~\xa1-\xac\xae-\u05ff]")


class WayTags(Protocol):
    """A table with a row per way, and a column for every key."""

    def __call__(self, key: str) -> pd.Series:
        """One tag of every way, as text, empty where it is absent."""

    def keys(self) -> list[str]:
        """The keys that occur, the commonest first."""


class OplTags:
    """Tags as osmium prints them: `Thighway=primary,name=High%20%Street` for each way."""

    def __init__(self, tags: pa.Array | Array) -> None:
        tags = tags if isinstance(tags, pa.Array) else pa.array(tags, pa.string())
        listed = pc.split_pattern(pc.utf8_slice_codeunits(tags, 1), ",")
        self._ways, self._way = len(tags), pc.list_parent_indices(listed).to_numpy()
        self._tags = listed.flatten()

    def __call__(self, key: str) -> pd.Series:
        start = _NEEDS_ESCAPE.sub(_escaped, key) + "="
        has_key = pc.starts_with(self._tags, start)
        values = pc.utf8_slice_codeunits(self._tags.filter(has_key), len(start)).dictionary_encode()
        texts = pa.array([*map(_unescaped, values.dictionary.to_pylist()), ""], pa.string())
        row = np.full(self._ways, len(texts) - 1)
        row[self._way[has_key.to_numpy(zero_copy_only=False)]] = values.indices.to_numpy()
        return texts.take(row).to_pandas()

    def keys(self) -> list[str]:
        keys = pc.list_element(pc.split_pattern(self._tags, "="), 0).to_pandas()
        return [_unescaped(key) for key in keys.value_counts().index if key]


def _escaped(letter: re.Match[str]) -> str:
    code = ord(letter[0])
    return f"%{code:02x}%" if code < 256 else f"%{code:04x}%"


def _unescaped(text: str) -> str:
    text = _ESCAPE.sub(lambda code: chr(min(int(code[1], 16), 0x10FFFF)), text)
    return _encodable(text)


def _encodable(text: str) -> str:
    """Half of a surrogate pair, which a damaged name may hold, cannot be stored."""
    return text if text.isascii() else text.encode(errors="replace").decode()


class MappedTags:
    """Tags as a mapping for each way, as in JSON."""

    def __init__(self, tags: Sequence[Mapping[str, Any]] | Array) -> None:
        self._tags = list(tags)

    def __call__(self, key: str) -> pd.Series:
        cells = [tags.get(key) for tags in self._tags]
        return pd.Series(["" if c is None else _encodable(str(c)) for c in cells], dtype=str)

    def keys(self) -> list[str]:
        counts = Counter(key for tags in self._tags for key in tags)
        return [key for key, _ in counts.most_common()]
