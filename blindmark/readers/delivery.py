"""Writing a reader's sheet file, without ever losing what is already in it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from blindmark.db.events import Kind, history
from blindmark.db.issued import (
    count_markable,
    count_masked,
    entry_ids,
    has_markable,
    last_entry,
    live_tokens,
    own_entries,
    unsent_batches,
)
from blindmark.db.pairs import due_pairs, make_pairs, pairing_fault
from blindmark.db.pictures import pictures_of
from blindmark.db.rounds import rounds_of
from blindmark.db.store import Store
from blindmark.db.teams import open_pilot, pilot_rounds
from blindmark.errors import BadInput
from blindmark.readers.batches import Batch, issue_batch, issued_rows, issued_rubrics, sheet_path
from blindmark.readers.collection import collect_sheet
from blindmark.sheets.codec import id_of
from blindmark.sheets.rows import Contents
from blindmark.sheets.sheet import Sheet


@dataclass(frozen=True)
class Delivered:
    """`saves_as` names the file that a page saves its marks in."""

    path: Path
    rows: int
    batch: Batch
    saves_as: str | None = None


def prepare_batch(store: Store, reader: str, sample: float | None = None) -> Batch:
    """Issue any new rows, and refuse if the reader would have none at all."""
    make_pairs(store)
    dealt = reader in store.study.dealt_readers and not open_pilot(store)
    if dealt and has_markable(store) and not sample:
        from blindmark.readers.deals import deal_rows

        deal_rows(store)
        if not live_tokens(store, reader):
            fix = "`blindmark deal` gives a new reader a share of what is still unmarked."
            raise BadInput(f'reader "{reader}" has been dealt no rows', fix=fix)
    batch = issue_batch(store, reader, sample)
    if batch.number:
        # A deal or a pilot issues everyone's rows at once, before their sheets are written.
        unsent = unsent_batches(store, reader)
        store.see(f"sent {reader}", str(batch.number))
        return replace(
            batch,
            added=sum(each["rows"] for each in unsent),
            masked=count_masked(store, reader, after=batch.number - len(unsent)) if unsent else 0,
            named=tuple({attempt for each in unsent for attempt in each.get("named", ())}),
            warning=" ".join(dict.fromkeys(e["warning"] for e in unsent if e["warning"])) or None,
        )
    if count_markable(store):
        raise BadInput(
            f'reader "{reader}" has nothing left to mark: their marks were imported',
            fix="`blindmark status` says what comes next.",
        )
    raise pairing_fault(store) or BadInput(
        "there are no open responses to mark yet",
        fix="Get some with `blindmark run` or `blindmark import responses FILE`.",
    )


def deliver_sheet(
    store: Store, reader: str, path: Path | None = None, sample: float | None = None
) -> Delivered:
    """Bring the sheet at `path` up to date, or write it if there is none."""
    path = path or sheet_path(store, reader)
    with store.in_bulk(), store.writing():
        batch = prepare_batch(store, reader, sample)
        if not path.exists():
            Sheet.write(path, _contents(store, reader, batch))
        with Sheet(path) as sheet:
            if (sheet.study, sheet.reader) != (store.id, reader):
                raise BadInput(
                    "another reader's or study's sheet is already there",
                    where=path,
                    fix="Move it, or choose another name with --out.",
                )
            if sheet.batch != batch.number or _lacks_entries(store, sheet):
                collect_sheet(store, path)
                sheet.update(_contents(store, reader, batch))
            return Delivered(path, len(sheet), batch)


def deliver_page(store: Store, reader: str, path: Path, sample: float | None = None) -> Delivered:
    """Write a browser sheet. It may replace an earlier one, since marks are never saved into it."""
    from blindmark.sheets.browser.marks_file import saved_name
    from blindmark.sheets.browser.page import is_page, write_page

    if path.exists() and not is_page(path):
        fix = "Move it, or choose another name with --out."
        raise BadInput("a file that is not a browser sheet is already there", where=path, fix=fix)
    with store.in_bulk(), store.writing():
        batch = prepare_batch(store, reader, sample)
        issue = _issue_name(store, reader)
        write_page(path, _contents(store, reader, batch), issue=issue)
        return Delivered(path, len(live_tokens(store, reader)), batch, saved_name(reader, issue))


def _issue_name(store: Store, reader: str) -> str:
    """Which of the reader's pages this is. The first of a study with no pilot needs no name."""
    if pilot := open_pilot(store):
        return f"pilot {pilot.number}"
    issues = sum(bool(each.data["through"]) for each in history(store, Kind.BATCH, reader=reader))
    names = ["main round"] if pilot_rounds(store) else []
    if issues > 1:
        names.append(f"issue {issues}")
    return ", ".join(names)


def _contents(store: Store, reader: str, batch: Batch) -> Contents:
    own = issued_rubrics(store, reader), issued_rows(store, reader), own_entries(store, reader)
    return Contents(store.id, reader, batch.number, *own, pictures_of(store))


def write_as(path: Path, contents: Contents, aside: str) -> None:
    """Write the kind of sheet that the ending names. `aside` is as for `write_page`."""
    from blindmark.sheets.browser.page import ENDINGS, write_page

    if path.suffix.lower() == ".xlsx":
        from blindmark.sheets.spreadsheet import write_spreadsheet

        standing = {entry.token: entry for entry in contents.entries}
        write_spreadsheet(path, contents.rubrics, [*contents.rows], standing, contents.pictures)
    elif path.suffix.lower() in ENDINGS:
        write_page(path, contents, aside=aside)
    else:
        Sheet.write(path, contents)


def _lacks_entries(store: Store, sheet: Sheet) -> bool:
    """Whether the reader has since marked on another copy."""
    held, last = last_entry(store, sheet.reader)
    # A sheet that is up to date holds the store's entries in the store's order, so one look tells.
    entry = sheet.entry_number(held)
    if not held or (entry and id_of(entry) == last):
        return False
    return bool(entry_ids(store, sheet.reader) - {id_of(entry) for entry in sheet.entries()})


def share_in(text: str) -> float | None:
    """
    >>> share_in("0.25"), share_in("25%"), share_in("25")
    (0.25, 0.25, None)
    """
    number = re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*(%?)\s*", text)
    share = float(number[1]) / (100 if number[2] else 1) if number else 0
    return share if 0 < share <= 1 else None


def share_of(store: Store, size: str) -> float:
    """The share that a `--sample` option asks for. A count is of the newest round's rows."""
    if re.fullmatch(r"\s*[1-9][0-9]{0,11}\s*", size):
        rows = count_markable(store, rounds_of(store)[-1].serial) + len(due_pairs(store))
        return int(size) / max(int(size), rows)
    if share := share_in(size):
        return share
    raise BadInput(
        f'"{size}" is not the size of a sample',
        where="--sample",
        fix="Give a count such as 50, a share such as 0.25, or a percentage such as 25%.",
    )
