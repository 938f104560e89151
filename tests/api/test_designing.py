import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.tree import DecisionTreeRegressor

import ddmo
from benchmarks.design import sobol_error
from ddmo.api.designing import optimize, response_curves, response_map, sobol_indices, suggest, suggest_batch
from ddmo.api.targets import run_targets
from ddmo.errors import ConfigError

SQUARE = {"a": (0, 1), "b": (0, 1)}
ROWS = suggest(n=20, bounds=SQUARE)
BOWL = (ROWS.a - 0.8) ** 2 + (ROWS.b - 0.6) ** 2


def quadratic(values):
    return ddmo.LS(degree=2, alpha=0).fit(ROWS, values)


def test_ishigamis_indices_from_200_samples():
    assert sobol_error(seed=0) < 0.02


def test_indices_follow_the_bounds_and_the_fixed_inputs():
    model = quadratic(2 * ROWS.a + ROWS.b + 1e9)
    found = sobol_indices(model, bounds=SQUARE)
    assert found.input.tolist() == ["a", "b"] and np.allclose(found["first"], [0.8, 0.2], atol=0.01)
    assert (found.total_low <= found.total).all() and (found.total_high - found.total_low < 0.02).all()
    assert sobol_indices(model, fixed={"a": 0.5}).set_index("input").total.to_dict() == pytest.approx({"b": 1}, 0.01)
    with pytest.raises(ConfigError, match="no input 'c'"):
        sobol_indices(model, fixed={"c": 1})


def test_curves_and_maps_of_a_saved_estimator(tmp_path):
    file = ddmo.save_model(ddmo.Kriging().fit(ROWS.to_numpy(), BOWL), tmp_path / "m.ddmo", ["a", "b"], "y")
    along = response_curves(file, at={"b": 0.1}).query("input == 'a'")
    assert np.allclose(along.prediction, (along.value.astype(float) - 0.8) ** 2 + 0.25, atol=0.01)
    grid = response_map(file, "b", "a")
    assert (
        np.allclose(grid.prediction, (grid.y - 0.8) ** 2 + (grid.x - 0.6) ** 2, atol=0.01) and (grid["std"] > 0).all()
    )


@pytest.mark.parametrize(
    ("goals", "expected"),
    [
        ({"constraints": "stress <= 1e9"}, [0.6, 0.4]),
        ({"constraints": "stress = 1.6e9"}, [0.9, 0.7]),
        ({"ties": "a = b"}, [0.7, 0.7]),
        ({"fixed": {"a": 0.25}}, [0.25, 0.6]),
        ({"levels": {"a": [0.1, 0.7, 1]}, "integers": "b"}, [0.7, 1]),
    ],
)
def test_the_optimum_keeps_the_setup_in_any_units(goals, expected):
    models = {"cost": quadratic(1e-9 * BOWL), "stress": quadratic(1e9 * (ROWS.a + ROWS.b))}
    bounds = {name: ends for name, ends in SQUARE.items() if name not in goals.get("fixed", {})}
    found = optimize(models, minimize="cost", bounds=bounds, **goals)
    assert found[["a", "b"]].to_numpy().tolist() == [pytest.approx(expected, abs=1e-3)]


def test_an_input_may_be_the_objective_and_a_model_may_lack_gradients():
    tree = DecisionTreeRegressor().fit(pd.DataFrame({"a": [0.2, 0.6], "b": [0, 0]}), [9, 1])
    assert optimize({"y": tree}, minimize="a", constraints="y <= 5", bounds=SQUARE).a[0] == pytest.approx(0.4, 1e-3)
    with pytest.raises(ConfigError, match=r"nearest misses 'y <= 0', with y = 1\.000"):
        optimize({"y": tree}, minimize="a", constraints="y <= 0", bounds=SQUARE)


def test_the_pareto_front_is_the_known_one():
    models = {"near": quadratic(ROWS.a**2 + ROWS.b**2), "far": quadratic(-((ROWS.a - 1) ** 2) - (ROWS.b - 1) ** 2)}
    front = optimize(models, minimize="near", maximize="far", bounds=SQUARE, front=20)
    assert len(front) == 20 and np.allclose(np.sqrt(front.near.abs()) + np.sqrt(front.far.abs()), 2**0.5, atol=0.02)
    assert front.a.min() < 0.01 and front.a.max() > 0.99 and np.diff(front.a).max() < 0.2


