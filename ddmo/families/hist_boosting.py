from typing import Any

from ddmo.families.base import Family, Problem, Start, pipeline
from ddmo.families.knob import Knob, Params, real, whole


class HistBoosting(Family):
    name = "hist_boosting"
    label = "Histogram boosting"
    trees_knob = "max_iter"

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {
            "max_iter": whole(100, 30, 400, log=True),
            "learning_rate": real(0.1, 0.02, 0.3, log=True),
            "max_leaf_nodes": whole(31, 4, 127, log=True),
            "min_samples_leaf": whole(20, 2, 100, log=True),
            "l2_regularization": real(1e-3, 1e-3, 30, log=True),
            "max_features": real(1.0, 0.3, 1.0),
        }

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.features import TreeFeatures
        from ddmo.models.trees import HistBoostingClassifier, HistBoostingRegressor

        model = problem.pick(HistBoostingRegressor, HistBoostingClassifier)(random_state=problem.seed, **params)
        return pipeline(TreeFeatures(**problem.layout), model)

    def cost(self, params: Params, problem: Problem) -> float:
        leaves = min(params["max_leaf_nodes"], problem.rows / params["min_samples_leaf"])
        per_tree = 2e-4 + leaves * (2e-5 + 1.5e-6 * problem.width) + 3e-9 * problem.rows * (10 + problem.width)
        return 0.01 + params["max_iter"] * problem.outputs * per_tree

    def starts(self, problem: Problem) -> list[Start]:
        return []  # LightGBM's starts cover the same ground sooner.
