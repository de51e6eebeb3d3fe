"""A message as the page shows it: beside a field, with the options that it names as controls."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

from streetdiff.errors import InputError, StreetdiffError, explained
from streetdiff.notes import Option, as_note

Json: TypeAlias = dict[str, Any]
Part: TypeAlias = str | Json  # text, or a control's `option` and suggested `value`

# The options that the page has a control for.
_CONTROLS = {
    *("network", "area", "size", "all_tiles", "tile_size", "boundary", "osm"),
    *("crs", "layer", "where", "direction_column", "plan_crs", "plan_where"),
    *("districts", "district_column", "by", "weight", "indicators", "dates", "own_ground", "to"),
}
# Remedies that are written for a shell, and the control that does the same.
_CONTROL_FOR_CODE = dict.fromkeys(("several_layers", "which_layers"), "layer")
_CONTROL_FOR_CODE |= dict.fromkeys(("label_twice", "bad_label"), "label")
_SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z])")


class ProblemError(Exception):
    """A refusal or a failure, ready for the page.

    Attributes:
        problem: The message's `code`, `values` and `parts`, and perhaps the `field` at fault.
        status: Of the HTTP response.
    """

    def __init__(self, problem: Json, status: int = 400) -> None:
        super().__init__(problem["parts"])
        self.problem, self.status = problem, status


def for_page(message: str) -> Json:
    """A note or other text, without advice that only a shell could follow."""
    note = as_note(message).to_json()
    return {"code": note["code"], "values": note["values"], "parts": list(_parts_of(note))}


def problem_of(error: StreetdiffError | OSError | MemoryError) -> Json:
    """As `for_page`, for an error."""
    return for_page(explained(error))


@contextmanager
def about_field(field: str) -> Iterator[None]:
    """Place any refusal inside beside this field of the form."""
    try:
        yield
    except InputError as error:
        raise ProblemError(problem_of(error) | {"field": field}) from None


def _parts_of(note: Mapping[str, Any]) -> Iterator[Part]:
    for part in _flat(note["statement"]):
        if isinstance(part, str) or part["option"] in _CONTROLS:
            yield part
        else:
            yield Option(part["option"], part["value"]).worded("page")
    if note["remedy"] and note["code"] in _CONTROL_FOR_CODE:
        yield from (" ", {"option": _CONTROL_FOR_CODE[note["code"]], "value": ""})
        return
    for sentence in _sentences(_flat(note["remedy"])):
        if all(isinstance(part, str) or part["option"] in _CONTROLS for part in sentence):
            yield from (" ", *sentence)


def _flat(parts: Iterable[Any]) -> Iterator[Part]:
    for part in parts:
        is_note = not isinstance(part, str) and "statement" in part
        yield from _parts_of(part) if is_note else [part]


def _sentences(parts: Iterable[Part]) -> list[list[Part]]:
    sentences: list[list[Part]] = [[]]
    for part in parts:
        first, *others = _SENTENCE_END.split(part) if isinstance(part, str) else [part]
        sentences[-1].append(first)
        sentences += [[other] for other in others]
    return list(filter(None, sentences))
