"""Free text as hashed words and pairs of words. Nothing is learned, so nothing can leak between folds."""

import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import HashingVectorizer

from ddmo.data.cells import as_text, distinct

BUCKETS = 2**15
_COLUMN_STRIDE = 7_919  # moves each column's buckets, so that a word in a title is not that word in a comment
_TOKEN = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+"  # unspaced scripts go by letter


def hash_text(columns: list[pd.Series]) -> csr_matrix:
    hasher = HashingVectorizer(
        n_features=BUCKETS, ngram_range=(1, 2), token_pattern=_TOKEN, alternate_sign=False, binary=True
    )
    total = csr_matrix((len(columns[0]), BUCKETS))
    for place, column in enumerate(columns):
        codes, texts = distinct(as_text(column))
        hashed = hasher.transform([*texts.to_pylist(), ""])[codes]
        moved = (hashed.indices + place * _COLUMN_STRIDE) % BUCKETS
        total += csr_matrix((hashed.data, moved, hashed.indptr), shape=hashed.shape)
    total.sort_indices()
    return total
