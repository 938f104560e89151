"""Chart colours, each legible on the light and the dark background. Axes and text follow Streamlit's theme."""

from collections.abc import Iterable

import altair as alt

#: For things that are only told apart, such as searches or families. `.streamlit/config.toml` has the same list.
SERIES = ("#3b82f6", "#e8830c", "#14a38b", "#d6568f", "#8b6cf0", "#b39a12", "#1fa9d1", "#e0524d", "#6aa832", "#a1755c")
#: The answer; what stands beside it; and references such as baselines and diagonals.
PRIMARY, ACCENT, MUTED = SERIES[0], SERIES[1], "#8a94a6"
GOOD, BAD = SERIES[2], SERIES[7]
#: Vega's schemes for amounts, and for amounts on both sides of zero.
SEQUENTIAL, DIVERGING = "viridis", "blueorange"

BAND_OPACITY = 0.18
CHART_HEIGHT = 300
#: The most marks that one chart sends to the browser.
MAX_MARKS = 3000


def series_scale(names: Iterable[str]) -> alt.Scale:
    """A colour for each name, in order, so that charts with the same names agree."""
    domain = list(dict.fromkeys(names))
    return alt.Scale(domain=domain, range=[SERIES[index % len(SERIES)] for index in range(len(domain))])
