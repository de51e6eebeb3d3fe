"""The page, the brief for print, and the view in a notebook."""

import base64
import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import Markup

from streetdiff.notes import Note, joined
from streetdiff.report.blocks import Block, Exhibit, Page, Report, Section, Sentences
from streetdiff.report.cautions import cautions_among, could_matter
from streetdiff.report.methods import (
    citation,
    method_paragraphs,
    short_methods,
    sources_table,
)
from streetdiff.report.renderer import Renderer, macro, templates
from streetdiff.report.tables import Table
from streetdiff.report.terms import terms_of
from streetdiff.results.exports import credits_of
from streetdiff.results.result import Result

_PICTURES = Markup("<!--pictures-->")  # no label can look so, as labels are escaped

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("report.css", "charts.css", "maps.css")
_SCRIPTS = (
    *("data", "address", "words", "paint", "card", "map"),
    *("saving", "tables", "charts", "explorer", "main"),
)

_LEAST_SCREEN_PT, _LEAST_PAPER_PT, _PAPER_WIDTH_PT = 8.25, 7, 505  # 8.25 pt is 11 px


def report_html(result: Result, report: Report) -> str:
    """With a place for the exhibits, which `with_pictures` fills."""
    page = report.page(result)
    renderer = Renderer(result, terms_of(result) | dict(page.terms))
    opening = _opening(renderer, report, page, page.answer)
    renderer.has_stills = False
    sections = sorted(page.sections, key=lambda section: section.is_folded)
    rendered = [(section, renderer.explained(section.blocks)) for section in sections]
    if any(exhibit.caption for exhibit in report.exhibits(result)):
        rendered.append((Section("Figures for a paper", (), True), _PICTURES))
    sources = Section("Where the streets came from", [sources_table(result)], True)
    rendered.append((sources, renderer.explained(sources.blocks)))
    scripts = _scripts()
    return _render(
        "report",
        result,
        report,
        **opening,
        sections=[(section, html) for section, html in rendered if html.strip()],
        models=renderer.models if renderer.follows_model else [],
        methods=method_paragraphs(result, report),
        parcels=renderer.parcels.names,
        scripts=scripts,
        script_hashes=" ".join(f"'sha256-{_digest(script)}'" for script in scripts),
        styles=_asset("leaflet/leaflet.css", *_STYLES),
    )


def brief_html(result: Result, report: Report) -> str:
    """Every finding, and the picture of the answer, for A4. It has no script."""
    page = report.page(result)
    renderer = Renderer(result, terms_of(result) | dict(page.terms), is_brief=True)
    blocks = page.answer if page.brief is None else page.brief
    return _render(
        "brief",
        result,
        report,
        **_opening(renderer, report, page, blocks[:1]),
        rest=renderer.explained(blocks[1:]),
        methods=short_methods(result),
        is_memo=page.is_memo,
        styles=_asset(*_STYLES),
    )


def notebook_html(result: Result, findings: list[str], tables: Iterable[Table]) -> str:
    """The findings and the head of each table, for a notebook."""
    template = templates().get_template("notebook.html")
    return template.render(findings=findings, record=result.record, tables=tables)


def _render(template: str, result: Result, report: Report, **parts: Any) -> str:
    shared = {"title": report.title(result), "citation": citation(result)}
    shared["credits"] = " ".join(credits_of(result.record))
    page = templates().get_template(f"{template}.html")
    return page.render(**shared, date=result.record.created[:10], **parts)


def _opening(
    renderer: Renderer, report: Report, page: Page, answer: Sequence[Block]
) -> dict[str, Any]:
    """The answer in words and in pictures, the cautions, the findings, and the other notes."""
    said = cache(report.said_of)
    lead = renderer.for_each_model(lambda seen: macro("text", "lead", said(seen)[0], renderer))
    # The lead's terms follow the picture, which they would push off the first screen.
    pictures = [
        renderer.with_terms(lead + renderer.html(answer[0])),
        renderer.explained(answer[1:]),
    ]
    cautions, notes = _notes(renderer.result, page)
    findings = renderer.for_each_model(lambda seen: renderer.html(Sentences(said(seen)[1:])))
    return {
        "answer": Markup().join(pictures),
        "cautions": [note.worded("page") for note in cautions],
        "findings": renderer.with_terms(findings),
        "notes": [note.worded("page") for note in notes],
        "further_cautions": [note.worded("page") for note in notes if could_matter(note)],
    }


def _notes(result: Result, page: Page) -> tuple[list[Note], list[Note]]:
    record = result.record
    failures = [
        joined([f"Missing from this study: {name}.", why], code="missing")
        for name, why in record.failures.items()
    ]
    notes = [note for note in record.notes if note not in page.placed_notes]
    return cautions_among([*failures, *page.cautions, *notes])


def _asset(*names: str) -> Markup:
    return Markup("\n".join((_ASSETS / name).read_text("utf-8") for name in names))


@cache
def _scripts() -> list[Markup]:
    leaflet = Markup("/*\n") + _asset("leaflet/LICENSE") + Markup("*/\n")
    return [leaflet + _asset("leaflet/leaflet.js"), _asset(*(f"{name}.js" for name in _SCRIPTS))]


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def with_pictures(page: str, exhibits: Iterable[Exhibit], folder: Path) -> str:
    """Each is so large that its smallest text can be read. One too wide for A4 is not printed."""

    def picture(exhibit: Exhibit) -> str:
        svg = (folder / f"{exhibit.name}.svg").read_bytes()
        width_pt = float(re.findall(rb'<svg [^>]*?width="([\d.]+)pt', svg)[0])
        sizes = re.findall(rb"font(?:-size)?: (?:\w+ )*?([\d.]+)px", svg)
        smallest_pt = min(map(float, sizes), default=_LEAST_SCREEN_PT)
        screen_pt, paper_pt = (
            math.ceil(width_pt * max(least / smallest_pt, floor))
            for least, floor in ((_LEAST_SCREEN_PT, 1), (_LEAST_PAPER_PT, 0.95))
        )
        shown = {
            "name": exhibit.name,
            "caption": exhibit.caption,
            "source": f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
            "screen_pt": screen_pt,
            "paper_pt": paper_pt if paper_pt <= _PAPER_WIDTH_PT else None,
        }
        return str(macro("charts", "picture", shown))

    return page.replace(_PICTURES, "".join(picture(one) for one in exhibits if one.caption))
