"""The key that unblinds: the rows that each reader was given, and what they entered on them."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from blindmark.db.events import Kind, history
from blindmark.db.store import Store
from blindmark.files.sqlite import insert
from blindmark.sheets.codec import VERDICT, Key, verdict_from
from blindmark.sheets.rows import Verdict

_KEY = Key("issued.key")
# How many marks there were when the last round began in which the reader has been given rows.
_EARLIER = """(SELECT max(json_extract(data, '$.before.marks')) FROM events WHERE kind = 'round'
    AND json_extract(data, '$.before.issued') < (SELECT max(pk) FROM issued WHERE reader = ?1))"""
# A reader's rows in order. Those that are withdrawn or no longer due have left the sheet, and so
# have those that were marked in an earlier round, which would give a repeat its answer.
_LIVE = f"""
    FROM issued CROSS JOIN due AS row ON row.pk = issued.attempt
        AND (row.key = issued.key OR {_KEY.is_repeat} AND {_KEY.row} = {Key("row.key").row})
    WHERE reader = ?1 AND issued.pk NOT IN withdrawn AND ({_EARLIER} IS NULL OR NOT EXISTS (
        SELECT 1 FROM blind WHERE reader = ?1 AND attempt = issued.attempt AND key = issued.key
            AND mark IS NOT NULL AND pk <= {_EARLIER}))
    ORDER BY issued.pk
"""
_OF_A_BATCH = """
    FROM issued CROSS JOIN attempts AS row ON row.pk = issued.attempt
    WHERE reader = ? AND batch = ? ORDER BY issued.pk
"""


class Markable(NamedTuple):
    """`asked` is the version of the item that was put, and `keyed` the one marked against.

    A pair is its later response, with the earlier as `other`. `a` is the attempt named first.
    """

    attempt: int
    item: str
    key: str
    asked: int
    keyed: int
    model: str
    condition: str
    text: str
    a: int | None = None
    other: "Markable | None" = None

    @property
    def responses(self) -> tuple["Markable", ...]:
        return (self.other, self) if self.other else (self,)


class Issue(NamedTuple):
    """A row as it is given to a reader. `response` is None where they see the original."""

    reader: str
    batch: int
    token: str
    attempt: int
    version: int
    key: str
    copy: int
    part: str
    masked: bool
    digest: str
    question: str
    response: str | None
    more: str | None = None
    swapped: bool | None = None


class IssuedRow(NamedTuple):
    attempt: int
    item: str
    key: str
    part: str
    digest: str
    batch: int


def markable_rows(store: Store) -> Iterator[Markable]:
    columns = "pk, item, key, version, key_version, model, condition, text"

    @cache
    def response(pk: int) -> Markable:
        query = f"SELECT {columns} FROM open_responses WHERE pk = ?"
        return Markable(*store.conn.execute(query, (pk,)).fetchone())

    rows = store.conn.execute(f"SELECT other, {columns}, a FROM markable ORDER BY serial")
    return (Markable._make((*row, other and response(other))) for other, *row in rows)


def some_responses(store: Store, most: int) -> list[tuple[int, str, str, str]]:
    """The attempt, item, model and condition of the first few of each model and condition."""
    place = "row_number() OVER (PARTITION BY model, condition ORDER BY item, pk) AS place"
    columns = "pk, item, model, condition"
    query = (
        f"SELECT {columns} FROM (SELECT {columns}, {place} FROM open_responses) WHERE place <= ?"
    )
    return store.conn.execute(query, (most,)).fetchall()


def issued_panes(store: Store, token: str) -> str | None:
    more: str | None = store.one("SELECT more FROM issued WHERE token = ?", token)
    return more


def shown_labels(store: Store, reader: str) -> dict[str, str]:
    """The label of each shown pane on the reader's rows, with its column's name."""
    rows = store.conn.execute(
        "SELECT DISTINCT json_extract(value, '$.label'), json_extract(value, '$.side')"
        " FROM issued, json_each(more)"
        " WHERE reader = ? AND json_extract(value, '$.kind') = 'shown'",
        (reader,),
    )
    return {label: label.removesuffix(f" ({side})") for label, side in rows}


def items_shown_otherwise(store: Store, reader: str) -> int:
    """How many items' own columns have changed since the reader's rows were issued."""
    query = """
        SELECT count(DISTINCT id) FROM items AS old JOIN current_items AS new USING (id, key)
        WHERE json_extract(old.body, '$.columns') IS NOT json_extract(new.body, '$.columns')
            AND old.pk IN (SELECT version FROM issued WHERE reader = ?)
    """
    return int(store.one(query, reader))


def count_markable(store: Store, after: int = 0) -> int:
    """How many rows there are to mark, among those that follow this serial."""
    return int(store.one("SELECT count(*) FROM due WHERE serial > ?", after))


def has_markable(store: Store, after: int = 0) -> bool:
    """Whether there are any, which is told without counting them."""
    return bool(store.one("SELECT 1 FROM due WHERE serial > ? LIMIT 1", after))


def held_rows(store: Store, reader: str) -> set[tuple[int, str]]:
    """The attempt and key of each row that the reader was given, or has a mark on."""
    query = (
        "SELECT attempt, key FROM issued WHERE reader = ?1"
        " UNION SELECT attempt, key FROM carried WHERE reader = ?1 AND mark IS NOT NULL"
    )
    return set(store.conn.execute(query, (reader,)))


def add_issues(store: Store, issues: Iterable[Issue]) -> None:
    insert(store.conn, "issued", Issue._fields, issues)


def unsent_batches(store: Store, reader: str) -> list[dict[str, Any]]:
    """Those since the reader's sheet was last written. Older releases wrote each one at once."""
    batches = history(store, Kind.BATCH, reader=reader)[int(store.seen(f"sent {reader}") or 0) :]
    return [each.data for each in batches if "drawn" in each.data]


