"""What a reader is shown of a response, or of two side by side, once it is masked."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from blindmark.db.attempts import UNKNOWN_MODEL, distinct, recorded_names, unfinished
from blindmark.db.issued import Markable
from blindmark.db.items import all_versions
from blindmark.db.kept import lacks_options, panes_of
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.sheets.masks import Masker
from blindmark.sheets.panes import ASSISTANT, Conversation
from blindmark.sheets.rows import Row, is_turned, together
from blindmark.study.secrecy import SEALED_QUESTION, Secrets
from blindmark.study.statuses import with_notice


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
        self._versions, self._unfinished = all_versions(store), unfinished(store)
        self._masker = masker_for(store)
        self._take(reader, rows)

    def of(self, reader: str, rows: Sequence[Markable]) -> "Presenter":
        """Another reader's, without reading again what is the same for all."""
        other = copy(self)
        other._take(reader, rows)
        return other

    def _take(self, reader: str, rows: Sequence[Markable]) -> None:
        store = self._store
        self._secrets = secrets_of(store) if reader in store.study.judges else Secrets(())
        each = (response for row in rows for response in row.responses)
        self._panes = panes_of(store, {r.attempt: self._versions[r.keyed].item for r in each})

    def row(self, token: str, markable: Markable, part: str) -> Presented:
        # By their texts first, so that the order in which they came plays no part.
        sides = sorted(markable.responses, key=lambda each: each.text)
        if sides[1:] and is_turned(self._store.secret, token):
            sides.reverse()
        each = [self._single(token, side, part) for side in sides]
        if each[0].row.options != each[-1].row.options:
            raise BadInput(
                f'two responses to item "{markable.item}" have different checklists',
                fix="A pair is asked one checklist. Give it in the items file, and not with each.",
            )
        return Presented(
            together([side.row for side in each]),
            any(side.masked for side in each),
            tuple(attempt for side in each for attempt in side.named),
            sides[0].attempt != markable.a if sides[1:] else None,
        )

    def _single(self, token: str, response: Markable, part: str) -> Presented:
        item, asked = self._versions[response.keyed].item, self._versions[response.asked].item
        condition = self._study.conditions.get(response.condition)
        question = (asked.leading if condition and condition.leading else "") or asked.question
        panes = self._panes.get(response.attempt, ())
        talks = any(type(pane) is Conversation for pane in panes)
        # A name in the question is its subject. One in a conversation may be who is being asked.
        about = "\n".join(("" if talks else question, item.checked, item.myth))
        told = "\n".join(text for pane in panes for role, text in pane.texts if role == "user")
        masked = False

        def shown(text: str, role: str = "") -> str:
            nonlocal masked
            hidden = self._masker.mask(text, about, its_own=role == ASSISTANT, told=told)
            masked |= hidden != text
            return self._secrets.withhold(hidden, asked.id) if self._secrets else hidden

        context = [pane.mapped(shown) for pane in panes]
        if talks:
            said = next(pane.texts for pane in context if type(pane) is Conversation)
            question = next((text for role, text in said[::-1] if role == "user"), "")
        question = SEALED_QUESTION if asked.id in self._secrets else question
        rubric, text = self._study.rubric_of(part), shown(response.text, ASSISTANT)
        if status := self._unfinished.get(response.attempt):
            text = with_notice(text, status)
        row = Row.about(token, part, rubric, question, item, text, context)
        for each in rubric.criteria:
            if each.column and not row.options.get(each.name):
                raise lacks_options(each, item.id)
        own = (text for pane in row.panes for role, text in pane.texts if role == ASSISTANT)
        named = (response.attempt,) if any(map(self._masker.names_a_model, own)) else ()
        return Presented(row, masked, named)


def named_attempts(store: Store, rows: Sequence[Markable]) -> set[int]:
    """The responses among these rows that name a model or a maker even when masked."""
    names = masker_for(store).names_a_model
    each = {response.attempt: response for row in rows for response in row.responses}
    suspects = [response._replace(other=None) for response in each.values() if names(response.text)]
    presenter = Presenter(store, "", suspects)
    return {pk for row in suspects for pk in presenter.row("", row, store.study.main_part).named}
