"""The review screen's filter."""

from dataclasses import replace
from typing import get_args

from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Label, Select

from blindmark.db.attempts import distinct
from blindmark.db.filters import Filter
from blindmark.db.store import Store
from blindmark.rubric.ticks import NOT_TICKED, TICKED
from blindmark.study.scans.scores import Screened
from blindmark.tui.dialogs import Dialog
from blindmark.tui.keys import Key, bindings
from blindmark.tui.lines import one_line

SHOWS = {
    "disagreed": "readers disagree",
    "agreed": "readers agree",
    "pending": "second read pending",
    "noted": "noted or flagged",
    "commented": "commented",
}


def filter_in_words(wanted: Filter) -> str:
    """
    >>> filter_in_words(Filter("pending", model="smol", marks=(("a", "myth"),), words="sun"))
    'second read pending · model smol · a said myth · “sun”'
    """
    named = {"question": wanted.item, "model": wanted.model, "condition": wanted.condition}
    parts = (
        SHOWS.get(wanted.show or ""),
        *(f"{kind} {name}" for kind, name in named.items() if name is not None),
        ": ".join(filter(None, (wanted.criterion, wanted.tick))),
        *(f"{reader or 'a reader'} said {mark}" for reader, mark in wanted.marks),
        wanted.screen and f"screen {wanted.screen}",
        wanted.words and f"“{wanted.words}”",
    )
    return one_line(" · ".join(filter(None, parts)))


class FilterDialog(Dialog[Filter]):
    """Gives the filter as it stands when the dialog is closed."""

    KEYS = (
        Key({"up": "step(-1)", "down": "step(1)"}, hint="move"),
        Key({"enter": ""}, hint="choose"),
        Key({"x": "clear"}, hint="clear all"),
        Key({"escape,f": "done"}, hint="done"),
    )
    BINDINGS = bindings(KEYS)

    def __init__(self, store: Store, wanted: Filter, *, hidden: bool) -> None:
        study, self._wanted = store.study, wanted
        conditions = distinct(store, "condition")
        marks = [
            name
            for each in conditions
            for name in study.rubric_of(study.part_of(each)).main.outcomes
        ]
        if criterion := study.main_rubric.criterion(wanted.criterion or ""):
            marks = (
                [TICKED, NOT_TICKED]
                if wanted.tick
                else [*criterion.names() * (not criterion.parts)]
            )
        given = wanted.marks[0][1] if len(wanted.marks) == 1 else None
        fields = {
            "show": ("Show", SHOWS, wanted.show),
            "model": ("Model", distinct(store, "model"), wanted.model),
            "condition": ("Condition", conditions, wanted.condition),
            "marks": ("Any mark is", dict.fromkeys(marks), given),
            "screen": ("Screen says", get_args(Screened), wanted.screen),
        }
        lines = []
        for id, (label, names, value) in fields.items():
            if hidden and id in ("model", "condition", "screen"):
                continue
            options = [(Content(one_line(SHOWS[n] if id == "show" else n)), n) for n in names]
            chosen = Select.NULL if value is None else value
            select = Select(options, prompt="any", value=chosen, compact=True, id=id)
            lines.append(Horizontal(Label(label), select))
        super().__init__("Filter", *lines)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not any(select.expanded for select in self.query(Select))

    def action_step(self, way: int) -> None:
        (self.focus_next if way > 0 else self.focus_previous)()

    def action_clear(self) -> None:
        self.dismiss(Filter())

    def action_done(self) -> None:
        chosen = {str(select.id): select.selection for select in self.query(Select)}
        mark, before = chosen.pop("marks"), self._wanted.marks
        # The two marks of a confusion cell have no field here, so they stay until one is chosen.
        marks = ((None, mark),) if mark else before if len(before) > 1 else ()
        self.dismiss(replace(self._wanted, marks=marks, **chosen))  # type: ignore[arg-type]
