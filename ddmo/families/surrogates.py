"""The engineer's surrogates. Each learns its own settings, so a knob with one choice, None, means 'learn it'."""

import math
from typing import Any

from ddmo.families.base import Family, Problem, Start, pipeline
from ddmo.families.knob import Knob, Params, choice

_MOST_ROWS = 10_000
_MOST_COLUMNS = 100
#: Up to this many rows, an exact surrogate is among the first things to try.
_FEW_ROWS = 400


class SurrogateFamily(Family):
    tasks = ("regression",)
    holds_rows = True
    #: The estimator's name in `ddmo.models`.
    estimator_name: str
    #: Its turn in the default search on few rows, and on more.
    turns: tuple[float, float]

    def estimator(self, params: Params) -> Any:
        from ddmo import models

        return getattr(models, self.estimator_name)(**params)

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.features import SurrogateFeatures

        return pipeline(SurrogateFeatures(problem.layout["levels"]), self.estimator(params))

    def refusal(self, problem: Problem) -> str | None:
        if reason := super().refusal(problem):
            return reason
        if self.holds_rows and problem.rows > _MOST_ROWS:
            return f"it takes at most {_MOST_ROWS:,} rows"
        return f"it takes at most {_MOST_COLUMNS} columns" if problem.width > _MOST_COLUMNS else None

    def starts(self, problem: Problem) -> list[Start]:
        return [Start(self.turns[problem.rows > _FEW_ROWS], {})]


class LeastSquares(SurrogateFamily):
    name = "ls"
    label = "Polynomial least squares"
    estimator_name = "LS"
    holds_rows = False
    turns = (4, 14)

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {"degree": choice(None, 1, 2), "penalty": choice("ridge", "lasso"), "alpha": choice(None)}

    def cost(self, params: Params, problem: Problem) -> float:
        terms = min(math.comb(problem.width + (params["degree"] or 8), problem.width), problem.rows, 1000)
        return (0.01 + 1e-9 * problem.rows * terms**2) * (10 if params["penalty"] == "lasso" else 1)


class RadialBasis(SurrogateFamily):
    name = "rbf"
    label = "Radial basis functions"
    estimator_name = "RBF"
    turns = (7.5, 30)

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {
            "kernel": choice(
                "auto", "gaussian", "multiquadric", "inverse_multiquadric", "linear", "cubic", "thin_plate"
            ),
            "shape": choice(None),
            "smoothing": choice(None),
            "degree": choice(1, 0),
            "weigh_inputs": choice(True),
        }

    def cost(self, params: Params, problem: Problem) -> float:
        return 0.02 + 3e-6 * min(problem.rows, 1000) ** 2 + 2e-11 * problem.rows**3


class KrigingFamily(SurrogateFamily):
    name = "kriging"
    label = "Kriging"
    estimator_name = "Kriging"
    turns = (0.5, 16)

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {
            "kernel": choice("auto", "gaussian", "matern52", "matern32", "exponential"),
            "trend": choice("constant", "linear"),
            "noise": choice(None),
            "plain": choice(False, True),
        }

    def cost(self, params: Params, problem: Problem) -> float:
        learning = min(problem.rows, 1000) ** 2 * (1e-6 if params["plain"] else 2e-6 + 5e-7 * problem.width)
        return 0.02 + learning + 2e-11 * problem.rows**3


class Ensemble(SurrogateFamily):
    name = "ensemble"
    label = "Weighted ensemble of LS, RBF and Kriging"
    estimator_name = "WeightedEnsemble"

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {"folds": choice(5)}

    def cost(self, params: Params, problem: Problem) -> float:
        members = (LeastSquares(), RadialBasis(), KrigingFamily())
        return 0.8 * params["folds"] * sum(each.cost(each.defaults(problem), problem) for each in members)

    def starts(self, problem: Problem) -> list[Start]:
        return []  # The default search blends the same members itself.
