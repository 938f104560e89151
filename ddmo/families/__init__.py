"""The model families. A new one is a file here and a line in the registry."""

from ddmo.families.base import Family, Problem, Start
from ddmo.families.dummy import Dummy
from ddmo.families.forests import ExtraTrees, RandomForest
from ddmo.families.gaussian_process import GaussianProcess
from ddmo.families.hist_boosting import HistBoosting
from ddmo.families.knn import Neighbours
from ddmo.families.knob import Knob, Params
from ddmo.families.lightgbm import LightGBM
from ddmo.families.linear import Linear, Splines
from ddmo.families.mlp import Perceptron
from ddmo.families.surrogates import Ensemble, KrigingFamily, LeastSquares, RadialBasis
from ddmo.families.svm import SupportVectors

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        Linear(),
        Splines(),
        Neighbours(),
        SupportVectors(),
        RandomForest(),
        ExtraTrees(),
        HistBoosting(),
        LightGBM(),
        Perceptron(),
        GaussianProcess(),
        LeastSquares(),
        RadialBasis(),
        KrigingFamily(),
        Ensemble(),
    )
}
DUMMY = Dummy()

__all__ = ["DUMMY", "FAMILIES", "Family", "Knob", "Params", "Problem", "Start"]
