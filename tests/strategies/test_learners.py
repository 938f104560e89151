"""The strategies that learn from their trials: gp, frugal and evolution."""

from itertools import pairwise

import pytest

from benchmarks.strategies.formulas import finds_peak
from benchmarks.strategies.simulation import finished, formula_plan, simulate
from ddmo.families import FAMILIES
from ddmo.families.evolved import split
from ddmo.search.strategies.pareto import fittest_first, fronts
from ddmo.search.trial import Proposal, ranked
from tests.strategies.spaces import MIXED, mixed_loss


@pytest.mark.parametrize(("name", "trials"), [("gp", 22), ("frugal", 60), ("evolution", 120)])
def test_it_homes_in_on_a_mixed_conditional_space(name, trials):
    run, _ = simulate(formula_plan(name, MIXED, n_trials=trials, workers=2), mixed_loss)
    assert ranked(run)[0].loss < 0.03
    late = run[len(run) // 2 :]
    assert sum(trial.family.endswith("bowl") for trial in late) > len(late) / 2


def test_the_guard_finds_peaks_that_a_smooth_model_misses():
    assert all(finds_peak("gp", seed) for seed in range(4))
    assert not all(finds_peak("gp", seed, length_scale=0.5) for seed in range(4))


def test_frugal_starts_cheap_and_ends_on_every_row():
    plan = formula_plan("frugal", [FAMILIES["lightgbm"]], rows=32_000, n_trials=30)
    trials, _ = simulate(plan, lambda each: 1 / each.params["num_leaves"] + 0.1 / each.fraction**0.5)
    defaults = Proposal(family="lightgbm", params=plan.space.nearest("lightgbm", {}))
    assert plan.space.cost(trials[0]) < plan.space.cost(defaults) / 3
    assert trials[0].fraction == 500 / 32_000 and trials[-1].fraction == 1
    for before, after in pairwise(trials):
        assert after.fraction >= before.fraction
        assert (after.fraction > before.fraction) == (after.promotes is not None)
    assert ranked(trials)[0].params["num_leaves"] > trials[0].params["num_leaves"]


def test_frugal_turns_back_after_a_step_that_failed():
    trials, _ = simulate(
        formula_plan("frugal", MIXED[:1], rows=100, n_trials=3), lambda each: abs(each.params["x"] - 0.5)
    )
    assert [trial.notes["move"] for trial in trials] == ["start", "forward", "back"]
    assert trials[1].params["x"] + trials[2].params["x"] == pytest.approx(1)


def test_evolution_keeps_steps_only_where_they_pay():
    def late_trees(reward):
        plan = formula_plan("evolution", MIXED[:1], n_trials=144, strategy_options={"crossover": 0.3})
        trials, _ = simulate(plan, lambda each: mixed_loss(each) - reward * each.params["features"].count("poly"))
        for trial in trials:
            assert trial.notes["size"] == 1 + split(trial.params)[0].size <= 5
            assert all(trials[each].notes["generation"] < trial.notes["generation"] for each in trial.notes["parents"])
        assert {trial.notes["change"] for trial in trials} >= {"crossover", "insert", "shrink", "replace", "knob"}
        return [split(trial.params)[0] for trial in trials[-36:]]

    idle, paid = late_trees(0), late_trees(1)
    assert sum(tree.size for tree in idle) < sum(tree.size for tree in paid)
    assert any(str(tree).count("poly") > 1 for tree in paid)


def test_fronts_trade_loss_against_size():
    places = [(0.1, 4), (0.2, 2), (0.9, 1), (0.3, 3), (0.2, 4)]
    trials = [
        finished(at, Proposal(family="any", notes={"size": size}), loss) for at, (loss, size) in enumerate(places)
    ]
    assert [[trial.number for trial in front] for front in fronts(trials)] == [[0, 1, 2], [4, 3]]
    assert [trial.number for trial in fittest_first(trials)] == [0, 2, 1, 4, 3]
