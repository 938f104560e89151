"""Print the tables of docs/surrogates.md: python -m benchmarks.surrogates"""

import json
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.surrogates.contenders import OURS, PEERS
from benchmarks.surrogates.measure import measure
from benchmarks.surrogates.problems import FUNCTIONS, Problem
from benchmarks.surrogates.report import Results, report

SETTINGS = [(50, 0.0), (50, 0.05), (100, 0.05), (200, 0.0), (200, 0.05), (1000, 0.0), (1000, 0.05)]
LARGE = 1000


def main(
    only: Annotated[list[int] | None, typer.Option("--samples", help="Measure only these sizes.")] = None,
    seeds: Annotated[int, typer.Option(help="Seeds per function below 1,000 samples.")] = 3,
    large_seeds: Annotated[int, typer.Option(help="Seeds per function at 1,000 samples.")] = 3,
    cap: Annotated[float, typer.Option(help="Seconds that a peer may spend on one problem.")] = 60,
    record: Annotated[Path | None, typer.Option(help="A JSON file of measurements, to resume from and add to.")] = None,
) -> None:
    known = json.loads(record.read_text()) if record and record.exists() else {}
    results: Results = {}
    for samples, noise in (each for each in SETTINGS if not only or each[0] in only):
        count = large_seeds if samples == LARGE else seeds
        problems = [Problem(function, samples, noise, seed) for seed in range(count) for function in FUNCTIONS]
        for contender in PEERS | OURS:
            rows = []
            for problem in problems:
                if (key := f"{contender} {problem}") not in known:
                    known[key] = measure(contender, problem, cap if contender in PEERS else 0)
                    if record:
                        record.write_text(json.dumps(known))
                rows.append(known[key])
                # A mean over only the problems that a peer finished would not compare with the others.
                if rows[-1] is None:
                    break
            if rows and rows[-1]:
                results[samples, noise, contender] = rows
    print(report(results))


if __name__ == "__main__":
    typer.run(main)
