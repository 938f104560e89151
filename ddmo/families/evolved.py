"""A family with a tree of feature steps between its own preprocessing and its model."""

from dataclasses import replace
from typing import Any

from ddmo.families.base import Family, Problem, pipeline
from ddmo.families.feature_tree import FeatureTree
from ddmo.families.knob import Knob, Params, choice

_PREFIX = "evolved_"
#: The setting that holds the tree. Evolution writes it; it is not drawn as other knobs are.
TREE = "features"


def plain_name(name: str) -> str:
    """The registered family behind this name, which may be an evolved one's."""
    return name.removeprefix(_PREFIX)


def split(params: Params) -> tuple[FeatureTree, Params]:
    """The tree, and the model's own settings."""
    return FeatureTree.parse(params[TREE]), {name: value for name, value in params.items() if name != TREE}


class Evolved(Family):
    def __init__(self, plain: Family) -> None:
        self.plain, self.name, self.label = plain, _PREFIX + plain.name, f"{plain.label}, evolved"
        self.tasks, self.holds_rows, self.vetted = plain.tasks, plain.holds_rows, plain.vetted

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {TREE: choice("X")} | self.plain.space(problem)

    def build(self, params: Params, problem: Problem) -> Any:
        from sklearn.impute import SimpleImputer

        tree, settings = split(params)
        *preprocessing, model = (step for _, step in self.plain.build(settings, problem).steps)
        # Only the tree families' preprocessing leaves blanks, which these steps do not take.
        fill = SimpleImputer(keep_empty_features=True) if tree.size and self.plain.trees_knob else None
        return pipeline(*preprocessing, fill, *tree.transformers(problem), model)

    def cost(self, params: Params, problem: Problem) -> float:
        tree, settings = split(params)
        return self.plain.cost(settings, replace(problem, levels=(0,) * tree.width(problem.width)))

    def refusal(self, problem: Problem) -> str | None:
        return self.plain.refusal(problem)

    def settled(self, params: Params, fitted: list[Any]) -> Params:
        return self.plain.settled(params, fitted)
