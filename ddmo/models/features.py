"""Preprocessing of an encoded table: numbers, category codes, and NaN for blanks.

`levels` gives each column's number of category codes; 0, or no entry, means a number. It is all NumPy, since a
blend runs dozens of these for a single row.
"""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from ddmo.models.categories import cross_fitted_means, level_means, slots, target_columns

_SAMPLE_ROWS = 5000
_BEND_SCALES = (1.0, 0.3, 0.1, 0.03, 0.01)


def _sample(X: np.ndarray) -> np.ndarray:
    return X[:: max(1, len(X) // _SAMPLE_ROWS)]


def _centre_and_spread(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A column may be all blank.
        centre, spread = np.nan_to_num(np.nanmean(numbers, axis=0)), np.nanstd(numbers, axis=0)
    return centre, np.where(spread > 1e-13 * np.abs(centre), spread, np.where(centre == 0, 1.0, np.abs(centre)))


def _skew(numbers: np.ndarray) -> np.ndarray:
    centred = numbers - numbers.mean(axis=0)
    squares = centred * centred
    return (squares * centred).mean(axis=0) / np.maximum(squares.mean(axis=0), 1e-30) ** 1.5


class TableFeatures(TransformerMixin, BaseEstimator):
    """Gives the numbers, then flags for each category's commonest levels, then target means for the larger ones."""

    levels: tuple[int, ...]
    classes: bool
    max_flags: int

    def _learn_numbers(self, numbers: np.ndarray) -> None:
        raise NotImplementedError

    def _numbers(self, numbers: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        X, targets = np.asarray(X, float), target_columns(np.asarray(y), self.classes)
        self.n_features_in_ = X.shape[1]
        categories = np.flatnonzero(self.levels)
        self.numbers_ = np.setdiff1d(np.arange(X.shape[1]), categories)
        self._learn_numbers(_sample(X)[:, self.numbers_])
        flagged, self.averaged_, self.means_ = [], [], []
        for column in categories.tolist():
            indices = slots(X[:, column], self.levels[column])
            counts = np.bincount(indices)
            common = [code for code in np.argsort(-counts, kind="stable")[: self.max_flags] if counts[code] > 1]
            present = np.count_nonzero(counts)
            flagged += [(column, code, self.levels[column]) for code in common[: 1 if present == 2 else None]]
            if present > self.max_flags:
                self.averaged_.append(column)
                self.means_.append(level_means(indices, self.levels[column], targets))
        self.flags_ = np.array(flagged, np.intp).reshape(-1, 3).T
        return self

    def fit_transform(self, X: Any, y: Any) -> np.ndarray:
        self.fit(X, y)
        X, targets = np.asarray(X, float), target_columns(np.asarray(y), self.classes)
        means = [
            cross_fitted_means(slots(X[:, at], self.levels[at]), self.levels[at], targets) for at in self.averaged_
        ]
        return self._assemble(X, means)

    def transform(self, X: Any) -> np.ndarray:
        X = np.asarray(X, float)
        pairs = zip(self.averaged_, self.means_, strict=True)
        return self._assemble(X, [means[slots(X[:, at], self.levels[at])] for at, means in pairs])

    def _assemble(self, X: np.ndarray, means: list[np.ndarray]) -> np.ndarray:
        columns, codes, blank_codes = self.flags_
        blocks = []
        for start in range(0, len(X), 20_000):  # Blocks keep the float64 copies small.
            rows = X[start : start + 20_000]
            cells = rows[:, columns]
            flags = (cells == codes) | (np.isnan(cells) & (codes == blank_codes))
            parts = [
                self._numbers(rows[:, self.numbers_]),
                flags,
                *(2 * each[start : start + 20_000] for each in means),
            ]
            blocks.append(np.hstack(parts, dtype=np.float32))
        table = blocks[0] if len(blocks) == 1 else np.vstack(blocks)
        return table if table.shape[1] else np.zeros((len(X), 1), np.float32)


class TreeFeatures(TableFeatures):
    """For trees, which take blanks as they are. Numbers are standardised so that float32 holds them in any unit."""

    def __init__(self, levels: tuple[int, ...] = (), classes: bool = False, max_flags: int = 8) -> None:
        self.levels = levels
        self.classes = classes
        self.max_flags = max_flags

    def _learn_numbers(self, numbers: np.ndarray) -> None:
        # Ranks, unlike a mean, are not dragged off by one wild value.
        ranked, known = np.sort(numbers, axis=0), (~np.isnan(numbers)).sum(axis=0)
        low, middle, high = (np.nan_to_num(ranked[known * k // 10, np.arange(len(known))]) for k in (1, 5, 9))
        self.centre_, self.spread_ = middle, np.where(high > low, high - low, _centre_and_spread(numbers)[1])

    def _numbers(self, numbers: np.ndarray) -> np.ndarray:
        return np.clip((numbers - self.centre_) / self.spread_, -1e30, 1e30)


class DenseFeatures(TableFeatures):
    """For linear models, kernels and networks: standardised numbers, with blanks filled and flagged.

    `tame` straightens skewed columns and softly clips far values. `knots` adds that many hinges to each column,
    which lets a linear model bend.
    """

    def __init__(
        self,
        levels: tuple[int, ...] = (),
        classes: bool = False,
        max_flags: int = 24,
        tame: bool = True,
        knots: int = 0,
    ) -> None:
        self.levels = levels
        self.classes = classes
        self.max_flags = max_flags
        self.tame = tame
        self.knots = knots

    def _learn_numbers(self, numbers: np.ndarray) -> None:
        self.gappy_ = np.flatnonzero(np.isnan(numbers).any(axis=0))
        self.centre_, self.spread_ = _centre_and_spread(numbers)
        scaled = np.nan_to_num((numbers - self.centre_) / self.spread_)
        distinct = 1 + (np.diff(np.sort(scaled, axis=0), axis=0) != 0).sum(axis=0)
        # A rare flag would tower over the other columns if it were standardised.
        two_valued = distinct == 2
        self.spread_[two_valued] *= np.ptp(scaled[:, two_valued], axis=0)
        skew = _skew(scaled)
        self.bent_ = np.flatnonzero((np.abs(skew) > 1) & (distinct > 3) & self.tame)
        skewed = scaled[:, self.bent_]
        self.anchors_ = np.where(skew[self.bent_] > 0, skewed.min(axis=0), skewed.max(axis=0))
        skews = [np.abs(_skew(np.arcsinh((skewed - self.anchors_) / scale))) for scale in _BEND_SCALES]
        # The gentlest bend that leaves little skew, or else the one that leaves least.
        self.bend_scales_ = np.array(_BEND_SCALES)[np.maximum(skews, 0.5).argmin(axis=0)]
        self.bent_centre_, self.bent_spread_ = _centre_and_spread(
            np.arcsinh((skewed - self.anchors_) / self.bend_scales_)
        )
        self.hinged_ = np.tile(np.flatnonzero(distinct > 3), self.knots)
        self.hinges_ = np.empty(0)
        if self.knots:
            shares = np.arange(1, self.knots + 1) / (self.knots + 1)
            self.hinges_ = np.quantile(self._standardise(numbers)[:, distinct > 3], shares, axis=0).ravel()

    def _standardise(self, numbers: np.ndarray) -> np.ndarray:
        scaled = (numbers - self.centre_) / self.spread_
        if len(self.bent_):
            bent = np.arcsinh((scaled[:, self.bent_] - self.anchors_) / self.bend_scales_)
            scaled[:, self.bent_] = (bent - self.bent_centre_) / self.bent_spread_
        scaled[np.isnan(scaled)] = 0
        np.clip(scaled, -1e6, 1e6, out=scaled)
        if self.tame:
            excess = np.maximum(np.abs(scaled) - 3, 0)
            scaled -= np.sign(scaled) * (excess - 2 * np.tanh(excess / 2))
        return scaled

    def _numbers(self, numbers: np.ndarray) -> np.ndarray:
        scaled = self._standardise(numbers)
        hinges = np.abs(scaled[:, self.hinged_] - self.hinges_) / 2
        return np.hstack([scaled, np.isnan(numbers[:, self.gappy_]), hinges])


class SurrogateFeatures(TransformerMixin, BaseEstimator):
    """For surrogates, which scale for themselves: numbers keep their units and precision, and blanks take the mean."""

    def __init__(self, levels: tuple[int, ...] = ()) -> None:
        self.levels = levels

    def fit(self, X: Any, y: Any) -> Self:
        X = np.asarray(X, float)
        self.categories_ = np.flatnonzero(self.levels)
        self.numbers_ = np.setdiff1d(np.arange(X.shape[1]), self.categories_)
        self.fills_ = _centre_and_spread(X[:, self.numbers_])[0]
        self.coder_ = None
        if len(self.categories_):
            levels = tuple(self.levels[at] for at in self.categories_)
            self.coder_ = TreeFeatures(levels, max_flags=12).fit(X[:, self.categories_], y)
        return self

    def fit_transform(self, X: Any, y: Any) -> np.ndarray:
        X = np.asarray(X, float)
        coder = self.fit(X, y).coder_
        return self._join(X, coder and coder.fit_transform(X[:, self.categories_], y))

    def transform(self, X: Any) -> np.ndarray:
        X = np.asarray(X, float)
        return self._join(X, self.coder_ and self.coder_.transform(X[:, self.categories_]))

    def _join(self, X: np.ndarray, coded: np.ndarray | None) -> np.ndarray:
        numbers = X[:, self.numbers_]
        filled = np.where(np.isnan(numbers), self.fills_, numbers)
        return filled if coded is None else np.hstack([filled, coded])
