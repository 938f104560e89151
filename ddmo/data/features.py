"""Rows as the models see them. Workers import this, so it needs NumPy alone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@dataclass(frozen=True, eq=False)
class Features:
    """Numbers and category codes, with NaN for a blank; and the hashed n-grams of any free text."""

    values: np.ndarray
    text: "csr_matrix | None" = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | list[int] | slice) -> "Features":
        return Features(self.values[rows], None if self.text is None else self.text[rows])
