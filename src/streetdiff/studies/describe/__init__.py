"""What are a city's streets like?"""

from streetdiff.results.schema import Schema

PERCENTILES = Schema("percentiles", text="city measure", number="value percentile", whole="entries")

TABLES = (PERCENTILES,)
