"""Cholesky factors, and the thread limit for loops of small ones."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

_EXTRA_RIDGES = (0.0, *np.logspace(-13, -4, 10))


def cholesky(matrix: np.ndarray) -> np.ndarray | None:
    """Factor a Fortran-ordered matrix in place from its lower triangle; None if it is not positive definite."""
    factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    return None if failed or not np.isfinite(factor.diagonal()).all() else factor


def regularised_cholesky(build: Callable[[], np.ndarray]) -> np.ndarray:
    """Factor the symmetric matrix that `build` returns, adding the least ridge that makes it possible."""
    for ridge in _EXTRA_RIDGES:
        matrix = build().T
        np.fill_diagonal(matrix, matrix.diagonal() + ridge * np.abs(matrix.diagonal()).mean())
        if (factor := cholesky(matrix)) is not None:
            return factor
    raise np.linalg.LinAlgError(
        f"The kernel matrix of {len(matrix):,} points is not positive definite even with a ridge of {ridge:g}; "
        "give more noise or smoothing, or choose another kernel."
    )


def solve_lower(factor: np.ndarray, right: np.ndarray, transposed: bool = False) -> np.ndarray:
    return lapack.dtrtrs(factor, right, lower=True, trans=int(transposed))[0]


def one_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each bring a pool of BLAS threads, and the two fight when small calls alternate."""
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
