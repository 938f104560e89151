"""What a search that goes on from its journal keeps from before."""

import time
from dataclasses import dataclass, replace
from typing import Self

from ddmo.config import SearchConfig
from ddmo.data import Dataset, Finding, Table
from ddmo.engine.planning import make_plan
from ddmo.errors import ConfigError, DataError
from ddmo.search.journal import Journal
from ddmo.search.plan import Clock, Plan
from ddmo.search.record import SearchRecord

#: The only options that a resume may change.
_CHANGEABLE = ("time_budget", "n_trials", "plateau", "workers", "cluster")


@dataclass(frozen=True)
class Past:
    first: SearchRecord
    last: SearchRecord
    #: The findings from before the search first ended; those that came after are made anew.
    findings: list[Finding]
    #: The time that it has had, as far as the journal shows.
    seconds: float
    #: Finished trials that count towards `n_trials`.
    counted: int
    has_begun: bool

    @classmethod
    def of(cls, journal: Journal) -> Self | None:
        if not (records := journal.records()):
            return None
        trials = journal.trials()
        findings = next(record.findings for record in reversed(records) if record.state == "running")
        seconds = max([records[-1].seconds, *(trial.finished_at for trial in trials)])
        return cls(records[0], records[-1], findings, seconds, sum(trial.counts for trial in trials), bool(trials))

    def extended(self, config: SearchConfig, seconds: float | None, trials: int | None) -> SearchConfig:
        """A further budget replaces what was left of the old one, and a plateau no longer ends the search."""
        if seconds is None and trials is None:
            return config
        further = config.replace(time_budget=seconds, n_trials=trials)
        return config.replace(
            time_budget=further.time_budget and round(self.seconds + further.time_budget, 1),
            n_trials=further.n_trials and self.counted + further.n_trials,
            plateau=None,
        )

    def check_tables(self, table: Table, test: Table | None) -> None:
        for what, given, digest in (
            ("table", table, self.first.table_digest),
            ("test table", test, self.first.test_table_digest),
        ):
            if (given and given.digest) != digest:
                raise DataError(
                    f"The {what} has changed since the search {self.first.name} began;"
                    " give the same rows to resume it, or use refit for new ones."
                )

    def plan(self, config: SearchConfig, dataset: Dataset, workers: int, remote: bool) -> Plan:
        """Folds, rows and families follow from the first budget, or new trials would not compare with the old."""
        first = self.first
        at_first = config.replace(**{name: first.config[name] for name in _CHANGEABLE})
        plan, _ = make_plan(at_first, dataset, first.workers, remote)
        if (dataset.split_digest, len(plan.folds), plan.space.problem.rows) != (
            first.split_digest,
            first.folds,
            first.fold_rows,
        ) or _knob_names(plan.space.knobs) != _knob_names(first.space):
            raise ConfigError(
                f"The folds or the space of the search {first.name} no longer come out as they did with ddmo"
                f" {first.versions['ddmo']}; resume it with that version and the same space, or start a new search."
            )
        return replace(plan, config=config, workers=workers)

    def reopened(self, plan: Plan, clock: Clock) -> SearchRecord:
        """It keeps its winner until it has a new one, as the store keeps the model."""
        going_on = {
            "state": "running",
            "stop_reason": "",
            "seconds": self.seconds,
            "paused_seconds": max(0.0, time.time() - clock() - self.last.started_at),
            "config": self.last.config | {name: getattr(plan.config, name) for name in _CHANGEABLE},
            "workers": plan.workers,
            "findings": self.findings,
        }
        return self.last.model_copy(update=going_on)


def _knob_names(space: dict[str, dict]) -> dict[str, set[str]]:
    return {family: set(knobs) for family, knobs in space.items()}
