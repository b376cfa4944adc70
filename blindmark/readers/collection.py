"""Taking a reader's marks back into the store."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from blindmark.db.blindfold import has_taken_back
from blindmark.db.changes import rubrics_in, rubrics_of
from blindmark.db.events import Kind, history, latest, log
from blindmark.db.issued import IssuedRow, key_for, live_tokens, own_entries
from blindmark.db.marks import MarkRecord, add_verdicts
from blindmark.db.store import Store
from blindmark.db.teams import rows_due
from blindmark.db.versions import renewed
from blindmark.errors import BadInput
from blindmark.readers.batches import as_issued, issued_rows, order_digest, rubric_for
from blindmark.readers.copies import Copy, Rivals, by_token, settle
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.browser.marks_file import SavedMarks, read_marks_file
from blindmark.sheets.codec import digest_of, id_of, said_in
from blindmark.sheets.rows import Verdict
from blindmark.sheets.sheet import Sheet
from blindmark.text import count, some

_REISSUE = "Nothing was collected. Use the reader's unaltered copy, or issue a new one with --out."
PREFER = (
    "Nothing was collected. Ask the reader which is right, then collect both copies with --prefer, "
    "naming last the one that is to stand."
)


@dataclass(frozen=True)
class Collected:
    """`conflicts` are the rows, by number, that were marked differently on another copy.

    `guesses` counts the rows guessed so far, if the sheet is a blinding check. `asked_again` are
    the rows, by number, that were given an answer which the rubric has since lost.
    """

    path: str
    reader: str
    entries: int
    late: int
    handed_in: bool
    conflicts: tuple[int, ...] = ()
    guesses: int | None = None
    asked_again: tuple[int, ...] = ()

    def conflict_in_words(self, *, preferred: bool = False) -> str:
        stands = "This file's stand" if preferred else "The reader's latest marks stand"
        rows = rows_named(self.conflicts)
        return f"Conflict: another copy has other marks on {rows}. {stands}, and all are on record."

    def asked_again_in_words(self) -> str:
        return (
            f"The rubric no longer has the answer given on {rows_named(self.asked_again)}. "
            "Issue the sheet to ask again, or put the answer back and collect again."
        )


class CheckedCopy(NamedTuple):
    """It shows the rubrics of `batch`, or today's if that is 0, and completes that `handed_in`."""

    path: Path
    reader: str
    key: dict[str, IssuedRow]
    copy: Copy
    batch: int
    handed_in: int


def collect_sheet(store: Store, path: Path, *, prefer: bool = False) -> Collected:
    """Take in a sheet's new entries. An altered one, or another study's, is refused whole."""
    with Sheet(path) as sheet:
        try:
            key = _key_of(store, path, sheet)
            _check_unaltered(store, sheet, key)
            entries = list(sheet.entries())
            copy = Copy(entries, list(by_token(entries).values()))
            return _take_history(store, path, sheet, copy, key, prefer)
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:
            raise BadInput(f"it is damaged ({error})", where=path, fix=_REISSUE) from None


def collect_saved(store: Store, path: Path, *, prefer: bool = False) -> Collected:
    """Take in what a browser sheet saved. The page has checked its own rows and rubric."""
    saved = read_marks_file(path)
    copy = Copy(saved.entries, saved.histories())
    return _take_history(store, path, saved, copy, _key_of(store, path, saved), prefer)


def _key_of(store: Store, path: Path, copy: Sheet | SavedMarks) -> dict[str, IssuedRow]:
    if copy.study != store.id:
        raise BadInput(
            "this sheet belongs to another study",
            where=path,
            fix="Collect it in the study that issued it. If it is a qualifying sheet, "
            "use `blindmark qualify --reader R --collect FILE`.",
        )
    issued = latest(store, Kind.BATCH, reader=copy.reader, batch=copy.batch)
    if not (issued and 0 <= copy.handed_in <= copy.batch):
        cause = f'this study issued no such sheet to reader "{copy.reader}"'
        raise BadInput(cause, where=path, fix=_REISSUE)
    if issued.pk < renewed(store, copy.reader):
        cause = f'it was read by an earlier version of the judge "{copy.reader}"'
        raise BadInput(cause, where=path, fix="That version's marks are kept. Move this file away.")
    return key_for(store, copy.reader)


def _check_unaltered(store: Store, sheet: Sheet, key: dict[str, IssuedRow]) -> None:
    def refuse(cause: str, position: int | None = None) -> BadInput:
        where = f"{sheet.path}, row {position}" if position else sheet.path
        return BadInput(cause, where=where, fix=_REISSUE)

    batch = history(store, Kind.BATCH, reader=sheet.reader)[sheet.batch - 1]
    rubrics = rubrics_in(batch.data)
    if any(rubrics.get(part) != rubric for part, rubric in sheet.rubrics.items()):
        raise refuse("its rubric was altered after it was issued")
    tokens = []
    for position, row in enumerate(sheet.rows(), 1):
        digest = digest_of(as_issued(store, row, batch.data))
        if row.token not in key or key[row.token].digest != digest:
            raise refuse("this row was altered after the sheet was issued", position)
        tokens.append(row.token)
    if (missing := batch.data["length"] - len(tokens)) > 0:
        raise refuse(f"it was altered after it was issued: it lacks {count(missing, 'row')}")
    if order_digest(tokens) != batch.data["order"]:
        raise refuse("it was altered after it was issued: its rows were moved or replaced")


