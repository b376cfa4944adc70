"""One way in for tables: CSV, TSV, JSON, JSON Lines, xlsx and Parquet, as people save them."""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from blindmark.errors import BadInput, suggest
from blindmark.files import limits
from blindmark.files.safe_csv import MARKER
from blindmark.files.tables import layout, records, workbook
from blindmark.files.tables.cells import header_key
from blindmark.files.tables.delimited import delimited_rows, separator_of
from blindmark.files.tables.encodings import find_encoding
from blindmark.files.tables.records import parquet_records
from blindmark.text import storable

_SAMPLE = 1000  # rows
_ZIP = b"PK\x03\x04"
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": (
        "an old or password-protected Excel file",
        "Save it as plain xlsx or CSV.",
    ),
    b"\x28\xb5\x2f\xfd": ("compressed", "Unpack it first."),
    b"%PDF": ("a PDF", "Give a CSV, TSV, JSON or xlsx file."),
    b"SQLite format 3": ("a database", "To take in a reader's sheet, use `blindmark collect`."),
}


@dataclass
class Table:
    """A table's headers, and its rows as (row number in the file, one text cell per header).

    `notes` say what was skipped or guessed, for the user to be told. They are complete once the
    rows have been read. `unit` is what the numbers count. `tool` names the program that wrote it,
    where that was recognised.
    """

    path: Path
    headers: list[str]
    rows: Iterator[tuple[int, list[str]]]
    notes: list[str] = field(default_factory=list)
    unit: str = "row"
    tool: str | None = None
    decimal_comma: bool = False
    is_export: bool = False  # blindmark wrote it
    digest: str | None = None  # of the contents, where they are not a file's
    defaults: dict[str, str] = field(default_factory=dict)  # for fields that have no column
    joined: tuple[int, ...] = ()  # the columns of which another was made

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def blame(self, error: BadInput, number: int) -> BadInput:
        """The error with this row as its place, unless it has one."""
        return BadInput(error.cause, where=error.where or self.place(number), fix=error.fix)

    def sample(self, at: int) -> list[str]:
        """A column's first cells that are not empty. Their rows are still to be read."""
        first = list(islice(self.rows, _SAMPLE))
        self.rows = chain(first, self.rows)
        return [cells[at] for _, cells in first if cells[at].strip()]

    def has(self, *names: str) -> bool:
        return set(map(header_key, names)) <= set(map(header_key, self.headers))

    def find(self, name: str) -> int | None:
        """Where a column is, whatever its letter case or spacing. An exact spelling wins."""
        key = header_key(name)
        near = [at for at, header in enumerate(self.headers) if header_key(header) == key]
        found = [at for at in near if self.headers[at] == name] or near
        if len(found) > 1:
            raise BadInput(
                f'columns {found[0] + 1} and {found[1] + 1} are both called "{name}"',
                where=self.path,
                fix="Rename or remove one of them.",
            )
        return found[0] if found else None

    def column(self, name: str) -> int:
        """As `find`, for a column that must be there."""
        at = self.find(name)
        if at is None:
            fix = suggest(name, filter(None, self.headers))
            raise BadInput(f'it has no column "{name}"', where=self.path, fix=fix)
        return at

    def named(self, texts: Iterable[str], flag: str) -> dict[str, str]:
        """Headers that were asked for as HEADER or as NAME=HEADER, by name."""
        headers: dict[str, str] = {}
        for text in map(storable, texts):
            name, _, header = (part.strip() for part in text.partition("="))
            if not (name and header) or self.find(text) is not None:
                name = header = text.strip()
            if headers.setdefault(name, header) != header:
                raise BadInput(f'{flag} is given twice for "{name}"', fix="Keep one.")
        return headers


