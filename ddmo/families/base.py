"""What a model family tells the search. A family imports its libraries only when it builds, so listing is instant."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ddmo.families.knob import Knob, Params

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


@dataclass(frozen=True)
class Problem:
    """The shape of one fit: its rows, each column's number of category codes (0 for a number), and its classes."""

    rows: int
    levels: tuple[int, ...]
    n_classes: int = 0
    seed: int = 0

    @property
    def task(self) -> str:
        return "classification" if self.n_classes else "regression"

    @property
    def outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def width(self) -> int:
        """About how many columns there are once categories are flags."""
        return sum(1 if levels <= 2 else min(levels, 24) for levels in self.levels)

    @property
    def layout(self) -> dict[str, Any]:
        """The arguments that tell a preprocessing step about the table."""
        return {"levels": self.levels if any(self.levels) else (), "classes": bool(self.n_classes)}

    def pick(self, regressor: Any, classifier: Any) -> Any:
        return classifier if self.n_classes else regressor


class Start(NamedTuple):
    """Settings worth trying on any table, on top of the defaults. The default search takes low turns first."""

    turn: float
    params: Params


class Family(ABC):
    name: str
    label: str
    tasks: tuple[str, ...] = ("classification", "regression")
    #: The fitted model contains feature rows, so it leaves this machine only with `share_data`.
    holds_rows = False
    #: Its models are known to open from a file again. Any other's are checked trial by trial.
    vetted = True
    #: Its estimator settles for what it has when a fold's seconds are up.
    anytime = False
    #: The knob that counts trees, for strategies that ration them.
    trees_knob: str | None = None

    @abstractmethod
    def space(self, problem: Problem) -> dict[str, Knob]: ...

    @abstractmethod
    def build(self, params: Params, problem: Problem) -> "Pipeline":
        """An unfitted pipeline, from the encoded table to the prediction."""

    def cost(self, params: Params, problem: Problem) -> float:
        """Modelled seconds for one fit on one core."""
        return 0.01 + 1e-6 * problem.rows * problem.width

    def refusal(self, problem: Problem) -> str | None:
        """Why this family cannot take the table, to follow 'because'."""
        return None if problem.task in self.tasks else f"it does not do {problem.task}"

    def starts(self, problem: Problem) -> list[Start]:
        return [Start(50, {})]

    def intensified(self, params: Params, problem: Problem) -> Params:
        """A dearer and probably better version of settings that have proved useful; or the same, if there is none."""
        return params

    def settled(self, params: Params, fitted: list[Any]) -> Params:
        """Settings for a refit with no held-out rows, given the final estimators of the folds."""
        return params

    def merged(self, settled: Params, effort: int) -> Params | None:
        """Settings for one fit, `effort` times as dear at most, to replace the fold models; None if their mean is best.

        Fold models that hold their rows repeat each other: one fit is more exact, and several times smaller.
        """
        return settled if self.holds_rows else None

    def defaults(self, problem: Problem) -> Params:
        return complete({}, self.space(problem))


def complete(params: Params, knobs: dict[str, Knob]) -> Params:
    """`params` with defaults for the knobs that it lacks, and without those that are not active."""
    full: Params = {}
    for name, knob in knobs.items():
        if knob.is_active(full):
            full[name] = params.get(name, knob.default)
    return full


def pipeline(*steps: Any) -> "Pipeline":
    """The steps that are not None, in order."""
    from sklearn.pipeline import make_pipeline

    return make_pipeline(*(step for step in steps if step is not None))
