"""Bars, notes and Ctrl-C."""

import signal
from contextlib import suppress

import pytest

import streetdiff as sd
from streetdiff.notes import Note, warn

HIDE_CURSOR, SHOW_CURSOR, ERASE_LINE = "\x1b[?25l", "\x1b[?25h", "\x1b[2K"


@pytest.fixture
def describe_as(cli, monkeypatch):
    """Runs `describe` on a terminal, with a function of its `Progress` in place of the study."""
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)

    def run(study, *options):
        monkeypatch.setattr("streetdiff.api.describe", lambda _, progress, **__: study(progress))
        return cli("describe", "Porto", *options)

    yield run
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler


def failing(progress):
    progress.show("Reading [a]", 1, 3)
    warn(Note("small", "It is small.", "Use {--size:30}."))
    raise sd.InputError.of("large", "It is large.", "Use {--tile-size:500}.")


def test_an_error_erases_the_bars_and_names_options_as_flags(describe_as):
    run = describe_as(failing)
    drawn, _, after = run.err.partition(SHOW_CURSOR)
    assert "Reading [a]" in drawn and "Note: It is small. Use --size 30." in drawn
    assert ERASE_LINE in after and "Error: It is large. Use --tile-size 500." in after


def test_quiet_keeps_warnings_and_draws_no_bar(describe_as):
    run = describe_as(failing, "--quiet")
    assert "It is small" in run.err and HIDE_CURSOR not in run.err


def test_ctrl_c_cancels_at_once_and_erases_the_bars(describe_as):
    def study(progress):
        progress.show("Reading", 1, 3)
        signal.raise_signal(signal.SIGINT)
        pytest.fail("The study went on")

    run = describe_as(study)
    assert run.code == 130 and ERASE_LINE in run.err.partition(SHOW_CURSOR)[2]


def test_ctrl_c_counts_even_if_a_library_turns_it_into_another_error(describe_as):
    def study(progress):
        with suppress(sd.Cancelled):
            signal.raise_signal(signal.SIGINT)
        raise ImportError

    assert describe_as(study).code == 130