def test_suggestions_find_the_constrained_optimum_and_spread_out():
    table = ROWS.assign(cost=BOWL, load=ROWS.a + ROWS.b)
    points = suggest(table, 4, minimize="cost", constraints="load <= 1")
    assert list(points) == list(table) and points[["cost", "load"]].isna().all(axis=None)
    assert points.loc[0, ["a", "b"]].tolist() == pytest.approx([0.6, 0.4], abs=0.02)
    assert pdist(points[["a", "b"]]).min() > 0.04 and (points.a + points.b < 1.01).all()


def test_a_sure_model_suggests_near_misses_and_not_its_least_sure_corner():
    table = ROWS.assign(cost=np.exp(3 * ROWS.a + ROWS.b))
    points = suggest(table, 5, minimize="cost", bounds=SQUARE)
    assert (np.exp(3 * points.a + points.b) < table.cost.quantile(0.3)).all()


def test_suggestions_keep_away_from_blank_rows_in_a_file_as_engineers_keep_it(tmp_path):
    table = pd.concat([ROWS.assign(cost=BOWL, load=BOWL * 2), pd.DataFrame({"a": [0.8], "b": 0.6, "cost": "failed"})])
    table.insert(0, "run", range(1, 22))
    table.assign(alloy=["Al", "Ti", "Al"] * 7, ribs=[1, 2, 3, 4, 5, 6, 2] * 3).to_csv("runs.csv", index=False)
    batch = suggest_batch("runs.csv", 3, minimize="cost", ties="a >= b")
    rows = batch.rows
    assert rows.run.tolist() == [22, 23, 24] and rows[["cost", "load"]].isna().all(axis=None)
    assert set(rows.alloy) <= {"Al", "Ti"} and set(rows.ribs) <= {1, 2, 3, 4, 5, 6} and (rows.a >= rows.b - 1e-8).all()
    assert cdist(rows[["a", "b"]], [[0.8, 0.6]]).min() > 0.035  # a fifth of the spacing in the two that matter
    assert batch.setup.responses == ("cost", "load")


def test_rows_run_at_another_fixed_value_are_no_repeats_and_decimal_commas_stay():
    table = "gauge;load;y\n" + "".join(f"{gauge},5;1;{gauge},25\n" for gauge in (1, 2))
    batch = suggest_batch(table.encode(), 3, minimize="y", levels={"gauge": [1.5, 2.5]}, fixed={"load": 2})
    assert sorted(batch.to_csv().decode().splitlines()) == ["1,5;2;", "2,5;2;", "gauge;load;y"]


def test_without_an_objective_suggestions_go_where_no_row_is():
    table = ROWS[ROWS.a < 0.5].assign(y=lambda rows: np.sin(6 * rows.a) + np.cos(5 * rows.b))
    assert (suggest(table, 2, responses="y", bounds=SQUARE).a > 0.7).all()
    pending = suggest(n=5, bounds=SQUARE, responses="y")
    assert cdist(suggest(pending, 3, minimize="y")[["a", "b"]], pending[["a", "b"]]).min() > 0.15


def test_several_targets_are_never_each_others_inputs():
    table = ROWS.assign(cost=BOWL, cracks=(3 * ROWS.a).round())
    results = run_targets(table, ["cost", "cracks"], strategy="defaults", families=["ls"], n_trials=1, folds=2)
    assert [result.model.feature_names for result in results.values()] == [["a", "b"]] * 2
    assert results["cracks"].model.target.task == "regression"
    found = optimize([results["cost"].run_id, results["cracks"]], minimize="cost")
    assert found.loc[0, ["a", "b"]].tolist() == pytest.approx([0.8, 0.6], abs=0.02)
    with pytest.raises(ConfigError, match="takes the response 'a' as an input"):
        optimize({"cost": results["cost"], "a": results["cracks"]}, minimize="cost")
