"""Fixing a search's metric, folds, full resource and space from the table's size and the budget."""

import math
from dataclasses import replace

import numpy as np

from ddmo.config import SearchConfig
from ddmo.data import Dataset, Finding, Fold
from ddmo.engine.own_space import with_function
from ddmo.errors import ConfigError, unknown_name
from ddmo.families import DUMMY, FAMILIES, Family, Knob, Problem
from ddmo.families.lightgbm import STOCK, lean_if_wide
from ddmo.metrics import Metric, Outcome, choose_metric, mean_and_std
from ddmo.search.plan import Plan
from ddmo.search.space import Space
from ddmo.search.strategies import STRATEGIES
from ddmo.search.trial import Proposal
from ddmo.search.work import TEXT_COLUMNS

#: The most of all the workers' time that the baseline booster may take, over its folds.
_BASELINE_SHARE = 0.1
#: On a large table, more folds than workers add little, since the winner's trees are fitted again on all rows.
_WORTH_OF_MORE_FOLDS = 0.35
#: The most of the budget that one trial of a family at its defaults may take, unless the user names the family.
_FAMILY_SHARE = 0.5
_FAMILY_SECONDS_WITHOUT_BUDGET = 15.0
_FEWEST_ROWS = 5000
_FEWEST_SCORED = 20_000


def make_plan(config: SearchConfig, dataset: Dataset, workers: int, remote: bool) -> tuple[Plan, list[Finding]]:
    findings: list[Finding] = []
    n_classes = len(dataset.target.classes)
    metric = choose_metric(config.metric, n_classes)
    if config.false_positive_cost is not None and n_classes != 2:
        raise ConfigError("The costs of errors need a target of exactly two classes; leave them unset.")
    levels = dataset.schema.levels + (0,) * TEXT_COLUMNS * (dataset.X.text is not None)
    problem = Problem(max(len(fold.train) for fold in dataset.folds), levels, n_classes, config.seed)
    folds = _affordable_folds(config, dataset, problem, workers, findings)
    problem = replace(problem, rows=max(len(fold.train) for fold in folds))
    waves = math.ceil(len(folds) / workers)
    seconds = _FAMILY_SHARE * config.time_budget if config.time_budget else _FAMILY_SECONDS_WITHOUT_BUDGET
    private = remote and not config.share_data
    families = _families(config, problem, seconds / waves, private, findings)
    space = Space(problem, families, {name: _knobs(config, family, problem) for name, family in families.items()})
    if callable(config.space):
        space = with_function(space, config.space, dataset, private, findings)
    space = STRATEGIES[config.strategy].shape_space(config, space)
    everyone = {DUMMY.name: DUMMY, **FAMILIES, **space.families}
    max_members = config.max_members or STRATEGIES[config.strategy].max_members
    guide = _guide(metric, dataset, folds, findings)
    plan = Plan(config, dataset, space, everyone, folds, metric, guide, workers, max_members)
    if preview := STRATEGIES[config.strategy](plan).preview():
        findings.append(Finding("search-size", "info", (), preview))
    return plan, findings


def baselines(plan: Plan) -> list[Proposal]:
    problem, booster = plan.space.problem, STOCK
    if FAMILIES["lightgbm"].cost(STOCK, problem) > _BASELINE_SHARE * (plan.config.time_budget or math.inf):
        booster = lean_if_wide(STOCK, problem)
    settings = {"dummy": {}, "linear": FAMILIES["linear"].defaults(problem), "lightgbm": booster}
    return [Proposal(family=family, params=params, baseline=True) for family, params in settings.items()]


