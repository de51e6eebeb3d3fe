"""The commands. Each imports the library only when it runs, so that --help answers at once."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import typer

import streetdiff as sd
from streetdiff.cli import atlas, fit, resemble
from streetdiff.cli.options import (
    DRAWING,
    JOBS,
    MODELS,
    OUTPUT,
    REGIONS,
    STREETS,
    TABLE,
    TESTS,
    with_options,
)
from streetdiff.cli.process import ready_to_work
from streetdiff.cli.repeats import OnceEach
from streetdiff.errors import InputError, check_choice
from streetdiff.keywords import ExperimentName
from streetdiff.settings import EXPERIMENTS

app = typer.Typer(
    cls=OnceEach,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_CITY = (
    "A place name, lat,lon, a file, sample:NAME or atlas:NAME, with an optional LABEL= in front."
)
City = Annotated[str, typer.Argument(metavar="CITY", help=_CITY, show_default=False)]
Cities = Annotated[
    list[str] | None, typer.Argument(metavar="CITY...", help=_CITY, show_default=False)
]
DistrictColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column with the districts' names.")
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"streetdiff {sd.__version__}")
        raise typer.Exit


@app.callback()
def streetdiff(
    version: Annotated[
        bool,
        typer.Option("--version", metavar="", callback=_print_version, help="Show the version."),
    ] = False,
) -> None:
    """How different cities' street networks are, how sure that is, and where and why."""


def _run(name: str, job: Any, options: dict[str, Any], named: list[str] | None = None) -> None:
    from streetdiff.cli.running import cities_of, run_job

    if "cities" in options:
        job = partial(job, cities_of(named, options))
    run_job(name, job, options)


@app.command()
@with_options(OUTPUT, MODELS, JOBS, TESTS)
def demo(**options: Any) -> None:
    """Compare the seven bundled cities. No network is needed."""
    from streetdiff.sources.samples import SAMPLES

    _run("demo", partial(sd.compare, [f"sample:{label}" for label in SAMPLES]), options)


@app.command()
@with_options(OUTPUT, TABLE, REGIONS, STREETS, MODELS, JOBS, TESTS)
def compare(named: Cities = None, **options: Any) -> None:
    """The rate of every pair of cities, with a report on where and why they differ."""
    _run("compare", sd.compare, options, named)


@app.command()
@with_options(OUTPUT, TABLE, STREETS, JOBS)
def describe(named: Cities = None, **options: Any) -> None:
    """Classic indicators for each city and tile, and a picture. No classifier."""
    _run("describe", sd.describe, options, named)


@app.command()
@with_options(OUTPUT, STREETS, MODELS, JOBS, TESTS)
def within(
    city: City,
    districts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Polygons, also as FILE:LAYER. Default: five sectors."),
    ] = None,
    district_column: DistrictColumn = None,
    **options: Any,
) -> None:
    """Each district against its city and against the others, and the most unusual places."""
    _run(
        "within",
        partial(sd.within, city, districts=districts, district_column=district_column),
        options,
    )


@app.command()
@with_options(OUTPUT, TABLE, DRAWING, STREETS, MODELS, JOBS)
def similar(
    city: City,
    among: Annotated[
        list[str] | None,
        typer.Option(metavar="CITY...", help="The candidates. Default: the atlas."),
    ] = None,
    country: Annotated[
        str | None,
        typer.Option(
            metavar="CC",
            help="Only this country in the atlas. With --among, --osm or "
            "--min-population, add its cities to the candidates instead.",
        ),
    ] = None,
    min_population: Annotated[
        int | None, typer.Option(metavar="N", help="Of those cities. Default: 100,000.")
    ] = None,
    own_ground: Annotated[
        bool,
        typer.Option(
            "--own-ground", metavar="", help="Also rank entries on the city's own ground."
        ),
    ] = False,
    districts: Annotated[
        str | None,
        typer.Option(
            metavar="[FILE]", help="Also rank neighbourhoods elsewhere, for each polygon or sector."
        ),
    ] = None,
    district_column: DistrictColumn = None,
    **options: Any,
) -> None:
    """The cities most like one city, in the atlas or among yours, and each tile's closest tiles."""
    options |= {"country": country, "min_population": min_population, "own_ground": own_ground}
    options |= {"districts": districts, "district_column": district_column}
    _run("similar", partial(sd.similar, city), options, among)


