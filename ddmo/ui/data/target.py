"""What to predict and from which columns, and what the audit makes of that."""

from typing import get_args

import streamlit as st

from ddmo.config import Task
from ddmo.data import AmbiguousError, Dataset, Table
from ddmo.data.wording import counted
from ddmo.errors import DdmoError
from ddmo.ui.draft.fields import ask_among, ask_splitting_columns, select
from ddmo.ui.draft.state import Draft
from ddmo.ui.findings import show_draft_findings
from ddmo.ui.text import muted, notice


def ask_target(draft: Draft, table: Table) -> None:
    try:
        target = draft.target()
    except DdmoError:
        target = None  # The audit gives the sentence.
    with st.grid(3):
        ask_among(draft, "target", table.kinds)
        task = target.task if target else draft.value("task")
        blank = {} if task else {"placeholder": "Unknown"}
        select("Task", get_args(Task), "option_task", task, lambda task: draft.change(task=task), **blank)
        if target is not None and target.positive is not None:
            select(
                "Positive class",
                target.classes,
                "option_positive",
                target.classes[target.positive],
                lambda label: draft.change(positive=label),
                help="The class that precision, recall and the threshold are about. By default, the rarer one.",
            )
    if target is not None:
        muted(target.reason)
    others = [name for name in table.kinds if name != draft.value("target")]
    with st.grid(3):
        ask_among(draft, "exclude", others)
        ask_splitting_columns(draft)
        if draft.value("keep"):
            ask_among(draft, "keep", others)


def describe_split(draft: Draft, dataset: Dataset) -> str:
    test = "no test set" if dataset.y_test is None else f"{counted(len(dataset.y_test), 'test row')} locked away"
    return (
        f"Predict {dataset.target.name!r} from {counted(len(dataset.schema.names), 'column')} of {draft.read().name!r}:"
        f" {counted(len(dataset.y), 'training row')} in {counted(len(dataset.folds), 'fold')}, and {test}."
    )


def show_audit(draft: Draft) -> Dataset | None:
    try:
        dataset = draft.dataset()
    except AmbiguousError:
        notice("The test table can be read in more than one way; settle it under Test table, below.", "warning")
        return None
    except DdmoError as error:
        notice(error, "error")
        return None
    show_draft_findings(dataset.findings, draft)
    if not dataset.findings:
        notice("The audit found no leak, identifier, copied row or hidden grouping.", "success")
    if dataset.what_ifs:
        muted("The search also measures how much these change the score, and shows that beside its result.")
    return dataset
