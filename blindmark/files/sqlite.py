"""What the store and the sheet share as SQLite files: safe writes, and faults in plain words."""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

from blindmark.errors import BadInput, BlindmarkError, CannotSave

_FREE_SPACE = "Free some space and try again. Earlier records are intact."
_MAKE_WRITABLE = "Make the file and its folder writable, or work on a copy. Nothing was changed."
_ROWS_AT_ONCE = 100
_FAULTS = {
    sqlite3.SQLITE_FULL: ("the disk is full", _FREE_SPACE),
    sqlite3.SQLITE_IOERR: ("the disk refused the write, and may be full", _FREE_SPACE),
    sqlite3.SQLITE_READONLY: ("it is read-only, or was moved", _MAKE_WRITABLE),
    sqlite3.SQLITE_CANTOPEN: ("it cannot be opened for writing", _MAKE_WRITABLE),
    sqlite3.SQLITE_BUSY: ("another program holds it locked", "Let that finish and try again."),
}


def explain(error: sqlite3.Error, path: Path | None) -> BlindmarkError | None:
    """The message for a fault of the disk or the file, or None for a fault of the program."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in _FAULTS:
        cause, fix = _FAULTS[code]
        return CannotSave(cause, where=path, fix=fix)
    if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
        return BadInput(
            "it is damaged, or is not a blindmark file", where=path, fix="Use an undamaged copy."
        )
    return None


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Raise faults of the disk or the file as messages that name it."""
    try:
        yield
    except sqlite3.Error as error:
        raise explain(error, path) or error from None


@contextmanager
def transaction(conn: sqlite3.Connection, path: Path) -> Iterator[None]:
    """All of a block's writes, or none. A nested block joins the outer one.

    The write lock is taken first: a deferred transaction that has already read cannot wait for it.
    """
    if conn.in_transaction:
        yield
        return
    with plain_errors(path):
        conn.execute("BEGIN IMMEDIATE")
        try:
            yield
            conn.execute("COMMIT")
        finally:
            if conn.in_transaction:
                conn.execute("ROLLBACK")


def insert(
    conn: sqlite3.Connection, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Many rows go in each statement, which takes a third less time than `executemany`."""
    start = f"INSERT INTO {table} ({', '.join(columns)}) VALUES "
    places, rows = f"({', '.join('?' * len(columns))})", iter(rows)
    many = start + ", ".join([places] * _ROWS_AT_ONCE)
    while len(some := list(islice(rows, _ROWS_AT_ONCE))) == _ROWS_AT_ONCE:
        conn.execute(many, list(chain.from_iterable(some)))
    conn.executemany(start + places, some)


def copy_database(source: Path, target: Path) -> None:
    """Copy a file as it is at one moment, though it be in use or its last writer was killed."""
    writable = os.access(source, os.W_OK) and os.access(source.parent, os.W_OK)
    if not (writable or Path(f"{source}-shm").exists()):
        # SQLite must make that file to read a store. Without it, the store is not in use.
        for ending in ("", "-wal", "-journal"):
            if Path(f"{source}{ending}").exists():
                shutil.copyfile(f"{source}{ending}", f"{target}{ending}")
        with plain_errors(source), closing(sqlite3.connect(target)) as copy:
            copy.execute("PRAGMA schema_version")  # which folds the log in
        return
    with (
        plain_errors(source),
        closing(sqlite3.connect(source, timeout=120)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        original.backup(copy)


def uri_of(path: Path) -> str:
    """SQLite takes no host in an address, so a network path goes after an empty one."""
    address = path.resolve().as_uri()
    return address if address.startswith("file:///") else address.replace("//", "////", 1)
