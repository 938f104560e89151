"""A plain estimator as it comes back from a model file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ddmo.errors import DataError


@dataclass(frozen=True, eq=False)
class SavedEstimator:
    """Matches a frame's columns by name, and passes everything else on to `estimator`."""

    estimator: Any
    feature_names: list[str] | None = None
    target_name: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    def _arrange(self, rows: Any) -> Any:
        if self.feature_names is None or not isinstance(rows, pd.DataFrame):
            return rows
        rows = rows.rename(columns=str)
        if missing := [name for name in self.feature_names if name not in rows.columns]:
            raise DataError(f"The table lacks {', '.join(map(repr, missing))}, which the model needs; add it.")
        rows = rows[self.feature_names]
        if hasattr(self.estimator, "feature_names_in_"):
            return rows.set_axis(self.estimator.feature_names_in_, axis=1)
        return rows.to_numpy()

    def predict(self, rows: Any, **options: Any) -> Any:
        return self.estimator.predict(self._arrange(rows), **options)

    def predict_proba(self, rows: Any) -> np.ndarray:
        return self.estimator.predict_proba(self._arrange(rows))

    def predict_gradient(self, rows: Any) -> np.ndarray:
        return self.estimator.predict_gradient(self._arrange(rows))

    def predict_frame(self, rows: Any, coverage: float | None = None) -> pd.DataFrame:
        """The prediction alone, since a plain estimator has no record of its errors."""
        return pd.DataFrame({"prediction": self.predict(rows)}, index=getattr(rows, "index", None))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "estimator":
            raise AttributeError(name)
        return getattr(self.estimator, name)
