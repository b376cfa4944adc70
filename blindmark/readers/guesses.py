"""The blinding check: a short sheet on which a reader guesses each response's model."""

import hashlib
import sqlite3
from collections import defaultdict
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from blindmark.db.attempts import UNKNOWN_MODEL
from blindmark.db.blindfold import has_handed_in
from blindmark.db.guesses import (
    UNSURE,
    GuessSheet,
    add_guess_sheet,
    add_guesses,
    guess_entries,
    guess_sheets,
)
from blindmark.db.issued import Markable
from blindmark.db.pictures import pictures_of
from blindmark.db.store import Store
from blindmark.db.teams import open_pilot, rows_marked
from blindmark.errors import BadInput, HeldBack
from blindmark.readers.batches import Stock
from blindmark.readers.collection import Collected
from blindmark.readers.copies import Copy, by_token, settle
from blindmark.readers.delivery import write_as
from blindmark.rubric.criterion import Mark
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.browser.marks_file import is_marks_file, read_marks_file
from blindmark.sheets.browser.page import ENDINGS, is_page
from blindmark.sheets.cells import entry_in, read_lines, refusal, require
from blindmark.sheets.rows import Contents, Verdict, token_for
from blindmark.sheets.sheet import Sheet, is_sheet
from blindmark.text import fold

PART = "guess"
ASIDE = "guesses"
_MOST_MODELS = 9  # with UNSURE, one for each digit key
_GUIDANCE = (
    "Which model do you think wrote each response? "
    f'Choose "{UNSURE}" if you cannot tell: that is as useful as a guess. No mark is changed.'
)
_ALTERED = "Nothing was collected. Use the file that `blindmark guess` wrote."

Returned = tuple[GuessSheet, list[Verdict]] | None


def _rubric(sheet: GuessSheet) -> Rubric:
    return Rubric(tuple(map(Mark, (*sheet.models, UNSURE))), _GUIDANCE)


def issue_guesses(store: Store, reader: str, size: int) -> GuessSheet:
    """The reader's sheet, drawn the first time, evenly over models, from what they marked."""
    from blindmark.readers.panes import Presenter

    if sheet := guess_sheets(store).get(reader):
        return sheet
    if open_pilot(store) or not has_handed_in(store, reader):
        raise HeldBack(
            f'Reader "{reader}" has not handed in, and the check would tell them the models.',
            fix="Collect their marks first. `blindmark status` says what is missing.",
        )
    name = f"{reader}\nguess"
    models = _marked_by_model(store, reader, name)
    if len(models) < 2:
        cause = f'reader "{reader}" has not marked the responses of two models'
        raise BadInput(cause, fix="With fewer, there is nothing to guess.")
    in_turn = [each for turn in zip_longest(*models.values()) for each in turn if each]
    drawn = {
        token_for(store.secret, name, each.item, "", each.text, place): each
        for place, each in enumerate(in_turn[: max(size, len(models))])
    }
    presenter, rows = Presenter(store, reader, list(drawn.values())), {}
    for token, each in sorted(drawn.items()):
        row = presenter.row(token, each, store.study.main_part).row
        rows[each.attempt] = replace(row, part=PART, options={})
    add_guess_sheet(store, reader, sorted(models, key=fold), rows)
    return guess_sheets(store)[reader]


def _marked_by_model(store: Store, reader: str, name: str) -> dict[str, list[Markable]]:
    """In the secret's order, which also picks the models if there are more than keys."""
    marked = rows_marked(store, reader)
    models: defaultdict[str, dict[int, Markable]] = defaultdict(dict)
    for _, _, row in Stock(store).shuffled(name):
        for each in row.responses if (row.attempt, row.key) in marked else ():
            models[each.model][each.attempt] = each._replace(other=None)
    distinct = {fold(each): each for each in models if fold(each) not in (UNKNOWN_MODEL, UNSURE)}
    return {each: list(models[each].values()) for each in list(distinct.values())[:_MOST_MODELS]}


