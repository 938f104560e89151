"""The main job in a real browser: from an upload to two searches to Compare to a model that predicts."""

import pytest

import ddmo
from tests.tables import class_table

expect = pytest.importorskip("playwright.sync_api").expect

HEADERS = {"a": "a.b", "b": "stress [MPa]", "count": "温度", "y": "**x**"}


def awkward_table(rows, seed):
    return class_table(rows, seed).rename(columns=HEADERS)


def choose(tab, label, option):
    tab.get_by_role("combobox", name=label, exact=True).click()
    tab.get_by_role("option", name=option, exact=True).click()


def search(tab, name):
    tab.get_by_role("tab", name="Record").click()
    tab.get_by_role("textbox", name="Name", exact=True).fill(name)
    tab.get_by_role("button", name="Start the search").click()
    expect(tab.get_by_text("Download the model")).to_be_visible()
    expect(tab.locator(".mark-symbol.role-mark path").first).to_be_visible()


def test_from_an_upload_to_a_model_that_predicts(tab, tmp_path):
    file = tmp_path / "pump_*tests*.csv"
    awkward_table(300, seed=0).assign(**{"[id](http://127.0.0.1)": range(300)}).to_csv(file, index=False)
    tab.goto("/")
    tab.locator("input[type=file]").first.set_input_files(file)

    expect(tab.get_by_text("Predict '**x**' from 4 columns of 'pump_*tests*'")).to_be_visible()
    expect(tab.get_by_text("The column '[id](http://127.0.0.1)'")).to_be_visible()
    for column, bars in {"a.b": 20, "温度": 9, "stress [MPa]": 20, "**x**": 2}.items():
        choose(tab, "Column", column)
        expect(tab.locator(".mark-rect.role-mark path")).to_have_count(bars)

    tab.get_by_role("button", name="Set up the search").click()
    choose(tab, "Strategy", "random")
    choose(tab, "Families", "Linear")
    tab.keyboard.press("Escape")
    for label, value in {"Trials": "2", "Folds": "2"}.items():
        tab.get_by_role("spinbutton", name=label).fill(value)
        tab.keyboard.press("Enter")
    expect(tab.get_by_text("in 2 folds")).to_be_visible()
    tab.reload()
    expect(tab.get_by_role("spinbutton", name="Trials")).to_have_value("2")
    search(tab, "**first**")

    tab.get_by_role("button", name="Search again").click()
    choose(tab, "Strategy", "tpe")
    search(tab, "second")
    expect(tab.get_by_text("1 earlier search has looked at this test set")).to_be_visible()

    tab.get_by_role("main").get_by_role("link", name="Compare").click()
    expect(tab.locator(".mark-line.role-mark path")).to_have_count(2)
    for name in ("**first**", "second"):
        expect(tab.locator(".role-legend-label").get_by_text(name)).to_be_visible()

    tab.get_by_role("link", name="Runs", exact=True).click()
    with tab.expect_download() as download:
        tab.get_by_text("Download the model").click()
    assert download.value.suggested_filename == "second.ddmo"
    fresh = awkward_table(200, seed=1)
    predicted = ddmo.load_model(download.value.path()).predict(fresh.drop(columns="**x**"))
    assert (predicted == fresh["**x**"]).mean() > 0.8
