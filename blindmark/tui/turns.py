"""A transcript as paragraphs: what was said, each call, and each result."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from blindmark.sheets.panes import ASSISTANT, Call, Conversation
from blindmark.text import capital
from blindmark.tui.lines import fit

# A result or a system prompt folds past either of these, as in turns.js.
_CHARACTERS, _LINES = 160, 3
_SHORT_CALL = 120  # characters
INKS = {"call": Style(color="yellow"), "result": Style(dim=True)}


class Said(NamedTuple):
    """Which turn a paragraph is of, from 1. Its `kind` is words, call, result or system."""

    turn: int
    kind: str


def paragraphs_of(pane: Conversation) -> Iterator[tuple[Said, str, str]]:
    """Each with its lead, which is short where two transcripts share the width."""
    call, result = ("→", "←") if pane.side else ("→ Call", "← Result")
    for number, turn in enumerate(pane.turns, 1):
        if turn.result_of or turn.role == "tool":
            yield Said(number, "result"), f"{result} {turn.result_of or ''}", turn.content
        elif turn.content or not turn.calls:
            role = "Model" if pane.side and turn.role == ASSISTANT else capital(turn.role)
            yield Said(number, "words"), role, turn.content
        for each in turn.calls:
            yield Said(number, "call"), f"{call} {each.number}", _written(each)


def _written(call: Call) -> str:
    """A few arguments of a line each go beside the name."""
    lines = call.arguments.split("\n")
    if len(call.arguments) <= _SHORT_CALL and all(re.match(r"\w+: ", line) for line in lines):
        return " · ".join([call.name, *lines])
    return f"{call.name}\n{call.arguments}".rstrip()


def folds(kind: str, text: str) -> bool:
    return kind in ("result", "system") and (len(text) > _CHARACTERS or text.count("\n") >= _LINES)


def folded(text: str, width: int) -> list[Segment]:
    """One line: how the text starts, and how much of it there is."""
    hint = " ▸ z" if width < 40 else f" ▸ z: {len(text):,} chars"
    return [Segment(fit(text, width - cell_len(hint))), Segment(hint, Style(bold=True, dim=False))]
