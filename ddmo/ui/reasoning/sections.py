"""A view for each kind of reasoning that the record holds. Only the open one is worked out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import streamlit as st

from ddmo.analysis import beliefs, reasoning
from ddmo.analysis.wording import pruning_savings
from ddmo.search.record import SearchRecord
from ddmo.search.trial import Trial, ranked
from ddmo.ui.reasoning import belief_charts, charts
from ddmo.ui.text import muted, notice
from ddmo.ui.theme import MAX_MARKS

if TYPE_CHECKING:
    from ddmo.tracking.queries import LoggedSearch

_BRACKETS_AT_ONCE = 6


def show_reasoning(search: "LoggedSearch") -> None:
    record, trials = search.record, reasoning.searched(search.trials)
    if not trials:
        notice("No search trial has finished, so there is no reasoning to show.")
        return
    views = Views(record, trials, *reasoning.score_axis(record, trials))
    notes = {note for trial in trials for note in trial.notes}
    offered = {
        "Good and other trials": record.config["strategy"] == "tpe" and views.densities,
        "Gaussian process": bool(beliefs.guided(trials)) and views.gaussian_process,
        "Brackets": "turn" in notes and views.brackets,
        "Score against size": "generation" in notes and views.pipelines,
        "Rows and cost": "move" in notes and views.climbs,
        "Layers": "layer" in notes and views.layers,
        "Pruning": record.config["pruner"] is not None and views.pruning,
        "Families": views.families,
    }
    shown = {title: view for title, view in offered.items() if view}
    title = first = next(iter(shown))
    if len(shown) > 1:
        title = st.radio("Reasoning", shown, horizontal=True, label_visibility="collapsed", key=views.key("view"))
    shown[title or first]()


def _draw(chart: Any) -> None:
    st.altair_chart(chart, width="stretch")


@dataclass(frozen=True)
class Views:
    record: SearchRecord
    trials: list[Trial]
    #: The score's name, and the sign that turns a loss into it.
    label: str
    sign: int

    def key(self, name: str) -> str:
        return f"reasoning-{self.record.id}-{name}"

    def families(self) -> None:
        muted("Each family's share of the search's trials, and of its workers' time.")
        _draw(charts.family_chart(reasoning.family_shares(self.trials), self.label))

    def densities(self) -> None:
        good, other = beliefs.good_and_other(self.record, self.trials)
        knobs = [(each.family, name) for each in (*good, *other) for name in beliefs.free_knobs(self.record, each)]
        options = {f"{family}: {name}": (family, name) for family, name in knobs} | {"family": (None, None)}
        family, name = options[st.selectbox("Knob", options, key=self.key("knob"))]
        muted(
            f"TPE draws where the good trials ({len(good)} of {len(self.trials)}) are dense and the others are not. "
            "It weighs a family's knobs together; this is one of them, over all the trials so far."
        )
        knob, frame = beliefs.parzen_densities(self.record, self.trials, family, name)
        left, right = st.columns(2)
        left.altair_chart(belief_charts.density_chart(frame, knob, name or "family"), width="stretch")
        right.altair_chart(belief_charts.ratio_chart(frame, knob, name or "family"), width="stretch")

    def gaussian_process(self) -> None:
        guided = {trial.number: trial for trial in beliefs.guided(self.trials)}
        numbers, (left, right) = list(guided), st.columns(2)
        number = left.selectbox(
            "Just before trial",
            numbers,
            numbers.index((ranked(guided.values()) or [guided[numbers[-1]]])[0].number),
            lambda number: f"{number} ({guided[number].family})",
            key=self.key("trial"),
        )
        chosen = guided[number]
        if not (names := beliefs.free_knobs(self.record, chosen)):
            notice("This trial's family has no knob to search.")
            return
        name = right.selectbox("Along the knob", names, key=self.key(f"along-{chosen.family}"))
        why = "This trial had the highest expected improvement."
        if chosen.notes["explores"]:
            why = "The model expected next to nothing anywhere, so this trial explored a gap."
        muted(
            f"{why} The line and its 95% band hold the other knobs at this trial's settings; "
            "the earlier trials, in grey, differ in those too."
        )
        found = beliefs.gp_slice(self.record, self.trials, chosen, name, self.sign)
        _draw(belief_charts.belief_chart(found.curve, found.points, found.knob, name, self.label))
        _draw(belief_charts.improvement_chart(found.curve, found.points, found.knob, name))

    def brackets(self) -> None:
        frame = reasoning.brackets(self.trials, self.sign)
        unit = next(trial.unit for trial in self.trials if trial.bracket is not None)
        muted(f"Each line follows one configuration as it is promoted to more {unit}. Only the full resource ranks.")
        turns = frame.turn.unique().tolist()
        if len(turns) > _BRACKETS_AT_ONCE:
            starts = turns[::_BRACKETS_AT_ONCE]
            start = st.selectbox(
                "Start at number", starts, format_func=lambda turn: str(turn + 1), key=self.key("turn")
            )
            turns = [turn for turn in turns if turn >= start][:_BRACKETS_AT_ONCE]
        columns = st.columns(min(2, len(turns)))
        for at, turn in enumerate(turns):
            own = frame[frame.turn == turn]
            rungs = own.groupby("resource").size()
            title = f"{turn + 1}. Bracket {own.bracket.iloc[0]}: " + " → ".join(
                f"{count}×{units:.4g}" for units, count in rungs.items()
            )
            chart = charts.bracket_chart(own.tail(MAX_MARKS // 2), title, f"Units of {unit}", self.label)
            columns[at % 2].altair_chart(chart, width="stretch")

    def pruning(self) -> None:
        muted(
            f"{pruning_savings(self.record, self.trials)} A trial stops when its running mean is worse than the median "
            "of the complete trials before it. The dashed line is that median over all the trials so far."
        )
        paths, median = reasoning.fold_paths(self.record, self.trials, self.sign)
        _draw(charts.pruning_chart(paths.tail(MAX_MARKS), median, self.label))

    def pipelines(self) -> None:
        frame = reasoning.pipelines(self.trials, self.sign)
        muted("Parents come first from the front: the pipelines that no other beats while being as small.")
        _draw(charts.front_chart(frame.head(MAX_MARKS), self.label))
        front = frame.loc[frame.front.astype(bool), ["trial", "size", "family", "features", "score", "generation"]]
        st.dataframe(front.rename(columns={"score": self.label}), hide_index=True)

    def climbs(self) -> None:
        frame = reasoning.climbs(self.record, self.trials, self.sign).tail(MAX_MARKS // 2)
        muted("Each family starts cheap, and gets more rows once new settings stop paying. Larger marks had more rows.")
        left, right = st.columns(2)
        left.altair_chart(charts.climb_chart(frame, "score", self.label), width="stretch")
        right.altair_chart(charts.climb_chart(frame, "seconds", "Seconds"), width="stretch")

    def layers(self) -> None:
        muted("The second layer also learns from the first's predictions. Larger marks weigh more in the winner.")
        _draw(charts.layer_chart(reasoning.layers(self.record, self.trials, self.sign), self.label))
