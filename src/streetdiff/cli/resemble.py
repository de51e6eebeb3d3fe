"""The command `resemble`."""

from functools import partial
from typing import Annotated, Any

import typer

import streetdiff as sd
from streetdiff.cli.options import DRAWING, JOBS, OUTPUT, REGIONS, STREETS, TABLE, with_options

_FOR_STREETS = {name: option for name, option in STREETS.items() if name != "tile_column"}


@with_options(OUTPUT, TABLE, REGIONS, DRAWING, _FOR_STREETS, JOBS)
def resemble(
    city: Annotated[str, typer.Argument(metavar="CITY", help="The city to map, as in compare.")],
    to: Annotated[
        list[str] | None, typer.Option(metavar="CITY...", help="The targets, taken together.")
    ] = None,
    grids: Annotated[
        int | None,
        typer.Option(metavar="N", help="Positions of the grid to average over. Default: 16."),
    ] = None,
    **options: Any,
) -> None:
    """A map of how much each part of one city looks like some other cities."""
    from streetdiff.cli.running import cities_of, run_job

    targets = cities_of(to, options)
    job = partial(sd.resemble, city, targets, grids=grids)
    run_job("resemble", job, options)
