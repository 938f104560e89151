"""Print the tables of docs/strategies.md: python -m benchmarks.strategies [--tables FOLDER] [FIGURE ...]."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.strategies import formulas, overhead, tables

WITHOUT_TABLES = {"knobs": formulas.six_knobs, "peak": formulas.narrow_peak, "overhead": overhead.overhead}
WITH_TABLES = {"phoneme": tables.phoneme, "kc1": tables.kc1, "pruning": tables.pruning, "adult": tables.adult}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=", ".join([*WITHOUT_TABLES, *WITH_TABLES]))
    parser.add_argument("--tables", type=Path, help="A folder with phoneme.csv, kc1.csv and adult.csv.")
    arguments = parser.parse_args()
    possible = [*WITHOUT_TABLES, *(WITH_TABLES if arguments.tables else ())]
    if impossible := set(arguments.figures) - set(possible):
        parser.error(f"{min(impossible)} is not a figure, or needs --tables")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as store:
        os.environ["MLFLOW_TRACKING_URI"] = store
        for name in arguments.figures or possible:
            for line in WITH_TABLES[name](arguments.tables) if name in WITH_TABLES else WITHOUT_TABLES[name]():
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
