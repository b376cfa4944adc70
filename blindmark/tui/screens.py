"""What the marking and review screens share: their frame, themes and way of failing."""

import os
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, ClassVar

from rich.segment import Segment
from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.theme import Theme
from textual.widget import Widget

from blindmark.errors import BadInput
from blindmark.sheets.markup import WHOLE
from blindmark.text import storable
from blindmark.tui.keys import Key, footer, sign
from blindmark.tui.lines import one_line
from blindmark.tui.page import Page, painted
from blindmark.tui.pictures import open_pictures

if TYPE_CHECKING:
    from textual.widgets import Input

_LIGHT = Theme(
    "paper",
    primary="#1f6fd0",
    secondary="#7a5fc0",
    accent="#c96a00",
    warning="#e08600",
    error="#d8364a",
    success="#1f9d55",
    foreground="#1f2328",
    background="#fcfcfa",
    surface="#f3f4f6",
    panel="#e1e6ed",
    dark=False,
)


class Line(Widget):
    """One line of text whose change needs no layout."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.content = Content()
        self._state: object = None

    def show(self, content: Content) -> None:
        if not content.is_same(self.content):
            self.content, self._state = content, None
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual asks for every line between two that have changed, so the last is kept."""
        base, width = self.visual_style, self.size.width
        if (state := (base, width, crop)) != self._state:
            parts = self.content.truncate(width - 2, ellipsis=True).pad_left(1).render(base, "")
            line = [Segment(text, style.rich_style) for text, style in parts]
            self._state, self._strips = state, painted(self, [line], crop, base.rich_style)
        return self._strips


class Frame(App[None]):
    """Dark, or light where the terminal says that it is, or with no colour under NO_COLOR.

    `entry` is the line being typed, if any.
    """

    TITLE = "blindmark"
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]
    CSS = """
    Line { height: 1; }
    #top, #hints { background: $panel; }
    Input { padding: 0 1; }
    Input:nocolor > .input--cursor { text-style: reverse; }
    ModalScreen { align: center middle; }
    .dialog {
        width: 100%;
        max-width: 84;
        height: auto;
        max-height: 100%;
        padding: 0 1;
        background: $surface;
        border: round $primary;
        border-title-color: $text-primary;
        border-title-style: bold;
        border-subtitle-color: $foreground;
        scrollbar-size-vertical: 1;
    }
    """

    def __init__(self) -> None:
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.register_theme(_LIGHT)
        if self.no_color:
            self.theme = "ansi-dark"
        elif os.environ.get("COLORFGBG", "").endswith((";7", ";15")):
            self.theme = _LIGHT.name
        self.top, self.notice, self.hints = Line("top"), Line("notice"), Line("hints")
        self.page, self._told, self._sought = Page(), "", ""
        self.entry: Input | None = None

    def show_again(self) -> None:
        """Bring the screen up to date, once something has stopped covering it."""

    @property
    def covered(self) -> bool:
        return len(self.screen_stack) > 1

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in ("quit", "simulate_key") or not (self.covered or self.entry)

    def on_key(self, event: events.Key) -> None:
        if self.entry:
            if event.key == "escape":
                event.prevent_default()
                self.close_entry()
        elif not self.covered and event.key not in self.active_bindings:
            self.warn(f"{sign(event.key)} does nothing here. ? lists the keys.")

    def tell(self, text: str) -> None:
        self._told = text
        self.notice.show(Content.styled(one_line(text), "$foreground 70%"))

    def warn(self, text: str, colour: str = "warning") -> None:
        self.notice.display = True
        self.notice.show(Content.styled(f" {one_line(text)} ", f"bold reverse $text-{colour}"))

    async def ask(
        self, text: str, prompt: str, hint: str, then: Callable[[str], None], leave: str = "cancel"
    ) -> None:
        """Open a line to type in. Enter gives it to `then`, which closes it if all is well."""
        from textual.widgets import Input

        self.entry = Input(one_line(text), prompt, select_on_focus=False, compact=True)
        self._on_enter, self.notice.display = then, False
        keys = Key({"enter": ""}, hint=hint), Key({"escape": ""}, hint=leave)
        self.hints.show(footer(keys, self.size.width))
        await self.screen.mount(self.entry, before=self.hints)
        self.screen.set_focus(self.entry)

    def on_input_submitted(self, event: "Input.Submitted") -> None:
        self._on_enter(storable(event.value).strip())

    def close_entry(self) -> None:
        if self.entry:
            self.entry.remove()
        self.entry, self.notice.display = None, True
        self.show_again()

    def action_scroll(self, lines: int, pages: int) -> None:
        if not self.page.scroll_pane(lines, pages):
            self.warn(f"There is no more {'above' if lines + pages < 0 else 'below'}.")
        else:
            self.tell(self._told)

    def action_next_pane(self) -> None:
        if not self.page.next_pane():
            self.warn("No other part of this row has more to show.")

    @property
    def places(self) -> list[str]:
        """What the row in view has, for the footer's hints."""
        has = {"turns": self.page.transcripts, "folds": any(r.foldable for r in self.page.reels)}
        return [place for place in has if has[place] and self.page.display]

    def action_turn(self, way: int) -> None:
        if "turns" not in self.places:
            self.warn("This row has no conversation.")
        elif self.page.step(way):
            self.tell(self._told)
        else:
            self.warn(f"There is no {'later' if way > 0 else 'earlier'} turn.")

    def action_fold(self) -> None:
        if "folds" not in self.places:
            self.warn("Nothing in this row folds.")
        else:
            self.tell("Unfolded. z folds again." if self.page.fold() else "Folded.")

    async def action_find(self) -> None:
        def find(words: str) -> None:
            if not words:
                return self.close_entry()
            self._sought, self.notice.display = words, True
            at, matches = self.page.find(words)
            if not matches:
                return self.warn("That is not in this row.")
            return self.tell(f"Match {at:,} of {matches:,}.")

        await self.ask(self._sought, "Words to find in this row", "next match", find, leave="close")
        if self.entry:
            self.entry.select_all()

    def action_markdown(self) -> None:
        page = self.page
        page.markdown = not page.markdown
        page.redraw()
        long = any(len(text) > WHOLE for reel in page.reels for _, text in reel.pane.paragraphs)
        said = f"Markdown, up to {WHOLE:,} characters." if long else "Markdown."
        self.tell(f"{said} m goes back to verbatim text." if page.markdown else "Verbatim text.")

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        """It lasts until the program ends, since a browser may be slow to start."""
        return TemporaryDirectory(prefix="blindmark-")

    def action_pictures(self) -> None:
        panes = (reel.pane for reel in self.page.reels if self.page.display)
        texts = ((pane.label, text) for pane in panes for _, text in pane.paragraphs)
        self.tell(open_pictures(texts, self.page.easel.pictures, Path(self._scratch.name)))

    def action_theme(self) -> None:
        if self.no_color:
            self.warn("There is no theme while NO_COLOR is set.")
        else:
            self.theme = _LIGHT.name if self.current_theme.dark else "textual-dark"

    def action_leave(self) -> None:
        self.exit()

    def _fatal_error(self) -> None:
        # Textual would print every local variable. `run_or_raise` raises the error instead.
        self.panic()

    def run_or_raise(self) -> None:
        self.run()
        if self._exception:
            raise self._exception


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def need_terminal(screen: str, otherwise: str) -> None:
    """Refuse to start where a screen would wait for keys that cannot come."""
    if not has_terminal():
        fix = f"Run this in one, with no pipe or redirection. Without one, use {otherwise}"
        raise BadInput(f"the {screen} screen needs a terminal", fix=fix)
