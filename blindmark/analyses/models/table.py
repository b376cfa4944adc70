"""One figure for each group of rows, under every reading."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
import pandas as pd

from blindmark.analyses.inquiry import Limit
from blindmark.analyses.models.scope import OneFigure, Scope
from blindmark.analyses.models.wording import (
    NO_LABEL,
    ON_RANKS,
    averaged_heading,
    beside,
    by_reading,
    group_name,
    has_span,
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
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.arrays import mask
from blindmark.stats.estimates import ONE_QUESTION, Estimate
from blindmark.stats.figures import AVERAGE, Figure, Groups, Labels, estimate
from blindmark.study.items import Item
from blindmark.study.statuses import OUTCOMES
from blindmark.text import capital, count


@dataclass(frozen=True)
class TableCell(Figure):
    """`asked` counts the group's asks, whether or not they have a score."""

    by: Labels
    asked: int

    def counted(self, calls: str) -> Estimate:
        """The estimate whose counts stand for the cell's."""
        if calls == AVERAGE and self.average:
            return self.average
        return max(self.readings.values(), key=lambda each: each.n)

    def lacking(self, calls: str) -> str | None:
        """Why the figure that leads has no interval."""
        if self.leading(calls)[1]:
            return None
        return self.reasons.get("span") or self.reasons.get("interval", ONE_QUESTION)


@dataclass(frozen=True)
class Breakdown(OneFigure):
    """A cell for each group that has any response.

    Models are not `comparable` by their own figures if they had different questions or rivals.
    """

    cells: list[TableCell]
    comparable: bool

    @property
    def alone(self) -> Labels | None:
        return self.cells[0].by if len(self.cells) == 1 else None


def breakdown_of(
    scope: Scope, groups: Groups, items: Mapping[str, Item], figures: Sequence[Figure] | None = None
) -> Breakdown:
    """`figures` has each group's, if they are not to be the plain estimates."""
    measured, notes = scope.measured, list(scope.notes)
    figures = estimate(measured, groups) if figures is None else figures
    labels = scope.lost(groups.by, items)[list(groups.by)].to_numpy().tolist()
    lost = Counter(tuple(None if pd.isna(name) else name for name in each) for each in labels)
    cells = [
        TableCell(**vars(each), by=by, asked=len(rows) + lost[tuple(by.values())])
        for each, by, rows in zip(figures, groups.labels, groups, strict=True)
    ]
    if len(groups.rows) > len(scope.sides):
        notes.append("A question with several tags counts under each.")
    comparable = groups.by != ("model",) or scope.are_alike(groups)
    if not comparable:
        how = scope.answers.rubric.arrangement.unalike
        notes.append(f"The models {how}, so these figures give no order: the comparisons do.")
    return Breakdown(**scope.about(groups), notes=notes, cells=cells, comparable=comparable)


