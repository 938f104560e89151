"""Tables for the pages, and opening the Data and Search pages on one."""

import json

import pandas as pd

import ddmo
from ddmo.ui.draft.sources import keep_upload


def simulations():
    """Twenty runs and a failed one, under names that Altair and Markdown would misread."""
    rows = ddmo.suggest(n=20, bounds={"a.b [mm]": (0, 1), "c": (0, 1)})
    a, c = rows["a.b [mm]"], rows.c
    rows = rows.assign(**{"**cost**": (a - 0.75) ** 2 + (c - 0.25) ** 2, "load": a + c})
    return pd.concat([rows, pd.DataFrame({"a.b [mm]": [0.5], "c": 0.5})])


def link(table, **options):
    """The URL's parameters for a frame or a file's bytes."""
    content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    return {"table": keep_upload(content), "options": json.dumps(options)}


def options_of(app):
    return json.loads(url_of(app)["options"])


def url_of(app):
    return {name: value if isinstance(value, str) else value[-1] for name, value in app.query_params.items()}


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def upload(app, label, name, content):
    labelled(app.file_uploader, label).set_value((name, content, "application/octet-stream")).run()
