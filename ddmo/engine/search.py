"""One search from start to end: read, split, audit, search, finish, score the test set."""

import contextlib
import errno
import logging
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from ddmo.config import SearchConfig
from ddmo.data import Finding, Table, keep_table, load_table
from ddmo.engine.budget import Budget
from ddmo.engine.checks import check_config, check_openmp
from ddmo.engine.closing import close_search
from ddmo.engine.interrupts import cancelled_by_interrupt
from ddmo.engine.lineage import prepare_search
from ddmo.engine.opening import opening_record
from ddmo.engine.planning import baselines, make_plan
from ddmo.engine.result import Progress, Result
from ddmo.engine.resuming import Past
from ddmo.engine.warm_start import choose_warm_starts, opening
from ddmo.engine.what_ifs import answer_what_ifs
from ddmo.errors import DdmoError, StoreError
from ddmo.search.archive import Archive
from ddmo.search.journal import Journal
from ddmo.search.loop import CANCELLED, Loop
from ddmo.search.plan import Clock, Plan
from ddmo.search.record import SearchRecord
from ddmo.search.strategies import STRATEGIES
from ddmo.search.trial import ranked
from ddmo.search.work import Workload
from ddmo.search.workers import Executor, open_executor
from ddmo.search.workers.child import describe
from ddmo.tracking import names
from ddmo.tracking.location import Location
from ddmo.tracking.reach import check_reachable
from ddmo.tracking.receipt import Receipt
from ddmo.tracking.recorder import Recorder

_PROGRESS_SECONDS = 0.1
_WHAT_IF_SHARE = 0.4
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)

logger = logging.getLogger("ddmo")


