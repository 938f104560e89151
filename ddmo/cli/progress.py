"""A search in the foreground: its progress and warnings on standard error, and an orderly end at Ctrl-C."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ddmo.cli.printing import literal

if TYPE_CHECKING:
    from ddmo.engine.result import Progress
    from ddmo.search.record import SearchRecord

_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def watching(store: str | None = None, search_id: str | None = None) -> Iterator[Callable[["Progress"], None]]:
    """Gives a search's `progress` callback. The first Ctrl-C cancels the search, and a second one breaks off."""
    watcher = _Watcher(store, search_id)
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, watcher.interrupt))
        if watcher.console.is_interactive:
            stack.enter_context(watcher.bar)
        yield watcher.show


class _Watcher:
    def __init__(self, store: str | None, search_id: str | None) -> None:
        from rich import progress
        from rich.console import Console

        self.console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        columns = (
            progress.SpinnerColumn(),
            progress.BarColumn(24),
            progress.TextColumn("{task.description}", markup=False),
        )
        self.bar = progress.Progress(*columns, console=self.console, transient=True, refresh_per_second=5)
        self._task = self.bar.add_task("Reading the table", total=None)
        self._store, self._search_id = store, search_id
        self._said: set[str] = set()
        self._next_line = 0.0
        self._cancelled = False

    def interrupt(self, *_: object) -> None:
        # Before the search has a journal there is no model to keep, and nothing half written.
        if self._cancelled or self._search_id is None:
            raise KeyboardInterrupt
        from ddmo.jobs import cancel

        if not cancel(self._search_id, self._store):
            raise KeyboardInterrupt
        self._cancelled = True
        # A signal may land in the middle of a write, so the answer comes from a thread.
        answer = "Ending with the best model so far; press Ctrl-C again to break off."
        threading.Thread(target=self._say_once, args=(answer,)).start()

    def show(self, progress: "Progress") -> None:
        record = progress.record
        if record.id != self._search_id:  # A study runs several searches, each with a clock of its own.
            self._search_id, self._next_line = record.id, 0.0
            self._say_once(f"Search {record.name}")
        self._say_once(_opening(record))
        for finding in record.findings:
            if finding.level == "warning":
                self._say_once(f"Warning: {finding}", "yellow")
            elif finding.code == "search-size":
                self._say_once(str(finding))
        done, line = _standing(progress)
        self.bar.update(self._task, description=literal(line), completed=done or 0, total=None if done is None else 1)
        if not self.console.is_interactive and progress.trials and progress.seconds >= self._next_line:
            self._next_line = progress.seconds + _SECONDS_BETWEEN_LINES
            self.console.print(literal(line), soft_wrap=True)

    def _say_once(self, text: str, style: str | None = None) -> None:
        if text not in self._said:
            self._said.add(text)
            self.console.print(literal(text), style=style, soft_wrap=True)


def _opening(record: "SearchRecord") -> str:
    from ddmo.data import Target
    from ddmo.metrics import METRICS

    target = Target.from_dict(record.target)
    positive = "" if target.positive is None else f" The positive class is {target.classes[target.positive]!r}."
    test = f"{record.test_rows:,} test rows are locked away" if record.test_rows else "there is no test set"
    return (
        f"{target.task.capitalize()} of {target.name!r}. {target.reason}{positive} Searching on"
        f" {METRICS[record.metric].label} in {record.folds} folds of {record.train_rows:,} rows; {test}."
    )


def _standing(progress: "Progress") -> tuple[float | None, str]:
    """The share of the budget that is spent, if there is one, and a line about the trials so far."""
    from ddmo.analysis.wording import format_score
    from ddmo.search.trial import ranked

    seconds, most = progress.record.config["time_budget"], progress.record.config["n_trials"]
    counted = sum(trial.counts for trial in progress.trials)
    shares = [used / limit for used, limit in ((progress.seconds, seconds), (counted, most)) if limit]
    line = f"{progress.seconds:.0f}{f'/{seconds:g}' if seconds else ''} s, {counted}{f'/{most}' if most else ''} trials"
    for best in ranked(progress.trials)[:1]:
        line += f", best CV score {format_score(best.score)} ({'baseline ' * best.baseline}{best.family})"
    return max(shares, default=None), line
