"""A message names an option as data, so that each reader sees it as they would write it."""

import ast
import re
from pathlib import Path

import pandas as pd
import pytest

import streetdiff as sd
from streetdiff.notes import Option

BARE_FLAG = re.compile(r"(?<![\w{-])--[a-z]")


@pytest.mark.parametrize("package", ["sources", "geometry", "network"])
def test_no_text_holds_a_bare_flag(package):
    bare = []
    for path in (Path(sd.__file__).parent / package).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (n for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
        bare += [f"{path.name}:{n.lineno}" for n in texts if BARE_FLAG.search(str(n.value))]
    assert not bare


def test_an_option_survives_in_the_refusal_of_a_row_and_a_files_name_stays_text(tmp_path):
    (path := tmp_path / "{a} --size.csv").write_text("name,height\nAns,3\n")
    with pytest.raises(sd.InputError) as refusal:
        sd.describe(pd.DataFrame({"name": ["Ans"], "file": [str(path)]}))
    assert refusal.value.note.options == [Option("cities")] and path.name in str(refusal.value)
