"""The commands. Each imports the library only when it runs, so that --help answers at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streetdiff as sd
from streetdiff.cli.options import (
    ATLAS,
    CITIES,
    CITY,
    CITY_FORMS,
    CLUSTER_BY,
    DISTRICT_COLUMN,
    DRAWING,
    EFFECTS,
    EQUITY,
    JOBS,
    MODELS,
    OUTPUT,
    QUIET,
    REGIONS,
    RESULT,
    STREETS,
    TABLE,
    TESTS,
    without,
)
from streetdiff.cli.parsing import Command, Parameter, usage_error
from streetdiff.errors import InputError, check_choice
from streetdiff.notes import log
from streetdiff.settings import EXPERIMENTS

if TYPE_CHECKING:
    from streetdiff.cli.terminal import Terminal

COMMANDS: dict[str, Command] = {}

_STUDIES, _RESULTS, _DATA = "Studies", "Saved results", "Data"
_DAY = re.compile(r"\d{8}|\d+([-./ ])\w+\1\d+")
_ATLAS_COLUMNS = {
    "key": "CITY",
    "title": "Entry",
    "country": "Country",
    "tiles": "Tiles",
    "date": "Mapped",
}


def _command(
    section: str,
    arguments: Sequence[Parameter],
    options: Sequence[Parameter],
    jobs: Callable[[Mapping[str, Any]], int | None] = lambda values: values.get("jobs", 1),
) -> Callable[[Callable[..., None]], None]:
    """Declare a command. It has the function's name, and its docstring as a summary."""

    def declare(run: Callable[..., None]) -> None:
        name = run.__name__.replace("_", " ")
        COMMANDS[name] = Command(name, run.__doc__ or "", section, arguments, options, run, jobs)

    return declare


@_command(
    _STUDIES,
    [],
    [
        Parameter("port", "N", "Default: a free one.", int),
        Parameter("no_browser", "", "Only print the address."),
        Parameter("folder", "DIR", "Of results, plans and files. Default: ~/streetdiff-app.", Path),
    ],
)
def app(_: Terminal, port: int | None, no_browser: bool | None, folder: Path | None) -> None:
    """Ask in a browser, and draw plans on the map. It runs on this machine alone."""
    from streetdiff.app.launch import serve

    serve(folder or Path("~/streetdiff-app"), port or 0, opens_browser=not no_browser)


@_command(_STUDIES, [], [*OUTPUT, *MODELS, *JOBS, *TESTS])
def demo(terminal: Terminal, **options: Any) -> None:
    """Compare the seven bundled cities. No network is needed."""
    from streetdiff.cli.running import SAMPLE_CITIES, run_study

    run_study("demo", partial(sd.compare, SAMPLE_CITIES), options, terminal)


@_command(_STUDIES, [CITIES], [*OUTPUT, *TABLE, *REGIONS, *STREETS, *MODELS, *JOBS, *TESTS])
def compare(terminal: Terminal, named: list[str] | None, **options: Any) -> None:
    """The rate of every pair of cities, with a report on where and why they differ."""
    from streetdiff.cli.running import cities_of, run_study

    cities = cities_of(named, options["cities"])
    run_study("compare", partial(sd.compare, cities), options, terminal)


@_command(_STUDIES, [CITIES], [*OUTPUT, *TABLE, *STREETS, *JOBS])
def describe(terminal: Terminal, named: list[str] | None, **options: Any) -> None:
    """Classic indicators for each city and tile, and a picture. No classifier."""
    from streetdiff.cli.running import cities_of, run_study

    cities = cities_of(named, options["cities"])
    run_study("describe", partial(sd.describe, cities), options, terminal)


@_command(
    _STUDIES,
    [CITY],
    [
        Parameter(
            "districts", "FILE", "Polygons, also as FILE:LAYER. Default: five sectors.", Path
        ),
        DISTRICT_COLUMN,
        *EQUITY,
        *OUTPUT,
        *STREETS,
        *MODELS,
        *JOBS,
    ],
)
def within(terminal: Terminal, city: str, districts: Path | None, **options: Any) -> None:
    """Each district against its city and the others, and who gets which streets."""
    from streetdiff.cli.running import run_study

    run_study("within", partial(sd.within, city, districts=districts), options, terminal)