@dataclass(eq=False)
class Search:
    """`data` and `test` are paths, frames or tables. Under the id of an existing journal, it goes on from there."""

    data: Any
    config: SearchConfig
    test: Any = None
    progress: Callable[[Progress], None] | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    clock: Clock = field(default_factory=Clock)
    #: The id of the search whose recipe this one reuses.
    origin: str | None = None
    #: Who asked for it, where that is not the account that runs it.
    author: str | None = None

    def run(self) -> Result:
        check_config(self.config)
        check_openmp()
        self.location = Location.of(self.config.store)
        check_reachable(self.location)
        journal = Journal(self.location.home, self.id)
        self.past = Past.of(journal)
        with contextlib.closing(open_executor(self.config)) as executor:
            table = load_table(self.data, self.config)
            test = None if self.test is None else load_table(self.test, self.config, like=table)
            plan, findings = self._plan(table, test, executor.slots)
            executor.share(Workload(plan.dataset.X, plan.dataset.y, plan.space.problem))
            try:
                with journal, cancelled_by_interrupt(journal), ThreadPoolExecutor(1) as background:
                    for each in filter(None, (table, test)):
                        background.submit(keep_table, each, self.location.tables)
                    self.record = self._open_record(plan, journal, table, test, findings)
                    return self._run_recorded(plan, journal, executor, table)
            except OSError as error:
                raise self._worded(error) from error
            finally:
                if self.past is None and Receipt(journal).read() is None and not journal.in_use:
                    journal.discard()  # It never reached the store, so nothing refers to it.

    def _worded(self, error: BaseException) -> BaseException:
        if not isinstance(error, OSError) or error.errno not in _DISK_FAULTS:
            return error
        fix = "make room there or allow it, then resume the search or start it again"
        return StoreError(f"The folder {self.location.home} cannot be written ({error.strerror}); {fix}.")

    def _plan(self, table: Table, test: Table | None, slots: int) -> tuple[Plan, list[Finding]]:
        if self.past is None:
            dataset = prepare_search(table, self.config, test, self.origin, self.location)
            return make_plan(self.config, dataset, slots, self.location.remote)
        self.past.check_tables(table, test)
        self.clock = Clock(self.clock.origin - self.past.seconds)
        dataset = prepare_search(table, self.config, test, self.past.first.origin, self.location)
        return self.past.plan(self.config, dataset, slots, self.location.remote), []

    def _open_record(
        self, plan: Plan, journal: Journal, table: Table, test: Table | None, findings: list[Finding]
    ) -> SearchRecord:
        if self.past is not None:
            record = self.past.reopened(plan, self.clock)
        else:
            record = opening_record(self.id, plan, table, test, findings, self.clock, self.location)
            own: dict[str, Any] = {"origin": self.origin, "author": self.author or record.author}
            if self.config.warm_start:
                starts, finding = choose_warm_starts(plan, record, test or table, self.location)
                own |= {"warm_starts": starts, "findings": [*record.findings, finding]}
            record = record.model_copy(update=own)
        Receipt(journal).owe(self.location)
        if self.past is None:
            journal.note_sources(data=self.data, test=self.test)
        journal.add_record(record)
        journal.add_artifact(names.CONFIG_FILE, SearchConfig(**record.config).to_yaml().encode())
        return record

    def _run_recorded(self, plan: Plan, journal: Journal, executor: Executor, table: Table) -> Result:
        strategy = STRATEGIES[self.config.strategy](plan)
        self.archive, self.recorder = Archive(plan, journal), Recorder(self.location, journal)
        budget = Budget(self.archive, self.recorder, self.clock)
        self._reported_at, self._warned = -_PROGRESS_SECONDS, False
        try:
            self._audit(plan, journal, executor, budget)
            loop = Loop(self.archive, strategy, executor, self.clock, budget.for_trials, self._on_turn)
            reason = loop.run([*baselines(plan), *map(opening, self.record.warm_starts)])
            self.record, model = close_search(self.record, self.archive, executor, budget, table)
            executor.close()
            # A strategy that blends may read any ranking trial's predictions again, if the search is resumed.
            read_again = [trial.number for trial in ranked(self.archive.trials.values()) if strategy.max_members > 1]
            journal.tidy(self.archive.members, {*self.archive.members, *read_again})
        except BaseException as error:
            known = self._worded(error)
            with contextlib.suppress(OSError):  # The first fault is the one to report.
                self._end("failed", str(known) if isinstance(known, DdmoError) else f"It broke off: {describe(known)}.")
            raise
        self._end("cancelled" if reason == CANCELLED else "finished", reason)
        self.recorder.raise_if_never_reached()
        if self.recorder.error is not None:
            action = "The record waits in this folder; `ddmo runs` or the app delivers it once the store is back."
            self.record.findings.append(Finding("undelivered", "warning", (), str(self.recorder.error), action))
        return Result(str(self.recorder.run_id), model, self.record, list(self.archive.trials.values()))

    def _audit(self, plan: Plan, journal: Journal, executor: Executor, budget: Budget) -> None:
        if plan.dataset.what_ifs and not (self.past and self.past.has_begun):
            audited = answer_what_ifs(plan, executor, _WHAT_IF_SHARE * budget.left(), journal.cancelled)
            findings = [*audited, *self.record.findings[len(audited) :]]
            self.record = self.record.model_copy(update={"findings": findings})
            journal.add_record(self.record)

    def _on_turn(self) -> None:
        self.recorder.raise_if_never_reached()
        if not self.archive.journal.cancelled():
            self.recorder.keep_pace(len(self.archive.trials))
        if self.archive.unstorable and not self._warned:
            self._warned = True
            trial, cause = next(iter(self.archive.unstorable.items()))
            logger.warning("Trial %d cannot be stored; if it wins, it comes back in memory only. %s", trial, cause)
        if self.progress is not None and (now := self.clock()) >= self._reported_at + _PROGRESS_SECONDS:
            self._reported_at = now
            self.progress(Progress(self.record, self.recorder.run_id, now, list(self.archive.trials.values())))

    def _end(self, state: str, reason: str) -> None:
        self.recorder.wait_until_reached()
        ending = {"state": state, "stop_reason": self.location.redact(reason), "seconds": self.clock()}
        self.record = self.record.model_copy(update=ending | {"earlier_looks": self.recorder.earlier_looks})
        try:
            self.archive.journal.add_record(self.record)
        finally:
            self.recorder.finish()
