"""The list of a reader's own rows. Only the lines in view are read from the sheet."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Literal

from rich.cells import cell_len
from textual.content import Content

from blindmark.rubric.criterion import Criterion
from blindmark.sheets.panes import ResponsePane
from blindmark.sheets.sheet import Sheet
from blindmark.tui.dialogs import Dialog
from blindmark.tui.keys import Key, bindings
from blindmark.tui.lines import fit, one_line
from blindmark.tui.lists import Cells, Column, Rows
from blindmark.tui.screens import Line

_FILTERS: tuple[Literal["all", "unmarked", "flagged", "noted"], ...]
_FILTERS = ("all", "unmarked", "flagged", "noted")


def _column(criteria: Sequence[Criterion]) -> Column:
    """Wide enough for any answer. A column that has no room is left out, and never cut."""
    header = criteria[0].name.capitalize()
    names = (name for each in criteria for name in each.briefs)
    return Column(header, max(cell_len(one_line(name)) for name in (header, *names)))


class RowList(Dialog[int]):
    """Gives the position that the reader chose."""

    KEYS = (
        Key({digit: f"type('{digit}')" for digit in "1234567890"}, hint="a row's number"),
        Key({"backspace": "type('')"}),
        Key({"enter": "choose"}, hint="go there"),
        Key({"tab,right": "filter(1)"}, hint="filter"),
        Key({"shift+tab,left": "filter(-1)"}),
        Key({"escape,l,q": "dismiss"}, hint="close"),
    )
    BINDINGS = bindings(KEYS)

    def __init__(self, sheet: Sheet, position: int) -> None:
        self._tabs, self.rows = Line("tabs"), Rows()
        super().__init__("My rows", self._tabs, self.rows)
        self._sheet, self._position = sheet, min(position, len(sheet))
        self._positions: Sequence[int] = ()
        self._filter, self._typed = 0, ""
        self._cells = lru_cache(maxsize=500)(self._read)
        asked = zip_longest(*(rubric.required for rubric in sheet.rubrics.values()))
        answers = [_column([each for each in some if each]) for some in asked]
        self._columns = (
            Column("Row", max(3, len(str(len(sheet)))), right=True),
            Column("", 2),
            *answers[:1],
            Column("Question", 14, share=1),
            Column("Response", 14, share=1),
            *answers[1:],
        )

    def _read(self, position: int) -> Cells:
        row = self._sheet.row(position)
        entry = self._sheet.entry(row.token)
        criteria, given = self._sheet.rubrics[row.part].required, entry.answers
        said = (each.in_brief(given[each.name]) if each.name in given else "·" for each in criteria)
        main, *others = ((text, "second" if entry.mark else "muted") for text in said)
        return (
            (str(position), "muted"),
            (("⚑" if entry.flagged else "") + ("✎" if entry.note else ""), "second"),
            main,
            (fit(row.question, 100), "plain"),
            (fit(row.text_of(ResponsePane), 100), "muted"),
            *others,
        )

    def on_mount(self) -> None:
        self.action_filter(0)

    def action_filter(self, step: int) -> None:
        self._filter, self._typed = (self._filter + step) % len(_FILTERS), ""
        self._fill(self._position)

    def action_type(self, digit: str) -> None:
        self._filter, self._typed = 0, (self._typed + digit)[-9:] if digit else self._typed[:-1]
        self._fill(min(int(self._typed or self._position), len(self._sheet)))

    def _fill(self, position: int) -> None:
        which = _FILTERS[self._filter]
        every = range(1, len(self._sheet) + 1)
        found = self._positions = every if which == "all" else self._sheet.positions(which)
        self.rows.fill(self._columns, lambda index: self._cells(found[index]))
        self.rows.grow(len(found), done=True)
        self.rows.cursor = found.index(position) if position in found else 0
        self.call_after_refresh(self.rows.action_move, 0)
        tabs = (
            (f" {name} ({len(found):,}) ", "bold reverse $text-primary")
            if name == which
            else f" {name} "
            for name in _FILTERS
        )
        self._tabs.show(Content.assemble(*tabs, self._typed and f"   row {self._typed}"))

    def action_choose(self) -> None:
        if self._positions:
            self.dismiss(self._positions[self.rows.cursor])
