"""ddmo's default search beside AutoGluon and FLAML, on any folder of CSV tables whose last column is the target.

Results are appended to a file, so a run can be stopped and taken up again, and the peers need to run only once.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.automl import own, peers
from benchmarks.automl.report import report


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the tables")
    parser.add_argument("--budgets", type=float, nargs="*", default=[6, 15, 60], help="ddmo's seconds")
    parser.add_argument("--splits", type=int, nargs="+", default=[0], help="seeds of the 70 to 30 split")
    parser.add_argument("--cold", action="store_true", help="also run each budget in a new process on a new store")
    parser.add_argument("--peers", nargs="*", choices=peers.ENVIRONMENTS, help="run these peers, or all, for 60 s")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results/automl.jsonl"))
    return parser.parse_args()


def in_new_process(python: str | Path, module: str, *words: object) -> dict[str, Any]:
    done = subprocess.run([python, "-m", module, *map(str, words)], stdout=subprocess.PIPE, check=True, text=True)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    given = arguments()
    tables = sorted(given.folder.glob("*.csv"))
    if not tables:
        sys.exit(f"There is no CSV table in {given.folder}.")
    given.results.parent.mkdir(parents=True, exist_ok=True)
    given.results.touch()
    results = [json.loads(line) for line in given.results.read_text().splitlines()]
    done = {(each["tool"], each["budget"], each["table"], each["split"]) for each in results}
    runs = [(tool, budget) for tool in ["ddmo", *["ddmo_cold"] * given.cold] for budget in given.budgets]
    runs += [(tool, peers.SECONDS) for tool in (given.peers or (peers.ENVIRONMENTS if given.peers == [] else ()))]
    wanted = [(tool, budget, table, split) for tool, budget in runs for split in given.splits for table in tables]
    with tempfile.TemporaryDirectory() as store:
        for tool, budget, table, split in wanted:
            if (tool, budget, table.stem, split) in done:
                continue
            if tool == "ddmo":
                measured = own.measure_warm(table, split, budget, store)
            elif tool == "ddmo_cold":
                measured = in_new_process(sys.executable, own.__name__, table, split, budget)
            else:
                python = peers.environment(tool, given.results.parent)
                measured = in_new_process(python, "benchmarks.automl.peer", tool, table, split, budget)
            results.append({"tool": tool, "budget": budget, "table": table.stem, "split": split} | measured)
            with given.results.open("a") as file:
                print(json.dumps(results[-1]), file=file)
            print(f"{tool} {budget:g} s, {table.stem}: {measured['loss']:.5g}", file=sys.stderr)
    names = {table.stem for table in tables}
    print(report([each for each in results if each["table"] in names and each["split"] in given.splits]))


if __name__ == "__main__":
    main()
