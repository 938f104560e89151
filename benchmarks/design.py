"""Sobol indices and suggestions against known answers, and the time of each design step.

python benchmarks/design.py [sobol] [branin] [times] [--batch N] [--seeds N]
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from ddmo import Kriging
from ddmo.api.designing import optimize, response_map, sobol_indices, suggest

BRANIN_MINIMUM = 5 / (4 * np.pi)


def ishigami(rows: pd.DataFrame) -> pd.Series:
    return np.sin(rows.a) * (1 + 0.1 * rows.c**4) + 7 * np.sin(rows.b) ** 2


def ishigami_indices() -> pd.DataFrame:
    a, b, a_with_c = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225
    shares = {"first": [a, b, 0], "total": [a + a_with_c, b, a_with_c]}
    return pd.DataFrame(shares, index=list("abc")) / (a + b + a_with_c)


def branin(rows: pd.DataFrame) -> pd.Series:
    valley = rows.b - 5.1 * rows.a**2 / (4 * np.pi**2) + 5 * rows.a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(rows.a) + 10


def sobol_error(seed: int) -> float:
    bounds = dict.fromkeys("abc", (-np.pi, np.pi))
    rows = suggest(n=200, bounds=bounds, seed=seed)
    found = sobol_indices(Kriging().fit(rows, ishigami(rows)), bounds=bounds, seed=seed).set_index("input")
    return (found[["first", "total"]] - ishigami_indices()).abs().max(axis=None)


def branin_gap(seed: int, batch: int) -> float:
    bounds = {"a": (-5, 10), "b": (0, 15)}
    table = suggest(n=10, bounds=bounds, seed=seed).assign(y=branin)
    while len(table) < 35:
        points = suggest(table, min(batch, 35 - len(table)), minimize="y", bounds=bounds, seed=seed)
        table = pd.concat([table, points.assign(y=branin)], ignore_index=True)
    return table.y.min() - BRANIN_MINIMUM


def print_times() -> None:
    """On 80 runs of a cantilever with six inputs and three responses."""
    bounds = {"length": (1, 2), "width": (0.02, 0.1), "height": (0.05, 0.2), "load": (1e3, 5e3)}
    rows = suggest(n=80, bounds=bounds | {"modulus": (7e10, 2e11), "density": (2700, 7800)}, continuous=["length"])
    responses = {
        "mass": rows.density * rows.length * rows.width * rows.height,
        "stress": 6e-6 * rows.load * rows.length / (rows.width * rows.height**2),
        "sag": 4e3 * rows.load * rows.length**3 / (rows.modulus * rows.width * rows.height**3),
    }
    models = {name: Kriging().fit(rows, values) for name, values in responses.items()}
    goals = {"minimize": "mass", "constraints": ["stress <= 30", "sag <= 1"]}
    steps: dict[str, Callable[[], object]] = {
        "Contour map": lambda: response_map(models["stress"], "width", "height"),
        "Sobol indices": lambda: sobol_indices(models["stress"]),
        "Optimum under two constraints": lambda: optimize(models, **goals),
        "Pareto front of two objectives": lambda: optimize(models, minimize=["mass", "sag"]),
        "Ten suggestions, with three Kriging fits": lambda: suggest(rows.assign(**responses), 10, **goals),
    }
    for name, step in steps.items():
        started = time.perf_counter()
        step()
        print(f"| {name} | {time.perf_counter() - started:.2f} s |")


def print_check(name: str, errors: list[float], limit: float) -> None:
    passed = sum(error <= limit for error in errors)
    print(f"| {name} | {passed} of {len(errors)} within {limit} | {np.median(errors):.2g} | {max(errors):.2g} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["sobol", "branin", "times"])
    parser.add_argument("--batch", type=int, default=5, help="Branin's points per call of suggest.")
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    seeds = range(given.seeds)
    if "sobol" in given.parts:
        print_check("Ishigami, 200 samples", [sobol_error(seed) for seed in seeds], 0.02)
    if "branin" in given.parts:
        print_check(f"Branin, 10 + 25 in batches of {given.batch}", [branin_gap(s, given.batch) for s in seeds], 0.01)
    if "times" in given.parts:
        print_times()
