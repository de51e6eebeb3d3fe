"""The manual's examples run, its links lead somewhere, and it names no option that is gone."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from streetdiff.cli.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").rglob("*.md"))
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


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *PAGES], ids=lambda page: page.stem)
def test_links(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            plain = [re.sub(r"[^\w -]", "", heading.lower()) for heading in headings]
            assert anchor in [heading.replace(" ", "-") for heading in plain]


def test_the_manual_and_its_docstrings_name_only_options_that_exist():
    rules = (ROOT / "docs/reference/rules.md").read_text("utf-8")
    texts = [import_module(name).__doc__ for name in re.findall(r"^::: (.*)", rules, re.MULTILINE)]
    texts += [page.read_text("utf-8") for page in PAGES]
    named = set(re.findall(r"`(--\w[\w-]*)", "\n".join(texts)))
    options = [option for command in COMMANDS.values() for option in command.options]
    assert "--tile-size" in named
    assert named - {flag for option in options for flag in option.flags} == set()


def test_each_picture_is_shown_once():
    text = "".join(page.read_text("utf-8") for page in (ROOT / "README.md", *PAGES))
    shown = sorted(re.findall(r"pictures/([\w.-]+)\)", text))
    assert shown == sorted(path.name for path in (ROOT / "docs/pictures").iterdir())
