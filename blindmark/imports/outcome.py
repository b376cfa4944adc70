"""What an import did, and the one transaction in which it does it."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from blindmark.db.events import Kind, history, log
from blindmark.db.imports import all_or_nothing
from blindmark.db.kept import scored_since
from blindmark.db.store import Store
from blindmark.display import Result
from blindmark.errors import BadInput
from blindmark.files.tables.table import Table
from blindmark.imports.sources import Opened
from blindmark.text import storable


@dataclass
class ImportCounts(Result):
    """The counts of an import, as they grow."""

    rows: int = 0
    items: int = 0
    attempts: dict[str, int] = field(default_factory=dict)
    responses: dict[str, int] = field(default_factory=dict)
    known_attempts: int = 0
    marks: dict[str, int] = field(default_factory=dict)
    known_marks: int = 0
    kept: dict[str, int] = field(default_factory=dict)
    pairs: int = 0
    tagged: int = 0
    random_sample: list[str] = field(default_factory=list)
    skipped_rows: int = 0
    warnings: list[str] = field(default_factory=list)


@contextmanager
def importing(
    store: Store, opened: Opened, what: str, unpaired: Collection[str] = ()
) -> Iterator[ImportCounts]:
    """`unpaired` holds, by the end, the items of any rows that could make no pair."""
    table, outcome = opened.mapping.table, ImportCounts()
    digest = _digest(table)
    with all_or_nothing(store, dry_run=opened.options.dry_run):
        events, kept = store.length("events"), store.length("kept")
        yield outcome
        if not outcome.rows:
            cause = " ".join(["it has no rows.", *table.notes])
            raise BadInput(cause, where=table.path, fix="Check that it is the right file.")
        outcome.warnings[:0] = table.notes
        # A file that is already in may be declared a random sample afterwards, but only once.
        declared: dict[str, Any] = (
            {"random_sample": outcome.random_sample} if outcome.random_sample else {}
        )
        if unpaired:
            declared["unpaired"] = sorted(unpaired)
        if metrics := scored_since(store, kept):
            declared["metrics"] = metrics
        is_news = declared and not history(store, Kind.IMPORT, digest=digest, **declared)
        added = (outcome.attempts, outcome.marks, outcome.kept, outcome.pairs, outcome.tagged)
        if any(added) or is_news or store.length("events") > events:
            name = storable(table.path.name)
            log(
                store,
                Kind.IMPORT,
                what=what,
                file=name,
                digest=digest,
                rows=outcome.rows,
                **declared,
            )


def was_imported(store: Store, table: Table) -> bool:
    """Whether this very file, by name and contents, has gone in before."""
    return bool(history(store, Kind.IMPORT, digest=_digest(table), file=storable(table.path.name)))


def name_was_imported(store: Store, table: Table) -> bool:
    return bool(history(store, Kind.IMPORT, file=storable(table.path.name)))


def _digest(table: Table) -> str:
    table.digest = table.digest or file_digest(table.path)
    return table.digest


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
