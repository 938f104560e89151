import numpy as np
import pytest
from sklearn import metrics as reference

from ddmo.errors import ConfigError
from ddmo.metrics import METRICS, Outcome, choose_metric, mean_and_std, score_all


@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_match_scikit_learn_with_ties(positive):
    rng = np.random.default_rng(0)
    actual, second = rng.integers(2, size=200), rng.integers(1, 20, 200) / 21
    predicted, decided = np.column_stack([1 - second, second]), second > 0.5
    assert score_all(Outcome(actual, predicted, positive)) == pytest.approx(
        {
            "roc_auc": reference.roc_auc_score(actual, second),
            "average_precision": reference.average_precision_score(actual == positive, predicted[:, positive]),
            "log_loss": reference.log_loss(actual, predicted),
            "accuracy": reference.accuracy_score(actual, decided),
            "balanced_accuracy": reference.balanced_accuracy_score(actual, decided),
            "f1": reference.f1_score(actual, decided, pos_label=positive),
            "mcc": reference.matthews_corrcoef(actual, decided),
        }
    )


def test_more_classes_are_macro_averages():
    rng = np.random.default_rng(1)
    actual, predicted = rng.integers(4, size=200), rng.dirichlet(np.ones(4), 200)
    scores = score_all(Outcome(actual, predicted))
    assert scores["roc_auc"] == pytest.approx(reference.roc_auc_score(actual, predicted, multi_class="ovr"))
    assert scores["average_precision"] == pytest.approx(reference.average_precision_score(actual, predicted))
    assert scores["f1"] == pytest.approx(reference.f1_score(actual, predicted.argmax(axis=1), average="macro"))
    assert scores["mcc"] == pytest.approx(reference.matthews_corrcoef(actual, predicted.argmax(axis=1)))


def test_regression_matches_scikit_learn():
    actual, predicted = np.random.default_rng(2).normal(5, 1, (2, 50))
    assert score_all(Outcome(actual, predicted)) == pytest.approx(
        {
            "rmse": reference.root_mean_squared_error(actual, predicted),
            "mse": reference.mean_squared_error(actual, predicted),
            "mae": reference.mean_absolute_error(actual, predicted),
            "mape": reference.mean_absolute_percentage_error(actual, predicted),
            "r2": reference.r2_score(actual, predicted),
        }
    )


def test_a_fold_that_cannot_define_a_score_is_skipped_but_an_unbounded_one_is_not():
    assert np.isnan(METRICS["roc_auc"](Outcome(np.zeros(3, int), np.full((3, 2), 0.5), 1)))
    assert mean_and_std([0.5, np.nan, 0.7]) == pytest.approx((0.6, 0.1))
    assert mean_and_std([0.5, METRICS["mape"](Outcome(np.array([0.0, 1]), np.ones(2)))]) == (None, None)
    assert METRICS["r2"].loss(None) > METRICS["r2"].loss(-1e9)


def test_default_and_unsuitable_metrics():
    assert [choose_metric(None, classes).name for classes in (0, 2, 5)] == ["rmse", "roc_auc", "log_loss"]
    with pytest.raises(ConfigError, match="does not suit regression"):
        choose_metric("f1", 0)
