import io

import numpy as np
import pandas as pd
import pytest

from ddmo.config import SearchConfig
from ddmo.data import load_table, prepare
from ddmo.data.samples import SAMPLES
from ddmo.ui.data.profile import distribution
from tests.tables import class_table, value_table
from tests.ui.drafts import labelled, link, options_of, upload, url_of


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_repeats_and_raises_no_warning(name):
    sample = SAMPLES[name]
    table = load_table(sample.make())
    dataset = prepare(table, SearchConfig(target=sample.target, exclude=sample.exclude))
    assert table.digest == load_table(sample.make()).digest
    assert [finding for finding in dataset.findings if finding.level == "warning"] == []


def test_a_sample_opens_with_its_other_responses_left_out(open_page, shown):
    app = open_page("Home")
    labelled(app.button, "Beams").click().run()
    assert "Predict 'stress [MPa]' from 5 columns of 'beams'" in shown(app)


def test_the_selection_survives_a_cold_start(open_page, shown):
    app = open_page("Data")
    upload(app, "Upload a table", "parts.csv", class_table(80).to_csv(index=False).encode())
    assert "The target holds 2 distinct labels." in shown(app)
    assert labelled(app.selectbox, "Positive class").value == "fail"
    labelled(app.selectbox, "Positive class").select("ok").run()
    labelled(app.multiselect, "Columns to leave out").select("b").run()

    again = open_page("Data", **url_of(app))
    assert "Predict 'y' from 3 columns of 'parts'" in shown(again)
    assert labelled(again.selectbox, "Positive class").value == "ok"


def test_a_new_target_drops_the_old_one_s_options_and_never_learns_from_another_response(open_page, shown):
    app = open_page(
        "Data", **link(class_table(80), target="y", positive="ok", metric="f1", exclude=["a", "b"], folds=3)
    )
    labelled(app.selectbox, "Target").select("a").run()
    assert options_of(app) == {"target": "a", "exclude": ["b", "y"], "folds": 3}
    assert labelled(app.selectbox, "Task").value == "regression"


def test_a_finding_is_undone_in_one_click(open_page, shown):
    app = open_page("Data", **link(value_table(80).rename(columns={"y": "wear"}).assign(id=range(80))))
    assert "Predict 'wear' from 4 columns" in shown(app)
    labelled(app.button, "Use it anyway").click().run()
    assert "from 5 columns" in shown(app)
    assert options_of(app)["keep"] == ["id"]


def test_an_ambiguous_date_is_settled_on_the_page(open_page, shown):
    table = value_table(40).assign(day=[f"0{1 + row % 9}/0{1 + row % 4}/2025" for row in range(40)])
    app = open_page("Data", section="Preview", **link(table))
    assert "day or the month first" in shown(app)
    labelled(app.selectbox, "Order of dates").select("dmy").run()
    assert app.dataframe[0].value["day"][4] == pd.Timestamp("2025-01-05")


def test_a_sheet_is_chosen_on_the_page(open_page, shown):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, rows in (("old", 30), ("new", 40)):
            value_table(rows).to_excel(writer, sheet_name=sheet, index=False)
    app = open_page("Data", **link(book.getvalue()))
    labelled(app.selectbox, "Sheet").select("new").run()
    assert "40 rows and 5 columns" in shown(app)


def test_a_kind_is_changed_from_the_cells_as_typed(open_page, shown):
    app = open_page("Data", **link(value_table(40).assign(code=["1.0", "1"] * 20), target="y"))
    labelled(app.selectbox, "Column").select("code").run()
    labelled(app.selectbox, "Kind").select("category").run()
    assert app.dataframe[0].value.set_index("Column").loc["code", ["Kind", "Distinct"]].tolist() == ["category", 2]

    labelled(app.selectbox, "Column").select("shade").run()
    labelled(app.selectbox, "Kind").select("number").run()
    assert "The column 'shade' cannot be read as a number" in shown(app)
    assert options_of(app)["kinds"] == {"code": "category"}


def test_a_test_table_leaves_every_row_to_train_on(open_page, shown):
    app = open_page("Data", section="Test table", **link(value_table(80), target="y"))
    upload(app, "Upload a test table", "later.csv", value_table(30, seed=1).to_csv(index=False).encode())
    assert "80 training rows in 5 folds, and 30 test rows" in shown(open_page("Data", **url_of(app)))


@pytest.mark.parametrize(
    ("content", "options", "sentence"),
    [
        (b"", {}, "empty"),
        (b"x,x,y\n1,2,3\n", {}, "'x'"),
        (b"x,y\n1,a\n2,a\n3,a\n", {}, "only one class"),
        (b"x,y\n1,2\n", {"target": "z"}, "There is no column 'z'"),
        (b"x,y\n1,2\n", {"folds": "many"}, "The option folds cannot be 'many'"),
    ],
)
def test_bad_input_gets_a_sentence(open_page, shown, content, options, sentence):
    assert sentence in shown(open_page("Data", **link(content, **options)))


@pytest.mark.parametrize("digest", ["0" * 32, "../../mlflow.db"])
def test_a_link_to_a_table_that_is_not_kept_asks_for_the_file(open_page, shown, digest):
    app = open_page("Data", table=digest, table_name="parts", options='{"target": "a"}')
    assert "The table 'parts' is not on this machine; upload its file." in shown(app)
    upload(app, "Upload a table", "parts.csv", value_table(40).to_csv(index=False).encode())
    assert "Predict 'a' from 4 columns" in shown(app)


def test_a_distribution_counts_every_filled_cell_of_every_kind():
    frame = pd.DataFrame(
        {
            "huge": np.linspace(-1, 1, 30) * 1.7e308,
            "gappy": [np.nan, np.inf, *range(28)],
            "same": 1.0,
            "day": pd.date_range("2025-01-01", periods=30),
            "one day": pd.Timestamp("2025-01-01"),
            "flag": [True, False] * 15,
            "blank": np.nan,
        }
    )
    table = load_table(frame)
    assert [distribution(table, name)["rows"].sum() for name in frame] == [30, 28, 30, 30, 30, 30, 0]
