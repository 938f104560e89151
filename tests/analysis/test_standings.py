import numpy as np
import pytest
from scipy import stats

from ddmo.analysis.entries import Entry, group_entries, why_apart
from ddmo.analysis.settings import settings_difference
from ddmo.analysis.standings import conclusion, standings
from tests.logged import made_record


def entries(*records):
    return [Entry(each.id, each.name, each.state, each, each.winner) for each in records]


def test_the_paired_test_is_corrected_for_overlap():
    first, second = [1.0, 2.0, 3.0], [1.2, 2.3, 3.5]
    row = standings(entries(made_record("b", second), made_record("a", first))).iloc[1]
    gains = np.subtract(first, second)
    t = gains.mean() / np.sqrt((1 / 3 + 1 / 2) * gains.var(ddof=1))
    assert (row["name"], row["gain"]) == ("b", pytest.approx(gains.mean()))
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 2))
    assert row["p_value"] > stats.ttest_rel(first, second).pvalue


def test_ties_are_shown_as_ties():
    folds = {"a": [1, 2, 3], "noisy": [1.5, 1.6, 3.2], "behind": [2, 3.01, 4]}
    table = standings(entries(*(made_record(name, scores) for name, scores in folds.items())))
    assert table["verdict"].tolist() == ["reference", "tie", "worse"]
    assert "not by more than noise" in conclusion(table)[0]
    assert conclusion(table)[2:] == ["On the shared folds it ties with noisy.", "It is clearly ahead of behind."]


def test_rounding_is_no_difference():
    table = standings(entries(made_record("a", [0.3] * 3), made_record("b", [0.1 + 0.2] * 3)))
    assert (table["rank"].tolist(), table["verdict"][1]) == ([1, 1], "tie")


def test_one_fold_gives_no_verdict():
    table = standings(entries(made_record("a", [1], folds=1), made_record("b", [2], folds=1)))
    assert table["verdict"].isna().tolist() == [False, True]
    assert "Too few folds" in conclusion(table)[-1]


@pytest.mark.parametrize("ranking", ["cv", "standard", "weighted_composite"])
def test_a_search_without_a_score_never_ranks_first(ranking):
    failed = made_record("failed", state="failed")
    assert standings(entries(failed, made_record("a", [1, 2, 3])), ranking)["name"].tolist() == ["a", "failed"]
    assert standings(entries(failed), ranking)["rank"].isna().all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"table_digest": "c", "split_digest": "c"}, "data"),
        ({"split_digest": "c"}, "split"),
        ({"metric": "mae"}, "metric"),
        ({"folds": 2}, "folds or rows scored"),
        ({"fold_rows": 30}, "folds or rows scored"),
    ],
)
def test_what_keeps_searches_apart_is_named(change, cause):
    groups = group_entries(entries(made_record("a"), made_record("b", **change), made_record("c")))
    assert [[entry.name for entry in group] for group in groups] == [["a", "c"], ["b"]]
    assert f"differ in their {cause}, so" in why_apart(groups)


def test_only_settings_that_differ_are_listed():
    wide = made_record("tpe", config={"space": {"svm": {"C": [1, 10]}}})
    assert settings_difference({"a": made_record("random"), "b": wide}).to_dict("index") == {
        "strategy": {"a": "random", "b": "tpe"},
        "space.svm.C": {"a": "unset", "b": "[1, 10]"},
    }
