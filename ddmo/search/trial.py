"""What a strategy proposes, and the frozen record of how it went."""

import json
import math
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from ddmo.metrics import Scores


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Proposal(Frozen):
    family: str
    params: dict[str, Any] = {}
    baseline: bool = False
    #: The share of the full resource. The loop rations rows; a strategy that rations trees sets the knob itself.
    fraction: float = 1.0
    unit: Literal["rows", "trees"] = "rows"
    #: A place in a schedule. A promotion names the trial that it continues, and does not count towards `n_trials`.
    resource: float | None = None
    bracket: int | None = None
    rung: int | None = None
    promotes: int | None = None
    #: Earlier trials, proposed with `keep`, whose out-of-fold predictions are added to the features.
    inputs: tuple[int, ...] = ()
    #: Keep its models for the blend, however it ranks.
    keep: bool = False
    #: Seconds after which an iterative model should settle for what it has in a fold.
    fold_seconds: float | None = None
    #: The strategy's reasoning, for the record. It must be plain JSON.
    notes: dict[str, Any] = {}

    @property
    def counts(self) -> bool:
        return not self.baseline and self.promotes is None

    @property
    def key(self) -> str:
        """Equal for proposals of the same settings."""
        return json.dumps([self.family, self.params, self.inputs], sort_keys=True)


class Trial(Proposal):
    number: int
    state: Literal["complete", "pruned", "failed", "timeout"]
    error: str | None = None
    #: The searched metric's mean over the folds that ran, with its natural sign, and its value in each.
    score: float | None = None
    fold_scores: list[float | None] = []
    #: What strategies minimise: the score turned so that lower is better. Use `loss`, which is never missing.
    mean_loss: float | None = None
    fold_losses: list[float | None] = []
    means: Scores = {}
    stds: Scores = {}
    #: Worker seconds over all folds, and the part of them spent predicting.
    seconds: float = 0.0
    predict_seconds: float = 0.0
    #: Seconds into the search.
    finished_at: float = 0.0

    @property
    def loss(self) -> float:
        return math.inf if self.mean_loss is None else self.mean_loss

    @property
    def ranks(self) -> bool:
        """Only a trial with every fold at the full resource may rank or move the curve."""
        return self.state == "complete" and self.fraction == 1 and self.mean_loss is not None


def ranked(trials: Iterable[Trial]) -> list[Trial]:
    """The trials that rank, best first. The earlier wins a tie."""
    return sorted((trial for trial in trials if trial.ranks), key=lambda trial: (trial.loss, trial.number))


def finalists_among(trials: Iterable[Trial]) -> list[Trial]:
    """The baselines and each family's best search trial, best first."""
    best: dict[object, Trial] = {}
    for trial in ranked(trials):
        best.setdefault(trial.number if trial.baseline else trial.family, trial)
    return list(best.values())
