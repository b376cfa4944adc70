"""The researcher's screen. It can add a comment, and has no way to change a mark."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual import work
from textual.worker import WorkerCancelled, get_current_worker

from blindmark.db.blindfold import Unblinded
from blindmark.db.events import Kind, latest
from blindmark.db.filters import Filter
from blindmark.db.pictures import pictures_of
from blindmark.db.subjects import Subject
from blindmark.errors import BlindmarkError
from blindmark.files.sqlite import plain_errors
from blindmark.review.browser import Browser, Place
from blindmark.review.dialogs import FilterDialog
from blindmark.review.figures import FigureRows
from blindmark.review.keys import KEYS, SIGNS, Tab
from blindmark.review.views import AnswerRows, BothWaysRows, Desk, View
from blindmark.tui.dialogs import Help
from blindmark.tui.keys import bindings, explained

if TYPE_CHECKING:
    from blindmark.review.tables import GroupRows, Whole

# A study this small is read whole at once. A larger one waits until a tab needs it.
_READ_AHEAD = 20_000
_TELLING = (Tab.BOTH_WAYS, Tab.QUESTIONS, Tab.MODELS)


class ReviewApp(Browser):
    BINDINGS = bindings(KEYS)

    def __init__(self, seen: Unblinded, *, hidden: bool = False) -> None:
        study = seen.store.study
        rubric, tabs = study.main_rubric, list(Tab)[:6]
        if rubric.main.title or not rubric.main.shares or study.rates:
            tabs.append(Tab.FIGURES)
        super().__init__(study.title, KEYS, tabs, rubric)
        self.page.easel.pictures = pictures_of(seen.store)
        self.desk = Desk(seen, self.model_readers, hidden=hidden)
        self.place = Place(Tab.DISAGREEMENTS if seen.store.length("marks") else Tab.ANSWERS)
        self._whole: Whole | BlindmarkError | None = None
        self._groups: dict[Tab, GroupRows] = {}
        self._reading = False
        self._pending = 0
        self._unread = seen.before
        self._early = latest(seen.store, Kind.LOOK, early=True) is not None

    def on_mount(self) -> None:
        if self.desk.store.length("attempts") < _READ_AHEAD:
            self.set_timer(0.3, self._start_reading)

    def view_at(self, place: Place) -> View | str | None:
        tab, whole = place.tab, self._whole
        if tab in (Tab.DISAGREEMENTS, Tab.ANSWERS):
            return AnswerRows(self.desk, place.wanted)
        if self.desk.hidden and tab in _TELLING:
            return "This tab names models or conditions, which are hidden. h shows them."
        if whole is None:
            self._start_reading()
            return "Reading the study…"
        if isinstance(whole, BlindmarkError):
            return str(whole)
        if tab is Tab.BOTH_WAYS and whole.pairs:
            return BothWaysRows(self.desk, whole.pairs)
        if tab is Tab.BOTH_WAYS:
            why = whole.results.reasons.get("both_readers", "no pair has every reader's marks")
            return f"There are no pairs: {why}."
        return FigureRows(whole.topics) if tab is Tab.FIGURES else self._groups.get(tab)

    def status(self) -> list[str]:
        groups = self._groups.get(self.place.tab) if self.view else None
        pending = self._pending and self.place.tab not in (Tab.DISAGREEMENTS, Tab.ANSWERS)
        return [
            "models hidden" if self.desk.hidden else "",
            f"sorted by {groups.orders[0]}" if groups else "",
            f"round {self._unread.number} is still being read" if self._unread else "",
            "looked at early" if self._early else "",
            f"second read pending: {self._pending:,}" if pending else "",
        ]

    def _start_reading(self) -> None:
        if not self._reading:
            self._reading = True
            self._read_whole()

    @work(thread=True)
    def _read_whole(self) -> None:
        from blindmark.review.tables import read_whole

        worker = get_current_worker()

        def tell(step: str, done: int, total: int) -> None:
            if worker.is_cancelled:
                raise WorkerCancelled
            self.call_later(self._show_reading, f"{step}… {done / max(total, 1):.0%}")

        try:
            own = self.desk.seen.apart()
            with own.store, plain_errors(own.store.path):
                self.call_later(self._have_whole, read_whole(own, tell))
        except BlindmarkError as error:
            self.call_later(self._have_whole, error)
        except WorkerCancelled:
            return

    def _show_reading(self, progress: str) -> None:
        if self._whole is None and self.view is None:
            self.say(f"{progress}\n\nTabs 1 and 2 work meanwhile.")

    def _have_whole(self, whole: "Whole | BlindmarkError") -> None:
        from blindmark.review.tables import GroupRows

        self._whole = whole
        if not isinstance(whole, BlindmarkError):
            readers = whole.results.readers
            self.model_readers |= {name for name in readers if readers[name].model_labelled}
            self._pending = whole.results.second_reading.pending
            self.confusion.fill(whole.topics, self.model_readers)
            self._groups = {
                Tab.QUESTIONS: GroupRows(whole, "item"),
                Tab.MODELS: GroupRows(whole, "model"),
            }
        if self.view is None:
            self.go(self.place)

    def action_hide(self) -> None:
        """A filter on a model or condition would tell it, so it is dropped."""
        self.desk.hidden = not self.desk.hidden
        tab, wanted, _ = self.place
        blind = replace(wanted, model=None, condition=None, screen=None)
        self.trail = [each for each in self.trail if each.wanted == Filter()]
        self.go(Place(tab, blind, self.rows.cursor if self.view and blind == wanted else 0))

    def action_both_ways(self) -> None:
        subject = self.subject
        if isinstance(subject, Subject) and not self.desk.hidden:
            subject = Filter(item=subject.first.item.id, model=subject.first.model)
        if isinstance(subject, Filter):
            self.descend(Tab.BOTH_WAYS, subject)
        else:
            self.warn("Both ways needs an answer, with its model shown.")

    def action_reorder(self) -> None:
        if self.view and (groups := self._groups.get(self.place.tab)):
            groups.next_order()
            self.go(self.place._replace(cursor=0))
        else:
            super().action_reorder()

    def action_filter(self) -> None:
        dialog = FilterDialog(self.desk.store, self.place.wanted, hidden=self.desk.hidden)
        self.push_screen(dialog, self.narrow)

    async def action_comment(self) -> None:
        if isinstance(row := self.subject, Subject):
            save = partial(self._save_comment, row)
            await self.ask("", "Your comment on this answer", "save the comment", save)
        else:
            self.warn("A comment needs an answer.")

    def _save_comment(self, row: Subject, text: str) -> None:
        try:
            if text:
                self.desk.comment(row, text)
        except BlindmarkError as error:
            self.bell()  # the text stays in the box, to be tried again
            self.warn(f"NOT SAVED: {error.cause}", "error")
        else:
            self.close_entry()
            self.rows.action_move(0)

    def action_help(self) -> None:
        self.push_screen(Help("Signs", explained(SIGNS), KEYS))
