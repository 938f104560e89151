"""The local journal of a search. The loop appends to it, tracking delivers it, and a resume replays it."""

import io
import json
import os
import shutil
import threading
from collections.abc import Container
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout

from ddmo.errors import SearchError, StoreError
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Proposal, Trial

Event = dict[str, Any]

STILL_RUNNING = "This search is still running; wait for it, or cancel it first."


class Journal:
    """A folder with `events.jsonl`, and the files that its events name.

    Each event has a `kind`: `record`, `proposal`, `trial`, `model` or `artifact`. A file is written before
    its event, so a crash can leave a stray file or a torn last line, but never an event without its file.
    """

    def __init__(self, home: Path, search_id: str) -> None:
        self.id, self.folder = search_id, home / "searches" / search_id
        self.grown = threading.Event()
        self._log = self.folder / "events.jsonl"
        self._lock = FileLock(self.folder / "lock", thread_local=False)

    def __enter__(self) -> Self:
        """Become the one writer. The system drops the lock if the process dies, which is how a crash shows."""
        for part in ("predictions", "members", "outbox"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0.5)
        except Timeout:
            raise SearchError(STILL_RUNNING) from None
        if self._log.exists():
            os.truncate(self._log, self._log.read_bytes().rfind(b"\n") + 1)
        return self

    def __exit__(self, *_: object) -> None:
        self.forget_cancel()
        self._lock.release()

    @property
    def in_use(self) -> bool:
        if not self.folder.exists():
            return False
        try:
            # Another reader may hold it for an instant, to ask the same.
            with FileLock(self._lock.lock_file).acquire(timeout=0.02, poll_interval=0.004):
                return False
        except Timeout:
            return True

    def cancel(self) -> None:
        (self.folder / "cancel").touch()

    def cancelled(self) -> bool:
        return (self.folder / "cancel").exists()

    def forget_cancel(self) -> None:
        (self.folder / "cancel").unlink(missing_ok=True)

    def note_sources(self, **sources: Any) -> None:
        """Remember which files the tables came from. One within the working folder is followed if that moves."""
        paths = {name: Path(each).resolve() for name, each in sources.items() if isinstance(each, str | os.PathLike)}
        root = self.folder.parents[2]
        noted = {
            name: str(path.relative_to(root) if path.is_relative_to(root) else path) for name, path in paths.items()
        }
        (draft := self.folder / "sources.draft").write_text(json.dumps(noted))
        draft.replace(self.folder / "sources.json")

    def sources(self) -> dict[str, Path]:
        noted = json.loads(file.read_text()) if (file := self.folder / "sources.json").exists() else {}
        return {name: self.folder.parents[2] / path for name, path in noted.items()}

    def _append(self, kind: str, **content: Any) -> None:
        line = memoryview(json.dumps({"kind": kind, **content}).encode() + b"\n")
        with self._log.open("ab", buffering=0) as log:
            end = log.tell()
            try:
                while line:
                    line = line[log.write(line) :]
            except OSError:  # On a full disk, half a line would spoil the next one too.
                log.truncate(end)
                raise
        self.grown.set()

    def events(self, offset: int = 0) -> list[tuple[Event, int]]:
        """The whole events from a byte offset on, each with the offset that follows it."""
        if not self._log.exists():
            return []
        events = []
        with self._log.open("rb") as log:
            log.seek(offset)
            for line in log:
                if line.endswith(b"\n"):
                    offset += len(line)
                    events.append((self._parse(line), offset))
        return events

    def _parse(self, line: bytes) -> Event:
        try:
            return json.loads(line)
        except ValueError:
            raise StoreError(f"The journal {self._log} is damaged; start the search again.") from None

    def _of_kind(self, kind: str) -> list[Event]:
        return [event for event, _ in self.events() if event["kind"] == kind]

    def add_record(self, record: SearchRecord) -> None:
        self._append("record", record=record.model_dump(mode="json"))

    def records(self) -> list[SearchRecord]:
        return [SearchRecord.model_validate(event["record"]) for event in self._of_kind("record")]

    def record(self) -> SearchRecord | None:
        return next(reversed(self.records()), None)

    def add_proposal(self, number: int, proposal: Proposal) -> None:
        self._append("proposal", number=number, proposal=proposal.model_dump(mode="json"))

    def proposals(self) -> dict[int, Proposal]:
        return {event["number"]: Proposal.model_validate(event["proposal"]) for event in self._of_kind("proposal")}

    def add_trial(self, trial: Trial, out_of_fold: np.ndarray | None, packed_models: bytes | None) -> None:
        if out_of_fold is not None:
            np.save(packed := io.BytesIO(), out_of_fold)  # Straight to a file, NumPy would not say why a write failed.
            (self.folder / "predictions" / f"{trial.number}.npy").write_bytes(packed.getbuffer())
        if packed_models is not None:
            self.member_file(trial.number).write_bytes(packed_models)
        self._append("trial", trial=trial.model_dump(mode="json"))

    def trials(self) -> list[Trial]:
        return [Trial.model_validate(event["trial"]) for event in self._of_kind("trial")]

    def out_of_fold(self, number: int) -> np.ndarray:
        return np.load(self.folder / "predictions" / f"{number}.npy")

    def member_file(self, number: int) -> Path:
        return self.folder / "members" / f"{number}.skops"

    def _post(self, content: bytes) -> str:
        name = os.urandom(8).hex()
        (self.folder / "outbox" / name).write_bytes(content)
        return f"outbox/{name}"

    def add_model(self, name: str, content: bytes, trial: int | None = None) -> None:
        """A model file to log under `name`, on a trial's run or else on the search's."""
        self._append("model", name=name, trial=trial, file=self._post(content))

    def add_artifact(self, name: str, content: bytes) -> None:
        self._append("artifact", name=name, file=self._post(content))

    def tidy(self, members: Container[int], predictions: Container[int]) -> None:
        """Delete all other trials' models and predictions, and any file that a crash left without its event."""
        for part, wanted in (("members", members), ("predictions", predictions)):
            for file in (self.folder / part).glob("[0-9]*"):
                if int(file.stem) not in wanted:
                    file.unlink()
        posted = {event.get("file") for event, _ in self.events()}
        for file in (self.folder / "outbox").iterdir():
            if f"outbox/{file.name}" not in posted:
                file.unlink(missing_ok=True)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
