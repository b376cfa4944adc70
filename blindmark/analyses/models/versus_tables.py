"""Model against model, as tables and plots."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from blindmark.analyses.models.versus import NO_DIFFERENCE, SPLIT, Margin, Match, Versus
from blindmark.analyses.models.wording import (
    NO_LABEL,
    ON_RANKS,
    beside,
    by_reading,
    group_name,
    notes_on,
    plot_note,
    rank_cell,
    scope_in_words,
    span_is,
    why_dashes,
)
from blindmark.report.document import Cell, Grid, Plot, Whisker, p_value, points, table
from blindmark.report.wording import gap_unit_of
from blindmark.rubric.measures import Ends
from blindmark.stats.figures import AVERAGE, span_of
from blindmark.text import capital, some

_MOST_CLAIMS = 4
_HOLM = " after Holm's correction"
_CALLS = {NO_DIFFERENCE: "unclear", SPLIT: "split"}


def claims(found: Versus) -> str:
    """The result's sentence and, where they are few, the claims themselves."""
    above: dict[str, list[str]] = {}
    for match in found.pairs if len(found.pairs) > 1 and not found.by else ():
        if match.winner and match.loser:
            above.setdefault(match.loser, []).append(match.winner)
    said = [f"{model} is below {some(others)}" for model, others in above.items()]
    return found.sentence + (f" {'; '.join(said)}." if 0 < len(said) <= _MOST_CLAIMS else "")


def has_ranks(found: Versus) -> bool:
    return len(found.ranks) > 2 and any(match.winner for match in found.pairs)


def ranks_grid(found: Versus) -> Grid | None:
    if not has_ranks(found):
        return None
    rows = ((model, rank_cell(ends)) for model, ends in found.ranks.items())
    return table("ranks", "The ranks that the data allows", ["Model", "Rank"], rows, ON_RANKS)


def versus_grid(found: Versus, labelled: Collection[str]) -> Grid:
    unit, headings = gap_unit_of(found.measure), beside(found, labelled)
    averaged = found.calls == AVERAGE
    if averaged:  # each reading's gap is in the JSON, and its figures in the table by model
        headings = {name: headings[name] for name in found.apart}
    bounded = not averaged and any(match.envelope for match in found.pairs)
    others = averaged and any(m.average and m.average.other_readers for m in found.pairs)

    def cells(match: Match) -> Iterator[tuple[str, Cell | str | int]]:
        margins, (gap, interval) = _leading(found, match), gap_of(found, match)
        yield from ((capital(name), value or NO_LABEL) for name, value in match.by.items())
        yield from zip(("First", "Second"), match.models, strict=True)
        yield "Questions", max(each.questions for each in margins)
        if averaged:
            yield "Gap", unit(gap)
        yield from ((heading, unit(match.readings[r].gap)) for r, heading in headings.items())
        if bounded:
            yield "Disputes either way", unit(match.envelope)
        yield "95% interval", unit(interval)
        if others:
            yield "For other readers", unit(match.average.other_readers if match.average else None)
        ps = span_of([each.p_holm for each in margins])
        yield "p", p_value(ps and ps[1])
        yield "Call", _CALLS.get(match.call, match.call)

    lacking = [
        (" and ".join(match.models), next(iter(reasons.values())))
        for match in found.pairs
        if (reasons := _leading(found, match)[0].reasons)
    ]
    notes = [*_notes(found, bounded), *notes_on(found, labelled, spans=False)]
    if len(found.pairs) > 1:
        notes.append("The intervals are not corrected for the number of pairs.")
    title = (
        f"{found.measure.gap_title}{scope_in_words(found)}{', in points' if unit is points else ''}"
    )
    rows = ([value for _, value in cells(match)] for match in found.pairs)
    columns = [name for name, _ in cells(found.pairs[0])]
    return table("versus", title, columns, rows, " ".join([*notes, *why_dashes(lacking)]))


def _notes(found: Versus, bounded: bool) -> Iterator[str]:
    yield found.measure.on_gaps
    if baselines := sorted({match.baseline for match in found.pairs if match.baseline}):
        yield f"Two that met only {some(baselines)} are compared by their win rates there."
    test = f"a sign-flip test gives p < 0.05{_HOLM if len(found.pairs) > 1 else ''}"
    if len(_leading(found, found.pairs[0])) > 1:
        test += " under every reading; the largest p is shown"
    yield f"The first is called higher or lower only if {test}."
    if any(match.call == SPLIT for match in found.pairs):
        yield "A split call depends on the reading."
    if bounded:
        yield "“Disputes either way” covers every way of settling them."


def _leading(found: Versus, match: Match) -> list[Margin]:
    """What its call rests on."""
    if match.average and found.calls == AVERAGE:
        return [match.average]
    return [each for name, each in match.readings.items() if name not in found.apart]


def gap_of(found: Versus, match: Match) -> tuple[Ends | None, Ends | None]:
    """The ends of the gap that leads, and its interval."""
    margins = _leading(found, match)
    return span_of([each.gap for each in margins]), span_of([each.interval for each in margins])


def versus_plot(found: Versus, labelled: Collection[str]) -> Plot | None:
    if not any(gap_of(found, match)[0] for match in found.pairs):
        return None
    rows = [
        Whisker(
            " − ".join(match.models) + (" *" if match.winner else ""),
            *gap_of(found, match),
            "no shared question",
            group_name(match.by.values()),
        )
        for match in found.pairs
    ]
    unit, name = gap_unit_of(found.measure), found.measure.gap_title
    note = plot_note(found, len(rows), labelled)
    axis = f"{name} (points)" if unit is points else name
    if len(rows) == 1 and found.calls != AVERAGE:
        (match,) = found.pairs
        own = {r: (each.gap, each.interval) for r, each in match.readings.items()}
        rows = [replace(each, group=" − ".join(match.models)) for each in by_reading(own, labelled)]
    elif any(match.winner for match in found.pairs):
        axis += f"\n* p < 0.05{_HOLM}"
    title = name + scope_in_words(found)
    return Plot("versus", title, axis, unit, tuple(rows), note, (), span_is(found))
