"""What a reader is shown of a response, or of two side by side, once it is masked."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from blindmark.db.attempts import UNKNOWN_MODEL, distinct, recorded_names
from blindmark.db.issued import Markable
from blindmark.db.items import all_versions
from blindmark.db.kept import panes_of
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.sheets.masks import Masker
from blindmark.sheets.rows import Row, RowPane, Turn, is_turned
from blindmark.study.rubrics import LEFT, RIGHT
from blindmark.study.secrecy import SEALED_QUESTION, Secrets

_ASSISTANT = "assistant"


class Presented(NamedTuple):
    """`masked` says that a name was hidden, and `swapped` that a pair's b is on the left.

    `named` has the attempts in which a name was left, since it may be the answer.
    """

    row: Row
    masked: bool
    named: tuple[int, ...]
    swapped: bool | None = None


def masker_for(store: Store) -> Masker:
    """It has every name by which the study knows a model or its maker."""
    models = store.study.models
    planned = (name for model in models for name in (model.name, model.model, model.family))
    names = {*recorded_names(store), *planned} - {UNKNOWN_MODEL}
    makers = {*distinct(store, "maker"), *(model.maker for model in models)}
    # A maker that names its model after itself stays a model's name.
    makers -= {*distinct(store, "model"), *(model.name for model in models)}
    return Masker(filter(None, names), filter(None, makers))


class Presenter:
    """Makes one reader's rows from these responses, or pairs of them."""

    def __init__(self, store: Store, reader: str, rows: Sequence[Markable]) -> None:
        self._store, self._study = store, store.study
        self._versions = all_versions(store)
        self._masker = masker_for(store)
        self._secrets = secrets_of(store) if reader in store.study.judges else Secrets(())
        each = (response for row in rows for response in row.responses)
        self._panes = panes_of(store, {r.attempt: self._versions[r.keyed].item for r in each})

    def row(self, token: str, markable: Markable, part: str) -> Presented:
        if markable.other is None:
            return self._single(token, markable, part)
        # By their texts first, so that the order in which they came plays no part.
        sides = sorted(markable.responses, key=lambda each: each.text)
        if is_turned(self._store.secret, token):
            sides.reverse()
        left, right = (self._single(token, each, part) for each in sides)
        row = side_by_side(left.row, right.row)
        return Presented(
            row,
            left.masked or right.masked,
            left.named + right.named,
            sides[0].attempt != markable.a,
        )

    def _single(self, token: str, response: Markable, part: str) -> Presented:
        item, asked = self._versions[response.keyed].item, self._versions[response.asked].item
        condition = self._study.conditions.get(response.condition)
        question = (asked.leading if condition and condition.leading else "") or asked.question
        panes = self._panes.get(response.attempt, ())
        talks = any(pane.turns for pane in panes)
        # A name in the question is its subject. One in a conversation may be who is being asked.
        about = "\n".join(("" if talks else question, item.checked, item.myth))
        told = "\n".join(t.content for pane in panes for t in pane.turns if t.role == "user")
        masked = False

        def shown(text: str, role: str = "") -> str:
            nonlocal masked
            hidden = self._masker.mask(text, about, its_own=role == _ASSISTANT, told=told)
            masked |= hidden != text
            return self._secrets.withhold(hidden, asked.id) if self._secrets else hidden

        more = []
        for pane in panes:
            turns = tuple(Turn(shown(t.role), shown(t.content, t.role)) for t in pane.turns)
            more.append(replace(pane, content=shown(pane.content), turns=turns))
        if talks:
            question = next((t.content for t in more[-1].turns[::-1] if t.role == "user"), "")
        question = SEALED_QUESTION if asked.id in self._secrets else question
        rubric, text = self._study.rubric_of(part), shown(response.text, _ASSISTANT)
        own = (text, *(t.content for pane in more for t in pane.turns if t.role == _ASSISTANT))
        named = (response.attempt,) * any(map(self._masker.names_a_model, own))
        row = Row.of(token, part, rubric, question, item, text, tuple(more))
        return Presented(row, masked, named)


def named_attempts(store: Store, rows: Sequence[Markable]) -> set[int]:
    """The responses among these rows that name a model or a maker even when masked."""
    names = masker_for(store).names_a_model
    each = {response.attempt: response for row in rows for response in row.responses}
    suspects = [response._replace(other=None) for response in each.values() if names(response.text)]
    presenter = Presenter(store, "", suspects)
    return {pk for row in suspects for pk in presenter.row("", row, store.study.main_part).named}


def side_by_side(left: Row, right: Row) -> Row:
    """One row from two. A pane that they share is shown once."""
    more: list[RowPane] = []
    sides = [{pane.label: pane for pane in row.more} for row in (left, right)]
    for label, pane in (sides[0] | sides[1]).items():
        blank = replace(pane, content="", turns=())
        one, other = (side.get(label, blank) for side in sides)
        if one == other:
            more.append(pane)
        else:
            more.append(replace(one, label=f"{label} ({LEFT})", side="left"))
            more.append(replace(other, label=f"{label} ({RIGHT})", side="right"))
    more.append(RowPane("response", LEFT, left.response, side="left"))
    more.append(RowPane("response", RIGHT, right.response, side="right"))
    return Row(left.token, left.part, left.question, left.checked, left.myth, "", (), tuple(more))
