"""Reduce the ways to write a name to one."""

import re
import unicodedata

_UNACCENTED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ACCENTS = re.compile("[\u0300-\u036f]")
_PUNCTUATION = re.compile(r"[\W_]+")
_KIND_OF_REGION = re.compile(
    r"\b(state|province|provincia|region|prefecture|county|co|department|departamento|governorate"
    r"|district|canton|kanton|estado|oblast|voivodeship|sheng|shi|f d)\b( (of|de|del|do|di)\b)?"
)
_SHORT_FORMS = [
    {"st", "saint", "sankt", "sint"},
    {"ste", "sainte"},
    {"ft", "fort"},
    {"mt", "mount"},
]


def fold(name: str) -> str:
    """A name without its accents, case and punctuation."""
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name.casefold()).translate(_UNACCENTED)
        name = _ACCENTS.sub("", letters)
    name = name.casefold()
    return name if name.isalnum() else _PUNCTUATION.sub(" ", name).strip()


def squeeze(name: str) -> str:
    """A folded name without spaces or a leading "the", so that "the U.S." equals "US"."""
    return fold(name).removeprefix("the ").replace(" ", "")


def without_kind(region_name: str) -> str:
    """A region's squeezed name without words such as "Province of"."""
    return squeeze(_KIND_OF_REGION.sub("", fold(region_name)))


def variants(folded_name: str) -> set[str]:
    """A town's name with "St", "Ft" and "Mt" both short and written out."""
    words = folded_name.split()
    return {folded_name} | {
        " ".join(form if word in forms else word for word in words)
        for forms in _SHORT_FORMS
        for form in forms
    }
