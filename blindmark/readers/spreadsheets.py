"""Issuing a sheet as a spreadsheet, and taking it back."""

import hashlib
import re
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path

from blindmark.db.changes import rubrics_in, rubrics_of
from blindmark.db.events import Kind, history
from blindmark.db.issued import key_for, own_entries, reader_of
from blindmark.db.pictures import pictures_of
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.table import Table
from blindmark.readers.batches import issued_rows, issued_rubrics
from blindmark.readers.collection import (
    PREFER,
    CheckedCopy,
    Collected,
    collect_saved,
    collect_sheet,
    take_copy,
)
from blindmark.readers.copies import Copy, History, by_token, from_cells
from blindmark.readers.delivery import Delivered, prepare_batch
from blindmark.readers.guesses import collect_guesses
from blindmark.sheets import cells
from blindmark.sheets.browser.marks_file import ENDING, is_marks_file
from blindmark.sheets.browser.page import is_page
from blindmark.sheets.cells import Line, entry_in, read_lines, refusal, require
from blindmark.sheets.rows import Verdict
from blindmark.sheets.sheet import is_sheet
from blindmark.text import count, now

# What may follow a row's token in its id: the batch, and how many entries it was issued with.
_TAGS = re.compile(r"(.*?)(?:-([0-9]{1,9}))?(?:-e([0-9]{1,9}))?\Z", re.DOTALL)


def deliver_spreadsheet(
    store: Store, reader: str, path: Path, sample: float | None = None
) -> Delivered:
    from blindmark.sheets.spreadsheet import write_spreadsheet

    with store.writing():
        if path.exists():
            _check_replaceable(store, reader, path)
        batch = prepare_batch(store, reader, sample)
        rows, held = list(issued_rows(store, reader)), by_token(own_entries(store, reader))
        # If the rubric has changed since the newest row was issued, each id also names the batch.
        batches = history(store, Kind.BATCH, reader=reader)
        newest = [each for each in batches if each.data["rows"]][-1]
        changed = rubrics_in(newest.data) != rubrics_in(batches[-1].data)
        entered = {}
        for place, row in enumerate(rows):
            id = f"{row.token}-{batch.number}" if changed else row.token
            if entries := held[row.token]:
                id += f"-e{len(entries)}"
                entered[id] = entries[-1]
            rows[place] = replace(row, token=id)
        write_spreadsheet(path, issued_rubrics(store, reader), rows, entered, pictures_of(store))
        _note_as_seen(store, path)
    return Delivered(path, len(rows), batch)


def _check_replaceable(store: Store, reader: str, path: Path) -> None:
    elsewhere = "Move it, or choose another name with --out."
    try:
        returned = _read(store, path)
    except BadInput:
        cause = "a file that cannot be collected is already there, and may hold marks"
        raise BadInput(cause, where=path, fix=elsewhere) from None
    if returned.reader != reader:
        raise BadInput("another reader's sheet is already there", where=path, fix=elsewhere)
    if changes := len(returned.copy.entries):
        raise BadInput(
            f"it holds work on {count(changes, 'row')} that is not yet collected",
            where=path,
            fix="Take that in with `blindmark collect`, or choose another name with --out.",
        )


def collect_file(store: Store, path: Path, *, prefer: bool = False) -> Collected:
    """Take in a sheet of any kind. One with any fault is refused whole."""
    if guesses := collect_guesses(store, path):
        return guesses
    if is_sheet(path):
        return collect_sheet(store, path, prefer=prefer)
    if is_marks_file(path):
        return collect_saved(store, path, prefer=prefer)
    if is_page(path):
        fix = (
            f'Ask the reader to press "Save my marks", and to send the {ENDING} file that it gives.'
        )
        raise BadInput("it is the browser sheet itself, and not its marks", where=path, fix=fix)
    with store.writing():
        return _take(store, _read(store, path, prefer), prefer)


def collect_together(store: Store, paths: list[Path]) -> dict[Path, Collected | BadInput]:
    """Take in several files, so that neither their names nor their order matter."""
    outcomes: dict[Path, Collected | BadInput] = {}
    read = []
    for path in sorted(paths, key=_is_spreadsheet):
        try:
            if not _is_spreadsheet(path):
                outcomes[path] = collect_file(store, path)
            elif guesses := collect_guesses(store, path):
                outcomes[path] = guesses
            else:
                read.append(_read(store, path))
        except BadInput as error:
            outcomes[path] = error
    for one, other in combinations(read, 2):
        verdicts = {entry.token: entry.said for entry in one.copy.entries if entry.mark}
        if any(verdicts.get(e.token, e.said) != e.said for e in other.copy.entries if e.mark):
            outcomes[one.path] = outcomes[other.path] = BadInput(
                f"it and {other.path.name} mark rows differently, and neither can tell which is "
                "the later",
                where=one.path,
                fix=PREFER,
            )
    taken = set()
    for back in (back for back in read if back.path not in outcomes):
        try:
            again = _read(store, back.path) if back.reader in taken else back
            outcomes[back.path] = _take(store, again, prefer=False)
            taken.add(back.reader)
        except BadInput as error:
            outcomes[back.path] = error
    return outcomes


def _is_spreadsheet(path: Path) -> bool:
    return not (is_sheet(path) or is_marks_file(path) or is_page(path))