@_command(
    _STUDIES,
    [CITY],
    [
        Parameter(
            "among", "CITY", "The candidates. Default: the atlas.", nargs="+", is_repeatable=True
        ),
        Parameter(
            "country",
            "CC",
            "Only this country in the atlas. With --among, --osm or --min-population, add its "
            "cities to the candidates instead.",
        ),
        Parameter("min_population", "N", "Of those cities. Default: 100,000.", int),
        Parameter("own_ground", "", "Also rank entries on the city's own ground."),
        Parameter(
            "districts",
            "FILE",
            "Also rank neighbourhoods elsewhere, for each polygon or sector.",
            nargs="?",
            bare="sectors",
        ),
        DISTRICT_COLUMN,
        *OUTPUT,
        *TABLE,
        *DRAWING,
        *STREETS,
        *MODELS,
        *JOBS,
    ],
)
def similar(terminal: Terminal, city: str, among: list[str] | None, **options: Any) -> None:
    """The cities most like one city, in the atlas or among yours, and each tile's closest tiles."""
    from streetdiff.cli.running import cities_of, run_study

    options["own_ground"] = bool(options["own_ground"])
    candidates = cities_of(among, options["cities"])
    run_study("similar", partial(sd.similar, city, candidates), options, terminal)


@_command(
    _STUDIES,
    [CITY],
    [
        Parameter("to", "CITY", "The targets, taken together.", nargs="+", is_repeatable=True),
        Parameter("grids", "N", "Positions of the grid to average over. Default: 16.", int),
        *OUTPUT,
        *TABLE,
        *REGIONS,
        *DRAWING,
        *without(STREETS, "tile_column"),
        *JOBS,
    ],
)
def resemble(terminal: Terminal, city: str, to: list[str] | None, **options: Any) -> None:
    """A map of how much each part of one city looks like some other cities."""
    from streetdiff.cli.running import cities_of, run_study

    targets = cities_of(to, options["cities"])
    run_study("resemble", partial(sd.resemble, city, targets), options, terminal)


@_command(
    _STUDIES,
    [
        replace(
            CITIES,
            help=f"{CITY.help} Two or more, in order of time, or one with --dates.",
        )
    ],
    [
        Parameter(
            "dates",
            "DAY",
            "Download one place at two dates or more.",
            nargs="+",
            is_repeatable=True,
        ),
        *OUTPUT,
        *STREETS,
        *MODELS,
        *JOBS,
    ],
)
def change(
    terminal: Terminal, named: list[str] | None, dates: list[str] | None, **options: Any
) -> None:
    """A map of what changed in one city, between files or dates."""
    from streetdiff.cli.running import run_study

    if dates:
        named, dates = _places_and_days(named or [], dates)
    if not named:
        raise usage_error(COMMANDS["change"], "CITY is missing.")
    run_study("change", partial(sd.change, *named, dates=dates), options, terminal)


def _places_and_days(named: list[str], dates: list[str]) -> tuple[list[str], list[str]]:
    """--dates takes every word that follows it, and the place may be one of them."""
    places = [word for word in named if not _DAY.fullmatch(word)]
    places = places or [word for word in dates[2:] if not _DAY.fullmatch(word)]
    return places, [word for word in (*dates, *named) if word not in places]


@_command(
    _STUDIES,
    [
        Parameter(
            "plans",
            "PLAN",
            "A file of proposed streets, as [LABEL=]FILE[:LAYER].",
            nargs="+",
            is_required=True,
        )
    ],
    [
        Parameter("in", "CITY", f"{CITY_FORMS}.", is_required=True),
        Parameter("plan_crs", "CRS", "The plans' true coordinate system, as for a DXF file."),
        Parameter("plan_where", "SQL", "Keep the plans' rows that match."),
        Parameter("limits", "FILE", "A town's own limits for the scorecard, as TOML."),
        *OUTPUT,
        *DRAWING,
        *STREETS,
        *JOBS,
    ],
)
def fit(terminal: Terminal, plans: list[str], **options: Any) -> None:
    """Which proposed layout connects better, what would help, and how it fits its place."""
    from streetdiff.cli.running import run_study

    city = options.pop("in")
    run_study("fit", partial(sd.fit, plans, city), options, terminal)


@_command(
    _STUDIES,
    [Parameter("name", "NAME", f"{', '.join(EXPERIMENTS)}.", is_required=True), CITIES],
    [
        Parameter("search", "SETTING=A,B", "For tune: try every combination.", is_repeatable=True),
        *OUTPUT,
        *TABLE,
        *STREETS,
        *MODELS,
        *JOBS,
        *EFFECTS,
    ],
)
def experiment(
    terminal: Terminal, name: Any, named: list[str] | None, search: list[str] | None, **options: Any
) -> None:
    """Rerun one of the paper's experiments. `replication` needs no cities and no network."""
    from streetdiff.cli.running import cities_of, run_study

    cities = cities_of(named, options["cities"])
    study = partial(sd.experiment, name, cities, search=_settings_to_try(search or []))
    run_study(name if name == "replication" else "experiment", study, options, terminal)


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