def _take_history(
    store: Store,
    path: Path,
    file: Sheet | SavedMarks,
    copy: Copy,
    key: dict[str, IssuedRow],
    prefer: bool,
) -> Collected:
    rubrics: dict[str, list[Rubric]] = {}
    for batch in history(store, Kind.BATCH, reader=file.reader):
        for part, rubric in rubrics_in(batch.data).items():
            if rubric not in rubrics.setdefault(part, []):
                rubrics[part].append(rubric)
    rows = cache(lambda batch: {row.token: row for row in issued_rows(store, file.reader, batch)})
    for number, entry in enumerate(copy.entries, 1):
        where = f"{path}, entry {number}"
        if entry.token not in key:
            raise BadInput("it marks a row that was never issued", where=where, fix=_REISSUE)
        # One option fits any row, so the rows of most studies need not be read again.
        issued, is_list = key[entry.token], tuple in map(type, entry.answers.values())
        row = rows(issued.batch)[entry.token] if is_list else None
        faults = [entry.fault(rubric, row) for rubric in rubrics[issued.part]]
        if all(faults):
            raise BadInput(str(faults[-1]), where=where, fix=_REISSUE)
    back = CheckedCopy(path, file.reader, key, copy, file.batch, file.handed_in)
    return take_copy(store, back, prefer)


def take_copy(store: Store, back: CheckedCopy, prefer: bool) -> Collected:
    """Append what the store lacks of it, and settle it with other copies."""
    path, reader, key, copy, batch, handed_in = back
    today, main = rubrics_of(store.study), store.study.main_part
    due = cache(lambda: rows_due(store))
    live = cache(lambda: live_tokens(store, reader))

    def fits(entry: Verdict) -> bool:
        row = key[entry.token]
        return (
            _fits(entry, rubric_for(today, main, row.part)) or (row.attempt, row.key) not in due()
        )

    def numbers(tokens: list[str]) -> tuple[int, ...]:
        """A row that has left the sheet has no number, and is no cause to refuse."""
        wanted = set(tokens)
        return tuple(n for n, token in enumerate(live() if tokens else (), 1) if token in wanted)

    with store.writing():
        batches = history(store, Kind.BATCH, reader=reader)
        rivals: dict[str, Rivals] = {}
        for event in history(store, Kind.CONFLICT, reader=reader):
            rivals |= event.data["rivals"]
        settled = settle(own_entries(store, reader), rivals, copy, prefer=prefer, fits=fits)
        if undecided := numbers(settled.undecided):
            raise BadInput(
                f"another copy of this sheet has other marks on {rows_named(undecided)}, and the "
                "files cannot tell which are the later",
                where=path,
                fix=PREFER,
            )
        rows = numbers(settled.conflicts)
        if settled.rivals:
            log(
                store,
                Kind.CONFLICT,
                reader=reader,
                rows=rows,
                preferred=prefer,
                rivals=settled.rivals,
            )
        verdicts = (_verdict(entry, reader, key[entry.token]) for entry in settled.entries)
        late = add_verdicts(store, verdicts, rubrics_in(batches[batch - 1].data) if batch else None)
        if handed_in and has_taken_back(store, reader, handed_in):
            handed_in = 0
        earlier = history(store, Kind.HAND_IN, reader=reader)
        if handed_in > max((event.data["batch"] or 0 for event in earlier), default=0):
            through, marks = batches[handed_in - 1].data["through"], store.length("marks")
            log(store, Kind.HAND_IN, reader=reader, through=through, batch=handed_in, marks=marks)
    new, done, again = settled.new, handed_in >= max(batch, 1), numbers(settled.outdated)
    return Collected(str(path), reader, new, min(late, new), done, rows, asked_again=again)


def _fits(entry: Verdict, rubric: Rubric) -> bool:
    """Whether the rubric still has each answer. One to a criterion that has gone does no harm."""
    answers = entry.answers
    asked = (each for each in rubric.criteria if each.required and each.name in answers)
    return entry.mark in (None, *rubric.names) and all(c.allows(answers[c.name]) for c in asked)


def rows_named(numbers: Sequence[int]) -> str:
    """
    >>> rows_named([3]), rows_named(range(1, 14))
    ('row 3', 'rows 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and 3 more')
    """
    return f"row{'s' if len(numbers) > 1 else ''} {some([*map(str, numbers)], 10)}"


def _verdict(entry: Verdict, reader: str, row: IssuedRow) -> MarkRecord:
    return MarkRecord(
        row.attempt,
        row.item,
        reader,
        row.key,
        *said_in(entry),
        note=entry.note,
        flagged=entry.flagged,
        judge=entry.judge,
        entry=id_of(entry),
        at=entry.at,
        seconds=entry.seconds,
        detail=entry.detail,
    )