def _take(store: Store, back: CheckedCopy, prefer: bool) -> Collected:
    with store.writing():
        _note_as_seen(store, back.path)
        return take_copy(store, back, prefer)


def _read(store: Store, path: Path, prefer: bool = False) -> CheckedCopy:
    table, lines = read_lines(path)
    saved = _saved_at(path)
    at = saved if saved and not prefer else now()
    try:
        back = _checked(store, table, lines, at, as_issued=True)
    except BadInput as refused:
        try:  # The reader may have been told of a mark that was added since.
            back = _checked(store, table, lines, at, as_issued=False)
        except BadInput:
            raise refused from None
    # A CSV that was changed back has the very bytes of the first, so its name must be the same too.
    digest, workbook = _digest(path), zipfile.is_zipfile(path)
    old = (
        store.has_seen(digest) if workbook else store.seen(f"spreadsheet at {path.name}") == digest
    )
    entries = [] if old and not prefer else back.copy.entries
    return back._replace(copy=Copy(entries, back.copy.histories, timed=bool(saved)))


def _checked(
    store: Store, table: Table, tagged: list[Line], at: str, *, as_issued: bool
) -> CheckedCopy:
    path, tags = table.path, [_TAGS.findall(id)[0] for _, id, _ in tagged]
    lines = [(n, token, line) for (n, _, line), (token, _, _) in zip(tagged, tags, strict=True)]
    issued_with = {token: int(entries or 0) for token, _, entries in tags}
    reader = _reader_of(store, path, list(issued_with))
    key, held = key_for(store, reader), by_token(own_entries(store, reader))
    batches = history(store, Kind.BATCH, reader=reader)
    newest = max(key[token].batch for token in issued_with if token in key)
    named = {int(batch) for _, batch, _ in tags if batch} & set(range(newest, len(batches) + 1))
    batch = max(named, default=newest) if as_issued else 0
    rubrics = rubrics_in(batches[batch - 1].data) if batch else rubrics_of(store.study)
    live = {row.token: row for row in issued_rows(store, reader)}
    rubrics = defaultdict(lambda: store.study.main_rubric, rubrics)
    for part in {key[token].part for token in issued_with if token in key}:
        for criterion in rubrics[part].required:
            require(table, criterion.name)
    seen: dict[str, int] = {}
    faults, entries, histories = [], [], []
    for number, token, line in lines:
        try:
            if token not in key or issued_with[token] > len(held[token]):
                raise ValueError("its id was altered, or is not from this sheet")
            if seen.setdefault(token, number) != number:
                raise ValueError(f"it is doubled: {table.unit} {seen[token]} has the same id")
            past = _past(held[token], issued_with[token])
            before = past[-1] if past else Verdict(token)
            entry = entry_in(line, live.get(token), rubrics[key[token].part], before)
        except ValueError as fault:
            faults.append(f"{table.unit} {number}: {fault}")
            continue
        detail = from_cells(issued_with[token])
        older = before.detail == detail and at < (before.at or "")
        if entry is not before and not (older and entry.said == before.said):
            entries.append(replace(entry, at=at, detail=detail))
            past.append(entries[-1])
        if past:
            histories.append(past)
    absent = {token: place for place, token in enumerate(live, 1) if token not in seen}
    faults += [
        f"{cells.NUMBER} {place} (id {cells.ID_PREFIX}{token}) is missing"
        for token, place in absent.items()
        if key[token].batch <= newest
    ]
    if faults:
        raise refusal(path, faults, f"sheet --reader {reader}")
    covered = min((key[token].batch - 1 for token in absent), default=len(batches))
    full = all(cells.is_full(line, rubrics[live[t].part]) for _, t, line in lines if t in live)
    return CheckedCopy(path, reader, key, Copy(entries, histories), batch, covered if full else 0)


def _past(held: History, issued_with: int) -> History:
    """The entries that a row was issued with, and the last that such a spreadsheet gave since."""
    since = [entry for entry in held[issued_with:] if entry.detail == from_cells(issued_with)]
    return held[:issued_with] + since[-1:]


def _saved_at(path: Path) -> str | None:
    """The end of the second in which a workbook says that it was saved, if it was since its issue.

    openpyxl would give the present for a workbook that does not say.
    """
    with suppress(zipfile.BadZipFile, KeyError, ValueError), zipfile.ZipFile(path) as book:
        with book.open("docProps/core.xml") as file:
            about = file.read(1 << 16).decode()
        times = dict(re.findall(r":(created|modified)\b[^>]*>([^<]+(?:Z|[+-]\d\d:\d\d))<", about))
        if times["modified"] != times.get("created"):
            saved = datetime.fromisoformat(times["modified"]).astimezone(UTC)
            return saved.strftime("%Y-%m-%dT%H:%M:%S.999999Z")
    return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return f"spreadsheet {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _note_as_seen(store: Store, path: Path) -> None:
    store.see(digest := _digest(path), path.name)
    store.see(f"spreadsheet at {path.name}", digest)


def _reader_of(store: Store, path: Path, tokens: list[str]) -> str:
    for token in tokens:
        if reader := reader_of(store, token):
            return reader
    raise BadInput(
        "none of its rows was issued by this study: it belongs to another study, or is not a sheet",
        where=path,
        fix="Collect it in the study that issued it. "
        "For marks made elsewhere, use `blindmark import marks`.",
    )
