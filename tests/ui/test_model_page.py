import json
import shlex
import shutil

import mlflow
import pandas as pd
import pytest
from playwright.sync_api import expect

import ddmo
from ddmo.tracking.location import Location
from tests.tables import class_table, value_table


def button(app, label):
    return next(each for each in app.button if each.label == label)


def test_an_empty_store_says_so(open_page, shown):
    assert "no searches" in shown(open_page("Model"))


@pytest.mark.parametrize(
    ("view", "expected"),
    [("Performance", "120 rows that the search never saw"), ("One row", "The probability of 'fail' is")],
)
def test_a_classifiers_sections(open_page, shown, class_search, shared_store, view, expected):
    assert expected in shown(open_page("Model", shared_store, run=class_search.run_id, view=view))


def test_the_form_predicts_as_the_model_does_and_flags_a_far_input(open_page, shown, value_search, shared_store):
    app = open_page("Model", shared_store, run=value_search.run_id, view="Predict a form")
    for field, value in zip(app.number_input, (50.0, 1.0, None), strict=True):
        field.set_value(value)
    app.selectbox[-1].set_value("red").run()
    expected = value_search.model.predict(pd.DataFrame({"a": [50], "b": 1, "count": None, "shade": "red"}))[0]
    assert f"y: {expected:#.4g}" in shown(app) and "outside the training range" in shown(app)


def test_the_request_to_serve_has_every_input(open_page, value_search, shared_store):
    *_, command, request = open_page("Model", shared_store, run=value_search.run_id, view="Serve").code
    assert f"runs:/{value_search.run_id}/model" in shlex.split(command.value)
    rows = pd.DataFrame(json.loads(shlex.split(request.value)[-1])["dataframe_records"])
    assert list(rows) == value_search.model.feature_names and not value_search.model.schema.notes(rows)


def test_a_downloaded_model_opens_again_and_predicts_a_file(open_page, shown, value_search, tmp_path):
    app = open_page("Model", file="true")
    app.file_uploader[0].upload("m.ddmo", ddmo.save_model(value_search.model, tmp_path / "m").read_bytes()).run()
    app.file_uploader[1].upload("rows.csv", value_table(3).assign(shade="pink").to_csv(index=False).encode()).run()
    assert "category unseen in training in 3 rows" in shown(app)
    assert list(app.dataframe[0].value)[:5] == ["prediction", "lower", "upper", "outside_range", "a"]


def test_a_threshold_is_saved_and_only_views_of_rows_ask_for_the_table(open_page, shown):
    result = ddmo.run(class_table(), "y", strategy="defaults", families=["linear"], n_trials=1, folds=2)
    shutil.rmtree(".ddmo/tables")
    app = open_page("Model", view="Threshold")
    app.number_input[1].set_value(10).run()
    threshold = button(app, "Find the cheapest").click().run().slider[0].value
    assert "It is saved" in shown(button(app, "Save into the model").click().run())
    assert ddmo.load_model(result.run_id).threshold == threshold == ddmo.cheapest_threshold(result, 1, 10) < 0.3
    assert ddmo.load_model(result.run_id, finalist=result.record.winner.name).threshold is None
    assert f"threshold was set to {threshold:.4g}" in shown(open_page("Model"))
    assert f"from a probability of {threshold:.4g} up" in ddmo.comparison_html([result.run_id])
    ddmo.set_threshold(result, 0.9)
    served = mlflow.artifacts.download_artifacts(
        f"runs:/{result.run_id}/model/model.ddmo", dst_path="served", tracking_uri=Location.of().uri
    )
    assert ddmo.load_model(served).threshold == ddmo.load_model(result.run_id).threshold == 0.9
    assert "upload the file" in shown(open_page("Model", view="What matters"))


@pytest.mark.slow
def test_charts_draw_awkward_names_in_a_browser(tab, served_search):
    tab.goto(f"/Model?run={served_search}")
    expect(tab.get_by_text("It predicts '**cost**'")).to_be_visible()
    expect(tab.get_by_test_id("stVegaLiteChart")).to_have_count(3)
    tab.get_by_role("tab", name="What matters").click()
    expect(tab.locator("[aria-label*='column: a.b [mm]']").first).to_be_attached()
