"""How to use a search's model outside the app."""

import json
import shlex

import streamlit as st

from ddmo.tracking.queries import LoggedSearch
from ddmo.ui import shell
from ddmo.ui.downloads import offer_download

#: `ddmo mlflow` takes MLflow's default, 5000.
_PORT = 5001
_MOST_COLUMNS = 60


def show_serving(search: LoggedSearch) -> None:
    run_id, columns = search.run_id, search.record.table_schema["columns"]
    remote = search.store.location.remote
    shell.muted(f"Run these {'with MLFLOW_TRACKING_URI set to this store' if remote else 'in the folder of the app'}.")
    left, right = st.columns(2)
    with left, st.card("In Python", height="stretch"):
        st.code(f"model = ddmo.load_model({run_id[:12]!r})\nmodel.predict(rows)", "python", wrap_lines=True)
    with right, st.card("On a file", height="stretch"):
        st.code(f"ddmo predict {run_id[:12]} rows.csv -o predictions.csv", "bash", wrap_lines=True)
    with st.card("Over HTTP", caption="MLflow serves the model on this machine. The request has a typical row."):
        st.code(f"mlflow models serve -m runs:/{run_id}/model --env-manager local -p {_PORT}", "bash", wrap_lines=True)
        row = {column["name"]: column["typical"] for column in columns}
        body = json.dumps({"dataframe_records": [row]}, ensure_ascii=False)
        data = shlex.quote(body) if len(columns) <= _MOST_COLUMNS else "@request.json"
        request = f"curl http://127.0.0.1:{_PORT}/invocations -H 'Content-Type: application/json' -d {data}"
        st.code(request, "bash", wrap_lines=True)
        if len(columns) > _MOST_COLUMNS:
            offer_download("Download request.json", "request", ".json", lambda: body)
