from ddmo.search.strategies.base import History, Stop, Strategy
from ddmo.search.trial import Proposal


class EachOnce(Strategy):
    name = "defaults"
    summary = "No search: fits each family once, as it is configured."
    finite = True

    def ask(self, history: History) -> Proposal | Stop:
        proposed = {each.family for each in (*history.trials, *history.pending.values()) if not each.baseline}
        for family in self.space.families:
            if family not in proposed:
                return Proposal(family=family, params=self.space.nearest(family, {}))
        return Stop("Each family has been fitted once.")
