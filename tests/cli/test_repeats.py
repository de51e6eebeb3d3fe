"""An option that is given twice takes both values, or is refused."""

import pytest
import typer

from streetdiff.cli.commands import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_one_value_is_refused_a_second(cli, command):
    for option in COMMANDS[command].params:
        flags = [flag for flag in option.opts if flag.startswith("-")]
        if flags and not option.multiple and not option.is_flag:
            values = ["1"] * option.nargs
            run = cli(*command.split(), flags[0], *values, flags[-1], *values)
            assert run.code == 2 and "more than once" in run.err, flags


def test_both_spellings_count_and_a_value_is_not_an_option(cli):
    assert "Join the conditions" in cli("describe", "a.gpkg", "--where=a", "--where", "b").err
    assert "no file" in cli("describe", "a.gpkg", "--where", "--where", "--quiet", "--quiet").err


def test_a_setting_to_try_is_named_once(cli):
    run = cli("experiment", "tune", "--try", "layers=2", "--try", "layers=3")
    assert run.code == 2 and "twice" in run.err
