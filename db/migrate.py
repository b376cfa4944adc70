"""Bringing a store up to this release's schema, one numbered step at a time."""

import secrets
import sqlite3
from pathlib import Path

from blindmark.errors import BadInput
from blindmark.files.sqlite import transaction

_APPLICATION_ID = 0x424D4442  # "BMDB"
# A released step is never edited: a change is a new file, `migrations/NNN_name.sql`.
STEPS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
VERSION = int(STEPS[-1].name[:3])


def migrate(conn: sqlite3.Connection, path: Path) -> None:
    """Create or upgrade the store, whole or not at all. A newer store is refused untouched."""
    if sqlite3.sqlite_version_info < (3, 37):  # the first with STRICT tables
        raise BadInput(
            f"this Python has SQLite {sqlite3.sqlite_version}, and a study needs 3.37 or later",
            fix="Use a Python from python.org, uv or conda, which bring their own.",
        )
    if _version(conn, path) == VERSION:
        return
    # Imported here because it loads pandas, which the marking screen cannot wait for.
    from sqlite_utils import Database

    db = Database(conn, execute_plugins=False)
    # Only a new store takes this. A large import is a sixth quicker than with the usual 4 KB.
    db.execute("PRAGMA page_size = 16384")
    with transaction(conn, path):
        version = _version(conn, path)  # another process may have got here first
        for step in STEPS:
            if int(step.name[:3]) > version:
                db.executescript(step.read_text(encoding="utf-8"))
        if version == 0:
            sizes = {"study": 8, "secret": 32, "pepper": 32}
            db.table("identity").insert({key: secrets.token_hex(n) for key, n in sizes.items()})
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {VERSION}")


def _version(conn: sqlite3.Connection, path: Path) -> int:
    version, application, tables = conn.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise BadInput("it is not a blindmark store", where=path, fix="Move it out of the study.")
    if version > VERSION:
        raise BadInput(
            f"a newer blindmark wrote it (format {version}; this one reads up to {VERSION})",
            where=path,
            fix="Upgrade blindmark. The file was not touched.",
        )
    return int(version)
