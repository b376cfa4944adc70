"""Writing a sheet as an xlsx workbook, for a reader who never opens a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Protection, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from rich.cells import cell_len

from blindmark.errors import BadInput
from blindmark.files.atomic import replacing
from blindmark.files.pictures import Pictures, no_pictures
from blindmark.rubric.rubric import Rubric
from blindmark.sheets import cells
from blindmark.sheets.floats import FRAME_POINTS, add_pictures
from blindmark.sheets.rows import Row, Verdict

_MOST_ROWS = 2**20 - 1
_TALLEST_POINTS, _LINE_POINTS = 409, 15
# In characters. Columns that are not here hold a criterion's answers, or a pane of the row.
_WIDTHS = {
    cells.NUMBER: 7,
    cells.PART: 11,
    "question": 32,
    "checked answer": 24,
    "myth": 24,
    cells.SIDE_FACTS: 32,
    cells.NOTE: 28,
    cells.ID: 24,
}
_PANE_WIDTH = 64
_HOW_TO = (
    'On the "Marks" tab, choose a mark for each row from its drop-down. A note is optional.',
    "Change only the yellow cells. Keep every row. You may sort, unless there are pictures.",
    "Mark alone, and save as xlsx or CSV (UTF-8). The sheet is handed in once every row is marked.",
)
_HOW_TO_ANSWER = "Fill every yellow cell of a row but its note. Each criterion has a column."


def write_spreadsheet(
    path: Path,
    rubrics: Mapping[str, Rubric],
    rows: Sequence[Row],
    standing: Mapping[str, Verdict],
    pictures: Pictures = no_pictures,
) -> None:
    """Write the rows, with whatever the reader has already entered for them."""
    if len(rows) > _MOST_ROWS:
        raise BadInput(
            f"a spreadsheet holds at most {_MOST_ROWS:,} rows, and this sheet has {len(rows):,}",
            where=path,
            fix="Write a .sheet file instead.",
        )
    with replacing(path) as scratch, scratch.open("wb") as file:
        book = Workbook(write_only=True)
        book.properties.creator = "blindmark"
        for style in _styles():
            book.add_named_style(style)
        marks = book.create_sheet("Marks")
        lists = _write_rubrics(book.create_sheet("Rubric"), rubrics)
        columns = _columns(rows, rubrics)
        pictured = add_pictures(marks, list(columns), rows, pictures)
        _write_rows(marks, columns, rubrics, rows, standing, pictured)
        _add_drop_downs(marks, list(columns), rubrics, rows, lists)
        book.save(file)


def _styles() -> Iterable[NamedStyle]:
    line = Side("thin", "BFBFBF")
    for name, colour, font, number_format in (
        ("shown", None, Font("Calibri", 11), "General"),
        ("faint", None, Font("Calibri", 9, color="767676"), "General"),
        ("heading", "1F3864", Font("Calibri", 11, bold=True, color="FFFFFF"), "General"),
        ("other rubric", "F8CBAD", Font("Calibri", 11, bold=True), "General"),
        # As text, so that a note such as "=2" or "1/2" stays as it was typed.
        ("entered", "FFF9DB", Font("Calibri", 11), "@"),
    ):
        yield NamedStyle(
            name,
            font=font,
            fill=PatternFill("solid", fgColor=colour) if colour else None,
            border=Border(line, line, line, line),
            alignment=Alignment("left" if name == "faint" else None, "top", wrap_text=True),
            number_format=number_format,
            protection=Protection(locked=name != "entered"),
        )


def _cell(worksheet: Any, value: str | int, style: str) -> Any:
    cell = WriteOnlyCell(worksheet, value or None)
    cell.style = style
    if value and isinstance(value, str):
        cell.data_type = "s"
        if value.lstrip()[:1] in "=+-@":
            cell.quotePrefix = True  # it stays text even if the reader edits it
    return cell


def _write_rubrics(worksheet: Any, rubrics: Mapping[str, Rubric]) -> dict[tuple[str, str], str]:
    """Write the rubrics in full, and give the range of each part's and criterion's options."""
    lines = [("How to mark", "", "heading"), *(("", step, "shown") for step in _HOW_TO)]
    if any(len(each.required) > 1 for each in rubrics.values()):
        lines.append(("", _HOW_TO_ANSWER, "shown"))
    lists = {}
    for part, rubric in rubrics.items():
        lines.append((f"Rubric: {part}", rubric.guidance, "heading"))
        for criterion in rubric.criteria:
            encoding = cells.encoding_of(criterion)
            if criterion.title:
                how = f"{criterion.prompt} {encoding.how}".strip()
                lines.append((criterion.title, how, "other rubric"))
            first = len(lines) + 1
            lines += [(each.name, each.help, "shown") for each in encoding.listed(criterion)]
            lists[part, criterion.name] = f"Rubric!$A${first}:$A${len(lines)}"
    worksheet.column_dimensions["A"].width, worksheet.column_dimensions["B"].width = 22, 100
    for number, (*texts, style) in enumerate(lines, 1):
        worksheet.row_dimensions[number].height = _height(zip(texts, (22, 100), strict=True))
        worksheet.append([_cell(worksheet, cells.pieces(text)[0], style) for text in texts])
    return lists


def _columns(rows: Sequence[Row], rubrics: Mapping[str, Rubric]) -> dict[str, int]:
    """The headers that these rows need, in order, with their widths."""
    shown: list[str] = []
    for headers in dict.fromkeys(tuple(cells.shown_cells(row)) for row in rows):
        place = len(shown)
        for header in reversed(headers):  # a new one goes before the one that follows it
            if header in shown:
                place = shown.index(header)
            else:
                shown.insert(place, header)
    parts = dict.fromkeys(row.part for row in rows)
    columns = dict.fromkeys([cells.NUMBER, cells.PART] if len(parts) > 1 else [cells.NUMBER], 0)
    columns |= dict.fromkeys(shown, _PANE_WIDTH)
    criteria = [each for part in parts for each in rubrics[part].criteria]
    for criterion in sorted(criteria, key=lambda each: not each.required):
        beside = [header for row in rows for header in cells.cells_beside(criterion, row)]
        if criterion.required or beside:
            columns |= dict.fromkeys(beside, _PANE_WIDTH)
            columns[criterion.name] = cells.encoding_of(criterion).width
    columns |= {cells.NOTE: 0, cells.ID: 0}
    framed = (header for row in rows for pane in row.panes for header in cells.picture_cells(pane))
    widths = _WIDTHS | dict.fromkeys(framed, _PANE_WIDTH)
    return {header: widths.get(header, width) for header, width in columns.items()}


def _write_rows(
    worksheet: Any,
    columns: Mapping[str, int],
    rubrics: Mapping[str, Rubric],
    rows: Sequence[Row],
    standing: Mapping[str, Verdict],
    pictured: set[int],
) -> None:
    for place, width in enumerate(columns.values(), 1):
        worksheet.column_dimensions[get_column_letter(place)].width = width
    worksheet.freeze_panes = "A2"
    if not pictured:
        worksheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{len(rows) + 1}"
    worksheet.append([_cell(worksheet, header, "heading") for header in columns])
    for number, row in enumerate(rows, 1):
        entry = standing.get(row.token, Verdict(row.token))
        entered = cells.entered_cells(row, rubrics[row.part], entry)
        values: dict[str, Any] = cells.fixed_cells(row, rubrics[row.part]) | entered
        values |= {
            cells.NUMBER: number,
            cells.PART: row.part,
            cells.ID: cells.ID_PREFIX + row.token,
        }
        styles = dict.fromkeys(entered, "entered") | {cells.NUMBER: "faint", cells.ID: "faint"}
        if row.part != rows[0].part:
            styles[cells.PART] = "other rubric"
        texts = ((str(values.get(header, "")), width) for header, width in columns.items())
        least = FRAME_POINTS if number in pictured else 0
        worksheet.row_dimensions[number + 1].height = max(least, _height(texts))
        worksheet.append(
            [_cell(worksheet, values.get(h, ""), styles.get(h, "shown")) for h in columns]
        )


def _height(texts: Iterable[tuple[str, int]]) -> int:
    """Enough for the fullest cell: not every spreadsheet fits its rows on opening."""
    lines = max(
        sum(ceil(1.1 * cell_len(line) / width) or 1 for line in text.split("\n"))
        for text, width in texts
    )
    return min(_TALLEST_POINTS, _LINE_POINTS * lines + 6)


def _add_drop_downs(
    worksheet: Any,
    headers: list[str],
    rubrics: Mapping[str, Rubric],
    rows: Sequence[Row],
    lists: Mapping[tuple[str, str], str],
) -> None:
    first = 2
    for part, run in groupby(row.part for row in rows):
        last = first + len(list(run)) - 1
        for criterion in rubrics[part].required:
            if not cells.encoding_of(criterion).drops_down:
                continue
            column = get_column_letter(headers.index(criterion.name) + 1)
            drop_down = DataValidation(
                type="list",
                formula1=lists[part, criterion.name],
                sqref=f"{column}{first}:{column}{last}",
                allow_blank=True,
                showErrorMessage=cells.encoding_of(criterion).is_complete,
                # Sorting leaves drop-downs behind, so another rubric's mark must pass.
                errorStyle="warning" if len(rubrics) > 1 else "stop",
                error='Choose one of this row\'s marks. The "Rubric" tab explains them.',
            )
            worksheet.data_validations.append(drop_down)
        first = last + 1
