"""A response with every reader's highlights on it."""

from collections.abc import Mapping

from blindmark.rubric.highlights import with_highlights
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.rows import Verdict
from blindmark.tui.panes import Box


def highlighted(box: Box, rubric: Rubric | None, given: Mapping[str, Verdict]) -> Box:
    """It is never Markdown, which would break across their brackets."""
    names = [c.name for c in rubric.criteria if c.is_placed] if rubric else []
    if box.kind != "response" or not names:
        return box
    own = {
        reader: tuple(each for name in names for each in verdict.answers.get(name, ()))
        for reader, verdict in given.items()
    }
    return box._replace(paragraphs=[("", with_highlights(box.paragraphs[0][1], own))], prose=False)
