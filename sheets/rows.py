"""A row, which is all that a reader is given, and their verdict on it."""

import hmac
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import msgspec
from msgspec.json import encode

from blindmark.files.pictures import Pictures, no_pictures
from blindmark.rubric.criterion import Options, Value
from blindmark.rubric.preference import LEFT, RIGHT
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.panes import (
    Asked,
    Checked,
    Conversation,
    Myth,
    Offered,
    Pane,
    ResponsePane,
    Sequel,
    Turn,
)
from blindmark.study.items import Item


@dataclass(frozen=True, slots=True)
class Row:
    """What is to be marked: `panes` in reading order, no two with one label.

    `part` names its rubric, and `question` stands for it in a list.
    """

    token: str
    part: str
    question: str
    panes: tuple[Pane, ...]
    options: Options = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        token: str,
        part: str,
        question: str,
        checked: str,
        myth: str,
        response: str,
        context: Sequence[Pane] = (),
        options: Options | None = None,
    ) -> Self:
        """A conversation in the `context` stands for the question, and responses for the one."""
        offered = {pane.label: pane.options for pane in context if isinstance(pane, Offered)}
        context = [pane for pane in context if not isinstance(pane, Offered)]
        kinds = set(map(type, context))
        own = (
            Asked("question", "" if Conversation in kinds else question),
            Checked("checked answer", checked),
            Myth("myth", myth),
        )
        alone = () if ResponsePane in kinds else (ResponsePane("response", response),)
        shown = (*(pane for pane in own if pane.content), *context, *alone)
        panes = tuple(sorted(shown, key=lambda pane: isinstance(pane, Sequel)))
        return cls(token, part, question, panes, {**(options or {}), **offered})

    @classmethod
    def about(
        cls,
        token: str,
        part: str,
        rubric: Rubric,
        question: str,
        item: Item,
        response: str,
        context: Sequence[Pane] = (),
    ) -> Self:
        """Take from an item only what a reader may see."""
        options = {c.name: brought for c in rubric.criteria if (brought := c.brought_by(item))}
        return cls.of(token, part, question, item.checked, item.myth, response, context, options)

    def text_of(self, kind: type[Pane]) -> str:
        """That of its first pane of this kind, or nothing."""
        return next((pane.text for pane in self.panes if isinstance(pane, kind)), "")

    @property
    def response(self) -> str:
        """The text that is to be marked, as its reader is shown it. Of a pair, the left one's."""
        return self.text_of(ResponsePane)

    @property
    def context(self) -> tuple[Pane, ...]:
        """The panes that are neither the item's own nor its one response."""
        own = Asked | Checked | Myth | ResponsePane
        return tuple(pane for pane in self.panes if pane.side or not isinstance(pane, own))


def together(rows: Sequence[Row]) -> Row:
    """The row that shows the responses of one row, or of two side by side.

    A pane that two have in common is shown once.
    """
    left, *others = rows
    if not others:
        return left
    [right], context = others, list[Pane]()
    sides = [{pane.label: pane for pane in row.context} for row in (left, right)]
    for label, pane in (sides[0] | sides[1]).items():
        blank = type(pane)(label)
        if type(pane) is Conversation:  # a side that has none was asked only the question
            alone = right if label in sides[0] else left
            blank = Conversation(label, (Turn("user", alone.question),))
        one, other = (side.get(label, blank) for side in sides)
        if one == other:
            context.append(pane)
        else:
            context.append(msgspec.structs.replace(one, label=f"{label} ({LEFT})", side="left"))
            context.append(msgspec.structs.replace(other, label=f"{label} ({RIGHT})", side="right"))
    context.append(ResponsePane(LEFT, left.text_of(ResponsePane), side="left"))
    context.append(ResponsePane(RIGHT, right.text_of(ResponsePane), side="right"))
    key = left.text_of(Checked), left.text_of(Myth)
    return Row.of(left.token, left.part, left.question, *key, "", context, left.options)


@dataclass(frozen=True, slots=True)
class Verdict:
    """All that a reader says of a row at one moment: an answer to each criterion, by its name.

    `mark` sums up the first answer, and is None until the row has all that it requires.
    `judge` names the model that gave it, and `detail` holds its exchange as JSON.
    `by_name` is the codec's: it says which of two shapes the answers are stored in.
    """

    token: str
    answers: Mapping[str, Value] = field(default_factory=dict)
    mark: str | None = None
    note: str | None = None
    flagged: bool = False
    at: str | None = None
    seconds: float | None = None
    judge: str | None = None
    detail: str | None = None
    by_name: bool = False

    def answered(self, rubric: Rubric, changes: Mapping[str, Value | None]) -> Self:
        """With these answers given, or taken back by None. Its time is unchanged."""
        merged = {**self.answers, **changes}
        answers = {
            each.name: value
            for each in rubric.criteria
            if (value := merged.get(each.name)) is not None and (value or each.required)
        }
        mark = None if rubric.waiting(answers) else rubric.mark_of(answers)
        return replace(
            self, answers=answers, mark=mark, by_name=bool(answers and rubric.main.title)
        )

    @property
    def said(self) -> tuple[str | None, Mapping[str, Value]]:
        """What two verdicts must have in common to be the same one."""
        return self.mark, self.answers

    def fault(self, rubric: Rubric, row: Row | None = None) -> str | None:
        """Why no face could have made this verdict under the rubric, and of that `row`."""
        if self.mark is not None and self.mark not in rubric.names:
            return f'"{self.mark}" is not in the rubric'
        criteria = {c.name: c.over(row.response) if row else c for c in rubric.criteria}
        brought = row.options if row else {}
        for name, value in self.answers.items():
            asked = criteria.get(name)
            if not asked or (asked.required and not asked.allows(value, brought)):
                shown = value if isinstance(value, str) else "; ".join(value)
                return f'"{shown}" is not an answer to "{name}" on this row'
        if self.answered(rubric, {}).said != self.said:
            return "its mark does not follow from its answers"
        return None


class Contents(NamedTuple):
    """What any kind of sheet is written from. `entries` are the reader's own earlier ones."""

    study: str
    reader: str
    batch: int
    rubrics: Mapping[str, Rubric]
    rows: Iterable[Row]
    entries: Iterable[Verdict] = ()
    pictures: Pictures = no_pictures


def token_for(secret: str, reader: str, item: str, key: str, response: str, copy: int) -> str:
    """A row's name on one reader's sheet. Rows are ordered by it.

    It depends on no model or condition, so renaming those cannot move a row. `copy` counts earlier
    rows with the very same item and response.
    """
    message = encode([reader, item, key, response, copy])
    return hmac.new(bytes.fromhex(secret), message, "sha256").hexdigest()[:20]


def is_turned(secret: str, token: str) -> bool:
    """Whether the pair with this token has its two texts in falling order, from left to right."""
    return hmac.digest(bytes.fromhex(secret), f"sides {token}".encode(), "sha256")[0] % 2 == 1
