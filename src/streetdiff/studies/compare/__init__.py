"""How often can each two cities be told apart, and why?"""

from streetdiff.results.schema import OF_PAIRS

TABLES = OF_PAIRS
