"""What a result says, in plain words."""

from streetdiff.results.result import Result
from streetdiff.studies.questions import kind_of
from streetdiff.studies.relate import page


def findings(result: Result) -> list[str]:
    return [*kind_of(result).findings(result), *page.findings(result)]
