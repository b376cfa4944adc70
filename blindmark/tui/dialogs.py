"""Boxes that open over a screen."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from blindmark.rubric.rubric import Rubric
from blindmark.text import inert
from blindmark.tui.keys import Key, bindings, explained, footer, sign
from blindmark.tui.lines import one_line

Choice = TypeVar("Choice")


class Dialog(ModalScreen[Choice]):
    """Its `KEYS` are named on its lower edge, which also tells of a key that does nothing."""

    AUTO_FOCUS = "*"
    KEYS: ClassVar[Sequence[Key]] = ()

    def __init__(self, title: str, *parts: Widget | Content) -> None:
        super().__init__()
        widgets = [part if isinstance(part, Widget) else Static(part) for part in parts]
        self.box = VerticalScroll(*widgets, classes="dialog")
        self.box.can_focus = not any(isinstance(part, Widget) for part in parts)
        self.box.border_title = Content(one_line(title))
        self.box.border_subtitle = footer(self.KEYS, 80)

    def compose(self) -> ComposeResult:
        yield self.box

    def on_key(self, event: events.Key) -> None:
        heard = event.key in self.active_bindings
        said = Content() if heard else Content(f"{sign(event.key)} does nothing here.  ")
        self.box.border_subtitle = said.stylize("bold $text-warning") + footer(self.KEYS, 80)


class Help(Dialog[None]):
    KEYS = (
        Key({"up": "", "down": ""}, hint="scroll", yields=True),
        Key({"escape,question_mark,q,enter": "dismiss"}, hint="close"),
    )
    BINDINGS = bindings(KEYS)

    def __init__(self, title: str, before: Content, keys: Sequence[Key]) -> None:
        lines = explained((key.sign, key.help) for key in keys)
        super().__init__(title, before, Content.styled("\nKeys", "bold"), lines)


def wording_of(rubric: Rubric) -> Content:
    lines = [Content.styled(f"{inert(rubric.guidance)}\n", "italic")] if rubric.guidance else []
    for criterion in rubric.required:
        if criterion.title:
            heading = (inert(criterion.name), "bold $text-primary"), f"  {inert(criterion.prompt)}"
            lines += ([Content()] if criterion is not rubric.main else []) + [
                Content.assemble(*heading)
            ]
        for key, mark in zip(criterion.keys, criterion.options(), strict=True):
            name = inert(mark.name) if mark.name != key else ""
            if not (name or mark.help):
                continue
            wording = inert(mark.help) and ("\n  " if name else "") + inert(mark.help)
            lines.append(Content.assemble((key, "bold $text-accent"), " ", (name, "bold"), wording))
    return Content("\n").join(lines)
