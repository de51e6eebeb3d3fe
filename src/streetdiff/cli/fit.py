"""The command `fit`."""

from functools import partial
from typing import Annotated, Any

import typer

import streetdiff as sd
from streetdiff.cli.options import DRAWING, JOBS, OUTPUT, STREETS, with_options


@with_options(OUTPUT, DRAWING, STREETS, JOBS)
def fit(
    plans: Annotated[
        list[str],
        typer.Argument(
            metavar="PLAN...",
            help="A file of proposed streets, as [LABEL=]FILE[:LAYER].",
            show_default=False,
        ),
    ],
    city: Annotated[
        str,
        typer.Option(
            "--in",
            metavar="CITY",
            help="A place name, lat,lon, a file, sample:NAME or atlas:NAME.",
            show_default=False,
        ),
    ],
    plan_crs: Annotated[
        str | None,
        typer.Option(metavar="CRS", help="The plans' true coordinate system, as for a DXF file."),
    ] = None,
    plan_where: Annotated[
        str | None, typer.Option(metavar="SQL", help="Keep the plans' rows that match.")
    ] = None,
    **options: Any,
) -> None:
    """How unusual a proposed layout is in its place, and what it does to connections."""
    from streetdiff.cli.running import run_job

    run_job("fit", partial(sd.fit, plans, city, plan_crs=plan_crs, plan_where=plan_where), options)
