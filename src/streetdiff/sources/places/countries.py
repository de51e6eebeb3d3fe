"""Countries by their codes, and by their names in any language."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from streetdiff.sources.places.spelling import squeeze

COUNTRIES_FILE = Path(__file__).with_name("tables") / "countries.tsv"
ISO_NAMES_FILE = COUNTRIES_FILE.with_name("iso_names.parquet")  # by scripts/place_tables.py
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


def iso_names(kind: str) -> list[tuple[str, str]]:
    """Pairs of an ISO 3166 code and a name for it.

    The kinds are "country", "country_translated", "region" and "region_local".
    """
    with pq.ParquetFile(ISO_NAMES_FILE) as file:
        table = file.read()
    table = table.filter(pc.equal(table["kind"], kind))
    return list(zip(table["code"].to_pylist(), table["name"].to_pylist(), strict=True))


@cache
def by_english_name() -> dict[str, set[str]]:
    """Country codes by squeezed code or English name."""
    index = defaultdict(set)
    for code, name in iso_names("country"):
        index[squeeze(name)].add(code)
    for code, country in _countries().items():
        everyday = _EVERYDAY_NAMES.get(code, code).split(",")
        for name in (code, country["iso3"], country["name"], *everyday):
            index[squeeze(name)].add(code)
    return dict(index)


@cache
def by_translated_name() -> dict[str, set[str]]:
    """Country codes by squeezed name, in every language that Debian's iso-codes has."""
    index = defaultdict(set)
    for code, name in iso_names("country_translated"):
        index[squeeze(name)].add(code)
    return dict(index)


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
