import subprocess
import sys

import pytest

import ddmo
from ddmo.config import SearchConfig
from ddmo.errors import ConfigError


def test_a_count_of_trials_lifts_the_clock_unless_both_are_given():
    assert SearchConfig(target="y").time_budget == 60
    assert SearchConfig(target="y", n_trials=5).time_budget is None
    assert SearchConfig(target="y", n_trials=5, time_budget=9).time_budget == 9


def test_round_trip_through_a_file():
    config = SearchConfig(target="温度", positive="no", exclude=["a: b", "01"], space={"knn": {"n_neighbors": [3, 5]}})
    config.save("search.yaml")
    assert SearchConfig.load("search.yaml") == config
    assert SearchConfig.load("search.yaml", seed=4).seed == 4


def test_a_saved_config_has_no_store():
    assert "secret" not in SearchConfig(target="y", store="https://me:secret@team.example").to_yaml()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"test_ratio": 1.5}, "between 0 and 1"),
        ({"test_ratio": 0}, "between 0 and 1"),
        ({"time_budget": -1}, "time_budget cannot be -1"),
        ({"time_budget": float("nan")}, "time_budget cannot be nan"),
        ({"fold": 3}, "did you mean 'folds'"),
        ({"exclude": "y"}, "cannot also be in exclude"),
        ({"families": []}, "families is empty"),
        ({"false_positive_cost": 2}, "both"),
    ],
)
def test_bad_options_get_one_sentence(options, words):
    with pytest.raises(ConfigError, match=words) as caught:
        SearchConfig(target="y", **options)
    assert "\n" not in str(caught.value)


def test_every_public_name_resolves():
    assert all(callable(getattr(ddmo, name)) for name in ddmo.__all__)


def test_importing_loads_no_library():
    code = "import sys, ddmo; sys.exit(any(name in sys.modules for name in ('numpy', 'pydantic', 'mlflow')))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
