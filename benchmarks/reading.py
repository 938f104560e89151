"""Time and memory of reading, preparing and encoding tables of several sizes.

python benchmarks/reading.py [ROWSxCOLUMNS ...]
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ddmo.config import SearchConfig
from ddmo.data import load_table, prepare, read_cells

SHAPES = ("2000x20", "30000x15", "50000x20", "500000x20", "1000000x20", "2000x2000")


def write_sample(path: Path, rows: int, columns: int) -> None:
    """Of every five inputs, three are measurements, one a count and one a category; the target has two classes."""
    rng = np.random.default_rng(0)
    levels = pa.array([f"level_{letter}" for letter in "abcdefgh"])
    makers = [
        *[lambda: rng.normal(size=rows).round(5)] * 3,
        lambda: rng.poisson(20, rows),
        lambda: levels.take(rng.integers(len(levels), size=rows)),
    ]
    table = {f"x{place}": makers[place % len(makers)]() for place in range(columns - 1)}
    table["y"] = (table["x0"] + rng.normal(size=rows) > 0).astype(int)
    pyarrow.csv.write_csv(pa.table(table), path)


def fastest(job: Callable[[], Any], repeats: int = 3) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def measure(path: Path) -> str:
    config = SearchConfig(target="y")
    table = load_table(path)
    schema = prepare(table, config).schema
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    row, typed_row = table.frame.head(1), read_cells(path).head(1)
    seconds = (
        fastest(lambda: pyarrow.csv.read_csv(path)),
        fastest(lambda: load_table(path)),
        fastest(lambda: prepare(table.take(np.arange(len(table.frame))), config)),  # a fresh table has no digest yet
        fastest(lambda: schema.encode(table.frame)),
        fastest(lambda: schema.encode(row), 10),
        fastest(lambda: schema.encode(typed_row), 10),
    )
    times = " | ".join(f"{1000 * each:,.1f}" for each in seconds)
    return f"{path.stat().st_size / 1e6:.1f} | {times} | {peak:,.0f}"


def main() -> None:
    print("| Shape | File MB | Arrow ms | Read ms | Prepare ms | Encode ms | Row ms | Text row ms | Peak MB |")
    # A process for each job, so that the peak is that job's own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        path = Path(folder) / "sample.csv"
        for shape in sys.argv[1:] or SHAPES:
            pool.submit(write_sample, path, *map(int, shape.split("x"))).result()
            print(f"| {shape} | {pool.submit(measure, path).result()} |", flush=True)


if __name__ == "__main__":
    main()