@app.command()
@with_options(OUTPUT, STREETS, MODELS, JOBS)
def change(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help=_CITY)],
    after: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LATER]...", help="The same city later, in order."),
    ] = None,
    dates: Annotated[
        list[str] | None,
        typer.Option(metavar="FIRST SECOND...", help="Download one place at two dates or more."),
    ] = None,
    **options: Any,
) -> None:
    """A map of what changed in one city, between files or dates."""
    _run("change", partial(sd.change, before, *(after or ()), dates=dates or None), options)


@app.command()
@with_options(OUTPUT, TABLE, STREETS, MODELS, JOBS)
def experiment(
    name: Annotated[str, typer.Argument(metavar="|".join(EXPERIMENTS))],
    named: Cities = None,
    search: Annotated[
        list[str] | None,
        typer.Option(
            "--try", metavar="SETTING=A,B", help="For tune: try every combination. Repeatable."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Rerun one of the paper's experiments. `replication` needs no cities and no network."""
    _run(
        name if name == "replication" else "experiment",
        partial(
            sd.experiment,
            cast(ExperimentName, name),
            search=_settings_to_try(search or []),
        ),
        options,
        named,
    )


def _settings_to_try(texts: list[str]) -> dict[str, list[float]]:
    settings = dict(map(_values_to_try, texts))
    if len(settings) < len(texts):
        raise InputError("--try names a setting twice. List its values once, as in layers=2,3,4.")
    return settings


def _values_to_try(text: str) -> tuple[str, list[float]]:
    name, _, values = text.replace("learning-rate", "learning_rate").partition("=")
    try:
        return name, [(float if name == "learning_rate" else int)(v) for v in values.split(",")]
    except ValueError:
        raise InputError(f"Cannot read --try {text}. Write it as --try layers=2,3,4.") from None


@app.command()
@with_options({name: OUTPUT[name] for name in ("output", "quiet")}, TESTS)
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder.")],
    pair: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Add this pair to the page and the figures."),
    ] = None,
    brief: Annotated[
        bool,
        typer.Option(
            "--brief", metavar="", help="Write only brief.html: one or two pages for print."
        ),
    ] = False,
    **options: Any,
) -> None:
    """Draw a saved result again, in place or into -o. No training and no source files."""
    from streetdiff.cli.running import save_and_print
    from streetdiff.cli.terminal import Terminal
    from streetdiff.notes import log

    with ready_to_work(1 if brief else None):
        terminal, result = Terminal(bool(options["quiet"])), sd.open_result(folder)
        if pair:
            result = result.with_pair(*pair)
        if options["indicators"] or options["group"]:
            result = sd.relate(result, options["indicators"], group=options["group"] or ())
        if brief:
            path = result.save_brief((options["output"] or folder) / "brief.html")
            log.info(f"Open {path}, and print it.")
        else:
            save_and_print(result, options["output"] or folder, terminal, report=True)


app.command()(fit.fit)
app.command()(resemble.resemble)
app.command()(atlas.atlas)
app.command(atlas.BUILD)(atlas.build)


@app.command()
def contrast(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder.")],
    pair: Annotated[
        list[str] | None, typer.Option(metavar="A B", help="A pair of labels. Give it twice.")
    ] = None,
    group: Annotated[
        tuple[str, str, str] | None,
        typer.Option(metavar="COLUMN G1 G2", help="Two groups, by a column of your tables."),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(metavar="rate|distance", help="Default: the rate, if the result has rates."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose rates. Default: the main model's.")
    ] = None,
) -> None:
    """Does one pair differ more than another? Is one group more alike inside than another?"""
    if (group is None) == (not pair) or (pair and len(pair) != 4):
        raise InputError("Give either --pair A B --pair C D, or --group COLUMN G1 G2.")
    from streetdiff.results.result import open_result

    with ready_to_work():
        result, chosen = open_result(folder), cast(Literal["rate", "distance"] | None, measure)
        if group:
            print(result.contrast(group[1], group[2], group=group[0], measure=chosen, model=model))
        else:
            a, b, c, d = (label.strip() for label in pair or ())
            print(result.contrast((a, b), (c, d), measure=chosen, model=model))


@app.command()
def cache(
    action: Annotated[str, typer.Argument(metavar="show|clear")] = "show",
) -> None:
    """Show or clear the cache of downloads, prepared cities, features and fits."""
    from streetdiff import cache as store

    check_choice("action", action, ("show", "clear"))
    if action == "clear":
        store.clear()
    print(store.cache_folder())
    for kind, (entries, size) in store.usage().items():
        print(f"{kind:<12}{entries:>9,} entries{size / 1e6:>10,.1f} MB")
