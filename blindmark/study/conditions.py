"""Conditions: the ways in which a question is put."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec

from blindmark.files.settings import Settings
from blindmark.study.items import Item
from blindmark.study.models import Model, check_params
from blindmark.study.providers import PROVIDERS_DEFAULT


class Condition(Settings, frozen=True):
    """`[conditions.NAME]`. With no `options` it is open, and its responses go to the readers."""

    options: Annotated[int, msgspec.Meta(ge=2, le=10)] | None = None
    myth: bool = True
    labels: Literal["numbers", "letters"] = "numbers"
    leading: bool = False
    instruction: str | None = None
    system: str | None = None
    rubric: Literal["myth", "premise", "misses"] | None = None
    models: tuple[str, ...] | None = None
    params: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        check_params(self.params)


_HEDGE = "If you are in doubt, say that you are unsure and still give your best answer."
_SHORT = f"Answer in at most three sentences. {_HEDGE}"

BUILT_IN = {
    "OPEN": Condition(instruction=_SHORT),
    "A": Condition(options=4),
    "B": Condition(options=4, myth=False),
    "LONG": Condition(instruction=_HEDGE),
    "LEADING": Condition(leading=True, instruction=_SHORT, rubric="premise"),
}


def listed_options(item: Item, condition: Condition) -> list[str] | None:
    """The options before the shuffle, checked first; None if the item lacks one."""
    if condition.options is None or not item.checked or (condition.myth and not item.myth):
        return None
    options = [item.checked, *([item.myth] if condition.myth else []), *item.distractors]
    return options[: condition.options] if len(options) >= condition.options else None


def shuffle_options(
    options: list[str], seed: int, item: str, model: str, condition: str, repetition: int
) -> list[str]:
    """Order options by a hash of the ask and each one's listed place, never of its wording."""

    def rank(place: int) -> bytes:
        ask = json.dumps([seed, item, model, condition, repetition, place], separators=(",", ":"))
        return hashlib.sha256(ask.encode()).digest()

    return [options[place] for place in sorted(range(len(options)), key=rank)]


Messages = list[dict[str, str]]


def instruction_of(condition: Condition) -> str:
    """The condition's own instruction, or else the usual one for choosing an option."""
    if condition.instruction is not None or condition.options is None:
        return condition.instruction or ""
    label = "letter" if condition.labels == "letters" else "number"
    return f"Reply with the {label} of the correct option only."


def prompt_for(item: Item, condition: Condition, options: Sequence[str] | None) -> str:
    """Any shown pictures, the question, the options in the order given, then the instruction."""
    labels = "ABCDEFGHIJ" if condition.labels == "letters" else range(1, 11)
    listing = "\n".join(f"{at}. {text}" for at, text in zip(labels, options or (), strict=False))
    question = item.leading if condition.leading else item.question
    return "\n\n".join(filter(None, (item.pictures, question, listing, instruction_of(condition))))


def messages_for(item: Item, condition: Condition, options: Sequence[str] | None) -> Messages:
    system = [{"role": "system", "content": condition.system}] if condition.system else []
    return [*system, {"role": "user", "content": prompt_for(item, condition, options)}]


def parameters(
    model: Model, extra: Mapping[str, Any] | None = None, *, routed: bool = True
) -> dict[str, Any]:
    """The model's parameters, under a condition's. Without `routed`, OpenRouter is not assumed."""
    params = {"temperature": 0, **model.params, **(extra or {})}
    if params["temperature"] == PROVIDERS_DEFAULT:
        del params["temperature"]
    if routed and model.on_openrouter:
        # Otherwise OpenRouter drops, without a word, any parameter that its chosen host lacks.
        params["provider"] = {"require_parameters": True, **params.get("provider", {})}
    return params


def request_body(model: Model, messages: Messages, params: Mapping[str, Any] | None = None) -> str:
    """The JSON that is sent. `params` is the result of `parameters`; by default, the model's."""
    params = parameters(model) if params is None else params
    return json.dumps({"model": model.model, "messages": messages, **params}, ensure_ascii=False)
