"""Genetic programming over pipeline trees, in TPOT's manner (Olson et al. 2016)."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from ddmo.config import Options, SearchConfig
from ddmo.families import Family, Knob, Params
from ddmo.families.evolved import TREE, Evolved, split
from ddmo.families.feature_tree import SCALERS, STEPS, FeatureTree, Path
from ddmo.search.space import Space
from ddmo.search.strategies.base import EXHAUSTED, History, Stop, Strategy, Wait
from ddmo.search.strategies.pareto import fittest_first
from ddmo.search.trial import Proposal, Trial

_ATTEMPTS = 50
_KINDS = ("scale", "select", "pca", "poly", "union")
_VARIANCE_SHARES = (0.8, 0.9, 0.95, 0.99)
_MUTATIONS = ("insert", "shrink", "replace", "knob", "knob", "knob", "knob", "model")
_NUDGE = 0.2


class EvolutionSettings(Options):
    population: int = Field(default=12, ge=2, description="Pipelines in each generation.")
    crossover: float = Field(default=0.1, ge=0, le=1, description="The share of children bred from two parents.")
    max_steps: int = Field(default=4, ge=0, le=12, description="The most feature steps in a pipeline.")


class Evolution(Strategy):
    name = "evolution"
    summary = "Breeds pipelines of scalers, selectors, PCA, products and a model, trading score against size."
    Settings = EvolutionSettings

    @classmethod
    def shape_space(cls, config: SearchConfig, space: Space) -> Space:
        evolved = [Evolved(family) for family in space.families.values()]
        families: dict[str, Family] = {family.name: family for family in evolved}
        knobs = {each.name: each.space(space.problem) | space.knobs[each.plain.name] for each in evolved}
        return Space(space.problem, families, knobs)

    def ask(self, history: History) -> Proposal | Wait | Stop:
        own, rng = list(history.noted("generation").values()), self.rng(history.number)
        generation = len(own) // self.settings.population
        elders = own[: generation * self.settings.population]
        if not all(isinstance(each, Trial) for each in elders):
            return Wait()
        # Parents and children compete alike, so the population is the fittest of all that have lived.
        lived = [each for each in elders if isinstance(each, Trial) and each.ranks]
        population = fittest_first(lived)[: self.settings.population]
        children = (self._child(population, rng) for _ in range(_ATTEMPTS))
        allowed = (each for each in children if split(each.params)[0].size <= self.settings.max_steps)
        child = next((each for each in allowed if each.key not in history.seen), None)
        if (child := child or self.space.sample_unseen(rng, history.seen)) is None:
            return EXHAUSTED
        notes = {"change": "random", "parents": [], "generation": generation, "size": 1 + split(child.params)[0].size}
        return child.model_copy(update={"notes": notes | child.notes})

    def _child(self, population: list[Trial], rng: np.random.Generator) -> Proposal:
        if not population:
            drawn, tree = self.space.sample(rng), FeatureTree()
            for _ in range(rng.integers(min(2, self.settings.max_steps) + 1)):
                tree = self._step_over(tree, rng)
            return Proposal(family=drawn.family, params=drawn.params | {TREE: str(tree)})
        # Each parent wins a tournament of two.
        parent, mate = (population[rng.integers(len(population), size=2).min()] for _ in range(2))
        if rng.random() < self.settings.crossover:
            change, parents = "crossover", [parent.number, mate.number]
            family, params = parent.family, _crossed(parent, mate, rng)
        else:
            change, parents = _MUTATIONS[rng.integers(len(_MUTATIONS))], [parent.number]
            family, params = self._mutated(parent, change, rng)
        return Proposal(family=family, params=params, notes={"change": change, "parents": parents})

    def _mutated(self, parent: Trial, change: str, rng: np.random.Generator) -> tuple[str, Params]:
        """A mutation that does not apply gives the parent back, which has been seen, and so is drawn again."""
        if change == "model":
            drawn = self.space.sample(rng)
            return drawn.family, drawn.params | {TREE: parent.params[TREE]}
        if change == "knob":
            return parent.family, self._retuned(parent, rng)
        tree = split(parent.params)[0]
        path, node = _any_subtree(tree, rng)
        if change != "insert" and node.branches:
            node = node.branches[rng.integers(len(node.branches))]
            node = node if change == "shrink" else self._step_over(node, rng)
        elif change == "insert":
            node = self._step_over(node, rng)
        return parent.family, parent.params | {TREE: str(tree.grafted(path, node))}

    def _retuned(self, parent: Trial, rng: np.random.Generator) -> Params:
        """The parent's settings with one knob moved: a choice is drawn again, and a range is nudged."""
        chosen = list(parent.params)[rng.integers(len(parent.params))]

        def value_of(name: str, knob: Knob) -> Any:
            if name in parent.params and (name != chosen or name == TREE):
                return parent.params[name]
            if name in parent.params and knob.choices is None:
                return knob.from_unit(knob.to_unit(parent.params[name]) + _NUDGE * rng.normal())
            return knob.from_unit(rng.random())

        return self.space.draw(parent.family, value_of)

    def _step_over(self, branch: FeatureTree, rng: np.random.Generator) -> FeatureTree:
        """A random step that takes the branch's columns."""
        kind = _KINDS[rng.integers(len(_KINDS))]
        if kind == "union":
            # The other side gets a step of its own, as two copies of the table would add nothing.
            return FeatureTree(kind, (branch, self._step_over(FeatureTree(), rng)))
        step = FeatureTree(list(SCALERS)[rng.integers(len(SCALERS))] if kind == "scale" else kind, (branch,))
        if not STEPS[step.step][1]:
            return step
        columns = int(rng.integers(1, max(2, branch.width(self.space.problem.width))))
        return replace(step, amount=columns if kind == "select" else float(rng.choice(_VARIANCE_SHARES)))


def _any_subtree(tree: FeatureTree, rng: np.random.Generator) -> tuple[Path, FeatureTree]:
    subtrees = list(tree.subtrees())
    return subtrees[rng.integers(len(subtrees))]


def _crossed(parent: Trial, mate: Trial, rng: np.random.Generator) -> Params:
    """The parent, with one of the mate's subtrees in place of one of its own."""
    tree = split(parent.params)[0]
    grafted = tree.grafted(_any_subtree(tree, rng)[0], _any_subtree(split(mate.params)[0], rng)[1])
    return parent.params | {TREE: str(grafted)}
