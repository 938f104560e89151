"""What was set differently in two or more searches."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ddmo.search.record import SearchRecord


def settings_difference(records: Mapping[str, SearchRecord]) -> pd.DataFrame:
    """A row per option, table or library version that differs, and a column of text per search."""
    settings = {name: _flat(_settings(record)) for name, record in records.items()}
    options = dict.fromkeys(option for each in settings.values() for option in each)
    rows = {option: [each.get(option, "unset") for each in settings.values()] for option in options}
    differing = {option: values for option, values in rows.items() if len(set(values)) > 1}
    return pd.DataFrame(list(differing.values()), pd.Index(list(differing), name="setting"), list(records))


def _settings(record: SearchRecord) -> dict[str, Any]:
    resolved = {"metric": record.metric, "task": record.target["task"], "workers": record.workers}
    tables = {"table": f"{record.table_name} ({record.table_digest[:6]})"}
    tables |= {"test table": record.test_table_digest[:6]} if record.test_table_digest else {}
    options = {name: value for name, value in record.config.items() if name != "name"}
    return tables | options | resolved | {"version": record.versions}


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif value is not None and value != []:
            flat[prefix + name] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return flat
