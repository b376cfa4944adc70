"""The marking screen. It is given a sheet, and can reach nothing else."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.geometry import Size
from textual.screen import Screen

from blindmark.errors import BadInput, CannotSave
from blindmark.files.sqlite import plain_errors
from blindmark.marker.bars import RubricKeys, progress_line
from blindmark.marker.highlighter import Highlighter
from blindmark.marker.keyboard import Keyboard
from blindmark.marker.keys import HIGHLIGHT_KEYS, KEYS
from blindmark.marker.panes import (
    closing_pane,
    feedback_pane,
    guidance_pane,
    lettered,
    row_panes,
    rubric_pane,
)
from blindmark.marker.session import Session
from blindmark.marker.widgets import widget_of
from blindmark.rubric.criterion import Criterion, Value
from blindmark.sheets.rows import Row, Verdict
from blindmark.sheets.sheet import Sheet
from blindmark.text import count
from blindmark.tui.keys import bindings, footer
from blindmark.tui.lines import one_line
from blindmark.tui.panes import Box, as_read
from blindmark.tui.screens import Frame, need_terminal

_WIDE = Size(110, 16)  # the size from which the rubric has a column of its own
_WIDE_FOR_PAIRS = 160
_ONCE_PAINTED = 0.03  # seconds
_HELD = "Ignored a key that was held down or repeated too fast."


class MarkingApp(Frame):
    CSS_PATH = "app.tcss"
    BINDINGS = bindings(KEYS)

    def __init__(self, sheet: Sheet, intended: Mapping[str, Verdict] | None = None) -> None:
        super().__init__()
        self.session, self.intended, self.keyboard = Session(sheet), intended, Keyboard()
        self.page.easel.pictures = sheet.picture
        self._first_panes = sheet.row(1).panes if len(sheet) else ()
        self.rubric_keys = RubricKeys(_part_at(sheet, 1))
        self._part = _part_at(sheet, self.session.position - 1)
        self._shown = self._prepared = 0
        self._new_rubric, self._opening = False, True
        self._take_back: Callable[[], object] | None = None
        self._highlighter, self._coming = Highlighter(""), Highlighter("")

    def compose(self) -> ComposeResult:
        yield self.top
        yield Container(self.page, self.rubric_keys, id="desk")
        yield self.notice
        yield self.hints

    def on_mount(self) -> None:
        self._fit(self.size)
        self._show("Carrying on where you left off." if self.session.sheet.bookmark else "")

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size)

    def _fit(self, size: Size) -> None:
        pair = any(pane.side for pane in self._first_panes)
        wide = size.width >= (_WIDE_FOR_PAIRS if pair else _WIDE.width)
        self.screen_stack[0].set_class(wide and size.height >= _WIDE.height, "-wide")
        self.screen_stack[0].set_class(pair, "-pair")
        self._show_progress(size.width)
        self._show_hints(size.width)

    def _show_hints(self, width: int) -> None:
        if not self.entry:
            self.hints.show(_hints(width, *(["selecting"] if self._highlighting else self.places)))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.keyboard.hear(event.key, event.time)
        await super().on_event(event)

    def post_display_hook(self) -> None:
        # Not the time now: the terminal may have had the row, and answered, before this runs.
        if self.page.drawn_at is not None and not self.covered:
            self.keyboard.paint(self.page.drawn_at)
            if self._prepared != self._shown:
                self._prepared = self._shown
                self.set_timer(_ONCE_PAINTED, self._prepare)

    def _prepare(self) -> None:
        sheet = self.session.sheet
        with suppress(BadInput):  # a damaged row is told of when it is reached
            if coming := sheet.next_unmarked(self.session.position):
                row = sheet.row(coming)
                self.page.prepare(as_read(row.panes))
                if self._highlighting:
                    self._coming = self._highlighter.following(row.response)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action.startswith("cursor") and not self._highlighting:
            return False
        if action == "slip":
            return parameters[0] in range(len(self._lettered)) and super().check_action(
                action, parameters
            )
        if action == "edit":
            return self.session.typing and super().check_action(action, parameters)
        if action == "answer" and parameters == ("x",) and self.session.row:
            return super().check_action(action, parameters) and any(
                "x" in c.keys for c in self.session.criteria
            )
        return super().check_action(action, parameters)

    @property
    def _lettered(self) -> list[tuple[Criterion, str]]:
        return lettered(self.session.row, self.session.rubric) if self.session.row else []

    @property
    def _highlighting(self) -> bool:
        session = self.session
        return session.gathering and widget_of(session.criteria[session.step]).selects

    def _with_highlights(self, panes: list[Box], row: Row, *, same_row: bool) -> list[Box]:
        """The response as plain text, so that no Markdown can move an offset."""
        session = self.session
        if not same_row or self._highlighter.response != row.response:
            ready, self._coming = self._coming, Highlighter("")
            is_ready = ready.response == row.response
            self._highlighter = ready if is_ready else Highlighter(row.response)
        self._highlighter.given = (
            *session.entry.answers.get(session.criteria[session.step].name, ()),
        )
        draw = self._highlighter.draw
        return [each._replace(draw=draw) if each.kind == "response" else each for each in panes]

    def show_again(self) -> None:
        self.keyboard.cover()
        self._fit(self.size)
        self._show()

    def _show(self, notice: str = "") -> None:
        session, row, entry = self.session, self.session.row, self.session.entry
        same_row = self._shown == session.position
        if not same_row:
            self.keyboard.cover()
            self._new_rubric = row is not None and row.part != self._part
            self._opening, self._shown = not self._shown, session.position
        self._part = row.part if row else self._part
        panes = row_panes(row, session.rubric, entry) if row else [closing_pane(session)]
        if row and self._highlighting:
            panes = self._with_highlights(panes, row, same_row=same_row)
        if rubric := session.sheet.rubrics.get(self._part):
            guidance = rubric.guidance
            if self._new_rubric or (row and guidance and self._opening and not self._feedback):
                new = self._new_rubric
                panes.insert(0, rubric_pane(self._part, rubric) if new else guidance_pane(rubric))
                guidance = ""
            if intended := self._feedback:
                panes.append(feedback_pane(rubric, entry, intended))
                notice = "Enter goes on."
            step = session.criteria[session.step] if row else rubric.main
            panes += [] if intended else widget_of(step).panes(step, entry.answers)
            self.rubric_keys.show(self._part, rubric, step, entry.answers, guidance)
            self.rubric_keys.draft = str(session.draft)
        badges = ("⚑ flagged" if entry.flagged else "", entry.mark and f"✓ my mark: {entry.mark}")
        self.page.show(panes, " · ".join(filter(None, badges)), same_row=same_row)
        self._show_progress(self.size.width)
        self._show_hints(self.size.width)
        self.tell(notice)

    def _show_progress(self, width: int) -> None:
        title = "Practice" if self.intended else f"Reader {one_line(self.session.sheet.reader)}"
        self.top.show(progress_line(self.session, title, width - 2))

    @property
    def _feedback(self) -> Verdict | None:
        """In practice, what was intended for this row, once the reader has marked it."""
        entry = self.session.entry
        done = entry.mark and not (self.session.gathering and entry.seconds is None)
        return self.intended.get(entry.token) if self.intended and done else None

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except CannotSave as error:
            from blindmark.marker.dialogs import NotSaved

            self.bell()
            self._open(NotSaved(error))

    def _open(self, dialog: Screen[Any]) -> None:
        self.keyboard.cover()
        self.push_screen(dialog, self._closed_dialog)

    def _closed_dialog(self, position: int | None) -> None:
        with self._saving():
            if position:
                self.session.go(position)
            self._show()

    def _meant_for_this_row(self) -> bool:
        """Whether the latest key may act on the row. If it may not, the reader is told."""
        if self.keyboard.held:
            self.warn(_HELD)
        elif self.keyboard.early:
            self.warn("Ignored a key pressed before this row was shown.")
        elif self.session.row is None:
            self.warn("There is no row here. ← goes back.")
        else:
            return True
        self.bell()
        return False

    def action_edit(self, key: str) -> None:
        """Nothing is saved before Enter, so a key that came early or twice is taken as it is."""
        session = self.session
        criterion = session.criteria[session.step]
        if not self._feedback:
            given = session.entry.answers.get(criterion.name)
            session.draft = widget_of(criterion).edited(criterion, given, session.draft, key)
        self._show()

    def _give_draft(self) -> None:
        session = self.session
        criterion = session.criteria[session.step]
        number = str(session.draft) or session.entry.answers.get(criterion.name, "")
        if criterion.allows(number):
            self._answer(number)
        else:
            session.draft = ""
            self._show()
            self.warn(criterion.usage)

    def action_answer(self, key: str) -> None:
        session = self.session
        if session.typing:
            if key.isdigit():
                self.action_edit(key)
            return
        take_back, self._take_back = self._take_back, None
        with self._saving():
            if take_back and self.keyboard.was_held:
                take_back()
                self._show()
            if not self._meant_for_this_row():
                return
            criterion = session.criteria[session.step]
            name = dict(zip(criterion.keys, criterion.names(), strict=True)).get(key)
            if self._feedback:
                self.warn("This row is marked. Enter goes on, and u lets you try again.")
            elif name is None:
                keys = criterion.keys
                self.warn(f"The {criterion.noun}s are on keys {keys[0]} to {keys[-1]}.")
            elif self._highlighting:
                session.highlight(self._highlighter.added(name))
                self._show("Enter goes on, once every fault is highlighted.")
            elif session.gathering:
                again = criterion.name in session.entry.answers
                toggle = partial(session.tick, criterion, name)
                toggle()
                self._take_back = toggle if again else session.undo
                self._show()
            else:
                self._answer(name)

    def _answer(self, value: Value) -> None:
        session = self.session
        here, token, criteria = session.position, session.entry.token, session.rubric.required
        session.answer(value, self.keyboard.lap(), stay=token in (self.intended or {}))
        self._take_back = session.undo
        if session.position == here:
            self._show()
        else:
            saved = session.sheet.entry(token).answers
            given = " · ".join(each.in_brief(saved[each.name]) for each in criteria)
            back = " Back to a row that you skipped." if session.position < here else ""
            self._show(f"Saved row {here:,}: {given}.{back}")

    def action_cursor(self, words: int, lines: int, extending: bool) -> None:
        cursor = self._highlighter
        cursor.go(cursor.word_below(lines) if lines else cursor.at + words, extending=extending)
        self.page.redraw()

    def action_cursor_row(self, rows: int) -> None:
        self.action_step(rows)

    def action_cursor_stretch(self) -> None:
        cursor = self._highlighter
        cursor.open = not cursor.open
        self.tell("Extend it with the arrows, then press its number." if cursor.open else "")

    def action_cursor_close(self) -> None:
        self._highlighter.close()
        self._show()

    def action_cursor_missing(self) -> None:
        self._highlighter.go_to_missing()
        self._show("Now press the number of its kind.")

    def action_cursor_remove(self) -> None:
        if (left := self._highlighter.removed()) == self._highlighter.given:
            self.warn("There is no highlight under the cursor.")
        elif not self._feedback and self._meant_for_this_row():
            with self._saving():
                self.session.highlight(left)
                self._show("Removed.")

    def action_slip(self, index: int) -> None:
        session = self.session
        if session.row and self._meant_for_this_row():
            with self._saving():
                session.tick(*self._lettered[index])
                self._show()

    def action_criterion(self, way: int) -> None:
        if self.session.step + way in range(len(self.session.criteria)):
            self.session.step += way
            self._show()
        else:
            self.warn(f"There is no {'later' if way > 0 else 'earlier'} criterion.")

    def action_undo(self) -> None:
        if self.keyboard.held:
            self.warn(_HELD)
            return
        with self._saving():
            undone = self.session.undo()
            said = undone is not None and f"Undid {undone} on this row."
            self._show(said or "There is no mark to undo.")

    def action_step(self, rows: int) -> None:
        here = self.session.position
        with self._saving():
            self.session.go(here + rows)
            edge = f"There is no {'later' if rows > 0 else 'earlier'} row."
            self._show(edge if self.session.position == here else "")

    def action_skip(self) -> None:
        here = self.session.position
        with self._saving():
            self.session.skip()
            last = self.session.row and self.session.position == here
            self._show("This is the only row with no mark." if last else "")

    def action_flag(self) -> None:
        if self._meant_for_this_row():
            with self._saving():
                self.session.flag()
                self._show()

    async def action_note(self) -> None:
        # Opened even when pressed early: otherwise the note's letters would run as commands.
        if self.session.row or self._meant_for_this_row():
            note = self.session.entry.note or ""
            await self.ask(note, "Your note on this row", "save the note", self._save_note)

    def _save_note(self, text: str) -> None:
        with self._saving():
            self.session.note(text)
            self.close_entry()

    def action_list(self) -> None:
        from blindmark.marker.row_list import RowList

        self._open(RowList(self.session.sheet, self.session.position))

    def action_help(self) -> None:
        from blindmark.marker.dialogs import rubric_help

        if rubric := self.session.sheet.rubrics.get(self._part):
            self._open(rubric_help(self._part, rubric))

    def action_enter(self) -> None:
        session = self.session
        take_back, self._take_back = self._take_back, None
        if self.keyboard.held:
            with self._saving():
                if take_back and self.keyboard.was_held:
                    take_back()
                    self._show()
                self.warn(_HELD)
        elif self._feedback:
            self.action_skip()
        elif session.typing:
            if self._meant_for_this_row():
                with self._saving():
                    self._give_draft()
        elif session.gathering:
            if self._meant_for_this_row():
                with self._saving():
                    self._answer(session.entry.answers.get(session.criteria[session.step].name, ()))
        elif session.unmarked:
            self.warn(f"Not handed in: {count(session.unmarked, 'row')} still to mark.")
        else:
            with self._saving():
                if not session.sheet.is_handed_in:
                    session.sheet.hand_in()
                self.exit()


@lru_cache
def _hints(width: int, *places: str) -> Content:
    keys = KEYS
    if places == ("selecting",):
        keys = (*HIGHLIGHT_KEYS, *(key for key in KEYS if key.hint in ("undo", "help")))
    return footer(keys, width, *places)


def _part_at(sheet: Sheet, position: int) -> str:
    return sheet.row(max(position, 1)).part if len(sheet) else ""


def need_marking_terminal() -> None:
    need_terminal("marking", "a spreadsheet: blindmark sheet --reader R --out R.xlsx")


def mark_sheet(sheet: Sheet, *, intended: Mapping[str, Verdict] | None = None) -> None:
    """Run the screen until the reader quits or hands in.

    `intended`, by token, makes it a practice round: after each row, the reader is shown that
    entry's answers, with its note as the reason.
    """
    need_marking_terminal()
    with plain_errors(sheet.path):
        MarkingApp(sheet, intended).run_or_raise()
