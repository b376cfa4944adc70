"""Model against model, as tables and plots."""

from collections.abc import Collection
from dataclasses import replace

from blindmark.analyses.models.versus import NO_DIFFERENCE, SPLIT, Match, Versus
from blindmark.analyses.models.wording import (
    NO_LABEL,
    ON_RANKS,
    by_reading,
    figure_name,
    group_name,
    headings_of,
    notes_on,
    plot_note,
    rank_cell,
    scope_in_words,
    span_is,
    why_dashes,
)
from blindmark.report.document import Grid, Plot, Whisker, p_value, points, table
from blindmark.report.wording import gap_unit_of
from blindmark.rubric.measures import WIN_RATE, Measure
from blindmark.text import capital, some

_MOST_CLAIMS = 4
_HOLM = " after Holm's correction"
_CALLS = {NO_DIFFERENCE: "unclear", SPLIT: "split"}


def claims(found: Versus) -> str:
    """The result's sentence and, where they are few, the claims themselves."""
    above: dict[str, list[str]] = {}
    for match in found.pairs if len(found.pairs) > 1 and not found.by else ():
        if match.winner:
            loser = match.models[match.models[0] == match.winner]
            above.setdefault(loser, []).append(match.winner)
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
    unit, headings = gap_unit_of(found.measure), headings_of(found.readings, labelled)
    bounded = any(match.envelope for match in found.pairs)
    rows = (
        [
            *(value or NO_LABEL for value in match.by.values()),
            *match.models,
            max(each.questions for each in match.readings.values()),
            *(unit(match.readings[reading].gap) for reading in headings),
            *([unit(match.envelope)] if bounded else []),
            unit(match.interval),
            p_value(_largest_p(match)),
            _CALLS.get(match.call, match.call),
        ]
        for match in found.pairs
    )
    columns = [*map(capital, found.by), "First", "Second", "Questions", *headings.values()]
    lacking = [
        (" and ".join(match.models), next(iter(each.reasons.values())))
        for match in found.pairs
        for each in list(match.readings.values())[:1]
        if each.reasons
    ]
    many, calls = len(found.pairs) > 1, {match.call for match in found.pairs}
    notes = [
        "Each figure is the first model's, in the pairs where it met the second."
        if found.measure == WIN_RATE
        else "Each gap is the first model less the second, on the questions that they share.",
        "The first is called higher or lower only if a sign-flip test gives p < 0.05"
        + (_HOLM if many else "")
        + (" under every reading; the largest p is shown" if len(headings) > 1 else "") + ".",
        *(["A split call depends on the reading."] if SPLIT in calls else []),
        *(["The envelope covers every way of settling the disputes."] if bounded else []),
        *notes_on(found, labelled, spans=False),
        *(["The intervals are not corrected for the number of pairs."] if many else []),
        *why_dashes(lacking),
    ]  # fmt: skip
    title = f"{_gaps(found.measure)}{scope_in_words(found)}" + (
        ", in points" if unit is points else ""
    )
    columns += [*(["Envelope"] if bounded else []), "95% interval", "p", "Call"]
    return table("versus", title, columns, rows, " ".join(notes))


def versus_plot(found: Versus, labelled: Collection[str]) -> Plot | None:
    if not any(match.span for match in found.pairs):
        return None
    rows = [
        Whisker(
            " − ".join(match.models) + (" *" if match.winner else ""),
            match.span,
            match.interval,
            "no shared question",
            group_name(match.by.values()),
        )
        for match in found.pairs
    ]
    unit, name = gap_unit_of(found.measure), _gaps(found.measure)
    note, axis = (
        plot_note(found, len(rows), labelled),
        name + (" (points)" if unit is points else ""),
    )
    if len(rows) == 1:
        (match,) = found.pairs
        own = {r: (each.gap, each.interval) for r, each in match.readings.items()}
        rows = [replace(each, group=" − ".join(match.models)) for each in by_reading(own, labelled)]
    elif any(match.winner for match in found.pairs):
        axis += f"\n* p < 0.05{_HOLM}"
    title = name + scope_in_words(found)
    return Plot("versus", title, axis, unit, tuple(rows), note, (), span_is(found))


def _largest_p(match: Match) -> float | None:
    known = [each.p_holm for each in match.readings.values() if each.p_holm is not None]
    return max(known) if len(known) == len(match.readings) else None


def _gaps(measure: Measure) -> str:
    name = figure_name(measure)
    if measure == WIN_RATE:
        return "Share of wins less losses"
    return f"Gap in {name[0].lower()}{name[1:]}"
