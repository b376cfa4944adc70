"""Everything that a sheet may hold. A field that is not here cannot reach a reader."""

import hashlib
import hmac
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import msgspec
from msgspec.json import encode

from blindmark.study.criteria import MARK, SLIPS, Criterion, Value, as_text
from blindmark.study.items import Item
from blindmark.study.rubrics import Rubric

# In reading order. A conversation comes last, since the response is its next turn.
_KINDS = ("question", "checked", "myth", "shown", "conversation", "response")


class Turn(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    role: str
    content: str


class RowPane(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One labelled part of a row: `content`, or the `turns` that lead up to the response.

    A pane on the left is followed by its fellow on the right.
    """

    kind: Literal["question", "checked", "myth", "shown", "conversation", "response"]
    label: str
    content: str = ""
    turns: tuple[Turn, ...] = ()
    side: Literal["left", "right"] | None = None

    @property
    def text(self) -> str:
        """The pane for a face that has only plain text."""
        return self.content or "\n\n".join(f"[{t.role}]\n{t.content}" for t in self.turns)


@dataclass(frozen=True, slots=True)
class Row:
    """What is to be marked. `part` names its rubric.

    `more` holds any shown columns, conversation or pair of responses. Faces read `panes`.
    """

    token: str
    part: str
    question: str
    checked: str
    myth: str
    response: str
    side_facts: tuple[str, ...] = ()
    more: tuple[RowPane, ...] = ()

    @classmethod
    def of(
        cls,
        token: str,
        part: str,
        rubric: Rubric,
        question: str,
        item: Item,
        response: str,
        more: tuple[RowPane, ...] = (),
    ) -> Self:
        """Take from an item only what a reader may see."""
        side_facts = item.side_facts if rubric.side_facts else ()
        return cls(token, part, question, item.checked, item.myth, response, side_facts, more)

    @property
    def panes(self) -> tuple[RowPane, ...]:
        """All that the reader reads, in order. No two have one label."""
        kinds = {pane.kind for pane in self.more}
        fixed = (
            RowPane("question", "question", "" if "conversation" in kinds else self.question),
            RowPane("checked", "checked answer", self.checked),
            RowPane("myth", "myth", self.myth),
        )
        panes = [*(pane for pane in fixed if pane.content), *self.more]
        if "response" not in kinds:
            panes.append(RowPane("response", "response", self.response))
        return tuple(sorted(panes, key=lambda pane: _KINDS.index(pane.kind)))

    @property
    def digest(self) -> str:
        """Changes if anything that the reader sees does. The token salts it."""
        shown = (self.question, self.checked, self.myth, self.response, self.side_facts)
        return hashlib.sha256(encode([self.token, self.part, *shown, *self.more])).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Entry:
    """The whole of a reader's verdict on a row at one moment. A row's latest entry stands.

    `mark` is the main criterion's answer, and None until the row has all that it requires.
    `judge` names the model that gave it, and `detail` holds its exchange as JSON.

    Faces use `answers` and `answered`. Those are kept in `by_criterion` under a rubric that lists
    its criteria, and otherwise in `mark` and `slips`.
    """

    token: str
    mark: str | None = None
    note: str | None = None
    flagged: bool = False
    slips: tuple[str, ...] = ()
    at: str | None = None
    seconds: float | None = None
    judge: str | None = None
    detail: str | None = None
    by_criterion: dict[str, Value] | None = None

    @property
    def answers(self) -> dict[str, Value]:
        """Each answer so far, by its criterion's name."""
        given = self.by_criterion or {MARK: self.mark or (), SLIPS: self.slips}
        return {name: value for name, value in given.items() if value or self.by_criterion}

    def answered(self, rubric: Rubric, changes: Mapping[str, Value | None]) -> Self:
        """The entry with these answers given, or taken back by None. Its time is unchanged."""
        merged = {**self.answers, **changes}
        answers = {c.name: v for c in rubric.criteria if (v := merged.get(c.name)) is not None}
        mark = None if rubric.waiting(answers) else rubric.mark_of(answers)
        if rubric.listed:
            return replace(self, mark=mark, by_criterion=answers or None)
        return replace(self, mark=mark, slips=tuple(answers.get(SLIPS, ())))

    def toggled(self, rubric: Rubric, criterion: Criterion, row: Row, tick: str) -> Self:
        """The entry with one tick turned on or off."""
        ticked = set(self.answers.get(criterion.name, ())) ^ {tick}
        offered = dict.fromkeys(criterion.names(row.side_facts))
        return self.answered(rubric, {criterion.name: tuple(n for n in offered if n in ticked)})

    def fault(self, rubric: Rubric) -> str | None:
        """Why no face could have made this entry under the rubric."""
        if self.mark is not None and self.mark not in rubric.names:
            return f'"{self.mark}" is not in the rubric'
        if not (rubric.listed or self.by_criterion):
            return None
        criteria = {each.name: each for each in rubric.listed or ()}
        for name, value in (self.by_criterion or {}).items():
            if name not in criteria or not criteria[name].allows(value):
                return f'"{as_text(value)}" is not an answer to "{name}" in the rubric'
        if self.slips or self.answered(rubric, {}) != self:
            return "its mark does not follow from its answers"
        return None

    @property
    def verdict(self) -> Self:
        """Its answers alone, to compare with another entry's."""
        unsaid = replace(self, note=None, flagged=False)
        return replace(unsaid, at=None, seconds=None, judge=None, detail=None)

    @property
    def id(self) -> str:
        """The same in every copy of a sheet, so that collecting twice adds nothing."""
        fields = [self.token, self.mark, self.note, self.flagged, self.slips, self.at]
        more = [self.by_criterion] if self.by_criterion else []
        return hashlib.sha256(encode([*fields, *more], order="sorted")).hexdigest()[:24]


def packed(value: tuple[RowPane, ...] | Mapping[str, Value] | None) -> str | None:
    """`Row.more` or `Entry.by_criterion` as it is stored: JSON, or None when there is nothing."""
    return encode(value).decode() if value else None


def panes_from(stored: str | None) -> tuple[RowPane, ...]:
    return msgspec.json.decode(stored, type=tuple[RowPane, ...]) if stored else ()


def answers_from(stored: str | None) -> dict[str, Value] | None:
    return msgspec.json.decode(stored, type=dict[str, Value]) if stored else None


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
