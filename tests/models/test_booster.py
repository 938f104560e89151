import pickle

import numpy as np
import pytest

from ddmo.models.booster import BoosterClassifier


@pytest.mark.parametrize("rounds", [1, 41, 130])
@pytest.mark.parametrize("spread", [0, 1])
def test_many_rows_get_the_same_answers_as_a_few(rounds, spread):
    rng = np.random.default_rng(0)
    X, y = spread * rng.normal(size=(400, 4)), rng.integers(3, size=400)
    model = BoosterClassifier(n_estimators=rounds).fit(X, y)
    expected = model.predict_proba(X[:20])
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each.predict_proba(X)[:20] == pytest.approx(expected, abs=1e-12)
