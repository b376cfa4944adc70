"""How far readers' highlights cover the same characters."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.highlights import highlights_in
from blindmark.rubric.measures import Ends
from blindmark.stats.agreement import Agreement, Disagreement
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.estimates import ONE_QUESTION, Estimator, ratio
from blindmark.stats.resampling import settled
from blindmark.stats.units import Given

_NOTHING = "no row that was read twice has any text highlighted"


@dataclass(frozen=True, repr=False, kw_only=True)
class HighlightAgreement(Agreement):
    """`f1` is twice the characters that both readers highlighted, over one's and the other's.

    It is summed over all rows and pairs of readers. In `f1_typed`, kinds must match too. Kappa and
    its like are of whether a row is clean, but `disagreements` has each row that differs at all.
    """

    f1: float | None
    f1_interval: Ends | None
    f1_typed: float | None
    f1_typed_interval: Ends | None

    @property
    def in_place_of_kappa(self) -> tuple[str, float | None, str]:
        return "F1", self.f1, "the characters highlighted"


def with_overlap(
    agreement: Agreement,
    criterion: Criterion,
    lines: Given,
    ids: Sequence[str],
    questions: Counts,
    estimator: Estimator,
) -> Agreement:
    """The same, with the overlap if the criterion has any. `ids` and `questions` are the rows'."""
    if not criterion.is_placed:
        return agreement
    rows = defaultdict[int, dict[str, Value]](dict)
    for row, reader, answer in sorted(lines):
        rows[row][agreement.readers[reader]] = answer
    counts, apart = defaultdict[int, Floats](lambda: np.zeros((2, 2))), []
    for row, given in rows.items():
        id, question = ids[row], questions[row]
        if len({*(answers := given.values())}) > 1:
            apart.append(Disagreement(id, {r: criterion.in_words(a) for r, a in given.items()}))
        for typed in (0, 1):
            for one, other in combinations([_covered(each, typed) for each in answers], 2):
                counts[question][typed] += 2 * len(one & other), len(one) + len(other)
    units = np.array([each for each in counts.values() if each.any()]).reshape(-1, 2, 2)
    plain, by_kind = (f1_of(units[:, typed], estimator) for typed in (0, 1))
    names = ("f1", "f1_interval", "f1_typed", "f1_typed_interval")
    figures = dict[str, Any](zip(names, (*plain, *by_kind), strict=True))
    why = ONE_QUESTION if len(units) else _NOTHING
    reasons = {name: why for name in names if figures[name] is None}
    return HighlightAgreement(
        **vars(replace(agreement, disagreements=apart, reasons=agreement.reasons | reasons)),
        **figures,
    )


def f1_of(units: Floats, estimator: Estimator) -> tuple[float | None, Ends | None]:
    """F1 and its interval, from each question's numerator and denominator.

    One made-up question has full agreement, and one has none. A few large questions hold most of
    the characters, so these are as large as the largest.
    """
    if not len(units):
        return None, None
    value, size = settled(units[:, 0].sum() / units[:, 1].sum()), units[:, 1].max()
    if len(units) < 2:
        return value, None
    made_up = np.array([[0, size], [size, size]])
    return value, estimator.interval(value, ratio, units, made_up, np.full(2, 1 / 2))


def _covered(answer: Value, typed: int) -> set[tuple[str, int]]:
    return {
        (kind if typed else "", at)
        for kind, start, end in highlights_in(answer)
        for at in range(start, end)
    }
