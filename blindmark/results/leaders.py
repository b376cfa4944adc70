"""Which model did best and worst, by how much, and how sure that is, in a researcher's words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from blindmark.analyses.models.table import TableCell, best_first, breakdown_plot
from blindmark.analyses.models.versus import (
    DIFFERENT_READERS,
    NO_DIFFERENCE,
    SPLIT,
    UNTESTED,
    Match,
    Versus,
    holds_for_others,
)
from blindmark.analyses.models.versus_tables import gap_of
from blindmark.analyses.preference_tables import plot_of_strengths, strongest_first
from blindmark.report.document import Grid, Plot, Whisker
from blindmark.report.wording import gap_unit_of, unit_of
from blindmark.results.view import Results
from blindmark.rubric.measures import Measure
from blindmark.text import count, some

_MOST_PLOTTED, _MOST_NAMED = 10, 3
_CERTAINTY = {
    NO_DIFFERENCE: "which could be chance",
    SPLIT: "and whether that is chance depends on whose marks are used",
    DIFFERENT_READERS: "but different people read them, so it may be the readers' strictness",
}


def in_order(results: Results) -> list[TableCell]:
    """The models that have a figure, best first. It is empty if the data gives no order."""
    if (table := results.by_model) is None:
        return []
    cells = [cell for cell in best_first(table) if cell.leading(table.calls)[0]]
    if table.comparable:
        return cells
    by_name = {_name(cell): cell for cell in cells}
    return [by_name[name] for name in strongest_first(results) if name in by_name]


def standing(results: Results) -> Iterator[str]:
    """The finding, and then how sure it is."""
    if (table := results.by_model) is None or len(table.cells) < 2:
        return
    cells, versus = in_order(results), results.versus
    where = f"In {table.condition}, " if len(results.conditions) > 1 and table.condition else ""
    if len(cells) < 2:
        if versus:
            yield from _without_an_order(versus, where, results.asked.arrangement.unalike)
        return
    measure, best, worst = table.measure, cells[0], cells[-1]
    top, bottom = (unit_of(measure)(cell.leading(table.calls)[0]).text for cell in (best, worst))
    first, last = _name(best), _name(worst)
    if not table.comparable:
        yield (
            f"{_said(first, opens=True)} was the strongest and {_said(last)} the weakest, allowing "
            f"for whom each model met. They won {top} and {bottom} of their pairs."
        )
    elif top == bottom:
        yield f"{where}{'e' if where else 'E'}very model had the same {_phrase(measure)}: {top}."
    else:
        level = [
            cell for cell in cells if cell.leading(table.calls)[0] == best.leading(table.calls)[0]
        ]
        names = (_said(_name(c), opens=not (at or where)) for at, c in enumerate(level))
        leaders, loser = some([*names], _MOST_NAMED), _said(last)
        if measure.has_a_direction:
            sense = ", where lower is better" if measure.lower_is_better else ""
            figure = f"{_phrase(measure)} {top}{sense}"
            yield f"{where}{leaders} did best ({figure}) and {loser} worst ({bottom})."
        else:
            highest = f"had the highest {_phrase(measure)} ({top})"
            yield f"{where}{leaders} {highest} and {loser} the lowest ({bottom})."
    yield " ".join(_by_tests(versus, first, last) if versus else _by_intervals(results, cells))


def _name(cell: TableCell) -> str:
    return cell.by["model"] or ""


def _said(name: str, *, opens: bool = False) -> str:
    """In a sentence, a name that is a bare number would read as a figure."""
    return f"{'Model' if opens else 'model'} {name}" if name.isdecimal() else name


def _phrase(measure: Measure) -> str:
    return measure.phrase.replace(f'"{measure.name}"', f"“{measure.name}”")


def _by_tests(versus: Versus, first: str, last: str) -> Iterator[str]:
    rivals = {
        rival: match
        for match in versus.pairs
        for own, rival in (match.models, match.models[::-1])
        if own == first
    }
    if last in rivals and rivals[last].call != UNTESTED:
        yield from _gap(versus, rivals[last], first)
    behind = [rival for rival in rivals if rivals[rival].winner == first]
    if versus.ranks[first] == (1, 1) and len(rivals) > 1:
        yield f"{_said(first, opens=True)} is clearly ahead of all {len(rivals)} others."
    elif len(rivals) > 1:
        close = some([_said(rival) for rival in rivals if rival not in behind], _MOST_NAMED)
        yield f"The top place is not settled: {_said(first)} is not clearly ahead of {close}."
    elif rivals[last].call == UNTESTED:
        yield "They share too few questions to tell that from chance."


def _gap(versus: Versus, match: Match, first: str, between: str = "them") -> Iterator[str]:
    """How far `first` is ahead of the other."""
    unit = replace(gap_unit_of(versus.measure), signed=False)
    sign = 1 if (match.models[0] == first) != versus.measure.lower_is_better else -1
    gap, interval = (
        unit(sorted(sign * end for end in ends or ())).text for ends in gap_of(versus, match)
    )
    points = " points" if versus.measure.kind == "rate" else ""
    what = match.gap_called(versus.measure, f" between {between}")
    yield (
        f"{what} is {gap}{points} (95% interval {interval}), "
        f"{_CERTAINTY.get(match.call, 'which is more than chance')}."
    )
    if match.winner and (holds := holds_for_others(match)) is not None:
        yield f"It {'should' if holds else 'may not'} hold for other readers."
    elif match.winner and match.average and match.average.readers:
        whom = "these readers" if match.average.readers > 1 else "this reader"
        yield f"That speaks only of {whom}."


def _by_intervals(results: Results, cells: list[TableCell]) -> Iterator[str]:
    """Among so many models that no two are tested unasked."""
    if not (rows := [row for row in _rows(results) if row.interval]):
        return
    top, *rest = rows
    low, high = top.interval or (0, 0)
    near = [r.label for r in rest if r.interval and r.interval[0] <= high and r.interval[1] >= low]
    if near:
        yield (
            f"The top place is not settled: the 95% interval of {_said(top.label)} overlaps "
            f"those of {len(near)} of the other {len(cells) - 1}."
        )
    else:
        yield f"The 95% interval of {_said(top.label)} overlaps no other model's."


def _without_an_order(versus: Versus, where: str, how: str) -> Iterator[str]:
    """From the comparisons alone."""
    won = [match for match in versus.pairs if match.winner]
    losers = Counter(match.loser for match in won)
    opening = f"{where}{'t' if where else 'T'}he models {how}, so they are compared two at a time"
    if all(match.call == UNTESTED for match in versus.pairs):
        return
    if not won:
        yield f"{opening}. None was clearly ahead of another."
        return
    (worst, times), best = (
        losers.most_common(1)[0],
        [m for m, at in versus.ranks.items() if at == (1, 1)],
    )
    others = count(len(versus.ranks) - 1, "other")
    last, ahead = _said(worst or ""), "None was clearly the best"
    if best:
        ahead = f"{_said(best[0], opens=True)} was clearly ahead of the rest"
    behind = f"{last} was clearly behind {times} of the {others}" if len(versus.ranks) > 2 else ""
    yield f"{opening}. {', and '.join(filter(None, [ahead, behind]))}."
    beaten = (match for match in won if match.loser == worst)
    widest = max(beaten, key=lambda match: abs(sum(gap_of(versus, match)[0] or ())))
    winner = widest.winner or ""
    yield " ".join(_gap(versus, widest, winner, f"{_said(winner)} and {last}"))


def _plot(results: Results) -> Plot | None:
    if (table := results.by_model) is None:
        return None
    if not table.comparable and (plot := plot_of_strengths(results)):
        return plot
    return breakdown_plot(replace(table, notes=[]), results.labelled)


def _rows(results: Results) -> tuple[Whisker, ...]:
    return plot.rows if (plot := _plot(results)) else ()


def standing_plot(results: Results) -> Plot | None:
    """The models at each end, if there are many."""
    if (plot := _plot(results)) and (hidden := len(plot.rows) - _MOST_PLOTTED) > 1:
        between = Whisker(f"{hidden} more", None, None)
        plot = replace(plot, rows=(*plot.rows[: _MOST_PLOTTED - 3], between, *plot.rows[-3:]))
    return plot and replace(plot, id="summary")


def ordered(results: Results, grid: Grid) -> Grid:
    """A table with a row for each model, in their order if the data gives one."""
    places = {cell.by["model"]: place for place, cell in enumerate(in_order(results))}
    rows = sorted(grid.rows, key=lambda row: places.get(str(row[0].value), len(places)))
    return replace(grid, rows=tuple(rows))
