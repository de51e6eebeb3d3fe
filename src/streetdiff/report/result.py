"""The result as users hold it: it saves itself with its report, and shows itself in a notebook."""

import os
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import ParamSpec, Self

import pandas as pd

from streetdiff.analysis.explain import explain
from streetdiff.errors import InputError, check_choice
from streetdiff.progress import SILENT, Progress
from streetdiff.results import result as stored

P = ParamSpec("P")


class Result(stored.Result):
    def save(
        self, folder: str | os.PathLike[str], *, report: bool = True, progress: Progress = SILENT
    ) -> Path:
        """Write the result folder. It replaces an earlier result, but no other or edited file."""
        path, draw = Path(folder).expanduser(), None
        if report:
            from streetdiff.report.page import write_report  # Matplotlib is slow to import

            draw = partial(write_report, self, progress=progress)
        self.write(path, draw)
        return path

    def explain(self, city_a: str, city_b: str) -> pd.DataFrame:
        """The plain properties that tell two cities' held-out tiles apart, strongest first."""
        return explain(self, city_a, city_b)

    def with_pair(self, city_a: str, city_b: str) -> Self:
        """The same result, whose report opens on this pair and has a figure of it."""
        for label in (city_a, city_b):
            check_choice("city", label, self.labels)
        pair = sorted((city_a, city_b), key=self.labels.index)
        if self.scores(*pair).empty:
            raise InputError(
                f"The result has no rate for {city_a} and {city_b}. Choose another pair."
            )
        copy = self.with_tables()
        copy.run["pairs"] = [*(other for other in self.run.get("pairs", []) if other != pair), pair]
        return copy

    def _repr_html_(self) -> str:
        from streetdiff.report.findings import findings
        from streetdiff.report.page import templates
        from streetdiff.report.summary import summary_tables

        tables = {title: table.head(45) for title, table in summary_tables(self).items()}
        return (
            templates()
            .get_template("notebook.html")
            .render(findings=findings(self), run=self.run, tables=tables)
        )


def reportable(job: Callable[P, stored.Result]) -> Callable[P, Result]:
    """Studies know nothing of reports, so their results gain that here."""

    @wraps(job)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Result:
        try:
            return Result(**vars(job(*args, **kwargs)))
        except stored.IncompleteStudyError as error:
            error.result = Result(**vars(error.result))
            raise

    return wrapper
