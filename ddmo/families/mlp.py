from statistics import median
from typing import Any

from ddmo.families.base import Family, Problem, Start, pipeline
from ddmo.families.knob import Knob, Params, choice, real, whole

_MOST_COLUMNS = 256


class Perceptron(Family):
    name = "mlp"
    label = "Neural network"
    anytime = True

    def space(self, problem: Problem) -> dict[str, Knob]:
        steps = round(min(12 * problem.rows**0.5, 6000))
        return {
            "width": choice(64, 128),
            "depth": whole(2, 1, 3),
            "waves": choice(4, 0, 8),
            "frequency": real(8.0, 1, 40, log=True, when=("waves", (4, 8))),
            "steps": whole(steps, max(1, steps // 3), 9 * steps, log=True),
            "batch_size": choice(64 if problem.rows < 1000 else 128 if problem.rows < 30_000 else 256),
            "learning_rate": real(0.01, 1e-3, 0.04, log=True),
            "weight_decay": real(0.05, 1e-3, 1.0, log=True),
            "sparsity": real(0.5, 0.03, 3, log=True),
        }

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.features import DenseFeatures
        from ddmo.models.network import NetworkClassifier, NetworkRegressor
        from ddmo.models.strongest import KeepStrongest

        narrow = KeepStrongest(_MOST_COLUMNS, bool(problem.n_classes)) if problem.width > _MOST_COLUMNS else None
        model = problem.pick(NetworkRegressor, NetworkClassifier)(random_state=problem.seed, **params)
        return pipeline(DenseFeatures(**problem.layout), narrow, model)

    def cost(self, params: Params, problem: Problem) -> float:
        inputs = min(problem.width, _MOST_COLUMNS) + 2 * min(128, params["waves"] * problem.levels.count(0))
        weights = params["width"] * (inputs + params["width"] * (params["depth"] - 1))
        per_step = 7e-5 + weights * (6e-11 * params["batch_size"] + 1.4e-10 * params["width"])
        return 0.01 + 5e-8 * problem.rows * problem.width + params["steps"] * per_step

    def starts(self, problem: Problem) -> list[Start]:
        brisk = {"learning_rate": 0.03, "weight_decay": 0.15, "steps": round(0.6 * self.defaults(problem)["steps"])}
        return [
            Start(3, brisk | {"waves": 8, "frequency": 20.0}),
            Start(4, brisk | {"waves": 0, "sparsity": 1.0}),
            Start(9, {}),
            Start(14, {"waves": 0}),
        ]

    def intensified(self, params: Params, problem: Problem) -> Params:
        if params["steps"] >= 1.5 * self.defaults(problem)["steps"] and params["width"] < 128:
            return params | {"width": 128}
        return params | {"steps": 3 * params["steps"]}

    def settled(self, params: Params, fitted: list[Any]) -> Params:
        return params | {"stop_at": median(each.stopped_at_ for each in fitted)}
