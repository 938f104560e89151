"""The audit's findings, each with its one-click change."""

from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st

from ddmo.data import Finding
from ddmo.ui.draft.state import Draft
from ddmo.ui.text import notice

_BUTTONS = {
    "keep": "Use it anyway",
    "exclude": "Leave it out",
    "group": "Validate by group",
    "time": "Validate by time",
    "metric": "Change the metric",
    "share_data": "Share the rows",
}


def show_findings(findings: Iterable[Finding], key: str, apply: Callable[[dict[str, Any]], None]) -> None:
    """Warnings come first. A click calls `apply` with the options to change."""
    for index, finding in enumerate(sorted(findings, key=lambda finding: finding.level != "warning")):
        if not finding.change:
            notice(finding, finding.level)
            continue
        box = notice(f"{finding.seen} {finding.action}".strip(), finding.level)
        label = _BUTTONS.get(next(iter(finding.change)), "Change it")
        if box.button(label, key=f"{key}_{index}_{finding.code}"):
            apply(finding.change)


def show_draft_findings(findings: Iterable[Finding], draft: Draft) -> None:
    def apply(change: dict[str, Any]) -> None:
        draft.change(**change)
        st.rerun()

    show_findings(findings, "finding", apply)
