"""Reading CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from blindmark.errors import BadInput
from blindmark.files import limits
from blindmark.files.tables.encodings import ending, open_text

_SEPARATORS = ",\t;|"
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_SAMPLE = 2**18


def separator_of(path: Path, encoding: str) -> str:
    with open_text(path, encoding) as file:
        sample = file.read(_SAMPLE)
    declared = _DECLARED.match(sample)
    return declared[1] if declared else _separator(sample, "\t" if ending(path) == ".tsv" else ",")


def delimited_rows(
    path: Path, encoding: str, separator: str, notes: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """Rows, numbered as a spreadsheet would: a cell with line breaks does not add any."""
    # The csv module's limit belongs to the whole process, so it is raised and never lowered.
    csv.field_size_limit(max(limits.CELL_CHARACTERS, csv.field_size_limit()))
    laxer = csv.field_size_limit() > limits.CELL_CHARACTERS
    with open_text(path, encoding) as file:
        sample = file.read(_SAMPLE)
        file.seek(0)
        if _DECLARED.match(sample):
            file.readline()
        plain = separator == "\t" and sample[:1] != '"' and _quotes_are_text(path, encoding, notes)
        quoting = csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL
        reader = csv.reader(
            file,
            delimiter=separator,
            quoting=quoting,  # type: ignore[arg-type]
            skipinitialspace=_padded(sample, separator),
            strict=True,
        )
        number = 0
        try:
            for number, cells in enumerate(reader, 1):
                if laxer and any(len(cell) > limits.CELL_CHARACTERS for cell in cells):
                    raise _too_long(f"{path}, row {number}")
                yield number, cells
        except csv.Error as error:
            where = f"{path}, row {number + 1}"
            if "field limit" in str(error):
                raise _too_long(where) from None
            raise BadInput(
                "a quotation mark is never closed, or stands alone inside a quoted cell",
                where=where,
                fix='Put the whole cell in quotes, with each " inside it doubled. '
                "Check too that the file was not cut short.",
            ) from None


def _too_long(where: str) -> BadInput:
    return limits.too_large("a cell", limits.CELL_CHARACTERS, "characters", where)


def _separator(sample: str, usual: str) -> str:
    """The one that gives most rows the same width. An earlier first such row settles a tie.

    csv.Sniffer and CleverCSV both misread tab-separated prose, and tables under a title.
    """

    def fit(separator: str) -> tuple[int, int, int]:
        try:
            rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
            widths = [len(row) for row in islice(filter(None, rows), 50)]
        except csv.Error:
            return 0, 0, 0
        tally = Counter(width for width in widths if width > 1)
        parted = tally.total()
        if not tally or (widths[0] == 1 and (parted == 1 or 4 * parted < len(widths))):
            return 0, 0, 0  # one column, whose text may hold this character here and there
        width, rows_so_wide = tally.most_common(1)[0]
        # Rows may lose their trailing empty cells, but none is wider than its header.
        widest = widths.index(max(widths))
        if widest <= widths.index(width):
            width, rows_so_wide = max(widths), sum(each > 1 for each in widths[widest:])
        return rows_so_wide, -widths.index(width), width

    separators = dict.fromkeys(usual + _SEPARATORS)
    return max([each for each in separators if _is_even(sample, each)] or separators, key=fit)


def _is_even(sample: str, separator: str) -> bool:
    """Whether the first rows are well formed, and all of one width."""
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, strict=True)
    try:
        widths = {len(row) for row in islice(filter(None, rows), 50)}
    except csv.Error:
        return False
    return len(widths) == 1 and widths != {1}


def _padded(sample: str, separator: str) -> bool:
    """Whether the file was typed with a space after each separator, as its first line shows."""
    lines = [line for line in sample.splitlines()[:5] if separator in line]
    padded = [f"{separator} " in line for line in lines]
    return bool(lines) and all(padded) and not re.search(re.escape(separator) + r"\S", lines[0])


def _quotes_are_text(path: Path, encoding: str, notes: list[str]) -> bool:
    """Whether this TSV has a whole row on every line, and quotes that no CSV writer would leave."""
    tabs, faults = 0, set()
    with open_text(path, encoding) as file:
        for line in file:
            if not line.strip() or not (tabs := tabs or line.count("\t")):
                continue
            if line.count("\t") != tabs:
                return False
            if '"' in line:
                try:
                    next(csv.reader([line], delimiter="\t", strict=True))
                except csv.Error as error:
                    faults.add(str(error))
    if faults == {"unexpected end of data"}:
        notes.append(
            "Some cells open a quotation that their line does not close. Every line has the same "
            "number of tabs, so each was read as one row, with its quotation marks as text."
        )
    return bool(faults)
