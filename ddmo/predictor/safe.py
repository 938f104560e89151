"""Estimators to bytes and back, through skops, against a fixed list of types.

These import paths are part of the model file format. scikit-learn's own estimators are trusted by skops itself.
"""

from typing import Any

from ddmo.errors import ModelFileError

_OWN = {
    "booster": ("BoosterClassifier", "BoosterRegressor"),
    "features": ("DenseFeatures", "SurrogateFeatures", "TreeFeatures"),
    "gaussian_process": ("GaussianProcessClassifier", "GaussianProcessRegressor"),
    "named_columns": ("OnNamedColumns",),
    "network": ("NetworkClassifier", "NetworkRegressor"),
    "strongest": ("Crosses", "KeepStrongest"),
    "support_vectors": ("SupportVectorClassifier", "SupportVectorRegressor"),
    "text": ("TextComponents",),
    "trees": ("ForestClassifier", "ForestRegressor", "HistBoostingClassifier", "HistBoostingRegressor"),
}
_LIBRARIES = (
    "collections.OrderedDict",
    "collections.defaultdict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._mutual_info.mutual_info_regression",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
)


def _trusted() -> list[Any]:
    from ddmo.models import STORED_TYPES

    own = [f"ddmo.models.{module}.{name}" for module, names in _OWN.items() for name in names]
    return [*own, *STORED_TYPES, *_LIBRARIES]


def dumps(estimators: Any) -> bytes:
    import skops.io

    try:
        return skops.io.dumps(estimators)
    except Exception as error:  # skops passes on whatever an odd attribute raises.
        raise ModelFileError(f"The model cannot be stored without pickle ({error}); use plain estimators.") from error


def loads(packed: bytes) -> Any:
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    trusted = _trusted()
    try:
        return skops.io.loads(packed, trusted=trusted)
    except UntrustedTypesFoundException:
        known = {each if isinstance(each, str) else f"{each.__module__}.{each.__name__}" for each in trusted}
        unknown = ", ".join(sorted(set(skops.io.get_untrusted_types(data=packed)) - known))
        raise ModelFileError(
            f"The model holds a type that ddmo does not know to be safe ({unknown}); "
            "build it from ddmo's and scikit-learn's own estimators."
        ) from None
    except Exception as error:  # A damaged file can fail anywhere inside skops.
        raise ModelFileError("The model's estimator is damaged; get the file again from its source.") from error
