"""Readers' guesses at which model wrote a response. They are events, so none can be a mark."""

import hashlib
import json
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from blindmark.db.blindfold import Unblinded, is_unblinded
from blindmark.db.events import Kind, history, log
from blindmark.db.store import Store
from blindmark.sheets.codec import StoredRow, StoredVerdict
from blindmark.sheets.rows import Row, Verdict

UNSURE = "don't know"


@dataclass(frozen=True)
class GuessSheet:
    """`id` stands on the sheet where a study's does. `models` are those that it offers."""

    id: str
    reader: str
    models: list[str]
    rows: list[Row]


class Guess(NamedTuple):
    """`model` wrote the response. `guess` is None where the reader could not tell."""

    item: str
    model: str
    guess: str | None


@dataclass(frozen=True)
class Guesses:
    """One reader's, on the `rows` that they were given. `late` ones came after unblinding."""

    models: list[str]
    rows: int
    made: list[Guess]
    late: int


def guess_sheets(store: Store) -> dict[str, GuessSheet]:
    """By reader. Each has one at most."""
    id = hashlib.sha256(f"guesses {store.id}".encode()).hexdigest()[: len(store.id)]
    sheets = {}
    for event in history(store, Kind.GUESS_SHEET):
        rows = [each.row for each in msgspec.json.decode(event.private or "", type=list[StoredRow])]
        reader, models = event.data["reader"], event.data["models"]
        sheets[reader] = GuessSheet(id, reader, models, rows)
    return sheets


def add_guess_sheet(store: Store, reader: str, models: list[str], rows: dict[int, Row]) -> None:
    """`rows` are by attempt, in the sheet's order."""
    attempts = {row.token: attempt for attempt, row in rows.items()}
    shown = msgspec.json.encode([*map(StoredRow.of, rows.values())]).decode()
    log(store, Kind.GUESS_SHEET, private=shown, reader=reader, models=models, attempts=attempts)


def guess_entries(store: Store, reader: str) -> list[Verdict]:
    """Every entry collected. A row's last one stands."""
    events = history(store, Kind.GUESSES, reader=reader)
    stored = (msgspec.json.decode(each.private or "", type=list[StoredVerdict]) for each in events)
    return [each.verdict for some in stored for each in some]


def add_guesses(store: Store, reader: str, entries: list[Verdict]) -> None:
    """The entries are private, since a note may quote a sealed question."""
    log(
        store,
        Kind.GUESSES,
        private=msgspec.json.encode([*map(StoredVerdict.of, entries)]).decode(),
        reader=reader,
        guesses={entry.token: entry.mark for entry in entries},
        unblinded=is_unblinded(store),
    )


def guesses_of(seen: Unblinded) -> dict[str, Guesses]:
    """For each reader who has made any."""
    store, found = seen.store, {}
    for sheet in history(store, Kind.GUESS_SHEET):
        reader, attempts = sheet.data["reader"], sheet.data["attempts"]
        marks: dict[str, str | None] = {}
        late: dict[str, bool] = {}
        for event in history(store, Kind.GUESSES, reader=reader):
            marks |= event.data["guesses"]
            late |= dict.fromkeys(event.data["guesses"], event.data["unblinded"])
        guessed = {token: attempts[token] for token, mark in marks.items() if mark}
        query = "SELECT key, item, model FROM json_each(?) JOIN attempts ON pk = value ORDER BY pk"
        made = [
            Guess(item, model, None if marks[token] == UNSURE else marks[token])
            for token, item, model in store.conn.execute(query, (json.dumps(guessed),))
        ]
        if made:
            after = sum(late[token] for token in guessed)
            found[reader] = Guesses(sheet.data["models"], len(attempts), made, after)
    return found
