"""The sheet file: one small SQLite database that can be mailed to a reader and back."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import msgspec

from blindmark.errors import BadInput
from blindmark.files.atomic import replacing
from blindmark.files.pictures import Pictures
from blindmark.files.sqlite import insert, plain_errors, transaction
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.codec import (
    ROW,
    VERDICT,
    id_of,
    needs_format_2,
    row_from,
    row_values,
    verdict_from,
    verdict_values,
)
from blindmark.sheets.rows import Contents, Row, Verdict
from blindmark.text import MARK, now, pictures_in

FORMAT = 3
_APPLICATION_ID = 0x424D5348  # "BMSH"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE about (study TEXT NOT NULL, reader TEXT NOT NULL, batch INTEGER NOT NULL,
    rubrics TEXT NOT NULL) STRICT;
CREATE TABLE rows (position INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, part TEXT NOT NULL,
    question TEXT NOT NULL, checked TEXT NOT NULL, myth TEXT NOT NULL, response TEXT NOT NULL,
    side_facts TEXT NOT NULL) STRICT;
CREATE TABLE entries (seq INTEGER PRIMARY KEY, token TEXT NOT NULL, mark TEXT, note TEXT,
    flagged INTEGER NOT NULL, slips TEXT NOT NULL, at TEXT, seconds REAL, judge TEXT,
    detail TEXT) STRICT;
CREATE INDEX entries_by_token ON entries (token);
CREATE TABLE hand_ins (batch INTEGER NOT NULL, at TEXT NOT NULL) STRICT;
CREATE TABLE bookmark (position INTEGER NOT NULL) STRICT;
CREATE TABLE unmarked (position INTEGER PRIMARY KEY) STRICT;
-- `unmarked` follows from the entries. It is kept so that a sheet of any size opens at once.
CREATE TRIGGER track_unmarked AFTER INSERT ON entries BEGIN
    DELETE FROM unmarked WHERE position = (SELECT position FROM rows WHERE token = new.token);
    INSERT INTO unmarked SELECT position FROM rows WHERE token = new.token AND new.mark IS NULL;
END;
"""
# A sheet stays in format 1 until it needs more, so that any blindmark can open a plain one.
_FORMAT_2 = (
    "ALTER TABLE rows ADD COLUMN more TEXT",
    "ALTER TABLE entries ADD COLUMN answers TEXT",
    "PRAGMA user_version = 2",
)
_FORMAT_3 = (
    "CREATE TABLE IF NOT EXISTS pictures (hash TEXT NOT NULL UNIQUE, data BLOB NOT NULL) STRICT",
    "PRAGMA user_version = 3",
)
_STANDS = "seq = (SELECT max(seq) FROM entries WHERE token = rows.token)"


