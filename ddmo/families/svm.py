from typing import Any

from ddmo.families.base import Family, Problem, pipeline
from ddmo.families.knob import Knob, Params, real


class SupportVectors(Family):
    """A Gaussian kernel. `gamma` is relative to one over the number of columns."""

    name = "svm"
    label = "Support vector machine"
    holds_rows = True

    def space(self, problem: Problem) -> dict[str, Knob]:
        knobs = {"C": real(3.0, 0.03, 300, log=True), "gamma": real(1.0, 0.03, 30, log=True)}
        return knobs if problem.n_classes else knobs | {"epsilon": real(0.1, 0.01, 0.5, log=True)}

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.features import DenseFeatures
        from ddmo.models.support_vectors import SupportVectorClassifier, SupportVectorRegressor

        model = problem.pick(SupportVectorRegressor, SupportVectorClassifier)(**params)
        return pipeline(DenseFeatures(**problem.layout), model)

    def cost(self, params: Params, problem: Problem) -> float:
        return 0.01 + 8e-10 * problem.rows**2 * (15 + problem.width) * max(1, params["C"] / 3) ** 0.5

    def refusal(self, problem: Problem) -> str | None:
        return "it is too slow to train past 30,000 rows" if problem.rows > 30_000 else None
