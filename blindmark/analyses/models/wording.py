"""What tables and comparisons have in common, worded to stand alone in a paper."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from blindmark.analyses.models.scope import POOLED, OneFigure
from blindmark.analyses.readers import HEADINGS
from blindmark.db.attempts import UNKNOWN_MODEL
from blindmark.report.document import Cell, Unit, Whisker
from blindmark.report.wording import sentence, span
from blindmark.rubric.measures import Ends
from blindmark.stats.figures import AVERAGE, Labels
from blindmark.text import some

_MOST_BESIDE = 5
NO_LABEL = "(none)"
ON_RANKS = "A rank is as wide as the differences that can be claimed allow."


def by_reading(
    own: Mapping[str, tuple[float | None, Ends | None]], labelled: Collection[str]
) -> list[Whisker]:
    headings = headings_of(list(own), labelled)
    return [Whisker(headings[r], span([value]), interval) for r, (value, interval) in own.items()]


def headings_of(readings: Sequence[str], labelled: Collection[str]) -> dict[str, str]:
    pooled = HEADINGS if tuple(readings[:2]) == POOLED else {}
    return {
        name: pooled.get(name)
        or (f"Reader {name}" if len(name) < 3 else name) + ("†" if name in labelled else "")
        for name in readings
    }


def beside(found: OneFigure, labelled: Collection[str]) -> dict[str, str]:
    """The headings of the readings that a table has room for."""
    own = [name for name in found.readings if name not in found.apart]
    is_crowded = found.calls == AVERAGE and not 1 < len(own) <= _MOST_BESIDE
    return headings_of(found.apart if is_crowded else found.readings, labelled)


def averaged_heading(found: OneFigure, labelled: Collection[str]) -> str:
    """A lone reader's average is their own figure."""
    own = [name for name in found.readings if name not in found.apart]
    return "Average" if own[1:] else headings_of(own, labelled)[own[0]]


def notes_on(found: OneFigure, labelled: Collection[str], *, spans: bool = True) -> Iterator[str]:
    several, covers = len(found.readings) - len(found.apart) > 1, ""
    if several and found.calls == AVERAGE:
        yield "The average counts every marked row once, at the mean of its readers' marks."
    elif several:
        covers = f", and covers every {'reading' if is_pooled(found) else 'reader'}'s"
    if spans and has_span(found):
        yield "The span runs from the lowest reader's figure to the highest."
    yield f"The interval takes questions as the sample{covers}."
    if any(name in labelled for name in found.readings):
        yield f"† Model-labelled{', and no part of the other figures' if found.apart else ''}."
    yield from found.notes


def is_pooled(found: OneFigure) -> bool:
    return found.readings[:2] == POOLED


def plot_note(found: OneFigure, rows: int, labelled: Collection[str]) -> str:
    if rows == 1 or len(found.readings) == 1 or found.calls == AVERAGE:
        text = "Lines are 95% intervals, which take questions as the sample."
    else:
        text = (
            f"Bars show the {span_is(found)}. Lines are 95% intervals, which take questions as "
            "the sample and cover the whole bar."
        )
    names = [name for name in found.readings if name in labelled]
    if names:
        text += f" The marks of {some(names)} are model-labelled."
    return " ".join([text, *found.notes])


def has_span(found: OneFigure) -> bool:
    return len(found.readings) - len(found.apart) > 1 and not is_pooled(found)


def span_is(found: OneFigure) -> str:
    return "least and most" if is_pooled(found) else "span between readers"


def why_dashes(lacking: Iterable[tuple[str, str]]) -> list[str]:
    """Each reason for a dash once, with the rows that it explains."""
    rows: dict[str, list[str]] = {}
    for row, reason in lacking:
        rows.setdefault(reason, []).append(row)
    return [sentence(f"for {some(names, 4)}, {reason}") for reason, names in rows.items()]


def scope_in_words(found: OneFigure, alone: Labels | None = None) -> str:
    """It names a group that is `alone`, and the condition if the study has others."""
    by = f" by {some(found.by)}" if found.by else ""
    if alone is not None:
        names = [name for name in alone.values() if name != UNKNOWN_MODEL]
        by = f" for {group_name(names)}" if names else ""
    named = found.condition and any(found.condition in note for note in found.notes)
    return by + (f" ({found.condition})" if named else "")


def label_of(values: Iterable[str | None]) -> str:
    return group_name(values) or "All"


def group_name(values: Iterable[str | None]) -> str:
    return ", ".join(value or NO_LABEL for value in values)


def rank_cell(ends: Ends | None) -> Cell:
    return Unit(places=0)(ends)