class Sheet(AbstractContextManager["Sheet"]):
    """An open sheet. Positions run from 1. `batch` counts the times that rows were issued."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise BadInput("there is no such file", where=path, fix="Check the path.")
        self.path = path
        with plain_errors(path):
            self._conn = sqlite3.connect(path, isolation_level=None, timeout=30)
        try:
            self._read_about()
        except BaseException:
            self.close()
            raise

    def _damaged(self) -> BadInput:
        return BadInput(
            "it is not a blindmark sheet, or is damaged",
            where=self.path,
            fix="Use the file that `blindmark sheet` wrote.",
        )

    def _read_about(self) -> None:
        try:
            if self._one("PRAGMA application_id") != _APPLICATION_ID:
                raise self._damaged()
            if self._one("PRAGMA user_version") > FORMAT:
                raise BadInput(
                    "a newer blindmark wrote it", where=self.path, fix="Upgrade blindmark."
                )
            about = self._conn.execute("SELECT study, reader, batch, rubrics FROM about").fetchone()
            self.study: str = about[0]
            self.reader: str = about[1]
            self.batch: int = about[2]
            self.rubrics = msgspec.json.decode(about[3], type=dict[str, Rubric])
            self._plain = self._one("PRAGMA user_version") < 2
            self._row, self._entry = (
                ", ".join((*names[:-1], "NULL") if self._plain else names)
                for names in (ROW, VERDICT)
            )
            held = f"(SELECT {self._row} FROM rows), (SELECT {self._entry} FROM entries)"
            self._conn.execute(f"SELECT 1 FROM {held}, hand_ins, bookmark, unmarked LIMIT 0")
        except (sqlite3.DatabaseError, msgspec.DecodeError, TypeError):
            raise self._damaged() from None

    @classmethod
    def write(cls, path: Path, contents: Contents) -> None:
        """Write a fresh sheet."""
        with (
            replacing(path) as scratch,
            plain_errors(path),
            closing(sqlite3.connect(scratch, isolation_level=None)) as conn,
        ):
            conn.executescript(f"{_SCHEMA} INSERT INTO about VALUES ('', '', 0, '{{}}');")
            conn.execute(
                "UPDATE about SET study = ?, reader = ?", (contents.study, contents.reader)
            )
            with cls(scratch) as sheet:
                sheet.path = path
                sheet.update(contents)

    def update(self, contents: Contents) -> None:
        """Set the rows in place, and merge in `entries`. None that the sheet holds is lost.

        The given order wins, so that every copy of a sheet agrees on which entry stands.
        """
        *_, batch, rubrics, rows, entries, pictures = contents
        # Or what a row no longer shows would stay in the file's free space, for a reader to find.
        self._conn.execute("PRAGMA secure_delete = ON")
        with transaction(self._conn, self.path):
            self._conn.execute(
                "UPDATE about SET batch = ?, rubrics = ?",
                (batch, msgspec.json.encode(rubrics).decode()),
            )
            held = list(self.entries())
            for table in ("rows", "entries", "unmarked", "bookmark"):
                self._conn.execute(f"DELETE FROM {table}")
            if any(map(needs_format_2, rubrics.values())):
                self._upgrade()
            for rich, run in groupby(rows, lambda row: bool(row.context)):
                if rich:
                    self._upgrade()
                self._insert("rows", ROW, map(row_values, run))
            self._carry(pictures)
            self._conn.execute("INSERT INTO unmarked SELECT position FROM rows")
            entries = list(entries)
            given = {id_of(entry) for entry in entries} if held else set()
            self.append(*entries, *(entry for entry in held if id_of(entry) not in given))
        self._read_about()

    def _upgrade(self) -> None:
        if self._plain:
            for statement in _FORMAT_2:
                self._conn.execute(statement)
            self._read_about()

    def _carry(self, pictures: Pictures) -> None:
        """Hold the pictures that the rows name, and no other."""
        if self._one("PRAGMA user_version") >= 3:
            self._conn.execute("DELETE FROM pictures")
        text = "question || response" if self._plain else "question || response || ifnull(more, '')"
        marked = self._conn.execute(f"SELECT {text} FROM rows WHERE instr({text}, ?)", (MARK,))
        names = dict.fromkeys(name for (each,) in marked for name in pictures_in(each))
        if names:
            self._upgrade()
            for statement in _FORMAT_3:
                self._conn.execute(statement)
            found = ((name, data) for name in names if (data := pictures(name)))
            self._conn.executemany("INSERT INTO pictures VALUES (?, ?)", found)

    def picture(self, name: str) -> bytes | None:
        if self._one("PRAGMA user_version") < 3:
            return None
        data: bytes | None = self._one("SELECT (SELECT data FROM pictures WHERE hash = ?)", name)
        if data and sha256(data).hexdigest() != name:
            raise self._damaged()
        return data

    def _insert(
        self, table: str, columns: Sequence[str], rows: Iterable[tuple[object, ...]]
    ) -> None:
        names = columns[:-1] if self._plain else columns
        insert(self._conn, table, names, (values[: len(names)] for values in rows))

    def __len__(self) -> int:
        return int(self._one("SELECT coalesce(max(position), 0) FROM rows"))

    def row(self, position: int) -> Row:
        query = f"SELECT {self._row} FROM rows WHERE position = ?"
        try:
            row = row_from(self._conn.execute(query, (position,)).fetchone())
        except (TypeError, ValueError):
            raise self._damaged() from None
        if row.part not in self.rubrics:
            raise self._damaged()
        return row

    def rows(self) -> Iterator[Row]:
        return map(row_from, self._conn.execute(f"SELECT {self._row} FROM rows ORDER BY position"))

    def entries(self) -> Iterator[Verdict]:
        """Every entry ever made, oldest first."""
        return map(
            verdict_from, self._conn.execute(f"SELECT {self._entry} FROM entries ORDER BY seq")
        )

    def entry_number(self, number: int) -> Verdict | None:
        """One of `entries()`, counting from 1."""
        return self._entry_where("seq = ?", number)

    def entry(self, token: str) -> Verdict:
        """The entry that stands for a row. It is blank if the reader has made none."""
        return self._entry_where("token = ? ORDER BY seq DESC", token) or Verdict(token)

    def _entry_where(self, condition: str, value: object) -> Verdict | None:
        query = f"SELECT {self._entry} FROM entries WHERE {condition} LIMIT 1"
        found = self._conn.execute(query, (value,)).fetchone()
        return verdict_from(found) if found else None

    @property
    def unmarked(self) -> int:
        """How many rows have no mark."""
        return int(self._one("SELECT count(*) FROM unmarked"))

    def next_unmarked(self, after: int = 0) -> int | None:
        """The next position with no mark, going round to the top if need be."""
        query = "SELECT min(position) FROM unmarked WHERE position > ?"
        found: int | None = self._one(query, after) or self._one(query, 0)
        return found

    def last_marked(self) -> int | None:
        """The position of the newest entry that still stands and has any answer."""
        answers = "NULL" if self._plain else VERDICT[-1]
        found: int | None = self._one(
            "SELECT (SELECT position FROM entries CROSS JOIN rows USING (token)"
            f" WHERE coalesce(mark, {answers}) IS NOT NULL AND {_STANDS} ORDER BY seq DESC LIMIT 1)"
        )
        return found

    def positions(self, which: Literal["unmarked", "flagged", "noted"]) -> list[int]:
        query = "SELECT position FROM unmarked"
        if which != "unmarked":
            condition = "flagged" if which == "flagged" else "note IS NOT NULL"
            query = (
                "SELECT position FROM entries CROSS JOIN rows USING (token)"
                f" WHERE {condition} AND {_STANDS}"
            )
        return [position for (position,) in self._conn.execute(f"{query} ORDER BY position")]

    def pace(self) -> list[float]:
        """The seconds that each of the latest marked rows took, over all of its answers."""
        query = (
            "SELECT sum(seconds) FROM (SELECT * FROM entries ORDER BY seq DESC LIMIT 200)"
            " GROUP BY token HAVING count(mark) ORDER BY max(seq) DESC LIMIT 50"
        )
        return [seconds for (seconds,) in self._conn.execute(query) if seconds is not None]

    @property
    def bookmark(self) -> int | None:
        """The position at which the reader left off."""
        position: int | None = self._one("SELECT max(position) FROM bookmark")
        return position

    def save_place(self, position: int, *entries: Verdict) -> None:
        """Save entries and the bookmark together, as `append` does."""
        with transaction(self._conn, self.path):
            self.append(*entries)
            self._conn.execute("REPLACE INTO bookmark (rowid, position) VALUES (1, ?)", (position,))

    def append(self, *entries: Verdict) -> None:
        """Save entries. They are on disk when this returns; otherwise it raises CannotSave."""
        with transaction(self._conn, self.path):
            self._insert("entries", VERDICT, map(verdict_values, entries))

    def hand_in(self) -> None:
        with transaction(self._conn, self.path):
            self._conn.execute("INSERT INTO hand_ins VALUES (?, ?)", (self.batch, now()))

    @property
    def handed_in(self) -> int:
        """The last batch that the reader handed in, or 0."""
        return int(self._one("SELECT coalesce(max(batch), 0) FROM hand_ins"))

    @property
    def is_handed_in(self) -> bool:
        """Whether the sheet is handed in as it stands: its latest batch, with no mark undone."""
        return self.handed_in >= self.batch and not self.unmarked

    def _one(self, query: str, *values: object) -> Any:
        return self._conn.execute(query, values).fetchone()[0]

    def close(self) -> None:
        self._conn.close()

    def __exit__(self, *_: object) -> None:
        self.close()


def is_sheet(path: Path) -> bool:
    """Whether a file is meant as a sheet, by its name or, if it was renamed, its first bytes."""
    if path.suffix == ".sheet" or not path.is_file():
        return path.suffix == ".sheet"
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"
