"""Scratch stores for checking: a copy of a study's own, or one rebuilt from an export."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from blindmark.db.store import STORE_FILE, Store
from blindmark.errors import BadInput, CheckFailed
from blindmark.files.sqlite import plain_errors, uri_of
from blindmark.study.settings import Study
from blindmark.study.study_file import load_study

# Each column, and what it holds where a record leaves it out.
_BLANKS = """
    SELECT name, iif("notnull", coalesce(dflt_value, ''), NULL) FROM pragma_table_info(?)
"""


def _scratch() -> TemporaryDirectory[str]:
    """On Windows, a query that an error cut short keeps its file. That must not hide the error."""
    return TemporaryDirectory(prefix="blindmark-", ignore_cleanup_errors=True)


@contextmanager
def snapshot(folder: Path) -> Iterator[Store]:
    """A scratch copy of the store, beside the study's own files. Nothing is synced or collected."""
    study, path = load_study(folder), folder / STORE_FILE
    if not path.is_file():
        raise BadInput(
            "this study has no records yet", where=folder, fix="`blindmark status` says what to do."
        )
    # Even a reader makes side files, unless it is told that nobody else has the store open.
    mode = "mode=ro" if path.with_name(f"{STORE_FILE}-wal").exists() else "immutable=1"
    with _scratch() as scratch, plain_errors(path):
        with (
            closing(sqlite3.connect(f"{uri_of(path)}?{mode}", uri=True)) as source,
            closing(sqlite3.connect(Path(scratch, STORE_FILE))) as copy,
        ):
            source.backup(copy)
        try:
            with Store(Path(scratch), study) as store:
                store.folder = folder
                yield store
        except sqlite3.OperationalError as error:
            raise CheckFailed(f"its tables were altered ({error})", where=path) from None


@contextmanager
def restored(
    study: Study, secret: str | None, tables: Mapping[str, Iterable[Mapping[str, Any]]]
) -> Iterator[Store]:
    """A store that holds these rows. A key that is no column is passed over."""

    def values(row: Mapping[str, Any]) -> list[Any]:
        if "runs" in row:
            store.runs[row["pk"]] = row["runs"]
        return [row.get(name, blank) for name, blank in blanks.items()]

    with _scratch() as scratch, Store(Path(scratch), study) as store:
        store.secret = secret or store.secret
        store.conn.executescript("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF")
        with store.in_bulk(), store.writing():
            # The rows come in order. A cache for all their texts would stay with the process.
            store.conn.execute("PRAGMA cache_size = -16384")
            for table, rows in tables.items():
                blanks = dict(store.conn.execute(_BLANKS, (table,)))
                store.conn.executemany(
                    f"INSERT INTO {table} VALUES ({', '.join('?' * len(blanks))})",
                    map(values, rows),
                )
        store.load_reuse()
        store.take_rule()
        yield store
