"""Finding the table in a grid of cells: its header, under any title, and rows of one width."""

from collections.abc import Iterator, Set
from itertools import chain, islice
from pathlib import Path

from blindmark.errors import BadInput
from blindmark.files import limits, safe_csv
from blindmark.files.tables.cells import header_key
from blindmark.text import count

Rows = Iterator[tuple[int, list[str]]]
_HEAD = 30
_FENCES = ("```", "~~~")  # around a table that was pasted from a chat
_TOTALS = frozenset(("Total", "Totals", "TOTAL", "total", "Grand Total"))


def head_of(grid: Rows) -> list[tuple[int, list[str]]]:
    """The first rows that hold anything, among which the header must be."""
    return list(islice((row for row in grid if _filled(row[1])), _HEAD))


def recognised(cells: list[str], expected: Set[str]) -> int:
    return len(expected & {header_key(cell) for cell in cells if len(cell) < 200})


def split_header(
    path: Path, grid: Rows, expected: Set[str], notes: list[str], *, ragged: bool
) -> tuple[list[str], Rows]:
    """`ragged` says that short rows are normal, as they are in a workbook."""
    head = head_of(grid)
    if not head:
        raise BadInput("it is empty", where=path, fix="Give a header row, and rows under it.")
    at = _past_particulars(head, _header_place([cells for _, cells in head], expected), expected)
    number, header = head[at]
    if len(header) > limits.COLUMNS:
        raise limits.too_large("its width", limits.COLUMNS, "columns", path)
    if at:
        notes.append(f"Row {number} is the header; {count(at, 'row')} of text above it skipped.")
    if further := _further_headers(header, [cells for _, cells in head[at + 1 : at + 3]]):
        notes.append(f"Qualtrics' further header was skipped: {count(further, 'row')}.")
    rows = _even_rows(path, header, chain(head[at + 1 + further :], grid), notes, ragged)
    if safe_csv.MARKER in header:
        marker = header.index(safe_csv.MARKER)

        def restored(cells: list[str]) -> list[str]:
            del cells[marker]
            return safe_csv.unescape(cells)

        header, rows = restored(header.copy()), ((n, restored(cells)) for n, cells in rows)
    return [cell.lstrip("\ufeff").strip() for cell in header], rows


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _further_headers(header: list[str], below: list[list[str]]) -> int:
    """Under its header Qualtrics puts each question's wording and then, in a CSV, its own ids."""
    for rows, cells in enumerate(below, 1):
        if any(cell.startswith('{"ImportId"') for cell in cells):
            return rows
    worded = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}
    return 1 if below and worded & {*zip(header, below[0], strict=False)} else 0


def _header_place(head: list[list[str]], expected: Set[str]) -> int:
    """The first row that is too full to be a title, unless the expected names are elsewhere."""
    fullest = max(map(_filled, head))

    def is_title(cells: list[str]) -> bool:
        if _filled(cells) == fullest:
            return False
        if cells[0].lstrip().startswith("#") and len(cells[0].strip()) > 1:
            return True
        return _filled(cells) * 2 <= fullest and bool(cells[0].strip() or _filled(cells) == 1)

    by_shape = next(at for at, cells in enumerate(head) if not is_title(cells))
    known = [recognised(cells, expected) for cells in head]
    if any(known[: by_shape + 1]):
        return known.index(max(known[: by_shape + 1]))
    return next((at for at, names in enumerate(known) if names > 1), by_shape)


def _past_particulars(head: list[tuple[int, list[str]]], at: int, expected: Set[str]) -> int:
    """Rows such as `Model,gpt-4` look like a header, but an empty row and a better one follow."""
    known = recognised(head[at][1], expected)
    for later in range(at + 1, len(head)):
        if head[later][0] > head[later - 1][0] + 1:
            return later if recognised(head[later][1], expected) > max(known, 1) else at
    return at


def _even_rows(path: Path, header: list[str], grid: Rows, notes: list[str], ragged: bool) -> Rows:
    width, short, repeats = len(header), [], []
    named = max(at for at, cell in enumerate(header, 1) if cell.strip())
    total = None
    for row in grid:
        number, cells = row
        if not (cells and cells[0].strip()) and not _filled(cells):
            continue
        if cells[0] in _FENCES and _filled(cells) == 1:
            continue
        if total:  # not the last row after all
            yield total
            total = None
        if len(cells) > width:
            if not ragged and _filled(cells[width:]):
                raise BadInput(
                    f"it has {len(cells)} cells, and the header has {width}",
                    where=f"{path}, row {number}",
                    fix="Put any cell that holds the separator in quotes, or add the header.",
                )
            if _filled(cells[width:]) and not any("no header" in note for note in notes):
                notes.append(f"Cells with no header were not read, first in row {number}.")
            del cells[width:]
            if not _filled(cells):
                continue
        elif len(cells) < width:
            if len(cells) < named and not ragged:
                short.append(number)
            cells += [""] * (width - len(cells))
        if cells[-1] == header[-1] and [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
            repeats.append(number)
        elif cells[0] in _TOTALS and not any(map(str.isalpha, "".join(cells[1:]))):
            total = row
        else:
            yield row
    if total:
        notes.append(f"Row {total[0]} is a summary: it was skipped.")
    if short:
        notes.append(
            f"{count(len(short), 'row')} ended early, first row {short[0]}: "
            "the missing cells were read as empty."
        )
    if repeats:
        notes.append(f"The header is repeated, first in row {repeats[0]}: it was skipped there.")
