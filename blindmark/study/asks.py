"""The asks that a study plans. They follow from the study and its items, so no queue is stored."""

from typing import NamedTuple

from blindmark.study.conditions import (
    Condition,
    listed_options,
    messages_for,
    parameters,
    request_body,
    shuffle_options,
)
from blindmark.study.items import UNSCORED, Item
from blindmark.study.models import Model
from blindmark.study.settings import Study


class Ask(NamedTuple):
    """One stateless call. `version` is the store's number for the item as it is worded now."""

    item: Item
    version: int
    model: Model
    condition: str
    repetition: int

    def options(self, study: Study) -> list[str] | None:
        """The options in the order shown; None for an open ask."""
        listed = listed_options(self.item, study.conditions[self.condition])
        return listed and shuffle_options(
            listed, study.seed, self.item.id, self.model.name, self.condition, self.repetition
        )

    def body(self, study: Study, *, routed: bool = True) -> str:
        condition = study.conditions[self.condition]
        messages = messages_for(self.item, condition, self.options(study))
        params = parameters(self.model, condition.params, routed=routed)
        return request_body(self.model, messages, params)


def lacks(item: Item, condition: Condition) -> str | None:
    """What the condition needs and the item does not have."""
    if condition.leading and not item.leading:
        return "a leading question"
    if not condition.leading and not item.question:
        return "a question"
    if condition.options is None or listed_options(item, condition):
        return None
    if not item.checked:
        return "a checked answer"
    return "a myth" if condition.myth and not item.myth else "enough distractors"


def conditions_for(study: Study, model: str, item: Item, repetition: int = 1) -> list[str]:
    """The conditions in which one model is asked one item, in the study's order."""
    names = [
        name
        for name in study.ask
        if takes_part(model, study.conditions[name]) and not lacks(item, study.conditions[name])
    ]
    if UNSCORED not in item.tags:
        return names
    open_ones = [name for name in names if study.conditions[name].options is None]
    return open_ones[:1] if repetition == 1 else []


def takes_part(model: str, condition: Condition) -> bool:
    return condition.models is None or model in condition.models
