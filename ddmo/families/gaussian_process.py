from typing import Any

from ddmo.families.base import Family, Problem, Start, pipeline
from ddmo.families.knob import Knob, Params, choice, real, whole

_MOST_ROWS = 8000
_MOST_COLUMNS = 64


class GaussianProcess(Family):
    name = "gaussian_process"
    label = "Gaussian process"
    holds_rows = True

    def space(self, problem: Problem) -> dict[str, Knob]:
        return {
            "kernel": choice("exponential", "matern32", "matern52"),
            "learn_rows": whole(350, 200, min(1200, problem.rows), log=True),
            "spread": real(0.35, 0.15, 1.5, log=True),
            "noise_factor": real(1.0, 0.2, 3, log=True),
            "tame": choice(True, False),
        }

    def build(self, params: Params, problem: Problem) -> Any:
        from ddmo.models.features import DenseFeatures
        from ddmo.models.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
        from ddmo.models.strongest import KeepStrongest

        settings = dict(params)
        features = DenseFeatures(**problem.layout, max_flags=12, tame=settings.pop("tame"))
        narrow = KeepStrongest(_MOST_COLUMNS, bool(problem.n_classes)) if problem.width > _MOST_COLUMNS else None
        return pipeline(features, narrow, problem.pick(GaussianProcessRegressor, GaussianProcessClassifier)(**settings))

    def cost(self, params: Params, problem: Problem) -> float:
        sample, width = min(params["learn_rows"], problem.rows), min(problem.width, _MOST_COLUMNS)
        learning = 6 * sample**2 * (2e-8 + 2e-11 * sample + 2e-10 * width * problem.outputs)
        return 0.01 + learning + problem.rows**2 * (4e-9 + 3e-12 * problem.rows) + 2e-7 * problem.rows * problem.width

    def refusal(self, problem: Problem) -> str | None:
        if problem.n_classes > 50:
            return "the target has over 50 classes"
        return f"it takes at most {_MOST_ROWS:,} rows" if problem.rows > _MOST_ROWS else None

    def starts(self, problem: Problem) -> list[Start]:
        smooth = {"kernel": "matern32", "spread": 0.7, "learn_rows": max(200, min(600, problem.rows))}
        return [Start(2, {}), Start(7, smooth), Start(13, smooth | {"kernel": "matern52", "tame": False})]

    def intensified(self, params: Params, problem: Problem) -> Params:
        return params | {"learn_rows": min(2 * params["learn_rows"], 1200, problem.rows)}
