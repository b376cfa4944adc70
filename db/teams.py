"""Who holds which rows when they are dealt out, and where the pilot rounds stand."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from blindmark.db.events import Event, Kind, history, latest
from blindmark.db.store import Store

# A row to mark: its attempt and its key.
RowId = tuple[int, str]


class PilotRound(NamedTuple):
    """`end` is None while the round is open."""

    number: int
    start: Event
    end: Event | None


def pilot_rounds(store: Store) -> list[PilotRound]:
    ends = {event.data["round"]: event for event in history(store, Kind.PILOT_END)}
    starts = enumerate(history(store, Kind.PILOT), 1)
    return [PilotRound(number, start, ends.get(number)) for number, start in starts]


def open_pilot(store: Store) -> PilotRound | None:
    return next((each for each in pilot_rounds(store) if each.end is None), None)


def finished_pilots(store: Store) -> list[PilotRound]:
    """Those that are ended, or that all have handed in."""
    return [
        each
        for each in pilot_rounds(store)
        if each.end
        or each.start.data["batches"].keys() & store.study.readers
        <= pilot_hand_ins(store, each).keys()
    ]


def main_round_began(store: Store) -> bool:
    """A pilot that was set aside, and so has no batches, came out of the main round."""
    if any(not each.start.data["batches"] for each in pilot_rounds(store)):
        return True
    return any(batch.data["through"] for batch in history(store, Kind.BATCH))


def pilot_hand_ins(store: Store, pilot: PilotRound) -> dict[str, int]:
    """For each reader who handed the round in, the length that `marks` then had."""
    found: dict[str, int] = {}
    for event in history(store, Kind.HAND_IN):
        reader, batch = event.data["reader"], event.data["batch"] or 0
        in_time = pilot.end is None or event.pk < pilot.end.pk
        if in_time and batch >= pilot.start.data["batches"].get(reader, batch + 1):
            found.setdefault(reader, event.data["marks"])
    return found


def rows_due(store: Store) -> set[RowId]:
    return set(store.conn.execute("SELECT pk, key FROM due"))


def rows_given(store: Store, reader: str) -> dict[RowId, int]:
    """The primary key under which each row was issued, though it be withdrawn since."""
    rows = store.conn.execute("SELECT attempt, key, pk FROM issued WHERE reader = ?", (reader,))
    return {(attempt, key): pk for attempt, key, pk in rows}


def rows_marked(store: Store, reader: str) -> set[RowId]:
    query = "SELECT attempt, key FROM blind WHERE reader = ? AND mark IS NOT NULL"
    return set(store.conn.execute(query, (reader,)))


def tokens_swapped(store: Store, reader: str) -> set[str]:
    """The pairs that this reader had with b on the left."""
    query = "SELECT token FROM issued WHERE reader = ? AND swapped"
    return {token for (token,) in store.conn.execute(query, (reader,))}


def deal_basis(store: Store) -> list[Any]:
    """Changes whenever there may be more to deal."""
    study = store.study
    lengths = (store.last_serial(), store.length("items"))
    return [*lengths, sorted(store.left_out), study.readers_per_row, list(study.dealt_readers)]


def is_dealt(store: Store) -> bool:
    """Whether every row has its readers."""
    deal = latest(store, Kind.DEAL)
    if deal and deal.data["basis"] == deal_basis(store):
        return True
    return not lacks_readers(
        store, store.study.dealt_readers, int(store.study.readers_per_row or 0)
    )


def lacks_readers(store: Store, readers: Iterable[str], wanted: int, after: int = 0) -> bool:
    """Whether some row after this serial is held or marked by too few of these readers."""
    query = """
        SELECT 1 FROM due AS row WHERE serial > ?1 AND ?2 > (
            SELECT count(*) FROM json_each(?3) AS who
            WHERE EXISTS (SELECT 1 FROM issued WHERE reader = who.value AND attempt = row.pk
                          AND key = row.key AND pk NOT IN withdrawn)
            OR EXISTS (SELECT 1 FROM blind WHERE reader = who.value AND attempt = row.pk
                       AND key = row.key AND mark IS NOT NULL))
        ORDER BY pk DESC LIMIT 1
    """
    return bool(store.one(query, after, wanted, json.dumps(list(readers))))


def needs_dealing(store: Store) -> bool:
    """Whether rows or readers have come since the last deal."""
    deal = latest(store, Kind.DEAL)
    if not (deal and store.study.dealt_readers):
        return False
    known = {*deal.data["readers"], *deal.data["left"]}
    return not (known.issuperset(store.study.dealt_readers) and is_dealt(store))
