"""Hyperband (Li et al. 2018): successive halving at every rate, from the boldest to none at all."""

from ddmo.search.strategies.halving import Halving


class Hyperband(Halving):
    name = "hyperband"
    summary = "Runs successive halving several times, from many settings on a small budget to a few on the full one."

    def brackets(self) -> list[tuple[int, int]]:
        most, eta = self.settings.halvings, self.settings.eta
        # The paper's n = ceil((s_max + 1) eta^s / (s + 1)), in whole numbers.
        return [(s, ((most + 1) * eta**s + s) // (s + 1)) for s in range(most, -1, -1)]
