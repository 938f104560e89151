import contextlib

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ddmo.config import SearchConfig
from ddmo.data import Layout, Schema, load_table, prepare, read_cells, read_table
from ddmo.errors import DataError

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
labels = st.text('abé ,;\t"\n', max_size=6).map(lambda text: f"x{text}z")
rows = st.tuples(
    st.floats(allow_nan=False, allow_infinity=False),
    st.integers(-(10**12), 10**12),
    labels,
    st.booleans(),
    st.dates(pd.Timestamp("1900").date(), pd.Timestamp("2100").date()),
)


@quick
@given(
    st.lists(rows, min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from([("%Y-%m-%d", None), ("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy"), ("%d %b %Y", None)]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "A title\r\n\r\n"]),
)
def test_any_table_is_read_back_from_any_dialect(rows, separator, decimal, dates, encoding, title):
    frame = pd.DataFrame(rows, columns=["x", "n", "label", "ok", "day"]).astype({"day": "datetime64[us]"})
    text = frame.to_csv(index=False, sep=separator, decimal=decimal, date_format=dates[0], lineterminator="\r\n")
    data = (title + text).encode(encoding)
    read = read_table(data, decimal=decimal, date_order=dates[1])
    pd.testing.assert_frame_equal(read, frame, check_exact=True)


@settings(quick, max_examples=150)
@given(st.lists(st.sampled_from([*',,;\n\n\r" .-%0129ax#', "n/a", "true", "3/4/25"]), max_size=40).map("".join))
def test_any_text_is_refused_or_encoded_as_it_was_read(text):
    with contextlib.suppress(DataError):
        table = load_table(text.encode())
        schema = Schema.learn(table, table.kinds)
        np.testing.assert_array_equal(
            schema.encode(read_cells(text.encode())).values, schema.encode(table.frame).values
        )


@settings(quick, max_examples=150)
@given(st.integers(0, 10**6), st.integers(40, 200), st.integers(1, 4), st.integers(2, 5), st.booleans(), st.booleans())
def test_every_split_respects_its_layout(seed, count, classes, folds, grouped, timed):
    rng = np.random.default_rng(seed)
    units, times = rng.permutation(count) % rng.integers(20, 40), rng.permutation(count) // 3
    layout = Layout(rng.integers(classes, size=count), units if grouped else None, times if timed else None)
    made = layout.folds(folds, rng)
    for train, valid in [layout.hold_out(0.25, rng), *((fold.train, fold.valid) for fold in made)]:
        assert len(train) and len(valid)
        assert len({*train, *valid}) == len(train) + len(valid)
        assert timed or len(train) + len(valid) == count
        assert not grouped or not set(units[train]) & set(units[valid])
        assert not timed or times[train].max() < times[valid].min()
    scored = np.concatenate([fold.valid for fold in made])
    assert len(made) == folds
    assert len(set(scored)) == len(scored) and (timed or len(scored) == count)
    for fold in made:
        present = set(layout.strata[fold.train])
        assert set(layout.strata[fold.train[: len(present)]]) == present


@settings(quick, max_examples=100)
@given(st.integers(0, 10**6), st.integers(2, 40), st.sets(st.sampled_from(["group", "time"])), st.floats(0.01, 0.99))
def test_any_small_table_is_refused_or_can_be_searched(seed, count, roles, test_ratio):
    rng = np.random.default_rng(seed)
    pools = [[0, 1], [0, 1, 2, np.nan], ["p", "q", None], rng.normal(size=50), np.arange(15), [1e300, -np.inf, 0.5]]
    frame = pd.DataFrame({name: rng.choice(pools[rng.integers(6)], count) for name in ("a", "b", "group", "time", "y")})
    config = SearchConfig(target="y", folds=2, test_ratio=test_ratio, **{role: role for role in roles})
    with contextlib.suppress(DataError):
        dataset = prepare(load_table(frame), config)
        assert dataset.X.values.shape == (len(dataset.y), len(dataset.schema.levels))
        assert len(dataset.y_test) and not set(dataset.train_rows) & set(dataset.test_rows)
        assert all(len(fold.train) and len(fold.valid) for fold in dataset.folds)
