"""How much of one column another explains. Both measures are corrected for chance, and 1 is everything."""

import numpy as np

_MOST_BINS = 32


def ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's place among the distinct ones, and its rank as a share. Blanks come last."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return codes, ((np.cumsum(counts) - counts / 2) / len(values))[codes]


def binned(values: np.ndarray, codes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Quantile bins of a number, with one for blanks."""
    bins = int(np.clip(len(values) // 8, 2, _MOST_BINS))
    return codes if codes.max() < bins else np.where(np.isnan(values), bins, (shares * bins).astype(int))


def explained(codes: np.ndarray, y: np.ndarray) -> float:
    """The share of y's variance that the other rows with the same code predict. Integer y are classes."""
    sizes = np.bincount(codes).astype(float)
    if y.dtype.kind == "f":
        centred = y - y.mean()
        scale = np.abs(centred).max()
        if not scale:
            return 0.0
        centred /= scale
        total = np.square(centred).sum()
        spreads = np.bincount(codes, np.square(centred)) - np.square(np.bincount(codes, centred)) / np.maximum(sizes, 1)
    else:
        classes = int(y.max()) + 1
        total = len(y) - np.square(np.bincount(y)).sum() / len(y)
        pairs, counts = np.unique(codes * classes + y, return_counts=True)
        spreads = sizes - np.bincount(pairs // classes, np.square(counts), len(sizes)) / np.maximum(sizes, 1)
    shared = sizes > 1
    error = (spreads[shared] * np.square(sizes[shared] / (sizes[shared] - 1))).sum() + (sizes == 1).sum() * total / len(
        y
    )
    return float(1 - error / total) if total else 0.0


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(), other - other.mean()
    if not one.any() or not other.any():
        return 0.0
    one, other = one / np.abs(one).max(), other / np.abs(other).max()
    return float(one @ other / np.sqrt((one @ one) * (other @ other)))
