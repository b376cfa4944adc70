"""Reading xlsx."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from blindmark.errors import BadInput, suggest
from blindmark.files import limits
from blindmark.text import fold

# openpyxl passes on whatever its parsers raise.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError, OverflowError),
)
_ROWS = 2**20
_CELL_COST = 64  # in characters, empty or not
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)["']""")
_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def worksheet_names(path: Path, wanted: str | None) -> list[str]:
    """The worksheets that a person would see, or the one that they named."""
    with _opened(path, values=True) as book:
        sheets = {sheet.title: sheet.sheet_state for sheet in book.worksheets}
    if wanted is None:
        return [name for name, state in sheets.items() if state == "visible"] or list(sheets)
    if named := [name for name in sheets if fold(name) == fold(wanted)]:
        return named
    raise BadInput(f'it has no worksheet "{wanted}"', where=path, fix=suggest(wanted, sheets))


def worksheet_rows(path: Path, name: str, notes: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Rows as text. A formula gives its saved value, and a merged cell fills each of its rows."""
    with ExitStack() as stack:
        book = stack.enter_context(_opened(path, values=False))
        rows, merges = _cells(book, name), _merges(book[name])
        merged: dict[int, tuple[int, str]] = {}  # by column, the last row and the text
        with zipfile.ZipFile(path) as archive:
            most = limits.cell_text_limit(limits.check_archive(archive, path))
        saved, size = None, 0
        for number, row in rows:
            if any(cell.data_type == "f" for cell in row):
                # openpyxl gives formulas or their values, never both in one pass.
                saved = saved or _cells(stack.enter_context(_opened(path, values=True)), name)
                values = next(cells for at, cells in saved if at == number)
                _check_worked_out(path, row, values)
                row = values
            size += _CELL_COST * len(row) + sum(len(c.value) for c in row if type(c.value) is str)
            if size > most:
                raise limits.too_large(
                    "the text in its cells", most, "bytes", f"{path}, row {number}"
                )
            for cell in row:
                if cell.data_type == "e" and not any("spreadsheet error" in n for n in notes):
                    notes.append(
                        f"Cell {cell.coordinate} holds the spreadsheet error {cell.value}."
                    )
            cells = [_text(cell.value) for cell in row]
            for at, (last, text) in merged.items():
                if number <= last and any(cells):
                    cells += [""] * (at + 1 - len(cells))
                    cells[at] = text
                    size += _CELL_COST + len(text)
            for at, last in merges.get(number, ()):
                merged[at] = last, "".join(cells[at : at + 1])
            yield number, cells


def _merges(sheet: Any) -> dict[int, set[tuple[int, int]]]:
    """By first row, each merged cell's column and last row. A streamed sheet does not list them."""
    from openpyxl.utils import column_index_from_string

    found: dict[int, set[tuple[int, int]]] = {}
    with sheet._get_source() as source:
        text = b""
        while chunk := source.read(limits.MB):
            text = text[-100:] + chunk
            for column, first, last in _MERGED.findall(text):
                at = column_index_from_string(column.decode()) - 1
                found.setdefault(int(first), set()).add((at, int(last)))
    return found


@contextmanager
def _opened(path: Path, *, values: bool) -> Iterator[Any]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file:
            limits.check_archive(zipfile.ZipFile(file), path)
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(file, read_only=True, data_only=values, keep_links=False)
            with closing(book):
                yield book
    except _DAMAGE:
        raise BadInput(
            "it is damaged, or is not an xlsx workbook",
            where=path,
            fix="Open it in a spreadsheet, and save it as xlsx or CSV.",
        ) from None


def _cells(book: Any, name: str) -> Iterator[tuple[int, Any]]:
    sheet = book[name]
    sheet.reset_dimensions()  # some programs record a size that is too small
    rows = (row for row in enumerate(sheet.iter_rows(), 1) if row[1] or row[0] > _ROWS)
    while True:
        with warnings.catch_warnings(action="ignore"):
            row = next(rows, None)
        if row is None:
            return
        if row[0] > _ROWS:
            raise ValueError("more rows than a worksheet can have")
        yield row


def _check_worked_out(path: Path, formulas: Any, values: Any) -> None:
    for formula, value in zip(formulas, values, strict=True):
        if formula.data_type == "f" and value.value is None and value.data_type != "str":
            raise BadInput(
                "it holds a formula that was never worked out",
                where=f"{path}, cell {formula.coordinate}",
                fix="Open the file in a spreadsheet and save it, or store the cell as text.",
            )


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return _CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # all the digits that a spreadsheet shows
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)
