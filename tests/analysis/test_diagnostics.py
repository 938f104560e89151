import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ddmo.analysis import diagnostics
from ddmo.metrics import Outcome

CHANCES = np.array([0.9, 0.8, 0.6, 0.6, 0.3, 0.1])
OUTCOME = Outcome(np.array([1, 0, 1, 0, 1, 0]), np.column_stack([1 - CHANCES, CHANCES]), positive=1)


def test_a_thinned_roc_curve_keeps_its_area():
    chances = np.random.default_rng(0).random(20_000)
    actual = (np.random.default_rng(1).random(20_000) < chances).astype(int)
    outcome = Outcome(actual, np.column_stack([1 - chances, chances]), 1)
    curve, bins = diagnostics.class_curves(outcome, ["no", "yes"]), diagnostics.calibration(outcome)
    assert len(curve) <= 201 and set(curve["class"]) == {"yes"}
    assert np.trapezoid(curve.recall, curve.false_positive_rate) == pytest.approx(roc_auc_score(actual, chances), 1e-3)
    assert np.allclose(bins.predicted, bins.observed, atol=0.03)


def test_tied_rows_share_their_hits_in_the_top_k():
    top = diagnostics.top_rows(OUTCOME, 1, [1, 3])
    assert np.allclose(top[["precision", "recall", "lift"]], [[1, 1 / 3, 2], [0.5, 0.5, 1]])


def test_costs_move_the_threshold():
    assert diagnostics.cheapest_threshold(OUTCOME, (1, 10)) == pytest.approx(0.2)
    assert diagnostics.cheapest_threshold(OUTCOME, (10, 1)) == pytest.approx(0.85)
    expected = {"precision": 0.5, "recall": 2 / 3, "flagged": 4 / 6, "cost": 2}
    assert diagnostics.at_threshold(OUTCOME, 0.6, (1, 10)) == pytest.approx(expected)


def test_the_worst_rows_are_counted_from_one():
    worst = diagnostics.worst_rows(OUTCOME, np.arange(10, 16), ["ok", "fail"], 2)
    assert worst[["row", "actual", "predicted"]].to_numpy().tolist() == [[12, "ok", "fail"], [15, "fail", "ok"]]


def test_coverage_falls_when_test_errors_are_larger():
    errors, zeros = np.random.default_rng(0).normal(size=4000), np.zeros(4000)
    found = diagnostics.interval_coverage(Outcome(zeros, errors), Outcome(zeros, 2 * errors)).set_index("promised")
    assert found.loc[0.95].tolist() == pytest.approx([0.67, 1.96], abs=0.06)
