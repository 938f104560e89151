"""Any one trial of a search as a script, to read and to download."""

import io
import zipfile

import streamlit as st

from ddmo.analysis.wording import format_score
from ddmo.search.trial import Trial, ranked
from ddmo.tracking.queries import LoggedSearch
from ddmo.ui.downloads import offer_download
from ddmo.ui.text import errors_shown, muted, notice
from ddmo.ui.uploads import table_of


def _label(trial: Trial) -> str:
    score = format_score(trial.score) if trial.ranks else trial.state if trial.fraction == 1 else "part of the resource"
    return f"Trial {trial.number} · {'baseline ' * trial.baseline}{trial.family} · {score}"


def show_trial_script(search: LoggedSearch) -> None:
    from ddmo.api.scripts import ScriptWriter, data_files, replay

    if not search.trials:
        notice("No trial has finished, so there is no script.")
        return
    labels = {trial.number: _label(trial) for trial in (*ranked(search.trials), *search.trials)}
    if (table := table_of(search)) is None:
        return
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    number = bar.selectbox("Trial, best first", list(labels), format_func=labels.__getitem__, width=420)
    with errors_shown():
        again, stem = replay(search, number, table, None), f"trial_{number}"
        script = ScriptWriter(again).text(stem, None)

        def packed() -> bytes:
            with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in (data_files(again, stem) | {f"{stem}.py": script.encode()}).items():
                    archive.writestr(name, content)
            return buffer.getvalue()

        with bar:
            offer_download("Download with its rows and folds", stem, ".zip", packed)
        muted(f"Unpack the download and run python {stem}.py: it prints this trial's cross-validation score.")
        st.code(script, "python")