def read_table(
    path: Path,
    *,
    expect: Iterable[str] = (),
    encoding: str | None = None,
    worksheet: str | None = None,
    recognise: Callable[[Path, Any], Table | None] = lambda path, content: None,
    talks: Set[str] = frozenset(),
) -> Table:
    """Open a table. Rows are read as they are asked for, once; empty ones are skipped.

    `expect` lists headers that it may have, which helps to find them under a title or among several
    worksheets. The kind of file is told from its contents. `recognise` gets the first look at
    JSON, as a document or as `records.Lines`. `talks` are as for `records.lay_out`.
    """
    expected = {header_key(name) for name in expect}
    if is_archive(path):
        return _from_workbook(path, expected, worksheet)
    notes: list[str] = []
    with path.open("rb") as file:
        if file.read(5) == b"PAR1\x15":
            return from_records(path, lambda: parquet_records(path), notes, "row", talks)
    encoding = find_encoding(path, notes, encoding)
    if not records.looks_like_json(path, encoding):
        separator = separator_of(path, encoding)
        grid = delimited_rows(path, encoding, separator, notes)
        first = list(islice(grid, 1))
        split = layout.split_header(path, chain(first, grid), expected, notes, ragged=False)
        is_export = any(MARKER in cells for _, cells in first)
        return Table(path, *split, notes, is_export=is_export, decimal_comma=separator == ";")
    is_lines = records.is_json_lines(path, encoding)
    content = (records.Lines if is_lines else records.json_document)(path, encoding)
    if table := recognise(path, content):
        table.notes[:0] = notes
        return table
    if is_lines:
        return from_records(path, lambda: content, notes, "line", talks)
    found = records.records_in(content, path, notes)
    if found and all(isinstance(record, list) for record in found):
        grid = enumerate(([records.as_text(cell) for cell in row] for row in found), 1)
        return Table(path, *layout.split_header(path, grid, expected, notes, ragged=False), notes)
    return from_records(path, lambda: enumerate(found, 1), notes, "record", talks)


def from_records(
    path: Path,
    read: Callable[[], records.Numbered],
    notes: list[str],
    unit: str,
    talks: Set[str] = frozenset(),
) -> Table:
    headers, rows = records.lay_out(read, lambda number: f"{path}, {unit} {number}", talks)
    if not headers:
        raise BadInput("it holds no records", where=path, fix="Check that it is the right file.")
    return Table(path, headers, rows, notes, unit)


def is_archive(path: Path) -> bool:
    """Whether this is a zip file. What cannot be a table at all is refused."""
    if not path.is_file():
        cause = "it is a folder or a pipe, not a file" if path.exists() else "there is no such file"
        raise BadInput(cause, where=path, fix="Check the path.")
    if path.stat().st_size > limits.FILE_BYTES:
        raise limits.too_large("its size", limits.FILE_BYTES, "bytes", path)
    with path.open("rb") as file:
        start = file.read(16)
    for magic, (kind, fix) in _NOT_TABLES.items():
        if start.startswith(magic):
            raise BadInput(f"it is {kind}", where=path, fix=fix)
    return start.startswith(_ZIP)


def _from_workbook(path: Path, expected: Set[str], wanted: str | None) -> Table:
    """The worksheet with most of the expected headers, or else the first that holds anything."""
    fits = {}
    for name in workbook.worksheet_names(path, wanted):
        if head := layout.head_of(workbook.worksheet_rows(path, name, [])):
            fits[name] = max(layout.recognised(cells, expected) for _, cells in head)
    if not fits:
        raise BadInput("it is empty", where=path, fix="Give a header row, and rows under it.")
    chosen = max(fits, key=fits.__getitem__)
    if len(alike := [f'"{name}"' for name, fit in fits.items() if fit == fits[chosen] > 0]) > 1:
        raise BadInput(
            f"the worksheets {' and '.join(alike)} could each be the table",
            where=path,
            fix="Keep one, or take each in turn, with --worksheet NAME where the command has it.",
        )
    others = ", ".join(f'"{name}"' for name in fits if name != chosen)
    notes = [f'The worksheet "{chosen}" was read, and not {others}.'] if others else []
    grid = workbook.worksheet_rows(path, chosen, notes)
    return Table(path, *layout.split_header(path, grid, expected, notes, ragged=True), notes)
