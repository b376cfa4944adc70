"""What the marking screen shows of a row, as panes of text."""

from blindmark.marker.keys import SLIP_KEYS
from blindmark.marker.session import Session
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.rows import Row, Verdict
from blindmark.text import count
from blindmark.tui.panes import Box, as_read, box_of


def lettered(row: Row, rubric: Rubric) -> list[tuple[Criterion, str]]:
    """The options of criteria that need no answer. Their letters are live throughout."""
    return [(c, name) for c in rubric.criteria if not c.required for name in c.names(row.options)]


def row_panes(row: Row, rubric: Rubric, entry: Verdict) -> list[Box]:
    options = lettered(row, rubric)
    ticks = [
        (f"{key} [{'x' if name in entry.answers.get(criterion.name, ()) else ' '}] ", name)
        for key, (criterion, name) in zip(SLIP_KEYS.ljust(len(options)), options, strict=False)
    ]
    own = Box("slips", "Slips", ticks), box_of("note", "My note", entry.note or "")
    return [*as_read(row.panes), *(each for each in own if each.paragraphs)]


def guidance_pane(rubric: Rubric) -> Box:
    return box_of("guidance", "Guidance: ? shows it again, in full", rubric.guidance, boxed=True)


def rubric_pane(part: str, rubric: Rubric) -> Box:
    guidance = rubric.guidance or "The keys have other meanings here."
    return box_of("changed", f"NEW RUBRIC: {part}", guidance, boxed=True)


def feedback_pane(rubric: Rubric, entry: Verdict, intended: Verdict) -> Box:
    """In practice, what the row was meant to get, beside what the reader gave it."""
    meant, given = intended.answers, entry.answers
    lines, agrees = [], True
    for each in rubric.criteria:
        if each.name in meant or (each.name in given and not each.required):
            ours, theirs = meant.get(each.name, ()), given.get(each.name, ())
            agrees &= ours == theirs or (isinstance(ours, tuple) and set(ours) == set(theirs))
            lines.append(
                f"Intended {each.name}: {each.in_words(ours)}. You gave: {each.in_words(theirs)}."
            )
    kind, label = ("agrees", "✓ As intended") if agrees else ("differs", "✗ Not as intended")
    return box_of(kind, label, *lines, intended.note or "", boxed=True)


def closing_pane(session: Session) -> Box:
    """The page after the last row."""
    if session.unmarked:
        label = "End of the sheet"
        state = f"Still to mark: {count(session.unmarked, 'row')}."
        first = ("s", "go to the first row that has no mark")
    elif session.sheet.is_handed_in:
        label, state = "Handed in", "This sheet is handed in. Any change is still saved."
        first = ("q", "quit")
    else:
        label, state = "Ready to hand in", f"All marked: {count(session.total, 'row')}."
        first = ("Enter", "hand in the sheet")
    flagged = len(session.sheet.positions("flagged"))
    look = f"look over your rows ({flagged:,} flagged)" if flagged else "look over your rows"
    choices = (first, ("l", look), ("u", "undo the last answer"))
    paragraphs = [("", ""), ("", state), ("", ""), *((f"{key:>7}  ", to) for key, to in choices)]
    return Box("closing", label, paragraphs, boxed=True)
