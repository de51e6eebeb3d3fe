"""The claims of a study under each variant of its settings."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from streetdiff.inference.claims import city_claims, with_claims
from streetdiff.inference.distances import distance_estimates
from streetdiff.inference.meetings import meetings
from streetdiff.inference.trials import Trial
from streetdiff.studies.experiment.survival import Claims


def claims_of(trial: Trial, labels: Sequence[str], rates: pd.DataFrame) -> Claims:
    """What `compare` would claim, from the rates of a trial's pairs."""
    distances = distance_estimates(trial.sides, trial.pairs, meetings(trial.sides, trial.pairs))
    rates = with_claims(rates.reset_index(drop=True), distances)
    mean_rates = replace(distances, value=rates["rate"].to_numpy(float))  # only their order counts
    cities = city_claims(rates, distances, mean_rates, trial.evaluation.seed)
    return Claims(rates.set_index(["city_a", "city_b"]), cities.set_axis(labels))
