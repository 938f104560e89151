"""How one response moves with its inputs: curves, maps and Sobol indices. Inputs vary freely, so ties do not apply."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ddmo.analysis.design.inputs import Input
from ddmo.analysis.design.setup import DesignSetup
from ddmo.analysis.design.space import Space
from ddmo.errors import ConfigError, unknown_name
from ddmo.predictor.surface import Surface

_CURVE_POINTS = 41
_MAP_POINTS = 45
_REPLICATES = 8
#: A replicate has at most 1,024 points per input, and about this many in all.
_SOBOL_POINTS = 16_384


def _space(surface: Surface, setup: DesignSetup) -> Space:
    space = Space(surface.model.schema.columns, setup.for_inputs(surface.model.schema.names))
    if not space.free.any():
        raise ConfigError(f"Every input of {surface.name!r} is fixed; free at least one.")
    return space


def _centre(surface: Surface, setup: DesignSetup, at: Mapping[str, Any] | None) -> pd.DataFrame:
    setup = setup.for_inputs(surface.model.schema.names)
    space = Space(surface.model.schema.columns, setup.replace(fixed={**(at or {}), **setup.fixed}))
    return space.frame(space.typical[None])


def _steps(each: Input, count: int) -> np.ndarray:
    if each.levels:
        return each.cells(np.arange(min(len(each.levels), count)))
    values = np.linspace(each.low, each.high, count)
    return each.cells(np.unique(values.round()) if each.whole else values)


def _sweep(surface: Surface, centre: pd.DataFrame, swept: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    rows = centre.iloc[np.zeros(len(next(iter(swept.values()))), int)].reset_index(drop=True)
    for name, cells in swept.items():
        rows[name] = cells
    return {"prediction": surface.values(rows), "std": surface.std(rows)}


def curves(surface: Surface, setup: DesignSetup, at: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """`input`, `value`, `prediction` and `std`, as each free input moves and the others stay `at` or typical."""
    centre, parts = _centre(surface, setup, at), []
    for each in _space(surface, setup).inputs:
        if each.free:
            cells = _steps(each, _CURVE_POINTS)
            swept = _sweep(surface, centre, {each.name: cells})
            parts.append(pd.DataFrame({"input": each.name, "value": cells.astype(object), **swept}))
    return pd.concat(parts, ignore_index=True)


def grid(surface: Surface, x: str, y: str, setup: DesignSetup, at: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """`x`, `y`, `prediction` and `std` over a grid of two inputs."""
    free = {each.name: each for each in _space(surface, setup).inputs if each.free}
    for name in (x, y):
        if name not in free:
            raise ConfigError(unknown_name("free input", name, free))
    if x == y:
        raise ConfigError(f"A map needs two inputs, not {x!r} twice; choose another.")
    across, up = (each.ravel() for each in np.meshgrid(_steps(free[x], _MAP_POINTS), _steps(free[y], _MAP_POINTS)))
    return pd.DataFrame({"x": across, "y": up, **_sweep(surface, _centre(surface, setup, at), {x: across, y: up})})


def sensitivities(surface: Surface, setup: DesignSetup, seed: int = 0) -> pd.DataFrame:
    """Each free input's `first` and `total` Sobol index with 95% intervals, for inputs uniform over their ranges.

    The intervals come from independently scrambled replicates, since a bootstrap assumes points that are random.
    """
    space, rng = _space(surface, setup), np.random.default_rng(seed)
    count = int(space.free.sum())

    def response(shares: np.ndarray) -> np.ndarray:
        every = np.zeros((shares.shape[1], len(space.names)))
        every[:, space.free] = shares[:count].T
        return surface.values(space.frame(space.from_shares(every)))

    points = min(1024, 2 ** int(np.log2(_SOBOL_POINTS / count)))
    shares = [stats.uniform()] * max(count, 2)  # SciPy fails on a single input, so that gets an idle partner.
    runs = [stats.sobol_indices(func=response, n=points, dists=shares, rng=rng) for _ in range(_REPLICATES)]
    table = pd.DataFrame({"input": np.array(space.names, dtype=object)[space.free]})
    for order in ("first", "total"):
        found = np.array([getattr(run, f"{order}_order") for run in runs])[:, :count]
        mean, reach = found.mean(axis=0), stats.t.ppf(0.975, _REPLICATES - 1) * stats.sem(found)
        for suffix, values in (("", mean), ("_low", mean - reach), ("_high", mean + reach)):
            table[order + suffix] = values.clip(0, 1)
    return table.sort_values("total", ascending=False, kind="stable", ignore_index=True)
