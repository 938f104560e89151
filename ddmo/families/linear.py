from typing import Any

from ddmo.families.base import Family, Problem, Start, pipeline
from ddmo.families.knob import Knob, Params, choice, real, whole


class Linear(Family):
    """Ridge or logistic regression."""

    name = "linear"
    label = "Linear"

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {"alpha": real(1.0, 1e-4, 1e4, log=True), "tame": choice(True, False)}

    def build(self, params: Params, problem: Problem) -> Any:
        from sklearn.linear_model import LogisticRegression, Ridge

        from ddmo.models.features import DenseFeatures

        features = DenseFeatures(**problem.layout, tame=params.get("tame", True), knots=params.get("knots", 0))
        if problem.n_classes:
            return pipeline(features, LogisticRegression(C=1 / params["alpha"], max_iter=200, tol=1e-3))
        return pipeline(features, Ridge(alpha=params["alpha"]))

    def cost(self, params: Params, problem: Problem) -> float:
        cells = problem.rows * problem.width * (1 + params.get("knots", 0))
        return 0.005 + cells * (1e-8 + 5e-9 * problem.n_classes + 3e-11 * problem.width)

    def starts(self, problem: Problem) -> list[Start]:
        if not problem.n_classes:
            return [Start(0, {"alpha": 1e-3, "tame": False})]
        # With many rows for each column, a stronger penalty only repeats the baseline.
        return [Start(0 if problem.rows < 100 * problem.width else 50, {"alpha": 20.0})]


class Splines(Linear):
    """A linear model on hinges, so that each column has a curve of its own."""

    name = "splines"
    label = "Splines"

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {"alpha": real(2.0, 1e-3, 1e3, log=True), "knots": whole(5, 1, 12)}

    def refusal(self, problem: Problem) -> str | None:
        return "the table has over 500 columns" if len(problem.levels) > 500 else None

    def starts(self, problem: Problem) -> list[Start]:
        return [Start(0.8, {})]
