"""What an import asks of the store. It compares marks, and shows none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from blindmark.db.events import Kind, history
from blindmark.db.marks import MarkRecord
from blindmark.db.pairs import PairRow, row_of
from blindmark.db.store import Store
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.codec import SAID, amended, said_by, verdict_saying

Novelty = Literal["new", "changed", "known", "outdated"]
Group = tuple[str, str, str]  # item, model, condition
_IN_GROUP = "item = ? AND model = ? AND condition = ?"


class KnownTry(NamedTuple):
    """As much of an attempt as tells whether a row of a file is the same one."""

    pk: int
    id: str
    number: int
    item: str
    model: str
    condition: str
    repetition: int
    status: str
    text: str | None
    options: str | None


@contextmanager
def all_or_nothing(store: Store, *, dry_run: bool) -> Iterator[None]:
    """One transaction. A dry run does the same work, and then takes it back."""
    with store.in_bulk(), store.writing():
        if dry_run:
            store.conn.execute("SAVEPOINT import")
        yield
        if dry_run:
            store.conn.execute("ROLLBACK TO import")


def tries_with_id(store: Store, id: str) -> list[KnownTry]:
    return _tries(store, "id = ? ORDER BY number", id)


def tries_at(store: Store, group: Group, repetition: int) -> list[KnownTry]:
    return _tries(store, f"{_IN_GROUP} AND repetition = ? ORDER BY number", *group, repetition)


def tries_backwards(store: Store, group: Group, through: int) -> list[KnownTry]:
    order = "ORDER BY repetition DESC, number DESC"
    return _tries(store, f"{_IN_GROUP} AND pk <= ? {order}", *group, through)


def _tries(store: Store, where: str, *values: object) -> list[KnownTry]:
    query = f"SELECT {', '.join(KnownTry._fields)} FROM attempts WHERE {where}"
    return list(map(KnownTry._make, store.conn.execute(query, values)))


def highest_repetition(store: Store, group: Group) -> int | None:
    found: int | None = store.one(f"SELECT max(repetition) FROM attempts WHERE {_IN_GROUP}", *group)
    return found


def text_of(store: Store, attempt: int) -> str:
    return store.one("SELECT text FROM attempts WHERE pk = ?", attempt) or ""


def model_of(store: Store, attempt: int) -> str:
    return str(store.one("SELECT model FROM attempts WHERE pk = ?", attempt))


def described_asks(store: Store, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    """Each ask's pk, item, condition, whether it is open, and then `columns`.

    Without ids, a row can only be about something that a reader would have been shown.
    """
    is_open = f"(text IS NOT NULL OR {store.is_scored}) AND options IS NULL"
    source = "asks" if "id" in columns else f"asks WHERE {is_open}"
    wanted = ("coalesce(text, '')" if name == "text" else name for name in columns)
    return store.conn.execute(
        f"SELECT pk, item, condition, {is_open}, {', '.join(wanted)} FROM {source} ORDER BY pk"
    )


def compared(
    store: Store, verdict: MarkRecord, through: int, rubric: Rubric | None = None
) -> tuple[Novelty, MarkRecord]:
    """How a verdict stands to those that its reader gave that row, up to a primary key.

    It comes back with the answers that were last given to what it leaves out of the `rubric`.
    """
    query = (
        f"SELECT note, flagged, late, {', '.join(SAID)} FROM marks"
        " WHERE reader = ? AND attempt = ? AND key = ? AND pk <= ? ORDER BY pk"
    )
    whose = verdict.reader, verdict.attempt, verdict.key, through
    stored = store.conn.execute(query, whose) if through else ()
    rows = [(verdict_saying(*said), note, flag, late) for note, flag, late, *said in stored]
    if not rows:
        return "new", verdict
    new, (last, note, flagged, _) = verdict.verdict, rows[-1]
    given = said_by(new, after=last)
    extended = set()
    for each in rubric.criteria if rubric else ():
        if each.name in given and each.name in last.answers:
            both = last.answers[each.name], given[each.name]
            given = {**given, each.name: each.updated(*both)}
            if given[each.name] == each.updated(*both[::-1]):
                extended.add(each.name)
    held = [(said_by(each), n, flag, late) for each, n, flag, late in rows if late >= verdict.late]
    same = [
        given.items() <= said.items() and verdict.note in (None, n) and flag >= verdict.flagged
        for said, n, flag, _ in held
    ]
    if whole := amended(last, given, rubric, new.mark):
        verdict = replace(
            verdict.saying(whole),
            note=verdict.note or note,
            flagged=verdict.flagged or bool(flagged),
        )
    if any(same):
        blind = [each for each, row in zip(same, held, strict=True) if not row[3]]
        return "outdated" if any(blind) and not blind[-1] else "known", verdict
    before = held[-1][0] if held and not verdict.late else {}
    differs = any(
        before.get(name) not in (None, value)
        for name, value in given.items()
        if name not in extended
    )
    return "changed" if differs else "new", verdict


def pair_row(store: Store, one: int, other: int) -> PairRow | None:
    """The pair of these two attempts, in either order, if there is one."""
    query = "SELECT a, b FROM pairs WHERE max(a, b) = ? AND min(a, b) = ?"
    found = store.conn.execute(query, (max(one, other), min(one, other))).fetchone()
    return row_of(store, *found) if found else None


def rows_to_mark(store: Store) -> list[int]:
    return [pk for (pk,) in store.conn.execute("SELECT pk FROM markable")]


def unmarked_by(store: Store, reader: str) -> int:
    marked = "SELECT attempt, key FROM standing WHERE reader = ? AND mark IS NOT NULL"
    rows = f"SELECT pk, key FROM markable EXCEPT {marked}"
    return int(store.one(f"SELECT count(*) FROM ({rows})", reader))


def is_random_sample(store: Store, reader: str) -> bool:
    """Whether a reader has imported marks, all from files that were declared random samples."""
    imports = history(store, Kind.IMPORT)
    declared = {e.data["digest"] for e in imports if reader in e.data.get("random_sample", ())}
    # An import hands its readers in, and is then logged itself.
    files = {
        next((e.data["digest"] for e in imports if e.pk > hand_in.pk), None)
        for hand_in in history(store, Kind.HAND_IN, reader=reader, batch=None)
    }
    return bool(files) and files <= declared


def has_work(store: Store, reader: str) -> bool:
    query = "SELECT 1 FROM marks WHERE reader = ?1 UNION SELECT 1 FROM issued WHERE reader = ?1"
    return bool(store.one(query, reader))