@_command(
    _RESULTS,
    [RESULT],
    [
        Parameter("pair", "A B", "Add this pair to the page and the figures.", nargs=2),
        Parameter("brief", "", "Write only brief.html: one or two pages for print."),
        Parameter("output", "DIR", "Write here. Default: in place.", Path, short_flag="-o"),
        QUIET,
        *TESTS,
        *without(EQUITY, "indicators", "group"),
    ],
    jobs=lambda values: 1 if values["brief"] else None,
)
def report(terminal: Terminal, folder: Path, **options: Any) -> None:
    """Draw a saved result again, in place or into -o. No training and no source files."""
    from streetdiff.cli.running import save_and_print

    result, output = sd.open_result(folder), options["output"] or folder
    if options["pair"]:
        result = result.with_pair(*options["pair"])
    if tests := {one.name: options[one.name] for one in (*TESTS, *EQUITY) if options[one.name]}:
        result = sd.relate(result, **tests)
    if options["brief"]:
        log.info(f"Open {result.save_brief(output / 'brief.html')}, and print it.")
    else:
        save_and_print(result, output, terminal, report=True)


@_command(
    _RESULTS,
    [RESULT],
    [
        Parameter("pair", "A B", "A pair of labels. Give it twice.", nargs=2, is_repeatable=True),
        Parameter("group", "COLUMN G1 G2", "Two groups, by a column of your tables.", nargs=3),
        Parameter("measure", "rate|distance", "Default: the rate, if the result has rates."),
        Parameter("model", "NAME", "Whose rates. Default: the main model's."),
        CLUSTER_BY,
    ],
)
def contrast(
    _: Terminal, folder: Path, pair: list[str] | None, group: list[str] | None, **options: Any
) -> None:
    """Does one pair differ more than another? Is one group more alike inside than another?"""
    if group and not pair:
        column, first, second = group
        print(sd.open_result(folder).contrast(first, second, group=column, **options))
    elif pair and len(pair) == 4 and not group:
        a, b, c, d = (label.strip() for label in pair)
        print(sd.open_result(folder).contrast((a, b), (c, d), **options))
    else:
        raise InputError("Give either --pair A B --pair C D, or --group COLUMN G1 G2.")


@_command(
    _DATA,
    [Parameter("text", "TEXT", "Part of a name, a country or a continent.", nargs="+")],
    [ATLAS],
)
def atlas(_: Terminal, text: list[str] | None, **options: Any) -> None:
    """List or search the atlas. Each entry is a CITY, as atlas:NAME."""
    from streetdiff.cli.tables import aligned

    entries = sd.atlas(" ".join(text) if text else None, **options)
    table = entries.assign(key="atlas:" + entries["key"], date=entries["date"].fillna(""))
    shown = table[list(_ATLAS_COLUMNS)].astype(str).rename(columns=_ATLAS_COLUMNS)
    print("", _count_of(entries), *aligned(shown), "", entries.attrs["credit"], sep="\n")


@_command(
    _DATA,
    [CITIES],
    [
        Parameter("output", "FILE", "Such as mine.atlas.", Path, short_flag="-o", is_required=True),
        Parameter("figures_only", "", "Keep no streets, only figures."),
        Parameter("scheduler", "ADDRESS", "Prepare the cities on this Dask cluster."),
        QUIET,
        *TABLE,
        *without(STREETS, "atlas", "attribute", "largest_component", "tile_column"),
        *JOBS,
    ],
)
def atlas_build(terminal: Terminal, named: list[str] | None, output: Path, **options: Any) -> None:
    """Build your own atlas. A run that is stopped resumes where it was."""
    from streetdiff.cli.running import cities_of

    options["figures_only"] = bool(options["figures_only"])
    cities = cities_of(named, options.pop("cities"))
    entries = sd.build_atlas(cities, output, progress=terminal, **options)
    print(f"{_count_of(entries)}, saved in {output}. Use it with --atlas {output}.")


def _count_of(entries: Any) -> str:
    count, countries = len(entries), entries["country"].nunique()
    return (
        f"{count:,} {'entry' if count == 1 else 'entries'} "
        f"in {countries} {'country' if countries == 1 else 'countries'}"
    )


@_command(_DATA, [Parameter("action", "show|clear", "Default: show.")], [])
def cache(_: Terminal, action: str | None) -> None:
    """Show or clear the cache of downloads, prepared cities, features and fits."""
    from streetdiff import cache as store

    if action is not None:
        check_choice("action", action, ("show", "clear"))
    if action == "clear":
        store.clear()
    print(store.cache_folder())
    for kind, (entries, size) in store.usage().items():
        print(f"{kind:<12}{entries:>9,} entries{size / 1e6:>10,.1f} MB")
