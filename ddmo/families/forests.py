import math
from typing import Any

from ddmo.families.base import Family, Problem, Start, pipeline
from ddmo.families.knob import Knob, Params, choice, real, whole


class RandomForest(Family):
    name = "random_forest"
    label = "Random forest"
    trees_knob = "n_estimators"
    extra = False

    def space(self, problem: Problem) -> dict[str, Knob]:
        # Larger leaves on large tables keep the model to tens of megabytes.
        smallest_leaf = 1 + problem.rows // 8000
        return {
            "n_estimators": choice(60),
            "max_features": real(0.6 if self.extra else 0.35, 0.1, 1.0),
            "min_samples_leaf": whole(smallest_leaf, smallest_leaf, 20 * smallest_leaf, log=True),
        }

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.features import TreeFeatures
        from ddmo.models.trees import ForestClassifier, ForestRegressor

        model = problem.pick(ForestRegressor, ForestClassifier)(extra=self.extra, random_state=problem.seed, **params)
        return pipeline(TreeFeatures(**problem.layout), model)

    def cost(self, params: Params, problem: Problem) -> float:
        columns = 3 + params["max_features"] * problem.width**0.8
        per_tree = (9e-9 if self.extra else 3e-8) * problem.rows * math.log2(problem.rows + 1) * columns
        return 0.005 + params["n_estimators"] * (5e-4 + per_tree)

    def starts(self, problem: Problem) -> list[Start]:
        return [Start(20, {"min_samples_leaf": 4 + problem.rows // 8000})]

    def merged(self, settled: Params, effort: int) -> Params:
        return settled | {"n_estimators": effort * settled["n_estimators"]}


class ExtraTrees(RandomForest):
    name = "extra_trees"
    label = "Extra trees"
    extra = True

    def starts(self, problem: Problem) -> list[Start]:
        return [Start(3.5, {})]
