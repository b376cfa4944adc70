"""Figures laid out both ways: by two breakdowns, or by one and the criteria."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from blindmark.analyses.models.scope import naturally
from blindmark.analyses.models.table import Breakdown, TableCell, breakdown_grid, in_unit
from blindmark.analyses.models.wording import (
    NO_LABEL,
    has_span,
    label_of,
    notes_on,
    scope_in_words,
    span_is,
    why_dashes,
)
from blindmark.report.document import UNDEFINED, Cell, Grid, table
from blindmark.report.wording import unit_of
from blindmark.rubric.measures import Measure
from blindmark.stats.figures import AVERAGE
from blindmark.text import capital, some


class _Placed(NamedTuple):
    row: tuple[str | None, ...]
    column: str
    table: Breakdown
    cell: TableCell

    @property
    def counts(self) -> tuple[int, int]:
        return self.cell.counted(self.table.calls).n, self.cell.asked


def grid_of(found: Breakdown, others: Mapping[str, Breakdown], labelled: Collection[str]) -> Grid:
    """`others` has the further criteria. Groups that hardly cross are listed."""
    if others:
        return criteria_grid(found, others, labelled)
    if len(found.by) < 2:
        return breakdown_grid(found, labelled)
    values = {name: list(dict.fromkeys(c.by[name] for c in found.cells)) for name in found.by}
    across = min(reversed(found.by), key=lambda name: (not values[name][1:], len(values[name])))
    down = [name for name in found.by if name != across]
    placed = [
        _Placed(tuple(c.by[name] for name in down), c.by[across] or NO_LABEL, found, c)
        for c in found.cells
    ]
    rows = {each.row for each in placed}
    if len(rows) < 2 or 2 * len(placed) <= max(2, len(values[across])) * len(rows):
        return breakdown_grid(found, labelled)
    # The cells are in the order of their first name, and a later name's values may come in any.
    if across != "condition":
        values[across].sort(key=lambda value: (value is None, naturally(value or "")))
    if across == found.by[0] and "condition" not in down:
        placed.sort(key=lambda each: [(v is None, naturally(v or "")) for v in each.row])
    title = found.measure.title + scope_in_words(found) + in_unit(found.measure)
    columns = [value or NO_LABEL for value in values[across]]
    return _grid("by-model", title, down, columns, placed, labelled)


def criteria_grid(
    first: Breakdown, others: Mapping[str, Breakdown], labelled: Collection[str]
) -> Grid:
    tables = {_heading(each.measure): each for each in (first, *others.values())}
    placed = [
        _Placed(tuple(cell.by.values()), heading, each, cell)
        for heading, each in tables.items()
        for cell in each.cells
    ]
    title = f"Each criterion{scope_in_words(first)}"
    return _grid("by-criterion", title, first.by, list(tables), placed, labelled)


def _heading(measure: Measure) -> str:
    ends = "%" if measure.kind == "rate" else "{:g} to {:g}".format(*measure.ends)
    return f"{measure.title} ({'lower is better' if measure.lower_is_better else ends})"


def _grid(
    id: str,
    title: str,
    names: Sequence[str],
    columns: Sequence[str],
    placed: Sequence[_Placed],
    labelled: Collection[str],
) -> Grid:
    """A row gives the counts that most of its cells have, and the other cells give their own."""
    rows: dict[tuple[str | None, ...], dict[str, _Placed]] = {}
    for each in placed:
        rows.setdefault(each.row, {})[each.column] = each
    usual = {
        row: Counter(each.counts for each in own.values()).most_common(1)[0][0]
        for row, own in rows.items()
    }
    counts = ["n", "Asked"] if any(n != asked for n, asked in usual.values()) else ["n"]
    lines = (
        [
            *(label or NO_LABEL for label in row),
            *usual[row][: len(counts)],
            *(_cell(own[name], usual[row]) if name in own else None for name in columns),
        ]
        for row, own in rows.items()
    )
    notes = list(_notes(placed, labelled))
    if any(each.counts != usual[each.row] for each in placed):
        notes.insert(1, "A cell with other counts gives its own n, over any larger number asked.")
    if len(placed) < len(rows) * len(columns):
        notes.append(f"A group with no answers has a dash ({UNDEFINED}).")
    return table(id, title, [*map(capital, names), *counts, *columns], lines, " ".join(notes))


def _cell(placed: _Placed, usual: tuple[int, int]) -> Cell:
    """The figure that leads, over its interval."""
    unit, (n, asked) = replace(unit_of(placed.table.measure), suffix=""), placed.counts
    figure, interval = map(unit, placed.cell.leading(placed.table.calls))
    shown = [figure.text, interval.text] if figure.value else [figure.text]
    lines = [text if "-" in text else text.replace(" to ", "–") for text in shown]
    if placed.counts != usual:
        lines.append(f"n={n:,}" if n == asked else f"n={n:,}/{asked:,}")
    return Cell(figure.value, "\n".join(lines))


def _notes(placed: Sequence[_Placed], labelled: Collection[str]) -> Iterator[str]:
    first = placed[0].table
    yield f"Each figure has its 95% interval with it, and n counts {first.measure.counted}."
    if first.calls != AVERAGE and has_span(first):
        yield f"A figure that is a range is the {span_is(first)}."
    if judges := [name for name in first.readings if name in labelled and name not in first.apart]:
        yield f"The marks of {some(judges)} are model-labelled."
    if first.apart:
        yield f"The model-labelled marks of {some(first.apart)} are no part of these figures."
    tables = {each.column: each.table for each in placed}.values()
    yield from dict.fromkeys(note for each in tables for note in notes_on(each, (), spans=False))
    yield from why_dashes(
        (label_of([*each.row, each.column]), why)
        for each in placed
        if (why := each.cell.lacking(each.table.calls))
    )
