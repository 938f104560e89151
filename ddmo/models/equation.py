"""A fitted polynomial as text, in the user's names and units."""

from collections import Counter, defaultdict
from itertools import product
from math import comb, prod

import numpy as np

from ddmo.models.samples import Units

# Multiplying out inputs that lie far from zero gives huge terms that cancel, so those stay centred.
_FARTHEST_GROWTH = 1e4
_NEGLIGIBLE = 1e-9


def write_equation(terms: np.ndarray, coefficients: np.ndarray, units: Units, names: list[str]) -> str:
    names = [name for name, varies in zip(names, units.varies, strict=True) if varies]
    centred = np.abs(units.centre / units.span) > _FARTHEST_GROWTH ** (1 / terms.shape[1])
    shifts = np.where(centred, 0, units.centre / units.span)
    for index in np.flatnonzero(centred):
        centre = units.centre[index]
        names[index] = f"({names[index]} {'-' if centre > 0 else '+'} {abs(centre):.15g})"
    expanded = _multiply_out(terms, coefficients * units.y_span, shifts)
    expanded[()] += units.y_low
    text = ""
    for term in sorted(expanded, key=lambda term: (len(term), term)):
        if abs(expanded[term]) * prod(abs(shifts[i]) + 0.5 for i in term) <= _NEGLIGIBLE * units.y_span:
            continue
        value = expanded[term] / prod(units.span[i] for i in term)
        factors = [names[i] + (f"^{power}" if power > 1 else "") for i, power in Counter(term).items()]
        text += (" - " if value < 0 else " + ") + " * ".join([_number(abs(value), expanded[term], units), *factors])
    return ("-" + text[3:] if text.startswith(" - ") else text[3:]) or "0"


def _number(value: float, size: float, units: Units) -> str:
    """Show nine digits, and more of a term that dwarfs the response's range."""
    excess = np.log10(max(abs(size) / units.y_span, 1)) if units.y_span else 6
    return f"{value:.{min(9 + int(excess), 16)}g}"


def _multiply_out(terms: np.ndarray, coefficients: np.ndarray, shifts: np.ndarray) -> dict[tuple[int, ...], float]:
    """Turn a polynomial in (x − shift) into one in x."""
    expanded: dict[tuple[int, ...], float] = defaultdict(float)
    for term, coefficient in zip(terms.tolist(), coefficients, strict=True):
        binomials = [
            [((i,) * kept, comb(power, kept) * (-shifts[i]) ** (power - kept)) for kept in range(power + 1)]
            for i, power in Counter(term).items()
            if i >= 0
        ]
        for parts in product(*binomials):
            expanded[tuple(i for factors, _ in parts for i in factors)] += coefficient * prod(w for _, w in parts)
    return expanded
