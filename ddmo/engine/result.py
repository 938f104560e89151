"""What a search hands back."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ddmo.analysis.tables import leaderboard, trial_table
from ddmo.analysis.wording import summary
from ddmo.data import Finding
from ddmo.predictor import Predictor
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial


@dataclass(frozen=True)
class Progress:
    """What a `progress` callback is given, a few times a second."""

    record: SearchRecord
    run_id: str | None
    seconds: float
    trials: list[Trial]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    run_id: str
    model: Predictor
    record: SearchRecord
    #: The trials as records, in the order in which they finished.
    history: list[Trial] = field(default_factory=list)

    @property
    def metric(self) -> str:
        return self.record.metric

    @property
    def cv_score(self) -> float | None:
        """The score that chose the winner, and so a little optimistic."""
        return self.record.cv_score

    @property
    def test_score(self) -> float | None:
        return self.record.test_score

    @property
    def test_interval(self) -> tuple[float, float] | None:
        return self.record.test_interval

    @property
    def findings(self) -> list[Finding]:
        return self.record.findings

    @property
    def stop_reason(self) -> str:
        return self.record.stop_reason

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        return leaderboard(self.record)

    @cached_property
    def trials(self) -> pd.DataFrame:
        return trial_table(self.history)

    def __repr__(self) -> str:
        warnings = [str(finding) for finding in self.findings if finding.level == "warning"]
        sentences = [each for each in summary(self.record, self.history) if each not in "".join(warnings)]
        return "\n".join([f"Search {self.run_id}: {self.model!r}", *sentences, *warnings])
