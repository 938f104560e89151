import math
from statistics import mean
from typing import Any

from ddmo.families.base import Family, Problem, Start, pipeline
from ddmo.families.knob import Knob, Params, choice, real, whole

#: LightGBM's own defaults: the booster baseline.
STOCK: Params = {
    "n_estimators": 100,
    "early_stopping": False,
    "learning_rate": 0.1,
    "num_leaves": 31,
    "min_child_samples": 20,
    "colsample_bytree": 1.0,
    "subsample": 1.0,
    "reg_lambda": 1e-3,
    "extra_trees": False,
    "max_bin": 255,
    "crosses": False,
}
_SLOWEST_RATE = 0.025
#: From here on, small trees take too many rounds and large ones have the rows that they need.
_MANY_ROWS = 5000
_MANY_COLUMNS = 300


def lean_if_wide(params: Params, problem: Problem) -> Params:
    """On a wide table the time goes into trying cuts, so try fewer."""
    return params | {"max_bin": 63, "colsample_bytree": 0.25} if len(problem.levels) > _MANY_COLUMNS else params


class LightGBM(Family):
    name = "lightgbm"
    label = "LightGBM"
    anytime = True
    trees_knob = "n_estimators"

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {
            "n_estimators": choice(3000),
            "early_stopping": choice(True),
            "learning_rate": real(0.1, 0.015, 0.3, log=True),
            "num_leaves": whole(16 if problem.rows < 3000 else 31, 2, 255, log=True),
            "min_child_samples": whole(min(10, max(2, problem.rows // 30)), 2, 100, log=True),
            "colsample_bytree": real(0.7, 0.2, 1.0),
            "subsample": real(0.85, 0.5, 1.0),
            "reg_lambda": real(0.1, 1e-3, 50, log=True),
            "extra_trees": choice(False, True),
            "max_bin": choice(255, 63),
            "crosses": choice(False, True),
        }

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.booster import BoosterClassifier, BoosterRegressor
        from ddmo.models.features import TreeFeatures
        from ddmo.models.strongest import Crosses

        settings = dict(params)
        crosses = Crosses(**problem.layout) if settings.pop("crosses") else None
        model = problem.pick(BoosterRegressor, BoosterClassifier)(random_state=problem.seed, **settings)
        return pipeline(crosses, TreeFeatures(**problem.layout), model)

    def cost(self, params: Params, problem: Problem) -> float:
        columns = len(problem.levels) + 45 * params["crosses"]
        leaves = min(params["num_leaves"], 1 + problem.rows / params["min_child_samples"])
        rounds = params["n_estimators"]
        if params["early_stopping"]:
            slowness = (2 if problem.n_classes else 7) * (1 + params["extra_trees"])
            rounds = min(rounds, slowness * problem.rows**0.4 / leaves**0.4 / params["learning_rate"])
        used = columns * params["colsample_bytree"]
        per_leaf = 3e-6 + used * (1.5e-7 + 1.8e-9 * params["max_bin"])
        per_tree = 3e-5 + leaves * per_leaf + 6e-10 * problem.rows * (12 + used) * math.log2(leaves + 1)
        return 0.005 + 8e-8 * problem.rows * columns + rounds * problem.outputs * per_tree

    def starts(self, problem: Problem) -> list[Start]:
        many = problem.rows > _MANY_ROWS
        random_cuts = {"extra_trees": True, "min_child_samples": 4}
        starts = [
            Start(1, {}),
            Start(4, {"crosses": True, "colsample_bytree": 0.3, "num_leaves": 12, "max_bin": 63}),
            Start(14 if many else 5, {"num_leaves": 5, "learning_rate": 0.15, "colsample_bytree": 0.6}),
            Start(12 if many else 6, random_cuts | {"colsample_bytree": 1.0, "learning_rate": 0.15}),
            Start(16 if many else 9, random_cuts | {"crosses": True, "colsample_bytree": 0.5}),
            Start(8 if many else 40, {"num_leaves": 96, "learning_rate": 0.07, "colsample_bytree": 0.5}),
        ]
        return [Start(each.turn, lean_if_wide(each.params, problem)) for each in starts]

    def intensified(self, params: Params, problem: Problem) -> Params:
        return params | {"learning_rate": round(params["learning_rate"] / 2.5, 4)}

    def settled(self, params: Params, fitted: list[Any]) -> Params:
        if not params["early_stopping"]:
            return params
        return params | {"early_stopping": False, "n_estimators": round(1.1 * mean(each.rounds_ for each in fitted))}

    def merged(self, settled: Params, effort: int) -> Params:
        # Smaller steps average out the noise that the mean over the folds would have.
        slower = max(1, min(effort, settled["learning_rate"] / _SLOWEST_RATE))
        rounds = round(settled["n_estimators"] * slower)
        return settled | {"learning_rate": settled["learning_rate"] / slower, "n_estimators": rounds}
