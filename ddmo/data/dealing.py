"""Deal whole units of rows into parts of given shares, keeping the classes in proportion."""

import numpy as np

_PLACED_ONE_BY_ONE = 200


def deal_units(strata: np.ndarray, units: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's part. No part is empty if there are as many units as parts."""
    units = np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(units)
    wanted = np.outer(shares, np.maximum(np.bincount(strata), 1))
    held = np.zeros_like(wanted)
    part_of = np.full(len(sizes), -1)

    # Large units go first, each where it fills least. The jitter lets the seed move units of unequal size.
    large = np.argsort(-sizes * rng.uniform(0.6, 1.4, len(sizes)))[:_PLACED_ONE_BY_ONE]
    large = large[sizes[large] > 1]
    place = np.full(len(sizes), len(large))
    place[large] = np.arange(len(large))
    classes = wanted.shape[1]
    counts = np.bincount(place[units] * classes + strata, minlength=(len(large) + 1) * classes).reshape(-1, classes)
    for unit, count in zip(large, counts, strict=False):
        part_of[unit] = part = ((held + count / 2) / wanted @ count).argmin()
        held[part] += count

    # The many small ones fill what each class still lacks.
    stratum_of = np.zeros(len(sizes), dtype=int)
    stratum_of[units] = strata
    small = rng.permutation(np.flatnonzero(part_of < 0))
    small = small[np.argsort(stratum_of[small], kind="stable")]
    for members in np.split(small, np.flatnonzero(np.diff(stratum_of[small])) + 1) if len(small) else ():
        lacking = np.cumsum(np.maximum(wanted - held, 1e-9)[:, stratum_of[members[0]]])
        reached = (np.cumsum(sizes[members]) - rng.random() * sizes[members]) / sizes[members].sum()
        part_of[members] = np.searchsorted(lacking[:-1] / lacking[-1], reached)

    for part in np.flatnonzero(np.bincount(part_of, minlength=len(shares)) == 0):
        donors = np.flatnonzero(part_of == np.bincount(part_of).argmax())
        part_of[donors[sizes[donors].argmin()]] = part
    return part_of[units]


def by_stratum(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows class by class, shuffled within each."""
    shuffled = rng.permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled].astype("int16"), kind="stable")]


def fair_order(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A shuffle of the rows in which every prefix has the classes in proportion."""
    rows, counts = by_stratum(strata, rng), np.bincount(strata)
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    return rows[np.argsort((rank + rng.random(len(rows))) / np.repeat(counts, counts))]


def every_class_first(rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Move the first row of each class to the front."""
    first = np.full(strata.max() + 1, len(rows))
    np.minimum.at(first, strata[rows], np.arange(len(rows)))
    first = np.sort(first[first < len(rows)])
    return np.concatenate([rows[first], np.delete(rows, first)])
