"""Time and memory of every step on tables of awkward shapes. It prints the tables of docs/speed.md."""

import argparse
import contextlib
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from benchmarks.scale import steps
from benchmarks.scale.tables import SHAPES, Shape

PARTS = {part.__name__: part for part in (steps.python, steps.commands, steps.strategies)}


def in_new_process(step: Callable[[Shape], Any], shape: Shape) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(step, shape).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    given = parser.parse_args()
    measured: dict[str, list[dict[str, str]]] = {part: [] for part in given.parts}
    for name in given.shapes:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            in_new_process(steps.write, SHAPES[name])
            for part, columns in measured.items():
                columns.append(in_new_process(PARTS[part], SHAPES[name]))
                print(name, columns[-1], file=sys.stderr)
    for columns in measured.values():
        lines = [["", *given.shapes], ["---"] * (len(columns) + 1)]
        lines += [[step, *(column[step] for column in columns)] for step in columns[0]]
        print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n")


if __name__ == "__main__":
    main()
