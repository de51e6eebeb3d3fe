"""Write report.html and the figure files."""

import base64
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.colors import to_hex

from streetdiff.analysis.likeness import lengths_of, order_of
from streetdiff.arrays import Array
from streetdiff.cities.city import OUTLINE
from streetdiff.progress import Progress
from streetdiff.report import figures, wording
from streetdiff.report.explorer import explorer_data
from streetdiff.report.figures.indicators import rose_petals
from streetdiff.report.figures.style import RATE_COLOURS, render
from streetdiff.report.findings import findings
from streetdiff.report.ground import boxes_km
from streetdiff.report.kinds import kind_of, relations
from streetdiff.report.methods import methods
from streetdiff.report.selection import MOST_CITIES, page_pairs
from streetdiff.report.summary import summary_tables
from streetdiff.results.result import Result


@cache
def templates() -> jinja2.Environment:
    here = Path(__file__).parent
    loader = jinja2.FileSystemLoader([here / "templates", here / "assets"])
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = wording.number
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def write_report(result: Result, folder: Path, progress: Progress) -> None:
    (folder / "figures").mkdir()
    pictures: dict[str, list[dict[str, Any]]] = {}
    kind = kind_of(result)
    exhibits = [*kind.exhibits(result), *relations.exhibits(result)]
    for exhibit in progress.track(exhibits, len(exhibits), "Drawing"):
        figure = getattr(figures, exhibit.figure)(result, **exhibit.arguments)
        files = {suffix: render(figure, suffix) for suffix in ("png", "svg")}
        for suffix, content in files.items():
            (folder / "figures" / f"{exhibit.name}.{suffix}").write_bytes(content)
        source = f"data:image/svg+xml;base64,{base64.b64encode(files['svg']).decode()}"
        picture = {
            "source": source,
            "caption": exhibit.caption,
            "width": round(figure.get_figwidth() * 96),
        }
        pictures.setdefault(exhibit.section, []).append(picture)
    pairs = page_pairs(result)
    page = (
        templates()
        .get_template("report.html")
        .render(
            title=kind.title(result),
            findings=findings(result),
            record=result.record,
            has_distances="distance" in result.tables.get("rates", ()),
            tables=summary_tables(result),
            pictures=pictures,
            matrix=_matrix(result)
            if pairs and kind.has_matrix and 2 < len(result.labels) <= MOST_CITIES
            else None,
            pairs=[(f"{result.labels.index(a)}-{result.labels.index(b)}", a, b) for a, b in pairs],
            is_selection=len(result.labels) > MOST_CITIES,
            explorer=explorer_data(result, pairs) if pairs else None,
            cities=list(_city_cards(result)),
            indicators=wording.INDICATORS,
            methods=methods(result),
        )
    )
    (folder / "report.html").write_text(page, "utf-8")


def notebook_html(result: Result) -> str:
    """The findings and the head of each table, for a notebook."""
    tables = {title: table.head(45) for title, table in summary_tables(result).items()}
    template = templates().get_template("notebook.html")
    return template.render(findings=findings(result), record=result.record, tables=tables)


def _matrix(result: Result) -> dict[str, Any]:
    model = result.main_model
    matrix = result.matrix_of(model)
    order, rates = order_of(lengths_of(result.rates, result.labels)).tolist(), matrix.to_numpy()

    def cell(a: int, b: int) -> dict[str, Any] | None:
        shade = 2 * rates[a, b] - 1
        if a == b or np.isnan(shade):
            return None
        colour = to_hex(RATE_COLOURS(shade))
        return {
            "pair": f"{min(a, b)}-{max(a, b)}",
            "rate": rates[a, b],
            "colour": colour,
            "dark": shade > 0.55,
        }

    labels = [result.labels[city] for city in order]
    return {"model": model, "labels": labels, "rows": [[cell(a, b) for b in order] for a in order]}


def _city_cards(result: Result) -> Iterator[dict[str, Any]]:
    for row in result.cities.to_dict("records"):
        facts = result.record.sources[row["city"]]
        origin = np.array([row["lon"], row["lat"]])
        used, left_out = (
            boxes_km(result.rows_of(name, row["city"])[OUTLINE].to_numpy(float), origin)
            for name in ("tiles", "left_out")
        )
        every = np.vstack([used, left_out, [0, 0, 0.1, 0.1]])
        low, high = every[:, :2].min(axis=0), (every[:, :2] + every[:, 2:]).max(axis=0)
        petals = rose_petals(facts.bearings) * (1, -1)
        yield {
            "row": row,
            "facts": facts,
            "rose": "".join(
                "M0 0L{:.2f} {:.2f} {:.2f} {:.2f}Z".format(*petal[1:].ravel()) for petal in petals
            ),
            "view": f"{low[0]:.2f} {-high[1]:.2f} {high[0] - low[0]:.2f} {high[1] - low[1]:.2f}",
            "used": _squares_path(used),
            "left_out": _squares_path(left_out),
        }


def _squares_path(boxes: Array) -> str:
    return "".join(
        f"M{x:.2f} {-y:.2f}h{0.9 * w:.2f}v{-0.9 * h:.2f}h{-0.9 * w:.2f}z"
        for x, y, w, h in boxes.tolist()
    )
