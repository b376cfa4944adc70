"""The section that `status` prints."""

import math

from blindmark.db.blindfold import Progress
from blindmark.report.document import Cell, Grid, Paragraph, Section, section, table
from blindmark.results.status import Standing
from blindmark.text import count


def status_sections(standing: Standing) -> list[Section]:
    plan = "sealed" if standing.sealed else "not sealed"
    if standing.amendments:
        plan += f", with {count(standing.amendments, 'amendment')}"
    columns = ("Asked", "Answered", "Readable", "Rate-limited", "Failed", "To ask")
    cells = [vars(cell).values() for cell in standing.coverage]
    apart = standing.responses - sum(cell.answered for cell in standing.coverage)
    note = ""
    if apart:
        note = f"Not counted: {count(apart, 'response')} to unscored items or in a pilot."
    overview = section(
        "status",
        standing.title,
        f"{count(standing.items, 'item')}, {count(standing.responses, 'response')}. "
        f"The plan is {plan}.",
        table("coverage", "", ("Model", "Condition", *columns), cells, note) if cells else None,
        *(Paragraph(f"{m} is paused until {at}.", "warning") for m, at in standing.paused.items()),
        _readers(standing.readers),
        *(Paragraph(text, "warning") for text in standing.warnings),
        standing.why,
    )
    return [overview]


def _readers(readers: list[Progress]) -> Grid | None:
    columns = ["Reader", "Marked", "Rows", "State"]
    if any(each.pace for each in readers):
        columns += ["Seconds a row", "Minutes left"]
    rows = ([e.reader, e.marked, e.rows, _state(e), *_pace(e)][: len(columns)] for e in readers)
    return table("readers", "", columns, rows) if any(each.rows for each in readers) else None


def _pace(reader: Progress) -> tuple[Cell | None, int | None]:
    if reader.pace is None:
        return None, None
    left = 0 if reader.handed_in else reader.rows - reader.marked
    return Cell(reader.pace, f"{reader.pace:.1f}"), math.ceil(reader.pace * left / 60)


def _state(reader: Progress) -> str:
    if reader.left:
        return "left"
    if reader.handed_in:
        return "imported" if reader.imported else "handed in"
    if not reader.marked:
        return "none collected" if reader.issued else "not started"
    return "all marked, not handed in" if reader.marked == reader.rows else "marking"
