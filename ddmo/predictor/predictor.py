"""What users take away from a search."""

import logging
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ddmo import data
from ddmo.errors import ConfigError
from ddmo.metrics import decide
from ddmo.predictor.blend import Blend
from ddmo.predictor.member import Member, predict_members

if TYPE_CHECKING:
    from ddmo.data import Features, Schema, Target

logger = logging.getLogger("ddmo")


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Takes raw rows or a file, matched to the training columns by name, and answers in the user's own labels.

    `residuals` are evenly spaced quantiles of the absolute out-of-fold errors, from which intervals come.
    """

    schema: "Schema"
    target: "Target"
    members: dict[int, Member]
    blend: Blend
    threshold: float | None = None
    residuals: tuple[float, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        shares = ", ".join(f"{self.members[trial].family} {share:.0%}" for trial, share in self.blend.shares.items())
        return f"Predictor({self.target.name!r}: {shares})"

    @property
    def feature_names(self) -> list[str]:
        return list(self.schema.names)

    @property
    def target_name(self) -> str:
        return self.target.name

    @property
    def classes_(self) -> np.ndarray:
        if not self.target.classes:
            raise AttributeError("A regression model has no classes.")
        return np.array(self.target.classes, dtype=object if isinstance(self.target.classes[0], str) else None)

    @property
    def holds_rows(self) -> bool:
        return any(member.holds_rows for member in self.members.values())

    def answer(self, features: "Features") -> np.ndarray:
        """Values, or a probability per class, for rows that are already encoded."""
        n_classes = len(self.target.classes)
        if not len(features):
            return np.empty((0, n_classes) if n_classes else 0)
        return self.blend.combine(predict_members(self.members, features, n_classes))

    def _answer_rows(self, rows: Any) -> np.ndarray:
        if isinstance(rows, str | PathLike):  # As typed, so that the schema reads the file as it read the training one.
            rows = data.read_cells(rows)
        features = self.schema.encode(rows)
        if np.isnan(features.values).any():  # Only a cell that came out blank can have a note.
            for note in self.schema.notes(rows):
                logger.warning(note)
        return self.answer(features)

    def _labels(self, answers: np.ndarray) -> np.ndarray:
        return self.classes_[decide(answers, self.target.positive, self.threshold)] if self.target.classes else answers

    def predict(self, rows: Any) -> np.ndarray:
        return self._labels(self._answer_rows(rows))

    def predict_proba(self, rows: Any) -> np.ndarray:
        """A column per class, in the order of `classes_`."""
        if not self.target.classes:
            raise ConfigError("A regression model gives no probabilities; use predict or predict_interval.")
        return self._answer_rows(rows)

    def half_width(self, coverage: float = 0.9) -> float:
        """The distance from the prediction within which this share of targets is expected."""
        if not self.residuals:
            raise ConfigError("Only a regression model gives intervals; use predict_proba.")
        if not 0 < coverage < 1:
            raise ConfigError(f"The coverage must lie between 0 and 1, such as 0.9, not {coverage:g}.")
        return float(np.interp(coverage, np.linspace(0, 1, len(self.residuals)), self.residuals))

    def predict_interval(self, rows: Any, coverage: float = 0.9) -> np.ndarray:
        """A column of lower bounds and a column of upper bounds."""
        return self.half_width(coverage) * np.array([-1, 1]) + self._answer_rows(rows)[:, None]

    def predict_frame(self, rows: Any, coverage: float | None = None) -> pd.DataFrame:
        """`prediction`, then `probability_<label>` per class or, given a coverage, `lower` and `upper`."""
        answers = self._answer_rows(rows)
        columns = {"prediction": self._labels(answers)}
        columns |= {f"probability_{label}": answers[:, at] for at, label in enumerate(self.target.classes)}
        if coverage is not None and not self.target.classes:
            columns |= {"lower": answers - self.half_width(coverage), "upper": answers + self.half_width(coverage)}
        return pd.DataFrame(columns, index=rows.index if isinstance(rows, pd.DataFrame) else None)

    def with_threshold(self, threshold: float | None) -> "Predictor":
        """A copy that answers the positive class from this probability up."""
        if self.target.positive is None:
            raise ConfigError("Only a model of two classes has a threshold; use predict_proba.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ConfigError(f"The threshold must lie from 0 to 1, not {threshold:g}.")
        return replace(self, threshold=threshold)
