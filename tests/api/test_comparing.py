import re

import pytest

import ddmo
from ddmo.api.comparing import config_difference, convergence, failures, knob_importance
from ddmo.api.comparison_file import comparison_html
from ddmo.errors import ConfigError, StoreError
from ddmo.tracking import curation
from ddmo.tracking.queries import get_search, list_searches
from ddmo.tracking.store import open_store
from tests.logged import log_search, made_record, made_trial

HOSTILE = '<script>alert(1)</script><img src="/nothing/a">'


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    store = tmp_path_factory.mktemp("logged")
    trials = [made_trial(0, 3.0), made_trial(1, 0.1, fraction=0.5), made_trial(2, 2.0)]
    trials.append(made_trial(3, None, state="failed", error="No memory."))
    ids = {
        "best": log_search(made_record(HOSTILE, [1, 2, 3], test_rmse=3), trials, store),
        "twin": log_search(made_record("same", [1, 2, 3], test_rmse=2), store=store),
        "lucky": log_search(made_record("same", [2, 3, 4.01], test_rmse=1), store=store),
        "apart": log_search(made_record("apart", [0.1] * 3, split_digest="c" * 32), store=store),
    }
    return store, ids


def test_rankings_order_searches_and_say_when_they_use_test_scores(logged):
    store, ids = logged
    wanted = [ids["lucky"], ids["best"][:8], ids["twin"], ids["twin"]]
    by_cv = ddmo.compare(wanted, store=store)
    assert by_cv[["run_id", "rank"]].to_numpy().tolist() == [[ids["best"], 1], [ids["twin"], 1], [ids["lucky"], 3]]
    assert by_cv["name"].is_unique and not by_cv["uses_test_scores"].any()
    for ranking in ("standard", "weighted_composite"):
        by_test = ddmo.compare(wanted, ranking, store)
        assert by_test["run_id"][0] == ids["lucky"] and by_test["uses_test_scores"].all()


def test_different_splits_are_refused_or_ranked_separately(logged):
    store, ids = logged
    for answer in (ddmo.compare, convergence):
        with pytest.raises(ConfigError, match=r"differ in their split.*ddmo evaluate"):
            answer([ids["best"], ids["apart"]], store=store)
    table = ddmo.compare([ids["best"], ids["apart"], ids["lucky"]], store=store, separately=True)
    assert table[["group", "rank"]].to_numpy().tolist() == [[1, 1], [1, 2], [2, 1]]


def test_finalists_can_be_picked(logged):
    store, ids = logged
    assert ddmo.compare(ids["best"], store=store, finalists=True)["model"].tolist() == ["svm", "linear"]
    assert ddmo.compare([f"{ids['best']}:linear", ids["lucky"]], store=store)["model"].tolist() == ["svm", "linear"]
    with pytest.raises(ConfigError, match="did you mean 'linear'"):
        ddmo.compare([f"{ids['best']}:linar"], store=store)


def test_real_searches_rank_by_their_own_scores(class_search, shared_store):
    table = ddmo.compare([class_search], store=shared_store, finalists=True)
    assert table["cv_score"][0] == class_search.cv_score and table["cv_score"].is_monotonic_decreasing
    assert (table["size_bytes"] > 0).all() and table["verdict"].iloc[-1] == "worse"
    with pytest.raises(ConfigError, match="needs regression"):
        ddmo.compare([class_search], "standard", shared_store)


@pytest.mark.parametrize(("by", "x"), [("trial", [1, 3, 4]), ("seconds", [2, 6, 8]), ("resource", [1, 2.5, 3.5])])
def test_only_whole_trials_move_the_curve(logged, by, x):
    store, ids = logged
    curve = convergence([ids["best"], ids["twin"]], by, store)
    assert (curve["x"].tolist(), curve["score"].tolist()) == (x, [3, 2, 2])


def test_every_answer_comes_from_the_parent_runs(tmp_path):
    trials = [made_trial(n, n, params={"C": n}) for n in range(8)] + [made_trial(8, None, state="failed", error="No.")]
    ids = [log_search(made_record("a", [1, 2, 3]), trials), log_search(made_record("b", [2, 3, 4]))]
    store = open_store()
    for child in store.runs({"ddmo.kind": "trial"}):
        store.client.delete_run(child.info.run_id)
    assert knob_importance(ids[0])["knob"].tolist() == ["C"]
    assert failures(ids[0])["cause"].tolist() == ["No."]
    assert config_difference(ids).to_dict("index") == {"strategy": {"a": "a", "b": "b"}}


def test_the_html_file_has_no_script_and_no_address(logged):
    store, ids = logged
    page = comparison_html(ids.values(), "standard", store)
    assert "&lt;script&gt;" in page and "uses test scores" in page and "cannot be ranked together" in page
    assert page.count("<polyline") == 3
    assert not re.search(r"<script|<img|<link|<[^>]* (src|href)=|url\(|@import", page)


def test_searches_are_named_annotated_archived_and_restored():
    run_id, store = log_search(made_record("a", [1, 2, 3])), open_store()
    ended = get_search(store, run_id).run.info.end_time
    curation.rename(get_search(store, run_id), "it's  new")
    curation.annotate(get_search(store, run_id), "=why")
    curation.archive(get_search(store, run_id))
    assert not list_searches(store) and list_searches(store, archived=True)[0].run.info.end_time == ended
    assert ddmo.compare([run_id[:6]])[["name", "note"]].to_numpy().tolist() == [["it's new", "=why"]]
    store.client.delete_run(run_id)
    with pytest.raises(StoreError, match="restore it first"):
        curation.rename(get_search(store, run_id), "b")
    curation.restore(get_search(store, run_id))
    assert [each.name for each in list_searches(store)] == ["it's new"]


def test_a_cached_record_is_read_again_once_its_search_ends_anew():
    record = made_record("a", [1, 2, 3], state="cancelled")
    run_id, store = log_search(record), open_store()
    assert get_search(store, run_id).record is get_search(store, run_id).record
    store.write_artifact(run_id, "record.json", made_record("a", [0, 1, 2]).model_dump_json().encode())
    store.client.set_terminated(run_id)
    assert get_search(store, run_id).record.cv_score == 1


def test_filters_combine():
    finding = {"code": "leak", "level": "warning", "columns": [], "seen": ""}
    log_search(made_record("a"))
    log_search(made_record("b", author="bo", experiment="it's", table_name="hull", findings=[finding]))
    searches = list_searches(open_store())
    for only in ({"authors": ["bo"]}, {"experiments": ["it's"]}, {"tables": ["hull"]}, {"findings": ["leak"]}):
        assert [each.name for each in curation.filter_searches(searches, **only)] == ["b"]
    assert not curation.filter_searches(searches, authors=["ada"], tables=["hull"])
