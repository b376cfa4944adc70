"""Taking a reader's marks back into the store."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from blindmark.db.changes import rubrics_in
from blindmark.db.events import Kind, history, latest, log
from blindmark.db.issued import IssuedRow, entry_ids, key_for, live_tokens, own_entries
from blindmark.db.marks import Verdict, add_verdicts
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.readers.batches import order_digest
from blindmark.readers.copies import Rivals, settle
from blindmark.sheets.browser.marks_file import SavedMarks, read_marks_file
from blindmark.sheets.rows import Entry, packed
from blindmark.sheets.sheet import Sheet
from blindmark.study.rubrics import Rubric
from blindmark.text import count, some

_REISSUE = "Nothing was collected. Use the reader's unaltered copy, or issue a new one with --out."


@dataclass(frozen=True)
class Collected:
    """`conflicts` are the rows, by number, that were marked differently on another copy.

    `guesses` counts the rows guessed so far, if the sheet is a blinding check.
    """

    path: str
    reader: str
    entries: int
    late: int
    handed_in: bool
    conflicts: tuple[int, ...] = ()
    guesses: int | None = None

    def conflict_in_words(self, *, preferred: bool = False) -> str:
        stands = "This file's stand" if preferred else "The reader's latest marks stand"
        rows = rows_named(self.conflicts)
        return f"Conflict: another copy has other marks on {rows}. {stands}, and all are on record."


def collect_sheet(store: Store, path: Path, *, prefer: bool = False) -> Collected:
    """Take in a sheet's new entries. An altered one, or another study's, is refused whole."""
    with Sheet(path) as sheet:
        try:
            key = _key_of(store, path, sheet)
            _check_unaltered(store, sheet, key)
            return _take_history(store, path, sheet, list(sheet.entries()), key, prefer)
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:
            raise BadInput(f"it is damaged ({error})", where=path, fix=_REISSUE) from None


def collect_saved(store: Store, path: Path, *, prefer: bool = False) -> Collected:
    """Take in what a browser sheet saved. The page has checked its own rows and rubric."""
    saved = read_marks_file(path)
    return _take_history(store, path, saved, saved.entries, _key_of(store, path, saved), prefer)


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
        if row.token not in key or key[row.token].digest != row.digest:
            raise refuse("this row was altered after the sheet was issued", position)
        tokens.append(row.token)
    if (missing := batch.data["length"] - len(tokens)) > 0:
        raise refuse(f"it was altered after it was issued: it lacks {count(missing, 'row')}")
    if order_digest(tokens) != batch.data["order"]:
        raise refuse("it was altered after it was issued: its rows were moved or replaced")


def _take_history(
    store: Store,
    path: Path,
    copy: Sheet | SavedMarks,
    entries: list[Entry],
    key: dict[str, IssuedRow],
    prefer: bool,
) -> Collected:
    rubrics: dict[str, list[Rubric]] = {}
    for batch in history(store, Kind.BATCH, reader=copy.reader):
        for part, rubric in rubrics_in(batch.data).items():
            if rubric not in rubrics.setdefault(part, []):
                rubrics[part].append(rubric)
    for number, entry in enumerate(entries, 1):
        where = f"{path}, entry {number}"
        if entry.token not in key:
            raise BadInput("it marks a row that was never issued", where=where, fix=_REISSUE)
        faults = [entry.fault(rubric) for rubric in rubrics[key[entry.token].part]]
        if all(faults):
            raise BadInput(str(faults[-1]), where=where, fix=_REISSUE)
    reader, handed_in = copy.reader, copy.handed_in
    return take_entries(
        store, path, reader, entries, key, batch=copy.batch, handed_in=handed_in, prefer=prefer
    )


def take_entries(
    store: Store,
    path: Path,
    reader: str,
    entries: Iterable[Entry],
    key: dict[str, IssuedRow],
    *,
    batch: int,
    handed_in: int,
    prefer: bool = False,
    corrections: bool = False,
) -> Collected:
    """Append what the store lacks of a copy's checked history, and settle it with other copies.

    The copy shows the rubrics of `batch`, or today's if that is 0. `handed_in` is a batch's
    number, or 0. `corrections` come from a file with no history, and simply stand.
    """
    with store.writing():
        batches, entries = history(store, Kind.BATCH, reader=reader), list(entries)
        held = entry_ids(store, reader)
        new = [entry for entry in entries if entry.id not in held]
        taken, conflicts = new, list[int]()
        if held and (new or prefer) and not corrections:
            changed = {entry.token for entry in (entries if prefer else new)}
            copy = [entry for entry in entries if entry.token in changed]
            taken, conflicts = _settled(store, path, reader, copy, prefer)
        verdicts = (_verdict(entry, reader, key[entry.token]) for entry in taken)
        late = add_verdicts(store, verdicts, rubrics_in(batches[batch - 1].data) if batch else None)
        earlier = history(store, Kind.HAND_IN, reader=reader)
        if handed_in > max((event.data["batch"] or 0 for event in earlier), default=0):
            through, marks = batches[handed_in - 1].data["through"], store.length("marks")
            log(store, Kind.HAND_IN, reader=reader, through=through, batch=handed_in, marks=marks)
    return Collected(
        str(path),
        reader,
        len(new),
        min(late, len(new)),
        handed_in >= max(batch, 1),
        tuple(conflicts),
    )


def _settled(
    store: Store, path: Path, reader: str, copy: list[Entry], prefer: bool
) -> tuple[list[Entry], list[int]]:
    rivals: dict[str, Rivals] = {}
    for event in history(store, Kind.CONFLICT, reader=reader):
        rivals |= event.data["rivals"]
    settled = settle(own_entries(store, reader), rivals, copy, prefer=prefer)
    if not settled.rivals:
        return settled.entries, []
    # A row that has left the sheet is in no result, and so is no cause to refuse.
    places = {token: place for place, token in enumerate(live_tokens(store, reader), 1)}
    undecided, conflicts = (
        sorted(places[token] for token in tokens if token in places)
        for tokens in (settled.undecided, settled.conflicts)
    )
    if undecided:
        raise BadInput(
            f"another copy of this sheet has other marks on {rows_named(undecided)}, and the "
            "files cannot tell which are the later",
            where=path,
            fix="Nothing was collected. Ask the reader, then collect both copies with --prefer, "
            "naming last the one that is to stand.",
        )
    log(
        store, Kind.CONFLICT, reader=reader, rows=conflicts, preferred=prefer, rivals=settled.rivals
    )
    return settled.entries, conflicts


def rows_named(numbers: Sequence[int]) -> str:
    """
    >>> rows_named([3]), rows_named(range(1, 14))
    ('row 3', 'rows 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and 3 more')
    """
    return f"row{'s' * (len(numbers) > 1)} {some([*map(str, numbers)], 10)}"


def _verdict(entry: Entry, reader: str, row: IssuedRow) -> Verdict:
    return Verdict(
        attempt=row.attempt,
        item=row.item,
        reader=reader,
        key=row.key,
        mark=entry.mark,
        note=entry.note,
        flagged=entry.flagged,
        slips=json.dumps(entry.slips) if entry.slips else None,
        judge=entry.judge,
        entry=entry.id,
        at=entry.at,
        seconds=entry.seconds,
        detail=entry.detail,
        answers=packed(entry.by_criterion),
    )
