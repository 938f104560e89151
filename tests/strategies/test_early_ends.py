"""Median pruning and the plateau stop."""

import ddmo
from ddmo.search.pruning import below_median
from ddmo.search.stopping import on_plateau
from ddmo.search.trial import Proposal, Trial
from tests.tables import value_table

ANY = Proposal(family="any")


def trial(*losses, number=0, state="complete", **more):
    mean = sum(losses) / len(losses)
    return Trial(family="any", number=number, state=state, mean_loss=mean, fold_losses=list(losses), **more)


def test_the_running_mean_meets_the_median_at_the_same_fold():
    earlier = [trial(first, first + 10) for first in range(1, 6)]
    assert [below_median(ANY, losses, earlier) for losses in ([3], [3.1], [9, 7], [1, 15.2])] == [False, True] * 2


def test_only_five_complete_peers_can_prune():
    unlike = [trial(1, baseline=True), trial(1, state="pruned"), trial(1, fraction=0.5)]
    assert not below_median(ANY, [9], [trial(1)] * 4 + unlike)
    assert below_median(ANY, [9], [trial(1)] * 5 + unlike)
    assert not below_median(ANY, [None], [trial(1)] * 5)


def test_a_plateau_is_a_gain_within_the_fold_deviation():
    start = [trial(9, 11), trial(20, 20, number=1)]
    assert on_plateau([*start, trial(8.5, 10.5, number=2)], patience=2)
    assert not on_plateau([*start, trial(7, 9, number=2)], patience=2)
    assert not on_plateau(start, patience=3)


def test_trials_on_a_sample_make_no_plateau():
    trials = [trial(9, 11, baseline=True), *[trial(20, 20, fraction=1 / 27)] * 27]
    assert not on_plateau(trials, patience=1)
    assert on_plateau([*trials, trial(12, 12, promotes=1)], patience=1)


def test_a_search_prunes_and_ends_on_a_plateau():
    options = {"families": ["linear"], "pruner": "median", "plateau": 14, "n_trials": 200, "folds": 3}
    result = ddmo.run(value_table(), "y", strategy="random", **options)
    pruned = [each for each in result.history if each.state == "pruned"]
    assert pruned and all(len(each.fold_scores) < 3 and not each.ranks for each in pruned)
    assert f"Pruning stopped {len(pruned)} trials" in repr(result)
    assert "fold standard deviation" in result.stop_reason and len(result.history) < 25
