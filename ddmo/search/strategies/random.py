from ddmo.search.strategies.base import EXHAUSTED, History, Stop, Strategy
from ddmo.search.trial import Proposal


class RandomSearch(Strategy):
    name = "random"
    summary = "Draws a family, then each of its knobs, at random."

    def ask(self, history: History) -> Proposal | Stop:
        return self.space.sample_unseen(self.rng(history.number), history.seen) or EXHAUSTED
