"""The manual's examples run, its links lead somewhere, and its lists are whole."""

import re
import shlex
from pathlib import Path

import pytest

import streetdiff as sd
from streetdiff.cli.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
EXAMPLE = re.compile(r"^```(bash|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda page: page.stem
)
def test_examples(page, cli, surroundings, coarse_figures):
    surroundings.reset()
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                run = cli(*shlex.split(line)[1:])
                assert run.code == 0 and (run.out or "--brief" in line), run.err


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            plain = [re.sub(r"[^\w -]", "", heading.lower()) for heading in headings]
            assert anchor in [heading.replace(" ", "-") for heading in plain]


def entries_in(text):
    """The names that head a row of a table, where a later cell says something about them.

    An entry such as `report DIR --pair A B` also stands for the flags that it shows in use.
    """
    names = set()
    for row in re.findall(r"^\|(.*)\|$", text, re.MULTILINE):
        head, *others = re.split(r"(?<!\\)\|", row)
        if any(re.search(r"\w", cell) for cell in others):
            names.update(re.findall(r"`(?:sd\.)?([\w-]+)[^`]*`", head))
            names.update(re.findall(r" (--[\w-]+)", head))
    return names


def entries_of(*pages):
    return entries_in("\n".join((ROOT / "docs" / page).read_text("utf-8") for page in pages))


def test_a_mention_is_no_entry():
    text = "Use `--size` to load.\n| `--tile-size M`, `load(city)` | See `--area` |\n| `--seed` | |"
    assert entries_in(text) == {"--tile-size", "load"}


def test_every_command_and_option_has_an_entry_and_no_entry_is_stale():
    options = [option for command in COMMANDS.values() for option in command.options]
    flags = {flag for option in options for flag in option.flags}
    entries = entries_of("app.md", "command-line.md", "guide.md", "report.md")
    assert {*(name.split()[0] for name in COMMANDS), *flags} - entries == set()
    assert {name for name in entries if name.startswith("-")} - flags == set()


def test_every_public_name_has_an_entry():
    assert all(hasattr(sd, name) for name in sd.__all__)
    missing = {*sd.__all__, *sd.figures.__all__} - entries_of("python-api.md")
    assert missing == set()
