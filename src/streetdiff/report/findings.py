"""What a result says, in plain words."""

from streetdiff.report.kinds import kind_of, relations
from streetdiff.results.result import Result


def findings(result: Result) -> list[str]:
    return [*kind_of(result).findings(result), *relations.findings(result)]
