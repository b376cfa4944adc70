"""Rounds. Responses that arrive after a look begin a new one, which is blind until it is read."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

from blindmark.db.events import Event, Kind, history, log
from blindmark.db.store import Store

_GROWING = ("attempts", "marks", "kept", "pairs", "issued")
# These bear on every round, whenever they happened.
_CHANGES = (Kind.CHANGE, Kind.SEAL, Kind.AMENDMENT, Kind.RETIREMENT)
_LASTING = (*_CHANGES, Kind.LOOK, Kind.COMMENT)


@dataclass(frozen=True)
class Round:
    """A round of a study. `before` has the length of each table when its `event` began it.

    Its rows are those after `serial`. The first round has no event, and nothing before it.
    """

    number: int
    event: int
    serial: int
    before: dict[str, int]


def rounds_of(store: Store) -> list[Round]:
    later = (
        Round(each.data["round"], each.pk, each.data["serial"], each.data["before"])
        for each in history(store, Kind.ROUND)
    )
    return [Round(1, 0, 0, dict.fromkeys(_GROWING, 0)), *later]


def round_of(rounds: list[Round], table: str, pk: int) -> int:
    """The round in which an attempt or a mark came."""
    return bisect_left(rounds, pk, key=lambda each: each.before[table])


def round_seen(look: Event) -> int:
    """The last round that a look showed."""
    return int(look.data.get("round", 1))


def is_looked_at(store: Store, number: int) -> bool:
    return any(round_seen(look) >= number for look in history(store, Kind.LOOK))


def arriving_round(store: Store) -> int:
    """The round that a response would be in, if it came now."""
    number = rounds_of(store)[-1].number
    return number + 1 if is_looked_at(store, number) and store.length("attempts") else number


def note_arrival(store: Store) -> None:
    """Begin a round, if the last has been looked at. Call it before responses are added."""
    if (number := arriving_round(store)) > rounds_of(store)[-1].number:
        before = {table: store.length(table) for table in _GROWING}
        log(store, Kind.ROUND, round=number, serial=store.last_serial(), before=before)


def attempts_by_round(store: Store) -> dict[int, tuple[int, int]]:
    """Each round's attempts come after the first of these, and up to the second."""
    starts = [each.before["attempts"] for each in rounds_of(store)]
    return dict(enumerate(pairwise([*starts, store.length("attempts")]), 1))


def models_by_round(store: Store) -> dict[int, dict[str, int]]:
    """How many responses each model gave in each round."""
    query = "SELECT model, count(*) FROM responses WHERE pk > ? AND pk <= ? GROUP BY 1"
    return {n: dict(store.conn.execute(query, at)) for n, at in attempts_by_round(store).items()}


def unread_round(store: Store) -> int | None:
    """The round that this store stops short of, since it was still being read."""
    last = rounds_of(store)[-1]
    return (
        last.number if last.event and last.before["attempts"] == store.length("attempts") else None
    )


def still_read(round: int) -> str:
    return f"Round {round} is still being read, and is in no figure here."


def stop_before(store: Store, round: Round | None) -> None:
    """Have this connection read the study as it stood when a round began, or whole again.

    The views hide the tables of the same names, so no query can reach the round's rows.
    """
    for name in (*_GROWING, "asks", "events"):
        store.conn.execute(f"DROP VIEW IF EXISTS temp.{name}")
    if round:
        for table in _GROWING:
            _hide(store, table, f"pk <= {round.before[table]:d}")
        kinds = ", ".join(f"'{kind}'" for kind in _LASTING)
        _hide(store, "events", f"pk <= {round.event:d} OR kind IN ({kinds})")
        store.conn.execute("""
            CREATE TEMP VIEW asks AS SELECT * FROM attempts AS this WHERE NOT EXISTS (
                SELECT 1 FROM attempts WHERE id = this.id AND number > this.number)
        """)
    store.load_reuse()


def cut_record(store: Store, round: Round) -> bool:
    """After `stop_before`, end each hash chain there, unless the study has been changed since."""
    if any(each.pk > round.event for kind in _CHANGES for each in history(store, kind)):
        return False
    store.conn.execute("DROP VIEW temp.events")
    _hide(store, "events", f"pk <= {round.event:d}")
    ends = (
        f"SELECT '{name}' AS name, pk AS rows, link FROM {name} WHERE pk = {store.length(name)}"
        for (name,) in store.conn.execute("SELECT name FROM heads").fetchall()
    )
    store.conn.execute(f"CREATE TEMP VIEW heads AS {' UNION ALL '.join(ends)}")
    return True


def _hide(store: Store, table: str, unless: str) -> None:
    store.conn.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE {unless}")
