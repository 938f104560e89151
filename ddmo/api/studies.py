"""A study is a set of ordinary searches that are read together: a race, or a nested score."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ddmo.analysis.nested import NestedScore
from ddmo.analysis.races import Race
from ddmo.config import SearchConfig
from ddmo.data import Table
from ddmo.engine.result import Progress
from ddmo.engine.warming import load_libraries
from ddmo.metrics import METRICS
from ddmo.tracking.store import open_store
from ddmo.tracking.studies import LoggedStudy, Study, get_study, log_study

#: A search's name has at most 200 characters, and what tells it from its siblings needs some.
_LONGEST_NAME = 150


class Entrant(NamedTuple):
    label: str
    table: Table
    config: SearchConfig
    test: Table | None


def study_name(kind: str, config: SearchConfig) -> str:
    return config.name[:_LONGEST_NAME] if config.name else f"{kind}-{uuid.uuid4().hex[:6]}"


@dataclass(frozen=True)
class StudyPlan:
    kind: Literal["race", "nested"]
    name: str
    metric: str
    entrants: list[Entrant]
    reach: float | None = None

    def _log(self, search_ids: list[str]) -> LoggedStudy:
        _, table, config, _ = self.entrants[0]
        study = Study(
            id=uuid.uuid4().hex,
            kind=self.kind,
            name=self.name,
            experiment=config.experiment or f"{table.name} - {config.target}"[:400],
            metric=self.metric,
            searches={search_id: each.label for search_id, each in zip(search_ids, self.entrants, strict=True)},
            reach=self.reach,
        )
        return log_study(open_store(config.store), study)

    def run(self, progress: Callable[[Progress], None] | None = None) -> Race | NestedScore:
        """Run the searches in turn. Cancelling one ends the study with those that have finished."""
        from ddmo.engine.search import Search

        study = self._log([uuid.uuid4().hex for _ in self.entrants])
        for search_id, each in zip(study.record.searches, self.entrants, strict=True):
            try:
                if each.config.time_budget is not None:
                    load_libraries(each.config)
            except KeyboardInterrupt:
                break
            if Search(each.table, each.config, each.test, progress, search_id).run().record.state == "cancelled":
                break
        outcome = read_study(study)
        study.log_summary(outcome.figures())
        return outcome

    def queue(self, author: str | None = None) -> LoggedStudy:
        """Submit the searches as jobs: all of them, or none."""
        from ddmo.jobs import cancel, submit

        search_ids = []
        try:
            for each in self.entrants:
                search_ids.append(submit(each.table, each.config, each.test, author=author))
            return self._log(search_ids)
        except BaseException:
            for search_id in reversed(search_ids):
                cancel(search_id, self.entrants[0].config.store)
            raise


def read_study(study: LoggedStudy, reach: float | None = None) -> Race | NestedScore:
    """From the searches that have finished. One that was cut short would not be a fair sample."""
    record = study.record
    finished = [search for search in study.searches() if search.state == "finished"]
    metric, labels = METRICS[record.metric], record.searches
    if record.kind == "nested":
        folds = {int(labels[each.id]): (each.run_id, each.record) for each in finished}
        return NestedScore(study.run_id, metric, folds, len(labels))
    strategies = dict.fromkeys(labels.values())
    seeds = {name: [each.trials for each in finished if labels[each.id] == name] for name in strategies}
    return Race(study.run_id, metric, seeds, len(labels), record.reach if reach is None else reach)


def load_study(run_id: str, store: str | Path | None = None, reach: float | None = None) -> Race | NestedScore:
    """Read a race or a nested score back from the store, as far as its searches have got."""
    return read_study(get_study(open_store(store), run_id), reach)
