import pytest

from ddmo.config import ReadOptions, SearchConfig
from ddmo.engine.search import Search
from ddmo.search.strategies import STRATEGIES
from ddmo.ui.draft.admission import chosen_options
from tests.tables import class_table, value_table
from tests.ui.drafts import labelled, link, options_of, upload

LISTED = [name for name, strategy in STRATEGIES.items() if strategy.listed]


@pytest.fixture
def submitted(monkeypatch):
    """The configs that the page would have queued."""
    configs = []
    monkeypatch.setattr("ddmo.ui.search.launch.submit", lambda table, config, test, author: configs.append(config))
    monkeypatch.setattr("ddmo.ui.search.launch.go_to", lambda page, run: None)
    return configs


def start(app):
    return labelled(app.button, "Start the search")


def test_one_click_starts_the_default_search(open_page, submitted):
    start(open_page("Search", **link(class_table(80), target="y"))).click().run()
    assert submitted == [SearchConfig(target="y")]


def test_a_double_click_starts_one_search(open_page, submitted, monkeypatch):
    monkeypatch.setattr("ddmo.ui.search.launch.DOUBLE_CLICK_SECONDS", 1e9)
    app = start(open_page("Search", **link(class_table(80), target="y"))).click().run()
    start(app).click().run()
    assert len(submitted) == 1


def test_counting_trials_lifts_the_clock_until_it_is_set_again(open_page, submitted):
    app = open_page("Search", **link(class_table(80), target="y"))
    labelled(app.number_input, "Trials").set_value(7).run()
    assert labelled(app.number_input, "Time budget (s)").value is None
    labelled(app.number_input, "Time budget (s)").set_value(60).run()
    start(app).click().run()
    assert submitted == [SearchConfig(target="y", n_trials=7, time_budget=60)]
    assert SearchConfig(**chosen_options(submitted[0])) == submitted[0]


def test_every_listed_strategy_is_offered_with_its_own_settings(open_page, shown):
    app = open_page("Search", **link(class_table(80), target="y"))
    assert labelled(app.selectbox, "Strategy").options == LISTED
    for name in LISTED:
        labelled(app.selectbox, "Strategy").select(name).run()
        assert STRATEGIES[name].summary in shown(app)
        assert all(f"setting_{name}_{each}" in app.session_state for each in STRATEGIES[name].Settings.model_fields)
        assert not start(app).disabled


def test_every_option_but_the_server_s_has_a_widget(open_page):
    query = link(class_table(80), target="y")
    pages = [open_page("Search", settings=tab, **query) for tab in ("Validation", "Trials", "Final model", "Record")]
    asked = {name for name in SearchConfig.model_fields for app in pages if f"option_{name}" in app.session_state}
    on_the_data_page = {*ReadOptions.model_fields, "target", "task", "positive", "exclude", "keep"}
    assert set(SearchConfig.model_fields) - asked - on_the_data_page == {
        "store",
        "cluster",
        "space",
        "strategy_options",
    }


def test_the_space_is_edited_and_a_grid_shows_its_size(open_page, shown, submitted):
    app = open_page(
        "Search", settings="Space", **link(class_table(80), target="y", strategy="grid", families=["lightgbm"])
    )
    before = next(line for line in shown(app).splitlines() if line.startswith("The grid has"))
    app.number_input("knob_lightgbm_learning_rate_high").set_value(0.05).run()
    app.selectbox("knob_lightgbm_num_leaves_form").select("Fixed").run()
    assert shown(app).count("The grid has") == 1 and before not in shown(app)
    start(app).click().run()
    edits = submitted[0].space["lightgbm"]
    assert edits["learning_rate"]["high"] == 0.05 and isinstance(edits["num_leaves"], int)

    app.number_input("knob_lightgbm_learning_rate_low").set_value(0.5).run()
    assert "cannot run from 0.5 to 0.05" in shown(app) and start(app).disabled
    labelled(app.button, "Reset the space").click().run()
    assert "space" not in options_of(app)


def test_a_bad_option_gets_its_sentence_and_can_be_mended(open_page, shown):
    app = open_page("Search", **link(class_table(80), target="y"))
    labelled(app.number_input, "Test ratio").set_value(1.5).run()
    assert shown(app).count("test_ratio must lie between 0 and 1") == 1 and start(app).disabled
    labelled(app.number_input, "Test ratio").set_value(None).run()
    assert "no test set" in shown(app) and not start(app).disabled


def test_a_config_file_fills_the_form(open_page, shown, submitted):
    config = SearchConfig(target="a", n_trials=9, strategy="tpe", strategy_options={"good_fraction": 0.3}, exclude="b")
    app = open_page("Search", settings="Config file", **link(value_table(80), target="y"))
    upload(app, "Load a config", "mine.yaml", config.to_yaml().encode())
    start(app).click().run()
    assert submitted == [config]


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        ("store: elsewhere", "store cannot be set from the browser"),
        ("cluster: tcp://127.0.0.1:1", "cluster cannot be set from the browser"),
        ("space: my_module.build", "Python function cannot be set from the browser"),
        ("strategy: recipe", "recipe cannot be set from the browser"),
        ("exclude: [z]", "There is no column 'z'"),
        ("folds: [", "The config file mine.yaml is not YAML"),
    ],
)
def test_a_config_file_that_is_refused_changes_nothing(open_page, shown, line, sentence):
    app = open_page("Search", settings="Config file", **link(value_table(80), target="y"))
    upload(app, "Load a config", "mine.yaml", f"target: a\n{line}".encode())
    assert sentence in shown(app)
    assert options_of(app) == {"target": "y"}


def test_a_link_cannot_name_a_store(open_page, shown):
    app = open_page("Search", **link(value_table(80), target="y", store="elsewhere"))
    assert "store cannot be set from the browser" in shown(app)
    assert "options" not in app.query_params


def test_the_surrogates_are_fitted_as_configured_and_ranked_both_ways(open_page, shown, monkeypatch):
    results = []

    def run_at_once(table, config, test, author=None):
        results.append(Search(table, config, test).run())
        return results[0].record.id

    monkeypatch.setattr("ddmo.ui.search.launch.submit", run_at_once)
    table = value_table(260)[["a", "y"]]
    app = open_page("Search", mode="Fit surrogates", **link(table, target="y", folds=2, test_ratio=0.85, refit=False))
    app.text_input("surrogate_ls_degree").set_value("3").run()
    labelled(app.button, "Fit surrogates").click().run()

    assert "Weighted composite (uses test scores)" in shown(app)
    fitted = results[0].trials.query("not baseline").set_index("family")
    assert list(fitted.index) == ["ls", "rbf", "kriging", "ensemble"] and fitted.params["ls"]["degree"] == 3
    standard, composite = (each.value for each in app.dataframe)
    assert set(fitted.index) < set(standard["Model"]) == set(composite["Model"])
    assert standard["Test RMSE"].is_monotonic_increasing and composite["Penalty"].is_monotonic_increasing
