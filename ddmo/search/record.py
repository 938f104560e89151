"""The record of a search: all that a reader needs apart from the trials, predictions and models."""

from typing import Any, Literal

from ddmo.data import Finding
from ddmo.families import Knob
from ddmo.metrics import Scores
from ddmo.search.trial import Frozen

FORMAT_VERSION = 1

State = Literal["running", "finished", "cancelled", "failed"]


class Finalist(Frozen):
    """A baseline, a family's best trial, or the blend. `cv` scores were used to choose; `test` scores were not."""

    #: The family, `baseline_<family>` or `blend`. It also names the finalist's model and predictions.
    name: str
    family: str
    trial: int | None = None
    baseline: bool = False
    params: dict[str, Any] = {}
    #: Each member trial's share.
    weights: dict[int, float] = {}
    calibrated: bool = False
    threshold: float | None = None
    cv: Scores = {}
    cv_std: Scores = {}
    fold_scores: list[float | None] = []
    test: Scores = {}
    #: For regression: train_ and test_ metrics, predicted_r2_train and predicted_r2_test.
    report: Scores = {}
    size_bytes: int | None = None
    predict_seconds_per_row: float | None = None


class Verdict(Frozen):
    """Whether the winner beats a baseline by more than noise. `gain` is positive when the winner is better."""

    baseline: str
    basis: Literal["test", "cv"]
    gain: float
    interval: tuple[float, float]

    @property
    def beats(self) -> bool:
        return self.interval[0] > 0


class OuterScore(Frozen):
    """The winner's settings, fitted anew and scored in repeated folds of every row."""

    mean: float
    std: float
    folds: int
    repeats: int


class WarmStart(Frozen):
    """Settings that a search took from an earlier one, as it ran them."""

    #: The earlier search's id, its table's name, and the number of its trial.
    search: str
    table_name: str
    trial: int
    #: Between the two tables' meta-features.
    distance: float
    family: str
    params: dict[str, Any]


class SearchRecord(Frozen):
    format_version: int = FORMAT_VERSION
    id: str
    name: str
    experiment: str
    author: str
    #: Seconds since the epoch.
    started_at: float
    state: State = "running"
    #: Why it ended, as a sentence.
    stop_reason: str = ""
    seconds: float = 0.0
    #: The time between its stops and resumes, which `seconds` leaves out.
    paused_seconds: float = 0.0

    config: dict[str, Any]
    versions: dict[str, str]
    workers: int
    #: The search whose recipe this one reuses, by its id.
    origin: str | None = None
    #: Its first search trials, in order.
    warm_starts: list[WarmStart] = []

    table_name: str
    table_digest: str
    test_table_digest: str | None = None
    split_digest: str
    test_digest: str | None = None
    train_rows: int
    test_rows: int
    folds: int
    #: The rows that one fold trains on.
    fold_rows: int
    #: `Schema.to_dict()` and `Target.to_dict()`.
    table_schema: dict[str, Any]
    target: dict[str, Any]
    #: What warm starts compare tables by.
    meta_features: dict[str, float] = {}
    metric: str
    space: dict[str, dict[str, Knob]] = {}
    findings: list[Finding] = []

    #: Best first: the first is the winner.
    finalists: list[Finalist] = []
    #: 95%, by the bootstrap.
    test_interval: tuple[float, float] | None = None
    verdicts: list[Verdict] = []
    outer: OuterScore | None = None
    #: Whether the final model was fitted anew on every row, after it was scored.
    refitted: bool = False
    #: How often this search has scored the test set, and how often others had before it.
    own_looks: int = 0
    earlier_looks: int = 0

    @property
    def winner(self) -> Finalist | None:
        return self.finalists[0] if self.finalists else None

    @property
    def cv_score(self) -> float | None:
        return self.winner.cv.get(self.metric) if self.winner else None

    @property
    def test_score(self) -> float | None:
        return self.winner.test.get(self.metric) if self.winner else None
