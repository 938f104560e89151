"""The ranking of entries that share their folds, and whether the gaps between them are more than noise."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ddmo.analysis.entries import Entry
from ddmo.analysis.rankings import Weights, choose_ranking, composite_scores, rank
from ddmo.analysis.significance import Difference, fold_difference, judged
from ddmo.analysis.wording import format_score
from ddmo.data.wording import counted
from ddmo.errors import ConfigError
from ddmo.metrics import METRICS
from ddmo.search.record import Finalist, SearchRecord

PAIRED_TEST = (
    "A paired t test on the shared folds, corrected for the rows that their training sets share. An interval that"
    " holds zero is a tie. These folds also chose each winner, which favours a search that made more trials."
)
_UNSCORED = Finalist(name="", family="")
TEST_HEADERS = {
    "composite_score": "Penalty",
    "test_rmse": "Test RMSE",
    "test_mae": "Test MAE",
    "test_r2": "Test R²",
    "predicted_r2_test": "Predicted test R²",
    "predicted_r2_train": "Predicted training R²",
    "train_r2": "Training R²",
}
_NUMBERS = ("cv_score", "cv_std", "test_score", "gain", "gain_low", "gain_high", "p_value", "predict_seconds_per_row")


def allows_test_rankings(record: SearchRecord) -> bool:
    return record.target["task"] == "regression" and record.test_rows > 0


def standings(
    entries: Sequence[Entry], ranking: str = "cv", weights: Weights | None = None, against: str | None = None
) -> pd.DataFrame:
    """A row per entry, best first. `gain` is on the folds, over the leader or the entry that `against` names.

    An entry without a score ranks last, and has no rank if no other has a score either.
    """
    record = entries[0].record
    metric, uses_test = METRICS[record.metric], choose_ranking(ranking).uses_test
    if uses_test and not allows_test_rankings(record):
        raise ConfigError(f"The ranking {ranking} needs regression searches with a test set; use the ranking cv.")
    finalists = [entry.finalist or _UNSCORED for entry in entries]
    scores = [each.report | {"cv_score": each.cv.get(metric.name)} for each in finalists]
    places = rank(scores, ranking, metric, weights)
    if ranking == "weighted_composite":
        for score, composite in zip(scores, composite_scores(scores, weights), strict=True):
            score["composite_score"] = composite if "test_rmse" in score else None
    order = sorted(range(len(entries)), key=places.__getitem__)
    ranked = scores[order[0]].get("test_rmse" if uses_test else "cv_score") is not None
    reference = next((at for at in order if entries[at].name == against), order[0])
    rows = []
    for at in order:
        entry, finalist = entries[at], finalists[at]
        row = {
            "rank": places[at] if ranked else None,
            "run_id": entry.run_id,
            "name": entry.name,
            "model": finalist.name or None,
            "state": entry.state,
            "metric": metric.name,
            "cv_score": scores[at]["cv_score"],
            "cv_std": finalist.cv_std.get(metric.name),
            "test_score": finalist.test.get(metric.name),
            **_paired(record, finalist, finalists[reference], at == reference),
            "predict_seconds_per_row": finalist.predict_seconds_per_row,
            "size_bytes": finalist.size_bytes,
            "strategy": entry.record.config["strategy"],
            "seconds": entry.record.seconds if entry.record.state != "running" else None,
            "author": entry.record.author,
            "note": entry.note,
            "ranking": ranking,
            "uses_test_scores": uses_test,
        }
        rows.append(row | scores[at])
    numbers = dict.fromkeys({*_NUMBERS, "seconds"}.union(*scores), float)
    return pd.DataFrame(rows).astype(numbers | {"rank": "Int64", "size_bytes": "Int64"})


def _paired(record: SearchRecord, finalist: Finalist, reference: Finalist, is_reference: bool) -> dict[str, Any]:
    gap: Difference | None = None
    p_value = None
    if finalist.fold_scores and len(reference.fold_scores) > 1 and not is_reference:
        tested = fold_difference(METRICS[record.metric], finalist.fold_scores, reference.fold_scores, _overlap(record))
        gap, p_value = tested or (None, None)
    return judged(gap, is_reference and bool(finalist.fold_scores)) | {"p_value": p_value}


def _overlap(record: SearchRecord) -> float:
    """A fold's scored rows over its training rows."""
    sampled = any(finding.code == "large-table" for finding in record.findings)
    folds = record.config["folds"] if sampled else record.folds
    # In time order, the folds train on half of the rows on average, and score one window more than there are folds.
    return 2 / (folds + 1) if record.config["time"] else 1 / (folds - 1)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Standings under the headers that people read, without the columns that say nothing."""
    label, uses_test = METRICS[table["metric"].iloc[0]].label, table["uses_test_scores"].iloc[0]
    columns = {"Rank": table["rank"], "Search": table["name"], "Model": table["model"].fillna(table["state"])}
    columns |= {f"CV {label}": table["cv_score"], "Versus leader": table["verdict"].replace({"reference": "leader"})}
    columns |= {f"Test {label}": table["test_score"]}
    columns |= {header: table[name] for name, header in TEST_HEADERS.items() if uses_test and name in table}
    columns |= {"Predict, µs a row": table["predict_seconds_per_row"] * 1e6}
    columns |= {"Size, kB": table["size_bytes"].astype(float) / 1000, "Strategy": table["strategy"]}
    columns |= {"State": table["state"].where((table["state"] != "finished").any() & table["state"].notna())}
    columns |= {"Author": table["author"]} if table["author"].nunique() > 1 else {}
    columns |= {"Note": table["note"].where(table["note"] != "")}
    return pd.DataFrame({header: values for header, values in columns.items() if values.notna().any()})


def conclusion(table: pd.DataFrame) -> list[str]:
    """Who leads in these standings; then by which scores, and whether by more than noise."""
    leader = table.iloc[0]
    if pd.isna(leader["rank"]):
        return ["None of these has a score to rank by."]
    sharing, others = int((table["rank"] == 1).sum()) - 1, table.iloc[1:].dropna(subset="cv_score")
    place = f"shares first place with {counted(sharing, 'other')}" if sharing else "ranks first"
    if not sharing and (others["verdict"] == "tie").any():
        place += ", but on the folds not by more than noise"
    scores = f"{METRICS[leader['metric']].label} {format_score(leader['cv_score'])} in cross-validation"
    scores += "." if pd.isna(leader["test_score"]) else f", {format_score(leader['test_score'])} on the test rows."
    sentences = [f"{leader['name']} {'has no rival on these folds' if others.empty else place}.", scores]
    if len(others) and others["verdict"].isna().all():
        sentences.append("Too few folds were scored to tell a lead from noise.")
    opening = "On the shared folds it"
    for verdict, words in (("better", "is clearly behind"), ("tie", "ties with"), ("worse", "is clearly ahead of")):
        if len(named := others["name"][others["verdict"] == verdict]):
            whom = " and ".join(named) if len(named) < 3 else f"{len(named)} others"
            sentences.append(f"{opening} {words} {whom}.")
            opening = "It"
    return sentences
