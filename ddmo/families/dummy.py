from typing import Any

from ddmo.families.base import Family, Problem, pipeline
from ddmo.families.knob import Knob, Params


class Dummy(Family):
    """Ignores the features. It is the floor that every model must beat, and is never searched."""

    name = "dummy"
    label = "Dummy"

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {}

    def build(self, params: Params, problem: Problem) -> Any:
        from sklearn.dummy import DummyClassifier, DummyRegressor

        return pipeline(problem.pick(DummyRegressor, DummyClassifier)())

    def cost(self, params: Params, problem: Problem) -> float:
        return 0.001
