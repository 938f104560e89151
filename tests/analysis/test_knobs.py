import numpy as np

from ddmo.analysis.knobs import failure_table, knob_importance, parallel_table, slice_table
from tests.logged import made_record, made_trial


def test_importance_finds_the_knobs_that_matter_despite_a_wild_trial():
    rng, trials = np.random.default_rng(0), []
    for number in range(150):
        much, idle, kind = rng.uniform(-1, 1), rng.random(), str(rng.choice(["a", "b"]))
        score = 1e9 if number == 7 else 3 * much**2 + 0.7 * (kind == "a") + rng.normal(0, 0.1)
        trials.append(made_trial(number, score, params={"idle": idle, "kind": kind, "much": much, "fixed": 1}))
    table = knob_importance(trials)
    assert table["knob"].tolist() == ["much", "kind", "idle"]
    assert table["importance"][0] > 0.5 and table["importance"][2] < 0.05
    assert knob_importance(trials[:5]).empty


def test_scores_at_different_resources_are_not_mixed():
    trials = [made_trial(n, 1.0, params={"C": n}, fraction=0.1 if n else 1) for n in range(4)]
    assert slice_table(trials, "svm", "C")["trial"].tolist() == [1, 2, 3]


def test_parallel_coordinates_place_logarithmic_and_mixed_knobs():
    settings = [{"C": 0.001, "depth": None}, {"C": 1, "depth": 3}, {"C": 1000, "depth": None}]
    table = parallel_table(made_record("a"), [made_trial(n, n, params=p) for n, p in enumerate(settings)], "svm")
    np.testing.assert_allclose(table["position"], [0, 0.5, 1, 1, 0, 1])
    assert table["label"].tolist() == ["0.001", "1", "1000", "None", "3", "None"]


def test_failures_that_differ_only_in_numbers_are_one_cause():
    errors = [("timeout", "Too slow."), ("failed", "Needs 12.5 GB"), ("failed", "Needs 3 GB"), ("pruned", None)]
    table = failure_table([made_trial(n, None, state=state, error=error) for n, (state, error) in enumerate(errors)])
    assert table[["count", "cause", "trials"]].to_numpy().tolist() == [
        [2, "Needs 12.5 GB", "1, 2"],
        [1, "Too slow.", "0"],
    ]
