"""Points that fill a space, for when there is nothing to fit a model to."""

import numpy as np
from scipy.stats import qmc

from ddmo.analysis.design.space import Space, distinct

_POOL = 2048


def fill_space(space: Space, count: int, taken: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube or, among ties and rows that are `taken`, points as far apart as can be.

    There are fewer than `count` only if the space has no more.
    """
    if not len(taken) and not space.tied.any():
        cube = qmc.LatinHypercube(len(space.names), optimization="random-cd" if count > 2 else None, rng=rng)
        if len(points := distinct(space.from_shares(cube.random(count)))) == count:
            return points
    pool = space.sample(max(_POOL, 4 * count), rng)
    nearest, chosen = space.distances(pool, taken).min(axis=1, initial=np.inf), list[int]()
    while len(chosen) < count and nearest.max() > 1e-5:
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, space.distances(pool, pool[chosen[-1:]])[:, 0])
    return pool[chosen]
