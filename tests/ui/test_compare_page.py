import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

from ddmo.tracking.curation import archive, filter_searches
from ddmo.tracking.queries import get_search, list_searches
from ddmo.tracking.store import open_store
from ddmo.ui import theme
from ddmo.ui.compare.charts import gap_chart
from tests.logged import log_search, made_record, made_trial
from tests.tables import value_table

HOSTILE = "**a** <img src=/nothing/a> ![b](/nothing/b)"
CHARTS = {
    "Convergence": 1,
    "Is it real?": 1,
    "Speed and size": 2,
    "Settings": 0,
    "Inside a search": 3,
    "Studies": 0,
    "Evaluate": 0,
    "Manage": 0,
}
TRIALS = [made_trial(n, 9.0 - n, params={"C": n, "kernel": "ab"[n % 2]}) for n in range(8)]


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    store = tmp_path_factory.mktemp("compare")
    records = [
        made_record("steady", [1, 2, 3], test_rmse=2, started_at=1.8e9),
        made_record("lucky", [2, 3, 4.01], state="cancelled", author="bo"),
        made_record("broken", state="failed"),
        made_record("going", state="running"),
        made_record("apart", [1, 1, 1], split_digest="c" * 32),
    ]
    ids = {each.name: log_search(each, TRIALS * (each.name == "steady"), store) for each in records}
    ids["foreign"] = open_store(store).client.create_run("0").info.run_id
    return store, ids


def test_an_empty_store(open_page, shown):
    assert "no searches in this store" in shown(open_page("Compare"))


def test_the_page_opens_on_the_newest_search_and_its_peers(open_page, shown, logged):
    app = open_page("Compare", logged[0])
    assert "steady ranks first." in shown(app)
    assert set(app.dataframe[0].value["Search"]) == {"steady", "lucky", "broken", "going"}
    assert app.dataframe[0].value.set_index("Search")["Author"]["lucky"] == "bo"
    app.selectbox(key="ranking").select("Weighted composite (uses test scores)").run()
    assert "lucky ranks first." in shown(app) and "Choosing by test scores" in shown(app)
    app.multiselect(key="authors").select("bo").run()
    next(button for button in app.button if button.label == "Compare all 1").click().run()
    assert app.dataframe[0].value["Search"].tolist() == ["lucky"]
    app.multiselect(key="compare_picker").set_value([]).run()
    assert "Pick one search" in shown(app)


@pytest.mark.parametrize(("section", "charts"), CHARTS.items())
def test_each_section_takes_searches_in_every_state(open_page, shown, logged, section, charts):
    store, ids = logged
    app = open_page("Compare", store, runs=",".join(ids.values()), view=section)
    assert "differ in their split" in shown(app) and f"no search '{ids['foreign']}'" in shown(app)
    assert len(app.get("vega_lite_chart")) == charts
    assert "None of these has a score" in shown(open_page("Compare", store, runs=ids["broken"], view=section))


def test_each_verdict_has_its_colour():
    table = pd.DataFrame({"name": ["a"], "verdict": "tie", "gain": 0, "gain_low": -1, "gain_high": 1})
    scale = gap_chart(table, "Gain").to_dict()["layer"][1]["encoding"]["color"]["scale"]
    colours = dict(zip(scale["domain"], scale["range"], strict=True))
    assert colours == {"better": theme.GOOD, "tie": theme.MUTED, "worse": theme.BAD, "reference": theme.PRIMARY}


def test_a_search_whose_record_is_lost_is_left_out(open_page, shown):
    lost, kept = (log_search(made_record(name, [1, 2, 3])) for name in ("lost", "kept"))
    shutil.rmtree(get_search(open_store(), lost).run.info.artifact_uri)
    app = open_page("Compare", runs=f"{lost},{kept}", models="Finalists")
    assert "lost is left out" in shown(app)
    assert app.dataframe[0].value["Search"].tolist() == ["kept / svm", "kept / linear"]


def test_naming_archiving_and_restoring(open_page):
    app = open_page("Compare", runs=log_search(made_record("a", [1, 2, 3])), view="Manage")
    app.text_input[0].set_value("b")
    app.text_area[0].set_value("why")
    for label, listed in (("Save", ["b"]), ("Archive", []), ("Restore", ["b"])):
        next(button for button in app.button if button.label == label).click().run()
        assert [search.name for search in list_searches(open_store())] == listed
    assert app.dataframe[0].value["Note"].tolist() == ["why"]


def test_models_are_scored_on_an_uploaded_table(open_page, shown, value_search, shared_store):
    app = open_page("Compare", shared_store, runs=value_search.run_id, view="Evaluate", models="Finalists")
    app.file_uploader[0].set_value(("rows.csv", value_table().to_csv(index=False).encode(), "text/csv")).run()
    assert "Trained on 480 rows" in shown(app)
    assert app.dataframe[1].value["Versus leader"].iloc[-1] == "worse"


@pytest.fixture
def leaving_no_searches(app_server):
    """Other tests share the server's store, and these made-up searches have no models."""
    yield
    for search in filter_searches(list_searches(open_store(app_server.folder)), experiments=["wings"]):
        archive(search)


@pytest.mark.slow
def test_in_a_browser_from_a_link_to_a_file_that_opens_offline(tab, app_server, leaving_no_searches):
    from playwright.sync_api import expect

    ids = [log_search(made_record(name, [1, 2, n]), TRIALS, app_server.folder) for n, name in enumerate([HOSTILE, "b"])]
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(f"/Compare?runs={','.join(ids)}")
    expect(tab.get_by_role("heading", name=f"{HOSTILE} ranks first")).to_be_visible()
    expect(tab.locator(".stVegaLiteChart .mark-line path")).to_have_count(2)
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Comparison as HTML").click()
    download.value.save_as(file := Path("comparison.html").resolve())
    assert [
        url for url in requests if "/nothing/" in url or not url.removeprefix("blob:").startswith(app_server.url)
    ] == []
    tab.get_by_role("link", name="Home").click()
    expect(tab.get_by_role("tab", name="Convergence")).to_have_count(0)
    expect(tab.locator("[data-test-script-state=notRunning]")).to_be_attached()
    log_search(made_record("newest", [0, 0, 0], started_at=time.time()), store=app_server.folder)
    tab.get_by_test_id("stSidebar").get_by_role("link", name="Compare").click()
    expect(tab.get_by_role("heading", name="newest ranks first")).to_be_visible()
    tab.goto("about:blank")
    requests.clear()
    tab.goto(file.as_uri())
    expect(tab.get_by_role("heading", name=f"{HOSTILE} ranks first")).to_be_visible()
    assert requests == [file.as_uri()]
