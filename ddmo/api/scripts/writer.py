"""The text of a trial's script. It has only the steps that this trial and this table need."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ddmo.api.scripts.metrics import score_expression
from ddmo.api.scripts.replay import Replay
from ddmo.api.scripts.source import Source, indented
from ddmo.families import FAMILIES, Family
from ddmo.families.evolved import plain_name
from ddmo.models.named_columns import OnNamedColumns
from ddmo.search.work import TEXT_COLUMNS

ROWS_SUFFIX, FOLDS_SUFFIX = ".rows.feather", ".folds.csv"
_DAYS = "({}) / pd.Timedelta(days=1)"
_DATE_PARTS = {
    "month": "{0}.dt.month",
    "day": "{0}.dt.day",
    "weekday": "{0}.dt.weekday",
    "hour": "({0} - {0}.dt.normalize()) / pd.Timedelta(hours=1)",
    "age": _DAYS.format("{1} - {0}"),
}


class ScriptWriter:
    def __init__(self, replay: Replay) -> None:
        self.replay, self.source = replay, Source()
        self.schema, self.target = replay.plan.dataset.schema, replay.plan.dataset.target
        self.texts = [column.name for column in self.schema.columns if column.kind == "text"]
        self.pipeline = replay.pipeline(replay.trial)
        #: The user's own estimator takes the table as it is.
        self.own = self.pipeline[-1] if isinstance(self.pipeline[-1], OnNamedColumns) else None

    def text(self, stem: str, folder: Path | None) -> str:
        """The script finds its two files in `folder`, or else beside itself."""
        data = "\n".join([*self._reading(stem, folder), *self._encoding()])
        parts = [data, "\n".join(self._pipelines()), f"\n{self._function()}\n", "\n".join(self._scoring())]
        return "\n\n".join([self._docstring(), self.source.imports(), *parts]) + "\n"

    def _docstring(self) -> str:
        trial, metric = self.replay.trial, self.replay.plan.metric.name
        lines = [f"Trial {trial.number} ({trial.family}) of the ddmo search {self.replay.run_id}.", ""]
        if trial.state in ("complete", "pruned") and trial.score is not None:
            lines.append(f"The search recorded a cross-validated {metric} of {trial.score:.6g}.")
        else:
            lines.append(f"The search recorded no score for it: its state was {trial.state}.")
        if trial.state == "pruned":
            lines.append(f"It was pruned, so that is from its first {len(trial.fold_scores)} folds.")
        if trial.fraction < 1 and trial.unit == "rows":
            lines.append(f"It trained on {trial.fraction:.0%} of each fold's rows.")
        if any(each.fold_seconds for each in (trial, *self.replay.inputs)):
            lines.append("Its folds had a time limit; if that cut one short, the score here will differ a little.")
        return '"""' + "\n".join(lines) + '\n"""'

    def _reading(self, stem: str, folder: Path | None) -> Iterator[str]:
        path = self.source.name(Path)
        yield f"FOLDER = {path}(__file__).parent" if folder is None else f"FOLDER = {path}({str(folder)!r})"
        yield f"TARGET = {self.target.name!r}"
        if self.target.classes:
            yield f"CLASSES = pd.Index({self.source.of(list(self.target.classes))})"
        yield "\n# The search's training rows, and each fold's rows in the order in which it used them."
        yield f"table = pd.read_feather(FOLDER / {stem + ROWS_SUFFIX!r})"
        yield "folds = ["
        yield "    (fold.row[fold.side == 'train'].to_numpy(), fold.row[fold.side == 'valid'].to_numpy())"
        yield f"    for _, fold in pd.read_csv(FOLDER / {stem + FOLDS_SUFFIX!r}).groupby('fold')"
        yield "]\n"
        yield "y = CLASSES.get_indexer(table[TARGET])" if self.target.classes else "y = table[TARGET].to_numpy()"

    def _encoding(self) -> Iterator[str]:
        if self.texts:
            from ddmo.data.ngrams import hash_text

            yield f"TEXTS = {self.source.of(self.texts)}"
            yield f"words = {self.source.name(hash_text)}([table[name] for name in TEXTS])"
        yield f"X = table.drop(columns={'[TARGET, *TEXTS]' if self.texts else 'TARGET'})"
        if self.own is not None:
            return
        if any(self.schema.levels):
            yield "for name in X.select_dtypes('category'):  # Categories become codes; blanks stay blank."
            yield "    X[name] = X[name].cat.codes.replace(-1, np.nan)"
        for column in (column for column in self.schema.columns if column.kind == "date"):
            cells, first = f"table[{column.name!r}]", self.schema.sources.index(column.name)
            yield f"X[{column.name!r}] = {_DAYS.format(f'{cells} - pd.Timestamp(0)')}"
            for at, part in enumerate((*column.parts, "age")[: self.schema.sources.count(column.name) - 1], first + 1):
                values = _DATE_PARTS[part].format(cells, f"table[{self.schema.time!r}]")
                yield f"X.insert({at}, {(column.name, part)!r}, {values})"
        yield "X = X.to_numpy(float).copy()"

    def _pipelines(self) -> Iterator[str]:
        if self.replay.inputs:
            yield f"first_layer = {self.source.of([self.replay.pipeline(each) for each in self.replay.inputs])}"
        yield f"pipeline = {self.source.of(self.pipeline if self.own is None else self.own.estimator)}"

    def _function(self) -> str:
        inputs = ", inputs=()" * bool(self.replay.inputs)
        body = "\n".join([*self._fitting(), *self._predicting()])
        return f"def fit_and_predict(pipeline, train, valid{inputs}):\n{indented(body)}"

    @property
    def _rows(self) -> str:
        """The fold's matrix or frame, ready to be indexed."""
        return ("rows" if self.texts or self.replay.inputs else "X") + ".iloc" * (self.own is not None)

    def _fitting(self) -> Iterator[str]:
        more = ["*inputs"] * bool(self.replay.inputs)
        if self.texts:
            from ddmo.models.text import TextComponents

            yield f"text = {self.source.name(TextComponents)}({TEXT_COLUMNS}).fit(words[train]).transform(words)"
            more.insert(0, "text")
        if more and self.own is not None:
            yield "rows = X.assign(**{f'text component {at}': each for at, each in enumerate(text.T, 1)})"
        elif more:
            yield f"rows = np.column_stack([X, {', '.join(more)}])"
        if any(self._classes_in(fold.train) == 1 for fold in self.replay.folds):
            yield "if len(np.unique(y[train])) == 1:  # There is nothing to learn from one class."
            yield "    return np.where(np.arange(len(CLASSES)) == y[train][0], 1, np.full((len(valid), 1), 1e-6))"
        yield f"model = {self.source.name(clone)}(pipeline)"
        rows, labelled = self._rows, self.own is not None and self.own.labels == list(self.target.classes) != []
        plain = f"model.fit({rows}[train], {'CLASSES[y[train]]' if labelled else 'y[train]'})"
        stopping = (
            "# As in the search, the held-out fold says when to stop, which flatters its score a little.\n"
            f"prepared = model[:-1].fit_transform({rows}[train], y[train])\n"
            f"model[-1].fit(prepared, y[train], X_val=model[:-1].transform({rows}[valid]), y_val=y[valid])"
        )
        stops = [_stops_early(each.family, each.params) for each in (self.replay.trial, *self.replay.inputs)]
        if any(stops) and not all(stops):
            yield f"if {self.source.name(has_fit_parameter)}(model[-1], 'X_val'):\n{indented(stopping)}"
            yield f"else:\n{indented(plain)}"
        else:
            yield stopping if all(stops) else plain

    def _classes_in(self, rows: np.ndarray) -> int:
        return len(np.unique(self.replay.plan.dataset.y[rows])) if self.target.classes else 0

    def _predicting(self) -> Iterator[str]:
        rows, estimator = f"{self._rows}[valid]", self.pipeline if self.own is None else self.own.estimator
        if not self.target.classes:
            yield f"return model.predict({rows})"
            return
        if hasattr(estimator, "predict_proba"):
            answer = f"model.predict_proba({rows})"
        elif hasattr(estimator, "decision_function"):
            from scipy.special import softmax

            yield f"margins = model.decision_function({rows})"
            margins = "np.outer(margins, [0, 1]) if margins.ndim == 1 else margins"
            answer = f"{self.source.name(softmax)}({margins}, axis=1)"
        else:
            answer = f"1.0 * (model.predict({rows})[:, None] == model.classes_)"
        if all(self._classes_in(fold.train) == len(self.target.classes) for fold in self.replay.folds):
            yield f"return {answer}"
            return
        yield "predicted = np.full((len(valid), len(CLASSES)), 1e-6)  # A fold may lack a class."
        yield f"predicted[:, np.unique(y[train])] = {answer}"
        yield "return predicted / predicted.sum(axis=1, keepdims=True)"

    def _scoring(self) -> Iterator[str]:
        replay, classes = self.replay, len(self.target.classes)
        if replay.inputs:
            yield "inputs = []  # The first layer's out-of-fold predictions are further columns."
            yield "for member in first_layer:"
            yield f"    out_of_fold = np.full({'(len(y), len(CLASSES))' if classes else 'len(y)'}, np.nan)"
            yield "    for train, valid in folds:"
            yield "        out_of_fold[valid] = fit_and_predict(member, train, valid)"
            yield f"    inputs.append(out_of_fold{'[:, 1]' * (classes == 2)})\n"
        yield "scores = []"
        scored = [at for at, score in enumerate(replay.trial.fold_scores) if score is not None]
        if replay.trial.state in ("complete", "pruned") and 0 < len(scored) < len(replay.folds):
            yield f"for train, valid in [folds[at] for at in {scored}]:  # The score has no value in the others."
        else:
            yield "for train, valid in folds:"
        inputs = ", inputs" * bool(replay.inputs)
        yield f"    actual, predicted = y[valid], fit_and_predict(pipeline, train, valid{inputs})"
        yield f"    scores.append({score_expression(replay.plan.metric.name, self.target, self.source)})"
        yield f"print({replay.plan.metric.name!r}, np.mean(scores))"


def _stops_early(family: str, params: dict[str, object]) -> bool:
    """A family that must settle its settings for a refit is one that learns them from the held-out rows."""
    plain = FAMILIES.get(plain_name(family))
    return plain is not None and type(plain).settled is not Family.settled and bool(params.get("early_stopping", True))
