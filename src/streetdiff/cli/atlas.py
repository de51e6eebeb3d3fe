"""The commands `atlas` and `atlas build`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import streetdiff as sd
from streetdiff.cli.options import JOBS, STREETS, TABLE, with_options
from streetdiff.cli.process import ready_to_work

BUILD = "atlas build"  # one command, whose two words `main` joins
_NOT_FOR_BUILDING = ("atlas", "attribute", "largest_component", "tile_column")
_SHOWN = {"key": "CITY", "title": "Entry", "country": "Country", "tiles": "Tiles", "date": "Mapped"}


@with_options({"atlas": STREETS["atlas"]})
def atlas(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="Part of a name, a country or a continent."),
    ] = None,
    **options: Any,
) -> None:
    """List or search the atlas. Each entry is a CITY, as atlas:NAME."""
    from streetdiff.cli.terminal import Terminal, print_tables

    Terminal()
    entries = sd.atlas(" ".join(text) if text else None, **options)
    table = entries.assign(key="atlas:" + entries["key"], date=entries["date"].fillna(""))
    print_tables({_count_of(entries): table[list(_SHOWN)].astype(str).rename(columns=_SHOWN)})
    print(f"\n{entries.attrs['credit']}")


@with_options(TABLE, {k: v for k, v in STREETS.items() if k not in _NOT_FOR_BUILDING}, JOBS)
def build(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Such as mine.atlas.")
    ],
    named: Annotated[
        list[str] | None, typer.Argument(metavar="CITY...", help="As in compare.")
    ] = None,
    figures_only: Annotated[
        bool, typer.Option("--figures-only", metavar="", help="Keep no streets, only figures.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Prepare the cities on this Dask cluster.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", metavar="", help="Show no progress.")] = False,
    **options: Any,
) -> None:
    """Build your own atlas. A run that is stopped resumes where it was."""
    from streetdiff.cli.running import cities_of
    from streetdiff.cli.terminal import Terminal

    cities = cities_of(named, options)
    del options["cities"]
    options |= {"figures_only": figures_only, "scheduler": scheduler}
    with ready_to_work(options["jobs"]):
        entries = sd.build_atlas(cities, output, progress=Terminal(quiet), **options)
    print(f"{_count_of(entries)}, saved in {output}. Use it with --atlas {output}.")


def _count_of(entries: Any) -> str:
    count, countries = len(entries), entries["country"].nunique()
    return (
        f"{count:,} {'entry' if count == 1 else 'entries'} "
        f"in {countries} {'country' if countries == 1 else 'countries'}"
    )
