"""What the four surrogates share: checks of their settings and of the tables they are given."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ddmo.errors import ConfigError, DataError, unknown_name


class Surrogate(RegressorMixin, BaseEstimator):
    """A regressor on numeric inputs whose refusals are ddmo errors."""

    def _training_table(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, y = self._validate(X, y=y, y_numeric=True)
        self._refuse_blanks(X)
        if y.dtype.kind not in "biuf":
            raise DataError("The response holds text; give it as numbers.")
        return X, y.astype(float)

    def _query_table(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._validate(X, reset=False)
        self._refuse_blanks(X)
        return X

    def _input_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)]))

    def _validate(self, X: Any, **options: Any) -> Any:
        try:
            return validate_data(self, X, dtype=np.float64, ensure_all_finite=False, **options)
        except ValueError as error:
            raise DataError(str(error)) from error

    def _refuse_blanks(self, X: np.ndarray) -> None:
        finite = np.isfinite(X)
        if not finite.all():
            name = self._input_names()[finite.all(axis=0).argmin()]
            raise DataError(f"Input {name!r} has a blank (NaN) or infinite value; fill it in or leave out its row.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ConfigError(unknown_name(name, value, choices))


def check_number(name: str, value: Any, *, whole: bool = False, positive: bool = False) -> None:
    """Accept None, which means learned, or a finite number that is not negative."""
    is_number = isinstance(value, Integral if whole else Real)
    if value is None or (is_number and np.isfinite(value) and (value > 0 if positive else value >= 0)):
        return
    wanted = f"a {'whole ' if whole else ''}number {'above 0' if positive else 'of 0 or more'}"
    raise ConfigError(f"{name} must be {wanted}, or None to learn it, not {value!r}.")
