"""Bundles and the registry in the app."""

import shutil

import pytest

import ddmo
from tests.logged import log_search, made_record, made_trial
from tests.ui.drafts import labelled, upload

BUNDLE = "A bundle from Compare's Share tab, or from `ddmo export`"


def test_the_home_page_imports_a_bundle_once_and_refuses_another_file(open_page, shown, tmp_path):
    log_search(made_record("**theirs**", [1.0, 1.1, 0.9]), [made_trial(0, 1.0)], "theirs")
    ddmo.export_bundle(file := tmp_path / "a.bundle", store="theirs")
    app = open_page("Home")
    for content, answer in (
        (b"a,b", "is not a ddmo bundle"),
        (file.read_bytes(), "Imported 1 search and 1 trial."),
        (file.read_bytes(), "Imported nothing new."),
    ):
        upload(app, BUNDLE, "a.bundle", content)
        assert answer in shown(labelled(app.button, "Import").click().run())
    assert "**theirs**" in shown(app)


def test_the_model_page_registers(value_search, shared_store, open_page, shown):
    shutil.copytree(shared_store, ".", dirs_exist_ok=True)
    app = open_page("Model", run=value_search.run_id, view="Register")
    labelled(app.text_input, "Alias").set_value("latest")
    assert "An alias cannot be 'latest'" in shown(labelled(app.button, "Register").click().run())
    labelled(app.text_input, "Name").set_value("wing")
    labelled(app.text_input, "Alias").set_value("champion")
    assert "ddmo.load_model('models:/wing@champion')" in shown(labelled(app.button, "Register").click().run())
    assert ddmo.load_model("models:/wing@champion").metadata["search"] == value_search.record.id


@pytest.mark.slow
def test_a_bundle_leaves_and_arrives_through_the_browser(tab, served_search, tmp_path):
    from playwright.sync_api import expect

    tab.goto(f"/Compare?runs={served_search}&view=Share")
    tab.get_by_role("button", name="Make the bundle").click()
    expect(tab.get_by_text("It holds 1 search")).to_be_visible()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download the bundle").click()
    tab.screenshot(path=tmp_path / "export.png")
    tally = ddmo.import_bundle(download.value.path(), store="theirs")
    assert (tally.searches, tally.tables) == (1, 0) and tally.models

    # The app's store has that search, and so nothing is added to what other tests find there.
    tab.goto("/")
    tab.get_by_text("Import a colleague's searches").click()
    tab.get_by_test_id("stExpander").locator("input[type=file]").set_input_files(download.value.path())
    tab.get_by_role("button", name="Import", exact=True).click()
    expect(tab.get_by_text("Imported nothing new.")).to_be_visible()
    tab.get_by_role("link", name="Compare them").scroll_into_view_if_needed()
    tab.screenshot(path=tmp_path / "import.png")
