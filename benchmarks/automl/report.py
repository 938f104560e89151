"""The benchmark's results as Markdown tables."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.automl.peers import ENVIRONMENTS
from benchmarks.automl.protocol import BULK_ROWS


def _geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios.dropna()).mean()))


def _markdown(rows: list[dict[str, str]]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def report(results: list[dict[str, Any]]) -> str:
    frame = pd.DataFrame(results).set_index(["table", "split"])
    runs = {(tool, budget): rows for (tool, budget), rows in frame.groupby(["tool", "budget"])}
    peers = {tool: rows for (tool, _), rows in runs.items() if tool in ENVIRONMENTS}
    summary = []
    for (tool, budget), rows in runs.items():
        line = {
            "Run": f"{tool} {budget:g} s",
            "Mean and longest": f"{rows.seconds.mean():.1f} s, {rows.seconds.max():.1f} s",
        }
        line["One row"] = f"{1000 * _geometric_mean(rows.row_seconds):.1f} ms"
        if "bulk_seconds" in rows and rows.bulk_seconds.notna().any():
            line[f"{BULK_ROWS:,} rows"] = f"{_geometric_mean(rows.bulk_seconds):.2f} s"
        if tool not in ENVIRONMENTS:
            line["CV loss / test loss"] = f"{_geometric_mean(rows.cv_loss / rows.loss):.3f}"
            for name, peer in peers.items():
                ratios = (rows.loss / peer.loss).dropna()
                line[name] = f"{_geometric_mean(ratios):.3f}, {(ratios < 1).sum()} of {len(ratios)}"
        summary.append(line)
    losses = [
        {"Table": table}
        | {
            f"{tool} {budget:g} s": f"{rows.loss[table].mean():.5g}"
            for (tool, budget), rows in runs.items()
            if table in rows.index
        }
        for table in frame.index.unique("table")
    ]
    return f"{_markdown(summary)}\n\n{_markdown(losses)}"
