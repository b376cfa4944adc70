"""A conversation parted at its response: as it is kept, and as readers are shown it."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec

from blindmark.files.tools.messages import ASSISTANT, SYSTEM, USER, Message
from blindmark.sheets.panes import Call, Conversation, Pane, Sequel, Turn
from blindmark.study.scans.reasoning import split_reasoning

# Holds the response's place among the kept turns, where that is more than their end.
_PLACE = Turn("response", "")
_SYSTEM_ROLES = (SYSTEM, "developer")


def turn_of(message: Message) -> Turn:
    calls = tuple(Call(call.number, call.name, call.arguments) for call in message.calls)
    return Turn(message.role, message.content, calls, message.result_of)


def response_in(messages: Sequence[Message], *, answered: bool) -> int:
    """The place of the model's last turn, or else the end.

    Where the row is `answered` by a response of its own, that stands in only for a closing turn.
    """
    turns = list(map(turn_of, messages))
    if _PLACE in turns:
        return turns.index(_PLACE)
    replies = [at for at, turn in enumerate(turns) if turn.role == ASSISTANT]
    return (
        replies[-1] if replies and (not answered or replies[-1] == len(turns) - 1) else len(turns)
    )


class Transcript(NamedTuple):
    """The turns `before` and `after` a response. Unless `whole`, a lone turn is the question."""

    before: tuple[Turn, ...]
    after: tuple[Turn, ...] = ()
    whole: bool = False

    @classmethod
    def around(cls, messages: Sequence[Message], at: int) -> Self:
        turns = tuple(map(_as_given, map(turn_of, messages)))
        before, after = turns[:at], turns[at + 1 :]
        is_whole = after or _PLACE in turns or (before and before[-1].role == ASSISTANT)
        return cls(before, after, bool(is_whole))

    @classmethod
    def from_json(cls, kept: str) -> Self:
        turns = msgspec.json.decode(kept, type=tuple[Turn, ...])
        at = turns.index(_PLACE) if _PLACE in turns else len(turns)
        return cls(turns[:at], turns[at + 1 :], at < len(turns))

    @property
    def as_json(self) -> str:
        turns = (*self.before, _PLACE, *self.after) if self.whole else self.before
        return json.dumps(msgspec.to_builtins(turns), ensure_ascii=False)

    @property
    def asked(self) -> str:
        """The user's turns alone, which are the same for every model that is given one script."""
        return "\n\n".join(turn.content for turn in self.before if turn.role == USER)

    @property
    def system(self) -> str:
        turns = (*self.before, *self.after)
        return "\n\n".join(turn.content for turn in turns if turn.role in _SYSTEM_ROLES)

    def beside(self, question: str) -> Self:
        """Whole, if its one turn says anything else than this."""
        said = _spoken(self.before)
        is_other = len(said) == 1 and said[0].text.split() != question.split()
        return self._replace(whole=self.whole or is_other)

    @property
    def panes(self) -> list[Pane]:
        before, after = _spoken(self.before), _spoken(self.after)
        panes: list[Pane] = []
        if len(before) > 1 or (before and self.whole):
            panes.append(Conversation("conversation", before))
        if after:
            panes.append(Sequel("after the response", after))
        return panes


def _spoken(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    return tuple(turn for turn in turns if turn.role not in _SYSTEM_ROLES)


def _as_given(turn: Turn) -> Turn:
    """A model is not given its earlier reasoning, and nor is a reader."""
    if turn.role != ASSISTANT:
        return turn
    return msgspec.structs.replace(turn, content=split_reasoning(turn.content)[0])
