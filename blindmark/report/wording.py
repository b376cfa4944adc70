"""Phrases and tables that many sections use."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from blindmark.report.document import Cell, Grid, Section, Unit, percent, points, table
from blindmark.rubric.measures import Measure
from blindmark.text import capital

_SHORT_RUBRIC = 5
T = TypeVar("T")
Show = Callable[[Any], Cell]


def figures_table(
    id: str,
    title: str,
    columns: Mapping[str, T],
    rows: Iterable[tuple[str, Callable[[T], Any], Show]],
    note: str = "",
) -> Grid:
    """Each row is a label, how to get its figure from a column's value, and how to show it."""
    cells = ([label, *(show(get(each)) for each in columns.values())] for label, get, show in rows)
    return table(id, title, ["Figure", *columns], cells, note)


def span(values: Iterable[float | None]) -> tuple[float, float] | None:
    known = [value for value in values if value is not None]
    return (min(known), max(known)) if known else None


def worth_showing(totals: Mapping[str, int]) -> list[str]:
    """The marks that get a column: all of a short rubric, and those in use of a long one."""
    return [mark for mark, n in totals.items() if n or len(totals) <= _SHORT_RUBRIC]


def not_applicable(id: str, title: str, reason: str) -> Section:
    return Section(id, title, reason=sentence(reason))


def sentence(clause: str) -> str:
    return f"{capital(clause).rstrip('.')}."


def unit_of(measure: Measure) -> Unit:
    return percent if measure.kind == "rate" else Unit()


def gap_unit_of(measure: Measure) -> Unit:
    return points if measure.kind == "rate" else Unit(signed=True)


def ends_in_words(measure: Measure) -> str:
    if measure.lower_is_better:
        return "lower is better"
    return "0 to 100%" if measure.kind == "rate" else "{:g} to {:g}".format(*measure.ends)
