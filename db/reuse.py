"""Marks that stand for a later round's rows too."""

from bisect import bisect_left
from typing import NamedTuple

from blindmark.db.changes import rubrics_in
from blindmark.db.events import Kind, history
from blindmark.db.rounds import Round
from blindmark.db.store import Store
from blindmark.db.teams import RowId


class FirstMark(NamedTuple):
    """A mark, with its row's token and digest if it was given on a sheet."""

    pk: int
    token: str | None
    digest: str | None


def first_marks(store: Store, reader: str, round: Round) -> dict[RowId, FirstMark]:
    """A reader's own marks from before a round, that were given under today's rubric.

    Only those that had been looked at, which can no longer change. None is a pilot's.
    """
    looks = (each.data["marks"] for each in history(store, Kind.LOOK) if each.pk < round.event)
    events, study = history(store, Kind.WORDING), store.study
    starts, wordings = [e.data["after"] for e in events], [rubrics_in(e.data) for e in events]
    rows = store.conn.execute(
        """
        SELECT condition, due.pk, due.key, blind.pk, token, digest FROM blind
        CROSS JOIN due ON (due.pk, due.key) = (blind.attempt, blind.key)
        LEFT JOIN issued ON entry IS NOT NULL
            AND (issued.reader, issued.attempt, issued.key) = (blind.reader, due.pk, due.key)
        WHERE blind.reader = ? AND blind.pk <= ? AND mark IS NOT NULL AND NOT reused
        """,
        (reader, max(looks, default=0)),
    )

    def is_as_today(pk: int, part: str) -> bool:
        return wordings[max(bisect_left(starts, pk) - 1, 0)].get(part) == study.rubric_of(part)

    return {
        (attempt, key): FirstMark(pk, *issued)
        for condition, attempt, key, pk, *issued in rows
        if is_as_today(pk, study.part_of(condition))
    }


def rows_met(store: Store, reader: str) -> set[RowId]:
    """Those that the reader was given, or has a verdict of their own on."""
    query = (
        "SELECT attempt, key FROM issued WHERE reader = ?1"
        " UNION SELECT attempt, key FROM heeded WHERE reader = ?1"
    )
    return set(store.conn.execute(query, (reader,)))


def marks_given(store: Store, reader: str) -> dict[int, tuple[int, int, bool]]:
    """By serial, each row that a reader has marked: its attempt, the mark, and if it is reused."""
    query = """
        SELECT serial, attempt, blind.pk, reused FROM blind
        CROSS JOIN due ON (due.pk, due.key) = (attempt, blind.key)
        WHERE reader = ? AND mark IS NOT NULL
    """
    return {row[0]: row[1:] for row in store.conn.execute(query, (reader,))}


def unchanged_rows(store: Store, round: Round) -> set[int]:
    """The responses since a round began that repeat an earlier one to their item."""
    query = """
        SELECT pk FROM open_responses AS row WHERE pk > ?1 AND EXISTS (
            SELECT 1 FROM responses WHERE item = row.item AND pk <= ?1 AND text = row.text)
    """
    return {pk for (pk,) in store.conn.execute(query, (round.before["attempts"],))}
