"""What may be set beside a judge or a metric without a look, and each version's marks on it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from blindmark.db.events import Kind, history
from blindmark.db.rounds import round_seen, rounds_of
from blindmark.db.store import Store
from blindmark.db.teams import finished_pilots
from blindmark.db.views import viewing
from blindmark.sheets.codec import SAID, Key


class Tried(NamedTuple):
    """A version that marked something, with a `model` that did. `on_main` is off the pilots."""

    version: int
    model: str
    on_main: bool


def versions_tried(store: Store) -> dict[str, list[Tried]]:
    """By judge, in order of version."""
    rows = store.conn.execute(f"""
        SELECT reader, coalesce((SELECT version FROM taken_up
                WHERE reader = marks.reader AND after < marks.pk ORDER BY pk DESC), 1),
            min(judge), max({Key().name("attempt")} NOT IN (SELECT name FROM piloted))
        FROM marks NOT INDEXED WHERE judge IS NOT NULL AND mark IS NOT NULL GROUP BY 1, 2 ORDER BY 2
    """).fetchall()
    found = {
        reader: [Tried(number, model, bool(on)) for who, number, model, on in rows if who == reader]
        for reader in store.study.readers
    }
    return {reader: tried for reader, tried in found.items() if tried}


def open_marks(store: Store) -> list[tuple[int, str, int | None]]:
    """The serial, reader and primary key of each mark by hand that has been looked at.

    Those of finished pilots come too, with no key. One that was reused comes once.
    """
    finished = [name for each in finished_pilots(store) for name in each.start.data["rows"]]
    looks = history(store, Kind.LOOK)
    seen = max((look.data["marks"] for look in looks), default=0)
    unseen = rounds_of(store)[max(map(round_seen, looks), default=1) :]
    last = unseen[0].before["attempts"] if unseen else store.length("attempts")
    name = Key().name("attempt")
    query = f"""
        SELECT subject, reader, iif({name} IN (SELECT name FROM piloted), NULL, pk) AS own
        FROM standing WHERE judge IS NULL AND mark IS NOT NULL AND NOT reused
            AND (own <= ? AND attempt <= ? OR {name} IN (SELECT value FROM json_each(?)))
    """
    return store.conn.execute(query, (seen, last, json.dumps(finished))).fetchall()


def reasons_of(store: Store, reader: str) -> dict[int, str]:
    """By the row's serial."""
    query = "SELECT subject, note FROM standing WHERE reader = ? AND note IS NOT NULL"
    return dict(store.conn.execute(query, (reader,)))


@contextmanager
def with_pilots(store: Store, versions: Mapping[str, int]) -> Iterator[None]:
    """Within the block, the pilots' rows are in the results, and these versions' marks stand."""
    last = store.length("events") + store.length("marks") + 1
    taken_up = "".join(
        f" UNION ALL SELECT {last}, {store.one('SELECT quote(?)', reader)}, {last}, {number:d}"
        for reader, number in versions.items()
    )
    with (
        viewing(store, "piloted", lambda usual: f"{usual} LIMIT 0"),
        viewing(store, "taken_up", lambda usual: usual + taken_up),
        _in_pilots(store),
    ):
        yield


@contextmanager
def reading_pilots(store: Store) -> Iterator[None]:
    """Within the block, the rows that are due are those of every pilot."""
    piloted = f"SELECT * FROM markable WHERE {Key().name('pk')} IN (SELECT name FROM piloted)"
    with viewing(store, "due", lambda _: piloted), _in_pilots(store):
        yield


@contextmanager
def _in_pilots(store: Store) -> Iterator[None]:
    store.in_pilots = True
    try:
        yield
    finally:
        store.in_pilots = False


class ByHand(NamedTuple):
    """A person's mark. `said` has the codec's columns."""

    turned: bool | None
    said: tuple[str | None, ...]


def marks_by_hand(store: Store, names: list[str], through: int) -> dict[tuple[str, str], ByHand]:
    """By row and reader, as they stood at a mark's primary key."""
    rows = store.conn.execute(
        f"""
        SELECT {Key().name("attempt")} AS name, reader, turned, {", ".join(SAID)} FROM unshuffled
        WHERE judge IS NULL AND pk <= ? AND name IN (SELECT value FROM json_each(?)) ORDER BY pk
        """,
        (through, json.dumps(names)),
    )
    last = {row[:2]: ByHand(row[2], row[3:]) for row in rows}
    return {key: each for key, each in last.items() if each.said[0] is not None}
