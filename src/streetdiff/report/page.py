"""The page, the brief for print, and the view in a notebook."""

import base64
import hashlib
import math
import re
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from streetdiff.notes import as_note, joined
from streetdiff.report.blocks import Exhibit, Page, Report, Section, Sentences, Text
from streetdiff.report.methods import (
    citation,
    method_paragraphs,
    short_methods,
    sources_table,
)
from streetdiff.report.renderer import Renderer, macro, templates
from streetdiff.report.terms import terms_of
from streetdiff.report.wording import counted
from streetdiff.results.exports import credits_of
from streetdiff.results.result import Result

_PICTURES = Markup("<!--pictures-->")  # no label can look so, as labels are escaped

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("data", "address", "paint", "map", "saving", "tables", "charts", "explorer", "main")
_BRIEF_LETTERS = {"findings": 1500, "cautions": 600}  # so that a brief keeps to two pages

_LEAST_SCREEN_PT, _LEAST_PAPER_PT, _PAPER_WIDTH_PT = 8.25, 7, 505  # 8.25 pt is 11 px


def report_html(result: Result, report: Report) -> str:
    """With a place for the exhibits, which `with_pictures` fills."""
    page = report.page(result)
    renderer = Renderer(result, terms_of(result) | dict(page.terms))

    opening = cache(partial(_opening, report))

    def said(render: Any) -> Markup:
        html = renderer.for_each_model(render) if page.follows_model else render(result)
        return renderer.with_terms(html)

    parts = {
        "lead": said(lambda seen: macro("text", "lead", opening(seen)[0])),
        "answer": renderer.explained(page.answer),
        "cautions": renderer.explained(Text(text, True) for text in _cautions(result, page)),
        "findings": said(lambda seen: renderer.html(Sentences(opening(seen)[1]))),
    }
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
        **parts,
        sections=[(section, html) for section, html in rendered if html.strip()],
        has_findings=bool(opening(result)[1]),
        models=renderer.models if renderer.follows_model else [],
        methods=method_paragraphs(result, report),
        parcels=renderer.parcels.names,
        scripts=scripts,
        script_hashes=" ".join(f"'sha256-{_digest(script)}'" for script in scripts),
        styles=_asset("leaflet/leaflet.css", "report.css", "charts.css", "maps.css"),
    )


def brief_html(result: Result, report: Report) -> str:
    """One or two pages of A4, with no script."""
    page = report.page(result)
    renderer = Renderer(result, terms_of(result) | dict(page.terms), is_brief=True)
    lead, others = _opening(report, result)
    cautions = _first_of(_cautions(result, page), "cautions")
    blocks = page.answer if page.brief is None else page.brief
    return _render(
        "brief",
        result,
        report,
        lead=renderer.with_terms(macro("text", "lead", lead)),
        answer=renderer.explained(blocks[:1]),
        cautions=renderer.explained(Text(text, True) for text in cautions),
        findings=renderer.explained([Sentences(_first_of(others, "findings"))]),
        has_findings=bool(others),
        rest=renderer.explained(blocks[1:]),
        methods=short_methods(result),
        styles=_asset("report.css", "charts.css", "maps.css"),
    )


def notebook_html(result: Result, findings: list[str], tables: Mapping[str, pd.DataFrame]) -> str:
    """The findings and the head of each table, for a notebook."""
    heads = {title: table.head(45) for title, table in tables.items()}
    template = templates().get_template("notebook.html")
    return template.render(findings=findings, record=result.record, tables=heads)


def _render(template: str, result: Result, report: Report, **parts: Any) -> str:
    shared = {"title": report.title(result), "citation": citation(result)}
    shared["credits"] = " ".join(credits_of(result.record))
    page = templates().get_template(f"{template}.html")
    return page.render(**shared, date=result.record.created[:10], **parts)


def _opening(report: Report, result: Result) -> tuple[str, list[str]]:
    """The sentence that a page opens with, and the other findings."""
    lead = report.lead
    sentences = [*([lead(result)] if lead else []), *report.findings(result)]
    plain = dict.fromkeys(sentences)
    first, *others = [*filter(None, plain)] or [""]
    return first, [text for text in others if not first.startswith(text.removesuffix("."))]


def _cautions(result: Result, page: Page) -> list[str]:
    record = result.record
    failures = [
        joined([f"Missing from this study: {name}.", why]) for name, why in record.failures.items()
    ]
    notes = [note for note in record.notes if note not in page.placed_notes]
    texts = [*failures, *page.cautions, *notes]
    return list(dict.fromkeys(as_note(text).worded("page") for text in texts))


def _first_of(sentences: list[str], what: str) -> list[str]:
    """As many as the brief has room for, and then how many more there are."""
    letters = 0
    kept: list[str] = []
    for sentence in sentences:
        if (letters := letters + len(sentence)) > _BRIEF_LETTERS[what]:
            more = counted(len(sentences) - len(kept), f"further {what[:-1]}")
            return [*kept, f"The full report has {more}."]
        kept.append(sentence)
    return kept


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
