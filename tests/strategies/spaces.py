"""Spaces and formulas for driving a strategy without workers."""

from benchmarks.strategies.simulation import Knobs
from ddmo.families.knob import choice, real, whole

MIXED = [
    Knobs("bowl", {"x": real(0.5, 0, 1), "rate": real(1, 0.01, 100, log=True), "depth": whole(2, 1, 9)}),
    Knobs("forked", {"kind": choice("a", "b"), "x": real(0.5, 0, 1, when=("kind", ("b",)))}),
]
SIX_SETTINGS = [Knobs("small", {"kind": choice("a", "b"), "depth": whole(1, 1, 3)})]


def mixed_loss(proposal):
    """Least, at 0, in the bowl at x = 0.3 with the whole resource."""
    params = proposal.params
    penalty = 0.5 * proposal.family.endswith("forked") + 0.1 * (1 - proposal.fraction)
    return abs(params.get("x", 1) - 0.3) + 0.001 * params.get("depth", 0) + penalty
