"""What each of the review screen's lists holds: its columns, its rows, and a row's detail."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Protocol

from rich.cells import cell_len

from blindmark.analyses.descriptions import chosen_in, standing
from blindmark.db.blindfold import Unblinded
from blindmark.db.events import add_comment, comments_of
from blindmark.db.filters import Filter, find
from blindmark.db.sealed import secrets_of
from blindmark.db.subjects import Subject, read_response, read_subject
from blindmark.readers.panes import masker_for
from blindmark.review import detail
from blindmark.review.verdicts import verdict_cells, verdict_columns
from blindmark.sheets.markup import WHOLE
from blindmark.sheets.masks import Masker
from blindmark.study.scans.scores import OpenScanner
from blindmark.text import abridged
from blindmark.tui.lists import Cells, Column
from blindmark.tui.panes import Box

if TYPE_CHECKING:
    from blindmark.analyses.readings.paired import BothWays


Detail = tuple[list[Box], str]


class View(Protocol):
    noun: str

    @property
    def columns(self) -> Sequence[Column]: ...

    def search(self, wanted: Filter) -> Iterator[int]:
        """Find the rows bit by bit, yielding how many there are so far."""

    def cells(self, index: int) -> Cells: ...

    def detail(self, index: int) -> Detail:
        """The row's panes, and a badge."""

    def subject(self, index: int) -> object:
        """What a row shows, or the filter for the rows that it sums up."""


class Desk:
    """The store as the lists read it. Its one write is a comment.

    `model_readers` gains each that is met: finding them all would mean reading every mark.
    """

    def __init__(self, seen: Unblinded, model_readers: set[str], *, hidden: bool) -> None:
        self.seen, self.hidden, self._model_readers = seen, hidden, model_readers
        self.store = store = seen.store
        self.response = lru_cache(maxsize=500)(lambda pk: self._met(read_response(seen, pk)))
        self.subject = lru_cache(maxsize=500)(lambda serial: self._met(read_subject(seen, serial)))
        self._comments = comments_of(store)
        self._secrets = secrets_of(store)
        self._scanner = OpenScanner(store.study)

    def _met(self, row: Subject) -> Subject:
        self._model_readers.update(reader for reader, given in row.given.items() if given.judge)
        return row

    def comment(self, row: Subject, text: str) -> None:
        add_comment(self.store, row.id, text)
        self._comments = comments_of(self.store)

    def screen(self, row: Subject) -> str | None:
        """Not for a vast response, whose patterns would hold up the screen."""
        response, *others = row.responses
        if (
            others
            or not (row.given and response.item.checked)
            or self.hidden
            or len(response.text) > 10 * WHOLE
        ):
            return None
        verdict = self._scanner.scan(response.text, response.item).screen
        return self._scanner.problems.get("screen", verdict)

    @cached_property
    def _masker(self) -> Masker:
        return masker_for(self.store)

    def mask(self, text: str) -> str:
        return self._masker.mask(abridged(text, WHOLE), "") if self.hidden else text

    def framed(self, row: Subject, panes: list[Box], state: str) -> Detail:
        """With the row's comments, and its badge. An id may name a model."""
        sealed = "sealed" if row.first.item.id in self._secrets else ""
        badge = " · ".join(filter(None, (sealed, state, row.id if not self.hidden else "")))
        return panes + detail.comment_boxes(self._comments.get(row.id, ()), self.mask), badge

    def signs(self, row: Subject) -> tuple[str, str]:
        flagged = any(each.flagged for each in row.given.values())
        return ("⚑" if flagged else "") + ("✎" if row.id in self._comments else ""), "odd"


class AnswerRows:
    """The list of rows: responses, or pairs of them."""

    def __init__(self, desk: Desk, wanted: Filter) -> None:
        self._desk, self._wanted, study = desk, wanted, desk.store.study
        self.noun = study.main_rubric.noun
        parts = {study.main_part, *map(study.part_of, study.ask)}
        rubrics = [study.rubric_of(part) for part in parts]
        self._verdicts = verdict_columns(rubrics, study.readers, bool(wanted.tick))
        self._pks: list[int] = []

    @property
    def columns(self) -> list[Column]:
        sides = self._desk.store.study.main_rubric.arrangement.sides
        models = (Column(f"Model {side}".strip(), 12, share=1) for side in sides)
        sources = [*models, Column("Asked", 7)][:2]
        question = Column("Question", 16, share=3)
        return [Column("", 2), *self._verdicts, question, *sources * (not self._desk.hidden)]

    def search(self, wanted: Filter) -> Iterator[int]:
        for found in find(self._desk.seen, wanted):
            self._pks += found
            yield len(self._pks)

    def subject(self, index: int) -> Subject:
        return self._desk.subject(self._pks[index])

    def cells(self, index: int) -> Cells:
        row = self.subject(index)
        first = row.first
        if row.rubric:
            verdicts = verdict_cells(row.rubric, row.given, self._wanted)[-len(self._verdicts) :]
        else:
            word = (chosen_in(first).chose or "no choice") if first.options else "unscored"
            ink = {"checked": "good", "myth": "bad", "other": "odd"}.get(word, "muted")
            verdicts = [(word, ink)] + [("", "plain")] * (len(self._verdicts) - 1)
        sources = [*(each.model for each in row.responses), first.condition][:2]
        about = [(each, "muted") for each in sources if not self._desk.hidden]
        return [self._desk.signs(row), *verdicts, (first.question, "plain"), *about]

    def detail(self, index: int) -> Detail:
        desk, row = self._desk, self.subject(index)
        shown = detail.without_names(row, desk.mask) if desk.hidden else row
        return desk.framed(
            row, detail.subject_boxes(shown, desk.screen(row)), standing(row.rubric, row.given)
        )


class BothWaysRows:
    """Filters and comments go by a pair's second answer, which is the open one if either is."""

    noun = "pair"

    def __init__(self, desk: Desk, pairs: "BothWays") -> None:
        self._desk, self._pairs = desk, pairs
        self._places = {pk: place for place, pk in enumerate(pairs.second.tolist())}
        self._found: list[int] = []

    @property
    def columns(self) -> list[Column]:
        longest = min(max(map(cell_len, self._pairs.outcomes)), 30)
        question, model = Column("Question", 16, share=3), Column("Model", 12, share=1)
        return [Column("", 2), Column("Outcome", longest), question, model]

    def search(self, wanted: Filter) -> Iterator[int]:
        self._found = []
        for found in find(self._desk.seen, wanted, list(self._places)):
            self._found += found
            yield len(self._found)

    def subject(self, index: int) -> Subject:
        return self._desk.response(self._found[index])

    def cells(self, index: int) -> Cells:
        answer = self.subject(index)
        outcome = self._pairs.outcome[self._places[answer.serial]]
        ink = ("first", "second", "odd", "bad", "good")[outcome]
        about = ((answer.first.question, "plain"), (answer.first.model, "muted"))
        return [self._desk.signs(answer), (self._pairs.outcomes[outcome], ink), *about]

    def detail(self, index: int) -> Detail:
        desk, second = self._desk, self.subject(index)
        first = desk.response(int(self._pairs.first[self._places[second.serial]]))
        return desk.framed(second, detail.both_ways_boxes(first, second), second.first.model)
