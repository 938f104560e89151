"""The finished trials of a search, with the models that may yet be needed."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ddmo.errors import ModelFileError
from ddmo.predictor import Blend, FoldModel, Member, Predictor, model_bytes, safe
from ddmo.search.intervals import residual_quantiles
from ddmo.search.journal import Journal
from ddmo.search.plan import Plan
from ddmo.search.trial import Trial, finalists_among, ranked

_BLEND_CANDIDATES = 24


class Archive:
    """Everything goes to the journal as it comes, and an archive made on an existing journal starts from it."""

    def __init__(self, plan: Plan, journal: Journal) -> None:
        self.plan, self.journal = plan, journal
        self.trials = {trial.number: trial for trial in journal.trials()}
        self.members: dict[int, Member] = {}
        #: Why a trial's models cannot be written safely. They then live in memory only.
        self.unstorable: dict[int, str] = {}
        for trial in self.candidates(self.trials.values()):
            if (file := journal.member_file(trial.number)).exists():
                self.members[trial.number] = Member.unpack(self._member(trial, []).describe(), file.read_bytes())

    def candidates(self, trials: Iterable[Trial]) -> list[Trial]:
        """The trials that the final model may use. One that drops out never returns, whatever the order of arrival."""
        blends = self.plan.max_members > 1
        per_family = max(3, math.ceil(_BLEND_CANDIDATES / len(self.plan.space.families))) if blends else 1
        counts: Counter[str] = Counter()
        chosen = []
        for trial in ranked(trials):
            counts[trial.family] += not trial.baseline
            if trial.baseline or trial.keep or counts[trial.family] <= per_family:
                chosen.append(trial)
        return chosen

    def usable(self) -> list[Trial]:
        """The candidates whose models are at hand, best first."""
        return ranked(self.trials[number] for number in self.members)

    def finalists(self) -> list[Trial]:
        return finalists_among(self.usable())

    def _member(self, trial: Trial, models: list[FoldModel]) -> Member:
        holds_rows = self.plan.families[trial.family].holds_rows
        return Member(trial.number, trial.family, trial.params, models, trial.inputs, holds_rows)

    def add(self, trial: Trial, out_of_fold: np.ndarray | None, models: list[FoldModel]) -> None:
        self.trials[trial.number] = trial
        member, wanted = self._member(trial, models), set(self.members)
        if trial.ranks:
            self.members[trial.number] = member
            wanted = {each.number for each in self.candidates(self.trials[number] for number in self.members)}
        logged = trial.state == "complete" and self.plan.config.log_models == "all"
        packed = self._pack(member) if trial.number in wanted or logged else None
        self.journal.add_trial(trial, out_of_fold, packed if trial.number in wanted else None)
        if logged and packed and out_of_fold is not None:
            model = self.predictor(Blend({trial.number: 1.0}), out_of_fold, also=member)
            self.journal.add_model("model", model_bytes(model), trial.number)
        self.keep_only(wanted)

    def _pack(self, member: Member) -> bytes | None:
        try:
            packed = member.packed
            if not self.plan.families[member.family].vetted:
                safe.loads(packed)
        except ModelFileError as error:
            self.unstorable[member.trial] = str(error)
            return None
        return packed

    def keep_only(self, numbers: set[int]) -> None:
        for number in set(self.members) - numbers:
            del self.members[number]
            self.journal.member_file(number).unlink(missing_ok=True)

    def predictor(
        self, blend: Blend, out_of_fold: np.ndarray, threshold: float | None = None, also: Member | None = None
    ) -> Predictor:
        """The blend's members, and those that feed them, as a model of raw rows."""
        at_hand = self.members | ({also.trial: also} if also else {})
        members, needed = {}, list(blend.weights)
        while needed:
            member = at_hand[needed.pop()]
            members[member.trial] = member
            needed += member.inputs
        dataset = self.plan.dataset
        residuals = residual_quantiles(self.plan.outcome(out_of_fold))
        return Predictor(
            dataset.schema, dataset.target, members, blend, threshold, residuals, {"search": self.journal.id}
        )
