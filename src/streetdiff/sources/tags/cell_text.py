"""Cells of a table as text, and as the key-value maps that some files keep in one column."""

import ast
import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

LIST_SEPARATOR = "|"  # between the values of an edge that was merged from several ways
_HSTORE_PAIR = re.compile(r'"((?:[^"\\]|\\.)*)"\s*=>\s*"((?:[^"\\]|\\.)*)"')
_MISSING = ("nan", "NaN", "None", "NULL", "<NA>")


def as_text(column: pd.Series) -> pd.Series:
    """Each cell as text, empty where it is missing. A list, or its text, becomes `a|b`."""
    if column.dtype == object:
        column = column.map(flat_text, na_action="ignore")
    codes, distinct = pd.factorize(column)
    texts = [_tidy(str(cell).strip()) for cell in distinct.tolist()]
    return pd.Series(pd.array([*texts, ""], str).take(codes))


def by_word(text: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """What `convert` makes of a column, with the work done once for each different cell."""
    codes, words = pd.factorize(text, use_na_sentinel=False)
    return convert(pd.Series(words)).take(codes).set_axis(text.index)


def flat_text(cell: Any) -> str:
    """A cell as text, with a list as `a|b`."""
    is_list = isinstance(cell, list | tuple | set | np.ndarray)
    return LIST_SEPARATOR.join(map(str, cell)) if is_list else str(cell)


def _tidy(text: str) -> str:
    if text.startswith("[") and text.endswith("]"):
        listed = re.findall(r"""u?'([^']*)'|u?"([^"]*)"|([^\s,]+)""", text[1:-1])
        return LIST_SEPARATOR.join(map("".join, listed))
    return "" if text in _MISSING else text


def nested(cell: Any) -> Any:
    """A list or map, also where it was saved as JSON or as Python's text. Otherwise None."""
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(cell)
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
    return cell if isinstance(cell, list | dict) else None


def as_map(cell: Any) -> dict[str, Any]:
    """The pairs of a map, of JSON or of PostgreSQL's hstore. Other cells hold none."""
    if isinstance(cell, str) and cell.startswith('"'):
        pairs = _HSTORE_PAIR.findall(cell)
        if "\\" in cell:
            return {key: re.sub(r"\\(.)", r"\1", value) for key, value in pairs}
        return dict(pairs)
    content = nested(cell) or {}
    if isinstance(content, dict):
        return content
    items = (tuple(item.values()) if isinstance(item, dict) else item for item in content)
    return {str(item[0]): item[1] for item in items if _is_pair(item)}


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2
