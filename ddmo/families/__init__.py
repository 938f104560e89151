"""The model families. A new one is a file here and a line in the registry."""

from pkgutil import resolve_name

from ddmo.families.base import Family, Problem, Start
from ddmo.families.dummy import Dummy
from ddmo.families.knob import Knob, Params

#: Each family's file and class, in the order in which forms and lists offer them.
_REGISTRY = (
    "linear:Linear",
    "linear:Splines",
    "knn:Neighbours",
    "svm:SupportVectors",
    "forests:RandomForest",
    "forests:ExtraTrees",
    "hist_boosting:HistBoosting",
    "lightgbm:LightGBM",
    "mlp:Perceptron",
    "gaussian_process:GaussianProcess",
    "surrogates:LeastSquares",
    "surrogates:RadialBasis",
    "surrogates:KrigingFamily",
    "surrogates:Ensemble",
)
FAMILIES: dict[str, Family] = {
    family.name: family for family in (resolve_name(f"{__name__}.{line}")() for line in _REGISTRY)
}
DUMMY = Dummy()

__all__ = ["DUMMY", "FAMILIES", "Family", "Knob", "Params", "Problem", "Start"]
