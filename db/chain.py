"""Appending to the hash-chained tables. Nothing else writes to them.

A row's link is the SHA-256 of the previous link and the compact JSON of
`[pk, *public values, private digest]`, with any float written as the text of its repr. The private
digest is the SHA-256 of a salt and the compact JSON of the private values, or null if all of those
are null. So an export can withhold a sealed question's text and still be checked.
"""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice, repeat
from typing import Any

from msgspec.json import encode

from blindmark.db.store import Store
from blindmark.files.sqlite import insert

# table: (public columns, private columns)
COLUMNS = {
    "items": ("id at origin key unscored", "body"),
    "attempts": (
        "id number item version model maker condition repetition origin at status http_status"
        " finish_reason served_model provider tokens_in tokens_out cost seconds"
        " app plan web_search",
        "options text reasoning detail request headers reply",
    ),
    "marks": (
        "attempt reader key mark flagged late judge entry at seconds",
        "note slips detail answers",
    ),
    "pairs": ("a b origin", ""),
    "kept": ("attempt name", "value"),
    "events": ("at kind data", "private"),
}
# Values must be hashed as SQLite will hand them back.
_FLOATS = ("cost", "seconds")
_FLAGS = ("unscored", "web_search", "flagged", "late")
_AS_STORED = {None: None, False: 0, True: 1}
_BATCH = 1000


def private_digest(salt: str, values: Sequence[Any], table: str = "") -> str | None:
    if values.count(None) == len(values):
        return None
    if table == "marks" and values[-1] is None:  # a mark with no `answers` keeps its old link
        values = values[:-1]
    return sha256(salt.encode() + encode(values)).hexdigest()


def append(store: Store, table: str, rows: Iterable[tuple[str, Sequence[Any]]]) -> range:
    """Append (salt, values in the order of COLUMNS) pairs, and return their primary keys."""
    rows = iter(rows)
    with store.writing():
        head = store.conn.execute("SELECT rows, link FROM heads WHERE name = ?", (table,))
        before, link = head.fetchone() or (0, "")
        last = before
        while batch := list(islice(rows, _BATCH)):
            columns = _linked(table, batch, last + 1, link)
            values = zip(*columns.values(), strict=True)
            insert(store.conn, f"main.{table}", list(columns), values)
            last, link = columns["pk"][-1], columns["link"][-1]
        if last > before:
            store.conn.execute("REPLACE INTO heads VALUES (?, ?, ?)", (table, last, link))
    return range(before + 1, last + 1)


def _linked(
    table: str, batch: list[tuple[str, Sequence[Any]]], pk: int, link: str
) -> dict[str, Sequence[Any]]:
    """The columns to insert. Those that are all null are left out: binding None is slow."""
    public, private = (names.split() for names in COLUMNS[table])
    salts, rows = zip(*batch, strict=True)
    given = dict(zip(public + private, zip(*rows, strict=True), strict=True))
    columns: dict[str, Sequence[Any]] = {
        name: values for name, values in given.items() if values.count(None) < len(values)
    }
    for name in columns.keys() & _FLAGS:
        columns[name] = given[name] = tuple(map(_AS_STORED.__getitem__, given[name]))
    for name in columns.keys() & _FLOATS:
        given[name] = tuple(v if v is None else repr(float(v) + 0.0) for v in given[name])
    pks = range(pk, pk + len(rows))
    digests: Iterable[str | None] = [None] * len(rows)
    if columns.keys() & private:
        hidden = zip(*map(given.__getitem__, private), strict=True)
        digests = map(private_digest, salts, hidden, repeat(table))
    hashed = map(encode, zip(pks, *map(given.__getitem__, public), digests, strict=True))
    links = [link := sha256(link.encode() + row).hexdigest() for row in hashed]
    return columns | {"pk": pks, "link": links}
