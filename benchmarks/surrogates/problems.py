"""Test functions from uqtestfuns, sampled over their own input distributions."""

from dataclasses import dataclass

import numpy as np
import uqtestfuns
from scipy.stats import qmc

FUNCTIONS = ("Borehole", "WingWeight", "OTLCircuit", "Piston", "Ishigami", "RobotArm", "Friedman6D", "Flood")
TEST_ROWS = 2_000


@dataclass(frozen=True)
class Problem:
    function: str
    samples: int
    noise: float
    seed: int

    def tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return a Latin hypercube with its noisy responses, and random test rows with their true ones."""
        function = getattr(uqtestfuns, self.function)()
        rng = np.random.default_rng(self.seed)
        marginals = function.prob_input.marginals
        shares = np.vstack(
            [qmc.LatinHypercube(len(marginals), rng=rng).random(self.samples), rng.random((TEST_ROWS, len(marginals)))]
        )
        X = np.column_stack([marginal.icdf(share) for marginal, share in zip(marginals, shares.T, strict=True)])
        y = function(X)
        noise = self.noise * y.std() * rng.standard_normal(self.samples)
        return X[: self.samples], y[: self.samples] + noise, X[self.samples :], y[self.samples :]
