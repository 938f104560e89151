"""The figures that need no table: TPE on six knobs, and the GP on a narrow peak."""

from collections.abc import Iterator
from statistics import fmean, stdev
from typing import Any

import numpy as np

from benchmarks.strategies.simulation import Knobs, formula_plan, simulate
from ddmo.families import Params
from ddmo.families.knob import real

_NOISE = 0.01
#: Half the width of what counts as the peak. Thirty random draws land in it 65% of the time.
PEAK_REACH = 0.0172


def _six_knobs(strategy: str, trials: int, seed: int) -> float:
    """The noise-free loss of the trial that looked best. Each seed has its own optimum."""
    rng = np.random.default_rng([1, seed])
    major, minor = rng.uniform(0.1, 0.9, 2)

    def loss(params: Params) -> float:
        return float(abs(params["x0"] - major) + 0.2 * abs(params["x1"] - minor))

    family = Knobs("formula", {f"x{at}": real(0.5, 0, 1) for at in range(6)})
    plan = formula_plan(strategy, [family], n_trials=trials, seed=seed)
    run, _ = simulate(plan, lambda proposal: loss(proposal.params) + _NOISE * rng.normal())
    return loss(min(run, key=lambda trial: trial.loss).params)


def six_knobs(seeds: int = 20) -> Iterator[str]:
    yield "| Strategy | Trials | Mean loss ± standard error |\n|---|---|---|"
    for strategy, trials in (("random", 40), ("random", 60), ("tpe", 40), ("gp", 40)):
        losses = [_six_knobs(strategy, trials, seed) for seed in range(seeds)]
        yield f"| `{strategy}` | {trials} | {fmean(losses):.4f} ± {stdev(losses) / seeds**0.5:.4f} |"


def finds_peak(strategy: str, seed: int, **settings: Any) -> bool:
    """Whether one of 30 evaluations lands on the peak, where it stands above the hill's top.

    Each seed has its own places for the two.
    """
    rng = np.random.default_rng([2, seed])
    hill, peak = rng.uniform(0.15, 0.4), rng.uniform(0.65, 0.95)
    hill, peak = (hill, peak) if rng.random() < 0.5 else (1 - hill, 1 - peak)
    width = PEAK_REACH / np.sqrt(2 * np.log(1.5))

    def loss(x: float) -> float:
        return -float(np.exp(-0.5 * ((x - hill) / 0.15) ** 2) + 1.5 * np.exp(-0.5 * ((x - peak) / width) ** 2))

    family = Knobs("formula", {"x": real(0.5, 0, 1)})
    plan = formula_plan(strategy, [family], n_trials=30, seed=seed, strategy_options=settings)
    run, _ = simulate(plan, lambda each: loss(each.params["x"]), lambda each: abs(each.params["x"] - peak) < PEAK_REACH)
    return bool(abs(run[-1].params["x"] - peak) < PEAK_REACH)


def narrow_peak(starts: int = 100) -> Iterator[str]:
    yield f"| Search | Found the peak, of {starts} starts |\n|---|---|"
    cases: dict[str, tuple[str, dict[str, float]]] = {
        "`gp`": ("gp", {}),
        "`gp`, length scale fixed at 0.05": ("gp", {"length_scale": 0.05}),
        "`gp`, length scale fixed at 0.5": ("gp", {"length_scale": 0.5}),
        "`random`": ("random", {}),
    }
    for label, (strategy, settings) in cases.items():
        yield f"| {label} | {sum(finds_peak(strategy, seed, **settings) for seed in range(starts))} |"
