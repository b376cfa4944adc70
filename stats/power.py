"""How large a study must be, for a two-sided test at 5% with 80% power (Miller 2024)."""

import math

import numpy as np
from scipy.special import ndtri

from blindmark.stats.judges.assisted import FEWEST_MARKS, Z
from blindmark.stats.resampling import settled

_REACH = Z + float(ndtri(0.8))


def questions_for(gap: float, variance: float) -> int:
    """`variance` is that of the gap from question to question.

    >>> questions_for(0.03, 1 / 9)
    969
    """
    return max(2, math.ceil(_REACH**2 * variance / gap**2))


def smallest_gap(questions: int, variance: float) -> float:
    """
    >>> round(smallest_gap(200, 1 / 9), 6)
    0.066034
    """
    return settled(_REACH * math.sqrt(variance / questions))


def sign_power(questions: int, higher: float, lower: float) -> float:
    """The chance that the sign test finds the commoner side, given each side's chance.

    >>> round(sign_power(44, 15 / 44, 4 / 44), 6)
    0.677026
    """
    from scipy.stats import binom

    if not higher + lower:
        return 0.0
    untied = np.arange(questions + 1)
    needed = np.maximum(binom.isf(0.025 - 1e-12, untied, 0.5), untied // 2)
    finds = binom.sf(needed, untied, max(higher, lower) / (higher + lower))
    return settled(binom.pmf(untied, questions, min(1, higher + lower)) @ finds)


def marks_for(
    width: float, rate: float, agreement: float, rows: int, design_effect: float = 1
) -> int | None:
    """A person's marks that put a rate within ± `width`, with a judge on all `rows`.

    None if even all the rows would not. It assumes that the judge's rate is near the person's.

    >>> marks_for(0.05, rate=0.5, agreement=0.85, rows=1500)
    225
    """
    variance = rate * (1 - rate)
    return marks_for_a_mean(
        width, variance, 1 - (1 - agreement) / (2 * variance), rows, design_effect
    )


def marks_for_a_mean(
    width: float, variance: float, correlation: float, rows: int, design_effect: float = 1
) -> int | None:
    """The same for rows of any `variance`, and a judge with this `correlation` to the person.

    >>> marks_for_a_mean(0.1, variance=1, correlation=0, rows=10**9)  # (1.96 / 0.1) squared
    385
    """
    unexplained = 1 - max(0, correlation) ** 2
    room = (width / Z) ** 2 / variance - design_effect / rows
    if room <= 0:
        return None
    return min(rows, max(FEWEST_MARKS, math.ceil(unexplained / (room + unexplained / rows))))


def narrowest(variance: float, rows: int, design_effect: float = 1) -> float:
    """The half-width that marking every row gives."""
    return settled(Z * math.sqrt(variance * design_effect / rows))
