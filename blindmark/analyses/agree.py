"""Agreement in a table that has a column of marks for each reader, and belongs to no study."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from blindmark.errors import BadInput
from blindmark.files.tables.cells import MAYBE_NO_VALUE, NO_VALUE, label, mark_key
from blindmark.rubric.measures import Weights
from blindmark.stats.agreement import Agreement, agreement_of
from blindmark.study.analysis import Analysis
from blindmark.text import count

MOST_MARKS = 200
_LONGEST_MARK = 2_000
_NO_MARKS = "Check that the columns hold marks, and not ids or free text."
_LEADING_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")
_MAYBE_NO_MARK = MAYBE_NO_VALUE | set("-–—?")
_ENOUGH_TO_STAND_OUT = 5  # rows


def agreement_of_frame(
    frame: pd.DataFrame,
    *,
    weights: Weights | None = None,
    order: Sequence[str] = (),
    missing: Sequence[str] = (),
    questions: Sequence[str] | None = None,
    seed: int = 1,
    where: Path | None = None,
    warn: Callable[[str], None] = lambda text: None,
) -> Agreement:
    """Marks match whatever their case, spacing or full stop. `missing` are words for no mark."""
    readers = [str(column) for column in frame.columns]
    if len(set(readers)) < max(2, len(readers)):
        fix = "Name each reader's column once."
        raise BadInput("agreement needs two or more different columns", where=where, fix=fix)
    if weights not in (None, "linear", "quadratic"):
        raise BadInput(f'there are no "{weights}" weights', fix="Use linear or quadratic.")
    texts = frame.astype("str").set_axis(readers, axis=1).set_axis(frame.index.map(str))
    typed = texts.melt()["value"].value_counts(sort=False).to_dict()
    blank = (NO_VALUE - set(map(_key, order))) | set(map(_key, missing))
    if unmarked := {label(str(t)): n for t, n in typed.items() if _key(str(t)) in blank - {""}}:
        warn(f"{count(sum(unmarked.values()), 'cell')} read as no mark: {', '.join(unmarked)}.")
    spellings = _spellings([str(t) for t in typed if _key(str(t)) not in blank], order)
    if max(map(len, spellings), default=0) > _LONGEST_MARK:
        raise BadInput(
            f"a mark is over {_LONGEST_MARK:,} characters long", where=where, fix=_NO_MARKS
        )
    if (kinds := len(set(spellings.values()))) > MOST_MARKS:
        raise BadInput(
            f"there are {kinds:,} different marks, and {MOST_MARKS} is the most",
            where=where,
            fix=_NO_MARKS,
        )
    table = pd.DataFrame({r: texts[r].map(spellings).array for r in readers}, texts.index)
    marks = list(dict.fromkeys(spellings[mark] for mark in order or spellings if mark in spellings))
    for reader in readers:
        if (strays := table[reader].notna() & ~table[reader].isin(marks)).any():
            mark = table[reader][strays].iloc[0]
            cause = f'{reader} gives {strays.idxmax()} the mark "{mark[:80]}"'
            fix = "Add it there, or to --missing if it means no mark."
            raise BadInput(f"{cause}, which the order lacks", where=where, fix=fix)
    units = None if questions is None else pd.factorize(pd.Series(questions))[0]

    def agreement_on(marks: list[str]) -> Agreement:
        scale = marks if order else _in_order(marks, weights, where)
        given = table.where(table.isin(marks))
        return agreement_of(given, scale, Analysis(weights=weights), seed, units, every_pair=True)

    found = agreement_on(marks)
    if not order and (unclear := [mark for mark in marks if _key(mark) in _MAYBE_NO_MARK]):
        without = agreement_on([mark for mark in marks if mark not in unclear])
        warn(
            f"{', '.join(unclear)} was taken as a mark, and kappa is {_kappa(found)}. If it means "
            f"no mark, kappa is {_kappa(without)}: add --missing {' --missing '.join(unclear)}"
        )
    for row in _odd_ends(table):
        warn(f'The marks of "{row}" are found in no other row. Remove it if it is no case.')
    return found


def _key(text: str) -> str:
    key = mark_key(text)
    return key.replace(",", ".") if _LEADING_NUMBER.fullmatch(key) else key.rstrip(".。") or key


def _spellings(texts: list[str], order: Sequence[str]) -> dict[str, str]:
    """Each mark as it was typed, with its one spelling: the order's, or the first plain one."""
    given = [text for text in texts if _key(text)]
    plain_first = sorted(given, key=lambda text: label(text).casefold() != _key(text))
    spelt: dict[str, str] = {}
    for text in (*order, *plain_first):
        spelt.setdefault(_key(text), label(text))
    return {text: spelt[_key(text)] for text in (*order, *given) if _key(text)}


def _kappa(agreement: Agreement) -> str:
    kappa = agreement.kappa if len(agreement.readers) == 2 else agreement.fleiss
    return "undefined" if kappa is None else f"{kappa:.3f}"


def _odd_ends(table: pd.DataFrame) -> list[str]:
    """A first or last row that has marks all its own is more likely to hold units or totals."""
    if len(table) < _ENOUGH_TO_STAND_OUT:
        return []
    ends = ((table.iloc[0], table.iloc[1:]), (table.iloc[-1], table.iloc[:-1]))
    return [
        str(row.name)
        for row, others in ends
        if row.notna().all() and not others.isin(list(row)).any(axis=None)
    ]


def _in_order(marks: list[str], weights: Weights | None, where: Path | None) -> list[str]:
    """By their numbers if each starts with its own. Weights never follow the alphabet."""
    found = {mark: _LEADING_NUMBER.match(mark) for mark in marks}
    numbers = {mark: float(number[0].replace(",", ".")) for mark, number in found.items() if number}
    if len(set(numbers.values())) == len(marks):
        return sorted(marks, key=numbers.__getitem__)
    if weights and len(marks) > 2:
        raise BadInput(
            "weights need the marks in order, and these are not numbers",
            where=where,
            fix=f'List them from lowest to highest, as in --order "{",".join(marks[:10])}"'
            "\nIf one means no mark, name it with --missing.",
        )
    return sorted(marks, key=str.casefold)
