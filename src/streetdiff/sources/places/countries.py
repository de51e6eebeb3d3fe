"""Countries by their codes, and by their names in any language."""

import csv
import gettext
from collections import defaultdict
from functools import cache
from pathlib import Path

import pycountry

from streetdiff.sources.places.spelling import squeeze

COUNTRIES_FILE = Path(__file__).with_name("tables") / "countries.tsv"
# Everyday names that ISO 3166 and GeoNames lack.
_EVERYDAY_NAMES = {
    "AE": "UAE, Emirates",
    "BA": "Bosnia",
    "CD": "DRC, DR Congo, RDC, Congo-Kinshasa, Congo",
    "CG": "Congo-Brazzaville, Congo",
    "CN": "PRC",
    "CZ": "Czech Republic",
    "GB": "UK, Great Britain, Britain",
    "IE": "Republic of Ireland, Éire",
    "KR": "Korea, Republic of Korea, Korea Rep., 한국",
    "MK": "Macedonia",
    "MM": "Burma",
    "MO": "Macau",
    "NL": "Holland",
    "PS": "Palestine",
    "RU": "Россия",
    "SA": "KSA",
    "SZ": "Swaziland",
    "TL": "East Timor",
    "TR": "Turkey",
    "US": "America, EEUU, EUA",
    "ZA": "RSA",
}
UK_NATIONS = {"england": "ENG", "scotland": "SCT", "wales": "WLS", "northernireland": "NIR"}


@cache
def _countries() -> dict[str, dict[str, str]]:
    lines = COUNTRIES_FILE.read_text(encoding="utf-8").splitlines()
    return {row["iso"]: row for row in csv.DictReader(lines, delimiter="\t")}


def _iso_names() -> list[tuple[str, str]]:
    return [
        (country.alpha_2, name)
        for country in pycountry.countries
        for field in ("name", "common_name", "official_name")
        if (name := dict(country).get(field))
    ]


@cache
def by_english_name() -> dict[str, set[str]]:
    """Country codes by squeezed code or English name."""
    index = defaultdict(set)
    for code, name in _iso_names():
        index[squeeze(name)].add(code)
    for code, country in _countries().items():
        everyday = _EVERYDAY_NAMES.get(code, code).split(",")
        for name in (code, country["iso3"], country["name"], *everyday):
            index[squeeze(name)].add(code)
    return dict(index)


@cache
def by_translated_name() -> dict[str, set[str]]:
    """Country codes by squeezed name, in every language that pycountry has."""
    index, names = defaultdict(set), _iso_names()
    for path in Path(pycountry.LOCALES_DIR).glob("*/LC_MESSAGES/iso3166-1.mo"):
        with path.open("rb") as file:
            translate = gettext.GNUTranslations(file).gettext
        for code, name in names:
            if (translated := translate(name)) != name:
                index[squeeze(translated)].add(code)
    return dict(index)


def languages_of(code: str) -> list[str]:
    """A country's main languages, as gettext names them."""
    languages = _countries().get(code, {}).get("languages", "")
    return [language.replace("-", "_") for language in languages.split(",")[:3] if language]


def country_code(text: str) -> str | None:
    """The two-letter code for a country's code or name in any language: "Deutschland" gives "DE".

    None if the text names no country, or several ("Congo").
    """
    key = squeeze(text)
    if key in UK_NATIONS:
        return "GB"
    codes = by_english_name().get(key) or by_translated_name().get(key, set())
    return next(iter(codes)) if key and len(codes) == 1 else None


def country_name(code: str) -> str:
    """The short English name for a two-letter code. An unknown code is returned as it is."""
    return _countries().get(code.upper(), {"name": code})["name"].removeprefix("The ")


def continent_of(code: str) -> str:
    """By a country's two-letter code. Empty if that is unknown."""
    return _countries().get(code, {}).get("continent", "")
