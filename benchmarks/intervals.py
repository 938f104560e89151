"""How many unseen rows the prediction intervals hold: python -m benchmarks.intervals FILE... (target last)."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import ddmo

_TEST_SHARE = 0.2
_COVERAGES = (0.5, 0.9)


def covered(table: pd.DataFrame, seed: int, **options: Any) -> list[float]:
    """The share of one random split's test rows that each interval holds."""
    test = table.sample(frac=_TEST_SHARE, random_state=seed)
    target = table.columns[-1]
    model = ddmo.run(table.drop(test.index), target, task="regression", test_ratio=None, **options).model
    return [test[target].between(*model.predict_interval(test, coverage).T).mean() for coverage in _COVERAGES]


def main(
    files: list[Path],
    trials: Annotated[int, typer.Option(help="Trials of the default search on each split.")] = 3,
    family: Annotated[list[str] | None, typer.Option(help="Search only these families.")] = None,
    test_rows: Annotated[int, typer.Option(help="Split each table until this many rows have been tested.")] = 2000,
) -> None:
    print("| Table | Splits | In the 50% interval | In the 90% interval | Lowest and highest split |")
    print("|---|---:|---:|---:|---|")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as store:
        for file in files:
            table = pd.read_csv(file)
            splits = max(2, round(test_rows / (_TEST_SHARE * len(table))))
            half, most = np.transpose(
                [covered(table, seed, n_trials=trials, families=family, store=store) for seed in range(splits)]
            )
            shares = f"{half.mean():.1%} | {most.mean():.1%} | {most.min():.1%} to {most.max():.1%}"
            print(f"| {file.stem} | {splits} | {shares} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
