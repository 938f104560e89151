import json
from urllib.parse import urlencode

import pandas as pd
import pytest
from playwright.sync_api import expect

from ddmo.analysis.design.setup import DesignSetup
from ddmo.api.setups import kept_setup
from ddmo.data import Column
from ddmo.ui.design import sources
from ddmo.ui.design.form import input_table, ranges_of
from tests.tables import value_table
from tests.ui.drafts import simulations


def button(app, label):
    return next(each for each in app.button if each.label == label)


def test_the_inputs_table_round_trips_a_setup():
    columns = [
        Column("a", "number", (), 0, 9, 4, True),
        Column("b", "number", (), 0, 1),
        Column("c", "category", ("x", "y")),
    ]
    for setup in (
        DesignSetup(),
        DesignSetup(continuous="a", bounds={"a": (1, 2)}, fixed={"b": 1}, levels={"c": ["y"]}),
    ):
        assert DesignSetup(**ranges_of(input_table(columns, setup), {each.name: each for each in columns})) == setup


def test_a_plan_needs_no_data(open_page):
    app = button(open_page("Design", start="No data yet"), "Make the plan").click().run()
    assert app.dataframe[-1].value.shape == (20, 3) and kept_setup(["x1", "x2", "y"]).responses == ("y",)


def test_one_click_starts_a_job_for_each_response(open_page, shown, monkeypatch):
    submitted = []
    monkeypatch.setattr(sources, "warm_up", lambda: None)
    monkeypatch.setattr(sources, "submit", lambda table, config, author: submitted.append(config) or "0" * 32)
    app = open_page("Design")
    app.file_uploader[0].upload("runs.csv", simulations().to_csv(index=False).encode()).run()
    assert "There is no search" in shown(button(app, "Fit the models").click().run())
    assert [(each.target, each.exclude) for each in submitted] == [("**cost**", ("load",)), ("load", ("**cost**",))]


@pytest.mark.parametrize(("kept", "fitted"), [(0, 603), (590, 593)])
def test_a_batch_of_results_is_added_to_the_table_and_a_whole_table_replaces_it(
    open_page, value_search, shared_store, monkeypatch, kept, fitted
):
    submitted = []
    monkeypatch.setattr("ddmo.ui.design.suggestions.expect_errand", lambda: None)
    monkeypatch.setattr("ddmo.ui.design.suggestions.keep_setup", lambda *_: None)  # The store is shared.
    monkeypatch.setattr(sources, "submit", lambda table, config, author: submitted.append(table) or "0" * 32)
    rows = pd.concat([value_table().head(kept), value_table(3, seed=1)])
    app = open_page("Design", shared_store, models=value_search.run_id, view="Next points")
    app.file_uploader[0].upload("runs.csv", rows.to_csv(index=False).encode()).run()
    button(app, f"Fit the models on {fitted} rows").click().run()
    assert submitted[0].frame["y"].tail(3).tolist() == pytest.approx(rows["y"].tail(3).tolist())


def test_other_models_can_be_chosen_from_any_tab(open_page, shown, value_search, shared_store):
    app = open_page("Design", shared_store, models=value_search.run_id, view="Map")
    assert "For tables whose rows are expensive" in shown(button(app, "Other models").click().run())


@pytest.mark.parametrize(
    ("setup", "expected"),
    [('{"maximize": "z"}', "no modelled response or numeric input 'z'"), ("{", "not YAML or JSON")],
)
def test_a_bad_link_gets_a_sentence(open_page, shown, value_search, shared_store, setup, expected):
    assert expected in shown(open_page("Design", shared_store, models=value_search.run_id, setup=setup))


@pytest.mark.slow
def test_from_a_link_to_the_optimum_and_the_next_points_in_a_browser(tab, served_search):
    tab.goto("/Design?" + urlencode({"models": served_search, "setup": json.dumps({"minimize": "**cost**"})}))
    tab.get_by_role("button", name="Edit the set-up").click()
    tab.get_by_label("Ties among inputs").fill("a.b [mm] = c")
    tab.get_by_role("button", name="Apply").click()
    expect(tab.get_by_test_id("stMetricValue")).to_have_text("0.1250")
    tab.get_by_role("tab", name="Next points").click()
    tab.get_by_role("button", name="Suggest points").click()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download the points").click()
    points = pd.read_csv(download.value.path())
    assert list(points) == list(simulations()) and points["a.b [mm]"].tolist() == pytest.approx(points.c.tolist())
