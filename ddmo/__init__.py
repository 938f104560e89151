"""Data-driven models for optimization. Names load on first use, so that importing ddmo is instant."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "DdmoError": "ddmo.errors",
    "SearchConfig": "ddmo.config",
    "run": "ddmo.engine",
    "save_model": "ddmo.predictor",
    "load_model": "ddmo.api.models",
    "register_model": "ddmo.api.sharing",
    "export_bundle": "ddmo.api.sharing",
    "import_bundle": "ddmo.api.sharing",
    "resume": "ddmo.api.resuming",
    "refit": "ddmo.api.refitting",
    "compare": "ddmo.api.comparing",
    "evaluate": "ddmo.api.evaluating",
    "race": "ddmo.api.races",
    "nested_score": "ddmo.api.nested",
    "export_script": "ddmo.api.scripts",
    "available_models": "ddmo.api.catalogue",
    "build_model": "ddmo.api.catalogue",
    "decode_uploaded_csv": "ddmo.api.evaluation",
    "evaluate_model": "ddmo.api.evaluation",
    "evaluate_models": "ddmo.api.evaluation",
    "split_train_test": "ddmo.api.evaluation",
    "AutoClassifier": "ddmo.api.estimators",
    "AutoRegressor": "ddmo.api.estimators",
    "suggest": "ddmo.api.designing",
    "suggest_batch": "ddmo.api.designing",
    "optimize": "ddmo.api.designing",
    "sobol_indices": "ddmo.api.designing",
    "response_curves": "ddmo.api.designing",
    "response_map": "ddmo.api.designing",
    "run_targets": "ddmo.api.targets",
    "DesignSetup": "ddmo.analysis.design.setup",
    "importance": "ddmo.api.explaining",
    "partial_dependence": "ddmo.api.explaining",
    "explain_row": "ddmo.api.explaining",
    "diagnose": "ddmo.api.explaining",
    "cheapest_threshold": "ddmo.api.thresholds",
    "set_threshold": "ddmo.api.thresholds",
    "equation": "ddmo.api.explaining",
    "convergence": "ddmo.api.comparing",
    "config_difference": "ddmo.api.comparing",
    "knob_importance": "ddmo.api.comparing",
    "failures": "ddmo.api.comparing",
    "comparison_html": "ddmo.api.comparison_file",
    "load_study": "ddmo.api.studies",
    "read_table": "ddmo.data",
    "LS": "ddmo.models",
    "RBF": "ddmo.models",
    "Kriging": "ddmo.models",
    "WeightedEnsemble": "ddmo.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ddmo' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
