import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ddmo
from tests.tables import class_table, value_table


def test_the_regressor_works_in_a_pipeline_under_cross_validation():
    table = value_table(440)
    numbers = make_column_transformer((StandardScaler(), ["a", "b"]))
    model = make_pipeline(numbers, ddmo.AutoRegressor(n_trials=2, folds=2, families=["linear", "splines"]))
    assert cross_val_score(model, table.drop(columns="y"), table.y, cv=2).min() > 0.85


def test_the_classifier_gives_back_the_callers_labels_in_their_order():
    table = class_table(520, labels=("10", "9", "x"))
    X = table.drop(columns="y")
    model = ddmo.AutoClassifier(n_trials=1, folds=2, families=["splines"])
    with pytest.raises(NotFittedError):
        model.predict(X)
    model.fit(X, table.y)
    assert model.classes_.tolist() == ["10", "9", "x"]
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X.iloc[:, ::-1])).all()
    assert np.mean(model.predict(X) == table.y) > 0.8
