"""Polynomial least squares, with its degree and penalty chosen by leave-one-out error."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ddmo.errors import ConfigError
from ddmo.models import polynomial
from ddmo.models.base import Surrogate, check_choice, check_number
from ddmo.models.equation import write_equation
from ddmo.models.penalties import PENALTIES, Solution
from ddmo.models.samples import Units, blocks, snap

_HIGHEST_DEGREE_TRIED = 20
_MOST_TERMS_TRIED = 1_000
_MOST_WORK_TRIED = 4e9
_MOST_TERMS = 5_000
_MOST_CELLS = 200_000_000
# A higher degree extrapolates worse, so it has to cut the squared error by this much.
_WORTHWHILE = 0.95
# In ranges of the response, from its middle.
_FARTHEST_SWING = 3.0
_EXACT, _NEARLY_EXACT = 1e-20, 1e-4


class LS(Surrogate):
    """A polynomial response surface.

    Parameters
    ----------
    degree : the highest total degree of a term; None chooses it.
    penalty : "ridge" or "lasso", on the coefficients of the standardised terms.
    alpha : the strength of the penalty; 0 is ordinary least squares, None chooses it.
    """

    def __init__(self, degree: int | None = None, penalty: str = "ridge", alpha: float | None = None) -> None:
        self.degree = degree
        self.penalty = penalty
        self.alpha = alpha

    def fit(self, X: Any, y: Any) -> Self:
        check_number("degree", self.degree, whole=True)
        check_choice("penalty", self.penalty, PENALTIES)
        check_number("alpha", self.alpha)
        name = getattr(y, "name", None)
        self.target_name_ = name if isinstance(name, str) else "y"
        X, y = self._training_table(X, y)
        self.units_ = Units(X, y)
        points, values = snap(self.units_.inputs(X)), snap(self.units_.response(y))
        _, first, group, counts = np.unique(points, axis=0, return_index=True, return_inverse=True, return_counts=True)
        # A copy of a row would vouch for it when it is left out, so copies leave together.
        copies = np.where(np.bincount(group, values != values[first][group]) == 0, counts, 1)[group]
        if self.degree is None:
            self.degree_, terms, solution = self._best_degree(points, values, copies)
        else:
            self.degree_, terms = self.degree, self._given_terms(self.degree, points)
            solution = self._solve(terms, points, values, copies)
        self.alpha_ = solution.alpha
        kept = (solution.coefficients != 0) | (np.arange(len(terms)) == 0)
        self.terms_, self.coefficients_ = terms[kept], solution.coefficients[kept]
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._query_table(X)
        points = self.units_.inputs(X)
        parts = blocks(len(points), len(self.terms_), cells=200_000)
        values = [polynomial.evaluate(self.terms_, points[rows]) @ self.coefficients_ for rows in parts]
        return self.units_.restore(np.concatenate(values))

    def predict_gradient(self, X: Any) -> np.ndarray:
        """Return the derivative of the prediction by each input, with shape (rows, inputs)."""
        X = self._query_table(X)
        points = self.units_.inputs(X)
        parts = blocks(len(points), len(self.terms_), cells=200_000)
        slopes = [polynomial.gradient(self.terms_, self.coefficients_, points[rows]) for rows in parts]
        return self.units_.restore_gradient(np.concatenate(slopes))

    def equation(self, feature_names: Any = None, target_name: str | None = None) -> str:
        """Write the polynomial in the user's units, by default with the names of the columns it was fitted on."""
        check_is_fitted(self)
        names = self._input_names() if feature_names is None else [str(name) for name in feature_names]
        if len(names) != self.n_features_in_:
            raise ConfigError(
                f"feature_names has {len(names)} names; give one for each of {self.n_features_in_} inputs."
            )
        formula = write_equation(self.terms_, self.coefficients_, self.units_, names)
        return f"{target_name or self.target_name_} = {formula}"

    def _given_terms(self, degree: int, points: np.ndarray) -> np.ndarray:
        limit = max(min(_MOST_TERMS, _MOST_CELLS // len(points)), points.shape[1] + 1)
        if (terms := polynomial.terms_up_to(degree, points, limit)) is None:
            raise ConfigError(
                f"A polynomial of degree {degree} in {points.shape[1]} inputs has more than {limit:,} terms; "
                "lower the degree or use fewer inputs."
            )
        return terms

    def _best_degree(
        self, points: np.ndarray, values: np.ndarray, copies: np.ndarray
    ) -> tuple[int, np.ndarray, Solution]:
        terms = self._given_terms(1, points)
        best = 1, terms, self._solve(terms, points, values, copies)
        limit = int(min(_MOST_TERMS_TRIED, 4 * (1 / copies).sum(), np.sqrt(_MOST_WORK_TRIED / len(points))))
        for degree in range(2, _HIGHEST_DEGREE_TRIED + 1):
            more = polynomial.terms_up_to(degree, points, limit)
            # An odd or even function gains nothing from every other degree, so one miss does not end the search.
            if more is None or len(more) == len(terms) or degree > best[0] + 3 or best[2].error < _EXACT:
                break
            terms, solution = more, self._solve(more, points, values, copies)
            better = solution.error < _WORTHWHILE * best[2].error
            if better and (solution.error < _NEARLY_EXACT or not _strays(terms, solution.coefficients, points)):
                best = degree, terms, solution
        return best

    def _solve(self, terms: np.ndarray, points: np.ndarray, values: np.ndarray, copies: np.ndarray) -> Solution:
        table = polynomial.evaluate(terms[1:], points)
        centres, spreads, spread = table.mean(axis=0), table.std(axis=0), values.std() or 1.0
        spreads[spreads <= 1e-12 * np.abs(centres)] = np.inf
        table -= centres
        table /= spreads
        solve = PENALTIES["ridge" if self.alpha == 0 or not table.size else self.penalty]
        found = solve(table, (values - values.mean()) / spread, copies, self.alpha)
        slopes = found.coefficients * spread / spreads
        return Solution(np.append(values.mean() - centres @ slopes, slopes), found.alpha, found.error)


def _strays(terms: np.ndarray, coefficients: np.ndarray, points: np.ndarray) -> bool:
    """Tell whether the polynomial swings wildly between and just beyond the samples, which leaving one out cannot."""
    probes = 1.2 * np.take_along_axis(
        points, np.random.default_rng(0).integers(len(points), size=(300, points.shape[1])), 0
    )
    return bool(np.abs(polynomial.evaluate(terms, probes) @ coefficients - 0.5).max() > _FARTHEST_SWING)
