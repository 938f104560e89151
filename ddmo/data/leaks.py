"""Columns that give the target away, by their values or by where they are blank. Only training rows come here."""

import numpy as np

from ddmo.config import Kind, SearchConfig
from ddmo.data.finding import Finding, WhatIf
from ddmo.data.strength import binned, correlation, explained, ranks
from ddmo.data.structure import keeping
from ddmo.data.wording import listed, name_words

_FEWEST_ROWS, _FEWEST_FILLED = 12, 30
_FEWEST_OF_A_CLASS = 5
_STRONG_FOR_CLASSES, _STRONG_FOR_AMOUNTS, _STRONG_BLANKS, _STRONG_AUC = 0.8, 0.95, 0.5, 0.99
_BY_VALUES, _BY_BLANKS = "by its values", "by where it is blank"


def find_leaks(
    inputs: dict[str, np.ndarray], kinds: dict[str, Kind], y: np.ndarray, sample: np.ndarray, config: SearchConfig
) -> tuple[list[str], list[Finding], list[WhatIf]]:
    """The columns to leave out, the findings, and the question of what the suspects add to the score."""
    if len(y) < _FEWEST_ROWS or not np.ptp(y):
        return [], [], []
    sampled = y[sample]
    y_ranks = ranks(sampled)[1] if y.dtype.kind == "f" else None
    suspects = {n: how for n, values in inputs.items() if (how := _strong(values[sample], kinds[n], sampled, y_ranks))}
    copies = [n for n in suspects if n not in config.keep and _recodes(n, inputs[n], kinds[n], y, config.target)]
    if len(copies) == len(inputs):  # then the table is that one relation, and nothing else could be learned
        copies = []
    findings = [_copy(name, suspects[name], config) for name in copies]
    what_ifs = []
    if strong := {name: how for name, how in suspects.items() if name not in copies}:
        others = len(inputs) > len(suspects)
        findings.append(_suspect(strong, others, config))
        what_ifs += [WhatIf(findings[-1], without=tuple(strong))] if others else []
    return copies, findings, what_ifs


def _strong(values: np.ndarray, kind: Kind, y: np.ndarray, y_ranks: np.ndarray | None) -> str | None:
    blank = ~np.isfinite(values)
    if blank.any() and _blanks_tell(blank, y):
        return _BY_BLANKS
    patchy = blank.mean() > 0.1 and (~blank).sum() >= _FEWEST_FILLED and np.ptp(y[~blank])
    if patchy and _strong(values[~blank], kind, y[~blank], None if y_ranks is None else ranks(y[~blank])[1]):
        return _BY_VALUES
    codes, shares = ranks(values)
    ordered = kind in ("number", "date")
    skill = explained(binned(values, codes, shares) if ordered else codes, y)
    if y_ranks is not None:
        follows = ordered and blank.mean() <= 0.1
        follows = follows and correlation(shares[~blank], y_ranks[~blank]) ** 2 >= _STRONG_FOR_AMOUNTS
        return _BY_VALUES if follows or skill >= _STRONG_FOR_AMOUNTS or _are_bands(codes, y) else None
    counts = np.bincount(y)
    if ordered and len(counts) == 2 and counts.min() >= _FEWEST_OF_A_CLASS:  # bins are too coarse for a rare class
        auc = 0.5 + shares[y == 1].mean() - shares[y == 0].mean()
        if max(auc, 1 - auc) >= _STRONG_AUC:
            return _BY_VALUES
    return _BY_VALUES if skill >= _STRONG_FOR_CLASSES else None


def _are_bands(codes: np.ndarray, y: np.ndarray) -> bool:
    """Whether each level covers a range of the target that no other enters, as 'cheap' and 'dear' do of a price."""
    sizes = np.bincount(codes)
    if len(sizes) > len(y) / 15 or len(y) - sizes.max() < _FEWEST_OF_A_CLASS:
        return False
    low, high = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
    np.minimum.at(low, codes, y)
    np.maximum.at(high, codes, y)
    return bool((np.sort(high)[:-1] < np.sort(low)[1:]).all())


def _blanks_tell(blank: np.ndarray, y: np.ndarray) -> bool:
    if min(blank.sum(), (~blank).sum()) < _FEWEST_OF_A_CLASS:
        return False
    if y.dtype.kind == "f":
        return explained(blank.astype(int), y) >= _STRONG_BLANKS
    marked = {np.bincount(y[side]).argmax() for side in (blank, ~blank)}
    return any(correlation(blank.astype(float), (y == label).astype(float)) ** 2 >= _STRONG_BLANKS for label in marked)


def _recodes(name: str, values: np.ndarray, kind: Kind, y: np.ndarray, target: str) -> bool:
    """Whether the column is the target under other labels or in other units, on every training row."""
    known = np.isfinite(values)
    if y.dtype.kind != "f":
        return _one_to_one(known, y) or _one_to_one(values[known], y[known])
    if kind != "number":
        return False
    values, y = values[known], y[known]
    if len(np.unique(y)) < 3:
        return False
    if 1 - correlation(values, y) ** 2 < 1e-10 or (values == y).mean() >= 0.99:
        return True
    # A response may rightly be a curve of one input, so a logarithm or a rounding counts only if its name says so.
    words, own = set(name_words(target)), set(name_words(name))
    steps = np.diff(values[np.lexsort((values * np.sign(correlation(values, y)), y))])
    return bool(words) and words < own and bool((steps >= 0).all() or (steps <= 0).all())


def _one_to_one(values: np.ndarray, y: np.ndarray) -> bool:
    levels, codes = np.unique(values, return_inverse=True)
    return len(y) > 0 and 1 < len(levels) == len(np.unique(y)) == len(np.unique(codes * (y.max() + 1) + y))


def _copy(name: str, how: str, config: SearchConfig) -> Finding:
    seen = f"The column {name!r} is a copy or recoding of the target, {how}."
    return Finding("target-copy", "warning", (name,), seen, "It is left out.", *keeping(config, name))


def _suspect(strong: dict[str, str], others: bool, config: SearchConfig) -> Finding:
    by = {how: [name for name in strong if strong[name] == how] for how in dict.fromkeys(strong.values())}
    seen = " ".join(
        f"{'Each of' if len(names) > 1 else 'The column'} {listed(names)} alone nearly gives the target away, {how}."
        for how, names in by.items()
    )
    action = "Such a column stays, since a response may rightly follow one input."
    undo = "If it is not known at the time of a prediction, add it to the option exclude."
    change = {"exclude": [*config.exclude, *strong]} if others else {}
    if change and (kept := [name for name in config.keep if name not in strong]) != list(config.keep):
        change["keep"] = kept
    return Finding("strong-column", "warning", tuple(strong), seen, action, undo, change)