def count_masked(store: Store, reader: str, after: int) -> int:
    query = "SELECT count(*) FROM issued WHERE reader = ? AND batch > ? AND masked"
    return int(store.one(query, reader, after))


def live_tokens(store: Store, reader: str) -> list[str]:
    return [token for (token,) in store.conn.execute(f"SELECT token {_LIVE}", (reader,))]


def live_rows(store: Store, reader: str, batch: int = 0) -> Iterable[Any]:
    """The token, part, question, item version, response and further panes of each row."""
    shown = "token, part, question, issued.version, coalesce(issued.response, row.text, ''), more"
    if batch:
        return store.conn.execute(f"SELECT {shown} {_OF_A_BATCH}", (reader, batch))
    return store.conn.execute(f"SELECT {shown} {_LIVE}", (reader,))


def issued_parts(store: Store, reader: str) -> list[str]:
    rows = store.conn.execute(f"SELECT DISTINCT part {_LIVE}", (reader,))
    return [part for (part,) in rows]


def key_for(store: Store, reader: str) -> dict[str, IssuedRow]:
    """What is behind each token that this reader was ever given."""
    rows = store.conn.execute(
        "SELECT token, attempt, items.id, issued.key, part, digest, batch"
        " FROM issued JOIN items ON items.pk = issued.version WHERE reader = ? ORDER BY issued.pk",
        (reader,),
    )
    return {token: IssuedRow(*rest) for token, *rest in rows}


def reader_of(store: Store, token: str) -> str | None:
    reader: str | None = store.one("SELECT reader FROM issued WHERE token = ?", token)
    return reader


def own_entries(store: Store, reader: str, through: int | None = None) -> Iterator[Verdict]:
    """What the reader has entered on any copy of their sheet, so that a new copy carries on.

    Its offsets are of the text that they were shown, so it is read from `marks` and no view.
    """
    rows = store.conn.execute(
        f"""
        SELECT {", ".join(VERDICT)}
        FROM marks JOIN issued USING (reader, attempt, key)
        WHERE reader = ? AND entry IS NOT NULL AND marks.pk <= ?
            {"AND EXISTS (SELECT 1 FROM heeded WHERE pk = marks.pk)" if through is None else ""}
        ORDER BY marks.pk
        """,
        (reader, store.length("marks") if through is None else through),
    )
    return map(verdict_from, rows)


def entry_ids(store: Store, reader: str) -> set[str]:
    query = "SELECT entry FROM heeded WHERE reader = ? AND entry IS NOT NULL"
    return {entry for (entry,) in store.conn.execute(query, (reader,))}


def last_entry(store: Store, reader: str) -> tuple[int, str | None]:
    """How many verdicts the reader has given, and the id of the entry behind the last."""
    query = "SELECT count(*), max(pk) FROM heeded WHERE reader = ?"
    held, last = store.conn.execute(query, (reader,)).fetchone()
    return held, store.one("SELECT entry FROM marks WHERE pk = ?", last)
