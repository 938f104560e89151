"""The reasoning of a search, as frames and on a page."""

from types import SimpleNamespace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from benchmarks.strategies.simulation import formula_plan, simulate
from ddmo.analysis import beliefs, reasoning
from ddmo.search.record import SearchRecord
from ddmo.search.strategies import STRATEGIES
from tests.strategies.spaces import MIXED, mixed_loss


def search_of(name, n_trials, formula=mixed_loss, **options):
    plan = formula_plan(name, MIXED, n_trials=n_trials, workers=2, **options)
    known = {"config": plan.config.model_dump(mode="json"), "space": plan.space.knobs, "folds": 2, "fold_rows": 4000}
    record = SearchRecord.model_construct(id="any", metric="rmse", **known)
    return SimpleNamespace(record=record, trials=simulate(plan, formula)[0])


def test_the_parzen_ratio_peaks_at_the_optimum():
    search = search_of("tpe", 40)
    _, along = beliefs.parzen_densities(search.record, search.trials, "bowl", "x")
    assert along.value[along.ratio.idxmax()] == pytest.approx(0.3, abs=0.12)
    assert np.trapezoid(along.good, along.value) == pytest.approx(1, abs=0.01)
    _, families = beliefs.parzen_densities(search.record, search.trials)
    assert families.ratio.gt(1).tolist() == [True, False]
    shares = reasoning.family_shares(search.trials)
    assert (shares.family[0], shares.trials.sum(), shares.share.sum()) == ("bowl", 40, pytest.approx(1))


def test_the_slice_is_of_the_model_that_chose_the_trial():
    search = search_of("gp", 14)
    chosen = next(each for each in reversed(beliefs.guided(search.trials)) if each.family == "bowl")
    found = beliefs.gp_slice(search.record, search.trials, chosen, "depth", sign=1)
    curve = found.curve.set_index("value")
    assert curve.improvement[chosen.params["depth"]] == pytest.approx(chosen.notes["improvement"], rel=1e-4, abs=1e-9)
    assert (curve.low <= curve["mean"]).all() and (curve["mean"] <= curve.high).all()
    assert found.points.trial[found.points.next].tolist() == [chosen.number] == [found.points.trial.max()]


def test_brackets_follow_each_configuration():
    frame = reasoning.brackets(search_of("hyperband", 49).trials, sign=1)
    assert frame.fate.value_counts().to_dict() == {"stopped": 41, "promoted": 20, "finished": 8}
    assert frame.configuration.nunique() == 49


def test_a_pruned_path_ends_early():
    search = search_of("random", 6)
    search.trials[5] = search.trials[5].model_copy(update={"state": "pruned", "fold_losses": [9.0]})
    paths, median = reasoning.fold_paths(search.record, search.trials, sign=-1)
    assert paths[paths.state == "pruned"][["fold", "score", "last"]].to_numpy().tolist() == [[1, -9, True]]
    assert median.score.tolist() == [-np.median([each.loss for each in search.trials[:5]])] * 2


def page(search):
    from ddmo.ui.reasoning import show_reasoning

    show_reasoning(search)


@pytest.mark.parametrize("formula", [mixed_loss, lambda _: None], ids=["scored", "failed"])
@pytest.mark.parametrize("name", [name for name, strategy in STRATEGIES.items() if strategy.listed])
def test_the_strategys_own_view_draws(name, formula):
    app = AppTest.from_function(page, args=[search_of(name, 10, formula)], default_timeout=90).run()
    assert not app.exception and app.get("vega_lite_chart")
    for box in app.selectbox[-1:]:
        assert not box.select_index(len(box.options) - 1).run().exception


def test_the_views_of_any_strategy_draw():
    app = AppTest.from_function(page, args=[search_of("halving", 10, pruner="median")], default_timeout=90).run()
    assert app.radio[0].options == ["Brackets", "Pruning", "Families"]
    for view in app.radio[0].options[1:]:
        assert not app.radio[0].set_value(view).run().exception and app.get("vega_lite_chart")
