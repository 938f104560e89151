"""Markdown tables of the measurements."""

from collections.abc import Callable
from statistics import fmean, geometric_mean

from benchmarks.surrogates.contenders import OURS, PEERS

# The figures of each problem, by samples, noise and contender.
Results = dict[tuple[int, float, str], list[dict[str, float]]]


def report(results: Results) -> str:
    everyone = [*OURS, *PEERS]
    with_intervals = [name for name in everyone if name in PEERS or "Kriging" in name]
    sections = {
        "RMSE over the response's standard deviation": _table(results, everyone, "error", "{:.3g}".format),
        "Fit, in milliseconds": _table(results, everyone, "fit", lambda seconds: f"{1e3 * seconds:,.0f}"),
        "Predicting 2,000 rows, in milliseconds": _table(results, everyone, "predict", lambda s: f"{1e3 * s:.1f}"),
        "True values inside the 95% interval": _table(results, with_intervals, "coverage", "{:.1%}".format),
    }
    return "\n\n".join(f"### {title}\n\n{table}" for title, table in sections.items())


def _table(results: Results, contenders: list[str], figure: str, show: Callable[[float], str]) -> str:
    mean = fmean if figure == "coverage" else geometric_mean
    lines = [["Samples", "Noise", *contenders], ["---:"] * (len(contenders) + 2)]
    for samples, noise in sorted({key[:2] for key in results}):
        found = [results.get((samples, noise, name)) for name in contenders]
        cells = [show(mean([row[figure] for row in rows])) if rows else "capped" for rows in found]
        lines.append([f"{samples:,}", f"{noise:.0%}", *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
