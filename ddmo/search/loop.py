"""The one trial loop: it asks a strategy, hands folds to workers, and archives what comes back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ddmo.search.archive import Archive
from ddmo.search.flight import Flight
from ddmo.search.plan import Clock
from ddmo.search.pruning import below_median
from ddmo.search.stopping import on_plateau
from ddmo.search.strategies import History, Stop, Strategy, Wait
from ddmo.search.trial import Proposal, Trial
from ddmo.search.workers import Executor, Job

CANCELLED = "It was cancelled."
OUT_OF_TIME = "The time budget was used up."
_CUT_OFF = "The search ended before the last fold"
_POLL_SECONDS = 0.02
#: Restarting a worker costs over a second, so a fold that is no longer wanted gets this long to end by itself.
_GRACE_SECONDS = 0.4
_FAILURES_TO_GIVE_UP = 25


@dataclass(eq=False)
class Loop:
    archive: Archive
    strategy: Strategy
    executor: Executor
    clock: Clock
    #: Wall seconds left for trials, or None without a time budget.
    seconds_left: Callable[[], float | None]
    #: Called on every turn of the loop. An error that it raises ends the search.
    on_turn: Callable[[], None]

    def __post_init__(self) -> None:
        self.plan, self.journal = self.archive.plan, self.archive.journal
        self._proposals = self.journal.proposals()
        # After a resume, settings that were cut off may be proposed again.
        cut = {number for number, trial in self.archive.trials.items() if trial.error == _CUT_OFF}
        self._seen = {proposal.key for number, proposal in self._proposals.items() if number not in cut}
        self._counted = sum(proposal.counts for proposal in self._proposals.values())
        self._flights: dict[int, Flight] = {}
        #: What the strategy has been told, and what it has not.
        self._known: list[Trial] = []
        self._pending = dict(self._proposals)
        self._waiting = False
        self._stop: Stop | None = None

    def run(self, openings: list[Proposal]) -> str:
        """Run the openings (baselines and warm starts), then the strategy's trials. Returns why the search ended."""
        try:
            self._reveal()
            for number in sorted(self._proposals.keys() - self.archive.trials.keys()):
                self._launch(number)
            for proposal in openings[len(self._proposals) :]:
                self._propose(proposal)
            while (reason := self._reason_to_end()) is None:
                while self._has_room() and self._ask():
                    pass
                for job in self.executor.collect(_POLL_SECONDS if self._flights else 0):
                    self._land(job)
                self.on_turn()
            # The coordinator may have been busy for long, as when it loads its libraries.
            for job in self.executor.collect(0):
                self._land(job)
        except KeyboardInterrupt:
            self.journal.cancel()
            reason = CANCELLED
        for flight in list(self._flights.values()):
            if flight.begun and flight.number not in self.archive.trials:
                self._close(flight, "timeout", _CUT_OFF)
            else:
                self._ground(flight, _GRACE_SECONDS)
        return reason

    def _reason_to_end(self) -> str | None:
        if self._stop is not None and not self._flights:
            return self._stop.reason
        # With no model yet there is nothing to return, so the first baseline is always waited for.
        if not self.archive.members and any(flight.proposal.baseline for flight in self._flights.values()):
            return None
        if self.journal.cancelled():
            return CANCELLED
        left = self.seconds_left()
        return OUT_OF_TIME if left is not None and left <= 0 else None

    def _has_room(self) -> bool:
        if self._stop is not None or self._waiting:
            return False
        if self.plan.repeats:
            return min(self._pending, default=np.inf) > len(self._proposals) - self.plan.workers
        # One job waits behind each worker, so that none idles while the coordinator is busy.
        return sum(len(flight.jobs) for flight in self._flights.values()) < 2 * self.executor.slots

    def _reveal(self) -> None:
        """Make finished trials known. A search that repeats reveals them in order, and never ahead of need."""
        if not self.plan.repeats:
            due = [number for number in self._pending if number in self.archive.trials]
        else:
            due = []
            for number in self._pending:
                needed = number <= len(self._proposals) - self.plan.workers or (self._waiting and not due)
                if number not in self.archive.trials or not needed:
                    break
                due.append(number)
        for number in due:
            del self._pending[number]
            self._known.append(self.archive.trials[number])
            self._waiting = False

    def _ask(self) -> bool:
        config = self.plan.config
        left = None if config.n_trials is None else max(0, config.n_trials - self._counted)
        history = History(
            len(self._proposals),
            list(self._known),
            dict(self._pending),
            self._seen,
            left,
            self.seconds_left(),
            self.journal.out_of_fold,
        )
        answer = self._early_stop() or self.strategy.ask(history)
        if left == 0 and (isinstance(answer, Stop) or (isinstance(answer, Proposal) and answer.counts)):
            answer = Stop(f"All {config.n_trials} trials were run." if config.n_trials != 1 else "The trial was run.")
        if isinstance(answer, Wait):
            if not self._pending:
                raise RuntimeError(f"The strategy {config.strategy} waits, but no trial is pending.")
            self._waiting = True
        elif isinstance(answer, Stop):
            self._stop = answer
        else:
            self._propose(answer)
        self._reveal()
        return isinstance(answer, Proposal)

    def _early_stop(self) -> Stop | None:
        patience = self.plan.config.plateau
        if patience is not None and on_plateau(self._known, patience):
            return Stop(f"The last {patience} trials moved the best score by less than its fold standard deviation.")
        searched = [trial for trial in self._known[: 2 * _FAILURES_TO_GIVE_UP] if not trial.baseline]
        if len(searched) >= _FAILURES_TO_GIVE_UP and all(trial.state == "failed" for trial in searched):
            return Stop(f"The first {_FAILURES_TO_GIVE_UP} trials all failed.")
        return None

    def _propose(self, proposal: Proposal) -> None:
        number = len(self._proposals)
        self.journal.add_proposal(number, proposal)
        self._proposals[number] = self._pending[number] = proposal
        self._seen.add(proposal.key)
        self._counted += proposal.counts
        self._launch(number)
        self._reveal()

    def _prunes(self, proposal: Proposal) -> bool:
        return self.plan.config.pruner is not None and proposal.counts and not proposal.keep

    def _launch(self, number: int) -> None:
        proposal = self._proposals[number]
        inputs = tuple(self.plan.spread(self.journal.out_of_fold(earlier)) for earlier in proposal.inputs)
        flight = self._flights[number] = Flight(self.plan, number, proposal, inputs, list(self._known))
        # Folds that may be pruned go one at a time, or there would be nothing left to save.
        for index in range(1 if self._prunes(proposal) else len(self.plan.folds)):
            self.executor.submit(flight.job(index))

    def _land(self, job: Job) -> None:
        flight = next((flight for flight in self._flights.values() if job in flight.jobs), None)
        if flight is None:  # A sibling that ended in the same turn has already failed the trial.
            return
        flight.land(job)
        if job.error is not None:
            self._close(flight, "timeout" if job.timed_out else "failed", job.error)
        elif flight.whole:
            self._close(flight, "complete")
        elif self._prunes(flight.proposal):
            if below_median(flight.proposal, flight.fold_losses, flight.earlier):
                self._close(flight, "pruned")
            else:
                self.executor.submit(flight.job(len(flight.fitted)))

    def _ground(self, flight: Flight, grace: float) -> None:
        del self._flights[flight.number]
        for job in flight.jobs:
            self.executor.abandon(job, grace)

    def _close(self, flight: Flight, state: str, error: str | None = None) -> None:
        self._ground(flight, _GRACE_SECONDS)
        folds = flight.folds() if state == "complete" else []
        out_of_fold = np.concatenate([fold.predicted for fold in folds]) if folds else None
        self.archive.add(flight.trial(state, error, self.clock()), out_of_fold, [fold.model for fold in folds])
        self._reveal()
