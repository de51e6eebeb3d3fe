"""Each kind of result says and draws what is its own."""

import subprocess
import sys

import pytest
from pandas.api.types import infer_dtype
from results_of import result_of

from streetdiff.errors import InputError
from streetdiff.results.result import with_record, with_tables
from streetdiff.results.schema import OF_EVERY_RESULT, RATES
from streetdiff.studies.questions import QUESTIONS, findings, report_of, summary_tables, tables_of

pytestmark = pytest.mark.xdist_group("kinds")


DTYPES = {
    "text": {"string", "categorical"},
    "number": {"floating", "integer"},
    "whole": {"integer"},
    "flag": {"boolean"},
    "shape": {"bytes"},
}

TITLES = {
    "compare": "The streets of 4 cities",
    "describe": "The streets of A and B",
    "within": "The districts of A",
    "resemble": "Where A looks like B and C",
    "similar": "Cities with streets like those of A",
    "fit": "How Site would fit in A",
    "change": "Change from Old to New",
    "experiment": "Experiment: How many tiles does the model need?",
    "replication": "The paper's study, on 3 of its 30 cities",
}


def test_every_question_is_tried_here():
    assert {*TITLES, "relate"} == set(QUESTIONS)  # the result of compare is a related one


@pytest.mark.parametrize("question", TITLES)
def test_each_question_has_its_title_findings_and_summary(question):
    result = result_of(question)
    assert report_of(result).title(result) == TITLES[question]
    assert findings(result)[0].endswith(".") and summary_tables(result)


@pytest.mark.parametrize("question", TITLES)
def test_every_table_is_declared_with_the_types_that_it_has(question):
    result = result_of(question)
    own = (*OF_EVERY_RESULT, *tables_of(question), *tables_of("relate"))
    declared = {schema.name: schema for schema in own}
    assert result.tables.keys() <= declared.keys()
    for name, table in result.tables.items():
        for column, kind in declared[name].columns.items():
            values = table[column].dropna() if column in table else []
            assert not len(values) or infer_dtype(values) in DTYPES[kind], (name, column)


def test_a_column_that_no_schema_declares_is_refused():
    result = result_of("compare")
    with pytest.raises(TypeError, match="luck"):
        with_tables(result, {RATES: result.rates.assign(luck=1)})


def test_a_table_that_a_result_lacks_reads_as_empty_with_every_column():
    rates = RATES.of(result_of("describe"))
    assert rates.empty and list(rates.columns) == list(RATES.columns)


def test_an_unknown_kind_asks_for_an_upgrade():
    with pytest.raises(InputError, match=r"'forecast'.*Upgrade"):
        findings(with_record(result_of("describe"), command="forecast"))


def test_findings_and_tables_need_no_matplotlib():
    script = (
        "import sys, streetdiff.api, streetdiff.studies.questions;"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("name", ["rates", "matrix", "distances", "main_model", "likeness_matrix"])
def test_hasattr_says_whether_a_result_has_rates(name):
    assert hasattr(result_of("compare"), name) and not hasattr(result_of("describe"), name)
