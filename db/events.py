"""The log of everything that happened to a study, other than attempts and marks."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from blindmark import __version__
from blindmark.db import chain
from blindmark.db.store import Store
from blindmark.text import now, storable


class Kind(StrEnum):
    """Each kind of event, with the main keys of its data."""

    START = "start"  # version; a study that was begun before 0.3 has none
    IMPORT = "import"  # what, file, digest, rows
    BATCH = "batch"  # reader, batch, rows (added), length, order, through, sample, rubrics
    HAND_IN = "hand_in"  # reader, through, batch (null when imported), marks
    LOOK = "look"  # early, marks, round (the last that it showed, once there are several)
    ROUND = "round"  # round, serial, before (the length of each table)
    REUSE = "reuse"  # reader, round, rows (attempt, key, the mark's primary key, turned)
    RUN = "run"
    CENSUS = "census"
    SEAL = "seal"  # fingerprint, responses, marks, unblinded
    AMENDMENT = "amendment"  # reason, changes, fingerprint, responses, marks, unblinded
    RETIREMENT = "retirement"  # item
    QUALIFICATION = "qualification"  # reader, passed, basis, kinds
    CONFLICT = "conflict"  # reader, rows (marked differently), preferred, rivals
    CHANGE = "change"  # changes, dropped, unblinded
    WORDING = "wording"  # after (a mark's primary key), rubrics
    DEAL = "deal"  # readers, left, withdrawn (primary keys in `issued`), without, joined, moved
    PILOT = "pilot"  # rows, batches (by reader), rubrics
    PILOT_END = "pilot_end"  # round, marks
    GUESS_SHEET = "guess_sheet"  # reader, models, attempts (by token); the rows are private
    GUESSES = "guesses"  # reader, guesses (by token), unblinded; the entries are private
    VERSION = "version"  # reader, version, digest, model, prompt, after (a mark's primary key)
    COMMENT = "comment"  # id; the text is private


@dataclass(frozen=True)
class Event:
    """`data` is always exported. What may quote a sealed question goes in `private`."""

    pk: int
    at: str
    data: dict[str, Any]
    private: str | None


def event_salt(store: Store, pk: int) -> str:
    return store.salt(f"\nevent {pk}")


def log(store: Store, kind: Kind, *, private: str | None = None, **data: Any) -> None:
    with store.writing():
        salt = event_salt(store, store.length("main.events") + 1)
        chain.append(store, "events", [(salt, (now(), kind.value, json.dumps(data), private))])


def history(store: Store, kind: Kind, **matching: Any) -> list[Event]:
    """Events of one kind whose data has the given values, oldest first."""
    rows = store.conn.execute(
        "SELECT pk, at, data, private FROM events WHERE kind = ?1"
        " AND (?2 IS NULL OR json_extract(data, '$.reader') = ?2) ORDER BY pk",
        (kind.value, matching.get("reader")),
    )
    events = (Event(pk, at, json.loads(data), private) for pk, at, data, private in rows)
    return [e for e in events if all(e.data.get(key) == value for key, value in matching.items())]


def latest(store: Store, kind: Kind, **matching: Any) -> Event | None:
    events = history(store, kind, **matching)
    return events[-1] if events else None


class Comment(NamedTuple):
    """The researcher's, on a response. It is an event, so it cannot touch a mark."""

    at: str
    text: str


def add_comment(store: Store, id: str, text: str) -> None:
    log(store, Kind.COMMENT, id=id, private=storable(text))


def comments_of(store: Store) -> dict[str, list[Comment]]:
    """By the id of the response, oldest first."""
    comments: dict[str, list[Comment]] = {}
    for event in history(store, Kind.COMMENT):
        comments.setdefault(event.data["id"], []).append(Comment(event.at, event.private or ""))
    return comments


def note_start(store: Store) -> None:
    if not (store.length("events") or store.is_earlier):
        with store.writing():
            if not store.length("events"):
                log(store, Kind.START, version=__version__)