def _affordable_folds(
    config: SearchConfig, dataset: Dataset, problem: Problem, workers: int, findings: list[Finding]
) -> list[Fold]:
    """Fewer folds first, then fewer rows, until the baseline booster takes only a small part of the budget."""
    folds = dataset.folds
    if config.time_budget is None or (problem.rows <= _FEWEST_ROWS and problem.rows * problem.width < 10**6):
        return folds
    affordable = _BASELINE_SHARE * config.time_budget * workers / FAMILIES["lightgbm"].cost(STOCK, problem)
    count = min(len(folds), max(1, min(workers, int(affordable)), int(_WORTH_OF_MORE_FOLDS * affordable)))
    rows = min(problem.rows, max(_FEWEST_ROWS, int(affordable * problem.rows)))
    if count == len(folds) and rows == problem.rows:
        return folds
    seen = f"The table is large for a budget of {config.time_budget:g} s."
    action = f"Trials are scored on {count} of the {len(folds)} folds"
    action += f", and train on a sample of {rows:,} of a fold's {problem.rows:,} rows." if rows < problem.rows else "."
    findings.append(Finding("large-table", "info", (), seen, action, "A longer time_budget uses more of it."))
    # With a time order, the last folds have the most history.
    return [Fold(fold.train[:rows], _evenly(fold.valid, max(rows, _FEWEST_SCORED))) for fold in folds[-count:]]


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """Held-out rows are in table order, so the first ones are no fair sample."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _families(
    config: SearchConfig, problem: Problem, fold_seconds: float, private: bool, findings: list[Finding]
) -> dict[str, Family]:
    edited = config.space if isinstance(config.space, dict) else {}
    if config.families is not None and (stray := set(edited) - set(config.families)):
        raise ConfigError(f"The space edits {min(stray)}, which is not among the families; add it or drop the edit.")
    asked_for = {*(config.families or ()), *edited}
    chosen, withheld = {}, []
    for name in config.families or (() if callable(config.space) else FAMILIES):
        family = FAMILIES[name]
        refusal, would_leak = family.refusal(problem), private and family.holds_rows
        if name in asked_for and refusal:
            raise ConfigError(f"The family {name} cannot be used because {refusal}; choose another.")
        if name in asked_for and would_leak:
            raise ConfigError(f"Models of {name} hold feature rows; set share_data to log them to a remote store.")
        if would_leak and not refusal:
            withheld.append(name)
        elif name in asked_for or not (refusal or _too_slow(family, problem, fold_seconds)):
            chosen[name] = family
    if withheld:
        seen = f"The store is remote, and models of {', '.join(withheld)} hold feature rows."
        undo = "Set share_data to search them too."
        findings.append(Finding("private-rows", "info", (), seen, "They are left out.", undo, {"share_data": True}))
    return chosen


def _too_slow(family: Family, problem: Problem, fold_seconds: float) -> bool:
    return family.name not in ("linear", "lightgbm") and family.cost(family.defaults(problem), problem) > fold_seconds


def _knobs(config: SearchConfig, family: Family, problem: Problem) -> dict[str, Knob]:
    knobs = family.space(problem)
    for name, edit in (config.space.get(family.name, {}) if isinstance(config.space, dict) else {}).items():
        if name not in knobs:
            raise ConfigError(unknown_name(f"{family.name} knob", name, knobs))
        knobs[name] = knobs[name].edited(f"{family.name}.{name}", edit)
        # A knob that hangs on this one would otherwise vanish under a choice that its family never listed.
        listed = family.space(problem)[name].choices or ()
        new = tuple(value for value in knobs[name].choices or () if value not in listed)
        for other, knob in knobs.items():
            if knob.when is not None and knob.when[0] == name:
                knobs[other] = replace(knob, when=(name, knob.when[1] + new))
    return knobs


def _guide(metric: Metric, dataset: Dataset, folds: list[Fold], findings: list[Finding]) -> Metric:
    """The metric itself, unless no model could have a value of it on these folds."""
    y, target = dataset.y, dataset.target
    n_classes = len(target.classes)
    constant = np.bincount(y, minlength=n_classes) / len(y) if n_classes else np.array(y.mean())

    def dummy_score(metric: Metric) -> float | None:
        actuals = (y[fold.valid] for fold in folds)
        outcomes = (
            Outcome(each, np.broadcast_to(constant, (len(each), *constant.shape)), target.positive) for each in actuals
        )
        return mean_and_std(metric(outcome) for outcome in outcomes)[0]

    if (score := dummy_score(metric)) is None:
        guide = choose_metric("log_loss" if n_classes else "rmse", n_classes)
        cause = "the target has zeros" if metric.name == "mape" else "no fold has enough distinct targets"
        seen = f"{metric.label} has no value here, because {cause}."
        action = f"It shows as missing, and trials are ranked by {guide.label}."
        findings.append(
            Finding("undefined-metric", "warning", (target.name,), seen, action, "", {"metric": guide.name})
        )
        return guide
    if metric.uses_threshold and score >= 0.7:
        safe = choose_metric(None, n_classes).name
        seen = f"The dummy, which always answers the commonest class, already has {metric.label} {score:.3f}."
        undo = f"The metric {safe} is not fooled by that."
        findings.append(Finding("poor-metric", "warning", (target.name,), seen, "", undo, {"metric": safe}))
    return metric
