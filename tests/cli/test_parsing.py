"""What a typed command line means, and how a mistyped one is refused."""

import shlex
from pathlib import Path

import pytest

import streetdiff as sd
from streetdiff.cli.commands import COMMANDS
from streetdiff.cli.parsing import parse

POINT = "-33.9,18.4"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("compare A --seed 1 B --quiet C", {"named": ["A", "B", "C"], "seed": 1, "quiet": True}),
        (f"compare {POINT} A '-.5, 3'", {"named": [POINT, "A", "-.5, 3"]}),
        ("compare A --size=2.5 -oout", {"named": ["A"], "size": 2.5, "output": Path("out")}),
        ("compare --layer a --layer=b A", {"named": ["A"], "layer": ["a", "b"]}),
        ("compare --layer -x --where=--y", {"layer": ["-x"], "where": "--y"}),
        ("compare A --seed 1 -- -b.gpkg --seed", {"named": ["A", "-b.gpkg", "--seed"], "seed": 1}),
        ("compare --quiet --quiet", {"quiet": True}),
        (f"similar A --among B {POINT} --among C", {"city": "A", "among": ["B", POINT, "C"]}),
        ("similar --among B C -- A", {"city": "A", "among": ["B", "C"]}),
        ("similar --among=B A", {"city": "A", "among": ["B"]}),
        ("similar A --districts --seed 1", {"city": "A", "districts": "sectors", "seed": 1}),
        ("similar A --districts wards.gpkg", {"city": "A", "districts": "wards.gpkg"}),
        (f"similar --districts {POINT}", {"city": POINT, "districts": "sectors"}),
        (f"resemble A --to {POINT} B", {"city": "A", "to": [POINT, "B"]}),
        (f"fit a.dxf --in {POINT} b.dxf", {"plans": ["a.dxf", "b.dxf"], "in": POINT}),
        ("experiment tune --try a=1 A", {"name": "tune", "named": ["A"], "search": ["a=1"]}),
        (f"report --pair A {POINT} out", {"folder": Path("out"), "pair": ["A", POINT]}),
        ("contrast --pair A B --pair C D out", {"folder": Path("out"), "pair": [*"ABCD"]}),
        ("contrast out --group coast 1 0", {"folder": Path("out"), "group": ["coast", "1", "0"]}),
    ],
)
def test_what_a_line_means(line, expected):
    name, *words = shlex.split(line)
    values = parse(COMMANDS[name], words)
    assert {name: value for name, value in values.items() if value is not None} == expected


@pytest.mark.parametrize(
    "days", [["2015", "March 1, 2020"], ["31.01.2015", "2020-01-15", "1 March 2021"]]
)
@pytest.mark.parametrize(
    "line",
    [
        "{place} --dates {days}",
        "--dates {days} {place}",
        "--dates {days} --quiet {place}",
        "{place} {repeated}",
    ],
)
@pytest.mark.parametrize("place", ["Porto", POINT])
def test_dates_may_stand_before_the_place(cli, monkeypatch, line, days, place):
    def change(*places, dates, **_):
        raise sd.InputError(repr((places, dates)))

    monkeypatch.setattr("streetdiff.api.change", change)
    repeated = shlex.join(word for day in days for word in ("--dates", day))
    words = shlex.split(line.format(place=place, days=shlex.join(days), repeated=repeated))
    assert cli("change", *words).err == f"Error: {((place,), days)!r}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("comapre A B", "Unknown command comapre. Did you mean compare?"),
        ("--verison", "Unknown option --verison. Did you mean --version?"),
        ("within --sead=1", "Unknown option --sead. Did you mean --seed?"),
        ("compare A B --tile 500", "Did you mean --tile-size or --tile-column?"),
        ("similar A --among B -quiet", "Unknown option -quiet. Did you mean --quiet?"),
        ("compare A B --seed 1.5", "--seed must be a whole number, not '1.5'."),
        ("compare A B --size big", "--size must be a number, not 'big'."),
        ("compare A B --seed", "--seed: expected one argument"),
        ("within", "CITY is missing.\nUsage: streetdiff within CITY [options]"),
        ("within New York", "Unexpected argument 'York'."),
        ("change --dates 2015-01-01 2020-01-01", "CITY is missing."),
        ("fit a.dxf", "--in is missing."),
        ("atlas build A", "--output is missing."),
        ("contrast out --pair A B", "--pair A B --pair C D"),
        ("cache empty", "Choose from: show, clear."),
        ("describe a.gpkg --where=a --where b", "Join the conditions with AND."),
        ("experiment tune --try layers=2 --try layers=3", "twice"),
    ],
)
def test_mistakes_exit_2(cli, line, message):
    run = cli(*line.split())
    assert (run.code, run.out) == (2, "") and message in run.err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_of_one_value_is_refused_a_second(cli, name):
    for option in COMMANDS[name].options:
        if option.metavar and not option.is_repeatable:
            values = ["1" for _ in option.metavar.split()]
            run = cli(*name.split(), option.flags[0], *values, option.flags[-1], *values)
            assert run.code == 2 and "more than once" in run.err, option.flag


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_every_option_and_fits_the_window(cli, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    run = cli(*name.split(), "--mistyped", "-h")
    assert run.code == 0 and max(map(len, run.out.splitlines())) <= 80
    assert all(option.flag in run.out for option in COMMANDS[name].options)


def test_the_program_alone_lists_the_commands(cli):
    alone, asked = cli(), cli("--help")
    assert (alone.code, asked.code) == (2, 0) and alone.out == asked.out
    assert all(f"  {name}  " in asked.out for name in COMMANDS)
    assert cli("--version").out == f"streetdiff {sd.__version__}\n"
