"""The manual's examples run, its links lead somewhere, and its lists are whole."""

import re
import shlex
from pathlib import Path

import pytest
import typer

import streetdiff as sd
from streetdiff.cli.commands import app
from streetdiff.report.figures.style import render

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
EXAMPLE = re.compile(r"^```(bash|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda page: page.stem
)
def test_examples(page, cli, surroundings, monkeypatch):
    surroundings.reset()
    monkeypatch.setattr(
        "streetdiff.report.page.render", lambda figure, suffix: render(figure, suffix, 30)
    )
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        else:
            run = cli(*shlex.split(code)[1:])
            assert run.code == 0 and run.out, run.err


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_option_and_public_name_is_documented():
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    names = {*sd.__all__, *sd.figures.__all__, *(flag for flag in flags if flag.startswith("--"))}
    assert {name for name in names if name not in manual} <= {"--clear", "Fitted", "Model"}
    assert all(hasattr(sd, name) for name in sd.__all__)
