from typing import Any

from ddmo.families.base import Family, Problem, pipeline
from ddmo.families.knob import Knob, Params, choice, whole


class Neighbours(Family):
    name = "knn"
    label = "Nearest neighbours"
    holds_rows = True

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {
            "n_neighbors": whole(15, 1, min(100, max(1, problem.rows // 2)), log=True),
            "weights": choice("distance", "uniform"),
        }

    def build(self, params: Params, problem: Problem) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        from ddmo.models.features import DenseFeatures

        settings = params | {"n_neighbors": min(params["n_neighbors"], problem.rows), "algorithm": "brute"}
        model = problem.pick(KNeighborsRegressor, KNeighborsClassifier)(**settings)
        return pipeline(DenseFeatures(**problem.layout), model)

    def cost(self, params: Params, problem: Problem) -> float:
        return 0.005 + 2.5e-11 * problem.rows**2 * (20 + problem.width)

    def refusal(self, problem: Problem) -> str | None:
        return "it is too slow to predict past 100,000 rows" if problem.rows > 100_000 else None
