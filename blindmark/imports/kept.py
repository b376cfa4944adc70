"""Keeping a row's own columns, and its conversation, with its response."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from blindmark.db.kept import MESSAGES, METRIC, SYSTEM, KeptCell, add_kept, kept_value, name_of
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.cells import as_score
from blindmark.files.tables.columns import KEPT, Mapping, Row
from blindmark.files.tables.records import are_turns
from blindmark.files.tools import inspect_logs
from blindmark.files.tools.messages import AS_TURNS, ASSISTANT, Reader, listed_in, messages_in
from blindmark.files.tools.tool_output import left_out
from blindmark.sheets.transcripts import Transcript, response_in, turn_of
from blindmark.study.bank import tidied


class Conversations:
    """Parts rows' conversations at their responses, and counts what readers will not see.

    With `literal`, a response is a text even if it reads as a list of turns.
    """

    def __init__(self, mapping: Mapping, show: Sequence[str], *, literal: bool) -> None:
        table, at = mapping.table, mapping.columns.get("response")
        self._shows_system = SYSTEM in map(name_of, show)
        # An Inspect log's reply is always among its messages, though others may follow it.
        self._has_reply = table.tool == inspect_logs.TOOL
        cells = [] if at is None or literal or table.tool or table.is_export else table.sample(at)
        self._in_turns = bool(cells) and all(map(_has_a_reply, cells))
        self._is_read = self._in_turns or MESSAGES in mapping
        self._left_out = Counter[str]()

    def __bool__(self) -> bool:
        return self._is_read

    def unfold(self, row: Row) -> Transcript | None:
        """Fill in a row's response from its turns, and give the rest."""
        turns, answered = listed_in(row.get(MESSAGES, "")), "response" in row
        if self._in_turns and (said := listed_in(row["response"])):
            turns, answered, row["response"] = _continued(turns, said, row), False, ""
        is_named = row.get("question", "").strip() or (row.get("item", "").strip() and not turns)
        if answered and is_named and not are_turns(turns):
            return None  # a column of that name, which holds something else
        if not turns:
            raise BadInput("its messages are not a list of turns", fix=AS_TURNS)
        reader = Reader()
        messages = reader.read(turns)
        at = response_in(messages, answered=answered and not self._has_reply)
        if messages[at:]:
            reply, own = messages[at], row.get("response", "")
            if own.split() not in ([], reply.content.split()):
                reader.left_out["closing turn"] += bool(reply.content.strip())
            reply.content = own or reply.content
            row["response"] = turn_of(reply).text
            row["reasoning"] = row.get("reasoning") or reply.reasoning
        elif not answered:
            fix = 'Add the reply as the last turn, or name its column: --col "response=HEADER"'
            raise BadInput("its conversation has no assistant turn", fix=fix)
        transcript = Transcript.around(messages, at)
        earlier = zip(messages, transcript.before, strict=False)
        reader.left_out["reasoning block"] += sum(a.content != b.content for a, b in earlier)
        reader.left_out["system prompt"] += bool(transcript.system and not self._shows_system)
        self._left_out += reader.left_out
        return transcript

    def warnings(self) -> list[str]:
        how = 'To show system prompts, add "system" to show in study.toml.'
        counts = dict(self._left_out.most_common())
        return left_out(counts, how if "system prompt" in counts else "")


def _has_a_reply(cell: str) -> bool:
    """A model may write a list in which each has a `role`, and that is only its answer."""
    try:
        return any(each.role == ASSISTANT for each in messages_in(cell))
    except BadInput:
        return True  # it is refused with its row


def _continued(turns: list[Any], said: list[Any], row: Row) -> list[Any]:
    """The whole conversation, where a response is given as turns. They may repeat the prompt."""
    messages = Reader().read(said)
    if messages[0].role != ASSISTANT:
        given = (each for each in Reader().read(turns) if each.role != ASSISTANT)
        return said if all(each in messages for each in given) else [*turns, *said]
    asked = [{"role": "user", "content": row["question"]}] if row.get("question") else []
    return [*(turns or asked), *said]


class Keeper:
    """`added` counts the cells that were new, by column. `is_again` if the file went in before."""

    def __init__(self, store: Store, mapping: Mapping, *, is_again: bool) -> None:
        self._store, self._mapping, self._is_again = store, mapping, is_again
        self._waiting: dict[tuple[int, str], KeptCell] = {}
        self._metrics = [name for name in mapping.kept if name.startswith(METRIC)]
        self._as_score = partial(as_score, decimal=".," if mapping.table.decimal_comma else ".")
        self.added = Counter[str]()

    def add(self, attempt: int, item: str, row: Row, *, is_new: bool) -> None:
        turns = {MESSAGES: row[KEPT + MESSAGES]} if KEPT + MESSAGES in row else {}
        cells = tidied(self._mapping.kept_in(row), self._store.study) | turns
        for name in self._metrics:
            cells.pop(name, None)
            score = self._mapping.read(row, KEPT + name, self._as_score)
            cells |= {} if score is None else {name: repr(score)}
        for name, value in cells.items():
            waiting = self._waiting.get((attempt, name))
            held = (
                waiting.value if waiting else not is_new and kept_value(self._store, attempt, name)
            )
            if not held:
                self._waiting[attempt, name] = KeptCell(item, attempt, name, value)
            # An earlier release kept less of a conversation.
            elif held.split() != value.split() and not (name == MESSAGES and self._is_again):
                raise BadInput(
                    f'its response is already kept with a different "{name}"',
                    fix="Nothing is overwritten. Keep the column under another name, with "
                    f"{'--metric' if name in self._metrics else '--keep'} NAME=HEADER. "
                    "If this is another response, give it an id of its own.",
                )

    def save(self) -> None:
        """Write the cells added so far. Their attempts must be in the store."""
        if self._waiting:
            add_kept(self._store, self._waiting.values())
            self.added.update(name for _, name in self._waiting)
            self._waiting.clear()
