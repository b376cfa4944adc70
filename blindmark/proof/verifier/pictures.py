"""The check that each picture is the one that the records name by its hash."""

from __future__ import annotations

import hashlib
import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from .basics import Faults, Row, compact, count
from .records import Evidence


def pictures_named(texts: Iterable[str | None]) -> set[str]:
    marked = (text for text in texts if text and "\ufffc" in text)
    return {name for text in marked for name in re.findall("\ufffc([0-9a-f]{64})", text)}


def exported_pictures(folder: Path) -> Iterator[Row]:
    for path in sorted(folder.glob("pictures/*.*")):
        if path.suffix in (".png", ".jpeg") and not path.name.startswith("."):
            yield {"hash": path.stem, "data": path.read_bytes()}


def compare_pictures(held: Iterable[Row], named: set[str], whose: str, found: Faults) -> set[str]:
    """Gives those that are held and not named."""
    names = set()
    for each in held:
        names.add(each["hash"])
        if hashlib.sha256(each["data"]).hexdigest() != each["hash"]:
            found.fail(f"{whose}picture {each['hash']} was altered")
    for name in sorted(named - names):
        found.fail(f"{whose}picture {name} is missing")
    return names - named


def check_pictures(study: Evidence, found: Faults) -> str:
    named = pictures_named(each.text for each in study.attempts.values())
    named |= pictures_named(cell for own in study.kept.values() for cell in own.values())
    named |= pictures_named(compact(each["item"]) for each in study.versions.values())
    spare = compare_pictures(study.source.rows("pictures"), named, "", found)
    for name in sorted(spare) if study.source.exported else ():
        found.fail(f"picture {name} is in no record")
    return f"{count(len(named), 'picture')}, as the records name them" if named else ""


def check_sheet_pictures(conn: sqlite3.Connection, name: str, found: Faults) -> None:
    rows = conn.execute("SELECT * FROM rows")
    named = pictures_named(cell for row in rows for cell in row if isinstance(cell, str))
    has_any = conn.execute("SELECT 1 FROM sqlite_master WHERE name = 'pictures'").fetchone()
    held = conn.execute("SELECT hash, data FROM pictures") if has_any else ()
    if compare_pictures(held, named, f"{name}: ", found):
        found.fail(f"{name} holds a picture that is in none of its rows")