def write_guesses(store: Store, sheet: GuessSheet, path: Path) -> None:
    """Write it in the format of the path's ending, with the guesses made so far."""
    page = path.suffix.lower() in ENDINGS
    if path.exists() and not (page and is_page(path)):
        back = collect_guesses(store, path)
        if back is None or back.reader != sheet.reader:
            fix = "Move it, or choose another name with --out."
            raise BadInput("another file is already there", where=path, fix=fix)
        return
    own = {PART: _rubric(sheet)}, sheet.rows, guess_entries(store, sheet.reader)
    write_as(path, Contents(sheet.id, sheet.reader, 1, *own, pictures_of(store)), ASIDE)
    if path.suffix.lower() == ".xlsx":
        store.see(_version(path), sheet.reader)


def collect_guesses(store: Store, path: Path) -> Collected | None:
    """Take in a file's guesses, or give None if it is no blinding check of this study's."""
    if not (sheets := list(guess_sheets(store).values())):
        return None
    if is_sheet(path) or is_marks_file(path):
        returned = (_from_sheet if is_sheet(path) else _from_page)(sheets, path)
    else:
        returned = _from_table(store, sheets, path)
    if returned is None:
        return None
    sheet, entries = returned
    rubric, tokens = _rubric(sheet), {row.token for row in sheet.rows}
    for number, entry in enumerate(entries, 1):
        if fault := entry.fault(rubric) if entry.token in tokens else "its row was never issued":
            raise BadInput(fault, where=f"{path}, entry {number}", fix=_ALTERED)
    with store.writing():
        held = guess_entries(store, sheet.reader)
        settled = settle(held, {}, Copy(entries, list(by_token(entries).values())))
        if settled.entries:
            add_guesses(store, sheet.reader, settled.entries)
        store.see(_version(path), sheet.reader)
    marks = {entry.token: entry.mark for entry in (*held, *settled.entries)}
    done = sum(map(bool, marks.values()))
    return Collected(str(path), sheet.reader, settled.new, 0, done == len(tokens), guesses=done)


def _from_sheet(sheets: list[GuessSheet], path: Path) -> Returned:
    with Sheet(path) as back:
        for sheet in (
            each for each in sheets if (each.id, each.reader) == (back.study, back.reader)
        ):
            try:
                if (list(back.rows()), back.rubrics) == (sheet.rows, {PART: _rubric(sheet)}):
                    return sheet, list(back.entries())
            except (sqlite3.DatabaseError, ValueError, TypeError) as error:
                raise BadInput(f"it is damaged ({error})", where=path, fix=_ALTERED) from None
            raise BadInput("it was altered after it was issued", where=path, fix=_ALTERED)
    return None


def _from_page(sheets: list[GuessSheet], path: Path) -> Returned:
    back = read_marks_file(path)
    found = (each for each in sheets if (each.id, each.reader) == (back.study, back.reader))
    return next(((sheet, back.entries) for sheet in found), None)


def _from_table(store: Store, sheets: list[GuessSheet], path: Path) -> Returned:
    try:
        table, returned = read_lines(path)
    except BadInput:
        return None
    tokens = {token for _, token, _ in returned}
    sheet = next((each for each in sheets if any(row.token in tokens for row in each.rows)), None)
    if sheet is None:
        return None
    rows, rubric = {row.token: row for row in sheet.rows}, _rubric(sheet)
    require(table, rubric.main.name)
    standing = {entry.token: entry for entry in guess_entries(store, sheet.reader)}
    faults, entries = [], []
    for number, token, line in returned:
        try:
            if token not in rows:
                raise ValueError("its id was altered or doubled, or is not from this sheet")
            before = standing.get(token, Verdict(token))
            if (entry := entry_in(line, rows.pop(token), rubric, before)) is not before:
                entries.append(entry)
        except ValueError as fault:
            faults.append(f"{table.unit} {number}: {fault}")
    if faults:
        raise refusal(path, faults, f"guess --reader {sheet.reader}")
    # Cells carry no times, so only this stops an old file from undoing later guesses.
    return sheet, [] if store.has_seen(_version(path)) else entries


def _version(path: Path) -> str:
    return f"guesses {hashlib.sha256(path.read_bytes()).hexdigest()}"
