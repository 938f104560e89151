"""The family of a user's define-by-run function: `build(trial)` asks for settings and returns an estimator."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ddmo.errors import ConfigError
from ddmo.families.base import Family, Problem, pipeline
from ddmo.families.knob import Knob, Params

#: A range with no more steps than this is searched as a list of choices, so that it can be used up.
_FEW_STEPS = 8


@dataclass
class Suggester:
    """What `build` is given: Optuna's `suggest_*` calls, answered by `value_of(name, knob)`."""

    value_of: Callable[[str, Knob], Any]
    #: The settings as they are recorded, and the knob behind each.
    recorded: Params = field(default_factory=dict)
    knobs: dict[str, Knob] = field(default_factory=dict)
    #: The settings as `build` received them.
    params: Params = field(default_factory=dict)

    def suggest_float(
        self, name: str, low: float, high: float, *, step: float | None = None, log: bool = False
    ) -> float:
        return self._number(name, float(low), float(high), step, log)

    def suggest_int(self, name: str, low: int, high: int, *, step: int = 1, log: bool = False) -> int:
        return self._number(name, int(low), int(high), None if step == 1 else int(step), log)

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        labelled: dict[Any, Any] = {}
        for at, each in enumerate(choices):
            label = _label(each)
            labelled[f"{label} #{at}" if label in labelled else label] = each
        if not labelled:
            raise ConfigError(f"The knob {name} has no choices; give at least one value.")
        return self._ask(name, _choices(list(labelled)), lambda label: (label, labelled[label]))

    def _number(self, name: str, low: float, high: float, step: float | None, log: bool) -> Any:
        if low > high or (log and low <= 0):
            raise ConfigError(f"The knob {name} cannot run from {low:g} to {high:g}; put low first, above 0 if log.")
        integer, steps = isinstance(low, int), math.floor((high - low) / step + 1e-9) if step else math.inf

        def at_step(count: float) -> float:
            return round(low + min(count, steps) * (step or 0), 12)

        if low == high or steps < _FEW_STEPS:
            knob = _choices([low] if low == high else [at_step(count) for count in range(int(steps) + 1)])
            return self._ask(name, knob, lambda value: (value, value))
        middle = math.sqrt(low * high) if log else (low + high) / 2
        knob = Knob(round(middle) if integer else middle, low, high, log, integer)
        return self._ask(name, knob, lambda value: (at_step(round((value - low) / step)) if step else value,) * 2)

    def _ask(self, name: str, knob: Knob, settle: Callable[[Any], tuple[Any, ...]]) -> Any:
        if name not in self.params:  # As in Optuna, a name that is asked for again keeps its value.
            self.knobs[name] = knob
            self.recorded[name], self.params[name] = settle(self.value_of(name, knob))
        return self.params[name]


def _choices(values: list[Any]) -> Knob:
    return Knob(values[0], choices=tuple(values))


def _label(choice: Any) -> Any:
    """A choice as the record holds it: a plain value, or else words that are the same in every process."""
    choice = choice.item() if getattr(choice, "shape", None) == () else choice
    if isinstance(choice, str | int | None) or (isinstance(choice, float) and math.isfinite(choice)):
        return choice
    return getattr(choice, "__name__", None) or re.sub(r" at 0x[0-9a-f]+", "", " ".join(repr(choice).split()))


@dataclass(eq=False)
class Custom(Family):
    function: Callable[[Any], Any]
    #: What `OnNamedColumns` needs to know of the table.
    columns: list[tuple[str, str, int, list[str]]]
    labels: list[Any]
    knobs: dict[str, Knob] = field(default_factory=dict)

    name = "custom"
    label = "Your pipeline"
    holds_rows = True  # There is no telling what an arbitrary estimator keeps.
    vetted = False

    def space(self, problem: Problem) -> dict[str, Knob]:
        return dict(self.knobs)

    def estimator(self, trial: Suggester, problem: Problem) -> Any:
        """A fresh copy of what the function returns. Seeds that it leaves open are set, so that trials repeat."""
        from sklearn.base import clone, is_classifier, is_regressor

        built = self.function(trial)
        if not all(hasattr(built, method) for method in ("fit", "predict", "get_params")) or isinstance(built, type):
            raise ConfigError(f"It returned {type(built).__name__}, not a scikit-learn estimator that predicts")
        if problem.pick(is_classifier, is_regressor)(built):
            raise ConfigError(
                f"It returned a {problem.pick('classifier', 'regressor')}, but the task is {problem.task}"
            )
        built = clone(built)
        seeds = [name for name, value in built.get_params().items() if name.endswith("random_state") and value is None]
        return built.set_params(**dict.fromkeys(seeds, problem.seed))

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.named_columns import OnNamedColumns

        estimator = self.estimator(Suggester(lambda name, knob: params.get(name, knob.default)), problem)
        return pipeline(OnNamedColumns(estimator, self.columns, self.labels))
