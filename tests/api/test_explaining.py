import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import ddmo
from ddmo.api.explaining import diagnose, explain_row, importance, partial_dependence
from ddmo.api.predicting import predict_beside
from ddmo.errors import ConfigError, DataError
from tests.tables import class_table, value_table


def test_importance_on_a_searchs_own_test_rows(value_search, shared_store):
    found = importance(value_search.run_id, store=shared_store)
    assert found.column.tolist() == ["a", "b", "shade", "count"] and found.attrs["rows"] == "test"
    assert abs(found.importance.iloc[-1]) < 0.05 < found.importance.iloc[-2]
    with pytest.raises(ConfigError, match="give a table"):
        importance(value_search.model)
    with pytest.raises(DataError, match="lacks the target 'y'"):
        importance(value_search.model, value_table().drop(columns="y"))


def test_partial_dependence_is_under_the_users_labels(class_search):
    found = partial_dependence(class_search.model, "shade", class_table()).set_index("value")
    assert found.prediction.idxmax() == "red" and set(found["class"]) == {"fail"}
    forced = class_search.model.predict_proba(class_table(100).assign(shade="red"))[:, 0].mean()
    few = partial_dependence(class_search.model, "shade", class_table(100)).set_index("value")
    assert few.prediction["red"] == pytest.approx(forced)


def test_a_linear_models_effects_are_exact():
    rows = value_table(50)[["a", "b"]]
    model = LinearRegression().fit(rows, 3 * rows.a - rows.b)
    found = explain_row(model, {"a": 2.0, "b": 1.0}, rows)
    assert found.effect.tolist() == pytest.approx([3 * (2 - rows.a.mean()), rows.b.mean() - 1])
    assert found.attrs["typical"] + found.effect.sum() == pytest.approx(5) == found.attrs["prediction"]


def test_text_and_dates_are_explained_too():
    rng = np.random.default_rng(0)
    broken = rng.random(120) < 0.4
    notes = [
        f"the pump number {at} was found {'badly cracked' if bad else 'quite sound'}" for at, bad in enumerate(broken)
    ]
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 400, 120), "D")
    table = pd.DataFrame(
        {"note": notes, "day": days, "on": rng.random(120) < 0.5, "y": 5 * broken + rng.normal(size=120)}
    )
    model = ddmo.run(table, "y", strategy="defaults", families=["linear"], n_trials=1, folds=2, refit=False).model
    assert importance(model, table).column[0] == "note"
    effects = explain_row(model, 0, table)
    assert effects.column[0] == "note"
    assert effects.attrs["typical"] + effects.effect.sum() == pytest.approx(model.predict(table[:1])[0])
    assert partial_dependence(model, "day", table).value.between(days.min(), days.max()).all()


def test_diagnostics_agree_with_the_record(class_search, value_search, shared_store):
    classes, values = (diagnose(each.run_id, store=shared_store) for each in (class_search, value_search))
    accuracy = np.trace(classes.confusion) / class_search.record.test_rows
    assert accuracy == pytest.approx(classes.metrics.test["accuracy"])
    assert list(values.metrics) == ["train", "out-of-fold", "test"]
    assert np.sqrt((values.residuals.error**2).mean()) == pytest.approx(value_search.test_score, 1e-5)
    assert values.worst.actual.tolist() == pytest.approx(value_table().y[values.worst.row - 1].tolist())


def test_answers_never_replace_the_users_columns(value_search):
    table, notes = predict_beside(value_search.model, value_table(2).assign(a=[0, 99], lower="mine"))
    assert table.lower.tolist() == ["mine"] * 2 and table.ddmo_outside_range.tolist() == [False, True]
    assert (table.ddmo_lower < table.ddmo_prediction).all() and len(notes) == 2
