"""Agreement on the parts of an answer, such as the checks of a checklist."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from blindmark.rubric.criterion import Criterion, Value
from blindmark.stats.agreement import Agreement, Marks, agreement_among
from blindmark.stats.arrays import Counts
from blindmark.study.settings import Study


@dataclass(frozen=True, repr=False, kw_only=True)
class UnitAgreement(Agreement):
    """Its counts are not of rows, but of each `unit` in them."""

    unit: str

    def noun(self, row: str) -> str:
        return self.unit


def agreement_on_units(
    criterion: Criterion,
    given: Iterable[tuple[int, int, Value]],
    ids: Sequence[str],
    questions: Counts,
    readers: Sequence[str],
    study: Study,
) -> UnitAgreement:
    """Each answer is `given` after the places of its row and its reader."""
    names = criterion.categories(())
    lines = [
        (row, number, reader, names.index(said))
        for row, reader, answer in given
        for number, said in enumerate(criterion.units(answer), 1)
        if said
    ]
    table = np.array(lines, np.int64).reshape(-1, 4)
    units, places = np.unique(table[:, :2], axis=0, return_inverse=True)
    found = agreement_among(
        Marks(places.ravel(), table[:, 2], table[:, 3]),
        pd.Index([f"{ids[row]}, {criterion.unit} {number}" for row, number in units], dtype="str"),
        tuple(readers),
        names,
        msgspec.structs.replace(study.analysis, weights=None),
        study.seed,
        questions[units[:, 0]],
    )
    return UnitAgreement(**vars(found), unit=str(criterion.unit))
