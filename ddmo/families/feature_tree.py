"""Trees of feature steps, written as expressions such as `select(union(X, poly(X)), 8)`."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from ddmo.errors import ConfigError
from ddmo.families.base import Problem

SCALERS = {"standard": "StandardScaler", "robust": "RobustScaler", "minmax": "MinMaxScaler", "unit": "Normalizer"}
#: Each step's number of branches, and whether a number follows them.
STEPS = dict.fromkeys((*SCALERS, "poly"), (1, False)) | {"select": (1, True), "pca": (1, True), "union": (2, False)}
#: Products are taken among this many columns at most, since their count grows with the square.
_POLY_COLUMNS = 12

Path = tuple[int, ...]


@dataclass(frozen=True)
class FeatureTree:
    """A step over its branches; the leaf `X` is the table. `amount` is select's columns, or PCA's share of variance."""

    step: str = "X"
    branches: tuple["FeatureTree", ...] = ()
    amount: float | None = None

    def __str__(self) -> str:
        arguments = [*map(str, self.branches), *([] if self.amount is None else [f"{self.amount:g}"])]
        return f"{self.step}({', '.join(arguments)})" if arguments else self.step

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls._of(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError):
            raise ConfigError(f"The features {text!r} cannot be read; nest {', '.join(STEPS)} around X.") from None

    @classmethod
    def _of(cls, node: ast.expr) -> Self:
        match node:
            case ast.Name(id="X"):
                return cls()
            case ast.Call(ast.Name(id=step), [branch, ast.Constant(int() | float() as amount)]):
                if STEPS.get(step) == (1, True):
                    return cls(step, (cls._of(branch),), amount)
            case ast.Call(ast.Name(id=step), branches) if STEPS.get(step) == (len(branches), False):
                return cls(step, tuple(map(cls._of, branches)))
        raise ValueError

    @property
    def size(self) -> int:
        return bool(self.branches) + sum(branch.size for branch in self.branches)

    def subtrees(self, path: Path = ()) -> Iterator[tuple[Path, "FeatureTree"]]:
        yield path, self
        for at, branch in enumerate(self.branches):
            yield from branch.subtrees((*path, at))

    def grafted(self, path: Path, subtree: "FeatureTree") -> "FeatureTree":
        if not path:
            return subtree
        branches = (each.grafted(path[1:], subtree) if at == path[0] else each for at, each in enumerate(self.branches))
        return replace(self, branches=tuple(branches))

    def width(self, columns: int) -> int:
        """About how many columns come out, of a table with this many."""
        incoming = sum(branch.width(columns) for branch in self.branches) or columns
        if self.step == "poly":
            return (kept := min(incoming, _POLY_COLUMNS)) * (kept + 3) // 2
        return min(incoming, int(self.amount or 1)) if self.step == "select" else incoming

    def transformers(self, problem: Problem) -> list[Any]:
        """scikit-learn's steps, in the order in which a row passes them."""
        from sklearn import decomposition, feature_selection, pipeline, preprocessing

        if not self.branches:
            return []
        before = [branch.transformers(problem) for branch in self.branches]
        if self.step == "union":
            sides = [pipeline.make_pipeline(*steps) if steps else "passthrough" for steps in before]
            return [pipeline.FeatureUnion(list(zip(("left", "right"), sides, strict=True)))]
        strength = problem.pick(feature_selection.f_regression, feature_selection.f_classif)
        incoming = self.branches[0].width(problem.width)
        match self.step:
            case "select":
                own = [feature_selection.SelectKBest(strength, k=self.width(problem.width))]
            case "pca":
                own = [decomposition.PCA(self.amount)]
            case "poly":
                strongest = feature_selection.SelectKBest(strength, k=min(incoming, _POLY_COLUMNS))
                own = [strongest, preprocessing.PolynomialFeatures(2, include_bias=False)]
            case _:
                own = [getattr(preprocessing, SCALERS[self.step])()]
        return before[0] + own
