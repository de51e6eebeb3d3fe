"""What a study tells its user, as data: a code, values and a remedy.

A note is worded last, for whoever reads it. The terminal names an option `--tile-size 500`, and
Python `tile_size=500`. A page has no options, so it leaves out the advice to set one.
"""

import logging
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from string import Formatter
from typing import Any, Literal, TypeAlias

Audience: TypeAlias = Literal["terminal", "python", "page"]

log = logging.getLogger("streetdiff")
_FLAG_OF = {"search": "--try"}  # `try` cannot be a keyword
_KEYWORD_OF = {flag: keyword for keyword, flag in _FLAG_OF.items()}


@dataclass(frozen=True)
class Option:
    """An option, by its keyword, and any value that a note suggests for it.

    The value is as it is typed in a terminal. One in capitals, such as FILE, stands for the user's.
    """

    name: str
    value: str = ""

    @property
    def flag(self) -> str:
        """Its name on the command line."""
        return _FLAG_OF.get(self.name, f"--{self.name.replace('_', '-')}")

    def worded(self, audience: Audience) -> str:
        """As that reader would write it."""
        if audience == "terminal":
            return f"{self.flag} {self.value}".rstrip()
        if audience == "page":
            return f"the setting “{self.name.replace('_', ' ')}” {self.value}".rstrip()
        if not self.value:
            return f"`{self.name}`"
        words = self.value.split()
        if all(word.isupper() and word.isalpha() for word in words):
            return f"{self.name}={'(' + ', '.join(words) + ')' if words[1:] else self.value}"
        is_literal = self.value.replace(".", "").isdecimal() or self.value[0] in "'\""
        return f"{self.name}={self.value}" if is_literal else f'{self.name}="{self.value}"'


Part: TypeAlias = "str | Option | Note"


class Note(str):
    """Something that a user must know. As text, it is what the terminal prints.

    Its statement and remedy are templates. `{count:,}` stands for a value, `{--area}` for an
    option, and `{--area:square}` for an option with a value. A value may be an `Option` or a note.
    Users' own text must only ever be a value.

    Attributes:
        code: Names the matter, whatever its wording. Empty for text that is only passed on.
        values: The plain values that it states, by name.
    """

    code: str
    values: Mapping[str, Any]
    _statement: tuple[Part, ...]
    _remedy: tuple[Part, ...]

    def __new__(cls, code: str, statement: str, remedy: str = "", /, **values: Any) -> "Note":
        plain = {name: _plain(value) for name, value in values.items()}
        return _of_parts(code, plain, _parts(statement, values), _parts(remedy, values))

    def __reduce__(self) -> tuple[Any, ...]:
        return _of_parts, (self.code, self.values, self._statement, self._remedy)

    def worded(self, audience: Audience) -> str:
        """The statement, and then the remedy if that reader can follow it."""
        return _worded(self._statement, self._remedy, audience)

    @property
    def options(self) -> list[Option]:
        """Those that it names, in order."""
        return list(_options_in([*self._statement, *self._remedy]))

    def with_remedy(self, remedy: str, **values: Any) -> "Note":
        """The same statement with another remedy."""
        return _of_parts(self.code, self.values, self._statement, _parts(remedy, values))

    def followed_by(self, more: str) -> "Note":
        """The same matter, with a further note or sentence after it."""
        return _of_parts(self.code, self.values, [self, *([" ", more] if more else [])], ())

    def renamed(self, keywords: Mapping[str, str]) -> "Note":
        """With other names for some options, where a command has its own for them."""

        def renamed(part: Part) -> Part:
            if isinstance(part, Option):
                return Option(keywords.get(part.name, part.name), part.value)
            return part.renamed(keywords) if isinstance(part, Note) else part

        statement, remedy = map(renamed, self._statement), map(renamed, self._remedy)
        return _of_parts(self.code, self.values, statement, remedy)

    def to_json(self) -> dict[str, Any]:
        """The note as plain values."""

        def plain(part: Part) -> Any:
            if isinstance(part, Option):
                return {"option": part.name, "value": part.value}
            return part.to_json() if isinstance(part, Note) else part

        return {
            "code": self.code,
            "values": dict(self.values),
            "statement": list(map(plain, self._statement)),
            "remedy": list(map(plain, self._remedy)),
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Note":
        """The note that `to_json` gave."""

        def part(plain: Any) -> Part:
            if isinstance(plain, str):
                return plain
            if "option" in plain:
                return Option(plain["option"], plain["value"])
            return cls.from_json(plain)

        statement, remedy = map(part, record["statement"]), map(part, record["remedy"])
        return _of_parts(record["code"], record["values"], statement, remedy)


def joined(parts: Iterable[Part], separator: str = " ", code: str = "") -> Note:
    """Several notes, options or texts as one note. Empty ones are passed over."""
    spaced = [piece for part in parts if part for piece in (separator, part)]
    return _of_parts(code, {}, spaced[1:], ())


def as_note(text: str) -> Note:
    """A note as it is, or other text word for word."""
    return text if isinstance(text, Note) else joined([text])


def about(label: str, note: Note) -> Note:
    """The note with the name of the city or the plan that it is about in front."""
    return _of_parts(note.code, note.values, [f"{label}: ", *note._statement], note._remedy)


def warn(note: Note, *, can_wait: bool = False) -> None:
    """Log a note as a warning, in Python's wording. The log record's `note` has it as data.

    One that `can_wait` is saved with a result, so the terminal keeps it for its summary.
    """
    log.warning(note.worded("python"), extra={"note": note, "can_wait": can_wait})


def inform(note: Note) -> None:
    """As `warn`, for what needs no attention."""
    log.info(note.worded("python"), extra={"note": note})


def _of_parts(
    code: str, values: Mapping[str, Any], statement: Iterable[Part], remedy: Iterable[Part]
) -> Note:
    statement, remedy = tuple(statement), tuple(remedy)
    note = str.__new__(Note, _worded(statement, remedy, "terminal"))
    note.code, note.values, note._statement, note._remedy = code, values, statement, remedy
    return note


def _parts(template: str, values: Mapping[str, Any]) -> Iterator[Part]:
    formatter = Formatter()
    for text, field, form, conversion in formatter.parse(template):
        if text:
            yield text
        if field is None:
            continue
        if field.startswith("--"):
            keyword = _KEYWORD_OF.get(field, field[2:].replace("-", "_"))
            yield Option(keyword, (form or "").format_map(values))
        elif isinstance(value := values[field], Note | Option):
            yield value
        else:
            yield format(formatter.convert_field(value, conversion), form or "")


def _worded(statement: Iterable[Part], remedy: Iterable[Part], audience: Audience) -> str:
    if audience == "page" and any(_options_in(remedy)):
        remedy = ()
    texts = (
        "".join(part.worded(audience) if isinstance(part, Note | Option) else part for part in half)
        for half in (statement, remedy)
    )
    text = " ".join(filter(None, texts))
    starts_with_option = any(isinstance(part, Option) for part in [*statement][:1])
    return text[0].upper() + text[1:] if audience == "page" and starts_with_option else text


def _options_in(parts: Iterable[Part]) -> Iterator[Option]:
    for part in parts:
        if isinstance(part, Option):
            yield part
        elif isinstance(part, Note):
            yield from part.options


def _plain(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    return value.name if isinstance(value, Option) else f"{value}"
