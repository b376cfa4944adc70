"""Agreement on the parts of an answer, such as the checks of a checklist."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import pandas as pd

from blindmark.rubric.criterion import Criterion, Value
from blindmark.stats.agreement import Agreement, Disagreement, Marks, agreement_among
from blindmark.stats.arrays import Counts
from blindmark.study.settings import Study

# The place of a row, that of a reader, and their answer.
Given = Iterable[tuple[int, int, Value]]


@dataclass(frozen=True, slots=True)
class UnitDisagreement(Disagreement):
    """On one unit of the row, whose `number` is from 1."""

    number: int


@dataclass(frozen=True, repr=False, kw_only=True)
class UnitAgreement(Agreement):
    """It counts each `unit` of each row. `rows` were read twice, and `rows_unpaired` once."""

    unit: str
    rows: int
    rows_agreed: int
    rows_unpaired: int

    def noun(self, row: str) -> str:
        return self.unit

    @property
    def in_rows(self) -> tuple[int, int, int]:
        return self.rows, self.rows_agreed, self.rows_unpaired


def in_units(criterion: Criterion, given: Given, names: Sequence[str]) -> tuple[Marks, Counts]:
    """A mark for each unit that is answered; and for each of those, its row and its number."""
    lines = [
        (row, number, reader, names.index(said))
        for row, reader, answer in given
        for number, said in enumerate(criterion.units(answer), 1)
        if said
    ]
    table = np.array(lines, np.int64).reshape(-1, 4)
    units, places = np.unique(table[:, :2], axis=0, return_inverse=True)
    return Marks(places.ravel(), table[:, 2], table[:, 3]), units


def agreement_on_units(
    criterion: Criterion,
    given: Given,
    ids: Sequence[str],
    questions: Counts,
    readers: Sequence[str],
    study: Study,
) -> UnitAgreement:
    """`ids` and `questions` are the rows'."""
    names = criterion.categories(())
    lines, units = in_units(criterion, given, names)
    found = agreement_among(
        lines,
        pd.RangeIndex(len(units)).astype("str"),
        tuple(readers),
        names,
        msgspec.structs.replace(study.analysis, weights=None),
        study.seed,
        questions[units[:, 0]],
    )
    apart: list[Disagreement] = [
        UnitDisagreement(ids[row], each.marks, number)
        for each in found.disagreements
        for row, number in [units[int(each.id)].tolist()]
    ]
    read, twice = (len({*units[np.bincount(lines.row) > least, 0]}) for least in (0, 1))
    return UnitAgreement(
        **vars(replace(found, disagreements=apart)),
        unit=str(criterion.unit),
        rows=twice,
        rows_agreed=twice - len({each.id for each in apart}),
        rows_unpaired=read - twice,
    )
