"""What every model must do, a user's own included."""

import numpy as np
import pytest
from made_up import town
from own_model import NearestMean

import streetdiff as sd
from streetdiff.models import MODULE_OF
from streetdiff.models.catalogue import make_model
from streetdiff.models.interface import join_features
from streetdiff.settings import Settings

SMALL = {"width": 32, "epochs": 12, "learning_rate": 0.005}


@pytest.fixture(params=[*MODULE_OF, NearestMean()], ids=lambda model: getattr(model, "name", model))
def model(request):
    return make_model(request.param, Settings.from_options(**SMALL))


def test_it_learns_is_repeatable_and_scores_each_tile_alone(model):
    cities = [town("Open", 10, spacing=200), town("Closed", 20, spacing=200, dead_ends=0.6)]
    features = join_features([model.encode(city.tiles) for city in cities])
    labels = np.repeat([0, 1], [len(city.tiles) for city in cities])
    held = np.arange(len(labels)) % 3 == 0
    fitted = model.fit(features[np.flatnonzero(~held)], labels[~held], 7)
    scores = fitted.score(features[np.flatnonzero(held)])
    assert scores.shape == (held.sum(), 2)
    assert (scores.argmax(axis=1) == labels[held]).mean() >= 0.75
    again = model.fit(features[np.flatnonzero(~held)], labels[~held], 7)
    assert np.array_equal(again.score(features[np.flatnonzero(held)]), scores)
    alone = fitted.score(model.encode(cities[0].tiles[:1]))
    assert alone == pytest.approx(scores[:1], abs=0.02)


def test_a_users_model_runs_in_a_study_and_on_workers():
    cities = [town("Fine", 10), town("Coarse", 30, spacing=230, seed=2)]
    result = sd.compare(cities, model=[NearestMean(), "wl"], jobs=2)
    assert result.models == ["nearest mean", "wl"] and result.rates["rate"][0] > 0.75


def test_constant_scores_are_never_a_rate():
    cities = [town("Fine", 10), town("Coarse", 30, spacing=230, seed=2)]
    options = {"inputs": "constant", "epochs": 1, "width": 8}
    with pytest.raises(sd.FitError, match="constant scores"):
        sd.compare(cities, model="edgecnn", **options)
    with pytest.raises(sd.IncompleteStudyError) as caught:
        sd.compare(cities, model=["morphology", "edgecnn"], **options)
    assert caught.value.result.rates["rate"].isna().tolist() == [False, True]


@pytest.mark.parametrize(("balanced", "odds"), [(True, 1), (False, 4)])
def test_an_unweighted_neural_fit_starts_from_the_cities_sizes(balanced, odds):
    tiles = town("Fine", 10).tiles[:20]
    untrained = Settings.from_options(epochs=1, learning_rate=1e-6, balanced=balanced)
    scores = make_model("edgecnn", untrained).fit(tiles, np.repeat([0, 1], [4, 16]), 0).score(tiles)
    assert np.diff(scores).mean() == pytest.approx(np.log(odds), abs=0.6)
