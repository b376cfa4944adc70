"""Tabs of lists, each beside its row in full: the frame of a study's review, and of a pilot's."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from textual import work
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from blindmark.db.filters import Filter
from blindmark.review.confusion import Confusion
from blindmark.review.dialogs import filter_in_words
from blindmark.review.keys import Tab, tab_line
from blindmark.review.verdicts import MODEL_SIGN
from blindmark.review.views import View
from blindmark.rubric.rubric import Rubric
from blindmark.text import inert
from blindmark.tui.keys import Key, footer
from blindmark.tui.lists import Rows
from blindmark.tui.screens import Frame

Showing = Literal["rows", "enlarged", "groups", "confusion", "message"]
_OF_ROWS = (Tab.DISAGREEMENTS, Tab.ANSWERS, Tab.BOTH_WAYS)


class Place(NamedTuple):
    tab: Tab
    wanted: Filter = Filter()
    cursor: int = 0


class Browser(Frame):
    """`trail` holds the places that Esc goes back to."""

    CSS_PATH = "app.tcss"

    def __init__(
        self, title: str, keys: Sequence[Key], tabs: Sequence[Tab], rubric: Rubric
    ) -> None:
        super().__init__()
        # Two responses need the width that the list would take.
        self.HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (90 + 60 * rubric.responses, "-wide")]
        self._title, self._keys, self._tabs = title, keys, tabs
        self._criteria = [each.name for each in rubric.required]
        self.place, self.trail = Place(tabs[0]), list[Place]()
        self.rows, self.confusion = Rows(), Confusion()
        self.message = Static(id="message")
        self.area = Container(self.rows, self.page, self.confusion, self.message, id="desk")
        self.view: View | None = None
        self.showing: Showing = "message"
        self.model_readers: set[str] = set()

    def view_at(self, place: Place) -> View | str | None:
        """The list to show, or the reason that there is none. None is the confusion table."""
        raise NotImplementedError

    def status(self) -> list[str]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from (self.top, self.area, self.notice, self.hints)

    def on_mount(self) -> None:
        self.go(self.place)

    def on_resize(self) -> None:
        self.call_after_refresh(self.show_bars)

    def go(self, place: Place) -> None:
        self.place, self.view = place, None
        self.workers.cancel_group(self, "search")
        view = self.view_at(place)
        if isinstance(view, str):
            self.say(view)
        elif view:
            self.view = view
            self.rows.fill(view.columns, view.cells)
            self._search(view)
        elif self.confusion.tables:
            self._lay_out("confusion")
        else:
            self.say(
                "There is no confusion table: it needs answers marked by two readers, of 20 at "
                "most, and no slider."
            )

    def _lay_out(self, showing: Showing) -> None:
        self.showing, self.area.classes = showing, f"-{showing}"
        self.page.display = showing not in ("confusion", "message")
        if not self.entry:
            focus = {"rows": self.rows, "groups": self.rows, "confusion": self.confusion}
            self.screen_stack[0].set_focus(focus.get(showing))
            self.show_bars()

    def show_again(self) -> None:
        self._lay_out(self.showing)

    def say(self, text: str) -> None:
        self.message.update(Content(inert(text)))
        self._lay_out("message")

    @work(group="search")
    async def _search(self, view: View) -> None:
        """Rows appear as they are found, and keys are heard between slices of the store."""
        tab, wanted, cursor = self.place
        wanted = replace(wanted, show="disagreed") if tab is Tab.DISAGREEMENTS else wanted
        for found in view.search(wanted):
            first = found > cursor >= self.rows.length
            self.rows.grow(found, done=False)
            if first:
                self._lay_out("rows" if tab in _OF_ROWS else "groups")
                self.rows.action_move(cursor)
            elif not found:
                self.say("Searching…")
            await asyncio.sleep(0.1 if first else 0.002)
        self.rows.grow(self.rows.length, done=True)
        if not self.rows.length:
            none = "No disagreements" if tab is Tab.DISAGREEMENTS else f"No {view.noun}s"
            filtered = self.place.wanted != Filter()
            self.say(f"{none} match. Esc goes back." if filtered else f"{none}.")

    def on_rows_moved(self) -> None:
        if self.view and self.rows.length:
            self.page.show(*self.view.detail(self.rows.cursor), same_row=False)
        self.call_after_refresh(self.show_bars)  # by then the list has met its readers

    def show_bars(self) -> None:
        tab, wanted, _ = self.place
        self.top.show(tab_line(self._tabs, tab, self._title, self.size.width))
        if not self.entry:
            places = [self.showing, "deep" if self.trail or wanted != Filter() else "top"]
            if len(self._criteria) > 1 and self.showing != "groups":
                places.append("criteria")
            if self.showing == "enlarged":
                places += self.places
            self.hints.show(footer(self._keys, self.size.width, *places))
        words = Filter(words=wanted.words * (tab in (Tab.QUESTIONS, Tab.MODELS)))
        parts = [filter_in_words(wanted if tab in _OF_ROWS else words)]
        if self.model_readers:
            parts.append(f"{MODEL_SIGN} model-labelled: {', '.join(sorted(self.model_readers))}")
        self.tell(" · ".join(filter(None, (*parts, *self.status()))))

    @property
    def subject(self) -> object:
        if self.view and self.rows.length:
            return self.view.subject(self.rows.cursor)
        return self.confusion.subject if self.showing == "confusion" else None

    def descend(self, tab: Tab, wanted: Filter) -> None:
        self.trail.append(self.place._replace(cursor=self.rows.cursor if self.view else 0))
        self.go(Place(tab, wanted))

    def narrow(self, wanted: Filter | None) -> None:
        """Show the rows that match, on a tab where that filter means something."""
        if wanted is None or wanted == self.place.wanted:
            return
        tab, words_only = self.place.tab, wanted == replace(self.place.wanted, words=wanted.words)
        clash = tab is Tab.DISAGREEMENTS and wanted.show not in (None, "disagreed")
        stays = tab in _OF_ROWS or (words_only and tab in (Tab.QUESTIONS, Tab.MODELS))
        self.go(Place(tab if stays and not clash else Tab.ANSWERS, wanted))

    def action_tab(self, number: int) -> None:
        """A filter that was typed follows along. One that came from opening a row does not."""
        if number > len(self._tabs):
            return self.warn(f"The tabs are on keys 1 to {len(self._tabs)}.")
        wanted = (self.trail[0] if self.trail else self.place).wanted
        self.trail.clear()
        return self.go(Place(self._tabs[number - 1], wanted))

    def action_open(self) -> None:
        if isinstance(subject := self.subject, Filter):
            self.descend(Tab.ANSWERS, subject)
        elif subject:
            self._lay_out("rows" if self.showing == "enlarged" else "enlarged")
        else:
            self.warn("There is nothing to open here.")

    def action_go_back(self) -> None:
        if self.showing == "enlarged":
            self._lay_out("rows")
        elif self.trail:
            self.go(self.trail.pop())
        elif self.place.wanted != Filter():
            self.go(Place(self.place.tab))
        else:
            self.warn("There is nothing to go back to. q quits.")

    def action_step(self, rows: int) -> None:
        self.rows.action_move(rows)

    def action_reorder(self) -> None:
        if self.showing == "confusion" and self.confusion.tables[1:]:
            self.confusion.turn(1)
        else:
            self.warn("There is no other order or table here.")

    def action_criterion(self, way: int) -> None:
        """A list goes round from every criterion at once, through each alone."""
        names, wanted = [None, *self._criteria], self.place.wanted
        if len(self._criteria) < 2:
            self.warn("The rubric has only one criterion.")
        elif self.showing == "confusion":
            self.confusion.turn(way, whole_topic=True)
        else:
            name = names[(names.index(wanted.criterion) + way) % len(names)]
            self.narrow(replace(wanted, criterion=name, tick=None, marks=()))

    async def action_search(self) -> None:
        def search(words: str) -> None:
            self.close_entry()
            self.narrow(replace(self.place.wanted, words=words))

        if self.showing == "enlarged":
            await self.action_find()
        else:
            await self.ask(self.place.wanted.words, "Words to find", "search", search)
