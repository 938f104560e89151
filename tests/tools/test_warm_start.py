import numpy as np
import pytest

import ddmo
from ddmo.data import load_table
from ddmo.engine.kinship import may_hold
from tests.tables import value_table

SMALL = {"strategy": "random", "families": ["linear"], "folds": 2, "refit": False}
TABLE = value_table(300)
RENAMED = TABLE.add_prefix("old ").rename(columns={"old y": "target"})
COARSE = TABLE.round(1)


@pytest.mark.parametrize(
    ("table", "earlier"),
    [
        (TABLE, TABLE),
        (TABLE, TABLE[:60]),
        (TABLE[:100], TABLE.sample(frac=1, random_state=0)),
        (TABLE, RENAMED.assign(extra=1.0)),
        (TABLE, TABLE.round(2)),
        (TABLE, TABLE.assign(a=TABLE.a * 1e3, b=np.exp(TABLE.b), y=TABLE.y - 273.15)),
        (COARSE, COARSE.assign(y=COARSE.y + 1).drop(columns="count")),
        (COARSE, RENAMED.round(1).iloc[:200, ::-1]),
    ],
    ids=["same", "shorter", "longer", "renamed", "rounded", "other units", "relabelled", "coarse and renamed"],
)
def test_versions_of_a_table_are_recognised(table, earlier):
    assert may_hold(load_table(earlier), load_table(table), np.arange(0, len(table), 5))


@pytest.mark.parametrize("earlier", [value_table(300, seed=1), RENAMED[1::5], TABLE.drop(TABLE.index[::5])])
def test_tables_without_the_test_rows_are_not(earlier):
    assert not may_hold(load_table(earlier), load_table(TABLE), np.arange(0, 300, 5))


def test_the_first_trials_come_from_searches_that_never_trained_on_the_test_rows():
    value_table(250, seed=1).to_csv("january.csv", index=False)
    january = ddmo.run("january.csv", "y", n_trials=3, seed=1, **SMALL)
    other_split = ddmo.run(TABLE, "y", n_trials=1, seed=2, split_seed=1, **SMALL)
    heir = ddmo.run(value_table(300, seed=2), "y", n_trials=4, warm_start=True, **SMALL)
    assert {start.search for start in heir.record.warm_starts} == {january.record.id, other_split.record.id}

    result = ddmo.run(TABLE, "y", n_trials=3, warm_start=True, **SMALL)
    best = next(each for each in january.record.finalists if not each.baseline)
    (start,) = result.record.warm_starts
    assert (start.search, start.table_name, start.trial) == (january.record.id, "january", best.trial)
    searched = result.trials.query("not baseline")
    assert len(searched) == 3 and searched.params.iloc[0] == best.params
    assert "passed over 2" in str(next(each for each in result.findings if each.code == "warm-start"))
