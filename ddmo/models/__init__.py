"""Plain scikit-learn estimators."""

from ddmo.models.covariances import PlainCovariance, ProductCovariance
from ddmo.models.ensemble import WeightedEnsemble
from ddmo.models.kernels import correlation
from ddmo.models.kriging import Kriging
from ddmo.models.length_scales import learn_length_scales
from ddmo.models.ls import LS
from ddmo.models.process import Process
from ddmo.models.rbf import RBF
from ddmo.models.samples import MAX_ROWS, Units
from ddmo.models.warps import BoxCox

# The classes that a fitted surrogate holds. Their import paths are part of the model file format.
STORED_TYPES = (LS, RBF, Kriging, WeightedEnsemble, Units, Process, PlainCovariance, ProductCovariance, BoxCox)

__all__ = [
    "LS",
    "MAX_ROWS",
    "RBF",
    "STORED_TYPES",
    "Kriging",
    "WeightedEnsemble",
    "correlation",
    "learn_length_scales",
]
