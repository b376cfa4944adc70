"""One figure for each group of rows, under every reading."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from blindmark.analyses.models.scope import OneFigure, Scope
from blindmark.analyses.models.wording import (
    NO_LABEL,
    ON_RANKS,
    by_reading,
    figure_name,
    group_name,
    has_span,
    headings_of,
    label_of,
    notes_on,
    plot_note,
    rank_cell,
    scope_in_words,
    span_is,
    why_dashes,
)
from blindmark.report.document import Cell, Grid, Plot, Whisker, table
from blindmark.report.wording import unit_of
from blindmark.rubric.measures import WIN_RATE, Ends, Measure
from blindmark.stats.figures import Figure, Groups, Labels, estimate
from blindmark.text import capital


@dataclass(frozen=True)
class TableCell(Figure):
    by: Labels


@dataclass(frozen=True)
class Breakdown(OneFigure):
    """A cell for each group that has any response."""

    cells: list[TableCell]

    @property
    def alone(self) -> Labels | None:
        return self.cells[0].by if len(self.cells) == 1 else None


def breakdown_of(
    scope: Scope, groups: Groups, figures: Sequence[Figure] | None = None
) -> Breakdown:
    """`figures` has each group's, if they are not to be the plain estimates."""
    measured, notes = scope.measured, list(scope.notes)
    figures = estimate(measured, groups) if figures is None else figures
    cells = [
        TableCell(**vars(each), by=by) for each, by in zip(figures, groups.labels, strict=True)
    ]
    if len(groups.rows) > len(scope.sides):
        notes.append("A question with several tags counts under each.")
    return Breakdown(
        measured.measure, groups.by, scope.condition, tuple(measured.readings), notes, cells
    )


def breakdown_grid(
    found: Breakdown, labelled: Collection[str], ranks: Mapping[str, Ends] | None = None
) -> Grid:
    """`labelled` has the readings that are model-labelled. `ranks` adds a column, by model."""
    cells, unit = found.cells, replace(unit_of(found.measure), suffix="")
    headings = headings_of(found.readings, labelled)
    sizes = [max(each.n for each in c.readings.values()) for c in cells]
    questions = [max(each.questions for each in c.readings.values()) for c in cells]
    columns: list[tuple[str, Sequence[Cell | str | int | None]]] = [
        *((capital(name), [c.by[name] or NO_LABEL for c in cells]) for name in found.by),
        ("n", sizes),
        *([("Questions", questions)] if questions != sizes else []),
        *((h, [unit(c.readings[r].value) for c in cells]) for r, h in headings.items()),
        *([("Span", [unit(c.span) for c in cells])] if has_span(found) else []),
        ("95% interval", [unit(c.interval) for c in cells]),
    ]
    if ranks:
        columns.append(("Rank", [rank_cell(ranks.get(c.by["model"] or "")) for c in cells]))
    if len(cells) == 1:  # then there is room for each reading's own interval
        own = [*cells[0].readings.values()]
        both = [cells[0]] if has_span(found) else []
        columns = [
            ("Reading", [*headings.values(), *("Span" for _ in both)]),
            ("n", [each.n for each in own] + sizes[: len(both)]),
            ("Questions", [each.questions for each in own] + questions[: len(both)]),
            (
                figure_name(found.measure),
                [unit(e.value) for e in own] + [unit(c.span) for c in both],
            ),
            ("95% interval", [unit(e.interval) for e in own] + [unit(c.interval) for c in both]),
        ]
    lacking = [
        (label_of(c.by.values()), c.reasons.get("span") or c.reasons["interval"])
        for c in cells
        if not c.interval
    ]
    counted = f"Here n counts {'pairs' if found.measure == WIN_RATE else 'answers'}."
    notes = [
        counted,
        *notes_on(found, labelled),
        *([ON_RANKS] if ranks else []),
        *why_dashes(lacking),
    ]
    title = (
        f"{figure_name(found.measure)}{scope_in_words(found, found.alone)}{_in_unit(found.measure)}"
    )
    rows = zip(*(column for _, column in columns), strict=True)
    return table("by-model", title, [name for name, _ in columns], rows, " ".join(notes))


def breakdown_plot(found: Breakdown, labelled: Collection[str]) -> Plot | None:
    """Models go from highest to lowest. A lone cell has a row for each reading."""
    cells, measure = found.cells, found.measure
    if not any(each.span for each in cells):
        return None
    if found.by == ("model",):
        cells = sorted(cells, key=lambda each: -sum(each.span) if each.span else float("inf"))
    rows = [
        Whisker(
            label_of(names[-1:]),
            c.span,
            c.interval,
            c.reasons.get("span", ""),
            group_name(names[:-1]),
        )
        for c in cells
        for names in [list(c.by.values())]
    ]
    if len(cells) == 1:
        own = {r: (each.value, each.interval) for r, each in cells[0].readings.items()}
        rows = by_reading(own, labelled)
    name = figure_name(measure)
    return Plot(
        "by-model",
        name + scope_in_words(found, found.alone),
        f"{name} (%)" if measure.kind == "rate" else name + _in_unit(measure),
        unit_of(measure),
        tuple(rows),
        plot_note(found, len(cells), labelled),
        measure.ends,
        span_is(found),
    )


def _in_unit(measure: Measure) -> str:
    return ", in %" if measure.kind == "rate" else ", from {:g} to {:g}".format(*measure.ends)
