"""Grid, successive halving and Hyperband."""

from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.strategies.simulation import Knobs, finished, formula_plan, simulate
from ddmo.errors import ConfigError
from ddmo.families import FAMILIES
from ddmo.families.knob import real
from ddmo.search.strategies import STRATEGIES, History
from tests.strategies.spaces import MIXED, mixed_loss


def schedule(trials):
    counts = Counter((trial.notes["turn"], trial.resource) for trial in trials)
    turns = sorted({turn for turn, _ in counts})
    return [[(count, resource) for (own, resource), count in counts.items() if own == turn] for turn in turns]


def test_the_grid_is_whole_shuffled_and_announced():
    plan = formula_plan("grid", MIXED)
    trials, reason = simulate(plan, mixed_loss)
    assert STRATEGIES["grid"](plan).preview() == "The grid has 31 points, which is 62 fits."
    assert len({trial.key for trial in trials}) == len(trials) == 27 + 4
    assert {trial.params["rate"] for trial in trials if trial.family == "bowl"} == {0.01, 1, 100}
    assert {trial.params["depth"] for trial in trials if trial.family == "bowl"} == {1, 5, 9}
    assert reason == "Every point of the grid has been tried."
    reseeded, _ = simulate(formula_plan("grid", MIXED, seed=1), mixed_loss)
    assert [each.key for each in reseeded] != [each.key for each in trials]


def test_too_large_a_grid_is_refused():
    with pytest.raises(ConfigError, match="over 100,000 points"):
        STRATEGIES["grid"](formula_plan("grid", MIXED, strategy_options={"points": 200}))


@pytest.mark.parametrize("options", [{}, {"n_trials": 49, "workers": 3}])
def test_hyperband_has_the_published_schedule(options):
    trials, _ = simulate(formula_plan("hyperband", MIXED, **options), mixed_loss)
    assert schedule(trials) == [
        [(27, 1), (9, 3), (3, 9), (1, 27)],
        [(12, 3), (4, 9), (1, 27)],
        [(6, 9), (2, 27)],
        [(4, 27)],
    ]
    assert sum(trial.counts for trial in trials) == 49
    assert sum(trial.resource for trial in trials) == 423
    assert all(trial.fraction == trial.resource / 27 for trial in trials)


def test_hyperband_keeps_every_bracket_at_243():
    plan = formula_plan("hyperband", MIXED, strategy_options={"max_resource": 243})
    brackets = schedule(simulate(plan, mixed_loss)[0])
    assert [rungs[0] for rungs in brackets] == [(243, 1), (98, 3), (41, 9), (18, 27), (9, 81), (6, 243)]
    assert brackets[1] == [(98, 3), (32, 9), (10, 27), (3, 81), (1, 243)]
    assert "98×3 → 32×9 → 10×27 → 3×81 → 1×243" in STRATEGIES["hyperband"](plan).preview()


def test_a_bracket_that_is_cut_short_still_reaches_the_top():
    trials, _ = simulate(formula_plan("hyperband", MIXED, n_trials=31), mixed_loss)
    assert schedule(trials)[1] == [(4, 3), (1, 9), (1, 27)]


def test_halving_promotes_the_best_third():
    trials, _ = simulate(formula_plan("halving", MIXED, n_trials=40, workers=2), mixed_loss)
    assert schedule(trials) == [[(40, 1), (13, 3), (4, 9), (1, 27)]]
    best = sorted(trials[:40], key=lambda trial: trial.loss)
    assert [trial.promotes for trial in trials[40:53]] == [trial.number for trial in best[:13]]
    assert trials[-1].params == best[0].params


@pytest.mark.parametrize("name", ["halving", "frugal"])
def test_the_leader_gets_everything_before_time_runs_out(name):
    strategy = STRATEGIES[name](formula_plan(name, MIXED, time_budget=600))
    history = History(0, [], {}, set(), None, 600, None)
    first = finished(0, strategy.ask(history), 1.0)
    history = replace(history, number=1, trials=[first], seen={first.key})
    assert strategy.ask(history).fraction < 1
    last = strategy.ask(replace(history, seconds_left=2))
    assert (last.promotes, last.fraction) == (0, 1)


TREES = {"strategy_options": {"unit": "trees"}}


def test_trees_are_rationed_and_never_searched():
    families = [FAMILIES[name] for name in ("linear", "hist_boosting", "lightgbm")]
    trials, _ = simulate(formula_plan("halving", families, **TREES), lambda each: each.params["learning_rate"])
    assert {trial.family for trial in trials} == {"hist_boosting", "lightgbm"}
    for trial in trials:
        assert trial.params[FAMILIES[trial.family].trees_knob] == 10 * trial.resource
        assert trial.unit == "trees" and not trial.params.get("early_stopping")


def test_settings_at_odds_with_the_unit_are_refused():
    with pytest.raises(ConfigError, match="max_iter cannot be searched"):
        formula_plan(
            "halving", [FAMILIES["hist_boosting"]], space={"hist_boosting": {"max_iter": {"high": 400}}}, **TREES
        )
    with pytest.raises(ConfigError, match="flat has no trees"):
        plan_options = {"space": {"flat": {}}, **TREES}
        formula_plan("halving", [Knobs("flat", {"x": real(0, 0, 1)})], **plan_options)
    with pytest.raises(ConfigError, match="nothing can be promoted"):
        formula_plan("halving", MIXED, strategy_options={"eta": 30})