def breakdown_grid(
    found: Breakdown, labelled: Collection[str], ranks: Mapping[str, Ends] | None = None
) -> Grid:
    """`labelled` has the readings that are model-labelled. `ranks` adds a column, by model."""
    cells, unit = found.cells, replace(unit_of(found.measure), suffix="")
    headings, averaged = beside(found, labelled), found.calls == AVERAGE
    leading = [cell.counted(found.calls) for cell in cells]
    sizes, questions = [each.n for each in leading], [each.questions for each in leading]
    asked, intervals = [c.asked for c in cells], [unit(c.leading(found.calls)[1]) for c in cells]
    columns: dict[str, Sequence[Cell | str | int | None]] = {"n": sizes}
    if asked != sizes:
        columns["Asked"] = asked
    if questions != sizes:
        columns["Questions"] = questions
    if averaged:
        columns[averaged_heading(found, labelled)] = [unit(each.value) for each in leading]
        columns["95% interval"] = intervals
    own = [(h, [unit(c.readings[r].value) for c in cells]) for r, h in headings.items()]
    more: dict[str, Sequence[Cell]] = {}
    if has_span(found) and not (averaged and len(headings) > len(found.apart)):
        more["Span"] = [unit(c.span) for c in cells]
    if not averaged:
        more["95% interval"] = intervals
    if ranks:
        more["Rank"] = [rank_cell(ranks.get(c.by["model"] or "")) for c in cells]
    names = [(capital(name), [c.by[name] or NO_LABEL for c in cells]) for name in found.by]
    shown = [*names, *columns.items(), *own, *more.items()]
    titles, rows = [name for name, _ in shown], list(zip(*(each for _, each in shown), strict=True))
    if len(cells) == 1:  # then there is room for each reading's own interval
        titles = ["Reading", "n", "Questions", found.measure.title, "95% interval"]
        lines = [(heading, cells[0].readings[r]) for r, heading in headings.items()]
        if averaged:
            lines.insert(0, (averaged_heading(found, labelled), leading[0]))
        rows = [(h, e.n, e.questions, unit(e.value), unit(e.interval)) for h, e in lines]
        if has_span(found):
            rows.append(("Span", *sizes, *questions, unit(cells[0].span), unit(cells[0].interval)))
        if any(row[1] != asked[0] for row in rows):
            titles.insert(2, "Asked")
            rows = [(name, n, *asked, *rest) for name, n, *rest in rows]
    lacking = [(label_of(c.by.values()), why) for c in cells if (why := c.lacking(found.calls))]
    counted = f"Here n counts {found.measure.counted}."
    notes = [
        counted,
        *notes_on(found, labelled),
        *([ON_RANKS] if ranks else []),
        *why_dashes(lacking),
    ]
    title = f"{found.measure.title}{scope_in_words(found, found.alone)}{in_unit(found.measure)}"
    return table("by-model", title, titles, rows, " ".join(notes))


def breakdown_plot(found: Breakdown, labelled: Collection[str]) -> Plot | None:
    """Comparable models go from best to worst. A lone cell has a row for each reading."""
    cells, measure = found.cells, found.measure
    if not any(each.leading(found.calls)[0] for each in cells):
        return None
    if found.by == ("model",) and found.comparable:
        cells = best_first(found)
    rows = [
        Whisker(
            label_of(names[-1:]),
            *c.leading(found.calls),
            c.reasons.get("span", ""),
            group_name(names[:-1]),
        )
        for c in cells
        for names in [list(c.by.values())]
    ]
    if len(cells) == 1 and found.calls != AVERAGE:
        own = {r: (each.value, each.interval) for r, each in cells[0].readings.items()}
        rows = by_reading(own, labelled)
    name = measure.title
    return Plot(
        "by-model",
        name + scope_in_words(found, found.alone),
        f"{name} (%)" if measure.kind == "rate" else name + in_unit(measure),
        unit_of(measure),
        tuple(rows),
        plot_note(found, len(cells), labelled),
        measure.plotted,
        span_is(found),
    )


def in_unit(measure: Measure) -> str:
    if measure.lower_is_better:
        return ", where lower is better"
    return ", in %" if measure.kind == "rate" else ", from {:g} to {:g}".format(*measure.ends)


def best_first(found: Breakdown) -> list[TableCell]:
    """By the figure that leads. Cells that lack it come last."""
    sign = 1 if found.measure.lower_is_better else -1

    def place(cell: TableCell) -> float:
        ends = cell.leading(found.calls)[0]
        return sign * sum(ends) if ends else inf

    return sorted(found.cells, key=place)


def own_outcomes(scope: Scope, items: Mapping[str, Item]) -> Iterator[Limit]:
    """For each model whose own outcomes are left out, its figure with those at the worst end."""
    answers, measure = scope.answers, scope.measured.measure
    lost = scope.lost((), items)
    left_out = Counter(lost["model"][lost["status"].isin(OUTCOMES)])
    if "unreadable" in answers.left_out:
        left_out.update(
            answers.responses["model"].iloc[scope.responses[answers.unreadable[scope.responses]]]
        )
    [values], worst = (
        scope.measured.averaged.readings.values(),
        measure.ends[measure.lower_is_better],
    )
    for model, n in sorted(left_out.items()):
        own = values[mask(answers.responses["model"] == model)[scope.responses]]
        figure = np.nanmean(np.append(own, [worst] * n))
        text = (
            f"{model} gave {count(n, 'reply', 'replies')} that had no text, no end or no readable "
            f"choice, and this study leaves those out. Counted at the worst, they make its "
            f"{measure.phrase} {unit_of(measure)(float(figure)).text}."
        )
        yield Limit("own-outcomes", text, serious=True)
