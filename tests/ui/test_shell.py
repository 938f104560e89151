import tomllib
from pathlib import Path

from streamlit.testing.v1 import AppTest

from ddmo.ui import shell, theme
from tests.tables import class_table
from tests.ui.drafts import upload

CONFIG = tomllib.loads((Path(__file__).parents[2] / ".streamlit/config.toml").read_text())


def test_the_app_is_private_by_default():
    assert CONFIG["server"]["address"] == "127.0.0.1"
    assert set(CONFIG["server"]["allowedHosts"]) == {"localhost", "127.0.0.1"}
    assert CONFIG["browser"]["gatherUsageStats"] is False
    assert CONFIG["client"]["showErrorDetails"] == "none"
    assert CONFIG["client"]["disableDataExport"] is True


def test_charts_and_the_theme_share_their_colours():
    assert tuple(CONFIG["theme"]["chartCategoricalColors"]) == theme.SERIES


def test_a_search_without_its_table_asks_for_the_very_file(class_search, shared_store):
    def script(store, run_id):
        from ddmo.tracking.queries import get_search
        from ddmo.tracking.store import open_store
        from ddmo.ui import shell

        if table := shell.table_of(get_search(open_store(store), run_id)):
            shell.notice(f"{len(table.frame)} rows")

    app = AppTest.from_function(script, args=(shared_store, class_search.run_id), default_timeout=90).run()
    upload(app, "The search's table", "other.csv", class_table(seed=1).to_csv(index=False).encode())
    assert "other rows or columns" in app.text[-1].value
    upload(app, "The search's table", "same.csv", class_table().to_csv(index=False).encode())
    assert app.text.values == ["600 rows"]


def test_text_cannot_close_its_code_span():
    assert shell.literal("a`` ![x](y)\n\nb") == "``` a`` ![x](y)  b ```"
