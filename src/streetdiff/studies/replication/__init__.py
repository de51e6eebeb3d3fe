"""Do the paper's published rates and claims hold?"""

from streetdiff.results.schema import OF_PAIRS, Schema

_MEANS = "mean_rate published_mean_rate"

REPLICATION = Schema(
    "replication",
    text="model",
    number=f"{_MEANS} spearman p_value",
    whole="pairs",
    answer="replication",
)
REPLICATION_PAIRS = Schema(
    "replication_pairs", text="model city_a city_b", number="rate low high published_rate"
)
REPLICATION_CITIES = Schema("replication_cities", text="model name label region", number=_MEANS)
REPLICATION_CLAIMS = Schema(
    "replication_claims",
    text="model kind claim outcome",
    number="lower higher published_lower published_higher difference low high p_value",
)

TABLES = (REPLICATION, REPLICATION_PAIRS, REPLICATION_CITIES, REPLICATION_CLAIMS, *OF_PAIRS)
