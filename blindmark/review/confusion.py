"""The confusion table, with a cursor on one cell."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, ClassVar

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from blindmark.db.filters import Filter
from blindmark.review.figures import Topic, agreed_in_words
from blindmark.text import count
from blindmark.tui.lines import one_line

if TYPE_CHECKING:
    from blindmark.stats.agreement import ReaderPair


class Confusion(Widget, can_focus=True):
    """There is a table for each topic and pair of readers that have a row in common."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1, 0)"),
        Binding("down,j", "move(1, 0)"),
        Binding("left", "move(0, -1)"),
        Binding("right", "move(0, 1)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self.tables: list[tuple[Topic, tuple[str, ...], ReaderPair]] = []
        self.row = self.column = 0
        self._by_models: Collection[str] = ()

    def fill(self, topics: Sequence[Topic], model_readers: Collection[str]) -> None:
        self._by_models = model_readers
        self.tables = [
            (topic, topic.agreement.marks, pair)
            for topic in topics
            if topic.agreement and topic.tabled and not topic.agreement.is_fine
            for pair in topic.agreement.pairs
            if pair.n
        ]
        self._open_table()

    def _open_table(self) -> None:
        """The cursor starts on the commonest disagreement."""
        if not self.tables:
            return
        topic, marks, pair = self.tables[0]
        self.row, self.column = max(
            product(range(len(marks)), repeat=2),
            key=lambda at: pair.confusion[at[0]][at[1]] * (at[0] != at[1]),
        )
        self.border_title = Content(one_line(topic.name))
        if len(self.tables) > 1:
            self.border_subtitle = f"s: next of {len(self.tables)} tables"

    def turn(self, way: int, *, whole_topic: bool = False) -> None:
        topic = self.tables[0][0]
        for _ in self.tables:
            self.tables = self.tables[way:] + self.tables[:way]
            if not whole_topic or self.tables[0][0] is not topic:
                break
        self._open_table()
        self.refresh()

    def action_move(self, down: int, across: int) -> None:
        last = len(self.tables[0][1]) - 1
        self.row = max(0, min(self.row + down, last))
        self.column = max(0, min(self.column + across, last))
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        if cell := event.style.meta.get("cell"):
            self.action_move(cell[0] - self.row, cell[1] - self.column)
            self.app.simulate_key("enter")

    @property
    def subject(self) -> Filter:
        topic, marks, pair = self.tables[0]
        first, second = pair.readers
        said = (first, marks[self.row]), (second, marks[self.column])
        return replace(topic.about or Filter(), marks=said)

    def render(self) -> Content:
        _, marks, pair = self.tables[0]
        first, second = (
            one_line(reader) + (" (model-labelled)" if reader in self._by_models else "")
            for reader in pair.readers
        )
        agreement = self.tables[0][0].agreement
        noun = agreement.noun("answer") if agreement else ""
        here = count(pair.confusion[self.row][self.column], noun)
        said = (one_line(marks[self.row]), one_line(marks[self.column]))
        return Content("\n").join(
            [
                Content.styled(agreed_in_words(pair), "bold"),
                Content.styled(f"↓ {first}   → {second}", "$text-muted"),
                Content(),
                *self._grid(),
                Content(),
                Content.assemble(
                    (here, "bold $text-accent"),
                    f": {pair.readers[0]} said {said[0]}, {pair.readers[1]} said {said[1]}.",
                ),
            ]
        )

    def _grid(self) -> list[Content]:
        """Where the columns have no room for the marks' names, they go by number."""
        _, marks, pair = self.tables[0]
        width, height = self.size
        heads = labels = [one_line(mark) for mark in marks]
        longest, digits = max(map(cell_len, labels)), len(f"{max(map(max, pair.confusion)):,}")
        across = max(longest, digits, 9) + 2
        if longest + 2 + across * len(marks) > width:
            heads = [str(number + 1) for number in range(len(marks))]
            labels = [f"{head:>2} {label}" for head, label in zip(heads, labels, strict=True)]
            longest = max(3, min(longest + 3, width - 2 - (digits + 1) * len(marks)))
            across = max(digits + 1, min(11, (width - longest - 2) // len(marks)))
        tall = 3 if 3 * len(marks) + 6 <= height else 1
        columns = ((_centred(h, across), self._ink(n == self.column)) for n, h in enumerate(heads))
        lines = [Content.assemble(" " * (longest + 2), *columns)]
        for (row, label), line in product(enumerate(labels), range(tall)):
            middle = line == tall // 2
            name = set_cell_size(label * middle, longest) + "  ", self._ink(row == self.row)
            cells = (self._cell(row, column, across, middle) for column in range(len(marks)))
            lines.append(Content.assemble(name, *cells))
        return lines

    @staticmethod
    def _ink(chosen: bool) -> str:
        return "bold $text-accent" if chosen else "$text-muted"

    def _cell(self, row: int, column: int, width: int, middle: bool) -> Content:
        counts = self.tables[0][2].confusion
        n, most = counts[row][column], max(map(max, counts))
        text = (f"{n:,}" if n else "·") * middle
        colour = "$success" if row == column else "$error"
        style = f"bold on {colour} {20 + round(30 * (n / most) ** 0.5)}%" if n else "$text-muted"
        if (row, column) == (self.row, self.column):
            style = "bold reverse $text-primary"
        elif self.app.no_color:
            style = "bold" if n else ""
        cell = Content.styled(_centred(text, width), style)
        return cell.stylize(Style.from_meta({"cell": (row, column)}))


def _centred(text: str, width: int) -> str:
    spare = width - cell_len(text)
    return " " * (spare - spare // 2) + text + " " * (spare // 2)
