from dataclasses import replace

import numpy as np
import pandas as pd

from ddmo import LS, Kriging
from ddmo.data import Schema, Target, load_table
from ddmo.families.base import pipeline
from ddmo.models.features import SurrogateFeatures
from ddmo.predictor import Blend
from ddmo.predictor.surface import Surface, equation, single_model

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {"alloy": RNG.choice(["Al", "Ti"], 30), "t [mm]": RNG.uniform(1, 3, 30), "load": RNG.random(30) * 1e6}
)
Y = ROWS["t [mm]"] ** 2 + 2e-6 * ROWS.load + 5 * (ROWS.alloy == "Ti")


def fitted(estimator):
    schema = Schema.learn(load_table(ROWS), ROWS.columns)
    steps = pipeline(SurrogateFeatures(schema.levels), estimator).fit(schema.encode(ROWS).values, Y)
    return single_model(schema, Target("y", "regression", ""), "any", steps)


def test_a_blend_has_gradients_in_the_users_units_and_krigings_doubt():
    line, kriging = fitted(LS(degree=1)), fitted(Kriging(plain=True))
    members = {0: line.members[0], 1: replace(kriging.members[0], trial=1)}
    surface = Surface(replace(line, members=members, blend=Blend({0: 0.3, 1: 0.7})))
    slopes = surface.gradient(ROWS)
    assert list(slopes) == ["t [mm]", "load"]
    for name, step in (("t [mm]", 1e-2), ("load", 1e4)):
        below, above = (surface.values(ROWS.assign(**{name: ROWS[name] + move})) for move in (-step, step))
        assert np.allclose(slopes[name], (above - below) / (2 * step), rtol=1e-2, atol=0)
    assert surface.std(ROWS.assign(load=5e6)).min() > surface.std(ROWS).max()
    assert np.isnan(Surface(line).std(ROWS)).all()


def test_the_equation_names_columns_and_levels():
    text = equation(fitted(LS(degree=2, alpha=0)))
    assert text.startswith("y = ") and "1 * t [mm]^2" in text and "2e-06 * load" in text
    assert "+ 5 * [alloy is Ti]" in text or "- 5 * [alloy is Al]" in text
    assert equation(fitted(Kriging(plain=True))) is None
