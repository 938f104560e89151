import tomllib
from pathlib import Path

from ddmo.ui import shell, theme

CONFIG = tomllib.loads((Path(__file__).parents[2] / ".streamlit/config.toml").read_text())


def test_the_app_is_private_by_default():
    assert CONFIG["server"]["address"] == "127.0.0.1"
    assert set(CONFIG["server"]["allowedHosts"]) == {"localhost", "127.0.0.1"}
    assert CONFIG["browser"]["gatherUsageStats"] is False
    assert CONFIG["client"]["showErrorDetails"] == "none"
    assert CONFIG["client"]["disableDataExport"] is True


def test_charts_and_the_theme_share_their_colours():
    assert tuple(CONFIG["theme"]["chartCategoricalColors"]) == theme.SERIES


def test_text_cannot_close_its_code_span():
    assert shell.literal("a`` ![x](y)\n\nb") == "``` a`` ![x](y)  b ```"
