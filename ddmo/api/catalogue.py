"""The surrogate models by key, as the family registry has them."""

from collections.abc import Mapping
from typing import Any

from ddmo.errors import ConfigError, unknown_name
from ddmo.families import FAMILIES
from ddmo.families.surrogates import SurrogateFamily

SURROGATES = {key: family for key, family in FAMILIES.items() if isinstance(family, SurrogateFamily)}


def available_models() -> dict[str, dict[str, Any]]:
    """Each model's `label`, and its `settings` with their defaults, by key. A setting of None is learned."""
    return {
        key: {"label": family.label, "settings": family.estimator({}).get_params(deep=False)}
        for key, family in SURROGATES.items()
    }


def build_model(key: str, params: Mapping[str, Any] | None = None) -> Any:
    """An unfitted scikit-learn estimator, with `params` on top of its defaults."""
    if key not in SURROGATES:
        raise ConfigError(unknown_name("model", key, SURROGATES))
    model = SURROGATES[key].estimator({})
    settings = model.get_params(deep=False)
    for name in params or {}:
        if name not in settings:
            raise ConfigError(unknown_name(f"{key} setting", name, settings))
    return model.set_params(**(params or {}))
