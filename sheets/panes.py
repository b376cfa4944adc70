"""The parts of a row. A pane of a kind that is not here cannot reach a reader."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

# Given a text and the role of whoever said it, if anyone did.
Rewrite = Callable[[str, str], str]
ASSISTANT = "assistant"


class _Sided(msgspec.Struct, frozen=True, kw_only=True):
    side: Literal["left", "right"] | None = None


class Pane(_Sided, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="kind"):
    """One labelled part of a row. One on the left is followed by its fellow on the right."""

    label: str

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def texts(self) -> Sequence[tuple[str, str]]:
        """Each text in it, after the role of whoever said it."""
        raise NotImplementedError

    def mapped(self, rewrite: Rewrite) -> Self:
        """With each text rewritten, as to mask or to seal it."""
        raise NotImplementedError

    @property
    def text(self) -> str:
        """For a face that has only plain text."""
        raise NotImplementedError

    @property
    def labelled(self) -> Sequence[tuple[str, str]]:
        """Each text under a label, to be quoted."""
        return [(self.label, self.text)] if self.text else []

    def tell(self, data: dict[str, Any]) -> None:
        """Add it to what a model reader is sent."""
        data.setdefault("context", {})[self.label] = self.text


class _Text(Pane, frozen=True):
    content: str = ""

    @property
    def texts(self) -> Sequence[tuple[str, str]]:
        return [("", self.content)]

    def mapped(self, rewrite: Rewrite) -> Self:
        return replace(self, content=rewrite(self.content, self.texts[0][0]))

    @property
    def text(self) -> str:
        return self.content


class _OfTheItem(_Text, frozen=True):
    def tell(self, data: dict[str, Any]) -> None:
        data[self.kind] = self.content


class Asked(_OfTheItem, frozen=True, tag="question"):
    """The question."""


class Checked(_OfTheItem, frozen=True, tag="checked"):
    """The checked answer."""


class Myth(_OfTheItem, frozen=True, tag="myth"):
    """The common wrong belief."""


class Shown(_Text, frozen=True, tag="shown"):
    """A column that the study lists under `show`."""


class ResponsePane(_Text, frozen=True, tag="response"):
    """A response that is to be marked."""

    @property
    def texts(self) -> Sequence[tuple[str, str]]:
        return [(ASSISTANT, self.content)]

    def tell(self, data: dict[str, Any]) -> None:
        data[self.label] = self.content


class Offered(Pane, frozen=True, tag="options"):
    """What a row brings to the criterion of this label. A `Row` has it among its `options`."""

    options: tuple[str, ...] = ()

    @property
    def texts(self) -> Sequence[tuple[str, str]]:
        return [("", option) for option in self.options]

    def mapped(self, rewrite: Rewrite) -> Self:
        return replace(self, options=tuple(rewrite(option, "") for option in self.options))

    @property
    def text(self) -> str:
        return "\n".join(f"{number}. {option}" for number, option in enumerate(self.options, 1))


class Call(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A model's call of a tool.

    An id or a style of JSON would tell the provider, so calls are numbered afresh from 1, and
    their `arguments` are all laid out alike.
    """

    number: int
    name: str
    arguments: str = ""

    @property
    def text(self) -> str:
        return f"[call {self.number}: {self.name}]\n{self.arguments}".rstrip()


class Turn(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What one party said, and any calls that it made. A tool's turn is the `result_of` a call."""

    role: str
    content: str
    calls: tuple[Call, ...] = ()
    result_of: int | None = None

    @property
    def title(self) -> str:
        return self.role if self.result_of is None else f"result of call {self.result_of}"

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [self.content, *(call.text for call in self.calls)]))

    def mapped(self, rewrite: Rewrite) -> "Turn":
        calls = tuple(
            Call(call.number, rewrite(call.name, ""), rewrite(call.arguments, self.role))
            for call in self.calls
        )
        return Turn(rewrite(self.role, ""), rewrite(self.content, self.role), calls, self.result_of)


class Conversation(Pane, frozen=True, tag="conversation"):
    """The turns that lead up to the response."""

    turns: tuple[Turn, ...] = ()

    @property
    def texts(self) -> Sequence[tuple[str, str]]:
        return [(turn.role, turn.text) for turn in self.turns]

    def mapped(self, rewrite: Rewrite) -> Self:
        return replace(self, turns=tuple(turn.mapped(rewrite) for turn in self.turns))

    @property
    def text(self) -> str:
        return "\n\n".join(f"[{turn.title}]\n{turn.text}" for turn in self.turns)

    @property
    def labelled(self) -> Sequence[tuple[str, str]]:
        return [(f"Turn {n}: {turn.title}", turn.text) for n, turn in enumerate(self.turns, 1)]

    def tell(self, data: dict[str, Any]) -> None:
        turns = msgspec.to_builtins(self.turns) or ""
        if self.side:
            data.setdefault("context", {})[self.label] = turns
        else:
            data["question"] = turns


class Sequel(Conversation, frozen=True, tag="sequel"):
    """The turns that follow the response, such as the result of its call."""

    @property
    def labelled(self) -> Sequence[tuple[str, str]]:
        return [(f"Later {label[0].lower()}{label[1:]}", text) for label, text in super().labelled]

    def tell(self, data: dict[str, Any]) -> None:
        data[self.label] = msgspec.to_builtins(self.turns)


AnyPane = Asked | Checked | Myth | Shown | Conversation | Sequel | ResponsePane | Offered
