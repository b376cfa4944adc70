"""A finished pilot round, for its readers to discuss. It is given no store, model or condition."""

from collections.abc import Iterator
from dataclasses import replace

from blindmark.analyses.descriptions import standing
from blindmark.analyses.pilots import PilotReview, PilotRow
from blindmark.db.filters import Filter, is_marked_so
from blindmark.files.pictures import Pictures, no_pictures
from blindmark.review.browser import Browser, Place
from blindmark.review.checks import check_boxes
from blindmark.review.figures import FigureRows, Topic, agreed_in_words
from blindmark.review.highlights import highlighted
from blindmark.review.keys import PILOT_KEYS, Tab
from blindmark.review.verdicts import verdict_cells, verdict_columns, verdict_pane
from blindmark.review.views import View
from blindmark.sheets.rows import Verdict
from blindmark.tui.dialogs import Help, wording_of
from blindmark.tui.keys import bindings
from blindmark.tui.lists import Cells, Column
from blindmark.tui.panes import Box, as_read


class PilotRows:
    noun = "row"

    def __init__(self, pilot: PilotReview) -> None:
        self._pilot, [self._rubric] = pilot, pilot.rubrics.values()
        self._found: list[PilotRow] = []
        self._wanted = Filter()
        self._verdicts = verdict_columns([self._rubric], pilot.readers, tick=False)

    @property
    def columns(self) -> list[Column]:
        return [
            Column("Row", 3, right=True),
            Column("", 1),
            *self._verdicts,
            Column("Question", 16, 1),
        ]

    def _given(self, row: PilotRow) -> dict[str, Verdict]:
        return {reader: row.entries.get(reader, Verdict("")) for reader in self._pilot.readers}

    def _matches(self, row: PilotRow, wanted: Filter) -> bool:
        given, rubric = self._given(row), self._rubric
        texts = (*(pane.text for pane in row.row.panes), *(e.note or "" for e in given.values()))
        whole = "\n".join(texts).casefold()
        # The main criterion's table is of marks, which for ticks are "none" and "some".
        if wanted.marks and wanted.criterion == rubric.main.name:
            wanted = replace(wanted, criterion=None)
        wanted = replace(wanted, marks=tuple((r, m.replace("\n", "; ")) for r, m in wanted.marks))
        return is_marked_so(wanted, rubric, given) and all(
            w in whole for w in wanted.words.casefold().split()
        )

    def search(self, wanted: Filter) -> Iterator[int]:
        self._wanted = wanted
        found = (row for row in self._pilot.rows if self._matches(row, wanted))
        self._found = sorted(found, key=lambda row: row.number)
        yield len(self._found)

    def subject(self, index: int) -> PilotRow:
        return self._found[index]

    def cells(self, index: int) -> Cells:
        row = self._found[index]
        given = self._given(row)
        verdicts = verdict_cells(self._rubric, given, self._wanted)[-len(self._verdicts) :]
        flag = "⚑" if any(each.flagged for each in given.values()) else ""
        return [(str(row.number), "muted"), (flag, "odd"), *verdicts, (row.row.question, "plain")]

    def detail(self, index: int) -> tuple[list[Box], str]:
        row = self._found[index]
        given = self._given(row)
        panes = [verdict_pane(self._rubric, given, {}), *as_read(row.row.panes)]
        panes = [highlighted(each, self._rubric, given) for each in panes]
        panes += check_boxes(self._rubric, row.row.options, given)
        return panes, standing(self._rubric, given)


class PilotApp(Browser):
    BINDINGS = bindings(PILOT_KEYS)

    def __init__(self, pilot: PilotReview, pictures: Pictures = no_pictures) -> None:
        self._pilot, [(self._part, self._rubric)] = pilot, pilot.rubrics.items()
        tabs = (Tab.DISAGREEMENTS, Tab.ANSWERS, Tab.CONFUSION, Tab.AGREEMENT)
        super().__init__(f"Pilot round {pilot.round}", PILOT_KEYS, tabs, self._rubric)
        self.page.easel.pictures = pictures
        agreements = {self._rubric.main.name: pilot.agreement, **pilot.summary.criteria}
        self._topics = [
            Topic(name, Filter(criterion=name if self._rubric.main.title else None), agreement)
            for name, agreement in agreements.items()
        ]
        entries = ((reader, e) for row in pilot.rows for reader, e in row.entries.items())
        self.model_readers = {reader for reader, entry in entries if entry.judge}
        self.confusion.fill(self._topics, self.model_readers)

    def view_at(self, place: Place) -> View | str | None:
        if place.tab is Tab.CONFUSION:
            return None
        return FigureRows(self._topics) if place.tab is Tab.AGREEMENT else PilotRows(self._pilot)

    def status(self) -> list[str]:
        name = self.place.wanted.criterion
        topic = next((each for each in self._topics if each.name == name), self._topics[0])
        on = f"{topic.name}: " if len(self._topics) > 1 and not name else ""
        assert topic.agreement
        return ["models hidden", on + agreed_in_words(topic.agreement)]

    def action_help(self) -> None:
        self.push_screen(Help(f"Rubric: {self._part}", wording_of(self._rubric), PILOT_KEYS))
