import math

import pytest

from ddmo.analysis.rankings import DEFAULT_WEIGHTS, composite_scores, rank
from ddmo.errors import ConfigError
from ddmo.metrics import METRICS


def scores(rmse, r2, **changes):
    fits = dict.fromkeys(("test_r2", "train_r2", "predicted_r2_test", "predicted_r2_train"), r2)
    return {"test_rmse": rmse, "test_mae": rmse} | fits | changes


def test_cv_follows_the_metrics_direction_and_ties_share_the_lowest_rank():
    candidates = [{"cv_score": each} for each in (0.3, None, 0.1 + 0.2, 0.9, math.nan)]
    assert rank(candidates, "cv", METRICS["rmse"]) == [1, 4, 1, 3, 4]
    assert rank(candidates, "cv", METRICS["roc_auc"]) == [2, 4, 2, 1, 4]


def test_standard_breaks_ties_by_mae_then_r2_then_predicted_r2():
    tied = [scores(1, 0.5), scores(1, 0.5, predicted_r2_test=0.6), scores(1, 0.5, test_r2=0.6)]
    assert rank([*tied, scores(1, 0.1, test_mae=0.9), scores(0.9, 0, test_mae=5)], "standard") == [5, 4, 3, 2, 1]


def test_the_composite_sums_scaled_penalties():
    middle = scores(2, 0.7, train_r2=0.9)
    # Halfway on all but the training R², where it is best, and the gap, where it is worst.
    assert composite_scores([scores(1, 0.9), middle, scores(3, 0.5)]) == pytest.approx([0, 0.45 + 0.05, 0.95])
    assert sum(DEFAULT_WEIGHTS.values()) == pytest.approx(1)


def test_own_weights_are_scaled_to_sum_to_one():
    candidates = [scores(1, 0.5), scores(2, 0.9)]
    assert composite_scores(candidates, {"test_rmse": 1, "test_r2": 3}) == [0.75, 0.25]
    assert rank(candidates, "weighted_composite", weights={"test_rmse": 1, "test_r2": 3}) == [2, 1]


@pytest.mark.parametrize("ranking", ["standard", "weighted_composite"])
@pytest.mark.parametrize("missing", [None, math.nan, math.inf, -math.inf])
def test_a_missing_score_never_ranks_first(ranking, missing):
    assert rank([scores(1, 0.9, test_rmse=missing), scores(5, 0.1), scores(5, 0.1), {}], ranking) == [3, 1, 1, 4]


def test_a_score_that_all_lack_does_not_decide():
    assert rank([scores(2, None), scores(1, None)], "weighted_composite") == [2, 1]


@pytest.mark.parametrize(
    ("ranking", "weights", "cause"),
    [
        ("standart", None, "did you mean 'standard'"),
        ("standard", {"test_rmse": 1}, "takes no weights"),
        ("weighted_composite", {"rmse": 1}, "no weight 'rmse'"),
        ("weighted_composite", {"test_rmse": -1}, "0 or more"),
        ("weighted_composite", {"test_rmse": 0}, "Every weight is zero"),
    ],
)
def test_bad_rankings_and_weights_are_refused(ranking, weights, cause):
    with pytest.raises(ConfigError, match=cause):
        rank([scores(1, 1)], ranking, weights=weights)
